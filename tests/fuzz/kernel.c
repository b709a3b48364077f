/* Targets for what the kernel hands back of a container's own making. */
#include "tests/fuzz/targets.h"

#include "scanner/egress/firewall.h"
#include "scanner/egress/xtables.h"
#include "scanner/mounts/mountinfo.h"
#include "scanner/seccomp/bpf.h"

#include <netinet/in.h>
#include <string.h>

#include <linux/netfilter.h>
#include <linux/rtnetlink.h>

void fuzz_mountinfo(struct arena *arena, struct span input)
{
    struct mount_table table = {0};
    struct error error;
    if (mountinfo_parse(arena, input, &table, &error) < 0)
        return;
    FOR_EACH (mount, table) {
        REQUIRE(mount->mount_point && mount->type && mount->filesystem_options);
        has_option(mount->options, "ro");
        mount_path_in(arena, table, mount);
    }
}

static unsigned always_unicast(const void *context, struct address address)
{
    (void)context;
    (void)address;
    return RTN_UNICAST;
}

/* Three bytes (which extension, its revision, its size) and then its data. No "set": the kernel
 * would be asked for that. */
static void take_extension(struct arena *arena, struct span *input, int family,
                           struct firewall_rule *rule)
{
    static const char *const names[] = {"tcp",     "udp",      "addrtype",  "connmark", "conntrack",
                                        "iprange", "mark",     "multiport", "owner",    "state",
                                        "pkttype", "CONNMARK", "CT",        "DNAT",     "MARK",
                                        "SNAT",    "NOTRACK",  "REJECT"};
    uint8_t head[3];
    take_bytes(input, head, sizeof head);
    char *data = arena_alloc(arena, head[2]);
    take_bytes(input, data, head[2]);
    const struct xt_extension extension = {
        family, names[head[0] % COUNT_OF(names)], head[1] % 4, {data, head[2]}, NULL};
    if (extension.name[0] >= 'a')
        xtables_add_match(arena, rule, extension);
    else
        xtables_add_target(arena, rule, extension);
}

static enum tristate passes(const struct firewall *firewall, int family, uint16_t port,
                            uint128 *same_until)
{
    int64_t budget = 100000;
    const struct firewall_hook hook = {NF_INET_LOCAL_OUT, false, &budget, always_unicast, NULL};
    struct packet packet = packet_new(family, IPPROTO_TCP);
    packet_set(&packet, FIELD_DESTINATION, 1);
    packet_set(&packet, FIELD_DESTINATION_PORT, port);
    packet.same_until[FIELD_DESTINATION_PORT] = same_until;
    packet_enter_namespace(&packet);
    return firewall_run(firewall, &hook, &packet).passes;
}

void check_firewall(const struct firewall *firewall, int family)
{
    uint128 last = UINT16_MAX;
    enum tristate verdict = passes(firewall, family, 443, &last);
    REQUIRE(last >= 443 && passes(firewall, family, (uint16_t)last, NULL) == verdict);
}

/* Rules of two iptables extensions each. */
void fuzz_firewall(struct arena *arena, struct span input)
{
    int family = input.size % 2 ? AF_INET6 : AF_INET;
    struct chain chain = {.name = "OUTPUT"};
    while (input.size > 0) {
        struct firewall_rule rule = {0};
        take_extension(arena, &input, family, &rule);
        take_extension(arena, &input, family, &rule);
        APPEND(arena, chain.rules, rule);
    }
    struct firewall firewall = {0};
    firewall_attach(arena, &firewall,
                    (struct base_chain){.chain = &chain, .hook = NF_INET_LOCAL_OUT});
    check_firewall(&firewall, family);
}

static bool allows(uint32_t action)
{
    return action == SECCOMP_RET_ALLOW;
}

/* The call that a search finds is allowed when it is given whole. */
void fuzz_bpf(struct arena *arena, struct span input)
{
    const struct bpf_filter filter = {(const void *)arena_copy(arena, input.data, input.size),
                                      input.size / sizeof(struct sock_filter)};
    struct partial_call call = {0};
    if (bpf_search(filter, allows, &call) != YES)
        return;
    memset(&call.fixed, 0xff, sizeof call.fixed);
    REQUIRE(bpf_search(filter, allows, &call) == YES);
}
