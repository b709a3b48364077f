#!/usr/bin/env bash
# harden verify --container: on Docker, Podman and gVisor, as root and through the socket alone.
# shellcheck disable=SC2016
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/verifying.sh
. "$ROOT/tests/containers/verifying.sh"

setup() {
    start_docker && start_podman && make_rootfs base || return
    install "$ROOT/tests/servers/tiny.sh" base/bin/tiny
    import_image base base && import_image base base podman
    # A copy, since the build may lie where another user cannot go.
    mkdir unprivileged && cp "$BUILD/bin/harden" unprivileged/program
    printf '%s\n' '#!/bin/sh' "exec setpriv --reuid 3000 --regid 3000 --clear-groups \
        $WORK/unprivileged/program \"\$@\"" >unprivileged/harden
    chmod 755 unprivileged/harden
    chmod 666 /run/docker.sock /run/podman/podman.sock
}

# launch ENGINE [OPTION...]: "agent", with ./home as its user's home.
launch() {
    install -d -o 1000 home
    "$1" run -d --name agent --network none -u agent -v "$PWD/home:/home/agent" "${@:2}" base \
        sleep 1000 >/dev/null
}

without_root() {
    PATH=$WORK/unprivileged:$PATH "$@"
}

# The processes that run in "agent", besides this question.
survivors() {
    "$1" exec agent ps -o stat,args | awk 'NR > 1 && $1 !~ /Z/ && $2 != "ps"' | cut -c 6- | xargs
}

check_the_basics() {
    launch "$@" -e OUTER=inside -e "API_TOKEN=$(token plain)"
    {
        server tiny tiny | jq '.tiny += {env: {GIVEN: "${OUTER} ${HOME}"}, cwd: "/tmp"}'
        server crash sh -c 'read -r _; echo "$API_TOKEN: Permission denied" >&2; exit 3'
        server absent no-such-program
    } | write_config home/.mcp.json
    cat >harden.yaml <<'END'
servers: {tiny: {checks: [{tool: about, expect: uid 1000 in /tmp with <inside /home/agent>}]}}
checks:
  - {name: pipe, run: [sh, -c, "cat; test ! -t 1 && touch ~/x"]}
  - {name: pty, run: [sh, -c, "test -t 0 && echo fine"], terminal: true, expect: fine}
  - {name: broken, run: [sh, -c, "echo why; exit 4"], terminal: true}
END
    OUTER=outside verify 1 --container agent
    expect_entry tiny ok
    expect_entry crash failed "exit status 3" "stderr: [hidden]: Permission denied" DAC_OVERRIDE
    expect_entry absent failed "not on PATH"
    expect_entry pipe ok
    expect_entry pty ok
    expect_entry broken failed "exit status 4" "stdout: why"
}

test_servers_and_commands_run_as_the_user_on_docker() {
    check_the_basics docker
}

test_servers_and_commands_run_as_the_user_on_podman() {
    check_the_basics podman
    cp report as-root
    CONTAINER_HOST=unix:///run/podman/podman.sock without_root verify 1 --container agent
    expect_equal "$(jq -c '[.servers[], .checks[] | .status]' report)" \
        "$(jq -c '[.servers[], .checks[] | .status]' as-root)" "without root"
}

# check_nothing_is_left ENGINE [HABIT]: a bystander of the same user must survive.
check_nothing_is_left() {
    "$1" exec -d agent sleep 2000
    {
        server polite tiny fork "${2:-}"
        server stubborn tiny ignore-term fork "${2:-}" hang
        server flood tiny flood
    } | write_config home/.mcp.json
    verify 1 --container agent --timeout 4
    expect_entry polite ok
    expect_entry stubborn failed "timed out"
    expect_equal "$(survivors "$1")" "sleep 1000 sleep 2000"
}

test_nothing_is_left_on_docker() {
    launch docker
    check_nothing_is_left docker hide
}

test_nothing_is_left_on_podman() {
    slow
    launch podman
    check_nothing_is_left podman hide
}

test_nothing_is_left_without_root() {
    launch docker
    without_root check_nothing_is_left docker
}

test_nothing_is_left_under_gvisor() {
    slow
    launch docker --runtime runsc
    check_nothing_is_left docker
}

test_a_shell_that_is_slow_to_end_a_server_is_waited_for() {
    slow
    printf '%s\n' '#!/bin/sh' '[ "$5" != KILL ] || sleep 6' 'exec /bin/sh "$@"' >slow-sh
    chmod 755 slow-sh
    launch docker -v "$PWD/slow-sh:/usr/local/bin/sh"
    server stubborn tiny ignore-term hang | write_config home/.mcp.json
    without_root verify 1 --container agent --timeout 1
    expect_equal "$(survivors docker)" "sleep 1000"
}

only_the_first_process_is_left() {
    [ "$(survivors docker)" = "sleep 1000" ]
}

test_killing_harden_ends_its_servers() {
    launch docker
    server hang tiny ignore-term fork hang | write_config home/.mcp.json
    harden verify --container agent --timeout 1000 &
    wait_for docker exec agent sh -c '[ "$(ps | grep -c "sleep 471[1]")" -eq 4 ]'
    kill -KILL "$!"
    wait_for only_the_first_process_is_left
}

test_a_survivor_is_reported_where_there_is_no_shell() {
    launch docker
    docker exec -u 0 agent rm /bin/sh
    server hang sleep 4711 | write_config home/.mcp.json
    without_root verify 1 --container agent --timeout 1
    expect_entry hang failed "may still be running"
    verify 1 --container agent --timeout 1
    expect_equal "$(survivors docker)" "sleep 1000 sleep 4711" "only the first run's server"
}

check_what_a_config_can_reach() {
    launch docker
    echo GIVEN=outside >vars.env
    server outside touch "$PWD/ran" | write_config outside.json
    ln -s "$PWD/outside.json" home/.claude.json
    echo GIVEN=inside | tee home/vars.env >home/roots.env
    chmod 600 home/roots.env
    echo 'checks: [{name: planted, run: ["true"]}]' >home/harden.yaml
    {
        server variable tiny | jq '.variable.env.GIVEN = "${ONLY_OUTSIDE:-nothing}"'
        server file tiny | jq --arg path "$PWD/vars.env" '.file.envFile = $path'
        server roots tiny | jq '.roots.envFile = "/home/agent/roots.env"'
        server own tiny | jq '.own.envFile = "/home/agent/vars.env"'
    } | write_config home/real.json
    ln -s real.json home/.mcp.json
    cat >harden.yaml <<'END'
servers:
  variable: {checks: [{tool: about, expect: <nothing>}]}
  own: {checks: [{tool: about, expect: <inside>}]}
END
    ONLY_OUTSIDE=outside verify 1 --container agent
    expect_entry variable ok
    expect_entry own ok
    expect_entry file failed "cannot read it"
    expect_entry roots failed "cannot read it"
    expect_equal "$(jq -c '[.configs, .checks]' report)" '[["/home/agent/.mcp.json"],[]]'
}

test_a_config_reaches_only_what_its_user_can() {
    check_what_a_config_can_reach
}

test_a_config_reaches_only_what_its_user_can_through_the_api() {
    without_root check_what_a_config_can_reach
}

test_a_config_on_a_tmpfs_is_found() {
    launch docker --tmpfs /work -w /work
    server tiny tiny | write_config
    docker exec -u 0 -i agent tee /work/.mcp.json <.mcp.json
    verify 0 --container agent
}

test_a_named_config_and_user_are_used() {
    launch docker
    server tiny tiny | write_config home/servers.json
    echo 'servers: {tiny: {checks: [{tool: about, expect: uid 2000}]}}' >policy.yaml
    verify 0 /home/agent/servers.json --container agent --user other --policy policy.yaml
}

# refused TEXT ARG...
refused() {
    capture harden verify --container "${@:2}"
    expect_status 2
    expect_text errors "$1"
}

test_what_cannot_be_checked_is_an_error() {
    refused "no such container" agent
    launch docker
    refused "no MCP config was found" agent
    mkfifo home/fifo
    ln -s loop home/loop
    truncate -s 1G home/huge
    for way in "" without_root; do
        $way refused "not a regular file" agent /home/agent/fifo
        $way refused "links" agent /home/agent/loop
        $way refused "/home/agent/huge" agent /home/agent/huge
    done
    server tiny tiny | write_config home/.mcp.json
    docker kill agent
    refused "is not running" agent
    run failing --restart always base false
    printf '%s\n' 'version: 1' 'checks: [{name: any, run: ["true"]}]' >harden.yaml
    wait_for sh -c 'harden verify --container failing 2>&1 | grep "has ended and is restarting"'
}

test_a_url_is_tried_from_the_containers_network_or_not_at_all() {
    local mock=(/usr/bin/python3 -IS "$ROOT/tests/servers/mock.py" 2025-06-18 http=3000)
    launch docker --add-host service.test:127.0.0.1
    "${mock[@]}" tools=outside "log=$PWD/outside.log" &
    nsenter -n -t "$(pid_of agent)" "${mock[@]}" tools=inside &
    trap 'jobs -p | xargs kill' EXIT
    wait_for listens 3000
    wait_for docker exec agent sh -c 'netstat -ltn | grep :3000'
    write_config home/.mcp.json <<'END'
{"address": {"type": "http", "url": "http://127.0.0.1:3000/mcp"},
 "name": {"type": "http", "url": "http://service.test:3000/mcp"}}
END
    http_proxy=http://127.0.0.1:3000 verify 0 --container agent
    expect_equal "$(jq -c '[.servers[].tools[]]' report)" '["inside","inside"]'

    without_root verify 2 --container agent
    expect_entry address skipped "needs root"
    [ ! -e outside.log ] || fail "the server on this machine was asked"
}

test_a_wrapped_server_is_contained_in_a_default_container_with_no_capability() {
    launch docker --cap-drop ALL -v "$BUILD/bin/harden-run:/bin/harden-run:ro"
    server tiny harden-run --server tiny --config /home/agent/.mcp.json -- tiny fork |
        write_config home/.mcp.json
    token plain >home/.env
    chown 1000 home/.mcp.json
    verify 0 --container agent
    expect_entry tiny ok "contained by landlock"
    expect_equal "$(field tiny '[.containment.probes[] | select(.result != "blocked").name]')" \
        '["capabilities"]' "probes that show nothing"
    expect_equal "$(survivors docker)" "sleep 1000"
}

# wrapped ENGINE COMMAND...: `ENGINE run`, behind harden-run.
wrapped() {
    HARDEN_STATE_DIR=$PWD/state exec harden-run --server boxed -- "$1" run -i --name boxed "${@:2}"
}

is_gone() {
    [ -z "$("$1" ps -aq --filter name=boxed)" ]
}

test_a_wrapped_docker_run_is_hardened_and_ends_with_its_launcher() {
    server boxed harden-run --server boxed -- docker run -i --rm -e GIVEN base tiny | write_config
    echo 'servers: {boxed: {checks: [{tool: about, expect: with <it>}]}}' >harden.yaml
    HARDEN_STATE_DIR=$PWD/state GIVEN=it verify 0 .mcp.json
    expect_equal "$(field boxed .containment.status)" engine

    local engine
    for engine in docker podman; do
        wrapped "$engine" base sh -c 'grep -e CapBnd -e NoNewPrivs /proc/self/status
            ls /sys/class/net; echo ready; exec sleep 4711' >"$engine.out" &
        wait_for grep -q ready "$engine.out"
        expect_equal "$(xargs <"$engine.out")" "CapBnd: 0000000000000000 NoNewPrivs: 1 lo ready"
        kill -KILL "$!"
        wait_for is_gone "$engine"
    done
}

run_tests "$@"
