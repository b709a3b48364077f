#!/usr/bin/env bash
# What --fix does whatever the fixer: its options, its bounds, its report, and edits in an audit.
# shellcheck source=tests/containers/reporting.sh
. "$(dirname "$0")/reporting.sh"

MADE='[.fix.repairs[] | select(.state == "made") | .remedy]'

# recipe [LINE...]: a Dockerfile that fails the gate, for a reason that is risky to fix.
recipe() {
    printf '%s\n' 'FROM debian:12' "$@" 'RUN echo "agent ALL=(ALL) NOPASSWD:ALL" >>/etc/sudoers' \
        'CMD ["agent"]'
}

# state_of REMEDY
state_of() {
    jq -r --arg remedy "$1" '.fix.repairs[] | select(.remedy == $remedy) | .state' report
}

# apply_sarif RULE FILE: prints FILE with that rule's fix, as the standard counts lines and columns.
apply_sarif() {
    /usr/bin/python3 - "$@" <<'END'
import json, sys
results = json.load(open("out.sarif"))["runs"][0]["results"]
(change,) = next(r for r in results if r["ruleId"] == sys.argv[1])["fixes"][0]["artifactChanges"]
assert change["artifactLocation"]["uri"] == sys.argv[2]
text = open(sys.argv[2], encoding="utf-8-sig", newline="").read()
lines = [line.encode("utf-16-le") for line in text.splitlines(True)]
def offset(line, column):
    return sum(map(len, lines[:line - 1])) + 2 * (column - 1)
units = b"".join(lines)
for item in reversed(change["replacements"]):
    at = item["deletedRegion"]
    units = (units[:offset(at["startLine"], at["startColumn"])]
             + item["insertedContent"]["text"].encode("utf-16-le")
             + units[offset(at["endLine"], at["endColumn"]):])
sys.stdout.buffer.write(units.decode("utf-16-le").encode())
END
}

test_options_that_make_no_sense_are_refused() {
    expect_refusal "--fix takes no value but 'all'" --fix=most a.yaml
    expect_refusal "--dry-run needs --fix" --dry-run a.yaml
    expect_refusal "cannot change standard input" --fix -
    expect_refusal "needs the engine" --fix pid:999999
    expect_refusal "fix 'image:a' by itself" --fix image:a a.yaml
    expect_refusal "--policy has the checks" --fix --policy harden.yaml a.yaml
    expect_refusal "--tag is for" --fix --tag b a.yaml
    expect_refusal "--dry-run prints a patch" --fix --dry-run -f json a.yaml
    expect_refusal "--runtime takes a name" --fix --runtime $'a\nb: c' a.yaml
}

test_a_rule_names_its_remedy() {
    expect_exit 0 --explain privilege.escalation
    expect_text report "no-new-privileges (see --fix)"
    echo "- {id: a, severity: low, title: A, for: target, fail_if: 1, needs: [], message: A,
        remedy: limit}" >rule.yaml
    expect_refusal "line 2: no remedy 'limit'; the nearest is 'limits'" --rules rule.yaml --list-rules
}

test_the_status_and_the_report_are_those_after_the_fix() {
    recipe | tee original >Dockerfile
    expect_exit 1 Dockerfile
    expect_text report "--fix=all mends up to"

    expect_exit 1 --fix -o first.json Dockerfile
    expect_text report "Fixed, unverified:"
    expect_text report "Left for --fix=all"
    expect_json "$MADE | index(\"no-sudo\")" null first.json

    expect_exit 0 --fix=all -f json -o out.md -o out.txt Dockerfile
    expect_equal "$(state_of no-sudo)" made
    expect_json '[.fix.repairs[].verified] | any' false
    expect_text out.md "Fixed, unverified"
    expect_text out.txt "To undo: harden undo ./Dockerfile"
    expect_equal "$(schema_errors report first.json)" "" "the schema's errors"
    jq -r '.fix.undo[]' report first.json >undo.sh

    cp Dockerfile fixed
    expect_exit 0 --fix=all Dockerfile
    expect_text report "Nothing was changed."
    cmp Dockerfile fixed
    sh -e undo.sh
    cmp Dockerfile original
}

test_a_dry_run_prints_only_a_patch_and_judges_the_file_as_it_stands() {
    mkdir patched fixed
    recipe | tee original patched/Dockerfile >fixed/Dockerfile
    (cd fixed && expect_exit 0 --fix=all Dockerfile)
    cd patched
    expect_exit 1 --fix=all --dry-run Dockerfile "$PWD/Dockerfile"
    expect_text errors "Would be fixed, unverified:"
    expect_equal "$(grep -cv '^[-+ @]' report)" 0 "lines that are no part of the patch"
    cmp Dockerfile ../original
    git apply report
    cmp Dockerfile ../fixed/Dockerfile
}

test_a_waived_finding_is_not_fixed() {
    recipe >Dockerfile
    echo 'waivers: [{rule: privilege.sudo, reason: it installs packages}]' >.mcpaudit.yaml
    audit --fix=all Dockerfile
    expect waived privilege.sudo
    expect_equal "$(grep -c /etc/sudoers Dockerfile)" 1 "lines about sudo"
    expect_equal "$(state_of non-root-user)" made
    expect_json .idle_waivers '[]'
}

test_a_service_keeps_a_waived_capability_through_its_dockerfile() {
    mkdir app
    printf '%s\n' 'FROM debian:12' 'USER root' 'CMD ["tunnel"]' >app/Dockerfile
    printf '%s\n' 'services:' '  tunnel:' '    build: app' '    cap_add:' \
        '      - NET_ADMIN # mcpaudit:waive caps.dangerous reason="it makes a device"' >compose.yaml
    audit --fix=all .
    expect_text compose.yaml "- NET_ADMIN"
    expect_equal "$(grep -c -e 'USER 1000' -e ENTRYPOINT app/Dockerfile)" 0
    expect_json .idle_waivers '[]'
}

test_what_cannot_be_edited_is_left_alone_and_costs_the_rest_nothing() {
    mkdir project outside
    recipe | tee original outside/Dockerfile >project/Dockerfile.good
    cd project
    audit Dockerfile.good -o good.snapshot
    audit --fix=all good.snapshot
    expect_text report "good.snapshot is a saved snapshot"
    cmp Dockerfile.good ../original

    recipe | iconv -t UTF-16 | tee ../wide >Dockerfile.wide
    ln -s ../outside/Dockerfile Dockerfile
    recipe >Dockerfile.linked
    ln Dockerfile.linked ../second-name
    audit --fix=all .
    expect_text report "a hard link"
    expect_text report "not in UTF-8"
    expect_text report "outside of what was named"
    cmp Dockerfile.wide ../wide
    cmp ../outside/Dockerfile ../original
    expect_json '.fix.files | index("Dockerfile.good") != null' true
}

test_a_file_of_a_foreign_group_costs_the_rest_nothing() {
    mkdir home project
    recipe | tee original project/Dockerfile.foreign >project/Dockerfile
    chown -R 3000:3000 home project
    chgrp 0 project/Dockerfile.foreign
    capture setpriv --reuid 3000 --regid 3000 --clear-groups \
        env -C project HOME="$PWD/home" XDG_STATE_HOME="$PWD/home/state" mcpaudit --fix=all -f json .
    expect_text report "you are not in its group 0"
    expect_json '.fix.files | index("Dockerfile") != null' true
    cmp project/Dockerfile.foreign original
}

test_a_change_that_cannot_be_written_gives_status_2() {
    mkdir state
    recipe | tee original >Dockerfile
    mount -t tmpfs -o ro,mode=700 none state
    XDG_STATE_HOME=$PWD/state expect_exit 2 --fix --fail-on never -o out.json Dockerfile
    expect_text errors "cannot fix: "
    expect_text report "The fix did not finish."
    expect_json .verdict '"error"' out.json
    cmp Dockerfile original
}

test_sarif_fixes_fit_a_file_with_a_mark_wide_characters_and_crlf() {
    printf '\xef\xbb\xbf%s\r\n%s\r\n%s\r\n' '{"mcpServers": {"é😀": {"command": "node",' \
        '  "env": {"MOOD": "😀é"}, "args": ["notes.js"]' '}}}' >.mcp.json
    echo 'version: 1' >harden.yaml
    audit .mcp.json -o out.sarif -v -o out.txt
    expect_equal "$(schema_errors report)" "" "the schema's errors"
    expect_text out.txt ".mcp.json:1:36 up to 1:42 becomes"
    apply_sarif mcp.unsandboxed .mcp.json >applied
    expect_exit 0 --fix=all .mcp.json
    cmp applied <(tail -c +4 .mcp.json)
}

test_an_edit_that_would_show_or_lose_a_secret_is_only_described() {
    recipe "ENV GITHUB_TOKEN=$(token github)" >Dockerfile
    audit Dockerfile -o out.sarif -v -o out.txt
    expect_json '[.targets[].results[] | select(.rule == "secrets.inline").edit
        | .remedy, .replacements]' '["secrets",[]]'
    expect_json '[.runs[0].results[] | select(.ruleId | startswith("secrets.")).fixes] | unique' \
        '[null]' out.sarif
    expect_equal "$(cat out.sarif out.txt | grep -c "$TOKEN_MARK")" 0 "leaks"
}

test_sarif_with_fixes_is_valid() {
    slow
    recipe >Dockerfile
    audit Dockerfile -o out.sarif
    expect_json 'any(.runs[0].results[]; .fixes)' true out.sarif
    jq '(.runs[0].results[].fixes // empty)[0].artifactChanges = []' out.sarif >wrong.sarif
    validate_sarif out.sarif wrong.sarif >verdicts
    grep -q 'wrong.sarif.*error' verdicts || fail "the validator missed it: $(cat verdicts)"
    expect_equal "$(grep -i error verdicts | grep -v wrong.sarif)" "" "the validator's errors"
}

run_tests "$@"
