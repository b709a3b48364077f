#!/usr/bin/env bash
# --fix on MCP configs, and how it writes and undoes. No engine is started.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/sandboxes.sh
. "$ROOT/tests/containers/sandboxes.sh"

setup() {
    install "$BUILD"/bin/{mcpaudit,harden} "$SANDBOX_BIN/"
}

# fix ARG...: as the user, in the project.
fix() {
    capture as_user mcpaudit "$@"
    [ "$status" -le 1 ] || fail "mcpaudit $* gave status $status: $(cat errors)"
}

# words CONFIG SERVER
words() {
    jq -r --arg name "$2" '.mcpServers[$name] | [.command] + .args | join(" ")' "$1"
}

# A config that plain --fix changes, in the current folder.
pinnable() {
    mkdir -p node_modules/p
    echo '{"version": "1.2.3"}' >node_modules/p/package.json
    echo '{"mcpServers": {"s": {"command": "npx", "args": ["p"]}}}'
}

test_a_wrapped_server_still_gets_its_secret_and_cannot_read_the_file() {
    local key start
    key=$(token github)
    make_home
    plant .mcp.json "{\"mcpServers\": {\"s\": {\"command\": \"printenv\",
        \"args\": [\"GITHUB_TOKEN\"], \"env\": {\"GITHUB_TOKEN\": \"$key\"}}}}"
    cp "$PROJECT/.mcp.json" before
    fix --fix=all --dry-run .mcp.json
    cat report errors >said
    expect_text said "will not apply"
    cmp before "$PROJECT/.mcp.json"
    capture mcpaudit --fix "$PROJECT/.mcp.json"
    expect_text report "fix it as that user"

    fix --fix=all .mcp.json
    if grep -rq "$key" "$PROJECT"; then fail "the value is still in the project"; fi
    read -ra start <<<"$(words "$PROJECT/.mcp.json" s)"
    expect_equal "$(as_user GITHUB_TOKEN= "${start[@]}")" "$key"
    expect_equal "$(stat -c %a "$USER_HOME"/.local/state/mcpaudit/{secrets/*/*,undo/files/*} | xargs)" "600 600"

    plant open/value "$key"
    capture as_user harden-run --env-from "A=$PROJECT/open/value" --read open -- cat open/value
    expect_status 1
    local state=$USER_HOME/.local/state
    as_user cp open/value "$state/open"
    capture as_user harden-run --read "$state" -- grep -rls "$key" "$state"
    expect_equal "$(cat report)" "$state/open"

    cp "$PROJECT/.mcp.json" after
    fix --fix=all -f json .mcp.json
    expect pass mcp.inline-secret
    cmp after "$PROJECT/.mcp.json"
    capture as_user harden undo .mcp.json
    cmp before "$PROJECT/.mcp.json"
    expect_equal "$(find "$PROJECT" "$USER_HOME/.local/state/mcpaudit" -name harden.yaml -o -name secrets)" ""
}

test_verify_hides_a_moved_secret_that_its_server_prints() {
    make_home
    # shellcheck disable=SC2016
    plant server.sh 'echo "refused $API_KEY" >&2'
    plant .mcp.json "{\"mcpServers\": {\"s\": {\"command\": \"sh\", \"args\": [\"$PROJECT/server.sh\"],
        \"env\": {\"API_KEY\": \"$(token plain)\"}}}}"
    plant harden.yaml "{version: 1, servers: {s: {read: [$PROJECT/server.sh]}}}"
    fix --fix=all .mcp.json
    capture as_user harden verify .mcp.json
    expect_text report "refused [hidden]"
}

test_each_client_gets_a_reference_that_it_expands_or_the_reason() {
    local key stored
    key=$(token plain)
    make_home
    plant opencode.json "{\"mcp\": {\"db\": {\"type\": \"local\",
        \"command\": [\"db\", \"postgres://u:$key@db.example/x\"]}}}"
    plant mcp_config.json "{\"mcpServers\": {\"r\": {\"serverUrl\": \"https://a.example\",
        \"headers\": {\"Authorization\": \"Bearer $key\"}}}}"
    plant claude_desktop_config.json "{\"mcpServers\": {\"s\": {\"command\": \"x\", \"args\": [\"--token\", \"$key\"]}}}"
    plant .codex/config.toml $'[mcp_servers.s]\r\ncommand = "x"\r\nenv = { API_KEY = \''"$key"$'\' } # mine\r'
    plant .config/goose/config.yaml $'extensions:\n  s:\n    type: stdio\n    cmd: x\n    envs:\n      API_KEY: '"$key"
    fix --fix=all opencode.json mcp_config.json claude_desktop_config.json .codex/config.toml .config/goose/config.yaml
    expect_text report "any process can read an argument"
    expect_equal "$(grep -rl "$key" "$PROJECT")" "$PROJECT/claude_desktop_config.json"
    stored=$(sed -n 's|.*postgres://u:{file:~\([^}]*\)}@db.example/x.*|\1|p' "$PROJECT/opencode.json")
    expect_equal "$(cat "$USER_HOME$stored")" "$key"
    # shellcheck disable=SC2016
    stored=$(sed -n 's|.*"Bearer ${file:~\([^}]*\)}".*|\1|p' "$PROJECT/mcp_config.json")
    expect_equal "$(cat "$USER_HOME$stored")" "$key"
    expect_text "$PROJECT/.codex/config.toml" $'env = { API_KEY = "" } # mine\r'
    expect_text "$PROJECT/.config/goose/config.yaml" '"--env-from", "API_KEY=~/.local/state/mcpaudit/secrets/'
}

test_claude_code_sends_a_header_that_was_moved() {
    slow
    local key server
    key=$(token plain)
    python3 -c 'import http.server as h
class Log(h.BaseHTTPRequestHandler):
    def do_POST(self):
        print(self.headers["Authorization"], flush=True)
        self.send_error(500)
server = h.HTTPServer(("127.0.0.1", 8123), Log)
print("ready", flush=True)
server.serve_forever()' >sent &
    server=$!
    # shellcheck disable=SC2064
    trap "kill $server" EXIT
    wait_for grep ready sent
    export HOME=$PWD CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1
    jq -n --arg header "Bearer $key" '{mcpServers: {r: {type: "http", url: "http://127.0.0.1:8123/",
        headers: {Authorization: $header}}}}' >.claude.json
    capture mcpaudit --fix=all .claude.json
    if grep -q "$key" .claude.json; then fail "the value is still there: $(cat report errors)"; fi
    timeout 120 "$ROOT"/build-tools/claude/node_modules/@anthropic-ai/claude-code-linux-*/claude mcp list
    expect_equal "$(sed -n 2p sent)" "Bearer $key"
}

test_packages_are_pinned_to_what_is_installed() {
    make_home
    plant node_modules/@a/near/package.json '{"version": "1.2.3"}'
    plant node_modules/evil/package.json '{"version": "1.2.3 || latest"}'
    plant ../.npm/_npx/0f/node_modules/cached/package.json '{"version": "2.0.0-rc.1"}'
    plant ../.cache/uv/archive-v0/x/lib/python3.12/site-packages/mcp_time-0.6.2.dist-info/RECORD ''
    jq -n '{mcpServers: ({a: ["npx", "-y", "@a/near@latest"], b: ["npx", "--package=cached", "run"],
        c: ["uvx", "mcp-time[all]"], d: ["npx", "absent"], e: ["npx", "evil"], f: ["npx", "cached@^1"]}
        | map_values({command: .[0], args: .[1:]}))}' | plant .mcp.json
    cp "$PROJECT/.mcp.json" before
    fix --fix --dry-run .mcp.json
    cp report changes
    fix --fix .mcp.json
    expect_equal "$(jq -r '[.mcpServers[].args[]] | join(" ")' "$PROJECT/.mcp.json")" \
        "-y @a/near@1.2.3 --package=cached@2.0.0-rc.1 run mcp-time[all]==0.6.2 absent evil cached@^1"
    expect_text report "it is not installed here"
    as_user git apply -R <changes
    cmp before "$PROJECT/.mcp.json"
}

test_a_config_for_an_image_names_the_paths_there() {
    mkdir config
    echo "{\"mcpServers\": {\"s\": {\"command\": \"npx\", \"args\": [\"p\"],
        \"env\": {\"API_KEY\": \"$(token plain)\"}}}}" >config/.mcp.json
    printf '%s\n' 'FROM node' 'RUN npm install -g p@4.5.6' 'WORKDIR /app' 'COPY config/ etc/' \
        'CMD ["claude"]' >Dockerfile
    capture mcpaudit --fix=all config/.mcp.json
    expect_equal "$(words config/.mcp.json s)" "/usr/local/bin/harden-run --policy /app/etc/harden.yaml \
--server s --config /app/etc/.mcp.json --env API_KEY -- npx p@4.5.6"
    expect_text report "the config goes into an image"
    expect_text config/harden.yaml "version: 1"
}

test_a_mounted_config_names_the_paths_in_the_container() {
    local folder
    for folder in work/.cursor site single; do
        mkdir -p "$folder"
        echo '{"mcpServers": {"s": {"command": "node", "args": ["s.js"]}}}' >"$folder/mcp.json"
    done
    printf '%s\n' 'services:' '  web: {image: "nginx:1", volumes: ["./site:/srv"]}' \
        '  bot: {image: "claude:1", volumes: ["./work:/workspace"]}' \
        '  job: {image: "job:1", volumes: ["./single/mcp.json:/etc/m.json:ro"]}' >compose.yaml
    capture mcpaudit --fix=all work/.cursor/mcp.json site/mcp.json single/mcp.json
    expect_equal "$(words work/.cursor/mcp.json s)" "/usr/local/bin/harden-run --policy \
/workspace/.cursor/harden.yaml --server s --config /workspace/.cursor/mcp.json -- node s.js"
    expect_text report "in the service 'bot', which has this file as /workspace/.cursor/mcp.json"
    expect_equal "$(words single/mcp.json s)" \
        "/usr/local/bin/harden-run --server s --config /etc/m.json -- node s.js"
    expect_text site/mcp.json "$PWD/site/harden.yaml"
}

test_an_env_file_that_cannot_be_read_is_not_passed_over() {
    mkdir work site
    echo '{"mcpServers": {"s": {"command": "node", "envFile": "/app/.env"}}}' | tee {work,site}/mcp.json
    printf '%s\n' 'services:' '  bot: {image: "claude:1", volumes: ["./work:/workspace"]}' >compose.yaml
    capture mcpaudit --fix=all work/mcp.json site/mcp.json
    expect_equal "$(grep -c harden-run work/mcp.json)" 0
    tr -s ' \n' ' ' <report >said
    expect_text said "its envFile is a path in the container"
    expect_text said "its envFile is missing"
}

test_a_file_keeps_its_owner_mode_list_and_link_and_is_undone_step_by_step() {
    mkdir real
    pinnable >first
    install -o 1000 -g 2000 -m 640 first real/config
    setfacl -m u:3000:rw real/config
    getfacl real/config >rights
    ln -s real/config .mcp.json
    capture mcpaudit --fix .mcp.json
    expect_equal "$(words real/config s)" "npx p@1.2.3"
    cp real/config second
    capture mcpaudit --fix=all .mcp.json
    getfacl real/config | cmp - rights

    echo >>harden.yaml
    capture harden undo .
    expect_status 2
    expect_text errors "harden.yaml has changed since"
    expect_text real/config harden-run
    truncate -s -1 harden.yaml
    capture harden undo .
    cmp second .mcp.json
    capture harden undo ./real
    cmp first .mcp.json
    getfacl real/config | cmp - rights
    capture harden undo .mcp.json
    expect_text errors "no fix of it on record"

    ln real/config twin
    capture mcpaudit --fix .mcp.json
    cat report errors >said
    expect_text said "a hard link"
    cmp first .mcp.json
}

test_a_full_disk_changes_nothing() {
    local full
    mkdir project state
    mount -t tmpfs -o size=64k tmpfs project
    mount -t tmpfs -o size=64k tmpfs state
    export XDG_STATE_HOME=$PWD/state
    echo "{\"mcpServers\": {\"s\": {\"command\": \"x\", \"env\": {\"API_KEY\": \"$(token plain)\"}}}}" >before
    cp before project/.mcp.json
    # The pages that are left: the record and the secret take one each, as do the policy and the config.
    for full in state:0 state:1 project:1; do
        head -c 1M /dev/zero >"${full%:*}/ballast" || truncate -s "-$((4 * ${full#*:}))K" "${full%:*}/ballast"
        capture mcpaudit --fix=all project/.mcp.json
        expect_status 2
        expect_text errors "no space left on device"
        cmp before project/.mcp.json
        rm "${full%:*}/ballast"
        expect_equal "$(find project state -type f -size +0)" project/.mcp.json
    done
}

run_tests "$@"
