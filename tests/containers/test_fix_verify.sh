#!/usr/bin/env bash
# mcpaudit --fix --verify on files, with a real engine and a real compose program.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"

PATH=$ROOT/build-tools/compose/bin:$PATH
export TMPDIR=$WORK/tmp

setup() {
    mkdir -m 1777 "$TMPDIR"
    start_docker --dns 198.51.100.53
    make_rootfs "$WORK/base"
    add_program "$WORK/base" /usr/bin/bwrap
    import_image base "$WORK/base"
}

need_compose() {
    command -v docker-compose >/dev/null || skip "there is no docker-compose"
}

inventory() {
    docker ps -a --format '{{.ID}} {{.State}}'
    docker images -a --format '{{.ID}} {{.Repository}}' | sort
    docker volume ls -q
    docker network ls -q
    ls -A "$TMPDIR"
}

fix() {
    before=$(inventory)
    audit --fix --verify "$@"
    expect_equal "$(inventory)" "$before" "what the engine has"
}

# expect_repair REMEDY "STATE VERIFIED" [TEXT]
expect_repair() {
    local found
    found=$(jq -r --arg remedy "$1" '.fix | .. | objects | select(.remedy? == $remedy)
        | "\(.state) \(.verified) \(.)"' report)
    [[ $found == "$2 "* && $found == *"${3:-}"* ]] ||
        fail "expected $1 to be $2 ${3:-}, got: $found $(jq .fix.notes report)"
}

# write_project COMMAND: a service that runs that, and then stays up.
write_project() {
    mkdir data
    echo real >data/state
    printf '%s\n' 'FROM base' 'RUN true' >Dockerfile
    cat >compose.yaml <<END
services:
  app:
    build: .
    image: app
    container_name: app
    command: [sh, -c, "$1; exec httpd -f -p 8080"]
    ports: ["127.0.0.1:8080:8080"]
    volumes: [./data:/data, store:/store]
volumes:
  store: {name: store}
END
}

test_a_check_refuses_one_repair_and_the_users_own_project_is_untouched() {
    need_compose
    write_project 'date | tee /data/state >/store/state'
    rm Dockerfile
    sed -i '/build:/d; s/image: app/image: base/' compose.yaml
    printf '%s\n' 'version: 1' 'checks:' '  - {name: data, run: [touch, /data/new]}' \
        '  - {name: broken, run: ["false"]}' >harden.yaml
    docker run -d --name app -p 127.0.0.1:8080:8080 -v store:/store base sleep 1000 >/dev/null
    fix compose.yaml
    expect_repair non-root-user "refused false" "the check 'data' of 'app'"
    expect_repair no-new-privileges "made true"
    expect_repair capabilities "made true"
    expect_text report "not held against a repair: the check 'broken'"
    expect_equal "$(grep -c 'user:' compose.yaml)" 0
    expect_equal "$(ls data) $(cat data/state) $(docker exec app ls /store)" "state real "
}

test_the_capability_that_a_service_needs_is_kept() {
    slow
    need_compose
    write_project 'chown 2000 /data/state || exit'
    fix compose.yaml
    expect_repair capabilities "made true" "need: CHOWN\""
    expect_text compose.yaml CHOWN
}

test_a_project_that_asks_for_the_host_is_not_started() {
    need_compose
    local began
    began=$(date +%s.%N)
    printf '%s\n' 'services:' '  a: {image: base, pid: host}' >compose.yaml
    # It is the named file that is tried, whichever Compose would pick.
    printf '%s\n' 'services:' '  a: {image: absent}' >other.yaml
    echo COMPOSE_FILE=other.yaml >.env
    fix compose.yaml
    expect_text report "asks for the host with 'pid'"
    printf '%s\n' 'services:' '  a: {image: base, volumes: ["/run/docker.sock:/s:ro"]}' >compose.yaml
    fix compose.yaml
    expect_text report "asks for the host's /run/docker.sock"
    expect_repair non-root-user "risky false"
    expect_equal "$(docker events --since "$began" --until "$(date +%s.%N)" -f event=create)" ""
}

# interrupt_when COMMAND...: Ctrl-C for a trial of compose.yaml, once that succeeds.
interrupt_when() {
    cp compose.yaml original
    before=$(inventory)
    setsid env --default-signal=INT mcpaudit --fix --verify compose.yaml >report 2>&1 &
    wait_for "$@"
    kill -INT -- "-$!"
    wait "$!" || true
    wait_for has_ended trial-guard
    expect_equal "$(inventory)" "$before" "what the engine has"
    cmp compose.yaml original
}

test_an_interrupted_trial_leaves_nothing() {
    need_compose
    write_project true
    interrupt_when sh -c 'docker ps -q -f label=com.docker.compose.service | grep .'
}

# The builder finishes a COPY whether or not its client is there, and this one takes a while.
test_an_interrupted_build_is_ended_and_leaves_no_layer() {
    need_compose
    write_project true
    (cd data && seq 5000 | xargs touch)
    printf '%s\n' 'FROM base' 'COPY data /copy' 'RUN sleep 1000' >Dockerfile
    interrupt_when sh -c "grep 'Step 2/' $TMPDIR/*/log"
}

test_a_failed_build_leaves_nothing_of_its_own_or_of_another_service() {
    need_compose
    mkdir early late
    (cd late && seq 5000 | xargs touch)
    printf '%s\n' 'FROM base' 'ENV STEP=first' 'RUN false' >early/Dockerfile
    printf '%s\n' 'FROM base' 'COPY . /'{1,2,3,4,5} >late/Dockerfile
    echo 'services: {early: {build: early}, late: {build: late}}' >compose.yaml
    fix compose.yaml
    expect_text report "returned a non-zero code"
    sleep 1
    expect_equal "$(inventory)" "$before" "what the engine has a moment later"
}

test_a_user_without_root_is_rid_of_what_a_container_wrote() {
    slow
    need_compose
    write_project 'mkdir -p /data/roots/own'
    mkdir home
    chown -R "3000:$(stat -c %g /run/docker.sock)" .
    before=$(inventory)
    capture setpriv --reuid 3000 --regid "$(stat -c %g /run/docker.sock)" --clear-groups \
        env HOME="$PWD/home" mcpaudit --fix --verify -f json compose.yaml
    expect_repair no-new-privileges "made true"
    expect_equal "$(inventory)" "$before"
}

test_a_stage_that_no_service_builds_is_not_verified() {
    slow
    need_compose
    printf '%s\n' 'FROM base AS dev' 'CMD ["httpd", "-f", "-p", "8080"]' 'FROM dev AS live' >Dockerfile
    echo 'services: {app: {build: {context: ., target: dev}, user: "1000"}}' >compose.yaml
    fix Dockerfile compose.yaml
    expect_repair sandbox "risky false"
    expect_text report "another stage than the last"
}

test_a_lone_dockerfile_is_built_and_run() {
    slow
    printf '%s\n' 'FROM base AS first' 'RUN touch /made' 'FROM base' 'COPY --from=first /made /' \
        'ENTRYPOINT ["httpd", "-f", "-p", "8080"]' >Dockerfile
    fix Dockerfile
    expect_repair non-root-user "made true"
    expect_text report "proves little"
}

test_a_pod_is_tried_as_a_container_where_its_image_is_at_hand() {
    local name
    for name in base absent; do
        printf '%s\n' 'apiVersion: v1' 'kind: Pod' "metadata: {name: $name}" 'spec:' '  containers:' \
            '    - name: app' "      image: $name" '      command: [httpd, -f, -p, "8080"]' >"$name.yaml"
    done
    echo '      securityContext: {appArmorProfile: {type: Unconfined}}' >>base.yaml
    fix base.yaml
    expect_repair non-root-user "made true"
    expect_repair restricted "risky false"
    fix absent.yaml
    expect_repair non-root-user "risky false"
    expect_text report "does not have the image absent"
}

# In a container, so that the config and the server's files are its own.
test_a_lone_config_is_verified_where_it_is() {
    make_rootfs root
    add_auditor root
    cp "$BUILD/bin/harden-run" "$ROOT/ci/sample/weather-mcp" root/usr/bin/
    # shellcheck disable=SC2016
    printf '%s\n' '#!/bin/sh' '[ -n "$WEATHER_API_KEY" ] && exec weather-mcp' >root/usr/bin/keyed-mcp
    chmod +x root/usr/bin/keyed-mcp
    mkdir root/home/agent/project
    jq -n --arg key "$(token plain)" '{mcpServers: {weather: {command: "keyed-mcp",
        env: {WEATHER_API_KEY: $key}}, idle: {command: "true"}}}' >root/home/agent/project/.mcp.json
    chown -R 1000:1000 root/home/agent
    import_image client root
    capture docker run --rm --network none -u agent -w /home/agent/project -e TMPDIR=/tmp \
        -e ASAN_OPTIONS=detect_leaks=0 client mcpaudit --fix --verify -f json .mcp.json
    expect_repair secrets "made true"
    expect_repair sandbox "made true" "harden-run (not shown to work: 'idle')"
}

run_tests "$@"
