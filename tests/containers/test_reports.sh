#!/usr/bin/env bash
# The command line, the gate, the settings and each format of report, on real containers.
# shellcheck source=tests/containers/reporting.sh
. "$(dirname "$0")/reporting.sh"

HARDENED=(--user 1000 --cap-drop ALL --security-opt no-new-privileges --read-only)
AWKWARD_NAME=$'a b{0}[x](y)<i>%\e[31m'

# Most tests judge these two snapshots, which saves starting containers for each.
AGENT=$WORK/agent.snapshot
QUIET=$WORK/quiet.snapshot

setup() {
    # shellcheck disable=SC2119
    start_docker
    make_base_image && start_agent agent && start quiet "${HARDENED[@]}" || return
    mcpaudit --fail-on never -f snapshot agent >"$AGENT" &&
        mcpaudit --fail-on never -f snapshot quiet >"$QUIET" && remove_containers
}

# start_agent NAME [DOCKER_RUN_OPTION...]: it has a token in its environment, and another in the
# config of an MCP server with an awkward name.
start_agent() {
    mkdir -p "$1.home"
    jq -n --arg name "$AWKWARD_NAME" --arg token "$(token github)" \
        '{mcpServers: {($name): {command: "cat", env: {GITHUB_TOKEN: $token}}}}' \
        >"$1.home/.mcp.json"
    start "$@" --user agent -e "ANTHROPIC_API_KEY=$(token anthropic)" -v "$PWD/$1.home:/home/agent"
}

# one_rule SEVERITY FAIL_IF: writes ./one.yaml, whose rule is alone in the profile "one".
one_rule() {
    echo "- {id: test.one, severity: $1, title: One, for: target, fail_if: '$2', needs: [],
        message: It failed, profiles: [one]}" >one.yaml
}
ONE=(--rules one.yaml --profile one)

test_the_gate_fails_at_and_above_its_severity() {
    one_rule medium 1
    expect_exit 1 "${ONE[@]}" --fail-on info "$QUIET"
    expect_exit 1 "${ONE[@]}" --fail-on medium "$QUIET"
    expect_text report "quiet: FAIL"
    expect_exit 0 "${ONE[@]}" "$QUIET"
    expect_text report "quiet: PASS"
    expect_text report "It failed"
    one_rule high 1
    expect_exit 1 "${ONE[@]}" "$QUIET"
    expect_exit 0 "${ONE[@]}" --fail-on critical "$QUIET"
    one_rule critical 1
    expect_exit 1 "${ONE[@]}" --fail-on critical "$QUIET"
    expect_exit 0 "${ONE[@]}" --fail-on never "$QUIET"
}

test_an_unknown_fails_the_gate_only_when_strict() {
    one_rule high NULL
    expect_exit 0 "${ONE[@]}" "$QUIET"
    expect_text report "Could not be checked"
    expect_exit 1 "${ONE[@]}" --strict "$QUIET"
    expect_exit 0 "${ONE[@]}" --strict --fail-on critical "$QUIET"
}

test_one_failing_target_fails_the_run() {
    expect_exit 0 "$QUIET"
    expect_exit 1 -f json "$AGENT" "$QUIET"
    expect_json '[.verdict, .targets[].verdict]' '["fail","fail","pass"]'
    expect_json '.targets[0].score < .targets[1].score' true
}

test_a_bad_target_gives_2_and_the_others_are_still_reported() {
    start good
    docker create --name stopped base true >/dev/null
    expect_exit 2 --fail-on never -f json -o out.txt -o out.sarif absent good stopped
    expect_text errors "cannot audit 'absent'"
    expect_text errors "not running"
    expect_json '[.verdict, .targets[].name]' '["error","good"]'
    expect_json '[.errors[].target]' '["absent","stopped"]'
    expect_text out.txt "good: PASS"
    expect_text out.txt "absent: ERROR"
    expect_json '.runs[0].invocations[0].executionSuccessful' false out.sarif
    expect_refusal "no snapshot is saved" -f snapshot good absent
}

test_an_audit_without_rights_gives_2_unless_that_is_allowed() {
    start good
    cp "$BUILD/bin/mcpaudit" .
    local as_nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups ./mcpaudit
        -f json --fail-on never "pid:$(pid_of good)")
    capture "${as_nobody[@]}"
    expect_status 2
    expect_text errors --allow-incomplete
    expect unknown secrets.environ
    capture "${as_nobody[@]}" --allow-incomplete
    expect_status 0
    expect_json '.targets[0] | has("incomplete")' true
    expect_equal "$(schema_errors report)" ""
}

test_bad_usage_gives_2_and_says_why() {
    expect_refusal "Usage: mcpaudit"
    expect_refusal "the nearest is --strict" --strikt "$QUIET"
    expect_refusal "--fail-on needs a value" "$QUIET" --fail-on
    expect_refusal "'severe' is no severity" --fail-on severe "$QUIET"
    expect_refusal "unknown format 'xml'" -f xml "$QUIET"
    expect_refusal "unknown profile 'nope'" --profile nope "$QUIET"
    expect_refusal "take no target" --list-rules "$AGENT"
    expect_refusal "judge nothing" --query 'SELECT 1' --fail-on low "$AGENT"
}

test_each_output_file_has_the_format_of_its_name() {
    expect_exit 1 -o out.txt -o out.json -o out.sarif.json -o out.snapshot "$AGENT"
    cmp report out.txt
    local pair
    for pair in json:out.json sarif:out.sarif.json snapshot:out.snapshot; do
        expect_exit 1 -f "${pair%:*}" "$AGENT"
        cmp report "${pair#*:}"
    done
    expect_refusal "must end in" -o out.pdf "$AGENT"
}

test_a_report_that_cannot_be_written_gives_2_and_costs_no_other() {
    expect_exit 2 -o absent/out.json -o out.json "$QUIET"
    expect_text errors "absent/out.json: cannot be written"
    expect_text report "quiet: PASS"
    expect_json '.targets[0].name' '"quiet"' out.json
    status=0
    mcpaudit "$QUIET" >/dev/full 2>errors || status=$?
    expect_status 2
}

test_text_has_no_control_characters_of_a_target() {
    expect_exit 1 --verbose "$AGENT"
    expect_text report 'a b{0}'
    expect_equal "$(tr -cd '\0-\11\13-\37' <report | wc -c)" 0 "control characters"
}

test_every_listed_rule_has_a_result_for_each_target() {
    expect_exit 0 --list-rules
    expect_text report caps.sys-ptrace
    local listed
    listed=$(cut -d ' ' -f 1 report | jq -Rsc 'split("\n")[:-1] | sort')
    expect_exit 0 --list-rules -f json
    expect_json 'map(.id) | sort' "$listed"
    audit "$AGENT" "$QUIET"
    expect_json '[.targets[] | [.results[].rule] | unique]' "[$listed,$listed]"
    expect_json '[.targets[].results | group_by(.rule)[] | select(length > 1)[]
        | select(.status == "pass" or .status == "not-applicable")]' '[]'
    expect_json '[.targets[].results[].fingerprint] | length == (unique | length)' true
    expect_json '.summary | with_entries(select(.value > 0)) | to_entries | sort' "$(jq -c '
        [.targets[].results[].status] | group_by(.) | map({key: .[0], value: length})' report)"
}

test_explain_gives_the_reason_and_the_fix() {
    expect_exit 0 --explain mounts.runtime-socket
    expect_text report "can start a privileged container"
    expect_text report "Remove the -v that brings in SOCKET"
    expect_refusal "the nearest is 'caps.sys-ptrace'" --explain caps.sys_ptrace
}

test_query_answers_for_each_target_and_only_reads() {
    expect_exit 0 -f json --query 'SELECT name FROM target' "$AGENT" "$QUIET"
    expect_json . '[{"name":"agent"},{"name":"quiet"}]'
    expect_exit 0 --query 'SELECT name FROM secrets' "$AGENT"
    expect_text report ANTHROPIC_API_KEY
    expect_refusal "no such table: nope" --query 'SELECT * FROM nope' "$AGENT"
    expect_refusal "only SELECT" --query 'DELETE FROM secrets' "$AGENT"
    expect_refusal "only SELECT" --query "VACUUM INTO 'copy.db'" "$AGENT"
    [ ! -e copy.db ] || fail "a query wrote a file"
    expect_exit 2 --query 'SELECT 1' "$AGENT" ./absent
}

test_the_manuals_rule_finds_a_writable_bind() {
    mkdir data scratch
    mount -t tmpfs -o noexec tmpfs scratch
    start agent "${HARDENED[@]}" -v "$PWD/data:/workspace" -v "$PWD/data:/docs:ro" \
        -v "$PWD/data:/data" -v "$PWD/scratch:/scratch"
    example writing-rules.md yaml >team.yaml
    example writing-rules.md sh | sed 's/^sudo //' >commands
    capture bash -e commands
    expect_status 1
    expect_text report /docs
    expect_text report "Add :ro to the -v for /data"
    audit --rules team.yaml agent "$QUIET"
    expect_json '[.targets[] | [.results[] | select(.rule == "team.writable-bind")
        | "\(.status) \(.severity) \(.subject)"] | sort]' \
        '[["fail high /data","fail medium /scratch"],["pass high "]]'
}

test_rules_come_from_a_folder_and_a_bad_one_stops_the_run() {
    mkdir rules
    one_rule high 1
    cp one.yaml rules/first.yml
    sed s/test.one/test.two/ one.yaml >rules/second.yaml
    audit --rules rules --profile all "$QUIET"
    expect fail test.one
    expect fail test.two
    expect_exit 0 --rules rules "$QUIET"
    expect_text errors "leaves out 2 of the rules"
    expect_refusal "already defined in rules/first.yml" --rules rules --rules one.yaml "$QUIET"
    one_rule high nope
    expect_refusal "one.yaml: line 1: rule test.one: no such column: nope" "${ONE[@]}" "$QUIET"
    expect_refusal absent.yaml --rules absent.yaml "$QUIET"
}

test_settings_set_the_gate_and_the_command_line_wins() {
    example reports.md yaml >.mcpaudit.yaml
    echo 'fail_on: low' >other.yaml
    one_rule medium 1
    expect_exit 1 "${ONE[@]}" "$QUIET"
    expect_exit 0 "${ONE[@]}" --fail-on high "$QUIET"
    expect_exit 0 "${ONE[@]}" --no-local-config "$QUIET"
    audit --config other.yaml "$QUIET"
    expect_json .gate '{"fail_on":"low","strict":false}'
}

test_a_container_cannot_set_its_own_gate() {
    make_rootfs image
    add_auditor "$PWD/image"
    echo 'fail_on: never' >image/.mcpaudit.yaml
    import_image auditor image
    run agent auditor sleep 1000
    capture docker exec agent mcpaudit -f json self
    expect_json .gate.fail_on '"high"'
    capture docker exec agent mcpaudit -f json --config .mcpaudit.yaml self
    expect_json .gate.fail_on '"never"'
}

test_bad_settings_name_their_line() {
    local text message
    while IFS='|' read -r text message; do
        printf '%b\n' "$text" >.mcpaudit.yaml
        expect_refusal ".mcpaudit.yaml: $message" "$QUIET"
    done <<'END'
version: 1\nfail-on: low|line 2: unknown key 'fail-on'; the nearest known key is 'fail_on'
version: 2|line 1: this mcpaudit reads settings of version 1 only
\nfail_on: severe|line 2: 'severe' is no severity
fail_on: low\nfail_on: never|line 2: the key 'fail_on' appears twice
fail_on:|line 1: 'fail_on' has no value
egress:\n  alowed: []|line 2: unknown key 'alowed'
egress:\n  allowed:\n  - 192.0.2.1\n  - example.test|line 4:
egress:\n\tallowed: []|line 2: not valid YAML
END
    mv .mcpaudit.yaml .mcpaudit.yml
    expect_refusal "rename it to .mcpaudit.yaml" "$QUIET"
    mkfifo .mcpaudit.yaml
    expect_refusal "not a regular file" "$QUIET"
    expect_refusal absent.yaml --config absent.yaml "$QUIET"
}

test_json_fits_its_schema() {
    one_rule high NULL
    expect_exit 2 -f json --rules one.yaml --profile all "$AGENT" "$QUIET" ./absent
    expect_json '[.targets[].results[].status] | unique' \
        '["fail","not-applicable","pass","unknown"]'
    expect_json '.targets[0] | [.mcp_servers[].running, any(.results[]; .location.line)]' \
        '[false,true]'
    expect_equal "$(schema_errors report)" ""
    jq '.targets[0].results[0].status = "fine"' report >wrong.json
    schema_errors wrong.json >problems
    expect_text problems "'fine' is not one of"
}

test_sarif_is_valid_under_githubs_rules() {
    start_agent composed --label "com.docker.compose.project.config_files=$PWD/my app/compose.yaml"
    one_rule high NULL
    expect_exit 2 -f json -o full.sarif --strict --rules one.yaml --profile all \
        "$AGENT" composed ./absent
    expect_json '[.runs[0].results[].partialFingerprints["mcpaudit/v1"]] | sort' "$(jq -c '
        [.targets[].results[] | select(.status == "fail" or (.status == "unknown"
            and (.severity == "high" or .severity == "critical"))).fingerprint] | sort' report)" \
        full.sarif
    expect_text full.sarif '"uri": "my%20app/compose.yaml"'
    expect_text full.sarif '"uri": "containers/agent/home/agent/.mcp.json"'
    expect_json '[.runs[0].results[].locations[0].physicalLocation.region.startLine]
        | [min, max > 1]' '[1,true]' full.sarif
    one_rule high 0
    expect_exit 0 -o empty.sarif -o empty.json "${ONE[@]}" "$QUIET"
    echo 'services: {web: {image: a}} # mcpaudit:waive limits.cpu,caps.ambient reason=x' >compose.yaml
    expect_exit 1 -o file.sarif --profile cis-docker --baseline empty.json "$PWD/compose.yaml"

    # The last file shows that the validator does look.
    jq 'del(.runs[0].results[0].locations)' full.sarif >wrong.sarif
    validate_sarif full.sarif empty.sarif file.sarif wrong.sarif >verdicts
    grep -q 'wrong.sarif.*error GH' verdicts || fail "the validator missed it: $(cat verdicts)"
    expect_equal "$(grep -i error verdicts | grep -v wrong.sarif)" "" "the validator's errors"
}

test_fingerprints_survive_new_pids_and_moved_lines() {
    local fingerprints='[.targets[].results[] | [.rule, .status, .fingerprint]] | sort'
    start_agent agent
    audit agent "pid:$(pid_of agent)"
    expect fail mcp.inline-secret
    mv report before
    sed -i '1i\\n' agent.home/.mcp.json
    docker restart -t 0 agent >/dev/null
    audit agent "pid:$(pid_of agent)"
    expect_json "$fingerprints" "$(jq -c "$fingerprints" before)"
    expect_json '[.targets[0].results[].location.line | values - 2]' \
        "$(jq -c '[.targets[0].results[].location.line | values]' before)"
}

test_a_snapshot_replays_to_the_same_reports() {
    start_agent agent --network bridge
    start quiet "${HARDENED[@]}"
    expect_exit 1 --output=live.{txt,json,sarif,snapshot} agent quiet
    remove_containers
    expect_exit 1 --output=replayed.{txt,json,sarif,snapshot} - <live.snapshot
    local format
    for format in txt json sarif snapshot; do
        cmp "live.$format" "replayed.$format"
        expect_text "live.$format" ANTHROPIC_API_KEY
        expect_equal "$(grep -c "$TOKEN_MARK" "live.$format")" 0 "secrets in live.$format"
    done
}

# Never make this file again: it stands for the snapshots that users have kept.
test_a_snapshot_of_version_1_still_opens() {
    expect_exit 1 -f json "$ROOT/tests/fixtures/version-1.snapshot"
    expect fail secrets.environ ANTHROPIC_API_KEY
    expect fail mcp.inline-secret GITHUB_TOKEN
    expect fail mounts.writable-root
    expect pass privilege.root
    expect pass egress.metadata
}

test_what_is_no_snapshot_is_refused() {
    head -c 500 "$AGENT" >cut.snapshot
    expect_refusal "cut off" cut.snapshot
    expect_exit 0 -o out.json "$QUIET"
    expect_refusal "it is a JSON report, which --merge reads" out.json
    cat "$AGENT" "$QUIET" >two.snapshot
    expect_refusal "more follows the snapshot; --merge reads several" two.snapshot
}

run_tests "$@"
