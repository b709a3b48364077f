#!/usr/bin/env bash
# The original comes back: on failure, when harden is killed, and by harden undo.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/hardening.sh
. "$ROOT/tests/containers/hardening.sh"

RECORD=$HOME/.local/state/mcpaudit/undo/agent.json

setup() {
    start_docker
    make_agent_image
    add_sudo agent 'agent ALL=(ALL) NOPASSWD: ALL'
    import_image agent agent
}

# A container with a file in its writable layer, so that every step has work to do.
start_used_agent() {
    remove_images
    start_agent --restart always -e "API_TOKEN=$(token plain)" "$@"
    docker exec agent sh -c 'echo work >/tmp/file'
}

# kill_at EVENT: starts harden in a process group of its own, and kills that when the engine
# reports the event.
kill_at() {
    local since=$EPOCHREALTIME pid
    setsid harden container agent --secret API_TOKEN >report 2>errors &
    pid=$!
    grep -qxm 1 "$1" < <(timeout 30 docker events --since "$since" --format '{{.Action}}')
    [ -z "${KILL_GUARD:-}" ] || pkill -9 -P "$pid"
    kill -9 -- "-$pid"
    wait "$pid" || true
}

test_undo_brings_the_original_back() {
    start_used_agent
    hardens 0 container agent
    expect_equal "$(stat -c %a "$RECORD")" 600
    hardens 0 undo agent
    expect_as_before
    hardens 2 undo agent
    expect_text errors "nothing to undo"
}

test_undo_loses_no_newer_work() {
    rm -f "$RECORD"
    run agent --stop-timeout 0 agent sh -c 'touch /tmp/state; exec sleep 1000'
    ORIGINAL=$(id_of agent)
    hardens 0 container agent
    docker exec agent sh -c 'echo newer >>/tmp/state'
    hardens 0 undo agent
    expect_equal "$(docker ps -aq --no-trunc)" "$ORIGINAL"
    expect_equal "$(docker run --rm --network none "$(grep -o 'harden-undone-[0-9a-f]*' report)" \
        cat /tmp/state)" newer
}

test_changes_are_undone_one_at_a_time() {
    slow
    start_used_agent
    hardens 0 container agent --allow-new-privileges
    hardens 0 container agent
    hardens 0 undo agent
    expect_equal "$(status_of CapBnd) $(status_of NoNewPrivs)" "0000000000000000 0"
    hardens 0 undo agent
    expect_as_before
}

test_undo_removes_nothing_when_the_original_is_gone() {
    slow
    start_used_agent
    hardens 0 container agent
    docker rm "$ORIGINAL"
    hardens 2 undo agent
    expect_text errors "has been removed"
    expect_equal "$(status_of NoNewPrivs)" 1
}

test_a_workload_that_needs_sudo_is_left_as_it_was() {
    start_used_agent -u agent
    policy root 'sudo -n true'
    hardens 1 container agent
    expect_text report "the check 'root'"
    expect_text report "--allow-new-privileges"
    expect_as_before
}

test_servers_that_need_a_variable_keep_it() {
    jq -n '{mcpServers: {
        inherits: {command: "sh", args: ["-c", "env | grep -q ^API_TOKEN= && exec weather-mcp"]},
        refers: {command: "weather-mcp", env: {KEY: "${API_TOKEN}"}}}}' >mcp.json
    remove_images
    start_agent -e "API_TOKEN=$(token plain)" -e "OTHER_TOKEN=$(token plain)" \
        -v "$PWD/mcp.json:/root/.mcp.json:ro"
    hardens 1 container agent --all-secrets
    expect_text report "the server 'inherits'"
    expect_text report "its entry refers to API_TOKEN, which is no longer set"
    expect_text report "Whatever needs API_TOKEN in its environment"
    expect_text report "harden-run --print-secret API_TOKEN"
    expect_as_before
}

test_a_failing_health_check_counts() {
    start_used_agent --health-cmd 'grep -q "NoNewPrivs:.0" /proc/self/status' --health-interval 100ms
    hardens 1 container agent
    expect_text report "the health check: it exited with status 1"
    expect_as_before
}

test_a_main_process_that_ends_counts() {
    remove_images
    rm -f "$RECORD"
    run agent --stop-timeout 0 --restart always agent \
        sh -c 'grep -q "NoNewPrivs:.0" /proc/self/status && exec sleep 1000'
    ORIGINAL=$(id_of agent)
    hardens 1 container agent
    expect_text report "the container's main process"
    expect_as_before
}

# comes_back_after_a_kill_at EVENT...
comes_back_after_a_kill_at() {
    for event in "$@"; do
        start_used_agent
        kill_at "$event"
        wait_for is_as_before
        expect_equal "$(docker inspect -f '{{.HostConfig.RestartPolicy.Name}}' agent)" always "$event"
        wait_for grep -q "is as it was before" report
        docker rm -f agent
    done
}

test_the_original_comes_back_when_harden_is_killed() {
    comes_back_after_a_kill_at kill import start
}

test_the_original_comes_back_when_harden_is_killed_at_any_other_step() {
    slow
    comes_back_after_a_kill_at update die export create rename
}

test_a_slow_stop_does_not_outlast_the_way_back() {
    slow
    start_used_agent --stop-timeout 3
    kill_at kill
    wait_for is_as_before
    sleep 3
    expect_as_before
}

test_undo_recovers_when_the_guard_is_killed_too() {
    start_used_agent
    KILL_GUARD=1 kill_at start
    test -s "$SECRETS"/agent-*/API_TOKEN
    hardens 2 container agent
    expect_text errors "run 'harden undo agent' first"
    hardens 0 undo agent
    expect_as_before
}

# Never change this text: it stands for the records that users have kept.
test_a_record_of_version_1_still_opens() {
    start_used_agent
    docker stop agent
    docker rename agent agent-before-0badc0de
    run agent --stop-timeout 0 agent sleep 1000
    install -D -m 600 /dev/stdin "$RECORD" <<END
{"format": "harden-undo", "version": 1, "changes": [{"id": "0badc0de",
  "engine": {"name": "/run/docker.sock", "socket": "/run/docker.sock", "url": "http://localhost"},
  "original": "$ORIGINAL", "restart_policy": "always", "restart_tries": 0, "stopped": true,
  "replacement": "$(id_of agent)", "done": true,
  "files": "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"}]}
END
    hardens 0 undo agent
    expect_as_before
    echo '{"format": "harden-undo", "version": 3}' >"$RECORD"
    hardens 2 undo agent
    expect_text errors "agent.json: not an undo record of version 1"
}

run_tests "$@"
