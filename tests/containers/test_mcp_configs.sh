#!/usr/bin/env bash
# MCP client configs as targets of their own. No engine is started, and nothing is sent.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/archives.sh
. "$ROOT/tests/containers/archives.sh"

# results STATUS: "RULE SUBJECT LINE" for each result with that status, in all targets.
results() {
    jq -r --arg status "$1" '[.targets[].results[] | select(.status == $status)
        | "\(.rule) \(.subject) \(.location.line)"] | sort[]' report
}

test_each_rule_names_its_entry_and_line_and_quotes_no_secret() {
    cat >.mcp.json <<END
{"mcpServers": {
  "files": {"command": "docker", "args": ["run", "-i",
    "-v", "/home/me:/data",
    "mcp/filesystem"]},
  "shell": {"command": "sh", "args": ["-c", "serve --pin $TOKEN_MARK"]},
  "odd": {"command": "./odd", "alwaysAllow": ["run"]},
  "remote": {"url": "http://$TOKEN_MARK@10.0.0.1/?x=$TOKEN_MARK"},
  "unseen": {"url": "https://\${HOST}/mcp"},
  "off": {"command": "npx", "args": ["a", "/"], "disabled": true,
    "env": {"GITHUB_TOKEN": "$(token github)"}}}}
END
    audit .mcp.json -o saved.snapshot -o report.sarif
    expect_status 1
    expect_equal "$(results fail)" "mcp.auto-approve odd 6
mcp.broad-filesystem files: /home/me 3
mcp.docker-flags files: -v /home/me 3
mcp.inline-secret off: GITHUB_TOKEN 10
mcp.internal-url remote 7
mcp.plaintext-url remote 7
mcp.shell-command shell 5
mcp.unknown-runtime odd: odd 6
mcp.unpinned-package files: mcp/filesystem 4
mcp.unsandboxed files 2
mcp.unsandboxed odd 6
mcp.unsandboxed shell 5
secrets.long-lived GITHUB_TOKEN 10"
    expect_equal "$(results unknown)" "mcp.internal-url unseen 8"
    for rule in mcp.{inherited-secrets,orphan,exposed-listener} network.sshd egress.proxy-optional; do
        expect not-applicable "$rule"
    done
    expect_equal "$(cat saved.snapshot report.sarif | grep -c "$TOKEN_MARK")" 0 "leaks"

    echo 'mcp: {runtimes: ["od*"]}' >.mcpaudit.yaml
    audit ./saved.snapshot
    expect pass mcp.unknown-runtime
}

test_a_careful_config_passes_on_standard_input() {
    audit --fail-on info --strict - <<'END'
[mcp_servers.code]
command = "docker"
args = ["run", "-i", "--rm", "-e", "GITHUB_TOKEN", "-v", "/srv/code:/code:ro", "code-mcp:1.2.3"]
[mcp_servers.docs]
url = "https://mcp.example/"
[mcp_servers.local]
url = "http://127.0.0.1:7000/mcp"
END
    expect_status 0
    expect pass mcp.unsandboxed
}

test_a_folders_search_finds_settings_that_only_approve() {
    mkdir .claude
    printf '{"permissions": {"allow": [\n"Read",\n"mcp__code"]}}' >.claude/settings.json
    audit .
    expect_equal "$(results fail)" "mcp.auto-approve code 3"
}

test_a_config_padded_past_a_limit_does_not_pass() {
    jq -n '{mcpServers: [range(1001) | {key: tostring, value: {url: "https://a.example"}}]
        | from_entries}' >.mcp.json
    capture mcpaudit .mcp.json
    expect_status 2
    expect_text errors "limit of 1000 servers"
}

# wrapped_config: each NAME=COMMAND line of standard input as an entry, wrapped for /app.
wrapped_config() {
    jq -Rn '{mcpServers: [inputs | split("=") | {key: .[0], value: (.[1] | split(" ")
        | {command: .[0], args: .[1:]})}] | from_entries}' |
        harden wrap - --launcher "${1:-/usr/bin/harden-run}" --config /app/.mcp.json \
            --policy /app/harden.yaml
}

sandboxed() {
    jq -r '[.targets[0].mcp_servers[] | "\(.name)=\(.sandboxed)"] | join(" ")' report
}

test_a_wrapped_config_is_judged_by_the_policy_beside_it() {
    local server="npx @modelcontextprotocol/server-filesystem@1.0.0"
    wrapped_config >.mcp.json <<END
closed=npx floating
off=node a.js
home=node a.js
profiled=node a.js
gap=node a.js
lists=node a.js
broken=node a.js
files=$server /srv/files
all=$server ~
here=$server .
boxed=docker run -i a:1.2.3
opened=docker run -i --privileged a:1.2.3
END
    cat >harden.yaml <<END
servers:
  closed: {write: [~/project], accept: [signals]}
  off: {sandbox: off, reason: it needs the GPU}
  home: {read: [~/project/..]}
  profiled: {profile: wider}
  gap: {accept: [hard-links]}
  lists: {accept: [folder-lists]}
  broken: {sandbox: $TOKEN_MARK}
profiles: {wider: {extends: wide}, wide: {read: [/home]}}
END
    audit .mcp.json
    expect_equal "$(sandboxed)" "closed=true off=false home=false profiled=false gap=false $(
    )lists=true broken=null files=true all=false here=null boxed=true opened=false"
    expect fail mcp.sandbox-disabled "it needs the GPU"
    expect fail mcp.unsandboxed "off declared"
    expect fail mcp.unpinned-package "closed: floating"
    expect fail mcp.broad-filesystem "'home' is granted a home folder"
    expect pass mcp.unknown-runtime
    expect not-applicable mcp.config-writable
    expect_equal "$(jq -c '.targets[0].results[] | select(.rule == "mcp.sandbox-disabled"
        and .status == "fail") | [.location.path, .location.line]' report)" '["harden.yaml",3]'
}

test_what_a_policy_takes_out_of_a_sandbox_is_named() {
    printf '%s=node a.js\n' closed signals emptier planter keys | wrapped_config >.mcp.json
    echo 'servers: {closed: {accept: [rename, open-network]}}' >harden.yaml
    audit .mcp.json
    expect pass mcp.sandbox-weakened
    cat >harden.yaml <<END
servers:
  signals: {accept: [signals]}
  emptier: {accept: [truncate]}
  planter: {accept: [new-configs]}
  keys: {calls: [keyctl], profile: ring}
profiles: {ring: {extends: node, calls: [io_uring_setup]}}
END
    audit .mcp.json
    expect pass mcp.unsandboxed
    expect fail mcp.sandbox-weakened "low signals: signals"
    expect fail mcp.sandbox-weakened "medium emptier: truncate"
    expect fail mcp.sandbox-weakened "high planter: new-configs"
    expect fail mcp.sandbox-weakened "medium keys: keyctl"
    expect fail mcp.sandbox-weakened "medium keys: io_uring_setup"
    wrapped_config >.mcp.json <<<'box=docker run -i a:1.2.3'
    echo 'servers: {box: {accept: [open-network]}}' >harden.yaml
    audit .mcp.json
    expect fail mcp.sandbox-weakened "medium box: open-network"
}

test_a_policy_that_cannot_be_read_is_no_pass() {
    wrapped_config >.mcp.json <<<'s=node a.js'
    audit .mcp.json
    expect unknown mcp.unsandboxed "harden.yaml was not found"
    expect unknown mcp.sandbox-disabled
    expect unknown mcp.sandbox-weakened
    echo "$TOKEN_MARK: 1" >harden.yaml
    audit .mcp.json
    expect unknown mcp.unsandboxed "has an error at line 1"
    echo "servers:" >harden.yaml
    audit - <.mcp.json
    expect unknown mcp.unsandboxed "not beside the config"
}

pack_image() {
    layer image root "COPY . /"
    configure image '{"User": "agent", "WorkingDir": "/app"}'
    save image
}

test_in_an_image_the_launcher_is_known_by_its_content() {
    mkdir -p root/{app,etc,usr/bin,opt/{script,program,link}}
    echo agent:x:1000:1000::/home/agent:/bin/sh >root/etc/passwd
    cp "$BUILD/bin/harden-run" root/usr/bin/
    ln -s /usr/bin/harden-run root/opt/link/
    cp /bin/true root/opt/program/harden-run
    printf '#!/bin/sh\nshift 7; exec "$@"\n' >root/opt/script/harden-run
    echo 'servers: {bin: {write: [/app]}}' >root/app/harden.yaml
    for folder in /usr/bin /opt/{link,script,program,missing}; do
        wrapped_config "$folder/harden-run" <<<"${folder##*/}=node a.js"
    done | jq -s '{mcpServers: (map(.mcpServers) | add + {entrypoint:
        {command: "/usr/bin/harden-run", args: ["--entrypoint", "--", "node"]}})}' >root/app/.mcp.json
    chown -R 1000 root/app
    pack_image
    audit image.tar
    expect_equal "$(sandboxed)" \
        "bin=true link=true script=false program=false missing=null entrypoint=false"
    expect fail mcp.config-writable "can rewrite the client config /app/.mcp.json"

    wrapped_config >root/app/.mcp.json <<<'bin=node a.js'
    pack_image
    audit image.tar
    for rule in mcp.{unsandboxed,sandbox-disabled,config-writable}; do expect pass "$rule"; done
}

test_a_link_to_a_read_only_config_can_be_replaced() {
    mkdir -p root/{app,etc}
    echo agent:x:1000:1000::/home/agent:/bin/sh >root/etc/passwd
    echo '{"mcpServers": {"s": {"command": "node", "args": ["a.js"]}}}' >root/etc/mcp-servers.json
    ln -s /etc/mcp-servers.json root/app/.mcp.json
    chown 1000 root/app
    pack_image
    audit image.tar
    expect fail mcp.config-writable "it can write to /app"
}

test_real_configs_give_the_findings_that_they_should() {
    local data=$ROOT/../shared/data/mcp-configs
    [ -d "$data" ] || skip "no real configs in $data"
    audit "$data"
    expect_equal "$(jq -r '.targets[] | [(.name | split("/")[-1]), ([.mcp_servers[].name] | sort
        | join(","))] | @tsv' report | sort)" "$(tail -n +2 "$data/EXPECTED.tsv" | cut -f 1,3 | sort)"
    expect_equal "$(results fail | cut -d ' ' -f 1 | grep -v unsandboxed | uniq -c | xargs)" \
        "1 mcp.auto-approve 1 mcp.broad-filesystem 1 mcp.plaintext-url 1 mcp.unknown-runtime $(
        )13 mcp.unpinned-package"
}

run_tests "$@"
