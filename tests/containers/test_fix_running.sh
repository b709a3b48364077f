#!/usr/bin/env bash
# harden egress, and --fix on a running container. Packets go only to test hosts at documentation
# addresses; the built-in ranges are judged by the audit, which sends none.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/networks.sh
. "$ROOT/tests/containers/networks.sh"
# shellcheck source=tests/containers/hardening.sh
. "$ROOT/tests/containers/hardening.sh"

RECORD=$HOME/.local/state/mcpaudit/undo/agent.json

setup() {
    start_networks
    make_agent_image
    outside "$BUILD/fixtures/test_host" 53 &
}

settings() {
    echo "{version: 1, egress: {metadata: ['203.0.113.130'],
        private: ['198.51.100.0/24', '$OUTSIDE_V6::/112']}}" >.mcpaudit.yaml
}

connects() {
    inside timeout 10 bash -c "exec 3<>/dev/tcp/$1/$2" 2>/dev/null
}

is_closed() {
    ! connects "$@"
}

# reaches open|closed ADDRESS PORT
reaches() {
    expect_equal "$(connects "$2" "$3" && echo open || echo closed)" "$1" "$2 port $3"
}

closes_with() {
    settings
    start_agent --network dual --dns 198.51.100.53
    wait_for connects "$OUTSIDE_V6::7" 443
    host_service 7000
    nsenter -t "$(pid_of agent)" -n "$BUILD/fixtures/test_host" 7001 &
    undo "kill $!"
    hardens 0 egress agent --backend "$1" --dry-run
    expect_text report 169.254.169.254
    reaches open 198.51.100.7 443
    reaches open 203.0.113.1 7000

    hardens 0 egress agent --backend "$1" --except 198.51.100.8:443
    expect_text report "has NET_RAW"
    hardens 0 egress agent --backend "$1" --except 198.51.100.8:443
    expect_equal "$(jq -c '[.version, (.changes | length)]' "$RECORD")" '[2,1]'
    reaches closed 198.51.100.7 443
    reaches closed 198.51.100.7 53
    reaches closed 198.51.100.53 443
    reaches closed 203.0.113.130 80
    reaches closed "$OUTSIDE_V6::7" 443
    reaches closed 203.0.113.1 7000
    reaches closed 2001:db8:eeee::1 7000
    reaches open 198.51.100.53 53
    reaches open 198.51.100.8 443
    reaches open 203.0.113.200 443
    inside ip neighbour flush all
    reaches open "$OUTSIDE_V6::1:7" 443
    reaches open 127.0.0.1 7001
    timeout 10 bash -c "exec 3<>/dev/tcp/$(docker inspect -f '{{.NetworkSettings.Networks.dual.IPAddress}}' agent)/7001"

    hardens 0 egress agent --backend "$1" --allow 203.0.113.128/25:443
    reaches open 203.0.113.200 443
    reaches closed 203.0.113.200 8080
    reaches closed 203.0.113.130 443
    audit agent
    verdicts pass pass fail
    expect pass egress.host
    expect pass egress.private "port 53"
    echo "{version: 1, egress: {private: ['198.51.100.53:53']}}" >resolver.yaml
    audit --config resolver.yaml agent
    expect fail egress.private 198.51.100.53:53
    hardens 0 undo agent
    reaches open 203.0.113.200 8080
    reaches closed 198.51.100.7 443
    hardens 0 undo agent
    reaches open 198.51.100.7 443
    expect_equal "$(inside nft list ruleset | grep -ci mcpaudit)" 0
    expect_as_before
}

test_nftables_rules_hold_against_packets() {
    closes_with nftables
}

test_iptables_rules_hold_against_packets() {
    closes_with iptables
}

test_rules_that_break_a_check_are_taken_back() {
    settings
    start_agent --network user --dns 198.51.100.53
    policy database 'busybox nc 198.51.100.7 6379 </dev/null'
    hardens 1 egress agent
    expect_text report "the check 'database'"
    reaches open 198.51.100.7 6379
    expect_as_before
}

test_what_cannot_be_done_is_refused() {
    start_agent
    hardens 2 egress agent --allow example.org
    expect_text errors "not an IP address"
    start guest --network container:agent
    hardens 2 egress guest
    expect_text errors "is another's"
    hardens 2 egress agent
    expect_text errors "shares its network"
    capture mcpaudit --fix --dry-run "pid:$(pid_of agent)"
    expect_status 2
    expect_text errors "needs the engine"
    start host --network host
    hardens 2 egress host
    expect_text errors "the host's network"
}

test_another_back_end_replaces_the_rules_and_undo_brings_them_back() {
    slow
    settings
    start_agent --network user --dns 198.51.100.53
    hardens 0 egress agent --backend nftables
    hardens 0 egress agent --backend iptables --except 198.51.100.7:443
    reaches open 198.51.100.7 443
    reaches closed 198.51.100.8 443
    hardens 0 undo agent
    reaches closed 198.51.100.7 443
    expect_equal "$(inside iptables-save | grep -c MCPAUDIT)" 0
    hardens 0 undo agent
    reaches open 198.51.100.8 443
}

test_gvisor_is_refused_with_a_way_out() {
    slow
    start_agent --runtime runsc
    hardens 2 egress agent
    expect_text errors "past such rules"
    capture mcpaudit --fix agent
    expect_text report "harden container --discard-files"
    expect_as_before
}

test_the_unit_puts_the_rules_back_after_a_restart() {
    slow
    settings
    start_agent --network user --dns 198.51.100.53
    hardens 0 egress agent
    docker restart agent
    reaches open 198.51.100.7 443
    hardens 0 egress agent --unit
    eval "exec $(sed -n 's/^ExecStart=//p' report)" >watched &
    undo "kill $!"
    wait_for grep -q "in force" watched
    reaches closed 198.51.100.7 443
    docker rm -f agent
    run agent --network user --dns 198.51.100.53 agent sleep 1000
    wait_for is_closed 198.51.100.7 443
    reaches open 203.0.113.200 443
    hardens 0 undo agent
    reaches open 198.51.100.7 443
}

test_a_replacement_and_its_undo_keep_the_rules() {
    settings
    start_agent --network user --dns 198.51.100.53
    hardens 0 egress agent
    hardens 0 container agent
    reaches closed 198.51.100.7 443
    hardens 0 undo agent
    reaches closed 198.51.100.7 443
    hardens 0 undo agent
    reaches open 198.51.100.7 443
    expect_as_before
}

test_a_copy_gets_the_rules() {
    slow
    settings
    start_agent --network user --dns 198.51.100.53
    wait_for connects 198.51.100.7 443
    docker exec agent busybox nc -w 5 198.51.100.7 443 -e true
    hardens 0 egress agent
    policy closed '! busybox nc -w 5 198.51.100.7 443 -e true'
    hardens 0 minimize agent
    hardens 0 undo agent
    expect_as_before
}

test_fix_all_takes_every_step_and_undo_each_one() {
    start_agent --network user --dns 198.51.100.53 -u agent -e "API_TOKEN=$(token plain)"
    docker exec -u 0 agent sh -c 'chown 1000 /home/agent/.mcp.json; rm /root/.mcp.json'
    docker exec agent cat /home/agent/.mcp.json >config
    policy workspace 'touch ~/x && rm ~/x'
    audit agent
    verdicts fail fail fail
    capture mcpaudit --fix=all --dry-run agent
    expect_text report "mcpaudit_egress"
    expect_as_before

    capture mcpaudit --fix=all agent
    expect_status 0
    expect_text report "systemctl enable"
    audit agent
    verdicts pass pass fail
    expect pass mcp.unsandboxed
    expect_equal "$(status_of CapBnd) $(status_of NoNewPrivs)" "0000000000000000 1"
    expect_moved API_TOKEN "$(docker exec agent cat /run/secrets/API_TOKEN)" 1000
    for _ in egress container wrapping; do hardens 0 undo agent; done
    docker exec agent cat /home/agent/.mcp.json | cmp config -
    docker exec agent test ! -e /usr/local/bin/harden-run
    remove_images
    expect_as_before
}

test_plain_fix_leaves_what_has_a_risk() {
    slow
    start_agent --network user --dns 198.51.100.53 -u agent -e "API_TOKEN=$(token plain)"
    capture mcpaudit --fix agent
    expect_equal "$(status_of CapBnd) $(status_of NoNewPrivs)" "0000000000000000 1"
    docker exec agent sh -c 'test -n "$API_TOKEN" && test ! -e /usr/local/bin/harden-run'
    reaches open 203.0.113.200 443
    hardens 0 undo agent
    expect_as_before
}

test_each_repair_that_breaks_a_check_is_taken_back_alone() {
    slow
    start_agent -u agent -e "API_TOKEN=$(token plain)"
    docker exec -u 0 agent rm /root/.mcp.json /home/agent/.mcp.json
    jq -n '{mcpServers: {weather: {command: "sh",
        args: ["-c", "cat /home/agent/.needed && exec weather-mcp"]}}}' >config
    docker exec -i agent sh -c 'cd && touch .needed && cat >.mcp.json' <config
    # shellcheck disable=SC2016
    policy token 'test -n "$API_TOKEN"' privileges 'grep "NoNewPrivs:.0" /proc/self/status'
    audit --fix --verify --policy harden.yaml agent
    expect_equal "$(jq -c '[.fix | .. | objects | select(.state? == "refused") | .remedy] | sort' \
        report)" '["no-new-privileges","sandbox","secrets"]'
    expect_equal "$(grep -c 'the secrets are gone' report)" 0 "warnings about the refused move"
    expect_equal "$(status_of CapBnd) $(status_of NoNewPrivs)" "0000000000000000 0"
    docker exec agent cat /home/agent/.mcp.json | cmp config -
    docker exec agent sh -c 'test -n "$API_TOKEN" && test ! -e /usr/local/bin/harden-run'
    remove_containers
    remove_images
}

run_tests "$@"
