#!/usr/bin/env bash
# AppArmor: whether the audit calls a container confined, beside whether the kernel stops it.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/../containers/lib.sh"
# shellcheck source=tests/vm/guest.sh
. "$ROOT/tests/vm/guest.sh"

MODE=/sys/module/apparmor/parameters/mode

# Each allows all that the tests do but for chown. Like an engine's, it lets a process trace its own.
setup() {
    local profile
    for profile in enforcing:enforce complaining:complain killing:kill free:unconfined; do
        echo "profile ${profile%:*} flags=(attach_disconnected,${profile#*:}) {
            file, network, unix, signal, ptrace peer=${profile%:*}, }"
    done | apparmor_parser --quiet --config-file /dev/null --add --skip-cache
}

under() {
    contain ".process.apparmorProfile = \"$1\""
    expect_recorded apparmor "$(cat "$MODE")" -
}

test_a_profile_confines_by_its_mode() {
    local profile
    for profile in enforcing killing complaining free ''; do under "$profile"; done
}

test_a_stack_of_mixed_modes_is_unknown() {
    under 'enforcing//&free'
    under 'complaining//&free'
}

test_no_profile_confines_while_the_whole_module_complains() {
    trap 'printf enforce >"$MODE"' EXIT
    printf complain >"$MODE"
    under enforcing
}

test_self_sees_its_profile() {
    contain '.process.apparmorProfile = "enforcing"'
    audit_from_inside
    expect pass lsm.unconfined
    contain
    audit_from_inside
    expect fail lsm.unconfined
}

test_an_environment_is_open_within_a_profile_and_unknown_across_two() {
    local holder readable="SELECT readable FROM exposures WHERE via = 'environ'"
    contain '.process += {apparmorProfile: "enforcing", user: {uid: 1000, gid: 1000}}'
    holder=$(inside -e "API_TOKEN=$(token plain)" --apparmor complaining -- pose stay)
    expect_equal "$(inside -- pose "read=$holder")" "0 0"
    expect_equal "$(query "pid:$AGENT" "$readable")" NULL
    holder=$(inside -e "API_TOKEN=$(token plain)" -- pose stay)
    expect_equal "$(inside -- pose "read=$holder")" "1 0"
    expect_equal "$(query "pid:$AGENT" "$readable" | sort | head -n 1)" 1
}

run_tests "$@"
