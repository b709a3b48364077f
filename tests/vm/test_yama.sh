#!/usr/bin/env bash
# Yama's four scopes: who the audit says can read a process, beside the kernel's answer.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/../containers/lib.sh"
# shellcheck source=tests/vm/guest.sh
. "$ROOT/tests/vm/guest.sh"

SYS_PTRACE=80002 PERFMON=4000000002 # each with DAC_OVERRIDE

start_stage() {
    echo "$1" >/proc/sys/kernel/yama/ptrace_scope
    contain '.process.user = {uid: 3000, gid: 3000} | .process.capabilities = {}'
}

# With all capabilities, which runc exec does not give.
enter() {
    nsenter -t "$AGENT" -m -p -n -r -w env PATH=/usr/local/bin:/bin "$@"
}

# "ENVIRON MEMORY"
model() {
    query "pid:$AGENT" "SELECT readable FROM exposures ORDER BY via" | xargs
}

# row SCOPE READER_STEPS "ENVIRON MEMORY": the reader is no ancestor of the holder.
row() {
    local holder
    start_stage "$1"
    holder=$(API_TOKEN=$(token plain) enter pose ids=1000:1000:0 stay)
    # shellcheck disable=SC2086
    expect_equal "$(enter pose $2 "read=$holder" stay | sed -n 1p)" "$3" "the kernel, for $*"
    expect_equal "$(model)" "$3" "mcpaudit, for $*"
}

# ancestor_row SCOPE "ENVIRON MEMORY": reader and holder each have an older equal that is no relative.
ancestor_row() {
    start_stage "$1"
    token plain >/rootfs/tmp/value
    rm -f /rootfs/tmp/answer
    enter pose ids=1000:1000:0 stay
    API_TOKEN=$(cat /rootfs/tmp/value) enter pose ids=1000:1000:0 stay
    # shellcheck disable=SC2016
    nsenter -t "$AGENT" -m -p -n -r -w -S 1000 -G 1000 /bin/sh -c \
        'API_TOKEN=$(cat /tmp/value) /usr/local/bin/pose wait &
        until grep -q API_TOKEN /proc/$!/environ; do :; done
        exec /usr/local/bin/pose read=$! wait >/tmp/answer' &
    wait_for test -s /rootfs/tmp/answer
    expect_equal "$(cat /rootfs/tmp/answer)" "$2" "the kernel, for an ancestor in scope $1"
    expect_equal "$(model)" "$2" "mcpaudit, for an ancestor in scope $1"
}

# They run in the order of their names.
test_scope_0_adds_nothing() {
    row 0 ids=1000:1000:0 "1 1"
}

test_scope_0_perfmon_opens_nothing_before_linux_6_15() {
    row 0 "ids=0:0:$PERFMON" "0 0"
}

test_scope_1_leaves_memory_to_ancestors_and_sys_ptrace() {
    row 1 ids=1000:1000:0 "1 0"
    row 1 "ids=0:0:$SYS_PTRACE" "1 1"
    ancestor_row 1 "1 1"
}

test_scope_2_leaves_memory_to_sys_ptrace() {
    row 2 "ids=0:0:$SYS_PTRACE" "1 1"
    ancestor_row 2 "1 0"
}

test_scope_3_leaves_only_the_environment() {
    row 3 "ids=0:0:$SYS_PTRACE" "1 0"
}

run_tests "$@"
