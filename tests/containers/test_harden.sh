#!/usr/bin/env bash
# harden container: what changes, and what carries over.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/hardening.sh
. "$ROOT/tests/containers/hardening.sh"
# shellcheck source=tests/containers/servers.sh
. "$ROOT/tests/containers/servers.sh"

setup() {
    start_docker -H unix:///run/docker.sock -H tcp://127.0.0.1:2375 --tls=false
    start_podman
    make_agent_image
    import_image agent "$WORK/agent" podman
}

test_privileges_go_and_limits_come() {
    start_agent --cap-add SYS_ADMIN --cap-add SYS_PTRACE
    hardens 0 container agent
    expect_equal "$(status_of CapBnd) $(status_of NoNewPrivs)" "0000000000000000 1"
    expect_text report "The root stays writable: no tool call has shown where 'weather' writes"
    local scores
    read -ra scores < <(grep '^Score' report | grep -oE '[0-9]+' | xargs)
    [ "${scores[1]}" -gt "${scores[0]}" ] || fail "the score went from ${scores[*]}"
    audit agent
    expect_equal "$(jq '.targets[0].score' report)" "${scores[1]}"
    for rule in limits.{memory,cpu,pids} caps.not-dropped; do expect pass "$rule"; done
}

test_real_servers_files_and_a_terminal_work_without_the_dangerous_capabilities() {
    make_servers_image
    rm -rf "$HOME/.local/state/mcpaudit"
    run agent --stop-timeout 0 -u agent --cap-add SYS_ADMIN --cap-add SYS_PTRACE \
        "${WITH_SERVERS[@]}" servers sleep 1000
    expect_equal "$(status_of CapBnd)" 00000000a82c25fb
    servers_policy /home/agent >harden.yaml
    hardens 0 container agent
    expect_text report "make the root read-only"
    expect_equal "$(status_of CapBnd)" 0000000000000000
    hardens 0 verify --container agent -f json
    expect_equal "$(jq -r '.servers[], .checks[] | .status' report | xargs)" "ok ok ok ok ok ok ok"
}

test_the_printed_flags_make_the_same_container() {
    start_agent -u agent
    policy files 'touch ~/x && rm ~/x'
    hardens 0 container agent
    expect_text report "read_only: true"
    # shellcheck disable=SC2046
    run again -u agent $(grep -e '^  --cap-drop' report) agent sleep 1000
    audit agent again
    jq -e '.targets | map([.results[] | [.rule, .status, .subject]]) | .[0] == .[1]' report
}

test_limits_follow_what_it_uses() {
    slow
    start_agent
    docker exec agent sh -c 'head -c 150000000 /dev/zero >/tmp/zero && rm /tmp/zero'
    docker exec -d agent sh -c 'for i in $(seq 150); do sleep 999 & done; touch /dev/shm/up; wait'
    wait_for docker exec agent test -e /dev/shm/up
    hardens 0 container agent
    expect_equal "$(docker inspect -f '{{.HostConfig.PidsLimit}} {{.HostConfig.Memory}}' agent)" \
        "1024 1073741824"
}

test_limits_that_exist_stay() {
    slow
    start_agent --memory 100m --pids-limit 70 --cpus 0.5
    hardens 0 container agent
    expect_equal "$(query agent "SELECT value FROM limits ORDER BY resource" | xargs)" \
        "500 104857600 70"
}

test_networks_ports_labels_and_volumes_carry_over() {
    docker network create --subnet 198.51.100.0/28 front
    docker network create back
    mkdir shared
    start_agent --network front --ip 198.51.100.5 --network-alias api -p 127.0.0.1::80 \
        -p 127.0.0.2::80 -p 127.0.0.1:8443:443 -l team=blue --restart always -v /anonymous -v named:/named \
        --mount type=volume,dst=/mounted -v "$PWD/shared:/shared:ro" --add-host db:192.0.2.9
    docker network connect --alias worker back agent
    docker exec agent sh -c 'for d in anonymous named mounted; do echo $d >/$d/file; done'
    describe() {
        docker inspect agent | jq -S '.[0] | [.Id[:12], .Config.Hostname] as $ids | [.Name, .Config,
            (.HostConfig | .RestartPolicy, .ExtraHosts), (.NetworkSettings.Ports | map_values(sort)),
            (.NetworkSettings.Networks | map_values([.IPAMConfig.IPv4Address, .Aliases - $ids])),
            (.Mounts | map([.Destination, .Source, .RW]) | sort)]'
    }
    describe >before
    hardens 0 container agent
    describe | diff before -
    expect_equal "$(docker exec agent cat /{anonymous,named,mounted}/file | xargs)" \
        "anonymous named mounted"
    expect_equal "$(docker inspect -f '{{.HostConfig.RestartPolicy.Name}}' "$ORIGINAL")" no
    hardens 0 undo agent
    expect_equal "$(docker inspect -f '{{.HostConfig.RestartPolicy.Name}}' agent)" always
    expect_equal "$(docker exec agent cat /anonymous/file)" anonymous
}

test_the_writable_layer_carries_over_and_no_image_holds_the_environment() {
    start_agent -u agent -e "API_TOKEN=$(token plain)"
    docker exec -u 0 agent sh -c 'echo kept >/etc/note; chmod 640 /etc/note; chown 2000 /etc/note
        rm /bin/vi; ln -s note /etc/link'
    setcap cap_net_raw+p "/proc/$(pid_of agent)/root/usr/local/bin/pose"
    policy files 'touch ~/x && rm ~/x'
    hardens 0 container agent
    expect_text report "The root stays writable: it has changed /"
    local root
    root=/proc/$(pid_of agent)/root
    expect_equal "$(cat "$root/etc/link") $(stat -c '%a %u' "$root/etc/note")" "kept 640 2000"
    [ ! -L "$root/bin/vi" ] || fail "a deleted file is back"
    getcap "$root/usr/local/bin/pose" | grep -q cap_net_raw
    docker exec agent env | grep -q "API_TOKEN=$TOKEN_MARK"
    expect_equal "$(docker images -aq | xargs docker save | grep -ac "$TOKEN_MARK")" 0 "in images"
    expect_equal "$(grep -rl "$TOKEN_MARK" "$HOME")" "" "in the undo record"
}

test_a_read_only_root_keeps_what_is_written_writable() {
    start_agent -u agent
    docker exec agent sh -c 'echo notes >~/notes'
    docker exec -u 0 agent sh -c 'mkdir -p /var/lib/app && chown agent /var/lib/app'
    policy files 'touch ~/x /tmp/x /var/lib/app/x && rm ~/x /tmp/x'
    hardens 0 container agent
    expect_equal "$(docker exec agent cat /home/agent/notes)" notes
    audit agent
    expect pass mounts.writable-root
}

test_a_root_that_must_be_writable_stays_so() {
    slow
    start_agent
    policy config 'touch /etc/x && rm /etc/x && touch /tmp/x && chmod +x /tmp/x && /tmp/x'
    hardens 0 container agent
    expect_text report "The root stays writable"
    expect_equal "$(status_of CapBnd)" 0000000000000000
}

test_a_capability_that_is_needed_stays() {
    start_agent
    policy ownership 'mktemp | xargs chown agent'
    hardens 0 container agent --writable-root
    expect_text report "CHOWN is needed by the check 'ownership'"
    expect_text report "cap_add: [CHOWN]"
    expect_equal "$(status_of CapBnd)" 0000000000000001
}

test_a_second_search_for_capabilities_changes_nothing() {
    slow
    start_agent
    policy ownership 'mktemp | xargs chown agent'
    hardens 0 container agent --writable-root
    local hardened
    hardened=$(id_of agent)
    hardens 0 container agent --writable-root
    expect_text report "nothing more"
    expect_equal "$(id_of agent)" "$hardened"
}

test_a_slow_entrypoint_is_awaited_and_checked_as_its_user() {
    slow
    rm -rf "$HOME/.local/state/mcpaudit"
    run agent --stop-timeout 0 agent sh -c 'sleep 2; exec pose ids=1000:1000:0 wait'
    wait_for docker exec agent pidof pose
    policy user 'id -u | grep 1000'
    hardens 1 container agent --writable-root --keep-caps SETUID,SETGID --wait 1
    expect_text report "the process pose (uid 1000)"
    expect_text report "ok       check user"
}

test_a_background_process_keeps_its_capability() {
    slow
    rm -rf "$HOME/.local/state/mcpaudit"
    # shellcheck disable=SC2016
    run agent --stop-timeout 0 --cap-drop ALL --cap-add SETUID --cap-add SETGID --cap-add KILL \
        -e "API_TOKEN=$(token plain)" agent \
        sh -c 'AGAIN=$(cat /run/secrets/*) pose ids=1000:1000:0 wait & exec sleep 1000'
    hardens 0 container agent --wait 1 --secret API_TOKEN
    expect_text report "'pose' has the value of API_TOKEN in its environment again"
    expect_text report "give --user 1000"
    expect_text report "SETUID is needed by the process pose (uid 1000)"
    expect_equal "$(status_of CapBnd)" 00000000000000c0
}

test_a_health_check_that_is_still_starting_is_awaited() {
    slow
    rm -rf "$HOME/.local/state/mcpaudit"
    run agent --stop-timeout 0 --health-cmd 'test -e /dev/shm/up' agent \
        sh -c '(sleep 2; touch /dev/shm/up) & exec sleep 1000'
    hardens 0 container agent
    expect_text report "Its health check passes"
}

test_files_that_the_image_has_in_tmp_stay_in_view() {
    slow
    cp -a "$WORK/agent" rootfs
    echo shipped >rootfs/tmp/file
    import_image shipping rootfs
    rm -rf "$HOME/.local/state/mcpaudit"
    run agent --stop-timeout 0 shipping sleep 1000
    policy anything true
    hardens 0 container agent
    expect_text report "make the root read-only"
    expect_equal "$(docker exec agent cat /tmp/file)" shipped
}

test_a_server_that_was_broken_is_not_blamed() {
    start_agent
    docker exec agent sh -c "echo '{\"mcpServers\": {\"gone\": {\"command\": \"false\"}}}' >~/.mcp.json"
    hardens 0 container agent
    expect_text report "already broken"
}

test_a_dry_run_starts_and_changes_nothing() {
    start_agent -l com.docker.compose.service=agent
    remove_images
    policy mark 'touch /tmp/ran'
    hardens 0 container agent --dry-run
    expect_text report "drop all 14 capabilities"
    expect_text report "Compose manages this container"
    expect_as_before
    expect_equal "$(docker diff agent)" ""
}

test_what_could_not_be_restored_is_refused() {
    start_agent --rm
    hardens 2 container agent
    expect_text errors "--rm"
    docker rm -f agent
    start_agent
    run sidecar --network container:agent agent sleep 1000
    hardens 2 container agent
    expect_text errors "'sidecar' shares its namespaces"
    run sandboxed --runtime runsc agent sleep 1000
    hardens 2 container sandboxed
    expect_text errors --discard-files
    docker pause agent
    hardens 2 container agent
    expect_text errors "it is paused"
    hardens 2 container ghost
    expect_text errors "no such container"
    expect_equal "$(id_of agent)" "$ORIGINAL"
}

test_secrets_move_to_files_of_the_user_that_the_entrypoint_becomes() {
    local key odd=$'two lines, "quoted"\n'$TOKEN_MARK
    key=$(token anthropic)
    rm -rf "$HOME/.local/state/mcpaudit"
    remove_images
    tar -C "$WORK/agent" -c . | docker import -c "ENV API_KEY=$key" - keyed
    run agent --stop-timeout 0 -e "ODD=$odd" -l "notes=key $key." \
        -v "$BUILD/bin/harden-run:/bin/harden-run:ro" keyed pose ids=1000:1000:0 wait
    wait_for grep -q '^Uid:.1000' "/proc/$(pid_of agent)/status"
    local move=(container agent --keep-caps 'SETUID,SETGID')
    ORIGINAL=$(id_of agent)
    policy leak 'cat /run/secrets/ODD; false' files 'touch ~/x && rm ~/x'
    hardens 0 "${move[@]}" --all-secrets
    expect_moved API_KEY "$key" 1000
    for text in "read_only: true" "Its old image sets API_KEY" "can still be stolen" \
        "is in memory. After a reboot" ":/run/secrets/API_KEY:ro'" \
        "--mount type=bind,src=$(echo "$SECRETS"/*/API_KEY),dst=/run/secrets/API_KEY,readonly"; do
        expect_text report "$text"
    done
    expect_text seen '"notes": "key [moved]."'
    expect_equal "$(stat -c %a "$SECRETS" "$SECRETS"/* | xargs)" "700 700"

    hardens 0 "${move[@]}" --secret API_KEY --secret ODD
    hardens 0 "${move[@]}" --secret API_KEY --secret ODD
    expect_text report "nothing more"
    expect_text report "stdout: [hidden]"
    docker restart agent
    expect_equal "$(docker exec -u agent agent harden-run --print-secret API_KEY)" "$key"
    expect_equal "$(docker exec -u agent agent cat /run/secrets/ODD)" "$odd"
    expect_equal "$(docker save "$(docker images -q 'harden-*')" | grep -ac "$TOKEN_MARK")" 0 "in images"
    expect_equal "$(grep -rl "$TOKEN_MARK" "$HOME" | grep -cv "^$SECRETS/")" 0 "in other files"

    hardens 0 undo agent
    expect_equal "$(basename -a "$SECRETS"/*/*)" API_KEY
    hardens 0 undo agent
    expect_as_before
    remove_containers
    remove_images
    docker rmi keyed
}

test_a_move_is_planned_or_refused_without_showing_a_value() {
    local key shown
    key=$(token plain)
    shown=$(token plain)
    mkdir -p repository/.git shared
    remove_images
    start_agent -v "$PWD/shared:/shared" -e "API_TOKEN=$key" -e "COPY=x$key" \
        -e "HEALTH_TOKEN=$shown" --health-cmd "true $shown"
    local both=(container agent --dry-run --secret API_TOKEN --secret COPY)
    hardens 0 "${both[@]}"
    expect_text report "move API_TOKEN from the environment to /run/secrets/API_TOKEN, for uid 0 alone"
    expect_text report "stay in its environment: HEALTH_TOKEN. "
    XDG_STATE_HOME=$PWD/repository/state hardens 2 "${both[@]}"
    expect_text errors "in the repository $PWD/repository;"
    XDG_STATE_HOME=$PWD/shared/state hardens 2 "${both[@]}"
    expect_text errors "which it has mounted"
    install -d -o 1000 theirs
    install -d -m 777 open
    ln -s theirs linked
    for name in theirs open linked; do
        XDG_STATE_HOME=$PWD/$name/state hardens 2 "${both[@]}"
        expect_text errors "which another user can change"
    done
    DOCKER_HOST=tcp://127.0.0.1:2375 hardens 2 "${both[@]}"
    expect_text errors "run harden there"
    while read -r name text; do
        hardens 2 container agent --secret "$name"
        expect_text errors "$text"
    done <<END
API_TOKEN add --secret COPY
HEALTH_TOKEN in its Config.Healthcheck too
ABSENT has no variable ABSENT
API_TOKEN=$key by its variable's name alone
$key not its value
$(token plain) not its value
END
    expect_as_before
}

# With a root entrypoint, and a process of another uid that has the proxy's name.
test_the_entrypoints_user_and_secrets_are_known() {
    run agent --stop-timeout 0 -v "$BUILD/bin/harden-run:/bin/harden-run:ro" \
        -v "$BUILD/fixtures/pose:/bin/harden-proxy:ro" -e "OPAQUE=$(token plain)" -e ASKED=x agent \
        sh -c 'harden-proxy ids=2000:2000:0 wait & exec "$@"' sh \
        harden-run --entrypoint --user 1000:1000 --secret OPAQUE --secret=ASKED:once -- sleep 1000
    wait_for sh -c 'docker top agent -o pid,uid,comm | grep -c "1000 *sleep\|2000 " | grep -x 2'
    # shellcheck disable=SC2016
    policy user 'id -u | grep 1000' leak 'echo "$OPAQUE"; false'
    # shellcheck disable=SC2016
    echo '{"mcpServers": {"weather": {"command": "weather-mcp", "env": {"K": "${OPAQUE}"}}}}' \
        >"/proc/$(pid_of agent)/root/home/agent/.mcp.json"
    hardens 1 verify --container agent
    expect_text report "ok       check user"
    expect_text report "refers to OPAQUE, which the entrypoint takes from the agent"
    expect_text report "stdout: [hidden]"
    hardens 2 container agent --dry-run --secret OPAQUE
    expect_text errors "give --user 1000:1000 to move the agent's own"
    hardens 2 container agent --dry-run --secret ASKED --user 1000
    expect_text errors "offers ASKED on a socket"
}

test_podman() {
    rm -rf "$HOME/.local/state/mcpaudit"
    local key
    key=$(token plain)
    podman run -d --name agent --network none --stop-timeout 0 -u agent -v /data --cpus 1 \
        -e "API_TOKEN=$key" agent sleep 1000
    podman exec -u 0 agent sh -c 'echo volume >/data/file; echo layer >/home/agent/file'
    policy files 'touch ~/x && rm ~/x'
    hardens 0 container agent --secret API_TOKEN
    expect_moved API_TOKEN "$key" 1000 podman
    expect_equal "$(status_of CapBnd podman) $(status_of NoNewPrivs podman)" "0000000000000000 1"
    expect_equal "$(podman exec agent cat /data/file /home/agent/file | xargs)" "volume layer"
    hardens 0 undo agent
    expect_equal "$(status_of NoNewPrivs podman) $(podman exec agent cat /data/file)" "0 volume"

    podman run -d --name mapped --network none --uidmap 0:100000:65536 agent sleep 1000
    hardens 2 container mapped
    expect_text errors "--uidmap"
}

test_a_health_check_counts_under_podman() {
    slow
    rm -rf "$HOME/.local/state/mcpaudit"
    podman run -d --name agent --network none --stop-timeout 0 --health-interval 1s \
        --health-retries 1 --health-timeout 5s \
        --health-cmd 'grep -q "NoNewPrivs:.0" /proc/self/status' agent sleep 1000
    hardens 1 container agent
    expect_text report "Its health check passes"
    expect_text report "the health check: it exited with status 1"
    expect_equal "$(status_of NoNewPrivs podman)" 0
}

test_privileged_mode_ends() {
    rm -rf "$HOME/.local/state/mcpaudit"
    podman run -d --name agent --network none --stop-timeout 0 --privileged agent sleep 1000
    hardens 0 container agent
    audit agent
    for rule in privilege.privileged caps.not-dropped seccomp.disabled mounts.{device,proc-unmasked}; do
        expect pass "$rule"
    done
}

run_tests "$@"
