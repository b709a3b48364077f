#!/usr/bin/env bash
# SELinux under policy.cil: whether the audit calls a container confined, beside whether the kernel
# stops it. This machine has no Landlock.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/../containers/lib.sh"
# shellcheck source=tests/vm/guest.sh
. "$ROOT/tests/vm/guest.sh"

SELINUX=/sys/fs/selinux

setup() {
    mount -t selinuxfs selinuxfs "$SELINUX"
    dd if=/etc/selinux.policy of="$SELINUX/load" bs=1M 2>/dev/null
}

# start_as TYPE ENFORCE
start_as() {
    LABEL=system_u:system_r:$1:s0:c1,c2
    printf %s "$2" >"$SELINUX/enforce"
    contain ".process.selinuxLabel = \"$LABEL\""
}

under() {
    start_as "$@"
    expect_recorded selinux "$2" "$({ printf %s "$LABEL $LABEL 1" >&0 && cat; } <>"$SELINUX/access")"
}

test_a_containers_type_confines_only_while_selinux_enforces() {
    under container_t 1
    under container_t 0
}

test_a_privileged_or_permissive_type_does_not_confine() {
    under spc_t 1
    under container_init_t 1
}

test_a_type_of_no_known_name_is_unknown() {
    under custom_t 1
}

test_self_cannot_tell_whether_selinux_enforces() {
    start_as container_t 0
    audit_from_inside
    expect unknown lsm.unconfined container_t
    start_as spc_t 1
    audit_from_inside
    expect fail lsm.unconfined spc_t
}

test_no_server_starts_where_landlock_is_switched_off() {
    capture harden-run --backend landlock -- echo started
    expect_status 125
    expect_text errors "add landlock to the kernel's lsm= option"
}

run_tests "$@"
