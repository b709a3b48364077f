#!/usr/bin/env bash
# Compose files from end to end, and held against what Compose itself makes of them.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"

COMPOSE=$ROOT/build-tools/compose/bin/docker-compose
REAL_FILES=$ROOT/../shared/data/compose

# The settings and results of every service, without their places.
summary() {
    mcpaudit --profile all -o report.json -f snapshot "$1" >snapshots || [ "$?" -eq 1 ]
    jq -r '.. | objects | select(has("settings")) | .target[0].name as $name | .settings[]
        | select(.options != "substituted" and .kind != "field")
        | [$name, .kind, .name, .value, .options, .doubt]
        | tojson' snapshots | sort
    jq -r '.targets[] | .name as $name | .results[] | select(.rule != "secrets.inline")
        | [$name, .rule, .status, .subject] | tojson' report.json | sort
}

# expect_as_compose FILE [COMPOSE_OPTION...], in the file's folder.
expect_as_compose() {
    [ -x "$COMPOSE" ] || skip "install Compose 2 or newer as $COMPOSE, or micromamba for ci/test"
    summary "$1" >ours
    "$COMPOSE" "${@:2}" --profile '*' config | sed "s|$HOME|~|" >resolved.yaml
    summary resolved.yaml >theirs
    expect_text ours '"network"'
    diff ours theirs || fail "$PWD/$1 is not read as Compose reads it"
}

test_a_project_of_many_spellings_is_read_as_compose_reads_it() {
    cp -r "$ROOT/tests/fixtures/compose/." .
    cp variables .env
    expect_as_compose compose.yaml
}

test_real_files_are_read_as_compose_reads_them() {
    [ -d "$REAL_FILES" ] || skip "there is no $REAL_FILES"
    cp -r "$REAL_FILES/." .
    cd lastlight
    expect_as_compose docker-compose.yml
    cd ../localagi
    expect_as_compose docker-compose.yaml
    # Compose refuses this one as it is, since extends does not bring the volumes along.
    { echo && sed -n '/^volumes:/,$p' docker-compose.yaml; } >>docker-compose.nvidia.yaml
    expect_as_compose docker-compose.nvidia.yaml -f docker-compose.nvidia.yaml
    cd ../mcp-gateway-static
    expect_as_compose compose.yaml
    cd ../nanobot
    expect_as_compose docker-compose.bwrap.yml -f docker-compose.yml -f docker-compose.bwrap.yml
}

# verdicts RULE: "SERVICE STATUS PATH:LINE" for each result that is no pass.
verdicts() {
    jq -r --arg rule "$1" '.targets[] | .name as $name | .results[]
        | select(.rule == $rule and .status != "pass")
        | "\($name) \(.status) \(.location.path):\(.location.line)"' report | xargs
}

test_a_folder_gives_each_service_once_with_the_line_that_set_it() {
    mkdir app app/.env
    printf '%s\n' 'include: [more.yaml]' 'services:' '  a: {image: i}' >app/compose.yaml
    printf '%s\n' 'services:' '  a:' '    privileged: true' >app/compose.override.yaml
    printf '%s\n' 'services:' '  b: {image: i, privileged: true}' >app/more.yaml
    printf '%s\n' 'steps: []' 'services: {db: {image: i}}' >pipeline.yaml
    audit .
    expect_equal "$(verdicts privilege.privileged)" \
        "b fail app/more.yaml:2 a fail app/compose.override.yaml:3"
}

test_a_missing_variable_gives_no_pass() {
    cat >compose.yaml <<'END'
services:
  folder: {image: i, volumes: ["${DIR}/docker.sock:/x"]}
  target: {image: i, volumes: ["${SOCKET:?}:/var/run/docker.sock"]}
  neither: {image: i, volumes: ["${DIR}:/x"], privileged: "${DEBUG}"}
END
    audit compose.yaml
    expect_equal "$(verdicts mounts.runtime-socket)" \
        "folder fail compose.yaml:2 target fail compose.yaml:3 neither unknown compose.yaml:4"
    expect_equal "$(verdicts privilege.privileged)" "neither unknown compose.yaml:4"
}

test_a_secret_is_inline_only_where_it_is_written_and_is_shown_nowhere() {
    echo "API_TOKEN=$(token github)" >.env
    cat >compose.yaml <<END
services:
  written: {image: i, build: {args: {TOKEN: $(token github)}}}
  filled: {image: "i:\$API_TOKEN", volumes: ["/etc/\$API_TOKEN:/x"], environment: [T=\$API_TOKEN]}
  loaded: {image: i, env_file: .env}
END
    audit compose.yaml -o report.sarif
    expect_equal "$(verdicts secrets.inline)" "written fail compose.yaml:2"
    capture mcpaudit -f snapshot compose.yaml
}

run_tests "$@"
