#!/usr/bin/env bash
# Each way to name a target, each engine and runtime, and auditors with fewer rights.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"

# The rules whose facts are the same from the host and from inside.
LOCAL_RULES='^(?!privilege.sysctl)(caps|privilege|secrets|mcp|limits|seccomp|mounts)\.'
ENGINE_RULES='lsm.selinux-custom|network.all-interfaces|privilege.sysctl|runtime.drift'

setup() {
    start_docker && start_podman && make_base_image && import_image base base podman || return
    cp -a base auditor && add_auditor auditor && import_image auditor auditor
    # The build folder may be closed to other users.
    install -D "$BUILD/bin/mcpaudit" "$WORK/bin/mcpaudit"
}

# verdicts [PATTERN]: "rule status subject" from ./report.
verdicts() {
    jq -r --arg pattern "${1:-.}" '.targets[0].results[] | select(.rule | test($pattern))
        | "\(.rule) \(.status) \(if .status == "fail" then .subject else "" end)"' report | sort -u
}

start_agent() {
    run agent -u agent -e "GITHUB_TOKEN=$(token github)" --memory 512m "$@" auditor sleep 1000
}

as_user() {
    setpriv --reuid 4000 --regid 4000 --groups "$(stat -c %g /run/docker.sock)" "$@"
}

# serve FILE: an engine on loopback that describes its container "agent" with that JSON.
serve() {
    install -D "$1" www/containers/agent/json
    busybox httpd -f -p 127.0.0.1:2375 -h www &
    # shellcheck disable=SC2064
    trap "kill $!" EXIT
    wait_for busybox wget -O - http://127.0.0.1:2375/containers/agent/json
}

test_name_id_pid_and_snapshot_give_the_same_verdicts() {
    start_agent
    audit agent -o saved.snapshot
    expect fail secrets.environ-exposed
    verdicts >expected
    local id
    id=$(docker inspect -f '{{.Id}}' agent)
    for target in container:agent "$id" "${id:0:12}" ./saved.snapshot; do
        audit "$target"
        verdicts | diff expected -
    done
    DOCKER_HOST=unix:///run/nothing.sock audit "pid:$(pid_of agent)"
    verdicts | diff <(sed -E "s/^($ENGINE_RULES) pass/\1 unknown/" expected) -
}

test_self_needs_no_privileges_and_agrees_with_the_host() {
    start_agent --cap-drop ALL --security-opt no-new-privileges
    audit agent
    verdicts "$LOCAL_RULES" >expected
    capture docker exec agent mcpaudit -f json self
    expect_status 1
    verdicts "$LOCAL_RULES" | diff expected -
}

test_self_as_the_only_process_gates_an_image() {
    capture docker run --rm --network none auditor mcpaudit -f json self
    expect_status 1
    expect fail privilege.root
    capture docker run --rm --network none -u agent --cap-drop ALL auditor mcpaudit -f json self
    expect_status 0
    expect pass privilege.root
}

test_self_does_not_pass_what_another_user_hides() {
    start_agent
    capture docker exec -u other -e GITHUB_TOKEN= agent mcpaudit -f json self
    expect unknown secrets.environ
    expect unknown secrets.environ-exposed
}

test_a_paused_container_is_audited_like_any_other() {
    start_agent
    audit agent
    verdicts >expected
    docker pause agent
    audit agent
    verdicts | diff expected -
}

test_podman_is_found_beside_docker() {
    podman run -d --name pod-agent --network none -e "GITHUB_TOKEN=$(token github)" base sleep 1000
    audit pod-agent
    expect fail secrets.environ-exposed
    podman exec pod-agent grep -q "CapBnd:.$(query pod-agent "SELECT bounding FROM processes")" \
        /proc/1/status
    DOCKER_HOST=unix:///run/docker.sock capture mcpaudit pod-agent
    expect_status 2
}

test_a_rootless_socket_is_found() {
    start_agent
    mkdir runtime
    mv /run/docker.sock runtime/
    trap 'mv runtime/docker.sock /run/' EXIT
    XDG_RUNTIME_DIR=$PWD/runtime audit agent
    expect fail secrets.environ-exposed
    DOCKER_HOST=unix://$PWD/runtime/docker.sock audit agent
    expect fail secrets.environ-exposed
}

test_a_sandbox_with_no_engine_is_audited_by_pid() {
    API_TOKEN=$(token plain) bwrap --bind "$WORK/base" / --proc /proc --dev /dev --unshare-pid \
        --unshare-net --unshare-ipc --unshare-uts --die-with-parent --info-fd 3 /bin/sleep 1000 3>info &
    # shellcheck disable=SC2064
    trap "kill $!" EXIT
    wait_for jq -e '."child-pid"' info
    wait_for test -e "/proc/$(jq '."child-pid"' info)/root/proc/2/exe"
    audit "pid:$(jq '."child-pid"' info)"
    expect fail secrets.environ API_TOKEN
    expect fail seccomp.disabled
    expect pass namespaces.host-pid
}

test_the_pid_of_an_engine_elsewhere_is_not_trusted() {
    start_agent
    start bystander -e "BYSTANDER_TOKEN=$(token plain)"
    docker inspect agent | jq ".[0] | .State.Pid = $(pid_of bystander)" >inspect.json
    serve inspect.json
    DOCKER_HOST=tcp://127.0.0.1:2375 capture mcpaudit -f json agent
    expect_status 2
    expect_text errors "only its config was read"
    expect_equal "$(grep -c BYSTANDER report)" 0
    expect fail secrets.environ "GITHUB_TOKEN declared"
    expect unknown secrets.file-exposed
    expect unknown privilege.sudo
    DOCKER_HOST=tcp://127.0.0.1:2375 capture mcpaudit --allow-incomplete agent
    expect_status 1
}

test_dockers_privileged_mode_is_found_in_its_config() {
    docker create --name agent --privileged base sleep 1000
    docker inspect agent | jq '.[0] | .State.Status = "running"' >inspect.json
    serve inspect.json
    DOCKER_HOST=tcp://127.0.0.1:2375 audit --allow-incomplete agent
    expect fail privilege.privileged
    expect fail caps.sys-admin
    expect fail seccomp.disabled
}

test_an_auditor_without_root_passes_nothing_that_it_cannot_read() {
    start_agent
    docker exec agent sh -c "echo API_TOKEN=$(token plain) >/home/agent/.env"
    audit agent
    verdicts | awk '$2 == "fail" {print $1 " pass "}' >failing
    capture as_user "$WORK/bin/mcpaudit" -f json agent
    expect_status 2
    expect_text errors "run as root"
    expect unknown secrets.file-exposed
    expect fail privilege.escalation observed
    expect_equal "$(verdicts | grep -xFf failing)" "" "passed without root"
    capture as_user "$WORK/bin/mcpaudit" --allow-incomplete --fail-on never agent
    expect_status 0
}

test_a_workload_cannot_pass_for_gvisor_by_its_name() {
    run poser -v "$BUILD/fixtures/pose:/bin/runsc-sandbox:ro" auditor runsc-sandbox wait
    capture as_user "$WORK/bin/mcpaudit" -f json poser
    expect_status 2
    expect fail runtime.shared-kernel
}

test_gvisors_own_processes_are_never_the_workload() {
    for runtime in runsc renamed; do
        start agent --runtime "$runtime" -u 1000 --cap-drop ALL -e "GITHUB_TOKEN=$(token github)"
        audit agent
        expect pass runtime.shared-kernel
        expect pass privilege.root
        expect pass caps.sys-admin
        expect not-applicable seccomp.disabled
        expect fail secrets.environ GITHUB_TOKEN
        expect_equal "$(query agent "SELECT name, basis FROM processes" | xargs)" "sleep declared"
        capture mcpaudit "pid:$(pid_of agent)"
        expect_status 2
        expect_text errors gVisor
        docker rm -f agent
    done
}

test_a_file_never_stands_in_for_a_container() {
    start quiet -u agent --cap-drop ALL
    mcpaudit -f snapshot quiet >agent
    capture mcpaudit agent
    expect_status 2
    capture mcpaudit ./agent
    expect_status 0
}

test_gvisor_never_lowers_the_score() {
    start plain -u 1000 --cap-drop ALL --read-only
    start sandboxed -u 1000 --cap-drop ALL --read-only --runtime runsc
    audit plain sandboxed
    jq -e '.targets[1].score >= .targets[0].score' report
}

test_several_targets_are_reported_in_order() {
    start one
    start two -u agent
    audit two one
    expect_equal "$(jq -r '.targets[].name' report | xargs)" "two one"
}

run_tests "$@"
