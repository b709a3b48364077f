#!/usr/bin/env bash
# harden learn --seccomp and the general profile, with a real node server.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/hardening.sh
. "$ROOT/tests/containers/hardening.sh"

MODULES=$(realpath "$ROOT/build-tools/node_modules")
NODE=$(realpath "$(command -v node)")
# Mounted, since to import them takes seconds.
WITH_NODE=(-v "$NODE:/usr/bin/node:ro" -v "$MODULES:/opt/node_modules:ro")
[ ! -d /usr/share/nodejs ] || WITH_NODE+=(-v /usr/share/nodejs:/usr/share/nodejs:ro)

setup() {
    # shellcheck disable=SC2119
    start_docker
    make_agent_image
}

# allows FILE CALL
allows() {
    jq --arg call "$2" 'any(.syscalls[]; .action == "SCMP_ACT_ALLOW" and any(.names[]; . == $call))' "$1"
}

# expect_calls FILE true|false CALL...
expect_calls() {
    for call in "${@:3}"; do expect_equal "$(allows "$1" "$call")" "$2" "whether it allows $call"; done
}

# start_node_agent NAME [OPTION...]: only its command calls mknodat, and its health check getpriority.
start_node_agent() {
    run "$@" --stop-timeout 0 -u agent -w /home/agent "${WITH_NODE[@]}" \
        --health-cmd 'renice -n 1 -p $$' --health-interval 1h node-agent sh -c 'mkfifo /dev/shm/fifo && exec sleep 1000'
}

test_a_node_server_works_under_its_recorded_profile_and_other_calls_fail() {
    make_rootfs root && add_libraries root "$NODE"
    jq -n '{mcpServers: {files: {command: "node", args: [
        "/opt/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js", "/home/agent"]}}}' \
        >root/home/agent/.mcp.json
    import_image node-agent root
    cat >harden.yaml <<'END'
version: 1
servers:
  files:
    checks:
      - {tool: write_file, arguments: {path: /home/agent/note, content: by a tool}}
      - {tool: read_text_file, arguments: {path: /home/agent/note}, expect: by a tool}
checks:
  - {name: terminal, run: [tty], terminal: true, expect: /dev/pts/}
  - {name: links, run: [ln, -sf, note, link]}
END
    start_node_agent agent
    ORIGINAL=$(id_of agent)
    hardens 0 learn --seccomp learnt.json --container agent
    expect_text report "Wrote learnt.json"
    expect_as_before
    expect_calls learnt.json true mknodat getpriority symlink
    expect_calls learnt.json false ptrace io_uring_setup clone3 link chroot

    start_node_agent narrow --init --security-opt seccomp=learnt.json
    docker exec narrow node -e 'fs.writeFileSync("file", "")'
    capture docker exec narrow ln file hard
    expect_text errors "Operation not permitted"
    audit --profile all narrow
    for rule in disabled permissive io-uring tracing; do expect pass "seccomp.$rule"; done
}

test_a_profile_is_never_looser_than_the_containers_own() {
    slow
    harden doctor --seccomp - | jq '.syscalls[0].names -= ["ptrace", "symlink", "tkill"]' >own.json
    start_agent -u agent --security-opt seccomp=own.json
    policy tries 'ln -s a /tmp/b; mkdir -p /tmp/c'
    hardens 0 learn --seccomp learnt.json --container agent
    expect_calls learnt.json true mkdir
    expect_calls learnt.json false symlink tkill ptrace
}

test_a_risky_call_is_allowed_only_if_the_checks_need_it() {
    slow
    start_agent -u agent --security-opt seccomp=unconfined
    policy tries 'unshare -U true || true'
    hardens 0 learn --seccomp learnt.json --container agent
    expect_text report "Left out, since the checks pass without: unshare."
    expect_calls learnt.json false unshare
    policy needs 'unshare -U true'
    hardens 0 learn --seccomp learnt.json --container agent
    expect_text report "Warning: it allows unshare"
    expect_calls learnt.json true unshare
}

test_podman_records_and_takes_a_profile() {
    slow
    start_podman
    trap 'podman rm -af -t 0; kill "$PODMAN_PID"' EXIT
    import_image agent "$WORK/agent" podman
    podman run -d --name pod --network none --stop-timeout 0 -u agent agent sleep 1000
    policy sockets 'ip link'
    hardens 0 learn --seccomp learnt.json --container pod
    capture podman run --rm --network none --security-opt seccomp=learnt.json agent \
        sh -c 'ip link && ln /etc/passwd /tmp/hard'
    expect_text report LOOPBACK
    expect_text errors "Operation not permitted"
}

write_local_config() {
    jq -n --arg command "$ROOT/ci/sample/weather-mcp" '{mcpServers: {weather: {$command}}}' >.mcp.json
}

test_a_profile_recorded_on_this_machine_works_for_the_entrypoint() {
    write_local_config
    policy folders 'mkdir -p made'
    hardens 0 learn --seccomp learnt.json .mcp.json
    capture harden-run --entrypoint --seccomp learnt.json -- sh -c 'mkdir again && ln -s again link'
    [ -d again ] || fail "mkdir was refused: $(cat errors)"
    expect_text errors "Operation not permitted"
}

test_a_profile_that_fails_verification_is_not_written() {
    write_local_config
    policy changes 'if grep -q "^Seccomp:.2" /proc/self/status && [ -e second ]; then ln -s a b
        elif [ -e first ]; then : >second; else : >first; fi'
    echo before >learnt.json
    hardens 1 learn --seccomp learnt.json .mcp.json
    expect_text report "the check 'changes'"
    expect_text report "so that was not written"
    policy broken false
    hardens 1 learn --seccomp learnt.json .mcp.json
    expect_text report "What fails cannot be recorded"
    expect_equal "$(cat learnt.json)" before
    hardens 2 learn --seccomp absent/learnt.json .mcp.json
    expect_text errors "cannot write absent/learnt.json"
    hardens 2 learn --container agent
    expect_text errors "go with --seccomp"
}

run_tests "$@"
