#!/usr/bin/env bash
# Config files as targets: how they are found and told apart, and what is said of those that cannot
# be audited.
# shellcheck disable=SC2016
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"

# "KIND PATH" for each target.
targets() {
    jq -r '.targets[] | "\(.kind) \(.location.path)"' report | xargs
}

# outcome NAME RULE: "STATUS BASIS LINE" of each result of that target.
outcome() {
    jq -r --arg name "$1" --arg rule "$2" '.targets[] | select(.name == $name) | .results[]
        | select(.rule == $rule) | "\(.status) \(.basis) \(.location.line // "")"' report |
        sort -u | xargs
}

expect_outcome() {
    expect_equal "$(outcome "$1" "$2")" "$3" "$2 of $1"
}

write_compose() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' 'services:' '  agent: {image: base}' >"$1"
}

# profile CALL...: one that allows just these.
profile() {
    printf '%s\n' "$@" | jq -Rn '{defaultAction: "SCMP_ACT_ERRNO",
        syscalls: [{names: [inputs], action: "SCMP_ACT_ALLOW"}]}'
}

test_a_file_is_told_by_its_content_whatever_its_name() {
    write_compose a.json
    printf '%s\n' '# syntax=x' 'ARG TAG=1' 'from base:$TAG as last' >b.yaml
    echo '{apiVersion: v1, kind: Pod, metadata: {name: p},
        spec: {containers: [{name: c, image: i}]}}' |
        sed 's/\([a-zA-Z1]\+\)/"\1"/g' >c.txt
    printf '%s\n' '[mcp_servers.notes]' 'command = "node"' >d
    profile read >e.conf
    echo '[{"Name": "/agent", "HostConfig": {}}]' >Dockerfile
    cp a.json compose.yaml
    audit ./compose.yaml b.yaml c.txt ./d e.conf Dockerfile - <a.json
    expect_equal "$(targets)" "compose compose.yaml dockerfile b.yaml kubernetes c.txt \
mcp-config d seccomp e.conf inspect Dockerfile compose -"
}

test_a_file_that_cannot_be_audited_says_why_and_costs_only_itself() {
    write_compose good.yaml
    printf '%s\n' 'services:' '  a:' '    image: [x' >broken.yaml
    : >empty.yaml
    echo '{"name": "a package"}' >package.json
    printf '%s\n' 'apiVersion: v1' 'kind: Service' 'metadata: {name: s}' >service.yaml
    printf '%s\n' 'apiVersion: v1' 'kind: Pod' '{{- if .Values.x }}' 'spec: {}' >chart.yaml
    echo '[{"RepoTags": ["base"], "Config": {}}]' >image.json
    mkdir nothing agent
    capture mcpaudit -f json broken.yaml empty.yaml package.json good.yaml service.yaml chart.yaml \
        image.json missing.yaml ./nothing agent
    expect_status 2
    expect_equal "$(targets)" "compose good.yaml"
    expect_text errors "'broken.yaml': line 4: not valid YAML"
    expect_text errors "'empty.yaml': line 1: it is empty"
    expect_text errors "'package.json': it declares no containers"
    expect_text errors "'service.yaml': it is a Kubernetes manifest with no containers"
    expect_text errors "'chart.yaml': line 3: it is an unrendered template"
    expect_text errors "'image.json': line 1: it describes no container"
    expect_text errors "'missing.yaml': cannot be opened"
    expect_text errors "'./nothing': it holds no image and no config file"
    expect_text errors "for the folder of that name, write ./agent"
}

test_a_profile_of_which_no_rule_applies_is_no_pass() {
    write_compose compose.yaml
    capture mcpaudit --profile pss-baseline compose.yaml
    expect_status 2
    expect_text errors "no rule of the profile 'pss-baseline' applies"
}

test_a_folder_passes_over_what_is_no_config_and_reports_what_is_broken() {
    write_compose deploy/stack.yml
    write_compose node_modules/x/compose.yaml
    ln -s . loop
    mkfifo compose.fifo.yaml
    printf '%s\n' 'services: [postgres]' 'test: {script: [make]}' >.gitlab-ci.yml
    printf '%s\n' 'from os import path' >script
    printf '%s\n' '{"a": ' >servers.json
    printf '%s\n' 'apiVersion: v1' 'kind: Pod' '{{- if .Values.x }}' 'spec: {}' >chart.yaml
    capture mcpaudit -f json --fail-on never .
    expect_status 0
    expect_equal "$(targets)" "compose deploy/stack.yml"
    expect_equal "$(jq -r '.passed_over[]' report | cut -d : -f 1)" "passed over 'chart.yaml'"
    capture mcpaudit -f json --strict --fail-on never .
    expect_status 2
    expect_equal "$(jq -r '.errors[].target' report)" chart.yaml

    echo 'services: {' >deploy/compose.yaml
    capture mcpaudit -f json "$PWD"
    expect_status 2
    expect_equal "$(targets)" "compose deploy/stack.yml"
    expect_text errors "'deploy/compose.yaml': line 2"
}

test_neither_spelling_nor_company_hides_a_privileged_container_from_a_search() {
    local pod='kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: i,
        securityContext: {privileged: true}}]}'
    printf '%s\n' '"servic\x65s": {a: {image: i, privileged: true}}' >escaped.yaml
    printf '%s\n' "{\"apiVersi\\x6fn\": v1, $pod}" --- 'a: b' >several.yaml
    echo '{"apiVersion": "v1", "kind": "ConfigMap", "defaultAction": "SCMP_ACT_ERRNO",
        "mcpServers": {"a": {"command": "docker", "args": ["run", "--privileged", "i:1"]}}}' >.mcp.json
    printf '%s\n' "{apiVersion: v1, ${pod/image: i,/}}" --- "{apiVersion: v1, $pod}" >mixed.yaml
    ln -s /var/run/docker.sock socket
    ln -s socket data
    echo 'services: {linked: {image: i, volumes: [./data:/x]}}' >linked.yaml
    audit .
    expect_equal "$(targets)" "seccomp .mcp.json mcp-config .mcp.json compose escaped.yaml \
compose linked.yaml kubernetes mixed.yaml kubernetes several.yaml"
    expect_outcome linked mounts.runtime-socket "fail declared 1"
    expect_text report "'mixed.yaml': line 1: this pod is only a patch"
}

test_a_baseline_knows_no_other_service_and_no_other_source_of_a_mount() {
    service() { echo "  $1: {image: i, volumes: [$2], environment: {DB_PASSWORD: $1}}"; }
    mkdir -p before/postgres after/postgres
    { echo services: && service postgres /etc:/x:ro,./.ssh:/k; } >before/postgres/compose.yaml
    { echo services: && service postgres /:/x:ro,./.ssh:/k && service backdoor /etc:/x:ro; } \
        >after/postgres/compose.yaml
    (cd before && audit .)
    cd after
    audit --baseline ../before/report .
    expect_equal "$(jq -r '.targets[] | .name as $name | .results[] | select(.status == "fail"
        and (.rule | test("host-(system|cred)"))) | "\($name) \(.baseline)"' report | xargs)" \
        "postgres new postgres known backdoor new"
    expect_equal "$(targets)" "compose postgres/compose.yaml compose postgres/compose.yaml"
}

test_a_credential_in_an_odd_place_is_found_and_never_shown() {
    echo "services: {a: {image: i, GITHUB_TOKEN=$(token github): }}" >stray.yaml
    capture mcpaudit -f json stray.yaml
    expect_text errors "unknown key"
    cat >compose.yaml <<END
services:
  cut: {image: i, environment: {DB_PASSWORD: ab\$$(token plain)}}
  colon: {image: i, environment: ["DB_PASSWORD: $(token plain)"]}
  check: {image: i, healthcheck: {test: "curl -u admin:$(token plain) localhost"}}
  client: {image: i, command: [sh, -c, "mysql -uroot -p$(token plain)"]}
END
    capture mcpaudit -f snapshot compose.yaml
    audit compose.yaml
    expect_outcome colon secrets.environ "fail declared 3"
    expect_outcome check secrets.inline "fail declared 4"
    expect_outcome client secrets.cmdline "fail declared 5"
}

test_a_folder_is_searched_as_git_would_list_it() {
    git init -q .
    for folder in . a a/b a/b/c build src/build docs docs/keep 'x [1]' 'x [1]/deep' '#n'; do
        for name in one two; do echo 'FROM base' | install -D /dev/stdin "$folder/$name"; done
    done
    printf '%s\r\n' '# comment' '/build/' 'docs/**' '!docs/keep/' '!docs/keep/on?' 'a/**/two  ' \
        '\#n/one' report errors >.gitignore
    printf '%s\n' '*' '!*/' '!/two' >'x [1]/.gitignore'
    printf '%s\n' '!two' 'one/' >a/b/c/.gitignore
    echo src/build/two >.git/info/exclude
    for folder in . ./a; do
        audit "$folder"
        expect_equal "$(jq -r '.targets[].name' report | sort)" \
            "$(git ls-files -o --exclude-standard "$folder" | grep -E 'one|two' | sort)"
    done
    echo 'ignore: [/a]' >.mcpaudit.yaml
    audit --no-local-config .
    expect_equal "$(jq '.targets | length' report)" 22
    audit --no-local-config --config .mcpaudit.yaml .
    expect_equal "$(jq '.targets | length' report)" 16
}

test_what_a_file_leaves_out_is_inferred_and_what_it_leaves_open_is_unknown() {
    printf '%s\n' 'FROM base AS app' 'ARG WHO' 'USER $WHO' 'FROM app' 'USER root' >Dockerfile
    cat >compose.yaml <<'END'
services:
  plain: {image: base}
  built: {build: {context: ., target: app, args: {WHO: "1000"}}}
  rooted: {build: .}
  added: {image: base, user: "1000", cap_add: [SYS_ADMIN]}
  open:
    image: base
    cap_drop: [ALL]
    cap_add: ["${MORE}"]
    environment: {API_TOKEN: "${TOKEN}", OPTIONAL_TOKEN: "${OTHER:-}", TAG: "${TAG}"}
    runtime: ${RUNTIME}
  tight:
    image: base
    user: agent
    cap_drop: [ALL]
    security_opt: [no-new-privileges]
    network_mode: none
END
    audit compose.yaml
    expect_outcome plain privilege.root "fail inferred 2"
    expect_outcome plain caps.dac-override "fail inferred 2"
    expect_outcome plain secrets.environ-exposed "not-applicable declared"
    expect_outcome plain privilege.sudo "not-applicable declared"
    expect_outcome plain egress.metadata "not-applicable declared"
    expect_outcome built privilege.root "pass declared"
    expect_outcome built caps.dac-override "unknown inferred 3"
    expect_outcome rooted privilege.root "fail declared 5"
    expect_outcome added caps.sys-admin "fail declared 5"
    expect_outcome added seccomp.permissive "fail declared 5"
    expect_outcome open caps.sys-admin "unknown declared 9"
    expect_outcome open caps.not-dropped "unknown declared 9"
    expect_outcome open runtime.shared-kernel "unknown declared 11"
    expect_outcome open privilege.escalation "fail inferred 6"
    expect_equal "$(jq -r '.targets[].results[] | select(.rule == "secrets.environ"
        and .status == "unknown") | .subject' report | xargs)" "API_TOKEN OPTIONAL_TOKEN"
    for rule in privilege.{root,sudo} caps.dac-override egress.metadata; do
        expect_outcome tight "$rule" "pass declared"
    done
}

test_a_secret_of_the_environment_is_never_shown_wherever_a_file_puts_it() {
    printf '%s\n' 'services:' '  a:' '    image: base' '    volumes: ["/${CI_TOKEN}:/data"]' \
        '    environment: [CI_TOKEN]' >compose.yaml
    CI_TOKEN=$(token plain) audit compose.yaml -o saved.snapshot
    expect fail mounts.host-path "[hidden]"
    expect fail secrets.environ CI_TOKEN
    expect pass secrets.inline
    verdicts=$(jq -c '.targets | del(.[].results[].edit)' report)
    audit saved.snapshot
    expect_equal "$(jq -c .targets report)" "$verdicts" "the replay"
}

test_a_seccomp_profile_is_judged_for_what_it_allows_and_whether_it_can_be_used() {
    local essential=(execve exit_group mmap mprotect openat read write close)
    profile "${essential[@]}" mseal socketcall >usable.json
    profile "${essential[@]:1}" >dead.json
    profile "${essential[@]}" mount ptarce >loose.json
    printf '\xef\xbb\xbf// all\r\n{"defaultAction": "SCMP_ACT_LOG"}\r\n' >logs.json
    audit usable.json dead.json loose.json logs.json
    expect_outcome usable.json seccomp.unusable "pass declared"
    expect_outcome usable.json seccomp.permissive "pass declared"
    expect_outcome usable.json privilege.root "not-applicable declared"
    expect_text report "it blocks execve"
    expect_text report "does not have: ptarce"
    expect_outcome loose.json seccomp.permissive "fail declared 1"
    expect_outcome logs.json seccomp.permissive "fail declared 2"
}

test_dockers_default_profile_passes_and_is_what_a_service_is_assumed_to_get() {
    local default=$ROOT/../shared/data/seccomp/moby-default.json capability
    [ -f "$default" ] || skip "there is no $default"
    audit "$default"
    expect pass seccomp.unusable
    expect pass seccomp.permissive
    for option in "" "seccomp=$default"; do
        for capability in CHOWN SYS_{ADMIN,BOOT,MODULE,PACCT,PTRACE,RAWIO,TIME} ALL; do
            echo "$capability: {image: i, cap_add: [$capability], security_opt: [$option]}"
        done | sed 's/^/  /; 1i services:' >stack.yaml
        query stack.yaml "SELECT name FROM syscalls WHERE allowed" >"allowed${option:+-by-file}"
    done
    expect_text allowed init_module
    diff allowed allowed-by-file
}

test_each_service_is_judged_by_its_own_profile() {
    local number=0 action
    echo '{"defaultAction": "SCMP_ACT_ALLOW"}' >allow.json
    echo '{"defaultAction": "SCMP_ACT_ERRNO"}' >errno.json
    echo '{"defaultAction"' >broken.json
    for action in allow allow errno broken broken allow; do
        echo "s$((number += 1)): {image: i, security_opt: [seccomp=$action.json]}"
    done | sed 's/^/  /; 1i services:' >stack.yaml
    mcpaudit stack.yaml -f json --query "SELECT allowed FROM syscalls WHERE name = 'bpf'" >rows
    expect_equal "$(jq -c '[.. | objects | select(has("allowed")).allowed]' rows | paste -s)" '[1,1,0,null,null,1]'
}

run_tests "$@"
