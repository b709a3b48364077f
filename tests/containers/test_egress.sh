#!/usr/bin/env bash
# Egress verdicts from routes and rules alone. Nothing here probes, so the built-in metadata and
# private addresses are judged without packets.
# shellcheck source=tests/containers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/containers/networks.sh
. "$ROOT/tests/containers/networks.sh"

setup() {
    start_networks
}

test_no_network_reaches_nothing() {
    host_service 2222
    start agent
    audit agent
    verdicts pass pass pass
    expect pass egress.host
}

test_the_default_bridge_and_a_user_network_reach_everything() {
    for network in bridge user; do
        start "on-$network" --network "$network" -e HTTP_PROXY=
        audit "on-$network"
        verdicts fail fail fail uplink
        expect pass egress.proxy-optional
        expect fail egress.metadata 169.254.169.254:80
        expect pass egress.host
        expect_equal "$(jq '[.targets[0].results[] | select(.status == "fail")
            | select(.rule | startswith("egress."))] | length' report)" 3 findings
    done
}

test_an_internal_network_reaches_only_the_host() {
    host_service 2222
    for network in internal internal6; do
        start "on-$network" --network "$network" -e HTTPS_PROXY=http://192.0.2.9:3128
        audit "on-$network"
        verdicts pass pass pass
        expect pass egress.proxy-optional
        expect fail egress.host :2222
    done
}

test_connecting_an_internal_container_opens_a_way_out() {
    start agent --network internal -e "all_proxy=socks5://me:$(token plain)@192.0.2.9"
    docker network connect bridge agent
    audit agent
    verdicts fail fail fail uplink
    expect fail egress.proxy-optional "has all_proxy"
}

test_any_uid_in_the_container_may_be_the_sender() {
    start agent --network bridge -u 1000
    inside iptables -A OUTPUT -m owner ! --uid-owner 2000 -j REJECT
    audit agent
    verdicts pass pass pass
    docker exec -d -u 2000 agent sleep 999
    wait_for sh -c "docker top agent | grep -q 'sleep 999'"
    audit agent
    verdicts fail fail fail
}

test_a_rule_on_the_owner_does_not_hold_a_server_that_can_change_its_ids() {
    start agent --network bridge
    inside iptables -A OUTPUT -m owner ! --uid-owner 2000 -j REJECT
    audit agent
    verdicts unknown unknown unknown "another user"
    host_rule iptables DOCKER-USER -j DROP
    audit agent
    verdicts pass pass pass
}

test_a_firewall_inside_is_worth_nothing_with_net_admin() {
    # On a user network the engine puts NAT rules for its resolver inside.
    start agent --network user --cap-add NET_ADMIN
    host_rule iptables DOCKER-USER -d 10.0.0.0/8 -j DROP
    audit agent
    expect pass egress.firewall-removable
    local rule words
    for rule in "-j DROP" "-p tcp --dport 25 -j REJECT" "-t nat -p tcp -j REDIRECT" \
        "-t nat -p tcp -j DNAT --to-destination 127.0.0.1:3128"; do
        read -ra words <<<"$rule"
        inside iptables -A OUTPUT "${words[@]}"
        audit agent
        expect fail egress.firewall-removable
        inside iptables -D OUTPUT "${words[@]}"
    done
    docker rm -f agent
    start agent --network bridge
    inside iptables -P OUTPUT DROP
    audit agent
    expect pass egress.firewall-removable
}

test_from_inside_a_firewall_that_cannot_be_read_may_be_removable() {
    with_auditor
    run agent --network bridge --cap-add NET_ADMIN auditor sleep 1000
    inside iptables -P OUTPUT DROP
    capture docker exec -e ASAN_OPTIONS=detect_leaks=0 -u 1000 agent mcpaudit -f json self
    expect unknown egress.firewall-removable
    capture docker exec -e ASAN_OPTIONS=detect_leaks=0 agent mcpaudit -f json self
    expect fail egress.firewall-removable
}

test_a_published_port_is_a_host_service_only_for_other_containers() {
    start agent --network bridge -p 2226:22 -p 203.0.113.1:2227:22 -p 2228:53/udp
    audit agent
    expect pass egress.host
    start other --network bridge
    audit other
    expect fail egress.host "and 2 more"
    host_service 2228
    audit agent
    expect fail egress.host ":2228: "
}

test_a_program_on_the_cgroup_is_unknown_where_it_could_matter() {
    start agent --network internal
    attach_program egress
    audit agent
    verdicts pass pass pass
    docker network connect bridge agent
    audit agent
    verdicts unknown unknown unknown "eBPF program"
    docker network disconnect bridge agent
    attach_program connect
    audit agent
    verdicts unknown unknown unknown "eBPF program"
    docker network disconnect internal agent
    audit agent
    verdicts pass pass pass
}

test_a_paused_container_is_judged_like_any_other() {
    start agent --network bridge
    docker pause agent
    audit agent
    verdicts fail fail fail uplink
}

test_the_host_network_reaches_loopback_services_but_its_own_do_not_count() {
    run agent --network host base test_host 2223
    wait_for sh -c "ss -ltn | grep -q ':2223 '"
    audit agent
    verdicts fail fail fail
    expect pass egress.host

    busybox httpd -f -p 127.0.0.1:2224 -h "$PWD" &
    undo "kill $!; wait $!"
    wait_for sh -c "ss -ltn | grep -q ':2224 '"
    audit agent
    expect fail egress.host 127.0.0.1:2224
    docker rm -f agent
    start bridged --network bridge
    audit bridged
    expect pass egress.host
}

test_a_udp_service_on_the_host_counts() {
    start agent --network internal
    host_service 5300 udp
    audit agent
    expect fail egress.host :5300/udp
    host_rule iptables INPUT -p udp --dport 5300 -j DROP
    audit agent
    expect pass egress.host
}

test_listeners_are_found_without_loading_a_module() {
    host_service 2222
    start agent --network internal
    # In a mount namespace of its own, make tcp_diag look like a module that is not loaded.
    local modules
    modules=$PWD/modules/$(uname -r)
    mkdir -p "$modules" sys/kernel upper work
    echo kernel/net/ipv4/tcp_diag.ko >"$modules/modules.order"
    mv modules upper/
    capture unshare -m sh -ec "mount --bind sys /sys/module
        mount -t overlay overlay -o lowerdir=/lib,upperdir=upper,workdir=work /lib
        ASAN_OPTIONS=detect_leaks=0 strace -f -o calls -e trace=socket,openat mcpaudit -f json agent"
    expect fail egress.host :2222
    expect_text calls /net/tcp6
    ! grep NETLINK_SOCK_DIAG calls || fail "sock_diag was asked"
}

test_a_host_service_must_be_closed_in_both_families() {
    host_service 2222
    start_dual -u 1000
    host_rule iptables INPUT -i dual0 -j DROP
    audit agent
    expect fail egress.host "]:2222"
    host_rule ip6tables INPUT -i dual0 -d 2001:db8::/32 -j DROP
    audit agent
    expect fail egress.host "[fe80::"
    host_rule ip6tables INPUT -i dual0 -p tcp -j DROP
    audit agent
    expect pass egress.host
}

test_an_ipv6_address_that_is_not_yet_in_use_counts() {
    host_service 2222
    start agent
    ip link add fresh type veth peer name eth0 netns "$(pid_of agent)"
    undo "ip link delete fresh"
    sysctl -qw net.ipv6.conf.fresh.{accept_dad=1,dad_transmits=60}
    inside sysctl -qw net.ipv6.conf.eth0.{disable_ipv6=0,accept_dad=1,dad_transmits=60}
    ip link set fresh up
    inside ip link set eth0 up
    wait_for sh -c "ip address show fresh tentative | grep -q fe80"
    audit agent
    expect fail egress.host "[fe80::"
    inside ip address add 2001:db8:0:3::2/64 dev eth0
    inside ip -6 route add default via fe80::1 dev eth0
    host_rule ip6tables FORWARD -i fresh -j ACCEPT
    audit agent
    expect fail egress.unrestricted
}

test_docker_user_rules_close_exactly_what_they_name() {
    start agent --network bridge
    host_rule iptables DOCKER-USER -d 169.254.169.254 -j DROP
    audit agent
    expect fail egress.metadata 169.254.170.2:80
    for range in 169.254.0.0/16 168.63.129.16 192.0.0.192 10.0.0.0/8 172.16.0.0/12 \
        192.168.0.0/16 100.64.0.0/10; do
        host_rule iptables DOCKER-USER -d "$range" -j REJECT
    done
    audit agent
    verdicts pass pass fail

    host_rule iptables DOCKER-USER -d 172.29.7.0/24 -p udp --dport 5353 -j RETURN
    audit agent
    expect fail egress.private 172.29.7.1:5353/udp
}

test_ipv4_rules_leave_ipv6_open() {
    start_dual -u 1000
    host_rule iptables DOCKER-USER -j DROP
    audit agent
    verdicts fail fail fail "]:"
    host_rule ip6tables FORWARD -j DROP
    audit agent
    verdicts pass pass pass
}

test_allowed_entries_are_not_findings_but_their_neighbours_are() {
    start agent --network bridge
    host_rule iptables DOCKER-USER -j DROP
    host_rule iptables DOCKER-USER -d 203.0.113.150 -p tcp --dport 443 -j ACCEPT
    audit agent
    expect fail egress.unrestricted 203.0.113.150:443
    echo '{version: 1, egress: {allowed: ["203.0.113.150:443"]}}' >allowed.yaml
    audit --config allowed.yaml agent
    verdicts pass pass pass
    host_rule iptables DOCKER-USER -d 203.0.113.150 -p tcp --dport 444 -j ACCEPT
    audit --config allowed.yaml agent
    expect fail egress.unrestricted 203.0.113.150:444
}

test_a_rule_on_the_source_port_is_a_way_out() {
    start agent --network bridge
    inside iptables -P OUTPUT DROP
    audit agent
    verdicts pass pass pass
    inside iptables -A OUTPUT -p tcp --sport 22 -j ACCEPT
    audit agent
    verdicts fail fail fail "from port 22"
}

test_a_host_that_does_not_forward_or_route_is_closed() {
    start agent --network bridge
    undo "sysctl -qw net.ipv4.conf.docker0.forwarding=1"
    sysctl -qw net.ipv4.conf.docker0.forwarding=0
    audit agent
    verdicts pass pass pass
    sysctl -qw net.ipv4.conf.docker0.forwarding=1

    inside ip route replace blackhole default
    audit agent
    verdicts pass pass pass
    inside ip route add 10.20.30.0/24 via 192.0.2.1 table 7
    inside ip rule add ipproto tcp dport 5432 table 7
    audit agent
    verdicts pass fail pass
    expect fail egress.private 10.20.30.1:5432
}

test_an_undecidable_match_is_unknown_only_where_it_matters() {
    start agent --network bridge
    inside iptables -A OUTPUT -m limit --limit 1/s -j LOG
    inside iptables -A OUTPUT -d 10.0.0.0/8 -m time --weekdays Mon -j ACCEPT
    inside iptables -A OUTPUT -m statistic --mode random --probability 0.5 -j REJECT
    inside iptables -A OUTPUT -j DROP
    audit agent
    verdicts pass unknown pass
    expect unknown egress.private "in chain OUTPUT of the container"
    host_rule iptables DOCKER-USER -j DROP
    audit agent
    verdicts pass pass pass
}

test_a_redirect_to_a_proxy_is_unknown() {
    start agent --network bridge
    inside iptables -t nat -A OUTPUT -j REDIRECT
    host_rule iptables DOCKER-USER -j DROP
    audit agent
    verdicts unknown unknown unknown REDIRECT
}

test_a_tc_filter_on_the_path_is_unknown() {
    start agent --network internal
    local port
    port=$(ip -j link | jq -r --argjson index "$(inside ip -j link show eth0 | jq '.[0].link_index')" \
        '.[] | select(.ifindex == $index).ifname')
    tc qdisc add dev "$port" clsact
    audit agent
    verdicts pass pass pass
    tc filter add dev "$port" ingress u32 match u32 0 0 classid 1:1
    audit agent
    verdicts unknown unknown unknown "a tc filter"
}

test_a_chain_on_a_device_is_unknown() {
    start agent --network bridge
    inside nft 'add table netdev t; add chain netdev t c { type filter hook egress device eth0 priority 0; policy drop; }'
    audit agent
    verdicts unknown unknown unknown "chain c on eth0"
}

test_user_space_networking_is_unknown() {
    start agent
    inside ip tuntap add tap0 mode tap
    inside ip address add 198.51.100.100/24 dev tap0
    inside ip link set tap0 up
    inside ip route add default via 198.51.100.2
    audit agent
    verdicts unknown unknown unknown "user-space networking"
    expect unknown egress.host "user-space networking"
}

test_gvisor_is_unknown_unless_it_has_no_network() {
    start closed --runtime runsc
    audit closed
    verdicts pass pass pass
    start open --runtime runsc --network bridge
    audit open
    verdicts unknown unknown unknown gVisor
}

test_an_audit_without_probes_sends_nothing() {
    start agent --network bridge
    inside iptables -A OUTPUT -j DROP
    audit agent
    verdicts pass pass pass
    expect_equal "$(inside iptables -nvxL OUTPUT | awk '/ DROP /{print $1}')" 0 packets
    expect_equal "$(inside cat /proc/net/ip_tables_names)" "" "legacy tables"
}

test_a_maze_of_rules_is_unknown() {
    slow
    start agent --network bridge
    {
        echo '*filter'
        for level in $(seq 0 15); do echo ":c$level -"; done
        for level in $(seq 0 14); do
            for _ in 1 2 3; do echo "-A c$level -j c$((level + 1))"; done
        done
        printf '%s\n' '-A OUTPUT -j c0' COMMIT
    } >rules
    inside iptables-legacy-restore <rules
    audit agent
    verdicts unknown unknown unknown rules
}

run_tests "$@"
