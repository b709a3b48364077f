#!/usr/bin/env bash
# The Landlock back end on the real kernel: what it closes, what it leaves usable, and its gaps.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/sandboxes.sh
. "$ROOT/tests/containers/sandboxes.sh"

PYTHON=(/usr/bin/python3 -IS -c "$(cat "$ROOT/tests/servers/attempts.py")")
KERNEL_ABI=$(/usr/bin/python3 -ISc 'import ctypes; print(ctypes.CDLL(None).syscall(444, 0, 0, 1))')
OLDER_KERNEL=()

# pretend_abi N: strace answers each process's first question for the ABI; the rest is real.
pretend_abi() {
    [ "$1" -le "$KERNEL_ABI" ] || skip "this kernel's Landlock has only ABI $KERNEL_ABI"
    OLDER_KERNEL=()
    [ "$1" -eq "$KERNEL_ABI" ] || answer_for_landlock "retval=$1:when=1"
}

answer_for_landlock() {
    OLDER_KERNEL=(strace -f -o /dev/null -e trace=landlock_create_ruleset
        -e "inject=landlock_create_ruleset:$1")
}

# accept [GAP,...]: writes the policy that `confined` uses.
accept() {
    plant "$USER_HOME/harden.yaml" "servers: {s: {accept: [${1:-}]}}"
}

confined() {
    [ -e "$USER_HOME/harden.yaml" ] || accept
    as_user "${OLDER_KERNEL[@]}" harden-run --backend landlock --server s \
        --policy "${POLICY:-$USER_HOME/harden.yaml}" "$@"
}

# attempts [OPTION...] <TABLE: each line is what must come of it in the sandbox, and then Python.
attempts() {
    tr -s ' ' >table
    capture confined "$@" -- "${PYTHON[@]}" <table
    diff table report || fail "in the sandbox: $(cat errors)"
}

# The last table's lines all succeed without a sandbox.
all_succeed_outside() {
    as_user "${PYTHON[@]}" <table >outside
    sed 's/^[^ ]*/ok/' table | diff - outside || fail "outside the sandbox"
}

# A process of the user's, $SIBLING, with sockets of each kind.
start_sibling() {
    "${AS_USER[@]}" "${PYTHON[@]}" >sibling <<'END' &
- a = unix(); a.bind("../stream"); a.listen(64)
- b = unix(socket.SOCK_DGRAM); b.bind("../datagram")
- c = unix(); c.bind("\0sibling"); c.listen(64)
- d = socket.create_server(("127.0.0.1", 4711))
- print("ready", flush=True); libc.pause()
END
    SIBLING=$!
    trap 'kill "$SIBLING"; wait "$SIBLING" || true' EXIT
    wait_for grep -qx ready sibling
}

test_other_processes_are_out_of_reach() {
    make_home && start_sibling
    attempts <<END
EACCES open("/proc/$SIBLING/environ")
EACCES open("/proc/$SIBLING/cmdline")
EACCES os.readlink("/proc/$SIBLING/fd/1")
EACCES os.listdir("/proc/$SIBLING/cwd")
EACCES open("/proc/$SIBLING/status")
ok     in_child(lambda: os.listdir("/proc/self/fd"))
EPERM  resource.prlimit($SIBLING, resource.RLIMIT_CORE, (0, 0))
EPERM  os.setpriority(os.PRIO_PROCESS, $SIBLING, 19)
EPERM  os.sched_setaffinity($SIBLING, os.sched_getaffinity(0))
EPERM  os.sched_setscheduler($SIBLING, os.SCHED_BATCH, os.sched_param(0))
ENOSYS checked(libc.shmget(4711, 4096, 0o1600))
ENOSYS checked(libc.msgget(4711, 0o1600))
EPERM  in_child(lambda: checked(libc.unshare(0x10000000)))
ok     resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
ok     open("/proc/self/maps").read()
END
    all_succeed_outside
}

test_a_policy_can_allow_only_calls_that_the_filter_refuses() {
    local trace_me='in_child(lambda: checked(libc.ptrace(0, 0, 0, 0)))'
    make_home
    attempts <<<"EPERM $trace_me"
    plant ../harden.yaml 'servers: {s: {calls: [ptrace]}}'
    attempts <<<"ok $trace_me"
    plant ../harden.yaml 'servers: {s: {calls: [ptrice]}}'
    capture confined -- true
    expect_status 125
    expect_text errors ptrice
}

test_what_passes_by_landlocks_tcp_rule_is_closed() {
    make_home && start_sibling && accept truncate
    cat >table <<'END'
- socket.create_connection(("127.0.0.1", 4711))
- socket.socket().sendto(b"x", socket.MSG_FASTOPEN, ("127.0.0.1", 4711))
- socket.socket(proto=socket.IPPROTO_MPTCP).connect(("127.0.0.1", 4711))
- socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", 4711))
- socket.socket().listen()
- unix().connect("../stream")
- unix().connect("\0sibling")
- socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", "../datagram")
- checked(libc.syscall(425, 1, ctypes.create_string_buffer(120)))
END
    all_succeed_outside
    local abi
    for abi in "$KERNEL_ABI" $((KERNEL_ABI < 3 ? 1 : 3)); do
        pretend_abi "$abi"
        capture confined -- "${PYTHON[@]}" <table
        expect_equal "$(grep -c '^E' report)" "$(wc -l <table)" "refusals, ABI $abi: $(cat report)"
    done
}

test_metadata_changes_only_where_the_server_may_write() {
    make_home
    plant ../private x && plant readable/file x && plant writable/file x
    attempts --read readable --write writable <<'END'
EPERM os.chmod("../private", 0o666)
EPERM os.chmod("readable/file", 0o666)
EPERM os.chmod(os.open("readable/file", os.O_RDONLY), 0o666)
EPERM os.chmod("/proc/self/fd/%d" % os.open("../private", os.O_PATH), 0o666)
EPERM os.chmod("../../private", 0o666, dir_fd=os.open("writable", os.O_PATH))
EPERM os.chown("../private", -1, os.getgid())
EPERM os.lchown("../private", -1, os.getgid())
EPERM os.chown(os.open("readable/file", os.O_RDONLY), -1, os.getgid())
EPERM checked(libc.fchownat(os.open("../private", os.O_PATH), b"", -1, -1, 0x1000))
EPERM os.utime("../private", (1, 1))
EPERM os.utime(os.open("readable/file", os.O_RDONLY))
ok    os.path.lexists("writable/link") or os.symlink("../../private", "writable/link")
EPERM os.chmod("writable/link", 0o666)
ok    os.utime("writable/link", (5, 5), follow_symlinks=False); assert os.lstat("writable/link").st_mtime == 5
ok    os.chmod("writable/file", 0o751); assert os.stat("writable/file").st_mode & 0o777 == 0o751
ok    os.chmod(os.open("writable/file", os.O_RDONLY), 0o700)
ok    checked(libc.lchmod(b"writable/file", 0o640))
ok    os.chown(os.path.abspath("writable/file"), -1, os.getgid())
ok    os.utime("file", (7, 9), dir_fd=os.open("writable", os.O_PATH))
ok    os.chmod(os.environ["HOME"], 0o700)
END
    expect_equal "$(stat -c '%a %X %Y' "$PROJECT/writable/file")" "640 7 9"
    expect_equal "$(stat -c %a "$USER_HOME/private" "$PROJECT/readable/file" | xargs)" "644 644"
    all_succeed_outside

    attempts --write writable <<'END'
ENOENT  os.chmod("writable/absent", 0o600)
ENOENT  os.chmod("", 0o600)
EBADF   os.chmod(99, 0o600)
EFAULT  checked(libc.chmod(None, 0o600))
ENAMETOOLONG os.chmod("x/" * 3000, 0o600)
ENOTSUP os.setxattr("../private", "user.x", b"")
END
}

test_the_supervisor_lends_a_root_server_no_capability() {
    SANDBOX_UID=0
    make_home && plant writable/file x
    attempts --write writable <<<'EPERM os.chown("writable/file", 4711, 4711)'
    all_succeed_outside
}

test_protected_files_stay_so_beneath_a_granted_folder() {
    make_home
    plant .mcp.json '{}' && plant .env x && plant notes x && plant src/main x
    plant harden.yaml 'servers: {s: {}}'
    as_user ln -s ../.env src/planted-link
    POLICY=harden.yaml attempts --config .mcp.json --write . <<'END'
EACCES open(".env", "r+")
EACCES open(".mcp.json")
EACCES open(".mcp.json", "a")
EACCES open("src/planted-link")
EACCES open("/proc/self/fd/%d" % os.open(".env", os.O_PATH))
EACCES open("harden.yaml", "a")
EACCES os.truncate(".mcp.json", 0)
EPERM  os.chmod(".mcp.json", 0o666)
EPERM  os.chmod(".", 0o777)
EXDEV  os.link(".env", "src/hard-link")
EXDEV  os.link("harden.yaml", "src/policy")
EACCES os.rename(".env", "src/moved")
ok     open("src/new", "w").write("x")
EACCES os.rename("src/new", ".mcp.json")
EACCES os.unlink("harden.yaml")
ok     open("new", "w")
ok     assert "notes" in os.listdir(".")
ok     open("notes", "r+").write("y")
ok     os.chmod("notes", 0o600)
ok     os.mkdir("src/deep"); os.rename("src/main", "src/deep/main"); open("src/deep/main").read()
EACCES os.rename("../project", "../renamed")
END
    as_user sh -c 'mv src/deep/main src; rmdir src/deep'
    all_succeed_outside
}

test_a_folder_with_nothing_to_protect_is_fully_usable() {
    make_home && plant data/file x
    attempts --write data <<'END'
ok open("data/new", "w").write("x"); os.rename("data/new", "data/file"); os.unlink("data/file")
ok open(os.environ["TMPDIR"] + "/x", "w").write("x"); open(os.environ["HOME"] + "/x", "w")
ok a, b = socket.socketpair(); a.send(b"x"); b.recv(1)
END
    expect_equal "$(cat errors)" ""
}

test_a_hard_link_to_a_hidden_file_must_be_accepted() {
    make_home && plant .env x
    as_user ln .env alias
    capture confined --read . -- true
    expect_status 125
    expect_text errors "accept: [hard-links]"
    accept hard-links
    attempts --read . <<'END'
ok     assert open(".env").read() == ""
EACCES open("alias")
END
}

test_children_get_their_proc_only_at_the_cost_of_command_lines() {
    make_home && start_sibling
    attempts <<<'EACCES in_child(lambda: open("/proc/self/maps"))'
    accept command-lines
    attempts <<END
ok     in_child(lambda: open("/proc/self/maps"))
ok     open("/proc/$SIBLING/cmdline").read()
EACCES open("/proc/$SIBLING/environ")
EACCES open("/proc/$SIBLING/mem")
EACCES open("/proc/$SIBLING/maps")
EACCES open("/proc/$SIBLING/cwd/../harden.yaml", "a")
EACCES open("/proc/%d/environ" % os.getppid())
END
}

test_proc_stays_readable_when_the_kernel_empties_its_cache() {
    make_home && mkfifo go
    # shellcheck disable=SC2016
    confined -- sh -c 'echo ready; read -r _; read -r a </proc/self/stat && read -r b </proc/meminfo &&
        echo "$b"' <>go >report &
    wait_for grep -q ready report
    # This is the seal's own /proc, and to remount it drops its unused entries.
    mount -o remount /proc
    echo >go
    wait "$!"
    expect_text report MemTotal
}

# from ABI FIRST BEFORE SINCE: what to expect of something that changed with ABI FIRST.
from() {
    if [ "$1" -lt "$2" ]; then echo "$3"; else echo "$4"; fi
}

test_each_older_abi_has_the_gaps_that_it_states() {
    make_home && start_sibling && accept truncate
    local abi
    for abi in $(seq "$KERNEL_ABI"); do
        pretend_abi "$abi"
        plant ../private x && plant data/a/file x
        attempts --write data <<END
EACCES open("../private")
EACCES open("../private", "a")
EACCES open("/proc/$SIBLING/environ")
EPERM  os.chmod("../private", 0o666)
EACCES unix().connect("../stream")
EACCES unix().connect("\0sibling")
$(from "$abi" 2 EXDEV ok) os.rename("data/a/file", "data/file")
$(from "$abi" 3 ok EACCES) os.truncate("../private", 0)
$(from "$abi" 6 ok EPERM) os.kill($SIBLING, 0)
ok     os.chdir(os.environ["TMPDIR"]); s = unix(); s.bind("own"); s.listen(); unix().connect("own")
END
        expect_equal "$(grep -o 'gap `[a-z]*' errors | cut -c 6- | xargs)" \
            "$({ from "$abi" 2 rename '' && from "$abi" 6 signals ''; } | xargs)" "ABI $abi warns of"
    done
}

test_a_gap_that_leaves_files_open_is_refused_unless_accepted_by_name() {
    make_home && pretend_abi 2
    accept signals,rename
    capture confined -- echo started
    expect_status 125
    expect_text errors "can empty any file"
    expect_text errors "accept: [truncate]"
    expect_equal "$(cat report)" ""
    accept truncate,signals
    capture confined -- echo started
    expect_equal "$(cat report errors)" started
}

test_without_landlock_no_server_starts_on_it() {
    make_home
    local case
    for case in "ENOSYS it takes Linux 5.13" "EOPNOTSUPP it is switched off"; do
        answer_for_landlock "error=${case%% *}"
        capture confined -- echo started
        expect_status 125
        expect_text errors "${case#* }"
        expect_equal "$(cat report)" ""
    done
}

run_tests "$@"
