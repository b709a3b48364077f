#!/usr/bin/env bash
# Whatever goes wrong around an audit, it gives the clean run's result, or status 2 and a message.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/faulting.sh
. "$ROOT/tests/containers/faulting.sh"

FILES=("$WORK/compose.yaml" "$WORK/Dockerfile" "$WORK/mcp.json")

setup() {
    printf '%s\n' 'services:' '  agent:' '    image: base' '    user: root' '    privileged: true' \
        "    environment: [GITHUB_TOKEN=$(token github)]" >compose.yaml
    printf '%s\n' 'FROM scratch' "ENV GITHUB_TOKEN=$(token github)" 'CMD ["sh"]' >Dockerfile
    jq -n --arg token "$(token github)" \
        '{mcpServers: {a: {command: "npx", args: ["a"], env: {GITHUB_TOKEN: $token}}}}' >mcp.json
    mkdir -p base/bin base/root
    cp /bin/busybox base/bin/sleep
    echo "GITHUB_TOKEN=$(token github)" >base/root/.env
    start_docker && import_image base base || return
    # The tests share one container, so it is removed at the end and not after each.
    ENGINE_PID=$DOCKER_PID DOCKER_PID=
    trap 'DOCKER_PID=$ENGINE_PID; stop_engines' EXIT
    start agent -e "GITHUB_TOKEN=$(token github)" --cap-add SYS_ADMIN -v "$WORK/base:/work" \
        --security-opt seccomp=unconfined --sysctl net.ipv4.ip_forward=1
    export SOURCE_DATE_EPOCH=1700000000
}

# attempt [VARIABLE=VALUE...]: audits "${targets[@]}".
attempt() {
    capture timeout 120 env "$@" mcpaudit -f json "${targets[@]}"
}

# remember TARGET...: the clean run.
remember() {
    targets=("$@")
    attempt
    expect_status 1
    findings >clean.findings
    mv report clean
}

is_clean() {
    [ "$status" -eq 1 ] && { cmp -s report clean || findings | cmp -s - clean.findings; }
}

# audit_and_judge [VARIABLE=VALUE...]
# shellcheck disable=SC2120
audit_and_judge() {
    attempt "$@"
    is_clean || { was_refused && jq empty report; } ||
        wrong "${targets[*]}" "$(findings | diff clean.findings - | head -c 600)"
}

test_a_failed_allocation_costs_no_finding_in_a_file() {
    remember "${FILES[@]}"
    fail_allocations 20 audit_and_judge
    expect_nothing_wrong
}

test_a_failed_allocation_costs_no_finding_in_any_target() {
    slow
    for target in "${FILES[@]}" agent image:base --all; do
        remember "$target"
        fail_allocations 100 audit_and_judge
    done
    expect_nothing_wrong
}

test_short_and_interrupted_reads_change_nothing() {
    mcpaudit -f snapshot agent >saved.snapshot || true
    for target in "${FILES[@]}" agent --all image:base ./saved.snapshot; do
        local size=7
        [[ $target != image:* && $target != *.snapshot ]] || size=509
        remember "$target"
        shorten_reads "$size" attempt
        is_clean || fail "$target: $(cat errors) $(findings | diff clean.findings -)"
    done
}

test_a_full_disk_leaves_the_earlier_report_in_every_format() {
    mkdir disk
    mount -t tmpfs -o size="$(getconf PAGESIZE)" tmpfs disk
    for ending in txt json html sarif md xml prom snapshot; do
        echo earlier >"disk/report.$ending"
        capture mcpaudit -o "disk/report.$ending" "${FILES[0]}"
        expect_status 2
        expect_text errors "no space left on device"
        expect_equal "$(cat disk/*)" earlier
        rm "disk/report.$ending"
        expect_equal "$(ls -A disk)" ""
    done
    for format in text json html sarif markdown junit prometheus snapshot; do
        status=0
        mcpaudit -f "$format" "${FILES[0]}" >/dev/full 2>errors || status=$?
        expect_status 2
        expect_text errors "no space left on device"
    done
}

test_a_disk_that_is_found_full_at_the_end_leaves_the_earlier_report() {
    echo earlier >report.json
    capture strace -o /dev/null -e inject=fdatasync:error=ENOSPC mcpaudit -o report.json "${FILES[0]}"
    expect_status 2
    expect_text errors "no space left on device"
    expect_equal "$(cat report.json*)" earlier
}

# spoil TARGET PATH_PATTERN FAULT...
spoil() {
    echo . none >fault
    remember "$1"
    for fault in "${@:3}"; do
        echo "$2 $fault" >fault
        rm -f spoilt
        FAULT="$2 $fault" audit_and_judge
        [ -e spoilt ] || fail "$1 got no answer for $2 with the fault $fault"
        [ "$fault" != slow ] || is_clean || fail "$1 did not wait for $2: $(cat errors)"
    done
}

# spoil_each_request FAULT...
spoil_each_request() {
    spoil agent /containers/.+/json "$@"
    spoil image:base /images/.+/json "$@"
    spoil image:base /images/.+/get "$@"
    spoil --all /containers/json "$@"
    spoil --all /containers/.+/json "$@"
}

test_an_engine_that_answers_slowly_or_wrongly_never_gives_a_pass() {
    start_mock wrong
    spoil_each_request slow null cut endless
    expect_nothing_wrong
}

test_rarer_wrong_answers_never_give_a_pass() {
    slow
    start_mock rarer
    spoil_each_request closed not-http refused empty object numbers deep half huge
    expect_nothing_wrong
}

test_a_field_of_the_wrong_type_costs_no_finding() {
    start_mock types
    spoil agent /containers/.+/json "retyped "{State.Pid,Config.Env.0,HostConfig.{SecurityOpt,Sysctls}}
    spoil image:base /images/.+/json "retyped "{Id,Config}
    spoil --all /containers/json "retyped 0".{Id,Names}
    expect_nothing_wrong
}

test_an_engine_that_never_answers_is_given_up() {
    slow
    start_mock silent
    spoil agent /containers/.+/json silent
    spoil image:base /images/.+/json silent
    spoil --all /containers/json silent
    expect_nothing_wrong
}

run_tests "$@"
