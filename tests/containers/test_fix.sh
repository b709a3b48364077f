#!/usr/bin/env bash
# What --fix does whatever the fixer: its options, its bounds, its report, and edits in an audit.
# shellcheck source=tests/containers/reporting.sh
. "$(dirname "$0")/reporting.sh"

MADE='[.fix.repairs[] | select(.state == "made") | .remedy]'

# service [LINE...]: a compose file with the service "web".
service() {
    printf '%s\n' 'services:' '  web:' '    image: agent:1' '    user: "1000"' "${@/#/    }"
}

# state_of REMEDY
state_of() {
    jq -r --arg remedy "$1" '.fix.repairs[] | select(.remedy == $remedy) | .state' report
}

# apply_sarif RULE FILE: prints FILE with that rule's fix, as the standard counts lines and columns.
apply_sarif() {
    /usr/bin/python3 - "$@" <<'END'
import json, sys
results = json.load(open("out.sarif"))["runs"][0]["results"]
(change,) = next(r for r in results if r["ruleId"] == sys.argv[1])["fixes"][0]["artifactChanges"]
assert change["artifactLocation"]["uri"] == sys.argv[2]
text = open(sys.argv[2], encoding="utf-8-sig", newline="").read()
lines = [line.encode("utf-16-le") for line in text.splitlines(True)]
def offset(line, column):
    return sum(map(len, lines[:line - 1])) + 2 * (column - 1)
units = b"".join(lines)
for item in reversed(change["replacements"]):
    at = item["deletedRegion"]
    units = (units[:offset(at["startLine"], at["startColumn"])]
             + item["insertedContent"]["text"].encode("utf-16-le")
             + units[offset(at["endLine"], at["endColumn"]):])
sys.stdout.buffer.write(units.decode("utf-16-le").encode())
END
}

test_options_that_make_no_sense_are_refused() {
    expect_refusal "--fix takes no value but 'all'" --fix=most a.yaml
    expect_refusal "--dry-run needs --fix" --dry-run a.yaml
    expect_refusal "cannot change standard input" --fix -
    expect_refusal "needs the engine" --fix pid:999999
    expect_refusal "fix 'image:a' by itself" --fix image:a a.yaml
    expect_refusal "--policy has the checks" --fix --policy harden.yaml a.yaml
    expect_refusal "--tag is for" --fix --tag b a.yaml
    expect_refusal "--dry-run prints a patch" --fix --dry-run -f json a.yaml
    expect_refusal "--runtime takes a name" --fix --runtime $'a\nb: c' a.yaml
}

test_a_rule_names_its_remedy() {
    expect_exit 0 --explain privilege.escalation
    expect_text report "no-new-privileges (see --fix)"
    echo "- {id: a, severity: low, title: A, for: target, fail_if: 1, needs: [], message: A,
        remedy: limit}" >rule.yaml
    expect_refusal "line 2: no remedy 'limit'; the nearest is 'limits'" --rules rule.yaml --list-rules
}

test_the_status_and_the_report_are_those_after_the_fix() {
    service 'cap_add: [SYS_ADMIN]' | tee original >compose.yaml
    expect_exit 1 compose.yaml
    expect_text report "--fix=all mends up to"

    expect_exit 1 --fix -o first.json compose.yaml
    expect_text report "Fixed, unverified:"
    expect_text report "Left for --fix=all"
    expect_json "$MADE | index(\"capabilities\")" null first.json

    expect_exit 0 --fix=all -f json -o out.md -o out.txt compose.yaml
    expect_equal "$(state_of capabilities)" made
    expect_json '[.fix.repairs[].verified] | any' false
    expect_text out.md "Fixed, unverified"
    expect_text out.txt "To undo: harden undo ./compose.yaml"
    expect_equal "$(schema_errors report first.json)" "" "the schema's errors"
    jq -r '.fix.undo[]' report first.json >undo.sh

    cp compose.yaml fixed
    expect_exit 0 --fix=all compose.yaml
    expect_text report "Nothing was changed."
    cmp compose.yaml fixed
    sh -e undo.sh
    cmp compose.yaml original
}

test_a_dry_run_prints_only_a_patch_and_judges_the_file_as_it_stands() {
    mkdir patched fixed
    service 'cap_add: [SYS_ADMIN]' | tee original patched/compose.yaml >fixed/compose.yaml
    (cd fixed && expect_exit 0 --fix=all compose.yaml)
    cd patched
    expect_exit 1 --fix=all --dry-run compose.yaml "$PWD/compose.yaml"
    expect_text errors "Would be fixed, unverified:"
    expect_equal "$(grep -cv '^[-+ @]' report)" 0 "lines that are no part of the patch"
    cmp compose.yaml ../original
    git apply report
    cmp compose.yaml ../fixed/compose.yaml
}

test_a_waived_finding_is_not_fixed() {
    service 'cap_add: [NET_RAW]' >compose.yaml
    echo 'waivers: [{rule: caps.net-raw, reason: pings}, {rule: privilege.escalation, reason: su}]' \
        >.mcpaudit.yaml
    audit --fix=all compose.yaml
    expect waived caps.net-raw
    expect waived privilege.escalation
    expect_equal "$(state_of limits)" made
    expect_json .idle_waivers '[]'
}

test_what_cannot_be_edited_is_left_alone_and_costs_the_rest_nothing() {
    mkdir project outside
    service | tee original outside/compose.yaml >project/good.compose.yaml
    cd project
    audit good.compose.yaml -o good.snapshot
    audit --fix=all good.snapshot
    expect_text report "good.snapshot is a saved snapshot"
    cmp good.compose.yaml ../original

    service | iconv -t UTF-16 | tee ../wide >wide.compose.yaml
    echo 'include: [../outside/compose.yaml]' >compose.yaml
    service >linked.compose.yaml
    ln linked.compose.yaml ../second-name
    audit --fix linked.compose.yaml wide.compose.yaml compose.yaml good.compose.yaml
    expect_text report "a hard link"
    expect_text report "not in UTF-8"
    expect_text report "outside of what was named"
    cmp wide.compose.yaml ../wide
    cmp ../outside/compose.yaml ../original
    expect_json '.fix.files | index("good.compose.yaml") != null' true
}

test_a_change_that_cannot_be_written_gives_status_2() {
    mkdir state
    service | tee original >compose.yaml
    mount -t tmpfs -o ro,mode=700 none state
    XDG_STATE_HOME=$PWD/state expect_exit 2 --fix --fail-on never -o out.json compose.yaml
    expect_text errors "cannot fix: "
    expect_text report "The fix did not finish."
    expect_json .verdict '"error"' out.json
    cmp compose.yaml original
}

test_sarif_fixes_fit_a_file_with_a_mark_wide_characters_and_crlf() {
    printf '\xef\xbb\xbf%s\r\n%s\r\n%s\r\n' \
        'services: {a: {labels: {x: "é😀"}, image: "a:1", ports: ["8080:80"]},' \
        '  b: {image: "a:1", security_opt: [no-new-privileges]}' '  }' >compose.yaml
    audit compose.yaml -o out.sarif -v -o out.txt
    expect_equal "$(schema_errors report)" "" "the schema's errors"
    expect_text out.txt "127.0.0.1:"
    apply_sarif network.all-interfaces compose.yaml >applied
    cmp applied <(tail -c +4 compose.yaml | sed 's/8080:80/127.0.0.1:&/')
}

test_an_edit_that_would_show_or_lose_a_secret_is_only_described() {
    service "environment: {GITHUB_TOKEN: $(token github)}" >compose.yaml
    audit compose.yaml -o out.sarif -v -o out.txt
    expect_json '[.targets[].results[] | select(.rule == "secrets.inline").edit
        | .remedy, .replacements]' '["secrets",[]]'
    expect_json '[.runs[0].results[] | select(.ruleId | startswith("secrets.")).fixes] | unique' \
        '[null]' out.sarif
    expect_equal "$(cat out.sarif out.txt | grep -c "$TOKEN_MARK")" 0 "leaks"
}

test_sarif_with_fixes_is_valid() {
    slow
    service >compose.yaml
    audit compose.yaml -o out.sarif
    expect_json 'any(.runs[0].results[]; .fixes)' true out.sarif
    jq '(.runs[0].results[].fixes // empty)[0].artifactChanges = []' out.sarif >wrong.sarif
    validate_sarif out.sarif wrong.sarif >verdicts
    grep -q 'wrong.sarif.*error' verdicts || fail "the validator missed it: $(cat verdicts)"
    expect_equal "$(grep -i error verdicts | grep -v wrong.sarif)" "" "the validator's errors"
}

run_tests "$@"
