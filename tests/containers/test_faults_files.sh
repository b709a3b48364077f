#!/usr/bin/env bash
# Whatever goes wrong in --fix, wrap, undo or verify, no file is lost and nothing passes falsely.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/faulting.sh
. "$ROOT/tests/containers/faulting.sh"

TOKEN=$(token github)
RUNS=$([ -n "${SKIP_SLOW:-}" ] && echo 10 || echo 60)

setup() {
    mkdir original
    printf '%s\n' 'services:' '  agent:' '    image: base' '    privileged: true' >original/compose.yaml
    printf '%s\n' 'FROM debian:12' 'CMD ["agent"]' >original/Dockerfile
    jq -n --arg token "$TOKEN" '{mcpServers: {a: {command: "a", env: {GITHUB_TOKEN: $token}}}}' \
        >original/.mcp.json
}

reset() {
    rm -rf project state
    cp -a "$WORK/original" project
    export XDG_STATE_HOME=$PWD/state
}

fix() {
    capture timeout 60 env "$@" mcpaudit --fix=all ./project
}

remember_fix() {
    reset && fix
    [ "$status" -le 1 ] || fail "$(cat errors)"
    FIXED_STATUS=$status
    cp -a project fixed
}

expect_undoable() {
    grep -rqF "$TOKEN" project/.mcp.json state/mcpaudit/secrets || wrong "the token is lost"
    while harden undo ./project >undone 2>&1; do :; done
    diff -r "$WORK/original" project >difference || wrong "after undo: $(cat undone difference)"
}

fix_and_judge() {
    reset && fix "$@"
    was_refused || { [ "$status" -eq "$FIXED_STATUS" ] && diff -rq fixed project >difference; } ||
        wrong "$(cat difference)"
    expect_undoable
}

test_a_fix_is_made_or_refused_and_can_be_undone() {
    remember_fix
    shorten_reads 509 fix_and_judge
    [ ! -e refused ] || fail "short reads stop it"
    fail_allocations "$RUNS" fix_and_judge
    expect_nothing_wrong
}

undo_and_judge() {
    rm -rf project state
    cp -a fixed project && cp -a fixed-state state
    capture timeout 60 env "$@" harden undo ./project
    [ "$status" -eq 0 ] || was_refused || wrong
    expect_undoable
}

test_an_undo_that_is_cut_short_can_be_finished() {
    remember_fix
    cp -a state fixed-state
    shorten_reads 7 undo_and_judge
    fail_allocations "$RUNS" undo_and_judge
    expect_nothing_wrong
}

wrap_and_judge() {
    local expected=wrapped.json
    reset
    capture timeout 60 env "$@" harden wrap project/.mcp.json
    if was_refused; then
        # It may have got as far as to tell of the change.
        cmp -s wrapped.json project/.mcp.json || expected=$WORK/original/.mcp.json
    elif [ "$status" -ne 0 ]; then
        wrong
    fi
    cmp -s "$expected" project/.mcp.json || wrong "$(cat project/.mcp.json)"
}

test_a_config_is_wrapped_wholly_or_not_at_all() {
    reset
    harden wrap project/.mcp.json >/dev/null
    cp project/.mcp.json wrapped.json
    shorten_reads 7 wrap_and_judge
    fail_allocations "$RUNS" wrap_and_judge
    expect_nothing_wrong
}

test_a_full_disk_leaves_a_config_unwrapped() {
    mkdir disk
    # The first has no page for the policy, the second none for the config.
    for pages in 1 2; do
        mount -t tmpfs -o size=$((pages * $(getconf PAGESIZE))) tmpfs disk
        cp "$WORK/original/.mcp.json" disk
        capture harden wrap disk/.mcp.json
        expect_status 2
        expect_text errors "no space left on device"
        cmp "$WORK/original/.mcp.json" disk/.mcp.json
        expect_equal "$(ls -A disk)" .mcp.json
    done
}

test_a_snapshot_that_a_full_disk_cuts_off_fails_the_collector_and_is_refused() {
    mkdir -p disk root/proc
    cp "$COLLECTOR" root/
    mount -t tmpfs -o size=4k tmpfs disk
    for output in /dev/full disk/saved; do
        status=0
        unshare -pf --root=root --mount-proc /mcpaudit-collect >"$output" 2>errors || status=$?
        expect_status 2
        expect_text errors "no space left on device"
    done
    capture mcpaudit - <disk/saved
    expect_status 2
    expect_text errors "cut off"
}

verify_and_judge() {
    capture timeout 60 env "$@" harden verify --record record.json .mcp.json
    [ "$status" -eq 1 ] || was_refused || wrong "$(cat report)"
    [ ! -e record.json ] || jq empty record.json || wrong "the record is damaged"
}

test_a_server_that_fails_its_check_never_passes() {
    jq -n --arg tiny "$ROOT/tests/servers/tiny.sh" '{mcpServers: {a: {command: "sh", args: [$tiny]}}}' >.mcp.json
    echo 'servers: {a: {checks: [{tool: about, expect: Sunny}]}}' >harden.yaml
    shorten_reads 7 verify_and_judge
    expect_text report Sunny
    fail_allocations "$RUNS" verify_and_judge
    expect_nothing_wrong
}

run_tests "$@"
