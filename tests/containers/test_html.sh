#!/usr/bin/env bash
# The HTML report of real containers, in headless Chromium. The checks are in tests/browser/.
# shellcheck source=tests/browser/fleet.sh
. "$(dirname "$0")/../browser/fleet.sh"

MARKUP="</script><img src=x onerror=alert(1)>'\" autofocus &amp;\$"
AWKWARD=$MARKUP$'</title></svg><!-- \e[31m\x01\n\u202e\u2066 \u05d0\u05d1 \u79d8\u5bc6'$(printf 'W%.0s' {1..150})

setup() {
    start_host && start_agent agent && start quiet "${HARDENED[@]}" || return
    for name in agent quiet; do
        mcpaudit --fail-on never -f snapshot "$name" >"$name.snapshot" || return
    done
    stop_engines
}

# renamed SNAPSHOT NAME [SUFFIX]: under that name, with the suffix on a secret's and a server's.
renamed() {
    jq --arg old "$1" --arg name "$2" --arg suffix "${3:-}" '
        walk(if type == "object" and .kind == "container" and .name == $old then .name = $name
            elif . == "GITHUB_TOKEN" or . == "notes" then . + $suffix else . end)' "$WORK/$1.snapshot"
}

test_the_report_works_in_a_browser() {
    renamed agent mended >mended.snapshot
    renamed agent "retired$AWKWARD" >retired.snapshot
    expect_exit 1 -o before.json {mended,retired}.snapshot "$WORK"/{agent,quiet}.snapshot

    renamed quiet mended >mended.snapshot
    renamed agent "$AWKWARD" "$AWKWARD" >awkward.snapshot
    jq -n --arg text "$MARKUP" '{version: 1, waivers: [
        {rule: "limits.*", target: "agent", reason: $text},
        {rule: "caps.*", target: "nobody", reason: $text, expires: "2020-01-01"}]}' >.mcpaudit.yaml
    jq -n --arg text "$MARKUP" '[{id: "test.unknown", severity: "low", title: $text, why: $text,
        for: "target", fail_if: "NULL", needs: [], message: "No", unknown: $text}]' >rules.yaml
    expect_exit 2 -f html -o fleet.html -o fleet.json --baseline before.json --rules rules.yaml \
        {mended,awkward}.snapshot "$WORK"/{agent,quiet}.snapshot "./$MARKUP.snapshot"
    cmp report fleet.html
    in_browser report.cjs
}

test_a_merged_report_names_its_replicas_and_keeps_the_diagram() {
    for node in a b; do
        jq --arg node "$node" '(.. | objects | select(.kind == "container" and .name == "agent"))
            += {name: "web-\($node)", id: $node, workload: "web", node: "node-\($node)"}' \
            "$WORK/agent.snapshot" >"$node.snapshot"
    done
    expect_exit 1 --merge -f html a.snapshot b.snapshot
    expect_text report "<bdi>web-a</bdi> on node-a"
    expect_text report "<bdi>web-b</bdi> on node-b"
    expect_text report "weather can reach internet."
}

test_a_report_of_500_containers_stays_usable() {
    slow
    renamed agent agent-@NUMBER@ _@NUMBER@ >template
    for number in {1..500}; do
        sed "s/@NUMBER@/$number/g" template >"$number.snapshot"
    done
    expect_exit 1 -o large.html ./*.snapshot
    in_browser large.cjs
}

run_tests "$@"
