# shellcheck shell=bash
# Containers with no Docker: real ones under containerd, and cheap ones that are made by hand.

TASKS=/run/containerd/io.containerd.runtime.v2.task

# start_containerd: it ends with the seal.
start_containerd() {
    printf '%s\n' 'version = 2' 'root = "/run/containerd-data"' \
        'disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]' \
        >/run/containerd.toml
    containerd -c /run/containerd.toml >/run/containerd.log 2>&1 &
    wait_for ctr version
}

# start_task NAMESPACE ID [CTR_RUN_OPTION...]: an idle container on $WORK/rootfs. The seal's cgroups
# are the machine's, so each gets a name of its own.
start_task() {
    ctr -n "$1" run -d --null-io --cgroup "/mcpaudit-test-$RANDOM$RANDOM" "${@:3}" \
        --rootfs "$WORK/rootfs" "$2" /bin/sleep 1000
}

remove_tasks() {
    local space
    for space in $(ctr namespaces ls -q); do
        ctr -n "$space" task ls -q | xargs -r ctr -n "$space" task rm -f || true
        ctr -n "$space" container ls -q | xargs -r ctr -n "$space" container rm || true
    done
}

# isolate COMMAND...: starts it on $WORK/rootfs in namespaces of its own, and leaves its pid in
# $first. It has the variables in the array $variables, and no others.
isolate() {
    local ready=$WORK/ready.$BASHPID
    [ -p "$ready" ] || mkfifo "$ready"
    # shellcheck disable=SC2016
    env -i PATH=/bin:/sbin:/usr/sbin ${variables:+"${variables[@]}"} \
        unshare --mount --pid --net --ipc --uts --fork --kill-child busybox sh -c '
        read -r pid _ </proc/self/stat
        mount --bind "$0" "$0" && cd "$0" && mount -t proc proc proc && pivot_root . tmp &&
            umount -l /tmp && cd / && exec sh -c "echo $pid; exec \"\$@\" >&-" - "$@"' \
        "$WORK/rootfs" "$@" >"$ready" 2>&- &
    read -r first <"$ready"
    [ -n "$first" ] || fail "cannot isolate $*"
}

# write_bundle NAMESPACE ID PID [ANNOTATIONS]: what containerd keeps of a task.
write_bundle() {
    mkdir -p "$TASKS/$1/$2"
    echo "{\"annotations\": {${4:-}}}" >"$TASKS/$1/$2/config.json"
    printf %s "$3" >"$TASKS/$1/$2/init.pid"
}

# fake_task NAMESPACE ID [ANNOTATIONS]
fake_task() {
    isolate sleep 1000
    write_bundle "$1" "$2" "$first" "${3:-}"
}

# in_pod NAMESPACE POD CONTAINER [TYPE]: the annotations that containerd gives such a container.
in_pod() {
    printf '"io.kubernetes.cri.%s": "%s", ' sandbox-namespace "$1" sandbox-name "$2" container-name "$3"
    printf '"io.kubernetes.cri.container-type": "%s"' "${4:-container}"
}

# end_isolated: all that this shell has isolated.
end_isolated() {
    local job
    for job in $(jobs -pr); do
        # shellcheck disable=SC2046
        kill -KILL $(cat "/proc/$job/task/$job/children") 2>/dev/null || true
    done
    wait
    rm -rf "${TASKS:?}"/*
}

names_in_report() {
    jq -r '[.targets[].name] | join(" ")' report
}
