#!/usr/bin/env bash
# The README's first command finds what the sample was given, fixes it, and the result passes. The
# demo itself stops if the fixed agent's servers, files or terminal do not work.
set -euo pipefail
log=$(mktemp)
trap 'rm "$log"' EXIT
if "$(dirname "$0")/../ci/demo" -f json 2>"$log" | jq -se '. as [$running, $files, $fixed, $restarted]
    | def failing: [.targets[].results[] | select(.status == "fail").rule];
    ["secrets.environ-exposed", "mcp.unsandboxed", "mcp.inherited-secrets", "privilege.sudo",
        "egress.metadata"] - ($running | failing) == []
    and ($running.targets[0].paths[0] | .id == "secret-to-outside" and .certain)
    and all($restarted.targets[0].paths[]; .severity == "low")
    and ["secrets.inline", "mcp.unsandboxed"] - ($files | failing) == []
    and ([$fixed | .. | objects | select(.state? == "made").verified] | length > 5 and all)
    and ($restarted | failing
        | map(select(test("^(caps|privilege)|-exposed|environ|unsandboxed|inherited|metadata"))) == [])
    and ($restarted.targets[0].mcp_servers | length == 2 and all(.sandboxed and .running))' >/dev/null &&
    [ "$(sed -n 's/^Exit status \(.\).*/\1/p' "$log" | xargs)" = "1 1 0 0" ] &&
    grep -q '^4 ok, 0 failed' "$log"; then
    echo "demo: 1 passed, 0 failed, 0 skipped"
else
    cat "$log"
    echo "demo: 0 passed, 1 failed, 0 skipped"
    exit 1
fi
