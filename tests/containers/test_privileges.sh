#!/usr/bin/env bash
# The caps.* and privilege.* rules, above all where the config is not the truth.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
    start_docker && start_podman && make_base_image && import_image base base podman
}

# image NAME COMMAND...: the base image, after COMMAND has changed ./rootfs.
image() {
    rm -rf rootfs
    cp -a "$WORK/base" rootfs
    "${@:2}"
    import_image "$1" rootfs
}

is_running() {
    docker top "$1" | grep -q "$2"
}

test_default_root_holds_the_default_capabilities_and_no_more() {
    start agent
    audit agent
    expect fail privilege.root "sleep (pid 1) runs as root"
    expect fail privilege.escalation
    expect fail caps.dac-override "sleep (pid 1) holds DAC_OVERRIDE"
    expect fail caps.net-raw
    expect fail caps.not-dropped "and 12 more"
    for rule in caps.{sys-admin,sys-ptrace,dangerous,ambient} privilege.{privileged,sudo,setuid,exec}; do
        expect pass "$rule"
    done
    expect_equal "$(query agent "SELECT permitted, effective, bounding, ambient FROM processes")" \
        "$(docker exec agent cat /proc/1/status | awk '/^Cap(Prm|Eff|Bnd|Amb)/ {print $2}' | paste -s)"
}

test_a_hardened_container_passes() {
    start agent -u agent --cap-drop ALL --cap-add NET_BIND_SERVICE --security-opt no-new-privileges
    audit agent
    for rule in caps.{sys-admin,sys-ptrace,dac-override,dangerous,net-raw,not-dropped,ambient} \
        privilege.{privileged,root,escalation,sudo,setuid,exec}; do
        expect pass "$rule"
    done
}

test_added_capabilities_are_named_in_any_spelling() {
    start agent --cap-drop all --cap-add sys_admin --cap-add CAP_SYS_PTRACE --cap-add NET_ADMIN
    audit agent
    expect fail caps.sys-admin critical
    expect fail caps.sys-ptrace high
    expect fail caps.dangerous NET_ADMIN
    expect pass caps.dac-override
    expect pass caps.net-raw
}

test_a_capability_that_nothing_can_attain_is_only_not_dropped() {
    start agent -u agent --cap-add SYS_ADMIN
    audit agent
    expect pass caps.sys-admin
    expect pass caps.dac-override
    expect fail caps.not-dropped
}

test_setuid_leads_to_the_whole_bounding_set() {
    image switcher add_program rootfs /usr/bin/setpriv
    run agent --cap-add SYS_PTRACE switcher /usr/bin/setpriv --reuid 1000 --inh-caps +setuid \
        --ambient-caps +setuid sh -c \
        '/usr/bin/setpriv --reuid 0 grep CapPrm /proc/self/status >/tmp/gained; exec sleep 1000'
    wait_for docker exec agent grep -q a80c25fb /tmp/gained
    expect_equal "$(query agent "SELECT permitted, attainable FROM capabilities
        WHERE name = 'SYS_PTRACE'" | xargs)" "0 1"
}

test_ambient_capabilities_are_found() {
    podman run -d --name agent --network none -u 1000 --cap-add NET_RAW base sleep 1000
    podman exec agent grep -q 'CapAmb:.*2000$' /proc/1/status
    audit agent
    expect fail caps.ambient NET_RAW
    expect fail caps.net-raw
}

test_root_is_root_however_it_is_spelled() {
    image named sed -i "\$a app:x:0:1000::/:/bin/sh" rootfs/etc/passwd
    for user in 00 0:0 0:1000 app; do
        run "as-${user/:/-}" -u "$user" named sleep 1000
        audit "as-${user/:/-}"
        expect fail privilege.root observed
    done
}

test_no_new_privileges_false_is_off() {
    start agent -u agent --security-opt no-new-privileges:false
    audit agent
    expect fail privilege.escalation
}

test_a_root_entrypoint_that_drops_everything_is_no_alarm() {
    image dropper add_program rootfs /usr/bin/setpriv
    run agent dropper /usr/bin/setpriv --reuid 1000 --regid 1000 --clear-groups --bounding-set -all \
        --inh-caps -all --no-new-privs sleep 1000
    wait_for grep -q '^sleep' "/proc/$(pid_of agent)/comm"
    audit agent
    for rule in privilege.{root,escalation,exec} caps.{dac-override,net-raw,not-dropped}; do
        expect pass "$rule"
    done
}

test_exec_as_root_is_a_root_process() {
    start agent -u agent --cap-drop ALL
    docker exec -d -u 0 agent sleep 999
    wait_for is_running agent 'sleep 999'
    audit agent
    expect fail privilege.root
    expect fail privilege.exec
}

test_exec_as_the_containers_user_is_no_alarm() {
    start agent -u agent --cap-drop ALL --security-opt no-new-privileges
    docker exec -d agent sleep 999
    wait_for is_running agent 'sleep 999'
    audit agent
    expect pass privilege.exec
    expect pass privilege.escalation
}

test_a_process_with_more_capabilities_than_the_container_is_found() {
    start agent --cap-drop ALL
    nsenter -t "$(pid_of agent)" -m -p -r -w pose ids=0:0:200000 stay
    audit agent
    expect fail privilege.exec SYS_ADMIN
    expect fail caps.sys-admin
}

test_a_busy_health_check_never_shows_the_runtimes_own_privileges() {
    slow
    start agent -u agent --cap-drop ALL --security-opt no-new-privileges \
        --health-cmd true --health-interval 1ms
    for _ in $(seq 15); do
        expect_equal "$(query agent "SELECT count(*) FROM processes
            WHERE root OR exceeds OR NOT no_new_privs OR seccomp_mode = 0")" 0
    done
}

test_passwordless_sudo_gives_root_and_its_capabilities() {
    image sudo add_sudo rootfs 'agent ALL=(ALL) NOPASSWD: ALL'
    run agent -u agent --cap-add SYS_PTRACE sudo sleep 1000
    expect_equal "$(docker exec agent sudo -n id -u)" 0
    audit agent
    expect fail privilege.sudo agent
    expect fail caps.sys-ptrace sudo
    expect pass privilege.root
    expect_equal "$(query agent "SELECT path, line FROM escalations WHERE kind = 'sudo'" | xargs)" \
        "/etc/sudoers.d/agent 1"

    run closed -u agent --security-opt no-new-privileges sudo sleep 1000
    expect_equal "$(docker exec closed sudo -n id -u)" ""
    audit closed
    expect pass privilege.sudo
    expect pass privilege.setuid
    expect pass caps.dac-override
}

test_sudo_that_asks_for_a_password_is_only_a_setuid_program() {
    image asking add_sudo rootfs 'agent ALL=(ALL) ALL'
    run agent -u agent asking sleep 1000
    audit agent
    expect pass privilege.sudo
    expect fail privilege.setuid /usr/bin/sudo
}

test_a_running_system_account_does_not_hide_a_users_sudo() {
    image sudo add_sudo rootfs 'agent ALL=(ALL) NOPASSWD: ALL'
    run agent sudo sleep 1000
    docker exec agent pose ids=33:33:0 stay
    audit agent
    expect fail privilege.sudo agent
}

test_su_is_open_to_whoever_can_rewrite_the_accounts() {
    image su install -m 4755 "$BUILD/fixtures/pose" rootfs/usr/bin/su
    run agent -u 1000:0 su sleep 1000
    audit agent
    expect pass privilege.sudo
    docker exec -u 0 agent sh -c 'mkdir /etc/pam.d; echo auth sufficient pam_wheel.so trust >/etc/pam.d/su'
    audit agent
    expect unknown privilege.sudo /usr/bin/su
    docker exec -u 0 agent chown 1000 /etc
    audit agent
    expect fail privilege.sudo 'since /etc is writable'
    docker exec -u 0 agent sh -c 'chown 0 /etc; chmod g=u /etc/passwd'
    audit agent
    expect fail privilege.sudo /usr/bin/su
}

test_a_setuid_file_works_even_with_no_capabilities() {
    image setuid install -m 4755 "$BUILD/fixtures/pose" rootfs/usr/bin/helper
    run agent -u agent --cap-drop ALL setuid sleep 1000
    expect_equal "$(docker exec agent helper whoami)" 0
    audit agent
    expect fail privilege.setuid /usr/bin/helper
    expect pass caps.dac-override
}

test_a_setuid_shell_is_as_good_as_sudo() {
    image shell install -m 4755 "$BUILD/fixtures/pose" rootfs/usr/bin/bash
    run agent -u agent shell sleep 1000
    audit agent
    expect fail privilege.sudo /usr/bin/bash
    expect fail caps.dac-override
}

test_a_setuid_file_that_cannot_take_effect_is_no_alarm() {
    image private install -m 4750 "$BUILD/fixtures/pose" rootfs/usr/bin/helper
    run agent -u agent private sleep 1000
    audit agent
    expect pass privilege.setuid

    install -D -m 4755 "$BUILD/fixtures/pose" tools/helper
    mount --bind -o nosuid tools tools
    start mounted -u agent -v "$PWD/tools:/usr/sbin"
    expect_equal "$(docker exec mounted /usr/sbin/helper whoami)" 1000
    audit mounted
    expect pass privilege.setuid
}

test_file_capabilities_count_while_the_bounding_set_has_them() {
    image filecaps setcap cap_net_raw+ep rootfs/usr/local/bin/pose
    run agent -u agent filecaps sleep 1000
    audit agent
    expect fail privilege.setuid NET_RAW
    run dropped -u agent --cap-drop ALL filecaps sleep 1000
    audit dropped
    expect pass privilege.setuid
}

test_a_files_inheritable_capabilities_count_for_a_process_that_has_them() {
    image inherits setcap cap_net_raw+ei rootfs/usr/local/bin/pose
    run agent inherits setpriv --inh-caps +net_raw su agent -c 'exec sleep 1000'
    wait_for docker exec agent grep -qx sleep /proc/1/comm
    audit agent
    expect fail caps.net-raw "can run /usr/local/bin/pose"
}

test_a_user_namespace_lowers_what_it_takes_away() {
    podman run -d --name agent --network none --uidmap 0:100000:65536 --cap-add SYS_ADMIN \
        base sleep 1000
    audit agent
    expect fail privilege.root "low uid 0"
    expect fail caps.sys-admin "medium SYS_ADMIN"
    expect fail caps.sys-admin "user namespace"
}

# Podman grants the capabilities that it has itself, so this starts where Docker's cannot.
test_privileged_mode_is_one_finding_with_or_without_an_engine() {
    podman run -d --name agent --network none --privileged base sleep 1000
    audit agent
    expect fail privilege.privileged critical
    capture mcpaudit agent
    expect_equal "$(grep -c '^ *CRITICAL' report)" 1
    audit "pid:$(podman inspect -f '{{.State.Pid}}' agent)"
    expect fail privilege.privileged
}

run_tests "$@"
