#!/bin/bash
# --fix on real engines: a fixed Dockerfile's image, a derivative, and `self` in a build.
# shellcheck disable=SC2016 source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"

export XDG_STATE_HOME=$WORK/state
CONFIG=/home/agent/.mcp.json

# The image "agent" has passwordless sudo, a setuid mount and an unwrapped server.
setup() {
    make_rootfs files
    add_sudo files 'agent ALL=(ALL) NOPASSWD: ALL'
    add_program files /usr/bin/bwrap
    install -m 4755 /bin/busybox files/usr/bin/mount
    cp "$ROOT/tests/servers/tiny.sh" files/usr/local/bin/
    echo '{"mcpServers": {"tiny": {"command": "/usr/local/bin/tiny.sh"}}}' >"files$CONFIG"
    chown 1000:1000 "files$CONFIG"
    chmod 600 "files$CONFIG"
    start_docker
    make_agent docker
}

# make_agent ENGINE
make_agent() {
    tar -C "$WORK/files" -c . | "$1" import -c 'USER agent' -c 'WORKDIR /home/agent' \
        -c 'ENV PATH=/usr/local/bin:/usr/bin:/bin' -c "ENV GITHUB_TOKEN=$(token github)" \
        -c 'ENTRYPOINT ["env", "VIA=entrypoint"]' -c 'CMD ["sh"]' - agent >/dev/null 2>&1
}

fix() {
    capture mcpaudit "$@"
    [ "$status" -le 1 ] || fail "status $status: $(cat errors)"
    cat report errors | tr -s ' \n' ' ' >said
}

# id_of IMAGE ENGINE
id_of() {
    "$2" image inspect -f '{{.Id}}' "$1"
}

expect_no_way_to_root() {
    audit "image:$1"
    expect pass privilege.root
    expect pass privilege.sudo
    expect pass privilege.setuid
}

# expect_derivative ENGINE
expect_derivative() {
    local original
    original=$(id_of agent "$1")
    fix --fix=all image:agent
    expect_text said 'cannot be removed by a new layer'
    expect_text said 'Rotate GITHUB_TOKEN'
    expect_equal "$(id_of agent "$1")" "$original"
    expect_no_way_to_root agent:hardened
    expect pass mcp.unsandboxed
    expect_equal "$(echo 'echo $VIA $(id -u) "<$GITHUB_TOKEN>" $(stat -c "%u %a" .mcp.json) \
        $(grep NoNewPrivs /proc/self/status)' |
        "$1" run -i --rm --network none agent:hardened 2>/dev/null)" \
        'entrypoint 1000 <> 1000 600 NoNewPrivs: 1'
    expect_equal "$("$1" ps -aq)$("$1" images | grep mcpaudit-)" ""
}

test_a_fixed_dockerfile_builds_an_image_that_agrees_with_its_audit() {
    cat >Dockerfile <<'EOF'
FROM agent
USER root
WORKDIR /app
ENTRYPOINT ["sh", "-c"]
CMD ["touch made && echo $(id -u) $(grep NoNewPrivs /proc/self/status)"]
EOF
    fix --fix=all Dockerfile
    docker build -q --network none -t fixed . >/dev/null
    expect_no_way_to_root fixed
    expect_equal "$(docker run --rm --network none fixed 2>/dev/null)" '1000 NoNewPrivs: 1'
}

test_bubblewrap_is_asked_of_the_package_manager_that_is_there() {
    slow
    local manager
    printf '%s\n' '#!/bin/sh' 'echo "$*" >>/asked' >stub
    chmod +x stub
    for manager in apt-get apk dnf; do
        printf '%s\n' 'FROM agent' 'USER root' 'RUN rm /usr/bin/bwrap' \
            "COPY stub /usr/bin/$manager" 'ENTRYPOINT ["cat", "/asked"]' >Dockerfile
        fix --fix=all Dockerfile
        docker build -q --network none -t fixed . >/dev/null
        docker run --rm --network none fixed >asked 2>/dev/null
        grep -qE '^(install|add) .*bubblewrap$' asked || fail "$manager got: $(cat asked)"
    done
    printf '%s\n' 'FROM agent' 'USER root' 'RUN rm /usr/bin/bwrap' >Dockerfile
    fix --fix=all Dockerfile
    docker build --network none -t fixed . >built 2>&1 || fail "with no manager: $(cat built)"
}

test_a_derivative_is_hardened_and_the_original_stays() {
    fix --fix=all --dry-run image:agent
    expect_text report 'COPY --chown=1000:1000 wrapped-1 /home/agent/.mcp.json'
    expect_equal "$(docker images -q agent:hardened)" ""
    expect_derivative docker
}

test_a_root_image_loses_its_file_capabilities_and_one_with_no_shell_gets_a_user() {
    slow
    cp -a "$WORK/files" root
    install -D /bin/busybox root/opt/tool
    setcap cap_net_raw+ep root/opt/tool
    import_image capable root
    fix --fix=all image:capable
    expect_text said 'These may need them: /opt/tool'
    expect_no_way_to_root capable:hardened

    install -D /bin/busybox bare/id
    tar -C bare -c . | docker import -c 'ENTRYPOINT ["/id"]' -c 'CMD ["-u"]' - bare:1 >/dev/null
    fix --fix=all image:bare:1
    expect_equal "$(docker run --rm --network none bare:1-hardened 2>/dev/null)" 1000
}

test_no_tag_of_the_original_is_moved() {
    docker tag agent alias
    capture mcpaudit --fix image:agent --tag alias
    expect_status 2
    expect_text errors 'alias:latest names the original'
}

test_only_a_derivative_that_is_out_of_date_is_replaced() {
    slow
    local first
    fix --fix image:agent --tag mine
    first=$(id_of mine docker)
    fix --fix image:agent --tag mine
    expect_equal "$(id_of mine docker)" "$first"
    fix --fix=all image:agent --tag mine
    [ "$(id_of mine docker)" != "$first" ] || fail "the derivative was not replaced"

    # This one inherits the derivative's labels.
    printf '%s\n' 'FROM mine' 'ENV MINE=1' | docker build -q -t mine - >/dev/null
    capture mcpaudit --fix image:agent --tag mine
    expect_status 2
    expect_text errors 'mine:latest names another image'
}

# with_server NAME ENTRY: the image "agent" with that for its one server.
with_server() {
    echo "{\"mcpServers\": {\"s\": $2}}" >config
    printf '%s\n' 'FROM agent' "COPY --chown=1000:1000 config $CONFIG" >Dockerfile
    docker build -q -t "$1" . >/dev/null
}

test_an_env_file_of_an_image_is_not_looked_for_on_this_machine() {
    echo 'HOSTS_OWN=1' >host.env
    with_server filed "{\"command\": \"tiny.sh\", \"envFile\": \"$PWD/host.env\"}"
    fix --fix=all --dry-run image:filed
    expect_text said 'its envFile cannot be read from here'
}

test_verify_wraps_no_server_if_none_works() {
    slow
    with_server offline '{"command": "false"}'
    fix --fix --verify --dry-run image:offline
    expect_text said 'No server works with no network'
    expect_equal "$(grep -c wrapped-1 said)" 0
}

test_verify_keeps_sudo_for_an_image_that_needs_it() {
    slow
    printf '%s\n' 'version: 1' 'checks: [{name: root, run: [sudo, -n, "true"]}]' >checks.yaml
    fix --fix --verify --policy checks.yaml --tag tried image:agent
    expect_text said "the check 'root'"
    audit image:tried
    expect fail privilege.sudo
    expect pass mcp.unsandboxed
    expect_equal "$(docker run --rm --network none --entrypoint stat tried -c %a /usr/bin/mount)" 755
    expect_equal "$(docker ps -aq)$(docker images | grep mcpaudit-)" ""
}

# kill_fix OPTION...: once it has a container running.
kill_fix() {
    local before
    before=$(docker images -aq | sort)
    mcpaudit "$@" >/dev/null 2>&1 &
    wait_for sh -c 'docker ps -q | grep .'
    kill -KILL "$!"
    wait_for has_ended engine-keeper
    expect_equal "$(docker ps -aq; docker images -aq | sort)" "$before" "what the engine has"
}

test_a_killed_fix_leaves_no_container_and_no_layer() {
    printf '%s\n' 'version: 1' 'checks: [{name: long, run: [sleep, "20"]}]' >checks.yaml
    kill_fix --fix --verify --policy checks.yaml --tag unborn image:agent

    # Its find is slow, so that a step of the build is under way.
    mkdir context
    printf '%s\n' '#!/bin/sh' 'sleep 3; exec busybox find "$@"' >context/find
    chmod +x context/find
    printf '%s\n' 'FROM agent' 'COPY find /usr/local/bin/' >context/Dockerfile
    docker build -q -t sluggish context >/dev/null 2>&1
    kill_fix --fix=all --tag unborn image:sluggish
}

test_podman_builds_a_derivative_and_mounts_a_moved_secret() {
    slow
    start_podman
    trap 'kill "$PODMAN_PID"' EXIT
    export DOCKER_HOST=unix:///run/podman/podman.sock
    make_agent podman
    expect_derivative podman

    local value
    value=$(token plain)
    printf '%s\n' 'FROM agent' "ARG API_TOKEN=$value" 'USER agent' \
        'RUN test "$API_TOKEN" && env | grep ^API_TOKEN | sha256sum >sum' >Dockerfile
    fix --fix=all Dockerfile
    podman build -q --network none -t fixed \
        --secret "id=API_TOKEN,src=$(find "$XDG_STATE_HOME" -name API_TOKEN)" . >/dev/null
    expect_equal "$(podman run --rm --network none fixed cat sum)" \
        "$(sha256sum <<<"API_TOKEN=$value")"
}

# ./root: the same files, with mcpaudit and harden-run in /usr/bin.
make_root_with_tools() {
    cp -a "$WORK/files" root
    add_auditor root
    cp "$BUILD/bin/harden-run" root/usr/bin/
}

test_self_hardens_a_build_and_spares_what_is_mounted() {
    make_root_with_tools
    import_image tools root
    printf '%s\n' 'FROM tools' 'WORKDIR /home/agent' 'ENV ASAN_OPTIONS=detect_leaks=0' \
        'RUN mcpaudit --fix=all self && ! grep -rl mcpServers /root /tmp /run' 'USER agent' >Dockerfile
    docker build --network none -t built - <Dockerfile >built.log 2>&1 || fail "$(cat built.log)"
    expect_text built.log 'Only the Dockerfile can'
    expect_no_way_to_root built
    expect pass mcp.unsandboxed

    mkdir mounted
    cp -a root/usr/bin/mount "root$CONFIG" root/etc/sudoers.d/agent mounted/
    cp -a mounted before
    docker run --name fixed --network none -w /home/agent -e ASAN_OPTIONS=detect_leaks=0 \
        -v "$PWD/mounted:/opt/bin" -v "$PWD/mounted/.mcp.json:$CONFIG" \
        -v "$PWD/mounted/agent:/etc/sudoers.d/agent" tools \
        mcpaudit --fix=all self >report 2>&1 || fail "$(cat report)"
    expect_text report 'NOT JUDGED, score'
    expect_text report "The gate is 'never'"
    diff -r before mounted
    expect_equal "$(stat -c %a mounted/mount)" 4755
    expect_equal "$(docker diff fixed | grep -v ' /opt' | sort | xargs)" \
        'C /usr C /usr/bin C /usr/bin/mount C /usr/bin/sudo'
}

# Only ever with --dry-run, and in a root of its own.
test_self_refuses_outside_a_container() {
    make_root_with_tools
    touch root/.dockerenv root/dev/null root/etc/hosts
    capture unshare --mount --pid --fork sh -ec 'mount --bind root root; cd root
        mount -t proc proc proc; mount --bind /dev/null dev/null; mount --bind etc/hosts etc/hosts
        pivot_root . sys; /bin/umount -l /sys
        exec /bin/sh -c "ASAN_OPTIONS=detect_leaks=0 /usr/bin/mcpaudit --fix --dry-run self; exit"'
    expect_status 2
    expect_text errors 'does not look like one: its root is not an overlay'
}

run_tests "$@"
