#!/usr/bin/env bash
# mcpaudit-collect inside a container, and the helper container that runs it for --helper.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/collecting.sh
. "$ROOT/tests/containers/collecting.sh"

setup() {
    start_docker -H unix:///run/docker.sock -H tcp://127.0.0.1:2375 --tls=false --group 4000
    make_rootfs "$WORK/base"
    cp "$COLLECTOR" "$WORK/base/usr/bin/"
    import_image base "$WORK/base"
    mkdir "$WORK/bin"
    cp "$BUILD/bin/mcpaudit" "$COLLECTOR" "$WORK/bin/"
}

# start_agent [DOCKER_RUN_OPTION...]
start_agent() {
    start agent -u agent -e "GITHUB_TOKEN=$(token github)" "$@"
}

test_the_collector_loads_no_other_file() {
    readelf -ld "$COLLECTOR" >headers
    if grep -e INTERP -e NEEDED headers; then fail "it is not static"; fi
    mkdir -p root/proc
    cp "$COLLECTOR" root/
    strace -f -o calls -e trace=%file unshare -pf --root=root --mount-proc /mcpaudit-collect >saved
    sed -i '0,/execve("\/mcpaudit-collect/d' calls
    expect_text calls /proc/self
    if grep -E '\.so[."]|nsswitch|gconv' calls; then fail "it looked for a library"; fi
}

test_its_findings_are_those_of_self() {
    mkdir -p auditor/usr/bin
    add_auditor auditor
    start_agent --cap-drop ALL --network bridge
    tar -C auditor -c . | docker cp - agent:/
    capture docker exec agent mcpaudit -f json --profile all self
    findings >expected
    docker exec agent mcpaudit-collect >saved
    if grep -q "$TOKEN_MARK" saved; then fail "a secret's value is in the snapshot"; fi
    audit --profile all - <saved
    expect fail secrets.environ-exposed
    findings | diff expected -
}

test_it_needs_no_shell_no_writable_folder_and_no_privileges() {
    mkdir root
    cp "$COLLECTOR" root/
    import_image bare root
    for runtime in runc runsc; do
        docker run --rm --runtime "$runtime" --network none --read-only --ipc none --cap-drop ALL \
            --security-opt no-new-privileges -u 4321 -e "GITHUB_TOKEN=$(token github)" \
            bare /mcpaudit-collect >"$runtime.snapshot"
        audit - <"$runtime.snapshot"
        expect pass privilege.root
        expect fail secrets.environ
    done
    expect_equal "$(query ./runsc.snapshot 'SELECT runtime FROM target')" gvisor
}

test_under_gvisor_the_engines_own_mounts_are_no_host_paths() {
    mkdir root
    cp "$COLLECTOR" root/
    import_image lone root
    docker run --rm --runtime runsc --network none --ipc shareable lone /mcpaudit-collect >saved
    audit - <saved
    expect pass mounts.host-path
}

test_a_snapshot_passes_through_a_terminal_and_one_that_is_cut_off_is_refused() {
    start_agent
    docker exec -t agent mcpaudit-collect --name shop/agent-0 >saved
    expect_text saved $'\r'
    audit - <saved
    expect fail secrets.environ-exposed
    expect_equal "$(jq -r '.targets[0].name' report)" shop/agent-0
    for size in 0 12 5000 -3; do
        capture mcpaudit - < <(head -c "$size" saved)
        expect_status 2
        expect_text errors "$([ "$size" = 0 ] && echo empty || echo 'cut off')"
    done
}

test_the_collector_refuses_what_it_cannot_use() {
    slow
    start_agent
    for words in agent --name= '--allow-egress 192.0.2.0/99' --nonsense; do
        # shellcheck disable=SC2086
        capture docker exec agent mcpaudit-collect $words
        expect_status 2
        expect_text errors 'mcpaudit-collect: '
        [ ! -s report ] || fail "$words printed a snapshot"
    done
}

# An ordinary user, who is in the group of Docker's socket.
AS_MEMBER=(setpriv --reuid 4000 --regid 4001 --groups 4000 env HOME=/nowhere "$WORK/bin/mcpaudit")

# expect_roots_findings ARG...: what root finds, the member finds with $HELPER.
expect_roots_findings() {
    audit --profile all "$@"
    findings >expected
    capture "${AS_MEMBER[@]}" -f json --profile all "${HELPER:---helper}" "$@"
    expect_status 1
    findings | diff expected -
}

# leftovers [ENGINE]
leftovers() {
    "${1:-docker}" ps -a --format '{{.Names}}' | grep mcpaudit-
    "${1:-docker}" images -a --format '{{.Repository}}' | grep -e mcpaudit- -e '<none>'
    true
}

nothing_is_left() {
    [ -z "$(leftovers "$@")" ] || { leftovers "$@" && false; }
}

test_a_member_of_the_group_finds_what_root_finds() {
    mkdir -m 700 private
    echo "GITHUB_TOKEN=$(token github)" >private/.env
    chown -R 1000 private
    start_agent --network bridge --cap-drop ALL -v "$PWD/private:/home/agent" \
        -v /run/docker.sock:/run/engine.sock
    capture "${AS_MEMBER[@]}" agent
    expect_status 2
    expect_text errors --helper
    nothing_is_left

    iptables -I DOCKER-USER -d 198.51.100.0/24 -j DROP
    echo 'egress: {metadata: ["198.51.100.7:80"], internet: ["203.0.113.7:443"]}' >.mcpaudit.yaml
    expect_roots_findings agent
    iptables -D DOCKER-USER 1
    expect fail secrets.environ-exposed
    expect pass egress.metadata
    nothing_is_left
}

test_a_remote_engine_gives_the_same_with_an_image_that_has_the_collector() {
    slow
    start agent --cap-add SYS_NICE -e "GITHUB_TOKEN=$(token github)"
    HELPER=--helper=base DOCKER_HOST=tcp://127.0.0.1:2375 expect_roots_findings agent
    expect fail secrets.environ-exposed
    capture "${AS_MEMBER[@]}" --helper=base -f json --query 'SELECT dumpable FROM processes' agent
    expect_equal "$(jq -c 'map(.dumpable)' report)" '[1]' "what takes root's process's own capabilities"
    nothing_is_left
    docker image inspect base >/dev/null
}

test_all_leaves_out_the_helper_and_no_other_container() {
    start_agent --label team=shop
    start disguised --label mcpaudit.helper=1 --pid container:agent -u agent
    expect_roots_findings --all
    expect_equal "$(jq -r '[.targets[].name] | join(" ")' report)" "agent disguised"
    expect fail secrets.cross-container disguised
    DOCKER_HOST=tcp://127.0.0.1:2375 \
        capture "${AS_MEMBER[@]}" -f json --helper=base --all --label team=shop
    expect_equal "$(jq -r '[.targets[].name] | join(" ")' report)" agent
    nothing_is_left
}

test_a_container_that_sees_the_host_and_its_loaded_filters_are_read_alike() {
    slow
    start_agent --pid host --network host
    start filtered
    expect_roots_findings agent
    expect_roots_findings --loaded-seccomp filtered
}

test_podman_gives_the_same() {
    slow
    (
        trap 'podman rm -af -t 0; kill "$PODMAN_PID"; rm -f /run/podman/podman.sock' EXIT
        start_podman
        chgrp 4000 /run/podman/podman.sock
        chmod 660 /run/podman/podman.sock
        import_image base "$WORK/base" podman
        podman run -d --name agent -e "GITHUB_TOKEN=$(token github)" base sleep 1000
        expect_roots_findings agent
        expect fail secrets.environ-exposed
        DOCKER_HOST=unix:///run/podman/podman.sock expect_roots_findings --all
        nothing_is_left podman
    )
}

# An image whose collector notes its order, and never answers.
start_stuck_helper() {
    mkdir -p root/bin
    cp /bin/busybox root/bin/sh
    # shellcheck disable=SC2016
    printf '#!/bin/sh\nread -r order\necho "$order" >/dev/shm/order\nread -r more\n' \
        >root/bin/mcpaudit-collect
    chmod +x root/bin/*
    import_image stuck root
    "${AS_MEMBER[@]}" --helper=stuck agent >report 2>errors &
    auditor=$!
    wait_for has_its_order
}

has_its_order() {
    helper=$(docker ps -q --filter label=mcpaudit.helper)
    [ -s "/proc/$(pid_of "$helper")/root/dev/shm/order" ]
}

test_the_helper_has_few_rights_gets_secrets_by_its_input_and_goes_after_a_kill() {
    start_agent --cap-drop ALL
    start_stuck_helper
    grep -q "$TOKEN_MARK" "/proc/$(pid_of "$helper")/root/dev/shm/order"
    docker inspect "$helper" >described
    if grep -q "$TOKEN_MARK" described; then fail "a secret is in the helper's description"; fi
    expect_equal "$(jq -c '.[0] | [.Mounts, (.HostConfig | .Privileged, .ReadonlyRootfs,
        .NetworkMode, .CapDrop, (.CapAdd | sort | join(" ")))]' described)" \
        '[[],false,true,"none",["ALL"],"DAC_READ_SEARCH NET_ADMIN NET_RAW SYS_ADMIN SYS_CHROOT SYS_PTRACE"]'
    kill -KILL "$auditor"
    wait_for nothing_is_left
}

test_an_interrupt_leaves_no_imported_image() {
    start_agent
    mkfifo imports
    docker events --since "$EPOCHREALTIME" --filter type=image --filter event=import >imports &
    local watcher=$!
    # As at a terminal: in a group of its own, and not deaf to SIGINT.
    set -m
    "${AS_MEMBER[@]}" --helper agent >report 2>errors &
    set +m
    read -r -t 60 <imports
    kill -INT -- "-$!" || true
    kill "$watcher"
    wait_for nothing_is_left
}

test_what_the_helper_cannot_do_is_refused() {
    slow
    start_agent
    while IFS='|' read -r words message; do
        # shellcheck disable=SC2086
        capture "${AS_MEMBER[@]}" $words
        expect_status 2
        expect_text errors "$message"
    done <<'END'
--helper --probe-egress agent|sends nothing
--helper --fix agent|--fix needs root
--helper pid:1|for containers by name
--helper= agent|name of an image
--helper absent|no such container
--helper=absent agent|has no image 'absent'
END
    nothing_is_left
}

run_tests "$@"
