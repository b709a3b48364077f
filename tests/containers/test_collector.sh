#!/usr/bin/env bash
# mcpaudit-collect inside a container, and the helper container that runs it for --helper.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/collecting.sh
. "$ROOT/tests/containers/collecting.sh"

setup() {
    start_docker
    make_rootfs "$WORK/base"
    cp "$COLLECTOR" "$WORK/base/usr/bin/"
    import_image base "$WORK/base"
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
            bare /mcpaudit-collect >"$runtime"
        audit - <"$runtime"
        expect pass privilege.root
        expect fail secrets.environ
    done
    expect_equal "$(query ./runsc 'SELECT runtime FROM target')" gvisor
}

test_a_snapshot_passes_through_a_terminal_and_one_that_is_cut_off_is_refused() {
    start_agent
    docker exec -t agent mcpaudit-collect --name shop/agent-0 >saved
    expect_text saved $'\r'
    audit - <saved
    expect fail secrets.environ-exposed
    expect_equal "$(jq -r '.targets[0].name' report)" shop/agent-0
    for size in 0 12 40 5000 5001 5002 -3; do
        capture mcpaudit - < <(head -c "$size" saved)
        expect_status 2
        expect_text errors "$([ "$size" = 0 ] && echo empty || echo 'cut off')"
    done
}

test_the_collector_refuses_what_it_cannot_use() {
    start_agent
    for words in agent --name= '--allow-egress 192.0.2.0/99' --nonsense; do
        # shellcheck disable=SC2086
        capture docker exec agent mcpaudit-collect $words
        expect_status 2
        expect_text errors 'mcpaudit-collect: '
        [ ! -s report ] || fail "$words printed a snapshot"
    done
}

run_tests "$@"
