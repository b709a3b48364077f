#!/usr/bin/env bash
# The measurements of `ci/bench fix`.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/containers/lib.sh"
set -e

# services COUNT
services() {
    local i
    echo 'services:'
    for i in $(seq "$1"); do
        printf '%s\n' "  s$i:" '    image: agent:1' "    ports: [\"$((8000 + i)):8000\"]"
    done
}

make_inputs() {
    mkdir small large
    services 2 >small/compose.yaml
    printf '%s\n' 'FROM node:22' 'COPY . /app' 'CMD ["node", "/app"]' >small/Dockerfile
    jq -n '{mcpServers: {notes: {command: "node", args: ["notes.js"]}}}' >small/.mcp.json
    services 200 >large/compose.yaml
}

# compare FOLDER ROUNDS: in turns, so that a change in the machine's load falls on all alike.
compare() {
    local round audit='mcpaudit --fail-on never ./copy'
    echo "$1"
    for round in $(seq "$2"); do
        hyperfine -N --runs 1 --export-json "$1-$round.json" \
            --prepare "sh -c 'rm -rf copy $HOME/.local && cp -r $1 copy'" \
            -n audit "$audit" -n fix "$audit --fix" -n fix=all "$audit --fix=all" \
            -n dry-run "$audit --fix=all --dry-run" -n json "$audit -f json" \
            -n result "${audit/copy/$1.fixed}" >/dev/null
    done
    jq -rs 'def median: sort | .[length / 2 | floor];
        map(.results) | transpose | map({name: .[0].command, wall: map(.mean) | median,
                                         cpu: map(.user + .system) | median})
        | .[0] as $audit | .[] | [.name, .wall * 1000, .wall / $audit.wall, .cpu / $audit.cpu]
        | @tsv' "$1"-*.json |
        awk -F '\t' '{printf "  %-12s %7.0f ms   this / audit: %.2f, in CPU %.2f\n", $1, $2, $3, $4}'
}

make_inputs
for project in small large; do
    cp -r "$project" "$project.fixed"
    audit --fix=all "./$project.fixed"
    expect_equal "$(jq 'any(.fix.repairs[]; .state == "made")' report)" true "a fix of $project"
done
compare small 31
compare large 5
