#!/usr/bin/env bash
# Waivers, baselines, standards and reports, on config files.
# shellcheck source=tests/containers/reporting.sh
. "$(dirname "$0")/reporting.sh"
# shellcheck source=tests/containers/archives.sh
. "$ROOT/tests/containers/archives.sh"

# No rule of high severity fails for a service with these.
TIGHT='image: a:1, cap_drop: [ALL], network_mode: none'

# results RULE: "target subject status" for each of its findings, sorted, with commas between.
results() {
    jq -r --arg rule "$1" '[.targets[] | .name as $name | .results[] | select(.rule == $rule
        and .status != "pass" and .status != "not-applicable")
        | "\($name) \(.subject) \(.status)"] | sort | join(",")' report
}

write_waived_services() {
    cat >compose.yaml <<END
x-tight: &tight {$TIGHT}
services:
  vpn:
    <<: *tight
    cap_add:
      - NET_ADMIN # mcpaudit:waive caps.dangerous reason="a <tunnel> $(token github)"
      - SYS_TIME
      # mcpaudit:waive caps.dangerous expires=2020-01-31 reason="long ago"
      - SYS_MODULE
      # mcpaudit:waive caps.dangerous
      - SYS_BOOT
  other:
    <<: *tight
    cap_add: [NET_ADMIN, SYS_NICE] # mcpaudit:waive caps.dangerous,caps.net-raw subject=SYS_NICE reason=x
END
    echo 'waivers: [{rule: "limits.*", target: vpn, reason: by the host, expires: 2999-01-01},
        {rule: namespaces.host-pid, reason: none left}]' >.mcpaudit.yaml
}

test_a_waiver_hides_only_its_own_finding_and_idle_ones_are_in_every_format() {
    write_waived_services
    expect_exit 1 -f json --output=out.{txt,sarif,md,xml,snapshot} compose.yaml
    expect_equal "$(results caps.dangerous)" "other NET_ADMIN fail,other SYS_NICE waived,\
vpn NET_ADMIN waived,vpn SYS_BOOT fail,vpn SYS_MODULE fail,vpn SYS_TIME fail"
    expect_equal "$(results limits.memory)" "other memory fail,vpn memory waived"
    expect_json '[.idle_waivers[] | "\(.state) \(.location.line)"]' \
        '["unused 2","expired 8","malformed 10","unused 14"]'
    expect_json '[.targets[].location]' \
        '[{"path":"compose.yaml","line":3},{"path":"compose.yaml","line":12}]'
    local file text
    for file in out.{txt,sarif,md,xml}; do
        for text in "expired on 2020-01-31" "is unused" "needs a reason" "by the host"; do
            expect_text "$file" "$text"
        done
    done
    expect_equal "$(cat out.* | grep -c "$TOKEN_MARK")" 0 "secrets in the reports"
    expect_equal "$(schema_errors report)" ""
    /usr/bin/python3 -c 'import xml.dom.minidom as dom; dom.parse("out.xml")'
    expect_json '[.runs[0].results[] | select(.ruleId == "caps.dangerous").locations[0]
        .physicalLocation | "\(.artifactLocation.uri):\(.region.startLine)"] | sort' \
        '["compose.yaml:11","compose.yaml:14","compose.yaml:7","compose.yaml:9"]' out.sarif

    # A snapshot has no file to edit.
    jq 'del(.targets[].results[].edit)' report >before
    rm compose.yaml
    expect_exit 1 -f json out.snapshot
    jq . report | cmp - before
}

test_no_local_config_ignores_settings_and_comments() {
    write_waived_services
    expect_exit 1 -f json --no-local-config compose.yaml
    expect_json '[.summary.waived, [.idle_waivers[] | select(.state == "ignored").location.line]]' \
        '[0,[6,14]]'
}

test_comments_count_in_every_file_that_is_read() {
    mkdir app
    printf 'services:\n  web: {extends: {file: ../common.yaml, service: s}, %s}\n' "$TIGHT" \
        >app/compose.yaml
    printf '\xef\xbb\xbfservices:\r\n  s:\r\n    pid: host # mcpaudit:waive %s\r\n' \
        'namespaces.host-pid reason=x' >common.yaml
    printf '{"mcpServers": {\n// mcpaudit:waive mcp.unsandboxed reason=x\n%s,\n%s}}' \
        '"a": {"command": "cat"}' '"b": {"command": "cat"}' >.mcp.json
    printf 'FROM a:1\n# mcpaudit:waive privilege.root reason=x\nUSER \\\n  root\n' >Dockerfile
    audit app/compose.yaml .mcp.json Dockerfile
    expect waived namespaces.host-pid
    expect_equal "$(results mcp.unsandboxed)" ".mcp.json a waived,.mcp.json b fail"
    expect_equal "$(results privilege.root)" "Dockerfile uid 0 waived,web uid 0 fail"
}

test_the_manuals_waivers_work() {
    example gate.md yaml | sed 's/2027-/2999-/' >both
    sed '/^services:/,$d' both >.mcpaudit.yaml
    sed -n '/^services:/,$p' both >compose.yaml
    audit compose.yaml
    expect waived caps.dangerous
    expect waived caps.dac-override
    echo 'waivers: [{rule: caps.netraw, reason: x}]' >.mcpaudit.yaml
    expect_refusal ".mcpaudit.yaml: line 1: no rule 'caps.netraw'; the nearest is 'caps.net-raw'" .
}

test_only_new_findings_fail_against_a_baseline_from_another_folder() {
    mkdir -p old/a new/{a,b}
    echo "services: {web: {$TIGHT, pid: host, volumes: ['./data:$PWD/old/data', '/etc:/e']}}" \
        >old/a/compose.yaml
    { echo && cat old/a/compose.yaml; } >new/a/compose.yaml
    cd old
    expect_exit 1 --profile all -o ../baseline.json "$PWD/a/compose.yaml"
    cd ../new
    expect_exit 0 --profile all --fail-on info --strict --baseline ../baseline.json ./
    expect_text report "(known) a/compose.yaml:2: "
    cp a/compose.yaml b
    expect_exit 1 -f json -o ../out.sarif --profile all --baseline ../baseline.json .
    expect_json '[.targets[] | [.results[].baseline | values] | unique]' '[["known"],["new"]]'
    expect_equal "$(schema_errors report)" ""
    expect_json '[.runs[0].results[].baselineState] | unique' '["new","unchanged"]' ../out.sarif
    expect_refusal "--baseline: ../out.sarif: not a JSON report" --baseline ../out.sarif .
}

test_an_image_cannot_waive_its_findings_and_keeps_them_under_a_new_tag() {
    plant files/app/.env "API_TOKEN=$(token plain) # mcpaudit:waive secrets.image-file reason=x"
    layer base files 'COPY . /'
    configure base
    save base
    expect_exit 1 -f json -o baseline.json -o out.sarif "$PWD/base.tar"
    expect fail secrets.image-file
    expect_text out.sarif '"uri": "base.tar"'

    plant more/readme text
    layer base more 'COPY readme /'
    configure base
    sed -i 's/base:1/base:2/; s/"1.tar"/&, "2.tar"/' base/manifest.json
    tar -C base -cf newer.tar config.json 1.tar 2.tar manifest.json
    expect_exit 0 --fail-on info --baseline baseline.json newer.tar
    expect_text report "base:2: PASS"
}

test_cis_docker_fails_on_any_rule_and_accounts_for_every_control() {
    echo "services: {web: {$TIGHT}}" >compose.yaml
    echo 'fail_on: never' >.mcpaudit.yaml
    expect_exit 0 --profile cis-docker --fail-on high compose.yaml
    expect_exit 1 --profile cis-docker -f json -o out.txt compose.yaml
    expect_text out.txt "CIS 5.11"
    expect_text out.txt "No scanner can decide"
    expect_text out.txt "the host, the daemon"
    expect_equal "$(jq -r '.targets[].results[].controls[], .standard.manual_controls[].control' \
        report | sort -uV | xargs)" "$(echo 4.{1..12} 5.{1..32})" "the controls"
    expect_equal "$(schema_errors report)" ""
}

test_what_follows_from_a_waived_finding_still_fails_with_the_fix_of_its_cause() {
    printf 'services:\n  a:\n    image: a\n    privileged: true # %s\n' \
        'mcpaudit:waive privilege.privileged reason=x' >compose.yaml
    expect_exit 1 .
    grep -A 1 '^CRITICAL.*SYS_ADMIN' report | grep -q 'Fix: .*privileged'
}

test_text_for_many_targets_gives_places_and_one_closing_line() {
    printf 'services:\n  a: {image: a}\n  b:\n    image: b\n    pid: host\n' >compose.yaml
    printf '  %s: {image: a}\n' c d e f >>compose.yaml
    expect_exit 1 .
    expect_equal "$(grep -c '^HIGH.*DAC_OVERRIDE' report)" 6 "findings that fail the gate"
    expect_equal "$(grep -c '^MEDIUM.*privilege.root' report)" 1 "findings that do not"
    grep -q '^As above compose.yaml:9 .*privilege.root' report
    expect_text report "(gate: high) in compose.yaml:3"
    expect_text report "HIGH     compose.yaml:5: "
    expect_text report " not applicable"
    expect_equal "$(grep -c -e 'shown once' -e 'No local MCP server' report)" 1 footers
    tail -n 1 report >last
    expect_text last "FAIL: 6 of 6 targets failed the gate (high); "
}

run_tests "$@"
