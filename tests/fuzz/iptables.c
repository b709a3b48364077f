/* The target for a table of legacy iptables, and for an ipset that its rules may name.
 *
 * The kernel vouches for sizes and offsets, so those are made here. The input is the size and the
 * attributes of the set's listing, then the chains' starts, and then for each rule its kind, its
 * verdict and the raw fields that it matches. */
#include "tests/fuzz/targets.h"

#include "scanner/egress/iptables.h"

#include <netinet/in.h>
#include <stdio.h>

#include <linux/netfilter/nfnetlink.h>
#include <linux/netfilter/xt_set.h>
#include <linux/netfilter_ipv4/ip_tables.h>
#include <linux/netfilter_ipv6/ip6_tables.h>

enum { MAX_RULES = 64 };
enum { IS_HEADING = 1, IS_JUMP = 2, NAMES_THE_SET = 4 };

struct set_match {
    _Alignas(uint64_t) char header[sizeof(struct xt_entry_match)];
    struct xt_set_info_match_v4 data;
};

/* What follows an entry of either family. A heading's target is the largest. */
struct extensions {
    struct set_match match;
    _Alignas(uint64_t) char target[XT_ALIGN(sizeof(struct xt_error_target))];
};

static uint8_t take_byte(struct span *input)
{
    uint8_t byte = 0;
    take_bytes(input, &byte, 1);
    return byte;
}

static struct ipset take_set(struct arena *arena, struct span *input, int family)
{
    size_t size = take_byte(input);
    struct nlmsghdr *message = mnl_nlmsg_put_header(arena_alloc(arena, KIB));
    mnl_nlmsg_put_extra_header(message, sizeof(struct nfgenmsg));
    take_bytes(input, mnl_nlmsg_put_extra_header(message, size), size);
    struct netlink_answer listing = {0};
    APPEND(arena, listing, message);
    return ipset_from_listing(arena, family, listing);
}

static void take_extensions(struct span *input, size_t rule_size, struct extensions *extensions)
{
    uint8_t kind = take_byte(input);
    int verdict = take_byte(input);
    struct xt_entry_match *match = (void *)&extensions->match;
    match->u.match_size = sizeof extensions->match;
    match->u.user.revision = kind & NAMES_THE_SET ? 4 : 0;
    snprintf(match->u.user.name, sizeof match->u.user.name, "%s",
             kind & NAMES_THE_SET ? "set" : "comment");
    extensions->match.data.match_set.flags = (uint8_t)(kind >> 3);

    struct xt_standard_target *target = (void *)extensions->target;
    target->target.u.target_size = sizeof extensions->target;
    target->verdict = kind & IS_JUMP ? verdict * (int)rule_size : -verdict - 1;
    if (kind & IS_HEADING)
        snprintf(target->target.u.user.name, sizeof target->target.u.user.name, XT_ERROR_TARGET);
}

static size_t head_size(int family)
{
    return family == AF_INET ? sizeof(struct ipt_entry) : sizeof(struct ip6t_entry);
}

static void take_rule(struct span *input, int family, char *rule, size_t size)
{
    take_extensions(input, size, (void *)(rule + head_size(family)));
    uint16_t target_offset = (uint16_t)(head_size(family) + offsetof(struct extensions, target));
    if (family == AF_INET) {
        struct ipt_entry *entry = (void *)rule;
        take_bytes(input, &entry->ip, sizeof entry->ip);
        entry->target_offset = target_offset;
        entry->next_offset = (uint16_t)size;
    } else {
        struct ip6t_entry *entry = (void *)rule;
        take_bytes(input, &entry->ipv6, sizeof entry->ipv6);
        entry->target_offset = target_offset;
        entry->next_offset = (uint16_t)size;
    }
}

void fuzz_iptables(struct arena *arena, struct span input)
{
    int family = input.size % 2 ? AF_INET6 : AF_INET;
    size_t rule_size = head_size(family) + sizeof(struct extensions);
    struct ipsets sets = {0};
    APPEND(arena, sets, take_set(arena, &input, family));

    struct ipt_getinfo info = {.name = "filter", .valid_hooks = take_byte(&input)};
    for (size_t hook = 0; hook < NF_INET_NUMHOOKS; hook++) {
        info.hook_entry[hook] = (unsigned)(take_byte(&input) * rule_size);
        info.underflow[hook] = (unsigned)(take_byte(&input) * rule_size);
    }
    char *entries = arena_alloc(arena, MAX_RULES * rule_size);
    for (; input.size > 0 && info.size < MAX_RULES * rule_size; info.size += (unsigned)rule_size)
        take_rule(&input, family, entries + info.size, rule_size);

    struct firewall firewall = {0};
    struct error error;
    if (iptables_add_table(arena, &(struct legacy_table){family, &info, entries}, &sets, &firewall,
                           &error) == 0)
        check_firewall(&firewall, family);
}
