#!/usr/bin/env bash
# --fix on compose files, held against what Compose itself makes of the result.
# shellcheck source=tests/containers/reporting.sh
. "$(dirname "$0")/reporting.sh"

COMPOSE=$ROOT/build-tools/compose/bin/docker-compose
REAL_FILES=$ROOT/../shared/data/compose
PROFILE=seccomp=./mcpaudit-seccomp.json

# resolve OUTPUT [COMPOSE_OPTION...]
resolve() {
    [ -x "$COMPOSE" ] || skip "install Compose 2 or newer as $COMPOSE, or micromamba for ci/test"
    "$COMPOSE" "${@:2}" --profile '*' config --format json >"$1"
}

# expect_service NAME FILTER VALUE, in ./after.
expect_service() {
    expect_json ".services.$1 | $2" "$3" after
}

# expect_repair SERVICE REMEDY STATE [TEXT]
expect_repair() {
    local found
    found=$(jq -r --arg name "$1" --arg remedy "$2" '.fix.repairs[]
        | select(.remedy == $remedy and .target == $name) | "\(.state) \(.)"' report)
    [[ $found == "$3 "* && $found == *"${4:-}"* ]] || fail "$2 of $1: expected $3 ${4:-}, got: $found"
}

# All that no repair may touch.
untouchable() {
    jq -S 'del(.secrets) | .services |= map_values(. + {
            ports: (.ports // [] | map(del(.host_ip)) | unique),
            volumes: (.volumes // [] | map(select(.source))),
            deploy: (.deploy // {} | del(.placement) + {resources: .resources.reservations})}
        | del(.user, .read_only, .tmpfs, .security_opt, .cap_add, .cap_drop, .privileged, .runtime,
            .mem_limit, .cpus, .pids_limit, .secrets, .environment))' "$1" >"$1.kept"
}

# fix_soundly FILE OPTION...: leaves the report, and Compose's view in ./before and ./after.
# FILES has the options for Compose, where it needs any.
fix_soundly() {
    local files
    read -r -a files <<<"${FILES:-}"
    resolve before "${files[@]}"
    audit "${@:2}" "$1"
    cp report first
    resolve after "${files[@]}"
    untouchable before
    untouchable after
    diff before.kept after.kept || fail "another value has changed"
    audit "${@:2}" "$1"
    expect_json .fix.files '[]'
    mv first report
}

test_plain_fix_makes_only_what_is_harmless() {
    printf '%s\n' 'FROM debian' 'RUN apt-get install sudo' 'USER 1000' >Dockerfile
    cat >compose.yaml <<'END'
services:
  user: {image: a, user: "1000", ports: ["80:80"]}
  root: {image: a}
  sudo: {build: .}
END
    fix_soundly compose.yaml --fix
    expect_service user '[.cap_drop, .cap_add, .security_opt, .read_only]' \
        '[["ALL"],["NET_BIND_SERVICE"],["no-new-privileges:true"],null]'
    expect_repair root no-new-privileges made
    expect_repair root capabilities risky "starts as root"
    expect_repair sudo no-new-privileges risky sudo
    expect_repair user loopback-ports risky
}

test_every_spelling_is_fixed_where_it_stands() {
    cat >compose.yaml <<'END'
services:
  short: # keeps its comment
    image: a
    privileged: true
    cap_add: [SYS_ADMIN]
    security_opt: ["seccomp:unconfined", "no-new-privileges=false", "label=level:s0"]
    tmpfs: /tmp:exec,size=1m
    mem_limit: 3g
    pids_limit: -1
    ports: [3000, "${PORT:-81}:8080/udp", "0.0.0.0:82:82", "[::]:83:83", "192.0.2.1:84:84"]
  long:
    image: a
    deploy: {resources: {limits: {memory: 3g}}}
    ports:
      - target: 8000
        published: "85"
      - "${BIND:-0.0.0.0}:86:86"
END
    fix_soundly compose.yaml --fix=all
    expect_text compose.yaml "short: # keeps its comment"
    expect_text compose.yaml "127.0.0.1:\${PORT:-81}:8080/udp"
    expect_service short '[.user, .read_only, .privileged, .cap_drop, .cap_add, .pids_limit]' \
        '["1000:1000",true,null,["ALL"],["NET_BIND_SERVICE"],512]'
    expect_service short .security_opt "[\"label=level:s0\",\"no-new-privileges:true\",\"$PROFILE\"]"
    expect_service short .tmpfs '["/tmp:noexec,size=1m","/run:rw,noexec,nosuid,nodev"]'
    expect_service short '[.ports[].host_ip]' '["127.0.0.1","127.0.0.1","127.0.0.1","::1","192.0.2.1"]'
    expect_service long '[.ports[].host_ip]' '["127.0.0.1","0.0.0.0"]'
    expect_service long '[.pids_limit, (.deploy.resources.limits | .pids, .memory)]' \
        '[null,512,"3221225472"]'
}

test_no_service_changes_through_an_anchor_or_extends() {
    cat >compose.yaml <<'END'
services:
  model: &model {image: a, user: "1000", cap_add: &caps [NET_BIND_SERVICE]}
  copy: {<<: *model, user: "0", cap_add: *caps, command: sudo a}
  parent: {image: a, user: "1000", cap_add: [SYS_ADMIN], ports: ["8080:8080"]}
  heir: {extends: parent}
  lent: {image: a}
END
    echo 'services: {far: {extends: {file: compose.yaml, service: lent}}}' >other.yaml
    fix_soundly compose.yaml --fix
    expect_service model .cap_drop '["ALL"]'
    expect_service copy . "$(jq -c .services.copy before)"
    expect_repair lent no-new-privileges blocked "'far' in other.yaml extends it"

    audit --fix=all compose.yaml
    resolve after
    expect_service parent . "$(jq -c .services.parent before)"
    expect_service heir '[.cap_add, [.ports[].host_ip]]' '[null,["127.0.0.1"]]'
}

test_an_override_file_takes_the_fix_and_is_edited_later() {
    cat >compose.yaml <<END
services:
  web:
    image: a
    cap_add: [SYS_ADMIN]
    security_opt: [seccomp=unconfined]
    ports: ["\${PORT:-8080}:8080", {target: 9000, published: "9000", mode: host}]
    environment: [GITHUB_TOKEN=$(token github), KEPT=1]
END
    cp compose.yaml original
    audit --fix --override compose.yaml
    echo "# mine" >>compose.override.yaml
    fix_soundly compose.yaml --fix=all --override --runtime runsc
    cmp compose.yaml original
    expect_text compose.override.yaml "# mine"
    expect_text compose.override.yaml "\${PORT:-8080}"
    expect_service web '[.runtime, .cap_add, .security_opt, [.ports[].host_ip]]' \
        '["runsc",null,["no-new-privileges:true"],["127.0.0.1","127.0.0.1"]]'
    expect_service web .environment \
        '{"GITHUB_TOKEN":"","GITHUB_TOKEN_FILE":"/run/secrets/GITHUB_TOKEN","KEPT":"1"}'
    expect_repair web secrets made "stays there"
    audit --fix=all --override compose.yaml
    expect fail secrets.inline GITHUB_TOKEN
    expect_repair web secrets blocked "still written in compose.yaml"
}

test_included_and_overridden_services_are_fixed_in_their_own_files() {
    mkdir part
    echo 'services: {inner: {image: a, cap_add: [NET_ADMIN]}}' >part/compose.yaml
    printf '%s\n' 'version: "2.4"' 'include: [part/compose.yaml]' 'services: {web: {image: a}}' \
        >compose.yaml
    printf '%s\n' 'services:' '  web: {user: root, ports: ["8080:8080"], cap_drop: !reset []}' \
        '  extra: {image: a}' >compose.override.yaml
    fix_soundly compose.yaml --fix=all
    expect_json '[.services[] | [.user, .cap_drop, .cap_add, .pids_limit, .security_opt[1]]] | unique' \
        "[[\"1000:1000\",[\"ALL\"],null,512,\"$PROFILE\"]]" after
    expect_text compose.yaml read_only
    expect_text part/compose.yaml read_only
    expect_text compose.override.yaml 127.0.0.1:8080
}

test_a_base_and_its_overlay_still_fit_together() {
    echo 'services: {web: {image: a, ports: ["8080:8080"]}}' >compose.yaml
    echo 'services: {web: {mem_limit: 4g, ports: ["9000:9000"]}}' >compose.prod.yaml
    FILES="-f compose.yaml -f compose.prod.yaml" fix_soundly compose.yaml --fix=all compose.prod.yaml
    expect_service web '[.mem_limit, [.ports[].host_ip]]' '["4294967296",["127.0.0.1","127.0.0.1"]]'
}

test_secrets_from_any_source_become_files() {
    local value
    value=$(token github)
    echo "FROM_FILE_TOKEN=$value" >app.env
    echo "PASSED_TOKEN=$value" >.env
    cat >compose.yaml <<END
services:
  web:
    image: a
    env_file: app.env
    command: [sh, -c, "a \$\$USED_TOKEN"]
    environment: {WRITTEN_TOKEN: $value, PASSED_TOKEN: , NAMED_TOKEN: "\${PASSED_TOKEN}",
      USED_TOKEN: "\${PASSED_TOKEN}"}
END
    fix_soundly compose.yaml --fix=all
    expect_equal "$(grep -c "$value" compose.yaml)" 0 "copies"
    expect_service web "[.environment | to_entries[] | select(.value == \"$value\").key]" '["USED_TOKEN"]'
    expect_repair web secrets made "USED_TOKEN stays"
    expect_equal "$(jq -r '.secrets[].file' after | xargs grep -lx "$value" | xargs stat -c '%u %a' |
        uniq -c | xargs)" "4 1000 600"
}

test_a_secret_under_an_anchor_is_said_to_stay_there() {
    printf '%s\n' "x-env: &env {GITHUB_TOKEN: $(token github)}" \
        'services: {web: {image: a, environment: *env}}' >compose.yaml
    audit --fix=all compose.yaml
    expect_repair web secrets made "under an anchor stays there"
    expect fail secrets.inline GITHUB_TOKEN
}

test_well_known_servers_keep_what_they_need() {
    cat >compose.yaml <<END
services:
  named: {image: "postgres:16", environment: {POSTGRES_PASSWORD: $(token plain)}}
  bound: {image: docker.io/library/postgres, volumes: ["./data:/var/lib/postgresql/data"]}
  cache: {image: "redis:7-alpine", environment: {REDIS_PASSWORD: $(token plain)}}
  front: {image: nginx}
  other: {image: bitnami/redis}
  dind: {image: "docker:dind", privileged: true}
END
    fix_soundly compose.yaml --fix=all
    expect_service named '[.user, .cap_add, .deploy.resources.limits.memory, .environment]' \
        '["postgres",null,null,{"POSTGRES_PASSWORD_FILE":"/run/secrets/POSTGRES_PASSWORD"}]'
    expect_equal "$(stat -c %a "$(jq -r '.secrets[].file' after)")" 644
    expect_service bound '[.user, .cap_add]' '[null,["CHOWN","DAC_OVERRIDE","FOWNER","SETGID","SETUID"]]'
    expect_service cache '[.user, .volumes[].target]' '["redis","/data"]'
    expect_repair cache secrets blocked "not known to read it from a file"
    expect_service front '[.user, (.tmpfs[] | split(":")[0])]' '[null,"/tmp","/var/cache/nginx","/run"]'
    expect_service other '[.user, .read_only]' '[null,null]'
    expect_service dind . "$(jq -c .services.dind before)"
}

test_what_cannot_work_is_left_with_its_reason() {
    echo 'web: {image: a}' >docker-compose.yml
    audit --fix=all docker-compose.yml
    expect_repair web capabilities blocked "version 1"
    printf '%s\n' 'services: {web: {image: a, configs: [c]}}' 'configs: {c: {content: x}}' >app.yaml
    audit --fix --override app.yaml
    expect_repair web capabilities blocked "would not pick up an override"
    echo '{}' >mcpaudit-seccomp.json
    audit --fix=all app.yaml
    expect_repair web read-only-root blocked "write a secret or config"
    expect_repair web seccomp blocked "other content"
}

test_a_fully_fixed_service_starts_and_passes_a_live_audit() {
    local value
    value=$(token github)
    cat >compose.yaml <<END
services:
  agent:
    image: base
    container_name: agent
    network_mode: none
    cap_add: [SYS_ADMIN]
    environment: [GITHUB_TOKEN=$value]
    command: [sh, -c, "touch /tmp/a ~/a && exec sleep 1000"]
END
    audit --fix=all compose.yaml
    resolve after
    start_docker
    make_rootfs root
    cp "$BUILD/bin/harden-run" root/usr/bin/
    import_image base root
    "$COMPOSE" -p fixed up -d
    wait_for docker exec agent test -e /home/agent/a
    [ "$(docker exec agent harden-run --print-secret GITHUB_TOKEN)" = "$value" ] || fail "no secret"
    audit agent
    local rule
    for rule in caps.not-dropped privilege.root privilege.escalation mounts.writable-root \
        limits.memory limits.cpu limits.pids seccomp.permissive secrets.environ; do
        expect pass "$rule"
    done
}

scores() {
    jq -S '[.targets[] | {(.name): .score}] | add' report
}

test_real_files_stay_valid_and_lose_no_score() {
    slow
    [ -d "$REAL_FILES" ] || skip "there are no real files at $REAL_FILES"
    local top=$PWD file options
    for options in --fix --fix=all "--fix=all --override"; do
        for file in lastlight/docker-compose.yml localagi/docker-compose.yaml \
            nanobot/docker-compose.yml mcp-gateway-static/compose.yaml; do
            cd "$(mktemp -d "$top/copy.XXXXXX")"
            cp -r "$REAL_FILES/${file%/*}/." .
            mkdir -p instance/secrets && touch .env instance/secrets/.env
            audit "${file#*/}"
            scores >old
            # shellcheck disable=SC2086
            fix_soundly "${file#*/}" $options
            scores | jq -e --slurpfile old old 'all(to_entries[]; .value >= $old[0][.key])' ||
                fail "$file $options: $(cat old; scores)"
        done
    done
}

run_tests "$@"
