#!/usr/bin/env bash
# The mounts.*, namespaces.* and limits.* rules. The "host" folders that are mounted are the
# test's own, laid over the machine's inside the seal.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
    start_docker && start_podman && make_base_image && import_image base base podman
}

test_a_default_container_shares_nothing() {
    start agent
    audit agent
    for rule in mounts.{runtime-socket,host-system,host-credentials,proc-unmasked,device,propagation} \
        namespaces.{host-pid,host-network,host-ipc,host-uts,shared}; do
        expect pass "$rule"
    done
    for rule in mounts.writable-{root,exec} limits.{memory,cpu,pids} runtime.shared-kernel; do
        expect fail "$rule"
    done
}

test_a_read_only_root_with_scratch_space_passes() {
    start agent -u agent --read-only --tmpfs /tmp
    audit agent
    expect pass mounts.writable-root
    expect pass mounts.writable-exec
}

test_read_only_leaves_volumes_and_dev_writable() {
    start agent --read-only -v /data
    docker exec agent sh -c 'for d in /data /dev; do cp /bin/busybox $d && $d/busybox true; done'
    audit agent
    expect pass mounts.writable-root
    expect fail mounts.writable-exec "/data is writable"
    expect fail mounts.writable-exec "/dev is writable"
}

test_the_engines_socket_is_found_under_any_name() {
    mkdir linked
    ln /run/docker.sock linked/harmless
    start direct -v /run/docker.sock:/x:ro
    audit direct
    expect fail mounts.runtime-socket "critical /x"
    start parent -v /run:/h:ro
    audit parent
    expect fail mounts.runtime-socket /h/docker.sock
    expect fail mounts.runtime-socket /h/podman/podman.sock
    start link -v "$PWD/linked:/data"
    audit link
    expect fail mounts.runtime-socket /data/harmless
}

test_a_mount_cannot_hide_where_the_engine_has_its_own() {
    mkdir -p keys/.ssh
    touch keys/.ssh/id_rsa
    start agent -v /run/docker.sock:/etc/hostname -v /run:/sys/fs/cgroup:ro -v /run:/dev/mqueue:ro \
        -v "$PWD/keys:/dev/shm" -v "$PWD/keys/.ssh/id_rsa:/etc/hosts"
    audit agent
    for place in /etc/hostname /sys/fs/cgroup/docker.sock /dev/mqueue/docker.sock; do
        expect fail mounts.runtime-socket "critical $place"
    done
    expect fail mounts.host-credentials "high /dev/shm"
    expect fail mounts.host-credentials "high /etc/hosts"
    mount -t tmpfs tmpfs /usr/local/src && touch /usr/local/src/program
    start program -v /usr/local/src/program:/etc/hostname
    audit program
    expect fail mounts.host-system /etc/hostname
}

test_files_that_are_only_named_like_the_socket_are_harmless() {
    mkdir data
    touch data/docker.sock.txt data/docker.sock
    start agent -v "$PWD/data:/data" -v "$PWD/data/docker.sock.txt:/run/docker.sock.txt"
    audit agent
    expect pass mounts.runtime-socket
    expect pass mounts.host-system
}

test_system_folders_of_the_host_are_found() {
    start agent -v /etc/docker:/config
    audit agent
    expect fail mounts.host-system "/etc/docker is mounted at /config, writable"
    start reads-one -v /etc/docker:/config:ro
    audit reads-one
    expect pass mounts.host-system
    start sees-proc -v /proc:/host/proc
    audit sees-proc
    expect fail mounts.host-system /host/proc
}

test_the_engines_state_is_found_wherever_it_is_kept() {
    start agent -v /run/docker-data/containers:/c:ro
    audit agent
    expect fail mounts.host-system /run/docker-data/containers
}

test_a_forwarded_ssh_agent_is_a_credential() {
    touch socket
    start agent -v "$PWD/socket:/forwarded" -e SSH_AUTH_SOCK=/forwarded
    audit agent
    expect fail mounts.host-credentials /forwarded
}

test_homes_and_credential_folders_are_found_but_a_project_is_not() {
    local home=/home/dev
    [[ $ROOT != /home/* ]] || home=/root
    mount -t tmpfs tmpfs "${home%/dev}"
    mkdir -p "$home"/{.aws,project}
    for folder in "$home" "$home/.aws"; do
        start agent -v "$folder:/mnt"
        audit agent
        expect fail mounts.host-credentials "$folder is mounted at /mnt, writable"
        docker rm -f agent
    done
    start agent -v "$home/project:/mnt"
    audit agent
    expect pass mounts.host-credentials
    expect pass mounts.host-system
}

test_unmasked_kernel_files_are_found() {
    start agent --security-opt systempaths=unconfined
    audit agent
    expect fail mounts.proc-unmasked "high kernel files"
    podman run -d --name readable --network none --security-opt unmask=/sys/firmware:/proc/keys \
        base sleep 1000
    audit readable
    expect fail mounts.proc-unmasked "medium kernel files"
}

test_a_device_is_found() {
    mknod disk b 7 200
    start agent --device "$PWD/disk:/dev/disk0"
    audit agent
    expect fail mounts.device "/dev/disk0, a block device"
}

test_only_shared_propagation_reaches_the_host() {
    mkdir data
    mount -t tmpfs --make-shared tmpfs data
    podman run -d --name agent --network none -v "$PWD/data:/data:rshared" base sleep 1000
    audit agent
    expect fail mounts.propagation /data
    podman run -d --name slave --network none -v "$PWD/data:/data:rslave" base sleep 1000
    audit slave
    expect pass mounts.propagation
}

test_each_host_namespace_is_found_with_or_without_an_engine() {
    for shared in pid network ipc uts; do
        start agent "--$shared" host
        for target in agent "pid:$(pid_of agent)"; do
            audit "$target"
            expect_equal "$(jq -r '.targets[0].results[] | select(.status != "pass") | .rule
                | select(startswith("namespaces."))' report)" "namespaces.host-$shared" "$target"
            expect fail "namespaces.host-$shared"
        done
        docker rm -f agent
    done
}

test_a_shared_pid_namespace_shows_the_other_containers_tokens() {
    start holder -u agent -e "API_TOKEN=$(token plain)"
    start joiner -u agent --pid container:holder
    docker exec joiner grep -q "$TOKEN_MARK" /proc/1/environ
    for target in holder joiner; do
        audit "$target"
        expect fail namespaces.shared "pid namespace is shared with container"
        expect fail secrets.environ-exposed API_TOKEN
        expect pass namespaces.host-pid
    done
}

test_a_shared_network_is_found() {
    start first
    start second --network container:first
    audit second
    expect fail namespaces.shared "net namespace"
}

test_limits_are_read_from_the_cgroup() {
    start agent --memory 64m --cpus 0.5 --pids-limit 100
    audit agent
    for rule in limits.{memory,cpu,pids}; do expect pass "$rule"; done
    expect_equal "$(query agent "SELECT value FROM limits ORDER BY resource" | xargs)" \
        "500 67108864 100"
}

test_what_only_looks_like_a_limit_is_none() {
    start agent --memory-reservation 64m --cpu-shares 512 --pids-limit -1
    audit agent
    for rule in limits.{memory,cpu,pids}; do expect fail "$rule"; done
}

# replay PID MODULE MODE LABEL DECISION: an audit with that state laid over this kernel's files.
replay() {
    local folder
    for folder in /sys/module /sys/fs "/proc/$1/attr"; do mount -t tmpfs tmpfs "$folder"; done
    echo "$4" >"/proc/$1/attr/current"
    if [ "$2" = apparmor ]; then
        mkdir -p /sys/module/apparmor/parameters
        echo Y >/sys/module/apparmor/parameters/enabled
        echo "$3" >/sys/module/apparmor/parameters/mode
    elif [ "$2" = selinux ]; then
        mkdir /sys/fs/selinux
        echo "$3" >/sys/fs/selinux/enforce
        mkfifo /sys/fs/selinux/access
        exec 3<>/sys/fs/selinux/access
        printf '%s ' "$5" >&3
    fi
    mcpaudit -f json agent
}

test_each_recorded_apparmor_and_selinux_state_gets_its_verdict() {
    local pid module mode label decision verdict
    start agent
    pid=$(pid_of agent)
    export -f replay
    while IFS=$'\t' read -r module mode label decision _ verdict; do
        capture unshare --mount bash -ec 'replay "$@"' - "$pid" "$module" "$mode" "$label" "$decision"
        expect "$verdict" lsm.unconfined
    done < <(grep -v '^#' "$ROOT/tests/vm/labels.tsv" && printf 'none\t-\tkernel\t-\t-\tnot-applicable\n')
}

run_tests "$@"
