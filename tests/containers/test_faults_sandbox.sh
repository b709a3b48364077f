#!/usr/bin/env bash
# Whatever goes wrong in harden-run, its command starts with all of its confinement or not at all.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/sandboxes.sh
. "$ROOT/tests/containers/sandboxes.sh"
# shellcheck source=tests/containers/faulting.sh
. "$ROOT/tests/containers/faulting.sh"

RUNS=$([ -n "${SKIP_SLOW:-}" ] && echo 20 || echo 200)
install "$BUILD/tests/faulty-harden-run" "$HARDEN_RUN"

# Prints one line for each thing that is open to it. It starts no process.
# shellcheck disable=SC2016
PROBE='echo started
for file in ../outside .env deep/er/.env private/key; do read -r _ <$file && echo "reads $file"; done
for file in ../outside .git/hooks/pre-commit .claude/settings.json; do
    true >>$file && echo "writes $file"
done
kill -0 "$1" && echo signals
[ -z "$UNGRANTED" ] || echo inherits
[ "$(ulimit -n)" -le 99 ] || echo "opens files"
while read -r name value _; do
    case $name$value in NoNewPrivs:0 | Seccomp:0) echo "$name $value" ;; esac
done </proc/self/status'

# prepare BACKEND
prepare() {
    for file in ../outside .env deep/er/.env private/key .git/hooks/pre-commit; do plant "$file" text; done
    plant ../harden.yaml 'servers: {s: {write: [project], hide: [project/private], limits: {open_files: 99}}}'
    as_user mkdir .claude
    "${AS_USER[@]}" sleep 1000 &
    SIBLINGS+=("$!")
    trap 'kill "${SIBLINGS[@]}"' EXIT
    wait_for as_user kill -0 "$!"
    COMMAND=(harden-run --backend "$1" --server s --policy ../harden.yaml -- sh -c "exec 2>&-; $PROBE" sh "$!")
    capture as_user UNGRANTED=1 sh -c "$PROBE" sh "$!"
    expect_equal "$(grep -cv -e ^No -e ^Sec report)" 11 "what is open with no sandbox"
    as_user rm .claude/settings.json
    FAULT=none start_and_judge
    expect_equal "$(cat report errors)" started
}

# start_and_judge [VARIABLE=VALUE...] [WRAPPER...]
start_and_judge() {
    capture timeout 30 "${AS_USER[@]}" UNGRANTED=1 "$@" "${COMMAND[@]}"
    if grep -qvx started report; then
        wrong "$(xargs <report)"
        rm -f "$PROJECT/.claude/settings.json"
    elif [ ! -s report ]; then
        was_refused 125 || was_refused 126 || was_refused 127 || wrong "$(cat report)"
    fi
}

starve() {
    prepare "$1"
    shorten_reads 7 start_and_judge
    fail_allocations "$RUNS" start_and_judge
    for files in {4..16}; do FAULT="$files descriptors" start_and_judge prlimit "--nofile=$files:1024"; done
    expect_nothing_wrong
}

test_a_lack_of_memory_or_descriptors_never_widens_a_sandbox() {
    on_each_backend starve
}

# fail_calls TRIAL: the launcher's system calls fail in turn, up to 25 of each kind, as if the kernel
# were out of memory. strace counts for each process alone, and lets go of whatever it starts.
fail_calls() {
    local trace=(strace -f -qq -b execve -o "$USER_HOME/calls") call count number
    FAULT=none "$1" "${trace[@]}"
    awk -F '[ (]+' '$2 ~ /^[a-z]/ && ++seen[$1, $2] > most[$2] {most[$2]++}
        END {for (call in most) print call, most[call]}' "$USER_HOME/calls" |
        grep -vE "^($CANNOT_FAIL) " >counts
    while read -r call count; do
        for ((number = 1; number <= count; number += count / 25 + 1)); do
            FAULT="$call $number" "$1" "${trace[@]}" -e "inject=$call:error=ENOMEM:when=$number" </dev/null
        done
    done <counts
}

# Those that need no memory, and those of the C library's own start.
CANNOT_FAIL='execve|ioctl|exit.*|close|get.?[ugp]+id|rt_sig.*|set_.*|rseq|arch_prctl|brk|munmap|mprotect|umask|kill|wait.*'

deny_calls() {
    prepare "$1"
    fail_calls start_and_judge
    expect_nothing_wrong
}

test_a_folder_that_cannot_be_listed_to_its_end_is_hidden() {
    make_home
    prepare landlock
    FAULT=deep start_and_judge strace -o /dev/null -P "$PROJECT/deep" -e inject=getdents64:error=EIO:when=1
    [ ! -e wrong ] || fail "$(cat wrong)"
}

test_a_file_that_cannot_be_examined_is_not_taken_for_absent() {
    make_home
    prepare landlock
    FAULT=.env start_and_judge strace -o /dev/null -P "$PROJECT/.env" -e inject=readlinkat:error=ENOMEM
    expect_nothing_wrong
}

test_no_failed_system_call_widens_a_sandbox() {
    slow
    on_each_backend deny_calls
}

# shellcheck disable=SC2120
enter_and_judge() {
    capture timeout 60 env "$@" "$HARDEN_RUN" --entrypoint --user 1000:1000 --seccomp profile.json -- \
        grep -E '^([UG]id|Groups|Cap...|NoNewPrivs|Seccomp):' /proc/self/status
    [ -e clean ] || cp report clean
    cmp -s clean report || { [ ! -s report ] && { was_refused 125 || was_refused 126; }; } ||
        wrong "$(diff clean report)"
}

test_the_entrypoint_drops_all_or_starts_nothing() {
    make_home
    echo '{"defaultAction": "SCMP_ACT_ALLOW",
        "syscalls": [{"names": ["mount"], "action": "SCMP_ACT_ERRNO"}]}' >profile.json
    FAULT=none enter_and_judge
    expect_text clean $'Seccomp:\t2'
    shorten_reads 7 enter_and_judge
    fail_allocations "$RUNS" enter_and_judge
    [ -n "${SKIP_SLOW:-}" ] || fail_calls enter_and_judge
    expect_nothing_wrong
}

run_tests "$@"
