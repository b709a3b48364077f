#!/usr/bin/env bash
# --all beside `docker inspect` of the same 50 containers, and then on up to 500 that are made by
# hand, with 20 processes each.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/containers/lib.sh"
# shellcheck source=tests/containers/tasks.sh
. "$ROOT/tests/containers/tasks.sh"
set -e

beside_docker() {
    local number round client commands=("mcpaudit --all --fail-on never")
    start_docker
    import_image base rootfs
    for number in {1..50}; do
        start "agent-$number" --network bridge -u agent -e "API_TOKEN=$(token plain)"
    done
    while read -r client; do
        commands+=("$client inspect $(echo agent-{1..50})")
    done < <(which -a docker | xargs realpath | sort -u)
    # In turns, so that a change in the machine's load falls on all alike.
    for round in {1..5}; do
        hyperfine -N --warmup 1 --runs 2 --export-json "$round.json" "${commands[@]}" >/dev/null 2>&1
    done
    jq -rs '[.[].results[]] | group_by(.command)
        | map({command: .[0].command[:34], ms: ([.[].times[]] | sort | .[length / 2] * 1000)})
        | (.[] | select(.command | startswith("mcpaudit")).ms) as $audit
        | .[] | [.command, .ms, $audit / .ms] | @tsv' ./*.json |
        awk -F '\t' '{printf "%-36s median %5.0f ms   audit / this: %.2f\n", $1, $2, $3}'
    stop_engines
}

at_scale() {
    local count made=0 format
    variables=("API_TOKEN=$(token plain)")
    for count in 50 250 500; do
        while [ "$made" -lt "$count" ]; do
            # shellcheck disable=SC2016
            isolate sh -c 'for _ in $(seq 19); do sleep 1000 & done; wait'
            write_bundle default "c$((made += 1))" "$first"
        done
        for format in text json; do
            command time -f "$count containers, $format: %e s, CPU %U + %S s, largest process %M KiB" \
                mcpaudit --all --fail-on never -f "$format" >report
        done
        expect_equal "$(jq '.targets | length' report)" "$count"
    done
}

trap stop_engines EXIT
make_rootfs rootfs
[ "$#" -gt 0 ] || set -- beside_docker at_scale
for part in "$@"; do
    "$part"
done
