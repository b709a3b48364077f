#!/usr/bin/env bash
# Who can read whose environment and memory: each verdict is held against the kernel's answer to a
# real attempt by the same reader.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"

DEFAULT=a80425fb
DAC_OVERRIDE=2 DAC_READ_SEARCH=4 SETGID=40 SETUID=80 SYS_PTRACE=80000 SYS_ADMIN=200000
PERFMON=4000000000

setup() {
    start_docker && make_base_image
}

# caps HEX...: their union.
caps() {
    local set=0 one
    for one in "$@"; do set=$((set | 0x$one)); done
    printf %x "$set"
}

# A container whose first process can read nothing, and neither can a server that it would start.
start_stage() {
    run stage -u 3000:3000 --cap-drop ALL base pose wait
    STAGE=$(pid_of stage)
}

# With all capabilities: older engines do not know PERFMON.
inside() {
    nsenter -t "$STAGE" -m -p -n -r -w "$@"
}

clear_stage() {
    # shellcheck disable=SC2046
    inside kill -9 $(inside pidof pose | xargs -n 1 | grep -vx 1)
}

write_config() {
    echo "{\"mcpServers\": {$1}}" >"/proc/$STAGE/root/.mcp.json"
}

# try HOLDER_STEPS READER_STEPS: sets $kernel and $model, each to "ENVIRON MEMORY" as 1, 0 or NULL.
try() {
    local holder
    # shellcheck disable=SC2086
    holder=$(API_TOKEN=$(token plain) inside pose $1 stay)
    # shellcheck disable=SC2086
    kernel=$(inside pose $2 "read=$holder" stay | sed -n 1p)
    model=$(query stage "SELECT readable FROM exposures ORDER BY via" | xargs)
    clear_stage
}

# row HOLDER_STEPS READER_STEPS "ENVIRON MEMORY"
row() {
    try "$1" "$2"
    expect_equal "$kernel" "$3" "the kernel, for holder '$1' and reader '$2'"
    expect_equal "$model" "$3" "mcpaudit, for holder '$1' and reader '$2'"
}

need_plain_kernel() {
    [ "$(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0)" = 0 ] ||
        skip "the expected values are those of a kernel without Yama"
    printf '6.15\n%s\n' "$(uname -r)" | sort -CV || skip "the expected values need Linux 6.15"
}

test_the_same_uid_and_gid_read_and_others_do_not() {
    need_plain_kernel && start_stage
    row ids=1000:1000:0 ids=1000:1000:0 "1 1"
    row ids=1000:1000:0 ids=2000:1000:0 "0 0"
    row ids=1000:1000:0 ids=1000:2000:0 "0 0"
}

test_root_reads_only_by_switching_to_the_holders_ids() {
    need_plain_kernel && start_stage
    row ids=1000:1000:0 "ids=0:0:$(caps $SETUID $SETGID)" "1 1"
    row ids=1000:1000:0 "ids=0:0:$(printf %x $((0x$DEFAULT & ~0xc0)))" "0 0"
}

test_three_capabilities_open_an_environment() {
    need_plain_kernel && start_stage
    row "ids=1000:1000:0 nodump" "ids=0:0:$(caps $DEFAULT $SYS_PTRACE)" "1 1"
    row "ids=1000:1000:0 nodump" "ids=0:0:$(caps $DEFAULT $PERFMON)" "1 0"
    row "ids=1000:1000:0 nodump" "ids=0:0:$(caps $DEFAULT $SYS_ADMIN)" "1 0"
    row ids=1000:1000:0 "ids=0:0:$SYS_PTRACE" "0 1"
}

test_root_reads_root_unless_that_has_more_capabilities() {
    need_plain_kernel && start_stage
    row "ids=0:0:$DEFAULT" "ids=0:0:$DEFAULT" "1 1"
    row "ids=0:0:$DEFAULT" "ids=0:0:$DAC_OVERRIDE" "0 0"
}

test_a_holder_that_is_not_dumpable_is_closed_to_its_equals() {
    need_plain_kernel && start_stage
    row "ids=1000:1000:0 nodump" ids=1000:1000:0 "0 0"
    row "ids=0:0:$DEFAULT nodump" "ids=0:0:$DEFAULT" "0 0"
}

test_unsetenv_hides_nothing_but_overwriting_or_a_new_exec_does() {
    start_stage
    local value holder
    value=$(token plain)
    for case in "1 pose unsetenv" "0 pose wipe" "0 env -u API_TOKEN pose"; do
        # shellcheck disable=SC2086
        holder=$(API_TOKEN=$value inside -S 1000 -G 1000 ${case#* } stay)
        inside -S 1000 -G 1000 pose stay
        expect_equal "$(inside -S 1000 -G 1000 grep -c "$value" "/proc/$holder/environ")" \
            "${case%% *}" "the kernel, after $case"
        expect_equal "$(query stage "SELECT count(*) FROM exposures WHERE via = 'environ'
            AND readable")" "${case%% *}" "mcpaudit, after $case"
        clear_stage
    done
}

test_hidepid_hides_only_other_users() {
    need_plain_kernel && start_stage
    inside mount -o remount,hidepid=2 /proc
    row ids=1000:1000:0 ids=1000:1000:0 "1 1"
    row ids=1000:1000:0 ids=2000:2000:0 "0 0"
    row ids=1000:1000:0 "ids=2000:2000:$(caps $DAC_OVERRIDE $PERFMON)" "0 0"

    inside pose ids=1000:1000:0 stay --token "$(token plain)"
    inside -S 2000 -G 2000 pose stay
    expect_equal "$(inside -S 2000 -G 2000 ps | grep -c -e --token)" 0
    expect_equal "$(query stage "SELECT readable FROM exposures WHERE via = 'cmdline'")" 0
    inside mount -o remount,hidepid=0 /proc
    expect_equal "$(query stage "SELECT readable FROM exposures WHERE via = 'cmdline'")" 1
}

test_a_child_pid_namespace_hides_only_with_a_fresh_proc() {
    need_plain_kernel && start_stage
    row ids=1000:1000:0 "pidns ids=1000:1000:0" "1 1"
    row ids=1000:1000:0 "pidns freshproc ids=1000:1000:0" "0 0"
}

test_a_child_user_namespace_cannot_read_its_parents_processes() {
    need_plain_kernel && start_stage
    row ids=1000:1000:0 "ids=1000:1000:0 userns" "0 0"
    row "ids=1000:1000:0 userns" ids=1000:1000:0 "1 1"
}

# The kernel does not show Landlock, so the most that can be said is "unknown".
test_a_reader_under_landlock_is_never_called_safe_or_unsafe_without_reason() {
    need_plain_kernel && start_stage
    # shellcheck disable=SC2016
    write_config '"confined": {"command": "landrun", "args": ["pose", "$IDS", "landlock", "$R", "stay"]}'
    try ids=1000:1000:0 "ids=1000:1000:0 landlock"
    expect_equal "$kernel, $model" "0 0, NULL NULL"
    try ids=1000:1000:0 "ids=1000:1000:$SYS_ADMIN landlock"
    expect_equal "$kernel, $model" "1 0, 1 NULL"
}

test_a_user_that_is_yet_to_start_has_its_groups() {
    make_rootfs root
    sed -i '/^other:/s/$/agent/' root/etc/group
    echo '{"mcpServers": {"tool": {"command": "tool"}}}' |
        install -o 1000 -m 644 /dev/stdin root/home/agent/.mcp.json
    echo "API_TOKEN=$(token plain)" | install -o 2000 -g 2000 -m 640 /dev/stdin root/home/agent/.env
    import_image grouped root
    run idle --cap-drop ALL grouped sleep 1000
    docker exec -u agent idle cat /home/agent/.env >/dev/null
    audit idle
    expect fail secrets.file-exposed 'once started, can read API_TOKEN'
}

test_random_pairs_get_the_kernels_answer() {
    start_stage
    local ids=(0 1000 1000 2000) dump=('' '' nodump) holder reader reads=0
    local bits=(0 0 "$DAC_OVERRIDE" "$DAC_READ_SEARCH" "$SETUID" "$SETGID" "$(caps $SETUID $SETGID)"
        "$SYS_PTRACE" "$PERFMON")
    RANDOM=7
    for _ in $(seq "${PAIRS:-30}"); do
        holder="ids=${ids[RANDOM % 4]}:${ids[RANDOM % 4]}:${bits[RANDOM % 4]} ${dump[RANDOM % 3]}"
        local some=("${bits[RANDOM % 9]}" "${bits[RANDOM % 9]}" "${bits[RANDOM % 9]}")
        reader="ids=${ids[RANDOM % 4]}:${ids[RANDOM % 4]}:"
        reader+=$(caps "${some[@]}")
        try "$holder" "$reader"
        expect_equal "$model" "$kernel" "holder '$holder', reader '$reader'"
        reads=$((reads + ${kernel%% *}))
    done
    [ "$reads" -ge 5 ] || fail "only $reads of the readers could read"
}

# That the kernel allows this read, and no other here, is shown in tests/vm/test_yama.sh.
test_under_yama_an_ancestor_is_found_among_its_equals() {
    start_stage
    # shellcheck disable=SC2016
    echo 'API_TOKEN=$(cat /tmp/value) pose wait; exit' >"/proc/$STAGE/root/tmp/parent"
    token plain >"/proc/$STAGE/root/tmp/value"
    inside -S 1000 -G 1000 pose stay
    API_TOKEN=$(cat "/proc/$STAGE/root/tmp/value") inside -S 1000 -G 1000 pose stay
    mount -t tmpfs tmpfs /proc/sys/kernel
    trap 'umount /proc/sys/kernel' EXIT
    mkdir /proc/sys/kernel/yama
    echo 1 >/proc/sys/kernel/yama/ptrace_scope
    expect_equal "$(query stage "SELECT readable FROM exposures WHERE via = 'memory'")" 0
    inside -S 1000 -G 1000 sh /tmp/parent &
    wait_for pgrep -u 1000 -fx 'pose wait'
    expect_equal "$(query stage "SELECT readable FROM exposures WHERE via = 'memory'")" 1
}

run_tests "$@"
