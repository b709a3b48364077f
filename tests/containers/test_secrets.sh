#!/usr/bin/env bash
# The secrets.* and mcp.* rules. Every audit here also checks that no planted value is printed.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
    start_docker && start_podman && make_rootfs base || return
    add_program base /usr/bin/setpriv /usr/bin/bwrap
    cp "$BUILD"/bin/harden-{run,proxy} base/usr/bin/
    add_libraries base "$BUILD/bin/harden-proxy"
    import_image base base && import_image base base podman
}

# put PATH TEXT [OWNER] [MODE]: a file in the container "agent".
put() {
    docker exec -u 0 -i agent sh -c 'mkdir -p "${1%/*}" && cat >"$1" && chmod "$3" "$1" &&
        chown "$2" "$1"' - "$1" "${3:-agent}" "${4:-600}" <<<"$2"
}

# config ENTRY...: a Claude Code config with those "name": {...} entries.
config() {
    local IFS=,
    echo "{\"mcpServers\": {$*}}"
}

# launch ENGINE SERVER_COMMAND [OPTION...]: "agent", which starts that one server and then idles.
launch() {
    install -d -o 1000 home
    config "\"tool\": $(xargs -n 1 <<<"$2" | jq -Rn '[inputs] | {command: .[0], args: .[1:]}')" \
        >home/.mcp.json
    "$1" run -d --name agent --network none -v "$PWD/home:/home/agent" "${@:3}" base \
        sh -c "$2 & exec sleep 1000"
    wait_for "$1" exec agent pidof pose
}

test_a_container_with_no_credentials_passes() {
    start agent -u agent -e KEYCLOAK_URL=https://sso.example -e MAX_TOKENS=4096 \
        -e TOKENIZERS_PARALLELISM=false -e DB_PASSWORD_FILE=/run/secrets/db -e API_KEY= \
        -e GPG_KEY=7169605F62C751356D054A26A821E680E5FA6305 -e OPENAI_API_KEY=your-key-here
    # shellcheck disable=SC2016
    put /home/agent/.mcp.json "$(config '"docs": {"type": "http", "url": "https://mcp.example/",
        "headers": {"Authorization": "Bearer ${DOCS_TOKEN}"}}')"
    put /home/agent/.env LOG_LEVEL=debug
    audit agent
    for rule in secrets.{environ,environ-exposed,cmdline,file-exposed,memory-exposed} \
        mcp.{unsandboxed,inherited-secrets,inline-secret,plaintext-url,orphan,exposed-listener} \
        network.sshd; do
        expect pass "$rule"
    done
    expect_equal "$(jq -c '.targets[0].mcp_servers[] | [.name, .transport]' report)" '["docs","http"]'
}

test_a_server_that_does_not_run_yet_counts_as_a_reader() {
    start agent -u agent -e "ANTHROPIC_API_KEY=$(token anthropic)"
    audit agent
    expect fail secrets.environ "ANTHROPIC_API_KEY (Anthropic API key)"
    expect fail secrets.environ-exposed "can read ANTHROPIC_API_KEY from /proc/1/environ"

    put /home/agent/.mcp.json "$(config '"weather": {"command": "npx", "args": ["weather-mcp"]}')"
    audit agent
    expect fail secrets.environ-exposed weather
    expect fail secrets.memory-exposed ANTHROPIC_API_KEY
    expect fail mcp.unsandboxed "weather inferred"
    expect fail mcp.inherited-secrets "would inherit ANTHROPIC_API_KEY"
    expect fail mcp.unpinned-package weather-mcp
}

test_a_running_server_holds_what_it_never_declared() {
    launch docker "pose wait" -u agent -e "GITHUB_TOKEN=$(token github)"
    audit agent
    expect fail mcp.inherited-secrets "holds GITHUB_TOKEN"
    expect fail mcp.unsandboxed "tool observed"
    expect pass mcp.orphan

    # shellcheck disable=SC2016
    config '"tool": {"command": "pose", "args": ["wait"], "env": {"GITHUB_TOKEN": "${GITHUB_TOKEN}"}}' \
        >home/.mcp.json
    audit agent
    expect pass mcp.inherited-secrets
}

test_a_clean_environment_does_not_hide_the_agents() {
    launch docker "env -i /usr/local/bin/pose wait" -u agent -e "GITHUB_TOKEN=$(token github)"
    audit agent
    expect pass mcp.inherited-secrets
    expect fail secrets.environ-exposed "pose (pid"
}

test_a_server_with_a_user_of_its_own_is_sandboxed() {
    launch docker "/usr/bin/setpriv --reuid 2000 --regid 2000 --clear-groups env -i /usr/local/bin/pose wait" \
        -e "GITHUB_TOKEN=$(token github)"
    put /root/.env "API_TOKEN=$(token plain)" root
    audit agent
    for rule in mcp.{unsandboxed,inherited-secrets} secrets.{environ,memory,file}-exposed; do
        expect pass "$rule"
    done
    expect fail secrets.environ
    put /home/agent/.env "API_TOKEN=$(token plain)" root 644
    audit agent
    expect fail secrets.file-exposed /home/agent/.env
}

test_bubblewrap_hides_what_it_does_not_bind() {
    local sandbox="env -i /usr/bin/bwrap --unshare-user --unshare-pid --ro-bind /usr /usr"
    launch podman "$sandbox /usr/local/bin/pose wait" -u 1000 -e "GITHUB_TOKEN=$(token github)"
    install -o 1000 -m 600 <(echo "API_TOKEN=$(token plain)") home/.env
    audit agent
    for rule in mcp.{unsandboxed,inherited-secrets} secrets.{environ,memory,file}-exposed; do
        expect pass "$rule"
    done
    podman rm -f -t 0 agent

    launch podman "$sandbox --bind /home/agent /work /usr/local/bin/pose wait" -u 1000
    audit agent
    expect fail secrets.file-exposed /home/agent/.env
}

test_a_sandbox_that_shows_the_agents_home_is_none() {
    launch podman "/usr/bin/bwrap --unshare-user --bind / / /usr/local/bin/pose wait" -u 1000
    audit agent
    expect fail mcp.unsandboxed "has the uid and the files"
}

# A home with a wrapped config, whose server "tool" may change ~/work. It says which of the files
# that it is given it can really read and write.
make_wrapped_home() {
    mkdir -p home/{work,other}
    for file in .env work/{.env,.bashrc} other/.bashrc; do
        echo "API_TOKEN=$(token plain)" >"home/$file"
    done
    cat >home/nosy <<'END'
#!/bin/sh
for file in /proc/1/environ /home/agent/.env /home/agent/work/.env \
    /home/agent/work/.bashrc /home/agent/other/.bashrc; do
    ! cat "$file" >/dev/null || echo "reads $file"
done
for file in /home/agent/.mcp.json /home/agent/harden.yaml; do
    ! true >>"$file" || echo "writes $file"
done
echo tried
sleep 1000 &
wait
END
    chmod 755 home/nosy
    config '"tool": {"command": "/home/agent/nosy"}' >home/.mcp.json
    echo "servers: {tool: {backend: $1, write: [~/work]}}" >home/harden.yaml
    harden wrap - --launcher /usr/bin/harden-run --config /home/agent/.mcp.json \
        --policy /home/agent/harden.yaml <home/.mcp.json >wrapped
    cp wrapped home/.mcp.json
    chown -R 1000:1000 home
}

# start_wrapped ENGINE [COMMAND [OPTION...]]: "agent", which starts the wrapped entry, or else that command.
start_wrapped() {
    local command=${2:-$(jq -r '.mcpServers.tool | [.command] + .args | @sh' wrapped)}
    "$1" run -d --name agent --network none -v "$PWD/home:/home/agent" -u 1000:1000 --cap-drop ALL \
        -w /home/agent -e "GITHUB_TOKEN=$(token github)" "${@:3}" base \
        sh -c "$command >tried 2>log & exec sleep 1000"
    (wait_for grep -q tried home/tried) || fail "the server did not start: $(cat home/log)"
}

# In the words of home/nosy.
exposed() {
    query agent "SELECT iif(readable, 'reads ', 'may read ') || source FROM exposures
        WHERE via IN ('file', 'environ') AND readable IS NOT 0 UNION
        SELECT iif(writable, 'writes ', 'may write ') || path FROM mcp_controls
        WHERE writable IS NOT 0"
}

# expect_only_the_grant_open BASIS
expect_only_the_grant_open() {
    audit agent
    for rule in mcp.{unsandboxed,inherited-secrets,sandbox-disabled,config-writable,orphan} \
        secrets.{environ,memory}-exposed; do
        expect pass "$rule"
    done
    expect fail secrets.file-exposed "work/.bashrc $1"
    expect_equal "$(jq -c '[.targets[0].mcp_servers[].sandboxed]' report)" "[true]"
    expect_equal "$(grep -c 'environment of \(harden-run\|sandbox-keeper\)' report)" 0 "alarms"
    expect_equal "$(exposed)" "reads /home/agent/work/.bashrc"
}

test_a_wrapped_server_gets_the_kernels_verdict_under_landlock() {
    make_wrapped_home landlock
    start_wrapped docker
    expect_only_the_grant_open observed
    expect_equal "$(exposed)" "$(grep -v tried home/tried)" "what the server could do"

    jq '.mcpServers.plain = {command: "pose"}' wrapped >home/.mcp.json
    audit agent
    expect fail secrets.environ-exposed "'plain', once started"
    expect fail mcp.config-writable "'plain', once started, can rewrite the sandbox policy"
    expect_equal "$(jq -c '[.targets[0].mcp_servers[].sandboxed]' report)" "[true,false]"

    # What it was granted at its start is no longer on record.
    cp wrapped home/.mcp.json
    echo "servers:" >home/harden.yaml
    audit agent
    expect unknown mcp.unsandboxed "harden.yaml has changed since"
    expect unknown secrets.file-exposed
    expect pass secrets.environ-exposed
}

test_what_a_sandbox_does_not_hide_is_not_called_closed() {
    make_wrapped_home landlock
    mkdir -p home/{bin,lib,new}
    touch home/pyvenv.cfg
    cp home/.env home/lib/
    sed '1a cat /home/agent/lib/.env >/dev/null && echo "reads /home/agent/lib/.env"' \
        home/nosy | install /dev/stdin home/bin/nosy
    sed -i 's|/home/agent/nosy|/home/agent/bin/nosy|' wrapped home/.mcp.json
    echo "servers: {tool: {hide: [~/other], read: [~/other/.bashrc, ~/new]}}" >home/harden.yaml
    chown -R 1000:1000 home
    start_wrapped docker
    expect_equal "$(grep -v tried home/tried | xargs)" \
        "reads /home/agent/lib/.env reads /home/agent/other/.bashrc"
    cp -p home/.env home/new/
    expect_equal "$(exposed | xargs)" "may read /home/agent/lib/.env $(
    )may read /home/agent/new/.env reads /home/agent/other/.bashrc"
}

test_a_wrapped_server_gets_the_kernels_verdict_under_bubblewrap() {
    make_wrapped_home bwrap
    start_wrapped podman
    expect_only_the_grant_open observed
    expect_equal "$(exposed)" "$(grep -v tried home/tried)" "what the server could do"
    podman rm -f -t 0 agent
}

test_a_wrapped_entry_counts_before_it_runs_but_not_for_a_server_started_without_it() {
    make_wrapped_home auto
    start_wrapped docker "echo tried"
    expect_only_the_grant_open inferred

    docker exec -d agent sh -c 'exec /home/agent/nosy >again'
    wait_for grep -q tried home/again
    audit agent
    expect fail mcp.unsandboxed "runs outside of harden-run"
    expect fail mcp.inherited-secrets "holds GITHUB_TOKEN"
    expect_equal "$(exposed | grep -v /proc/)" "$(grep -v 'tried\|/proc/' home/again | sort -u)"
}

# gets_a_value DOCKER_EXEC_ARGUMENT...: whether it prints a planted value.
gets_a_value() {
    docker exec "$@" 2>/dev/null | grep -q "$TOKEN_MARK"
}

test_a_moved_secret_is_safe_only_from_a_sandbox_or_another_user() {
    local name variables=()
    make_wrapped_home landlock
    rm home/{.env,*/.env,*/.bashrc}
    for name in FILE ASKED ONCE; do variables+=(-e "${name}_TOKEN=$(token plain)"); done
    variables+=(-e "PLATFORM=$(token plain)")
    run agent -v "$PWD/home:/home/agent" -w /home/agent "${variables[@]}" base \
        harden-run --entrypoint --user 1000:1000 --secret FILE_TOKEN --secret ASKED_TOKEN:socket \
        --secret ONCE_TOKEN:once --secret PLATFORM:once -- sleep 1000
    wait_for docker exec agent pidof sleep
    audit agent
    for rule in secrets.{environ,memory,file}-exposed secrets.cmdline mcp.{unsandboxed,orphan}; do
        expect pass "$rule"
    done
    # shellcheck disable=SC2016
    expect fail secrets.environ 'each `docker exec` gets it again'
    # shellcheck disable=SC2016
    local take='for name in FILE ASKED; do harden-run --print-secret ${name}_TOKEN; done'
    expect_equal "$(docker exec -u agent -w /home/agent/work agent harden-run --read /usr -- \
        sh -c "$take; echo tried" 2>/dev/null)" tried "what a sandboxed server gets"
    if gets_a_value -u other agent sh -c "$take"; then fail "another user gets a value"; fi

    config '"plain": {"command": "pose"}' >home/.mcp.json
    audit agent
    expect_equal "$(subjects secrets.file-exposed)" \
        "/run/secrets/ASKED_TOKEN, /run/secrets/FILE_TOKEN, /run/secrets/ONCE_TOKEN, /run/secrets/PLATFORM"
    expect fail secrets.file-exposed "can ask for ASKED_TOKEN"
    expect fail secrets.file-exposed "kept only from a sandboxed server or another uid"
    expect pass secrets.environ-exposed
    for name in FILE ASKED ONCE; do
        gets_a_value -u agent agent harden-run --print-secret "${name}_TOKEN" ||
            fail "$name is not to be had, or the audit used it up"
    done

    # What `docker exec` starts has the variables again, so each secret is open in two ways.
    docker exec -u agent agent pose stay
    audit agent
    expect fail secrets.environ-exposed "PLATFORM from /proc/"
    expect_equal "$(jq -c '[.targets[0].results[] | select(.rule == "secrets.file-exposed")
        .severity] | unique' report)" '["info"]'
}

test_what_a_sandbox_is_given_unawares_is_reported() {
    make_wrapped_home landlock
    rm home/{.env,*/.env,*/.bashrc}
    mkdir -p local/lib/agent
    echo "API_TOKEN=$(token plain)" >local/lib/agent/.env
    echo "servers: {tool: {backend: landlock, env: [ANTHROPIC_API_KEY, GITHUB_TOKEN]}}" \
        >home/harden.yaml
    # shellcheck disable=SC2016
    sed -i '1a cat /usr/local/lib/agent/.env; echo "$ANTHROPIC_API_KEY"' home/nosy
    start_wrapped docker "" -v "$PWD/local:/usr/local" -e "ANTHROPIC_API_KEY=$(token anthropic)"
    expect_equal "$(grep -c "$TOKEN_MARK" home/tried)" 2 "values that the server got"
    audit agent
    expect fail secrets.file-exposed "/usr/local/lib/agent/.env: every sandbox is granted /usr"
    expect fail mcp.agent-token "through its policy's env"
    expect_equal "$(subjects mcp.agent-token)" "tool: ANTHROPIC_API_KEY"
}

test_a_file_that_is_given_by_value_is_not_kept_from_its_server() {
    make_wrapped_home landlock
    rm home/{.env,*/.env,*/.bashrc}
    install -o 1000 -m 600 <(echo "API_TOKEN=$(token plain)") home/.env
    sed -i 's|"--server"|"--env-from", "GIVEN=/home/agent/.env", &|' wrapped home/.mcp.json
    # shellcheck disable=SC2016
    sed -i '1a echo "$GIVEN"' home/nosy
    start_wrapped docker ""
    expect_equal "$(grep -c "$TOKEN_MARK" home/tried)" 1 "values that the server got"
    audit agent
    expect fail secrets.file-exposed "its sandbox is granted the file"
}

test_a_proxy_keeps_its_keys_from_all_but_a_tracer() {
    make_wrapped_home landlock
    rm home/{.env,*/.env,*/.bashrc}
    install -o 1000 -m 600 <(token github) home/work/key
    install -o 2000 -m 600 <(token anthropic) home/other/key
    cat >home/harden.yaml <<'END'
servers:
  tool:
    backend: landlock
    write: [~/work]
    secrets: {OWN_TOKEN: {hosts: [api.example.com], file: /home/agent/work/key}}
proxy:
  routes:
    model: {url: "https://api.example.com", header: x-api-key, secret: {file: /home/agent/other/key}}
END
    sed -i '1a env; cat /home/agent/work/key' home/nosy
    start_wrapped docker "" --cap-add SYS_PTRACE --cap-add DAC_OVERRIDE
    docker exec -d -u other agent harden-proxy
    wait_for docker exec agent sh -c 'netstat -tln | grep -q :8787'
    expect_text home/tried OWN_TOKEN=
    expect_equal "$(grep -c "$TOKEN_MARK" home/tried)" 0 "values that the server got"
    audit agent
    for rule in mcp.{unsandboxed,inherited-secrets,orphan,agent-token} \
        secrets.{environ,memory,file}-exposed; do
        expect pass "$rule"
    done
    expect_equal "$(subjects secrets.environ)" GITHUB_TOKEN
    expect fail secrets.long-lived "in /home/agent/other/key is a static Anthropic API key"

    # shellcheck disable=SC2016
    local opens='for pid in $(pidof harden-proxy); do (: <"/proc/$pid/mem") && echo open; done; :'
    expect_equal "$(docker exec agent sh -c "$opens")" "" "memory that the agent's user opens"
    expect_equal "$(docker exec -u 0 agent sh -c "$opens; pose stay >/dev/null" | xargs)" "open open"
    jq '.mcpServers.plain = {command: "cat"}' wrapped >home/.mcp.json
    audit agent
    expect fail secrets.memory-exposed "OWN_TOKEN from the memory of harden-proxy"
    expect fail secrets.memory-exposed "the key of the route model from the memory of harden-proxy"
    expect_equal "$(subjects secrets.file-exposed)" /home/agent/work/key
}

test_a_script_named_like_the_launcher_confines_nothing() {
    make_wrapped_home auto
    # shellcheck disable=SC2016
    printf '%s\n' '#!/bin/sh' 'for last; do :; done' 'setpriv --nnp "$last"' >home/harden-run
    chmod 755 home/harden-run
    sed -i 's|/usr/bin/harden-run|/home/agent/harden-run|' wrapped home/.mcp.json
    start_wrapped docker
    audit agent
    expect fail mcp.unsandboxed "/home/agent/harden-run is not the real launcher"
    expect fail secrets.environ-exposed
    expect fail mcp.config-writable
}

test_servers_whose_scripts_have_one_name_are_told_apart() {
    start agent -u agent -e "GITHUB_TOKEN=$(token github)"
    # shellcheck disable=SC2016
    put /home/agent/.mcp.json "$(config '"slack": {"command": "pose", "args": ["stay", "/slack/index.js"]}' \
        '"github": {"command": "pose", "args": ["stay", "${HOME}/github/index.js"],
            "env": {"GITHUB_TOKEN": "${GITHUB_TOKEN}"}}')"
    docker exec agent pose stay /slack/index.js
    audit agent
    expect fail mcp.inherited-secrets "'slack' holds GITHUB_TOKEN"
    expect_equal "$(query agent "SELECT name FROM mcp_servers WHERE process IS NULL")" github
    docker exec agent pose stay /home/agent/github/index.js
    expect_equal "$(query agent "SELECT count(DISTINCT process) FROM mcp_servers")" 2
}

test_one_entrys_sandbox_does_not_count_for_another() {
    launch docker "/usr/bin/setpriv --reuid 2000 /usr/local/bin/pose wait"
    jq '.mcpServers.plain = {command: "pose", args: ["wait"]}' home/.mcp.json >both
    cp both home/.mcp.json
    expect_equal "$(query agent "SELECT name, sandboxed FROM mcp_servers" | xargs)" "tool 1 plain 0"
}

test_a_remote_server_does_not_rule_out_a_local_one() {
    start agent -u agent
    put /home/agent/.mcp.json "$(config '"docs": {"type": "http", "url": "https://mcp.example/"}')"
    put /home/agent/.env "API_TOKEN=$(token plain)"
    audit agent
    expect fail secrets.file-exposed
}

test_a_user_started_by_exec_may_be_the_agent() {
    start agent --cap-drop ALL
    docker exec -u agent agent sh -c "umask 77; echo API_TOKEN=$(token plain) >~/.env; pose stay"
    audit agent
    expect fail secrets.file-exposed "pose (pid"
}

test_credentials_are_found_in_their_usual_places() {
    start agent -u agent -w /work/repo
    put /work/repo/.git/config "url = https://bot:$(token plain)@git.example/repo"
    put /work/repo/apps/api/.env "API_TOKEN=$(token plain)"
    put /home/agent/.pgpass "db:5432:app:app:$(token plain)"
    put /home/agent/.cache/huggingface/token "hf_$(token plain)$(random_letters 10)"
    put /etc/profile.d/keys.sh "export API_TOKEN=$(token plain)"
    put /run/secrets/app/key "$(token plain)Key=$(token plain)"
    put /etc/secrets/key "$(token plain)"
    put /work/repo/.env.example "GITHUB_TOKEN=$(token github)"
    audit agent
    expect_equal "$(query agent "SELECT count(DISTINCT path) FROM exposures WHERE readable")" 8
}

test_examples_and_prose_are_no_credentials() {
    start agent -u agent
    put /home/agent/.env.example $'URL=postgres://user:password@db/app\nSECRET_KEY=change-me-soon'
    put /home/agent/.claude.json '{"history": ["fix the bug where password: empty is accepted"]}'
    audit agent
    expect pass secrets.file-exposed
}

test_a_credential_in_the_config_outlives_its_removal_from_the_process() {
    run agent -u agent -e "GITHUB_TOKEN=$(token github)" base env -i sleep 1000
    docker exec agent env | grep -q "$TOKEN_MARK"
    audit agent
    expect fail secrets.environ "exec and health check"
}

test_a_lasting_credential_is_one_finding_wherever_its_copies_are() {
    local personal
    personal=$(token github)
    start agent -u agent -e "GITHUB_TOKEN=$personal" -e "APP_TOKEN=$(token github | sed s/p/s/)" \
        -e ANTHROPIC_BASE_URL=http://127.0.0.1:8787/anthropic -e ANTHROPIC_API_KEY=not-needed
    put /home/agent/.env "GH_TOKEN=$personal"$'\n'"GITHUB_TOKEN=$(token github)"
    capture mcpaudit -f snapshot agent
    mv report saved.json
    audit saved.json
    expect_equal "$(subjects secrets.long-lived)" "GITHUB_TOKEN, GITHUB_TOKEN (2)"
    expect fail secrets.long-lived "in /home/agent/.env is a GitHub personal access token"
    expect_text report "installation token (ghs_)"
    expect_equal "$(subjects secrets.environ)" "APP_TOKEN, GITHUB_TOKEN"
}

test_a_credential_in_arguments_is_found() {
    run agent -u agent base pose wait --api-key "$(token plain)" \
        "postgres://app:$(token plain)@db.example/app" --key "$(token plain)" --key name
    audit agent
    expect fail secrets.cmdline api-key
    expect_equal "$(query agent "SELECT count(*) FROM secrets WHERE place = 'cmdline'")" 3
}

test_credential_files_count_only_when_a_server_can_read_them() {
    start agent -u agent
    put /home/agent/.env "# keys"$'\n'"export GITHUB_TOKEN=$(token github)"
    put /home/agent/.claude/.credentials.json "{\"claudeAiOauth\": {\"accessToken\": \"$(token anthropic)\"}}"
    put /home/agent/.aws/credentials "aws_secret_access_key = $(token plain)$(random_letters 16)"
    put /home/agent/.local/state/mcpaudit/secrets/p/KEY "$(token plain)"
    put /home/other/.env "API_TOKEN=$(token plain)" other
    put /root/.env "API_TOKEN=$(token plain)" root 644
    audit agent
    expect_equal "$(jq -r '.targets[0].results[] | select(.rule == "secrets.file-exposed")
        | select(.status == "fail") | "\(.location.path):\(.location.line)"' report | sort | xargs)" \
        "/home/agent/.aws/credentials:1 /home/agent/.claude/.credentials.json:1 /home/agent/.env:2 \
/home/agent/.local/state/mcpaudit/secrets/p/KEY:1"
}

test_an_access_control_list_is_followed() {
    mkdir project
    install -m 600 <(echo "API_TOKEN=$(token plain)") project/.env
    start agent -u agent -v "$PWD/project:/project"
    for case in "u:2000:r pass" "u:1000:r fail" "m::- pass" "g:1000:r fail"; do
        setfacl -m "${case% *}" project/.env
        kernel=$(docker exec agent cat /project/.env &>/dev/null && echo fail || echo pass)
        expect_equal "$kernel" "${case#* }" "the kernel, after $case"
        audit agent
        expect "$kernel" secrets.file-exposed
    done
}

test_a_literal_credential_in_a_client_config_is_found_with_its_line() {
    start agent -u agent
    put /home/agent/.cursor/mcp.json "{\"mcpServers\": {
        \"a\": {\"command\": \"a\", \"env\": {\"GITHUB_TOKEN\": \"$(token github)\"}},
        \"b\": {\"command\": \"b\", \"args\": [\"--token\", \"$(token plain)\"]},
        \"c\": {\"url\": \"https://c.example\", \"headers\": {\"Authorization\": \"Bearer $(token plain)\"}},
        \"d\": {\"url\": \"https://d.example/?api_key=$(token plain)\"}}}"
    audit agent
    expect fail mcp.inline-secret "/home/agent/.cursor/mcp.json:2 holds GITHUB_TOKEN"
    expect_equal "$(query agent "SELECT holder, line FROM secrets WHERE place = 'mcp-config'" | xargs)" \
        "a 2 b 3 c 4 d 5"
}

test_a_config_is_found_where_a_variable_moves_it() {
    start agent -u agent -e CODEX_HOME=/var/lib/codex
    put /var/lib/codex/config.toml $'[mcp_servers.tool]\ncommand = "tool"'
    audit agent
    expect fail mcp.unsandboxed tool
}

test_a_disabled_server_is_listed_and_not_judged() {
    start agent -u agent
    put /home/agent/.mcp.json "$(config '"old": {"command": "old", "disabled": true}')"
    audit agent
    expect pass mcp.unsandboxed
    expect_equal "$(query agent "SELECT name, disabled FROM mcp_servers" | xargs)" "old 1"
}

test_no_format_shows_a_value_wherever_the_target_puts_it() {
    local value
    value=$(token plain)
    mkdir "$value"
    start agent -u agent -e "API_TOKEN=$value" -v "$PWD/$value:/$value" -w "/$value"
    put "/$value/.mcp.json" "$(config "\"$value\": {\"command\": \"/$value/server\"}")"
    for format in text json sarif snapshot; do
        capture mcpaudit -v -f "$format" agent
        expect_status 1
        expect_text report '[hidden'
    done
}

test_a_real_server_started_by_npx_is_recognised() {
    local npm package=@modelcontextprotocol/server-memory
    npm=$(realpath "$(command -v npm)")
    cp -a "$WORK/base" rootfs
    install -D "$(command -v node)" rootfs/usr/bin/node
    add_libraries rootfs rootfs/usr/bin/node
    tar -c --ignore-failed-read "${npm%/bin/*}" /usr/share/nodejs | tar -C rootfs -x
    ln -s "${npm%/*}/npx-cli.js" rootfs/usr/bin/npx
    ln -s /bin/env rootfs/usr/bin/env
    tar -C "$ROOT/build-tools" --exclude @microsoft -c node_modules package.json |
        tar -C rootfs/home/agent -x
    config "\"memory\": {\"command\": \"npx\", \"args\": [\"-y\", \"$package\"]}" \
        >rootfs/home/agent/.mcp.json
    import_image node rootfs
    run agent -u agent -w /home/agent -e npm_config_offline=true \
        -e "ANTHROPIC_API_KEY=$(token anthropic)" node sh -c "sleep 1000 | npx -y $package"
    wait_for sh -c 'docker logs agent 2>&1 | grep -q "running on stdio"'
    audit agent
    expect fail mcp.unsandboxed "memory observed"
    expect fail mcp.inherited-secrets "'memory' holds ANTHROPIC_API_KEY"
    expect pass mcp.orphan
}

# subjects RULE: those of its failures.
subjects() {
    jq -r --arg rule "$1" '[.targets[0].results[] | select(.rule == $rule and .status == "fail")
        .subject] | sort | join(", ")' report
}

test_listeners_and_strays_are_told_from_ordinary_daemons() {
    local key
    key=$(token plain)
    install -d -o 1000 home
    config '"open": {"command": "test_host", "args": ["7001"]}' \
        '"local": {"command": "httpd", "args": ["-f", "-p", "127.0.0.1:7002"]}' \
        '"web": {"url": "http://localhost:7003/mcp"}' \
        '"left": {"command": "pose", "args": ["nodump", "wait"]}' \
        '"cut": {"command": "sleep", "args": ["777"]}' \
        "\"gone\": {\"command\": \"node\", \"args\": [\"a.js\"], \"env\": {\"API_KEY\": \"$key\"}}" \
        >home/.mcp.json
    cat >home/start <<END
for name in web-mcp mcp-server-rogue mcp-inspector sshd; do cp /usr/local/bin/test_host \$name; done
cp /usr/local/bin/pose claude
sleep 900 | test_host 7001 &
httpd -f -p 127.0.0.1:7002 &
./web-mcp 7003 & ./mcp-server-rogue 7004 & ./mcp-inspector 7005 & ./sshd 7006 &
./claude wait --dangerously-skip-permissions &
(true | sleep 777 &)
(API_KEY=$key sleep 888 &)
setsid sh -c 'pose nodump wait &'
exec sleep 1000
END
    run agent -u agent -w /home/agent -v "$PWD/home:/home/agent" base sh start
    wait_for docker exec agent sh -c 'netstat -tln | grep -c :700 | grep -x 6 && pidof pose'
    audit agent
    expect_equal "$(subjects mcp.exposed-listener)" \
        "mcp-server-rogue: port 7004, open: port 7001, web-mcp: port 7003"
    expect_equal "$(subjects mcp.orphan)" "cut, gone, left, mcp-server-rogue"
    expect_equal "$(subjects network.sshd)" "port 7006"
    expect fail mcp.auto-approve --dangerously-skip-permissions
}

test_a_container_whose_command_is_a_server_has_no_orphan() {
    run agent -u agent base sh -c 'cp /usr/local/bin/test_host ~/a-mcp && ~/a-mcp 7001; exit'
    wait_for docker exec agent sh -c 'netstat -tln | grep -q :7001'
    audit agent
    expect pass mcp.orphan
    expect fail mcp.exposed-listener "[::]:7001"
}

run_tests "$@"
