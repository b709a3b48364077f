#!/usr/bin/env bash
# The seccomp rules, with each verdict on a call held against the kernel's in that container.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"

CLONE_NEWUSER=$((0x10000000))

setup() {
    # shellcheck disable=SC2119
    start_docker
    start_podman
    make_base_image && import_image base "$WORK/base" podman &&
        add_auditor "$WORK/base" && import_image auditor "$WORK/base" &&
        import_image auditor "$WORK/base" podman || return
    # From the kernel's headers, not from libseccomp. Older headers lack open_tree_attr.
    {
        printf '%s\n' '(unlisted) 1000' 'open_tree_attr 467'
        cc -E -dM -include sys/syscall.h - </dev/null | sed -n 's/^#define __NR_//p'
    } >"$WORK/numbers"
    start template && jq -e .linux.seccomp "$(bundle_of template)" >"$WORK/default.json" || return
    docker rm -f template >/dev/null
}

bundle_of() {
    echo /run/docker/containerd/daemon/io.containerd.runtime.v2.task/moby/"$(
        docker inspect -f '{{.Id}}' "$1")"/config.json
}

number_of() {
    awk -v name="$1" '$1 == name { print $2; exit }' "$WORK/numbers"
}

# profile NAMES [RULE_MEMBERS]: writes ./profile.json. It is Docker's default without tracing and
# io_uring, in which one rule alone covers the calls NAMES; by default it allows them.
profile() {
    jq --arg names "$1" --argjson members "${2:-null}" '($names / " ") as $names
        | .syscalls[].names |= (. - $names
            | map(select(test("^(io_uring_|process_vm_|ptrace|pidfd_getfd)") | not)))
        | .syscalls += [{names: $names, action: "SCMP_ACT_ALLOW"} + $members]
        | .syscalls |= map(select(.names != []))' "$WORK/default.json" >profile.json
}

# start_in ENGINE NAME [RUN_OPTION...]
start_in() {
    "$1" run -d --network none --name "${@:2}" auditor sleep 1000 >/dev/null
}

# runs NAME COMMAND_LINE
runs() {
    docker exec "$1" ps -o args | grep -x "$2"
}

# audit_inside ENGINE NAME
audit_inside() {
    capture "$1" exec -u 1000 -e ASAN_OPTIONS=detect_leaks=0 "$2" mcpaudit -f json --profile all self
    [ "$status" -le 1 ] || fail "mcpaudit self gave status $status: $(cat errors)"
}

VERDICTS="SELECT name, allowed, coalesce(arguments, CASE WHEN name IN ('clone', 'unshare')
    THEN '$CLONE_NEWUSER' ELSE '0' END) AS arguments FROM syscalls"

# expect_kernel_agrees ENGINE NAME: ./verdicts has the rows of $VERDICTS. A call that is said to
# pass is tried with the arguments that mcpaudit found for it.
expect_kernel_agrees() {
    awk '$2 != "NULL" { print $1, $2 }' verdicts >claimed
    [ "$(wc -l <claimed)" -ge 40 ] || fail "too few verdicts: $(cat verdicts)"
    awk 'NR == FNR { number[$1] = $2; next } $2 != "NULL" { $2 = number[$1]; print }' \
        "$WORK/numbers" verdicts | "$1" exec -i "$2" /usr/local/bin/passes-seccomp >real
    diff claimed real || fail "the kernel (>) disagrees with mcpaudit (<)"
}

# check ENGINE NAME: audits from the host, and holds each verdict against the kernel.
check() {
    query "$2" "$VERDICTS" >verdicts
    expect_kernel_agrees "$@"
    audit --profile all "$2"
}

# check_inside ENGINE NAME: the same for `self`, as an ordinary user.
check_inside() {
    "$1" exec -u 1000 -e ASAN_OPTIONS=detect_leaks=0 "$2" mcpaudit -f json --query "$VERDICTS" self |
        jq -r '.[] | map(. // "NULL") | @tsv' >verdicts
    expect_kernel_agrees "$@"
    audit_inside "$@"
}

# under ENGINE EXPECTATIONS RUN_OPTION...: runs the function EXPECTATIONS on two reports, one from
# the host and one from inside.
under() {
    start_in "$1" "in-$1" "${@:3}"
    for checker in check check_inside; do
        echo "$checker under $1"
        "$checker" "$1" "in-$1"
        "$2"
    done
    "$1" kill "in-$1" >/dev/null
    "$1" rm -f "in-$1" >/dev/null
}

everywhere() {
    under docker "$@"
    under podman "$@"
}

all_pass() {
    for rule in disabled permissive io-uring tracing; do expect pass "seccomp.$rule"; done
}

only_disabled_fails() {
    expect fail seccomp.disabled "high filter"
    for rule in permissive io-uring tracing; do expect not-applicable "seccomp.$rule"; done
}

each_kind_fails() {
    expect pass seccomp.disabled
    expect fail seccomp.permissive "lets through bpf, kexec_load"
    expect fail seccomp.io-uring
    expect fail seccomp.tracing "lets through process_vm_writev"
}

allows_by_default() {
    expect pass seccomp.disabled
    expect fail seccomp.permissive "allows by default and lets through bpf, keyctl"
}

keyctl_fails() {
    expect fail seccomp.permissive "lets through keyctl"
}

test_a_tight_profile_passes_every_rule() {
    profile getpid
    everywhere all_pass --security-opt seccomp=profile.json
}

test_without_a_filter_only_one_rule_fails() {
    under docker only_disabled_fails --security-opt seccomp=unconfined
}

test_without_a_filter_only_one_rule_fails_under_podman() {
    slow
    under podman only_disabled_fails --security-opt seccomp=unconfined
}

test_each_rule_names_the_calls_that_get_through() {
    profile "kexec_load bpf io_uring_setup process_vm_writev"
    under docker each_kind_fails --security-opt seccomp=profile.json
}

test_a_profile_that_allows_or_logs_by_default_fails() {
    for action in ALLOW LOG; do
        jq -n --arg action "SCMP_ACT_$action" '{defaultAction: $action,
            syscalls: [{names: ["mount"], action: "SCMP_ACT_KILL_PROCESS"}]}' >profile.json
        under docker allows_by_default --security-opt seccomp=profile.json
        expect_text real "mount 0"
    done
}

test_a_call_that_passes_only_with_one_command_is_found() {
    slow
    profile keyctl '{"args": [{"index": 0, "op": "SCMP_CMP_EQ", "value": 11}]}'
    under docker keyctl_fails --security-opt seccomp=profile.json
}

test_two_conditions_on_one_argument_are_alternatives() {
    slow
    profile keyctl '{"args": [{"index": 0, "op": "SCMP_CMP_EQ", "value": 3},
        {"index": 0, "op": "SCMP_CMP_EQ", "value": 11}]}'
    everywhere keyctl_fails --security-opt seccomp=profile.json
}

test_unshare_is_harmless_while_it_cannot_make_a_user_namespace() {
    slow
    profile unshare "{\"args\": [{\"index\": 0, \"op\": \"SCMP_CMP_MASKED_EQ\",
        \"value\": $CLONE_NEWUSER, \"valueTwo\": 0}]}"
    under docker all_pass --security-opt seccomp=profile.json
}

test_dockers_default_gives_no_finding_in_the_default_profile() {
    start_in docker agent
    for checker in check check_inside; do
        "$checker" docker agent
        expect pass seccomp.permissive
        expect fail seccomp.tracing "ptrace"
    done
    audit agent
    expect_equal "$(jq -r '[.targets[0].results[] | select(.rule | startswith("seccomp."))
        | select(.status != "not-applicable")
        | "\(.rule) \(.status)"] | sort | join(", ")' report)" \
        "seccomp.disabled pass, seccomp.permissive pass"
    if docker exec agent unshare -U true; then fail "the kernel made a user namespace"; fi
}

test_podmans_default_lets_keyrings_and_user_namespaces_through() {
    start_in podman agent
    for checker in check check_inside; do
        "$checker" podman agent
        expect fail seccomp.permissive "high filter"
        expect fail seccomp.permissive "keyctl, mount, unshare"
        expect pass seccomp.io-uring
        expect fail seccomp.tracing
    done
    podman exec agent unshare -U true
}

test_an_infinite_ulimit_does_not_hide_the_profile() {
    start agent --ulimit fsize=-1
    audit agent
    expect pass seccomp.permissive
}

test_an_added_capability_widens_the_default_profile() {
    start agent --cap-add SYS_MODULE
    check docker agent
    expect fail seccomp.permissive "lets through init_module, finit_module, delete_module"
}

test_a_paused_container_is_judged_by_its_pid_alone() {
    start agent --cap-add SYS_MODULE
    docker pause agent
    audit "pid:$(pid_of agent)"
    expect fail seccomp.permissive "lets through init_module"
}

test_gvisor_gets_no_credit_for_a_profile_that_it_ignores() {
    start agent --runtime runsc
    audit --profile all agent
    for rule in disabled permissive io-uring tracing; do expect not-applicable "seccomp.$rule"; done
}

test_the_calls_for_bubblewrap_are_medium_without_sys_admin() {
    profile "clone unshare mount umount2 pivot_root"
    start agent --security-opt seccomp=profile.json
    check docker agent
    expect fail seccomp.permissive "medium filter"
    start admin --security-opt seccomp=profile.json --cap-add SYS_ADMIN
    check docker admin
    expect fail seccomp.permissive "high filter"
}

test_a_process_that_entered_without_the_filter_counts() {
    start agent
    nsenter -t "$(pid_of agent)" -a sleep 1001 &
    wait_for runs agent 'sleep 1001'
    audit --profile all agent
    only_disabled_fails
}

test_an_entrypoints_filter_does_not_hide_what_a_later_process_can_do() {
    profile keyctl
    run agent --security-opt seccomp=profile.json auditor \
        /usr/local/bin/refuse-call "$(number_of keyctl)" sleep 1000
    wait_for runs agent 'sleep 1000'
    audit agent
    expect unknown seccomp.permissive "further filter"
    docker exec -d agent sleep 1001
    wait_for runs agent 'sleep 1001'
    check docker agent
    keyctl_fails
}

test_a_filter_on_the_auditor_alone_proves_nothing() {
    profile keyctl
    start_in docker agent --security-opt seccomp=profile.json
    capture docker exec -e ASAN_OPTIONS=detect_leaks=0 agent \
        /usr/local/bin/refuse-call "$(number_of keyctl)" mcpaudit -f json self
    expect unknown seccomp.permissive "more filters"
}

test_a_filter_that_is_in_no_configuration_is_unknown() {
    run agent --security-opt seccomp=unconfined base \
        /usr/local/bin/refuse-call "$(number_of keyctl)" sleep 1000
    wait_for grep -q 'Seccomp:.2' "/proc/$(pid_of agent)/status"
    audit agent
    expect pass seccomp.disabled
    expect unknown seccomp.permissive "does not come from"
}

test_self_is_unknown_where_no_filter_can_be_stacked() {
    profile seccomp '{"action": "SCMP_ACT_ERRNO", "errnoRet": 13}'
    start_in docker agent --security-opt seccomp=profile.json
    audit_inside docker agent
    expect unknown seccomp.permissive "from inside"
}

test_the_engines_copy_serves_when_the_bundle_is_gone() {
    profile bpf '{"includes": {"caps": ["CAP_NET_ADMIN"]}}'
    start plain --security-opt seccomp=profile.json
    start wider --security-opt seccomp=profile.json --cap-add NET_ADMIN
    start default
    rm "$(bundle_of plain)" "$(bundle_of wider)" "$(bundle_of default)"
    check docker plain
    all_pass
    check docker wider
    expect fail seccomp.permissive "lets through bpf"
    audit default
    expect unknown seccomp.permissive "OCI bundle"
}

# loaded NAME CALL: "ALLOWED DECLARED BASIS REASON" by the loaded filters.
loaded() {
    query "$1" "SELECT allowed, declared, basis, reason FROM syscalls WHERE name = '$2'" \
        --loaded-seccomp | tr '\t' ' '
}

test_loaded_filters_count_a_filter_that_the_process_added() {
    local refuse=(/usr/local/bin/refuse-call "$(number_of ptrace)")
    run own base "${refuse[@]}" sleep 1000
    wait_for grep -qx sleep "/proc/$(pid_of own)/comm"
    query own "$VERDICTS" --loaded-seccomp >verdicts
    expect_equal "$(grep -cP '^[^\t]+\tNULL' verdicts)" 0 "unknown verdicts"
    # shellcheck disable=SC2317 # it stands for the engine
    under_both() { docker exec -i own "${refuse[@]}" "$4"; }
    expect_kernel_agrees under_both own
    expect_equal "$(loaded own ptrace)" "0 1 observed NULL"

    # The profile is no longer what was loaded.
    profile bpf && jq '.syscalls |= .[:-1]' profile.json >tight.json
    jq --slurpfile tight tight.json '.linux.seccomp = $tight[0]' "$(bundle_of own)" >changed.json
    audit --loaded-seccomp own
    expect pass runtime.drift
    cp changed.json "$(bundle_of own)"
    audit --loaded-seccomp own
    expect fail runtime.drift "the loaded filters let through io_uring_setup"

    docker exec -d own sleep 999
    wait_for runs own "sleep 999"
    expect_equal "$(loaded own ptrace)" "1 0 observed NULL" "a process with one filter less"
}

test_reading_loaded_filters_loses_no_signal_and_changes_no_state() {
    run busy base /usr/local/bin/restless
    wait_for sh -c 'docker logs busy | grep ready'
    expect_equal "$(loaded busy ptrace)" "1 1 observed NULL" "a thread with one filter less"
    local pid
    pid=$(pid_of busy)
    kill -STOP "$pid"
    wait_for grep -q 'T (stopped)' "/proc/$pid/status"
    expect_equal "$(loaded busy bpf)" "0 0 observed NULL"
    wait_for grep -q 'T (stopped)' "/proc/$pid/status"
    kill -CONT "$pid"
    # A slow tracer lets a signal stop the thread before the tracer's own interrupt does.
    ASAN_OPTIONS=detect_leaks=0 strace -f -o trace -e trace=ptrace \
        -e inject=ptrace:delay_exit=100000 mcpaudit --loaded-seccomp --fail-on never "pid:$pid"
    touch "/proc/$pid/root/tmp/enough"
    timeout 60 docker wait busy
    expect_equal "$(docker logs busy | tail -n 1)" "lost 0 of many"
}

test_loaded_filters_that_cannot_be_read_are_unknown() {
    slow
    start idle
    capture setpriv --bounding-set -sys_admin mcpaudit -f json --loaded-seccomp idle
    expect unknown seccomp.permissive "takes SYS_ADMIN"
    expect unknown runtime.drift "takes SYS_ADMIN"
    docker pause idle
    audit --loaded-seccomp idle
    expect unknown seccomp.permissive "the container is paused"
}

test_a_frozen_process_costs_a_deadline_and_runs_on() {
    slow
    start frozen
    local pid
    pid=$(pid_of frozen)
    docker pause frozen
    # The freezer of cgroup version 2 lets a tracer in.
    [[ $(loaded "pid:$pid" bpf) =~ ^0|did\ not\ stop\ in\ time ]] || fail "no verdict, no reason"
    docker unpause frozen
    wait_for grep -q 'S (sleeping)' "/proc/$pid/status"
    expect_text "/proc/$pid/status" $'TracerPid:\t0'
}

run_tests "$@"
