#!/usr/bin/env bash
# harden-run --entrypoint in Docker, judged by what the kernel says of the command.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/sandboxes.sh
. "$ROOT/tests/containers/sandboxes.sh"

DEFAULT_SET=a80425fb

setup() {
    # shellcheck disable=SC2119
    start_docker
    make_rootfs base && add_program base /usr/bin/env /usr/bin/setpriv || return
    cp "$BUILD/bin/harden-run" base/bin/
    install -m 4755 base/usr/local/bin/pose base/bin/setuid-pose
    printf '#!/usr/bin/env true\n' | install /dev/stdin base/bin/script
    printf '#!/absent\n' | install /dev/stdin base/bin/orphan
    install -m 644 /dev/null base/bin/plain
    import_image base base
    mkdir bare && cp "$BUILD/bin/harden-run" /bin/busybox bare/ && import_image bare bare
}

# enter [DOCKER_RUN_OPTION...] + ARGUMENT...: runs the entrypoint, with this folder at /test.
enter() {
    local options=()
    while [ "$1" != + ]; do options+=("$1") && shift; done
    capture docker run --rm --network none -v "$PWD:/test:ro" "${options[@]}" base \
        harden-run --entrypoint "${@:2}"
}

# field NAME: of the /proc/self/status in ./report.
field() {
    sed -n "s/^$1://p" report | xargs
}

# expect_sets "INHERITABLE PERMITTED EFFECTIVE BOUNDING AMBIENT", and no_new_privs.
expect_sets() {
    expect_status 0
    expect_equal "$(sed -n 's/^Cap...:\t0\{0,15\}//p' report | xargs)" "$1" "capability sets"
    expect_equal "$(field NoNewPrivs)" 1 no_new_privs
}

# expect_refusal STATUS TEXT: and the command printed nothing.
expect_refusal() {
    expect_status "$1"
    expect_text errors "$2"
    expect_equal "$(cat report)" "" "the command's output"
}

# forbid NAME [RULE_MEMBERS]: writes ./profile.json, which allows all else.
forbid() {
    jq -n --arg names "$1" --argjson members "${2:-null}" '{defaultAction: "SCMP_ACT_ALLOW",
        syscalls: [{names: ($names / " "), action: "SCMP_ACT_ERRNO"} + $members]}' >profile.json
}

# Writes ./profile.json: the allowlist that Docker has loaded, without the calls in "$@".
allow_all_but() {
    start template
    jq '.linux.seccomp | .syscalls[].names -= $ARGS.positional' \
        /run/docker/containerd/daemon/*/moby/"$(docker inspect -f '{{.Id}}' template)"/config.json \
        --args "$@" >profile.json
    docker rm -f template
}

test_root_loses_all_five_sets() {
    enter --cap-add SYS_ADMIN --cap-add SYS_PTRACE + -- cat /proc/self/status
    expect_sets "0 0 0 0 0"
    expect_equal "$(field Pid) $(cat errors)" "1 " "pid and standard error"
}

test_the_user_is_switched_and_other_groups_are_left() {
    enter --group-add 2000 + --user 1000:3000 -- cat /proc/self/status
    expect_sets "0 0 0 0 0"
    expect_equal "$(field Uid), $(field Gid), $(field Groups)" \
        "1000 1000 1000 1000, 3000 3000 3000 3000, "
}

test_a_kept_capability_works_for_another_user_and_its_children() {
    local script='touch /tmp/file && chown 2000 /tmp/file && cat /proc/self/status; exit'
    enter + --user 1000:1000 --keep-caps cap_chown --keep-caps=KILL -- sh -c "$script"
    expect_sets "21 21 21 21 21"
    enter + --user 1000:1000 -- sh -c "$script"
    expect_refusal 1 "Operation not permitted"
}

test_root_keeps_a_capability_without_the_ambient_set() {
    enter + --keep-caps CHOWN,KILL -- cat /proc/self/status
    expect_sets "0 21 21 21 0"
}

test_root_without_setpcap_regains_nothing_at_exec() {
    enter --cap-drop SETPCAP + -- sh -c '/usr/bin/env cat /proc/self/status; exit'
    expect_sets "0 0 0 a80424fb 0"
    expect_text errors "without SETPCAP the bounding set stays"
    enter --cap-drop SETPCAP + --keep-caps CHOWN -- sh -c '/usr/bin/env cat /proc/self/status; exit'
    expect_sets "0 1 1 a80424fb 0"
}

test_under_a_non_root_user_it_says_what_stays_and_setuid_gives_nothing() {
    enter -u agent + --user 1000:1000 -- cat /proc/self/status
    expect_sets "0 0 0 $DEFAULT_SET 0"
    expect_text errors "without SETPCAP the bounding set stays"
    expect_equal "$(docker run --rm --network none -u agent base setuid-pose whoami)" 0
    enter -u agent + -- setuid-pose whoami
    expect_equal "$(cat report)" 1000
}

test_inherited_ambient_capabilities_are_dropped_too() {
    capture docker run --rm --network none base /usr/bin/setpriv --reuid 1000 \
        --inh-caps +chown,+kill --ambient-caps +chown,+kill \
        harden-run --entrypoint --keep-caps KILL -- cat /proc/self/status
    expect_sets "20 20 20 $DEFAULT_SET 20"
}

test_it_is_silent_where_nothing_is_left_to_drop() {
    enter -u agent --cap-drop ALL + -- cat /proc/self/status
    expect_sets "0 0 0 0 0"
    expect_equal "$(cat errors)" ""
}

test_what_cannot_be_applied_is_refused() {
    enter + --keep-caps SYS_ADMIN -- echo ran
    expect_refusal 125 "cannot keep SYS_ADMIN"
    enter -u agent + --keep-caps CHOWN -- echo ran
    expect_refusal 125 "start as root, and switch with --user"
    enter --cap-drop SETUID + --user 1000:1000 -- echo ran
    expect_refusal 125 "cannot switch to 1000:1000"
    enter -u agent --group-add 2000 + --user 1000:1000 -- echo ran
    expect_refusal 125 "cannot switch to 1000:1000"
    forbid prctl '{"args": [{"index": 0, "op": "SCMP_CMP_EQ", "value": 38}]}'
    enter --security-opt seccomp=profile.json + -- echo ran
    expect_refusal 125 "cannot set no_new_privs"
}

test_a_bad_command_line_is_refused() {
    local arguments message
    while IFS='|' read -r arguments message; do
        # shellcheck disable=SC2086
        capture chroot "$WORK/bare" /harden-run $arguments
        expect_refusal 125 "$message"
    done <<'END'
--user 1:1 -- /busybox echo ran|--entrypoint is missing
--entrypoint --|no command to run
--entrypoint --keep-cap CHOWN -- /busybox echo ran|the nearest is --keep-caps
--entrypoint --keep-caps CHOWN,NET_BIND -- /busybox echo ran|'NET_BIND' is not the name
--entrypoint --keep-caps ALL -- /busybox echo ran|'ALL' is not the name
--entrypoint --user agent -- /busybox echo ran|--user takes two numbers
--entrypoint --user 1000 -- /busybox echo ran|--user takes two numbers
--entrypoint --user 4294967295:1 -- /busybox echo ran|--user takes two numbers
--entrypoint --seccomp a --seccomp b -- /busybox echo ran|--seccomp is given twice
--entrypoint --seccomp -- /busybox echo ran|--seccomp needs a value
--entrypoint --seccomp /absent -- /busybox echo ran|/absent
--entrypoint --seccomp /busybox -- /busybox echo ran|/busybox
END
    capture chroot "$WORK/bare" /harden-run --help
    expect_text report "Usage: harden-run --entrypoint"
    capture chroot "$WORK/bare" /harden-run --version
    expect_equal "$(cat report)" "harden-run $(mcpaudit --version | cut -d ' ' -f 2)"
}

test_the_exit_status_is_the_commands_or_says_why_it_never_ran() {
    enter + -- sh -c 'exit 42'
    expect_status 42
    enter + -- absent
    expect_refusal 127 "cannot run 'absent'"
    enter + -- plain
    expect_refusal 126 "permission denied"
    enter + -- /etc
    expect_refusal 126 "permission denied"
    enter + -- orphan
    expect_refusal 127 "its interpreter or dynamic loader is missing"
}

test_a_profile_is_loaded_on_top_of_the_engines() {
    forbid "mkdir mkdirat" '{"errnoRet": 28}'
    chmod 600 profile.json
    enter + --user 1000:1000 --seccomp /test/profile.json -- \
        sh -c 'mkdir /tmp/a; cat /proc/self/status'
    expect_sets "0 0 0 0 0"
    expect_equal "$(field Seccomp_filters)" "$(($(docker run --rm --network none base \
        sed -n 's/^Seccomp_filters://p' /proc/self/status) + 1))"
    expect_text errors "No space left on device"
}

test_rules_follow_arguments_and_the_kept_capabilities() {
    forbid kill '{"args": [{"index": 1, "op": "SCMP_CMP_EQ", "value": 18},
        {"index": 1, "op": "SCMP_CMP_EQ", "value": 28}], "excludes": {"caps": ["CAP_KILL"]}}'
    # shellcheck disable=SC2016
    local script='for signal in 18 23 28; do kill -$signal 1; printf $?; done'
    enter + --seccomp /test/profile.json -- sh -c "$script"
    expect_equal "$(cat report)" 101
    enter + --seccomp /test/profile.json --keep-caps KILL -- sh -c "$script"
    expect_equal "$(cat report)" 000
}

test_an_allowlist_runs_dynamic_programs_and_hides_calls_newer_than_itself() {
    allow_all_but mkdir mkdirat
    enter --security-opt seccomp=unconfined + --seccomp /test/profile.json -- /usr/bin/env mkdir /a
    expect_refusal 1 "Operation not permitted"
    jq -n '{defaultAction: "SCMP_ACT_ERRNO", syscalls: [{action: "SCMP_ACT_ALLOW",
        names: ("execve brk mprotect arch_prctl write exit_group of_the_future" / " ")}]}' \
        >profile.json
    enter + --seccomp /test/profile.json -- touch /tmp/a
    expect_refusal 1 "Function not implemented"
}

test_a_profile_under_which_the_command_cannot_start_is_refused() {
    allow_all_but execve
    enter + --seccomp /test/profile.json -- echo ran
    expect_refusal 125 "cannot start under this profile, which must allow execve"
    forbid "open openat" '{"action": "SCMP_ACT_KILL_PROCESS"}'
    enter + --seccomp /test/profile.json -- script
    expect_refusal 125 "must allow openat"
    enter + --seccomp /test/profile.json -- echo static
    expect_equal "$(cat report)" static
}

test_a_profile_that_cannot_be_enforced_is_refused() {
    forbid ptrase
    enter + --seccomp /test/profile.json -- echo ran
    expect_refusal 125 "cannot forbid 'ptrase'"
    forbid mount '{"action": "SCMP_ACT_NOTIFY"}'
    enter + --seccomp /test/profile.json -- echo ran
    expect_refusal 125 "needs a listener"
    token plain >profile.json
    enter + --seccomp /test/profile.json -- echo ran
    expect_refusal 125 "line 1: not valid JSON"
}

test_it_needs_nothing_of_the_image() {
    capture docker run --rm --network none bare /harden-run --entrypoint --user 7:7 \
        --keep-caps NET_BIND_SERVICE -- /busybox cat /proc/self/status
    expect_sets "400 400 400 400 400"
    # Docker adds /proc, /dev and a few files in /etc; a chroot does not.
    cp -r "$WORK/bare" root
    forbid mount
    mv profile.json root/
    capture chroot root /harden-run --entrypoint --user 7:7 --seccomp /profile.json -- \
        /busybox id -u
    expect_equal "$status $(cat report errors)" "0 7"
}

test_the_audit_sees_the_gain_and_that_docker_exec_passes_it_by() {
    run open bare /busybox sleep 1000
    audit open
    expect fail caps.dac-override
    expect fail privilege.root

    run agent bare /harden-run --entrypoint --user 1000:1000 -- /busybox sleep 1000
    wait_for grep -x busybox "/proc/$(pid_of agent)/comm"
    audit agent
    for rule in caps.{dac-override,net-raw,not-dropped,ambient} privilege.{root,escalation}; do
        expect pass "$rule"
    done

    capture docker exec agent /busybox cat /proc/self/status
    expect_equal "$(field CapEff) $(field NoNewPrivs)" "00000000$DEFAULT_SET 0"
    docker exec -d agent /busybox sleep 1001
    wait_for docker exec agent /busybox sh -c "/busybox ps | /busybox grep 'sleep 100[1]'"
    audit agent
    expect fail caps.dac-override
}

# The variables KEY and OTHER, for `docker run -e KEY`.
make_secrets() {
    KEY=$(token anthropic) OTHER=$(token github)
    export KEY OTHER
}

# keep_running [DOCKER_RUN_OPTION...] + OPTION...: the container "agent", behind the entrypoint.
keep_running() {
    local options=()
    while [ "$1" != + ]; do options+=("$1") && shift; done
    run agent "${options[@]}" base harden-run --entrypoint "${@:2}" -- sleep 1000
    wait_until_entered
}

wait_until_entered() {
    wait_for grep -x sleep "/proc/$(pid_of agent)/comm"
    AGENT=/proc/$(pid_of agent)/root
}

# as UID COMMAND...: in the container "agent", without the variables that `docker exec` brings.
as() {
    env -i "$(command -v nsenter)" -t "$(pid_of agent)" -m -p -S "$1" -G "$1" "/bin/$2" "${@:3}"
}

expect_no_process_has_a_secret() {
    cat "$AGENT"/proc/[0-9]*/{environ,cmdline} >processes
    expect_text processes PATH=
    expect_equal "$(grep -ac "$TOKEN_MARK" processes)" 0 "secrets in environments and commands"
}

# memory_of PID: all that it can write to.
memory_of() {
    local range
    grep ' rw' "/proc/$1/maps" | while read -r range _; do
        dd if="/proc/$1/mem" bs=4096 skip=$((16#${range%-*} / 4096)) status=none \
            count=$(((16#${range#*-} - 16#${range%-*}) / 4096))
    done
}

test_a_secret_becomes_a_private_file_in_memory_and_again_after_a_restart() {
    local round
    make_secrets
    ALIAS=$KEY AUTH="Bearer $KEY" keep_running -e KEY -e ALIAS -e AUTH -e KEY_ID=7 -e OTHER \
        --cap-drop ALL --cap-add SETUID --cap-add SETGID + \
        --user 1000:3000 --secret KEY --secret OTHER:once
    for round in started restarted; do
        expect_no_process_has_a_secret
        expect_text processes KEY_ID=7
        expect_equal "$(as 1000 stat -L -c '%a %u %g' /run/secrets/KEY)" "400 1000 3000"
        expect_equal "$(as 1000 stat -f -c %T /run/secrets/KEY)" tmpfs
        expect_equal "$(as 1000 cat /run/secrets/KEY)" "$KEY"
        expect_equal "$(as 1000 harden-run --print-secret OTHER)" "$OTHER"
        capture as 2000 harden-run --print-secret KEY
        expect_refusal 125 "cannot read /run/secrets/KEY: permission denied"
        [ "$round" = restarted ] || { docker restart -t 0 agent && wait_until_entered; }
    done
    capture docker logs agent
    expect_text errors "ALIAS is removed too: it has the value of KEY"
    expect_text errors "AUTH is removed too"
    expect_equal "$(docker export agent | grep -ac "$TOKEN_MARK")" 0 "secrets on disk"
}

test_a_socket_answers_its_own_user_and_with_once_one_time() {
    local holder
    make_secrets
    FILED=$(token plain) keep_running -e KEY -e OTHER -e FILED --tmpfs /run/secrets + \
        --user 1000:1000 --keep-caps CHOWN --secret KEY:once --secret OTHER:socket --secret FILED
    holder=$(pgrep -P "$(pid_of agent)" -x harden-secrets)
    expect_no_process_has_a_secret
    expect_equal "$(stat -c '%F %a %u' "$AGENT/run/secrets/KEY")" "socket 600 1000"
    expect_text "/proc/$holder/status" $'CapPrm:\t0000000000000000'
    expect_equal "$(memory_of "$holder" | grep -ac "$KEY")" 1 "copies in the holder"

    capture docker exec agent harden-run --entrypoint --user 1000:1000 --secret KEY:once \
        --secret OTHER --secret FILED -- env
    expect_text report PATH=
    expect_text errors "/run/secrets/KEY is served already"
    capture as 0 harden-run --print-secret KEY
    expect_refusal 125 "it answers only uid 1000"
    kill -TERM "$holder"
    expect_equal "$(as 1000 harden-run --print-secret KEY)" "$KEY"
    capture as 1000 harden-run --print-secret KEY
    expect_refusal 125 "with :once only one time"
    expect_equal "$(memory_of "$holder" | grep -ao ".\{4\}$TOKEN_MARK")" "ghp_$TOKEN_MARK" \
        "what the holder still has"
    expect_equal "$(as 1000 harden-run --print-secret OTHER)" "$OTHER"
    expect_equal "$(as 1000 harden-run --print-secret OTHER --header X-Key --prefix '"a\ ' |
        jq -r '."X-Key"')" "\"a\\ $OTHER"

    wait_for sh -c 'docker logs agent 2>&1 | grep -c OTHER | grep -x 2'
    capture docker logs agent
    expect_equal "$(sed 's/^harden-run: secret //; s/process [0-9]*/process/' errors)" "\
KEY refused to another user, process of uid 0
KEY given, and wiped here, to process of uid 1000
KEY was given out before, and is refused to process of uid 1000
OTHER given to process of uid 1000
OTHER given to process of uid 1000"
}

# Outside a container of its own, so that nothing else would end the holder.
test_the_holder_is_undumpable_is_no_child_to_wait_for_and_ends_with_the_command() {
    make_secrets && make_home
    install -d -o 1000 /run/secrets
    # shellcheck disable=SC2016
    capture timeout 20 "${AS_USER[@]}" KEY="$KEY" harden-run --entrypoint --secret KEY:socket -- \
        perl -le 'system q(stat -c %u /proc/$(pgrep harden-secrets)/mem); print wait; exit 42'
    # An undumpable process's files are root's.
    expect_equal "$status $(xargs <report)" "42 0 -1"
    wait_for user_has_no_process
    rm -r /run/secrets
}

test_the_holder_keeps_no_inherited_descriptor_where_close_range_is_refused() {
    make_secrets
    # shellcheck disable=SC2016
    capture env KEY="$KEY" "$BUILD/fixtures/refuse-call" 436 harden-run --entrypoint --keep-caps \
        SYS_PTRACE,DAC_OVERRIDE --secret KEY:socket -- sh -c 'ls "/proc/$(pgrep -P $$ harden-secrets)/fd"' 40</dev/null
    rm -r /run/secrets
    expect_status 0
    ! grep -qx 40 report || fail "it has kept descriptor 40"
}

test_a_file_from_an_earlier_start_is_used_or_gives_way_to_a_new_value() {
    local enter=(chroot root /harden-run --entrypoint --secret KEY --
        /harden-run --print-secret KEY)
    make_secrets
    cp -r "$WORK/bare" root
    expect_equal "$("${enter[@]}")" "$KEY"
    expect_equal "$(env -u KEY "${enter[@]}")" "$KEY"
    expect_equal "$(KEY=$OTHER "${enter[@]}")" "$OTHER"
}

test_without_a_place_in_memory_it_names_the_flag_that_gives_one() {
    local flag="--tmpfs /run/secrets:uid=1000,gid=1000,mode=0700"
    make_secrets
    enter -e KEY -u agent + --secret KEY -- echo ran
    expect_refusal 125 "start the container with $flag"
    enter -e KEY --ipc none + --user 1000:1000 --secret KEY -- echo ran
    expect_refusal 125 "start the container with $flag"
    # shellcheck disable=SC2086
    enter -e KEY -u agent --ipc none --read-only $flag + --secret KEY -- wc -c /run/secrets/KEY
    expect_equal "$(cat report)" "${#KEY} /run/secrets/KEY"
}

test_a_mounted_secret_is_kept_and_one_that_an_init_or_a_shell_keeps_is_reported() {
    make_secrets
    printf '\xef\xbb\xbf%s\r\n' "$OTHER" >other
    capture docker run --rm --network none --init -e KEY -v "$PWD/other:/run/secrets/OTHER:ro" \
        base sh -c 'harden-run --entrypoint --secret KEY --secret OTHER -- \
            harden-run --print-secret OTHER | md5sum'
    expect_equal "$(cat report)" "$(md5sum <<<"$OTHER")"
    expect_text errors "/run/secrets/OTHER was there already, and any user may read it"
    expect_text errors "process 1 (docker-init) still has KEY in its environment"
    expect_text errors "(sh) still has KEY in its environment"
    expect_equal "$(grep -c 'still has OTHER' errors)" 0
}

test_a_secret_that_is_missing_or_would_stay_in_sight_is_refused() {
    local arguments message
    make_secrets
    cp -r "$WORK/bare" root
    mkdir -p root/run/secrets/FOLDER
    echo "$KEY" | tee root/run/secrets/{FILE,OTHER,ROOTS} >/dev/null
    printf 'a\nb' >root/run/secrets/LINES
    : >root/run/secrets/BLANK
    chmod 600 root/run/secrets/ROOTS
    while IFS='|' read -r arguments message; do
        # shellcheck disable=SC2086
        EMPTY='' LONG=$(printf %65537s '') capture chroot root /harden-run $arguments
        expect_refusal 125 "$message"
    done <<END
--entrypoint --secret ABSENT /busybox|secret ABSENT: the variable is empty or not set
--entrypoint --secret EMPTY /busybox|secret EMPTY: the variable is empty or not set
--entrypoint --secret LONG /busybox|longer than 65536 bytes
--entrypoint --secret KEY=$KEY /busybox|never its value
--entrypoint --secret ../KEY /busybox|never its value
--entrypoint --secret $(token github) /busybox|never its value
--print-secret $(token github)|never its value
--entrypoint --secret KEY:$KEY /busybox|only :socket or :once can follow KEY
--entrypoint --secret KEY --secret KEY:once /busybox|KEY is given twice
--entrypoint --secret KEY /busybox echo --key=$KEY|its value is in word 3 of the command
--entrypoint --secret OTHER /busybox|the variable and /run/secrets/OTHER differ
--entrypoint --secret FILE:once /busybox|is a file already
--entrypoint --secret FOLDER /busybox|is not a file
--entrypoint --secret BLANK /busybox|is empty
--entrypoint --user 7:7 --secret ROOTS /busybox|as uid 7: cannot read /run/secrets/ROOTS
--secret KEY /busybox|--entrypoint is missing
--print-secret ABSENT|there is no /run/secrets/ABSENT
--print-secret KEY --entrypoint|does not go with --print-secret
--print-secret KEY OTHER|takes one name
--print-secret KEY --prefix Bearer|--prefix goes with --header
--print-secret KEY --header Authorization:|a header's name alone
--print-secret LINES --header Authorization|no header can carry
--header Authorization /busybox|goes with --print-secret
END
}

secrets_are_closed_to_a_server() {
    local grant
    install -d -o 1000 /run/secrets /run/secrets/pod
    plant /run/secrets/pod/own granted
    plant mounted "$KEY"
    plant note open
    ln -s "$PROJECT/mounted" /run/secrets/LINKED
    ln -s /run/secrets/OTHER "$USER_HOME/alias"
    local entered=("${AS_USER[@]}" "KEY=$KEY" "OTHER=$OTHER" harden-run --entrypoint --secret KEY
        --secret OTHER:socket --secret LINKED -- harden-run --backend "$1")
    for grant in /run /run/secrets{,/KEY,/OTHER,/LINKED} "$USER_HOME/alias" "$PROJECT/mounted"; do
        capture "${entered[@]}" --write "$grant" -- echo ran
        expect_refusal 125 "cannot grant $grant"
    done
    # shellcheck disable=SC2016
    capture "${entered[@]}" --read "$PROJECT" --read /run/secrets/pod --read "$HARDEN_RUN" -- \
        sh -c 'cat note /run/secrets/pod/own mounted; cat <&3
            for name in KEY OTHER LINKED; do "$0" --print-secret $name; echo $?; done' \
        "$HARDEN_RUN" 3<"$PROJECT/mounted"
    expect_equal "$(xargs <report)" "open granted 125 125 125"
    rm -r /run/secrets
}

test_no_grant_opens_a_secret_to_a_sandboxed_server() {
    make_secrets
    on_each_backend secrets_are_closed_to_a_server
}

run_tests "$@"
