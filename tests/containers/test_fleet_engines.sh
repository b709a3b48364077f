#!/usr/bin/env bash
# --all, under the real engines.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/tasks.sh
. "$ROOT/tests/containers/tasks.sh"

setup() {
    start_containerd && start_docker && make_rootfs rootfs && import_image base rootfs
}

# results NAME: from ./report.
results() {
    jq -r --arg name "$1" '.targets[] | select(.name == $name) | .results[]
        | select(.rule != "secrets.cross-container") | [.rule, .status, .subject, .message] | @tsv' report
}

engines_in_report() {
    jq -r '[.targets[] | "\(.name):\(.engine)"] | join(" ")' report
}

test_a_pause_container_with_dockers_own_mounts_is_left_out() {
    local label=(--label io.kubernetes.docker.type=podsandbox)
    start k8s_POD_real "${label[@]}" --ipc shareable
    start k8s_POD_poser "${label[@]}" -v /run:/dev/shm:ro
    audit --all
    expect_equal "$(names_in_report)" k8s_POD_poser
}

test_each_container_is_found_once_and_judged_as_if_it_were_named() {
    trap remove_tasks EXIT
    start web --network bridge -e "API_TOKEN=$(token plain)" --label tier=front
    # An image can bring this label along.
    start sly --pid container:web --label io.kubernetes.docker.type=podsandbox
    start_task other job --env "API_TOKEN=$(token plain)"
    audit --all
    expect_equal "$(engines_in_report)" "other/job:containerd sly:docker web:docker"
    local together
    together=$(results other/job && results sly && results web)
    [[ $together == *$'seccomp.disabled\tfail'* ]] || fail "no finding for the task"
    audit job sly web
    expect_equal "$(results other/job && results sly && results web)" "$together"

    mv /run/docker.sock .
    trap 'mv docker.sock /run/; remove_tasks' EXIT
    audit --all --label tier=front --name '???'
    expect_equal "$(engines_in_report)" web:docker
}

test_podman_needs_no_socket_and_its_infra_container_is_left_out() {
    slow
    start_podman
    import_image base "$WORK/rootfs" podman
    podman run -d --network none --name solo -e "API_TOKEN=$(token plain)" base sleep 1000
    podman pod create --name pod --network none --infra-image base --infra-command '/bin/sleep 1000'
    podman run -d --pod pod --name member base sleep 1000
    podman exec -d solo sleep 1001
    trap 'podman pod rm -af -t 0; podman rm -af -t 0' EXIT
    audit --all
    expect_equal "$(engines_in_report)" "member:podman solo:podman"
    rm /run/podman/podman.sock
    audit --all
    expect_equal "$(engines_in_report)" "member:podman solo:podman"
    audit solo
    expect fail secrets.environ API_TOKEN
    expect pass seccomp.disabled
}

as_nobody() {
    setpriv --reuid 65534 --regid 65534 --clear-groups \
        env -i PATH="$PATH" HOME="$PWD/home" XDG_RUNTIME_DIR="$PWD/home/run" "$@"
}

test_another_users_rootless_podman_is_found() {
    slow
    hide_directories /dev/shm
    mkdir -p home/run
    make_rootfs home/rootfs
    chown -R 65534:65534 home
    local podman=(as_nobody podman --storage-driver vfs --runtime runc --cgroup-manager cgroupfs
        --events-backend none)
    "${podman[@]}" run -d --network none --name theirs -e "API_TOKEN=$(token plain)" \
        --rootfs "$PWD/home/rootfs" /bin/sleep 1000
    # shellcheck disable=SC2064
    trap "${podman[*]} rm -af -t 0" EXIT
    audit --all
    expect_equal "$(engines_in_report)" theirs:podman
    expect fail secrets.environ API_TOKEN
}

test_containers_that_come_and_go_under_docker_are_no_error() {
    slow
    local number=0 churner
    start steady -e "STEADY_TOKEN=$(token github)"
    while [ "$((number += 1))" -le 15 ]; do
        docker run --rm --network none --name "c$number" -e "C${number}_TOKEN=$(token github)" \
            base sleep "0.$((number % 4))"
    done &
    churner=$!
    while kill -0 "$churner" 2>/dev/null; do
        capture mcpaudit --all -f json --query "SELECT t.name,
            (SELECT group_concat(DISTINCT name) FROM secrets) AS held FROM target t"
        expect_status 0
        expect_equal "$(jq -c 'map(select(.held != (.name | ascii_upcase) + "_TOKEN"))' report)" "[]"
    done
}

run_tests "$@"
