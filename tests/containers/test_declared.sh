#!/usr/bin/env bash
# What is said of a container before it runs, held against what is said once it does.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"

# What a config decides alone. The rest hangs on the image, or on the host.
CONFIG_RULES='^(caps|limits|namespaces|network\.(?!sshd)|lsm.selinux|mounts\.(?!writable-exec|volume)'
CONFIG_RULES+='|privilege.(privileged|root|escalation|sysctl)|seccomp.(disabled|permissive)'
CONFIG_RULES+='|secrets.(environ$|cmdline)|runtime.(healthcheck|shared-kernel))'

setup() {
    start_docker && make_base_image
}

verdicts() {
    jq -r --arg pattern "$CONFIG_RULES" '.targets[0].results[] | select(.rule | test($pattern))
        | "\(.rule) \(.status) \(.severity) \(.subject)"' report | sort
}

# expect_same_verdicts <SERVICE: "agent" as it runs, as the engine describes it, and as a service.
expect_same_verdicts() {
    sed 's/^/    /; 1i services:\n  agent:\n    image: base' >compose.yaml
    docker inspect agent >inspect.json
    audit --profile all agent
    expect pass runtime.drift
    verdicts >running
    for file in inspect.json compose.yaml; do
        audit --profile all "$file"
        verdicts | diff running - || fail "$file differs from the running container"
    done
}

test_a_loose_container_has_the_same_findings_before_it_runs() {
    local secret
    secret=$(token github)
    mkdir .ssh
    run agent --network bridge -p 80:8080 --cap-add sys_admin --cap-add NET_ADMIN --ipc host \
        -v /run/docker.sock:/engine -v "$PWD/.ssh:/keys:ro" --device /dev/kmsg -e "KEY=$secret" \
        --sysctl net.ipv4.ip_forward=1 --ulimit nofile=512 --restart always --cgroup-parent mine \
        --security-opt systempaths=unconfined --security-opt label=type:my_t \
        base sh -c 'sleep 1000; :' "--token=$secret"
    expect_same_verdicts <<END
network_mode: bridge
ports: ["80:8080"]
cap_add: [sys_admin, NET_ADMIN]
ipc: host
volumes: ["/run/docker.sock:/engine", "./.ssh:/keys:ro"]
devices: [/dev/kmsg]
environment: [KEY=$secret]
sysctls: {net.ipv4.ip_forward: 1}
ulimits: {nofile: 512}
restart: always
cgroup_parent: mine
security_opt: [systempaths=unconfined, "label=type:my_t"]
command: [sh, -c, "sleep 1000; :", --token=$secret]
END
    for rule in network.{all-interfaces,privileged-port,published-port,default-bridge} \
        limits.{ulimit,restart,cgroup-parent} privilege.sysctl lsm.selinux-custom \
        mounts.{host-path,host-credentials,runtime-socket,proc-unmasked,device} \
        namespaces.host-user runtime.healthcheck secrets.{environ,cmdline}; do
        expect_text running "$rule fail"
    done
    audit inspect.json
    expect_equal "$(jq '.targets[0].results[] | select(.rule == "caps.sys-admin").location.line' \
        report)" "$(grep -in '"\(cap_\)\?sys_admin"' inspect.json | cut -d : -f 1)" "the line"
}

test_a_tight_container_has_as_few_findings_before_it_runs() {
    start agent -u 1000 --cap-drop ALL --security-opt no-new-privileges --read-only --tmpfs /tmp \
        -m 64m --cpus 0.5 --pids-limit 64 --restart on-failure:3 --health-cmd true
    expect_same_verdicts <<'END'
network_mode: none
user: "1000"
cap_drop: [ALL]
security_opt: [no-new-privileges]
read_only: true
tmpfs: [/tmp]
mem_limit: 64m
cpus: 0.5
pids_limit: 64
restart: on-failure:3
healthcheck: {test: "true"}
END
    expect_equal "$(grep ' fail ' running | cut -d ' ' -f 1 | xargs)" \
        "namespaces.host-user runtime.shared-kernel"
}

test_a_profile_with_no_known_key_is_no_filter() {
    echo '{"default_action": "SCMP_ACT_ERRNO"}' >profile.json
    run agent --security-opt seccomp=profile.json base sleep 1000
    docker inspect agent >inspect.json
    for target in agent inspect.json; do
        audit "$target"
        expect fail seccomp.disabled
    done
}

test_podmans_description_has_the_findings_of_its_container() {
    local CONFIG_RULES='^(caps|mounts.writable-exec$)'
    start_podman && import_image base "$WORK/base" podman
    podman run -d --name described --network none --cap-drop ALL --tmpfs /scratch base sleep 1000 >/dev/null
    podman inspect described >inspect.json
    audit described
    verdicts | grep -v ' /dev' >running
    audit inspect.json
    verdicts | diff running -
    expect fail mounts.writable-exec
}

test_a_service_has_the_user_of_its_image_where_the_engine_has_that() {
    tar -C "$WORK/base" -c etc | docker import -c 'USER 1000' - unprivileged:1
    for image in unprivileged:1 base absent; do
        echo "  ${image%:*}: {image: \"$image\"}"
    done | sed '1i services:' >compose.yaml
    audit compose.yaml
    expect_equal "$(jq -r '.targets[].results[] | select(.rule == "privilege.root")
        | "\(.status) \(.basis)"' report | xargs)" "pass declared fail declared fail inferred"
}

test_a_promise_of_the_config_that_the_kernel_does_not_keep_is_drift() {
    start agent --read-only
    nsenter -t "$(pid_of agent)" -m -p /bin/busybox mount -o remount,bind,rw /
    audit agent
    expect fail runtime.drift "asks for a read-only root, but it is writable"
}

run_tests "$@"
