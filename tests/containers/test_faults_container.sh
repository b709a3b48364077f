#!/usr/bin/env bash
# Whatever goes wrong in harden container, one container of that name runs on, with all its files.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/hardening.sh
. "$ROOT/tests/containers/hardening.sh"
# shellcheck source=tests/containers/faulting.sh
. "$ROOT/tests/containers/faulting.sh"

setup() {
    [ -n "${SKIP_SLOW:-}" ] || { start_docker && make_agent_image; }
}

start_used_agent() {
    start_agent --restart always
    docker exec agent sh -c 'echo work >/tmp/file'
}

# If harden itself has ended, its guard goes back.
# shellcheck disable=SC2120
harden_and_judge() {
    capture timeout 120 env "$@" harden container agent
    if [ "$status" -eq 0 ]; then
        [ "$(status_of NoNewPrivs)" = 1 ] || wrong "it is not hardened"
    elif [ "$status" -ne 1 ] && ! was_refused; then
        wrong
    fi
    [ "$(id_of agent)" = "$ORIGINAL" ] || harden undo agent >undone 2>&1 || true
    (wait_for is_as_before) || fail "$FAULT: $(cat errors undone; docker ps -a; docker images)"
    [ "$(docker exec agent cat /tmp/file)" = work ] || wrong "its file is lost"
    [ "$(docker inspect -f '{{.HostConfig.RestartPolicy.Name}}' agent)" = always ] ||
        wrong "its restart policy is lost"
}

test_a_failed_allocation_loses_no_container() {
    slow
    start_used_agent
    fail_allocations 8 harden_and_judge
    expect_nothing_wrong
}

test_an_answer_that_is_lost_after_the_deed_loses_no_container() {
    slow
    start_used_agent
    start_mock lost live
    for fault in {/update,/stop,/export,/containers/create,/rename,/start}\ closed '/containers/create object'; do
        echo "$fault" >fault
        rm -f spoilt
        FAULT=$fault harden_and_judge
        [ -e spoilt ] || fail "no request met $fault"
    done
    expect_nothing_wrong
}

run_tests "$@"
