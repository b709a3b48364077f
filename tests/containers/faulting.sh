# shellcheck shell=bash
# Runs the programs while their allocations fail, their reads fall short or their engine misbehaves.
# shellcheck source=tests/containers/collecting.sh
. "$ROOT/tests/containers/collecting.sh"

# The sanitizers have an allocator of their own, so these tests take the plain build's programs.
PATH=$(dirname "$COLLECTOR"):$PATH
cp "$BUILD/tests/libfaults.so" "$WORK/faults.so"
PRELOAD=LD_PRELOAD=$WORK/faults.so

# fail_allocations RUNS TRIAL: calls `TRIAL VARIABLE=VALUE...` about that often. Each time the
# variables fail another allocation, and $FAULT says which. In its first call, which has no fault,
# TRIAL may set $SPARED to a number of allocations to leave alone.
fail_allocations() {
    local total number SPARED=0 counted=("$PRELOAD" "FAULT_COUNTER=$PWD/counter")
    install -m 666 <(head -c 8 /dev/zero) counter
    FAULT=none "$2" "${counted[@]}"
    total=$(od -An -tu8 counter)
    for ((number = SPARED + 1; number <= total; number += (total - SPARED) / $1 + 1)); do
        head -c 8 /dev/zero >counter
        FAULT="allocation $number" "$2" "${counted[@]}" "FAULT_ALLOCATION=$number"
    done
}

# shorten_reads BYTES TRIAL
shorten_reads() {
    FAULT="reads of $1 bytes" "$2" "$PRELOAD" "FAULT_READ_SIZE=$1"
}

# was_refused [STATUS]: the last `capture` gave that status, by default 2, and said why.
# shellcheck disable=SC2120,SC2154
was_refused() {
    [ "$status" -eq "${1:-2}" ] && [ -s errors ] && echo "$FAULT" >>refused
}

# wrong TEXT...: the test goes on, so that it lists all that is wrong.
wrong() {
    echo "$FAULT: status $status: $(head -c 200 errors) $*" >>wrong
}

expect_nothing_wrong() {
    [ ! -e wrong ] || fail "$(cat wrong)"
    [ -s refused ] || fail "no fault had any effect"
}

# start_mock NAME [live]: from now on the engine is asked through tests/servers/engine.py.
start_mock() {
    echo . none >fault
    python3 "$ROOT/tests/servers/engine.py" "$WORK/$1.sock" /run/docker.sock "${@:2}" &
    # shellcheck disable=SC2064
    trap "kill $!" EXIT
    wait_for curl -f --unix-socket "$WORK/$1.sock" http://localhost/version
    export DOCKER_HOST=unix://$WORK/$1.sock
}
