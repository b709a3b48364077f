#!/usr/bin/env bash
# harden-run between a client and its server, on each back end: what passes through, and what ends.
# shellcheck disable=SC2016
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/sandboxes.sh
. "$ROOT/tests/containers/sandboxes.sh"

setup() {
    add_fixtures refuse-call scatter
}

# start_server BACKEND COMMAND...: as $LAUNCHER, once it has printed "ready". Its input stays open.
start_server() {
    rm -f input report && mkfifo input
    "${AS_USER[@]}" env --default-signal setsid harden-run --backend "$1" -- "${@:2}" \
        <>input >report 2>errors &
    LAUNCHER=$!
    wait_for grep -q ready report
}

wait_for_launcher() {
    status=0
    wait "$LAUNCHER" || status=$?
}

expect_nothing_left() {
    wait_for user_has_no_process
    expect_equal "$(find "$USER_HOME" -name scattered)" "" "temporary files"
}

check_streams() {
    head -c 300000 /dev/urandom >bytes
    capture sandboxed "$1" -- sh -c 'cat; echo complaint >&2; exit 42' <bytes
    expect_status 42
    cmp bytes report
    expect_equal "$(cat errors)" complaint
    capture sandboxed "$1" -- sh -c 'cat <&7' 7<bytes
    expect_text errors "Bad file descriptor"
    sandboxed "$1" -- true <&- >&- 2>&-
}

test_streams_and_status_pass_untouched() {
    on_each_backend check_streams
}

check_closed_output() {
    mkfifo input output
    "${AS_USER[@]}" harden-run --backend "$1" -- sh -c 'echo last; exec >&-; read -r _' \
        <>input >output &
    expect_equal "$(timeout 20 cat output && echo end)" "last"$'\n'"end"
    echo >input
    wait "$!"
}

test_the_client_sees_the_server_close_its_output() {
    on_each_backend check_closed_output
}

check_fatal_signals() {
    local name
    for name in TERM SEGV KILL PIPE; do
        # A shell cannot tell death by a signal from an exit with 128 and its number.
        expect_equal "$(perl -e 'system @ARGV; print $? & 127' "${AS_USER[@]}" env --default-signal \
            harden-run --backend "$1" -- sh -c "kill -$name \$\$")" "$(kill -l "$name")" "$name"
    done
}

test_a_signal_that_ends_the_server_ends_the_launcher() {
    on_each_backend check_fatal_signals
}

check_forwarding() {
    local name names=(HUP INT QUIT USR1 USR2 TERM WINCH)
    start_server "$1" sh -c 'for name; do trap "echo $name" "$name"; done
        echo ready; until read -r _; do :; done; exit 7' sh "${names[@]}"
    for name in "${names[@]}"; do
        kill "-$name" "$LAUNCHER"
        wait_for grep -q "$name" report
    done
    echo >input
    wait_for_launcher
    expect_status 7
    expect_equal "$(xargs <report)" "ready ${names[*]}"
}

test_each_signal_reaches_the_server_once() {
    on_each_backend check_forwarding
}

check_ending() {
    start_server "$1" scatter
    [ "$(user_processes | wc -l)" -ge 6 ] || fail "the server started nothing"
    [ -n "$(find "$USER_HOME" -name scattered)" ] || fail "the server wrote nothing"
    case $2 in
    exit) echo >input ;;
    launcher) kill -KILL "$LAUNCHER" ;;
    group) kill -KILL -- "-$LAUNCHER" ;;
    keeper) kill -KILL "$(ps -o pid= --ppid "$LAUNCHER" | xargs)" ;;
    esac
    wait_for_launcher
    expect_status "$3"
    [ "$2" != exit ] || user_has_no_process || fail "the launcher ended before the rest"
    expect_nothing_left
    # A process that keeps changing its pid can slip through a listing, but it holds the input open.
    wait_for input_has_no_reader
}

input_has_no_reader() {
    ! dd if=/dev/null of=input oflag=nonblock conv=nocreat
}

test_nothing_outlives_the_server() {
    on_each_backend check_ending exit 0
}

test_nothing_outlives_a_killed_launcher() {
    on_each_backend check_ending launcher 137
}

test_nothing_outlives_the_launchers_killed_group() {
    on_each_backend check_ending group 137
}

test_nothing_outlives_a_killed_keeper() {
    on_each_backend check_ending keeper 137
}

check_privileges() {
    start_server "$1" sh -c 'echo ready; read -r _' marked
    local server
    server=$(pgrep -xf 'sh -c .* marked')
    expect_equal "$(awk '/^Cap|^NoNewPrivs|^Seccomp:|^SigBlk/ {printf "%s ", $2 ~ /^0+$/ ? 0 : $2}' \
        "/proc/$server/status")" "0 0 0 0 0 0 1 2 " "blocked signals, capabilities, and seals"
    expect_equal "$(ps -o sid= -p "$server" | xargs)" "$server" session
    echo >input
    wait_for_launcher
}

test_a_root_server_has_no_privilege_and_a_session_of_its_own() {
    SANDBOX_UID=0
    on_each_backend check_privileges
}

check_limits() {
    plant ../harden.yaml \
        'servers: {s: {limits: {memory: 64M, processes: 500, open_files: 32, cpu_seconds: 9}}}'
    capture sandboxed "$1" --policy ../harden.yaml --server s -- bash -c \
        'for limit in d u n t; do ulimit -H$limit; done; ulimit -n 33 || echo fixed'
    expect_equal "$(xargs <report)" "65536 500 32 9 fixed"
}

test_limits_hold_and_cannot_be_raised() {
    on_each_backend check_limits
}

check_process_limit_is_honest() {
    plant ../harden.yaml 'servers: {s: {limits: {processes: 1}}}'
    capture sandboxed "$1" --policy ../harden.yaml --server s -- sh -c '(echo forked); exit'
    expect_equal "$(grep -c 'gap `process-limit`' errors)" "$(grep -c forked report)" warnings
    expect_equal "$(grep -c forked report)" "$((SANDBOX_UID == 0))" forks
}

test_a_limit_on_processes_holds_a_user() {
    on_each_backend check_process_limit_is_honest
}

test_a_limit_on_processes_warns_root() {
    SANDBOX_UID=0
    on_each_backend check_process_limit_is_honest
}

# chosen [COMMAND...]: the back end that `auto` takes beneath that command.
chosen() {
    capture as_user "$@" harden-run --canary -- true
    jq -r .backend report
}

test_auto_takes_the_strongest_that_works_and_never_runs_bare() {
    local no_bwrap=(unshare --user --map-current-user --keep-caps sh -c
        'echo 0 >/proc/sys/user/max_user_namespaces && exec setpriv --ambient-caps -all "$@"' sh)
    local no_landlock=(refuse-call 444)
    make_home
    expect_equal "$(chosen)" bwrap
    expect_equal "$(chosen "${no_bwrap[@]}")" landlock

    capture as_user "${no_bwrap[@]}" harden-run --backend bwrap -- echo started
    expect_status 125
    capture as_user "${no_bwrap[@]}" "${no_landlock[@]}" harden-run -- echo started
    expect_status 125
    expect_text errors "bwrap: "
    expect_text errors "landlock: "
    expect_equal "$(cat report)" ""
}

test_explain_finds_the_back_end_for_a_client_that_ignores_its_children() {
    make_home
    capture as_user env --ignore-signal=CHLD harden-run --explain -- true
    expect_equal "$(jq -r .backend report)" bwrap
}

run_tests "$@"
