#!/usr/bin/env bash
# --merge: many nodes' snapshots and reports as one.
# shellcheck source=tests/containers/fleet_data.sh
. "$(dirname "$0")/fleet_data.sh"

setup() {
    pod web web-1 a >clean.snapshot
    pod web web-2 b "$AS_ROOT | $ONLINE" >root.snapshot
    pod db db-1 b >db.snapshot
    audit root.snapshot db.snapshot
    mv report b.json
    audit clean.snapshot
    mv report a.json
}

test_replicas_are_grouped_and_the_worse_one_shows() {
    audit --merge ../clean.snapshot ../root.snapshot ../db.snapshot -o all.txt -o all.md \
        -o all.sarif -o all.xml -o all.prom -o all.html
    expect_json '[.targets[] | [.name, .replicas[].node]]' '[["prod/db/app","b"],["prod/web/app","a","b"]]'
    expect_equal "$(findings privilege.root '[.status, .only_in]')" '[["pass",null],["fail",[1]]]'
    expect_json '.targets[1].score' "$(jq '.targets[0].score' ../b.json)"
    expect_json '.targets[1] | [.paths, .graph]' "$(jq -c '.targets[0] | [.paths, .graph]' ../b.json)"
    expect_json '.targets[1].paths | length > 0' true
    expect_text all.txt "2 replicas on a, b"
    expect_text all.txt "only in prod/web-2/app on b"
    expect_text all.md "2 replicas on a, b"
    expect_text all.sarif "prod/web/app"
    expect_equal "$(schema_errors report)" ""
}

test_snapshots_reports_and_merged_reports_give_the_same() {
    local same='.targets | map(.results |= map(del(.message)))'
    audit --merge ../clean.snapshot ../root.snapshot ../db.snapshot
    mv report merged.json
    mkdir -p nodes/b
    cp ../clean.snapshot nodes/a.snapshot
    cp ../b.json nodes/b/report.json
    echo words >nodes/notes.txt
    audit --merge nodes
    expect_json "$same" "$(jq -c "$same" merged.json)"
    audit --merge - < <(cat merged.json ../b.json ../clean.snapshot && jq -S . ../a.json)
    expect_json "$same" "$(jq -c "$same" merged.json)"
    audit --merge ../b.json ../a.json
    expect_equal "$(findings privilege.root '[.status, .only_in]')" '[["pass",null],["fail",[0]]]'
}

test_a_compose_service_is_one_workload_and_each_self_is_its_own() {
    slow
    local i
    for i in 1 2; do
        pod shop/web "$i" a ".target[0] |= del(.pod, .pod_namespace, .container_name)" >"$i.json"
        pod x x x '.target[0] |= {kind: "self", name: "self", basis}' >"self-$i.json"
    done
    audit --merge .
    expect_json '[.targets[] | [.name, (.replicas | length)]]' \
        '[["./self-1.json",1],["./self-2.json",1],["shop/web",2]]'
    expect_json '[.targets[].results[].only_in | values]' '[]'
}

test_a_baseline_of_one_self_does_not_cover_another() {
    pod x x x "$AS_ROOT"' | .target[0] |= {kind: "self", name: "self", basis}' | tee a.json >b.json
    audit --merge a.json
    mv report known.json
    expect_exit 0 --fail-on info --baseline known.json --merge a.json
    expect_exit 1 --fail-on info --baseline known.json --merge a.json b.json
}

test_a_collectors_name_is_kept() {
    local name
    for name in shop/b shop/a shop/b; do
        pod x x x ".target[0] |= {kind: \"self\", name: \"$name\", basis}"
    done >collected
    audit --merge - <collected
    expect_json '[.targets[] | [.name, .replicas[].name]]' '[["shop/a","shop/a"],["shop/b","shop/b"]]'
}

test_what_a_node_could_not_audit_carries_over() {
    jq '.errors = [{target: "prod/stuck/app", message: "the scan took over 30 s"}]' ../a.json >a.json
    jq '.targets[0].incomplete = "permission denied"' ../b.json >b.json
    expect_exit 2 -f json --merge a.json b.json
    expect_json '[.errors[].target, .targets[1].verdict]' '["prod/stuck/app","error"]'
    jq '.targets[0].results |= map(select(.rule != "privilege.root"))' ../a.json >older.json
    audit --merge older.json ../a.json
    expect_equal "$(findings privilege.root .status)" '["unknown"]'
}

test_a_waiver_holds_for_its_own_replica_and_until_its_end() {
    jq '(.targets[0].results[] | select(.rule == "privilege.root")) += {status: "waived", waiver:
        {reason: "r", expires: "2999-01-01", location: {path: "w"}, status_before: "fail"}}' \
        ../b.json >waived.json
    audit --merge waived.json ../a.json
    expect_equal "$(findings privilege.root .status)" '["pass","waived"]'
    audit --merge waived.json ../b.json
    expect_equal "$(findings privilege.root .status)" '["pass","fail"]'
    audit --merge - < <(sed s/2999-/1999-/ waived.json)
    expect_equal "$(findings privilege.root .status)" '["pass","fail"]'
}

test_a_broken_input_fails_the_run_and_costs_only_itself() {
    mkdir in
    cp ../a.json in/good.json
    : >in/empty.json
    mkfifo in/fifo.json
    head -c 5000 ../b.json >in/cut.json
    echo '{"mcpServers": {"a": {"env": {"KEY": '"$(token github)"'}}}}' >in/config.json
    echo '{"runs": []}' >in/other.json
    jq '.schema_version = 2' ../b.json >in/newer.json
    jq '.profile = "all"' ../a.json >in/profile.json
    jq '.targets[0].mcp_servers = [range(10001) | {}]' ../a.json >in/many.json
    jq '.targets[0].results = []' ../a.json >in/none.json
    jq '.targets[0].results[0].only_in = [-1]' ../a.json >in/place.json
    jq '.targets[0].results[0].status = "waived"' ../a.json >in/waiver.json
    jq '.targets[0].target[0].basis = null' ../db.snapshot >in/a.snapshot
    jq '.targets[0] |= (.workload = "\u001b[2J" | .results[0] += {rule: "own.rule", status: "fail",
        message: "one\ntwo\u001b[2J"})' ../a.json >in/escapes.json
    expect_exit 2 -f json -o all.txt -o all.sarif --merge in
    expect_json '[.errors[].target[3:] | sub("\\..*"; "")] | join(" ")' \
        '"a config cut empty fifo many newer none other place profile waiver"'
    expect_json '[.targets[].name]' '["prod/\\x1b[2J/app","prod/web/app"]'
    expect_text all.txt 'one\x0atwo\x1b[2J [own.rule]'
    expect_refusal "cannot save a snapshot" --merge -f snapshot in
    expect_refusal "takes no --all" --merge --fix in
}

run_tests "$@"
