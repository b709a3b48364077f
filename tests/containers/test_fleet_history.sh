#!/usr/bin/env bash
# What has changed since the last report, and the metrics.
# shellcheck source=tests/containers/fleet_data.sh
. "$(dirname "$0")/fleet_data.sh"

# services WEB_SETTING [DB_SETTING]
services() {
    echo "services: {web: {image: a, $1}, db: {image: a, ${2:-init: true}}}" >compose.yaml
}

# fates RULE
fates() {
    jq -c --arg rule "$1" '[.changes | .fixed[], .unconfirmed[] | select(.rule == $rule)
        | "\(.state) \(.first_seen[:10])"]' last.json
}

test_a_nightly_reader_sees_only_what_changed() {
    services 'pid: host'
    night 1 0 compose.yaml
    expect_text report "There is no earlier report"
    night 2 0 compose.yaml
    expect_equal "$(grep -c . report)" 2 "lines on a quiet night"
    expect_text report "Since 2027-01-01T00:00:00Z: 0 new, 0 fixed"

    services 'init: true' 'ipc: host'
    night 3 0 -o last.md compose.yaml
    expect_text report "(new) [namespaces.host-ipc"
    expect_text report "[namespaces.host-pid] (first seen 2027-01-01)"
    if grep -q 'limits\.' report; then fail "an old finding is shown: $(cat report)"; fi
    expect_equal "$(fates namespaces.host-pid)" '["fixed 2027-01-01"]'
    expect_equal "$(findings namespaces.host-ipc '.first_seen | values' last.json)" \
        '["2027-01-03T00:00:00Z"]'
    expect_json '[.targets[].results[] | select(.change == "unchanged").first_seen] | unique' \
        '["2027-01-01T00:00:00Z"]' last.json
    expect_text last.md "### New ("
    expect_text last.md "| fixed | 2027-01-01 |"
    expect_text last.md "(since 2027-01-01)"
    expect_equal "$(schema_errors last.json)" ""
}

test_a_missed_night_fixes_nothing_and_keeps_the_date() {
    services 'pid: host'
    echo 'services: {other: {image: a}}' >other.yaml
    night 1 0 compose.yaml
    echo 'services: [' >compose.yaml
    night 2 2 compose.yaml other.yaml
    expect_equal "$(fates namespaces.host-pid)" '["target-failed 2027-01-01"]'
    night 3 0 other.yaml
    expect_equal "$(fates namespaces.host-pid)" '["target-absent 2027-01-01"]'
    expect_text report "the target is gone, or was not selected"
    expect_equal "$(schema_errors last.json)" ""
    cp last.json missed.json

    services 'pid: host'
    night 4 0 compose.yaml
    expect_equal "$(findings namespaces.host-pid 'select(.change) | .change, .first_seen' last.json)" \
        '["unchanged","2027-01-01T00:00:00Z"]'
    expect_exit 1 --baseline missed.json compose.yaml
    cp missed.json last.json
    night 32 0 other.yaml
    expect_equal "$(fates namespaces.host-pid)" '[]'
}

test_what_could_not_be_judged_is_not_fixed() {
    pod web web-1 a "$AS_ROOT" >root.snapshot
    night 1 0 root.snapshot
    pod web web-2 a '.processes[0] += {uid: null, root: null}' >doubt.snapshot
    night 2 0 --merge doubt.snapshot
    expect_equal "$(fates privilege.root)" '["unknown 2027-01-01"]'
    pod web web-3 b >elsewhere.snapshot
    night 3 0 --merge elsewhere.snapshot
    expect_equal "$(fates privilege.root)" '["target-absent 2027-01-01"]'
    pod web web-4 a >clean.snapshot
    night 4 0 clean.snapshot
    expect_equal "$(fates privilege.root)" '["target-absent 2027-01-01"]'
    night 5 0 --merge clean.snapshot
    expect_equal "$(fates privilege.root)" '["fixed 2027-01-01"]'
}

test_a_clean_neighbour_fixes_nothing() {
    pod web web-1 a "$AS_ROOT" >old.json
    pod x x a "$AS_ROOT"' | .target[0] |= {kind: "pid", name: "pid:7", basis}' >>old.json
    night 1 0 --merge old.json
    pod web web-2 a >new.json
    pod x x a '.target[0] |= {kind: "pid", name: "pid:8", basis}' >>new.json
    echo '{"schema_version": 1, "targets": [], "errors": [{"target": "prod/web-3/app"}]}' >>new.json
    night 2 2 --merge new.json
    expect_equal "$(fates privilege.root)" '["target-absent 2027-01-01","target-failed 2027-01-01"]'
}

test_a_waiver_or_another_profile_fixes_nothing() {
    slow
    services 'pid: host'
    night 1 0 --profile all compose.yaml
    echo 'waivers: [{rule: namespaces.host-pid, reason: profiler}]' >.mcpaudit.yaml
    night 2 0 compose.yaml
    expect_equal "$(fates namespaces.host-pid)" '["waived 2027-01-01"]'
    expect_json '[.changes | .fixed[], .unconfirmed[] | .state] | unique' '["rule-not-run","waived"]' last.json
    rm .mcpaudit.yaml
    night 3 0 compose.yaml
    expect_equal "$(findings namespaces.host-pid 'select(.change) | .change, .first_seen' last.json)" \
        '["new","2027-01-01T00:00:00Z"]'
}

test_a_plain_report_has_no_time_and_serves_as_history() {
    services 'pid: host'
    expect_exit 1 -o last.json compose.yaml
    if grep -E 'scanned_at|first_seen|"change' last.json; then fail "a plain report has a time"; fi
    expect_equal "$(jq . last.json)" "$(cat last.json)" "the layout"
    iconv -t UTF-16 last.json >wide.json
    expect_exit 1 -f json --history wide.json compose.yaml
    expect_json '.changes | [.new, .unchanged > 0, .since]' '[0,true,null]'
    services 'init: true'
    expect_exit 0 -f json --baseline <(cat last.json) compose.yaml
    expect_json '[.scanned_at, (.changes.fixed | any(.rule == "namespaces.host-pid"))]' '[null,true]'
    head -c 3000 last.json >cut.json
    expect_refusal "--history: cut.json: line " --history cut.json -o cut.json compose.yaml
    SOURCE_DATE_EPOCH=soon expect_refusal SOURCE_DATE_EPOCH --history last.json compose.yaml
}

hostile_metrics() {
    pod 'a"b\c' 1 n >pods.json
    pod 'a"b\c' 2 n "$AS_ROOT" >>pods.json
    pod $'line\nbreak' 3 n >>pods.json
    jq -s '.[0] + {targets: map(.targets[0])}' pods.json >pods.snapshot
    umask 077
    night 1 2 -o scan.prom pods.snapshot missing.yaml
}

test_metrics_tell_of_the_time_and_of_failures() {
    hostile_metrics
    expect_equal "$(stat -c %a scan.prom last.json | xargs)" "644 600" "modes"
    expect_text scan.prom "mcpaudit_scan_timestamp_seconds 1798761600"
    expect_text scan.prom "mcpaudit_targets_failed 1"
    expect_text scan.prom 'mcpaudit_rule_findings{rule="privilege.root"} 1'
    expect_text scan.prom "mcpaudit_target_score{target=\"prod/a\\\"b\\\\c/app\"} $(jq '[.targets[].score] | min' last.json)"
    expect_equal "$(grep -v '^#' scan.prom | cut -d ' ' -f 1 | sort | uniq -d)" "" "repeated series"
}

test_prometheus_and_its_exporter_take_the_metrics() {
    slow
    hostile_metrics
    promtool check metrics <scan.prom
    example history.md yaml >alerts.yaml
    promtool check rules alerts.yaml
    mkdir -m 755 exported
    ln -s "$PWD/scan.prom" exported/
    setpriv --reuid 65534 prometheus-node-exporter --web.listen-address 127.0.0.1:9100 \
        --collector.disable-defaults --collector.textfile \
        --collector.textfile.directory exported &
    wait_for curl -so scraped http://127.0.0.1:9100/metrics
    kill "$!"
    expect_text scraped "node_textfile_scrape_error 0"
    expect_equal "$(grep -c ^mcpaudit_ scraped)" "$(grep -c ^mcpaudit_ scan.prom)" "series"
}

test_thousands_of_targets_fit_the_history_and_bound_the_metrics() {
    slow
    pod web web a >one.snapshot
    audit one.snapshot
    jq -c . report | awk '{ for (i = 1000; i < 2100; i++) {
        copy = $0
        sub(/"workload":"web"/, "\"workload\":\"w" i "\"", copy)
        gsub(/"fingerprint":"..../, "\"fingerprint\":\"" i, copy)
        print copy
    } }' >many.json
    night 1 0 --merge many.json
    night 2 0 --baseline last.json --merge many.json -o scan.prom
    expect_text report " 0 new, 0 fixed"
    expect_text scan.prom "mcpaudit_targets_left_out 100"
    expect_equal "$(grep -c '^mcpaudit_target_score' scan.prom)" 1000 "series"
}

run_tests "$@"
