# shellcheck shell=bash
# Shared by the container tests. A test file sources this, defines functions named test_*, and
# ends with `run_tests "$@"`. Run one under the seal, with optional name patterns:
#
#     ci/sealed tests/containers/test_mounts.sh [PATTERN...]
#
# BUILD names the build folder (pass it with SEALED_KEEP=BUILD); the default is build-test.
set -uo pipefail

if ! tr '\0' ' ' </proc/1/cmdline | grep -q 'sealed --inside'; then
    echo "run me under ci/sealed" >&2
    exit 2
fi

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=$(realpath "${BUILD:-$ROOT/build-test}")
PATH=$BUILD/bin:$PATH
# To record each allocation's whole stack is a tenth of an audit's time. Raise it to chase a leak.
export ASAN_OPTIONS=${ASAN_OPTIONS:-malloc_context_size=3}
# On the seal's own /run, so that it is gone whatever happens.
WORK=$(mktemp -d /run/work.XXXXXX)
chmod 755 "$WORK"
cd "$WORK" || exit 2

# These two are linted on their own. To follow them from every test file takes many seconds.
# shellcheck source=/dev/null
. "$ROOT/tests/containers/engines.sh"
# shellcheck source=/dev/null
. "$ROOT/tests/containers/images.sh"

# Ends the test that is running.
fail() {
    echo "FAILED: $*" >&2
    exit 1
}

skip() {
    echo "$*"
    exit 77
}

# For a costly test of a rare case.
slow() {
    [ -z "${SKIP_SLOW:-}" ] || skip "it is slow; ci/test --all runs it"
}

# wait_for COMMAND...: until it succeeds, for at most 60 s.
wait_for() {
    local deadline=$((SECONDS + 60))
    while [ "$SECONDS" -le "$deadline" ]; do
        "$@" >/dev/null 2>&1 && return
        sleep 0.05
    done
    fail "timed out waiting for: $*"
}

# has_ended NAME: no process of that name is left, but for zombies.
has_ended() {
    ! pgrep -x "$1" -r R,S,D
}

# capture COMMAND...: leaves its output in ./report and ./errors, and its exit status in $status.
capture() {
    status=0
    "$@" >report 2>errors || status=$?
    if grep -q -e 'Sanitizer' -e 'runtime error' errors; then fail "$(cat errors)"; fi
    if grep -q "$TOKEN_MARK" report errors; then fail "a secret's value is in the output"; fi
}

# audit ARG...: an audit that must finish, with the JSON report in ./report.
audit() {
    capture mcpaudit -f json "$@"
    [ "$status" -le 1 ] || fail "mcpaudit $* gave status $status: $(cat errors)"
}

# expect STATUS RULE [TEXT]: the worst result of RULE has that status, and one such result has
# TEXT in "severity subject basis message".
expect() {
    local results
    results=$(jq -r --arg rule "$2" '[.targets[0].results[] | select(.rule == $rule)]
        | group_by(.status) | min_by(.[0].status as $status
            | ["fail", "unknown", "waived", "pass", "not-applicable"] | index($status))
        | .[]? | "\(.status) \(.severity) \(.subject) \(.basis) \(.message)"' report)
    [[ $results == "$1 "* && $results == *"${3:-}"* ]] ||
        fail "expected $2 to be $1 ${3:+with \"$3\"}, got: ${results:-no result}"
}

expect_status() {
    [ "$status" -eq "$1" ] || fail "expected exit status $1, got $status: $(cat errors)"
}

# expect_text FILE TEXT
expect_text() {
    grep -qF -- "$2" "$1" || fail "expected \"$2\" in $1, which has: $(head -c 3000 "$1")"
}

# expect_equal ACTUAL EXPECTED [WHAT]
expect_equal() {
    [ "$1" = "$2" ] || fail "${3:-value}: expected \"${2:0:2000}\", got \"${1:0:2000}\""
}

# query TARGET SQL [OPTION...]: the rows, with tabs between values.
query() {
    mcpaudit -f json --query "$2" "${@:3}" "$1" | jq -r '.[] | map(. // "NULL") | @tsv'
}

run_tests() {
    local passed=0 failed=0 skipped=0 name result began
    trap stop_engines EXIT
    set -e
    if declare -F setup >/dev/null; then setup; fi
    set +e
    for name in $(compgen -A function test_); do
        [ "$#" -eq 0 ] || grep -qF -f <(printf '%s\n' "$@") <<<"$name" || continue
        mkdir "$name"
        began=$SECONDS
        (
            set -e
            cd "$name"
            "$name"
        ) >"$name.log" 2>&1 </dev/null
        result=$?
        remove_containers
        case $result in
        0) passed=$((passed + 1)) && echo "ok      $name ($((SECONDS - began)) s)" ;;
        77) skipped=$((skipped + 1)) && echo "skipped $name: $(tail -n 1 "$name.log")" ;;
        *) failed=$((failed + 1)) && echo "FAILED  $name" && tail -n 30 "$name.log" ;;
        esac
    done
    echo "$(basename "$0" .sh): $passed passed, $failed failed, $skipped skipped"
    [ "$failed" -eq 0 ]
}
