#!/usr/bin/env bash
# The systemd service and timer, as they are installed.
# shellcheck source=tests/containers/reporting.sh
. "$(dirname "$0")/reporting.sh"

UNITS=$WORK/prefix/lib/systemd/system

setup() {
    cmake --install "$BUILD" --component systemd --prefix "$WORK/prefix" >/dev/null
    ln -s "$BUILD/bin" "$WORK/prefix/bin"
}

setting() {
    sed -n "s/^$1=//p" "$UNITS/mcpaudit.service"
}

# calls NAME...: with systemd's groups spelled out.
calls() {
    local name members
    for name in "$@"; do
        if [[ $name == @* ]]; then
            mapfile -t members < <(systemd-analyze syscall-filter "$name" | awk '/^ +[^ #]/ { print $1 }')
            calls "${members[@]}"
        else
            echo "$name"
        fi
    done
}

# as_the_service COMMAND...: with its capabilities, its filter, and mounts that it cannot write to.
as_the_service() {
    local allowed denied capabilities
    read -ra allowed < <(setting SystemCallFilter | grep -v '^~')
    read -ra denied < <(setting SystemCallFilter | sed -n 's/^~//p')
    comm -23 <(calls "${allowed[@]}" | sort -u) <(calls "${denied[@]}" | sort -u) >allowed
    capabilities=$(setting CapabilityBoundingSet | tr '[:upper:] ' '[:lower:],' | sed 's/cap_/+/g')
    # shellcheck disable=SC2016
    ASAN_OPTIONS=detect_leaks=0 unshare --mount sh -ec '
        mount --bind "$PWD" "$PWD" && cd "$PWD"
        mount --bind /proc/sys /proc/sys
        for point in / /run /proc/sys /sys; do mount -o remount,bind,ro "$point"; done
        exec "$@"' - setpriv --no-new-privs --bounding-set "-all,$capabilities" --inh-caps -all \
        /usr/bin/python3 "$ROOT/tests/servers/only_calls.py" allowed "$@"
}

test_systemd_accepts_the_units_and_finds_the_service_hardened() {
    expect_equal "$(systemd-analyze verify --recursive-errors=no "$UNITS"/mcpaudit.{service,timer} 2>&1)" ""
    systemd-analyze security --offline=true --threshold=40 "$UNITS/mcpaudit.service"
}

test_the_service_finds_what_root_finds() {
    slow
    local command results='[.targets[] | {name, incomplete, paths, results: .results | map(del(.change, .first_seen))}]'
    start_docker
    make_base_image
    start plain --network bridge -e "GITHUB_TOKEN=$(token github)" -v /run/docker.sock:/run/docker.sock
    start user --user 1000 --cap-drop ALL --memory 64m -e "ANTHROPIC_API_KEY=$(token anthropic)"
    start shared --user 2000 --ipc host --uts host --cgroupns host -v "$WORK/base/root:/data"
    audit --all
    mv report root.json
    expect_json '[.targets[].name]' '["plain","shared","user"]' root.json

    read -ra command < <(setting ExecStart | sed 's/ [$].*//')
    capture as_the_service "${command[@]}"
    expect_status 1
    diff <(jq "$results" root.json) <(jq "$results" report.json)
    expect_text mcpaudit.prom "mcpaudit_targets_failed 0"
    if as_the_service chown 0 allowed; then fail "the filter is not in force"; fi
}

run_tests "$@"
