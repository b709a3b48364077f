# shellcheck shell=bash
# A private Docker Engine and Podman inside the seal. Their networks use documentation addresses
# and lead nowhere.

DOCKER_PID=
PODMAN_PID=
# The engines start many Go programs that live too briefly to gain from collecting garbage.
export GOGC=800

# Keeps an engine from reading or changing the machine's own settings and state.
hide_directories() {
    for directory in "$@"; do
        [ ! -d "$directory" ] || mount -t tmpfs tmpfs "$directory"
    done
}

# start_docker [DOCKERD_OPTION...]: the default bridge is 192.0.2.0/26.
# shellcheck disable=SC2120
start_docker() {
    hide_directories /etc/docker
    jq -n --arg runsc "$(command -v runsc)" '{
        "data-root": "/run/docker-data",
        "bip": "192.0.2.1/26",
        "default-address-pools": [{base: "192.0.2.128/25", size: 28}],
        "runtimes": ({path: $runsc, runtimeArgs: ["--network=none"]} | {runsc: ., renamed: .})
    }' >/run/daemon.json
    dockerd --config-file /run/daemon.json "$@" >/run/dockerd.log 2>&1 &
    DOCKER_PID=$!
    (wait_for docker version) || fail "dockerd did not start: $(tail /run/dockerd.log)"
}

# start_podman: serves the API on Podman's usual socket.
start_podman() {
    hide_directories /var/lib/containers /var/lib/cni /etc/cni /dev/shm
    export CONTAINERS_CONF=/run/containers.conf CONTAINERS_STORAGE_CONF=/run/storage.conf
    cat >"$CONTAINERS_CONF" <<'END'
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
[network]
default_subnet = "192.0.2.64/26"
network_config_dir = "/run/podman-networks"
END
    cat >"$CONTAINERS_STORAGE_CONF" <<'END'
[storage]
driver = "overlay"
graphroot = "/run/podman-data"
runroot = "/run/podman-run"
END
    mkdir -p /run/podman
    podman system service --time 0 unix:///run/podman/podman.sock >/run/podman.log 2>&1 &
    PODMAN_PID=$!
    (wait_for test -S /run/podman/podman.sock) || fail "no podman: $(tail /run/podman.log)"
}

remove_containers() {
    [ -z "$DOCKER_PID" ] || docker ps -aq | xargs -r docker rm -fv >/dev/null 2>&1
    [ -z "$PODMAN_PID" ] || ! compgen -G '/run/podman-data/overlay-containers/*/' >/dev/null ||
        podman rm -af -t 0 >/dev/null 2>&1
}

stop_engines() {
    remove_containers
    for pid in $DOCKER_PID $PODMAN_PID; do
        kill "$pid" && wait "$pid"
    done 2>/dev/null
    DOCKER_PID='' PODMAN_PID=''
}

# start NAME [DOCKER_RUN_OPTION...]: an idle container of the base image, with no network unless
# an option gives it one.
start() {
    run "$@" base sleep 1000
}

# run NAME [DOCKER_RUN_OPTION...] IMAGE COMMAND...
run() {
    local network=(--network none)
    [[ " $* " != *" --network"* ]] || network=()
    docker run -d "${network[@]}" --name "$@" >/dev/null
}

pid_of() {
    docker inspect -f '{{.State.Pid}}' "$1"
}
