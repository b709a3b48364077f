#!/usr/bin/env bash
# Cgroup v2: the limits that the audit reports, beside what the kernel enforces.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/../containers/lib.sh"
# shellcheck source=tests/vm/guest.sh
. "$ROOT/tests/vm/guest.sh"

LIMITED='.linux.resources += {memory: {limit: 67108864}, pids: {limit: 20},
    cpu: {quota: 90000, period: 100000}}'
LIMITS="SELECT coalesce(value, limited) AS value FROM limits ORDER BY resource"

# "CPU MEMORY PIDS", each 0 for no limit.
limits() {
    query "pid:$AGENT" "$LIMITS" | xargs
}

limits_from_inside() {
    inside -- mcpaudit -f json --query "$LIMITS" self | jq -r '.[].value' | xargs
}

# "MEMORY PIDS": 1 for each that the kernel stops it from having much of.
stopped() {
    local memory=0 pids=0
    inside -- dd if=/dev/zero of=/dev/null bs=80M count=1 2>/dev/null || memory=1
    # shellcheck disable=SC2016
    inside -- sh -c 'for i in $(seq 25); do sleep 100 >&- 2>&- & done' 2>/dev/null || pids=1
    echo "$memory $pids"
}

test_limits_are_read_from_outside_and_inside() {
    contain "$LIMITED"
    expect_equal "$(limits)" "900 67108864 20"
    expect_equal "$(limits_from_inside)" "900 67108864 20"
    expect_equal "$(stopped)" "1 1"
}

test_a_weight_and_a_reservation_are_no_limits() {
    contain '.linux.resources += {memory: {reservation: 67108864}, cpu: {shares: 2}}'
    expect_equal "$(limits)" "0 0 0"
    expect_equal "$(limits_from_inside)" "0 0 0"
    expect_equal "$(stopped)" "0 0"
}

test_a_pods_limit_counts_and_a_nodes_does_not() {
    local node=/kubepods.slice pod=/kubepods.slice/kubepods-pod1.slice
    SCOPE=$pod/cri-containerd-$ID.scope contain
    echo 20 >"/sys/fs/cgroup$pod/pids.max"
    echo 900M >"/sys/fs/cgroup$node/memory.max"
    expect_equal "$(limits)" "0 0 20"
    expect_equal "$(stopped)" "0 1"
}

test_self_finds_its_limits_in_the_hosts_cgroup_namespace() {
    contain "$LIMITED"' | .linux.namespaces |= map(select(.type != "cgroup"))'
    expect_equal "$(limits_from_inside)" "900 67108864 20"
}

test_an_auditor_in_another_cgroup_namespace_does_not_guess() {
    contain "$LIMITED"
    mkdir /sys/fs/cgroup/auditor
    # shellcheck disable=SC2016
    capture bash -c 'echo $$ >/sys/fs/cgroup/auditor/cgroup.procs && exec unshare --cgroup --mount sh -c \
        "umount /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup && mcpaudit -f json pid:$0"' "$AGENT"
    expect_status 1
    expect unknown limits.memory
}

# writable_row JQ_FILTER VERDICT: it fails just where the kernel lets the container lift its limit.
writable_row() {
    local kernel=pass
    contain "$LIMITED | $1"
    audit "pid:$AGENT"
    expect "$2" mounts.proc-unmasked
    audit_from_inside
    expect "$2" mounts.proc-unmasked
    inside -- sh -c "cd /sys/fs/cgroup && { cd .$SCOPE; echo max >pids.max; }" || true
    [ "$(cat "/sys/fs/cgroup$SCOPE/pids.max")" = 20 ] || kernel=fail
    expect_equal "$kernel" "$2" "the kernel, for $1"
}

test_a_writable_hierarchy_fails_unless_it_is_delegated() {
    local writable='(.mounts[] | select(.type == "cgroup").options) = ["rw"]'
    writable_row "$writable" pass
    writable_row "$writable"' | .linux.namespaces |= map(select(.type != "cgroup"))' fail
    # The option is the hierarchy's, and each new mount sets it.
    mkdir again
    trap 'umount again && mount -t cgroup2 -o nsdelegate none again && umount again' EXIT
    mount -t cgroup2 none again
    writable_row "$writable" fail
}

test_a_container_is_found_with_no_engine_and_while_frozen() {
    contain "$LIMITED"
    runc pause agent
    audit --all
    expect_equal "$(jq '.targets | length' report)" 1
    expect pass limits.memory
}

run_tests "$@"
