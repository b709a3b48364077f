#!/usr/bin/env bash
# Engines whose containers have a user namespace: Docker with userns-remap, and rootless Docker and
# Podman. Each test starts its own engine.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/hardening.sh
. "$ROOT/tests/containers/hardening.sh"
# shellcheck source=tests/containers/collecting.sh
. "$ROOT/tests/containers/collecting.sh"

OWNER_UID=1500
RUNTIME=/run/user/$OWNER_UID

# The user "owner", in the seal's own copies of the account files, and a TUN device that it may
# open, as udev would make it.
setup() {
    local file
    { cat /etc/passwd && echo "owner:x:$OWNER_UID:$OWNER_UID::/run/owner:/bin/sh"; } >passwd
    { cat /etc/group && echo "owner:x:$OWNER_UID:"; } >group
    echo owner:200000:65536 | tee subuid >subgid
    for file in passwd group subuid subgid; do mount --bind "$file" "/etc/$file"; done
    hide_directories /dev/shm /dev/net
    mknod -m 666 /dev/net/tun c 10 200
    # The user may not be able to enter the checkout.
    install -D -t "$WORK/bin" "$BUILD"/bin/{mcpaudit,harden,harden-run} "$COLLECTOR"
    PATH=$WORK/bin:$PATH
}

as_owner() {
    setpriv --reuid "$OWNER_UID" --regid "$OWNER_UID" --clear-groups env -i PATH="$PATH" USER=owner \
        HOME="$PWD/home" XDG_RUNTIME_DIR="$RUNTIME" TMPDIR="$RUNTIME" ASAN_OPTIONS="$ASAN_OPTIONS" "$@"
}

# Each of the three sets $AS to what runs a command as the engine's user, and gives the image "agent".
start_remapped_docker() {
    AS='env'
    trap stop_engines EXIT
    start_docker --userns-remap owner
    make_agent_image
}

# start_rootless SOCKET COMMAND...: Docker's client serves for both engines.
start_rootless() {
    AS=as_owner
    rm -rf "$RUNTIME"
    install -d -m 700 -o "$OWNER_UID" -g "$OWNER_UID" "$RUNTIME" "$RUNTIME/podman"
    chown -R "$OWNER_UID:$OWNER_UID" .
    as_owner "${@:2}" >engine.log 2>&1 &
    trap stop_rootless EXIT
    export DOCKER_HOST=unix://$RUNTIME/$1
    (wait_for docker version) || fail "the engine did not start: $(tail engine.log)"
    make_agent_image
}

# Only the seal's processes are in sight, and only this test has started any of that user's.
stop_rootless() {
    docker ps -aq | xargs -r docker rm -f >/dev/null
    ps -u "$OWNER_UID" -o pid= | xargs -r kill -9 2>/dev/null || true
}

start_rootless_docker() {
    command -v rootlesskit >/dev/null || fail "rootlesskit is not installed"
    mkdir home
    # shellcheck disable=SC2016
    start_rootless docker.sock rootlesskit --net slirp4netns --cidr 198.51.100.0/24 \
        --disable-host-loopback --copy-up /etc --copy-up /run --propagation rslave sh -c \
        'rm -f /run/docker /run/containerd /run/xtables.lock &&
        exec dockerd --bip 192.0.2.1/26 --data-root "$(mktemp -dp /dev/shm)"'
}

start_rootless_podman() {
    mkdir -p home/.config/containers
    cat >home/.config/containers/containers.conf <<'END'
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
network_cmd_options = ["cidr=198.51.100.0/24", "enable_ipv6=false"]
END
    start_rootless podman/podman.sock podman --storage-driver vfs system service --time 0
}

# A secret in the environment and in a file of the agent's.
start_holder() {
    VALUE=$(token github)
    start_agent -u agent -e "API_TOKEN=$VALUE" "$@"
    docker exec agent sh -c "umask 077 && echo GITHUB_TOKEN=$(token github) >/home/agent/.env"
    [ "$(status_of Uid)" -gt 200000 ] || fail "the container's ids are not mapped"
}

expect_holders_verdicts() {
    expect fail secrets.environ-exposed API_TOKEN
    expect fail secrets.file-exposed GITHUB_TOKEN
    expect pass namespaces.host-user
    expect pass namespaces.host-pid
    expect pass namespaces.host-network
    expect pass mounts.proc-unmasked
    expect pass seccomp.disabled
    expect pass privilege.root
    expect pass privilege.privileged
}

audited_by_root() {
    start_holder
    expect_equal "$(query agent "SELECT uid, basis FROM processes" | xargs)" "1000 observed"
    DOCKER_HOST='' audit --all --profile all
    expect_equal "$(jq -r '.targets[].name' report)" agent
    expect_holders_verdicts
    audit agent --profile all
    expect_holders_verdicts
    verdicts >roots
}

verdicts() {
    jq -r '.targets[0].results[] | "\(.rule) \(.status) \(.subject)"' report | sort
}

# What the engine's user is told differs from root's audit only by unknowns.
expect_no_other_verdict() {
    expect_equal "$(verdicts | grep -v '^[^ ]* unknown' | comm -23 - roots)" "" "verdicts unlike root's"
}

# audited_by_its_user COMMAND...: which enters the engine's user namespace.
audited_by_its_user() {
    capture as_owner mcpaudit agent
    expect_status 2
    expect_text errors "permission denied"
    capture as_owner mcpaudit -f json --profile all --allow-incomplete agent
    expect_no_other_verdict
    capture as_owner mcpaudit --helper agent
    expect_status 2
    expect_text errors "a rootless engine cannot run the helper"
    capture as_owner "$@" mcpaudit -f json --profile all agent
    expect_status 1
    expect_no_other_verdict
    expect_holders_verdicts
}

hardened_and_undone() {
    start_holder --cap-add SYS_PTRACE
    policy workspace 'touch ~/x && rm ~/x'
    capture "$AS" harden container agent --secret API_TOKEN
    expect_status 0
    expect_equal "$(status_of CapBnd) $(status_of NoNewPrivs)" "0000000000000000 1"
    if grep -q "$(id_of agent)" "/proc/$(pid_of agent)/cgroup"; then
        expect_text report "limit memory to"
    else
        expect_text report "No limits are set"
        expect_equal "$(grep -c 'limit memory to' report)" 0
    fi
    expect_equal "$(docker exec agent sh -c 'echo "$API_TOKEN$(stat -c %a:%u /run/secrets/*)"')" 400:1000
    docker exec agent cat /run/secrets/API_TOKEN | cmp - <(printf %s "$VALUE")
    capture "$AS" harden undo agent
    expect_status 0
    expect_equal "$(id_of agent)" "$ORIGINAL"
    capture "$AS" mcpaudit --fix agent
    expect_equal "$(status_of CapBnd) $(status_of NoNewPrivs)" "0000000000000000 1" "$(cat report errors)"
}

# The way out is slirp4netns, which the audit cannot follow. The rules lie before it.
closed_to_private_ranges() {
    start_agent -u agent --network "$1"
    audit agent
    expect unknown egress.metadata
    capture as_owner harden egress agent
    expect_status 0
    audit agent
    expect pass egress.metadata
    expect pass egress.private
}

test_remapped_docker_is_audited() {
    start_remapped_docker
    audited_by_root
    audit agent --profile all --helper
    verdicts | diff roots -
}

test_remapped_docker_is_hardened() {
    slow
    start_remapped_docker
    hardened_and_undone
}

test_rootless_docker_is_audited() {
    slow
    start_rootless_docker
    audited_by_root
    audited_by_its_user nsenter --user --preserve-credentials -t "$(pid_of agent)"
}

test_rootless_docker_is_hardened() {
    slow
    start_rootless_docker
    hardened_and_undone
}

test_rootless_docker_gets_egress_rules() {
    slow
    start_rootless_docker
    closed_to_private_ranges bridge
}

test_rootless_podman_is_audited() {
    slow
    start_rootless_podman
    audited_by_root
    audited_by_its_user podman --storage-driver vfs unshare
}

test_rootless_podman_is_hardened() {
    slow
    start_rootless_podman
    hardened_and_undone
}

test_rootless_podman_gets_egress_rules() {
    slow
    start_rootless_podman
    closed_to_private_ranges slirp4netns
}

run_tests "$@"
