#include "hardening/egress/ruleset.h"

#include "formats/json_values.h"
#include "scanner/egress/destinations.h"
#include "scanner/egress/resolvers.h"

#include <ifaddrs.h>
#include <netinet/in.h>
#include <stdlib.h>

enum { MOST_ENTRIES = 1000 };

/* A broadcast or a multicast reaches the UDP services of the host and of neighbours. */
static const char local_ranges[] = "169.254.0.0/16 224.0.0.0/4 255.255.255.255 fe80::/10 ff00::/8";

json_t *egress_order_to_json(const struct egress_order *order)
{
    return must_have(json_pack(
        "{ss so so so}", "backend", order->backend, "closed", json_text_array(order->closed),
        "excepted", json_text_array(order->excepted), "allowed", json_text_array(order->allowed)));
}

const struct egress_order *egress_order_from_json(struct arena *arena, const json_t *object)
{
    struct egress_order *order = arena_alloc(arena, sizeof *order);
    *order = (struct egress_order){
        json_copy_text(arena, object, "backend"), json_copy_strings(arena, object, "closed"),
        json_copy_strings(arena, object, "excepted"), json_copy_strings(arena, object, "allowed")};
    json_auto_t *again = order->backend ? egress_order_to_json(order) : NULL;
    return json_equal(again, object) && text_matches(order->backend, "nftables iptables") ? order
                                                                                          : NULL;
}

struct draft {
    struct endpoints to;
    bool open;
    const char *why;
};

struct drafts {
    struct draft *items;
    size_t count;
};

static const char *network_of(struct arena *arena, const struct draft *rule)
{
    const char *first =
        address_format(arena, (struct address){rule->to.family, rule->to.addresses.first}, 0);
    uint128 hosts = rule->to.addresses.last - rule->to.addresses.first;
    if (hosts == 0)
        return first;
    size_t length = 8 * address_size(rule->to.family);
    for (; hosts != 0; hosts >>= 1)
        length--;
    return arena_printf(arena, "%s/%zu", first, length);
}

static unsigned port_of(const struct draft *rule)
{
    return rule->to.ports.first == rule->to.ports.last ? (unsigned)rule->to.ports.first : 0;
}

static void add_network(struct arena *arena, struct drafts *rules, int family,
                        struct interval addresses, const char *why)
{
    APPEND(arena, *rules, {{family, addresses, ALL_PORTS}, false, why});
}

static void add_built_in(struct arena *arena, struct drafts *rules, const char *category)
{
    struct endpoints_list list = built_in_endpoints(arena, category);
    FOR_EACH (endpoints, list)
        add_network(arena, rules, endpoints->family, endpoints->addresses, category);
}

static int add_host(struct arena *arena, struct drafts *rules, struct error *error)
{
    struct ifaddrs *all = NULL;
    if (getifaddrs(&all) < 0)
        return error_errno(error, "cannot list this machine's addresses");
    for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
        const void *socket = each->ifa_addr;
        int family = socket ? each->ifa_addr->sa_family : AF_UNSPEC;
        struct address own = {0};
        if (family == AF_INET)
            own = address_from_bytes(family, &((const struct sockaddr_in *)socket)->sin_addr);
        else if (family == AF_INET6)
            own = address_from_bytes(family, &((const struct sockaddr_in6 *)socket)->sin6_addr);
        if (own.family && !address_is_loopback(own) && !address_needs_scope(own))
            add_network(arena, rules, family, (struct interval){own.value, own.value}, "the host");
    }
    freeifaddrs(all);
    return 0;
}

static void add_subnet(struct arena *arena, struct drafts *rules, const char *address,
                       const json_t *prefix)
{
    struct endpoints own;
    struct error ignored;
    json_int_t length = json_integer_value(prefix);
    if (!address || endpoints_parse(address, &own, &ignored) < 0 || length <= 0 ||
        (size_t)length > 8 * address_size(own.family))
        return;
    add_network(arena, rules, own.family,
                address_network((struct address){own.family, own.addresses.first}, (size_t)length),
                "neighbours");
}

static void add_neighbours(struct arena *arena, struct drafts *rules, const json_t *inspect)
{
    const char *name = NULL;
    json_t *network = NULL;
    json_object_foreach (json_at(inspect, "NetworkSettings.Networks"), name, network) {
        add_subnet(arena, rules, json_text_at(network, "IPAddress"),
                   json_at(network, "IPPrefixLen"));
        add_subnet(arena, rules, json_text_at(network, "GlobalIPv6Address"),
                   json_at(network, "GlobalIPv6PrefixLen"));
    }
}

#define RETURN_IF_UNEQUAL(a, b)                                                                    \
    if ((a) != (b))                                                                                \
    return (a) < (b) ? -1 : 1

/* Of two rules for one network, that for a single port is the narrower; then the open one wins. */
static int compare_rules(const void *left, const void *right)
{
    const struct draft *a = left;
    const struct draft *b = right;
    RETURN_IF_UNEQUAL(a->to.family, b->to.family);
    RETURN_IF_UNEQUAL(a->to.addresses.last - a->to.addresses.first,
                      b->to.addresses.last - b->to.addresses.first);
    RETURN_IF_UNEQUAL(a->to.addresses.first, b->to.addresses.first);
    RETURN_IF_UNEQUAL(port_of(b), port_of(a));
    RETURN_IF_UNEQUAL(b->open, a->open);
    return 0;
}

static struct egress_rules finish(struct arena *arena, struct drafts drafts)
{
    struct egress_rules rules = {0};
    qsort(drafts.items, drafts.count, sizeof *drafts.items, compare_rules);
    FOR_EACH (draft, drafts)
        if (draft == drafts.items || compare_rules(draft - 1, draft) != 0)
            APPEND(arena, rules,
                   {draft->to.family, network_of(arena, draft), port_of(draft), draft->open,
                    draft->why});
    return rules;
}

int egress_rules_make(struct arena *arena, const struct egress_order *order, const json_t *inspect,
                      struct egress_rules *rules, struct error *error)
{
    const char *the_rest = order->allowed.count > 0 ? "0.0.0.0/0 ::/0" : "";
    const struct {
        struct strings entries;
        bool open;
        const char *why;
    } lists[] = {
        {resolvers_of(arena, inspect), true, "DNS"},
        {order->excepted, true, "an exception"},
        {order->allowed, true, "allowed"},
        {order->closed, false, "in the settings"},
        {text_split(arena, span_of(local_ranges), " "), false, "the local link"},
        {text_split(arena, span_of(the_rest), " "), false, "not allowed"},
    };
    struct drafts drafts = {0};
    FOR_EACH_IN_TABLE (list, lists)
        FOR_EACH (entry, list->entries) {
            struct endpoints to;
            if (endpoints_parse(*entry, &to, error) < 0)
                return error_wrap(error, "'%.64s'", *entry);
            if (list->entries.count > MOST_ENTRIES)
                return error_set(error, "a list has more than %d entries", MOST_ENTRIES);
            APPEND(arena, drafts, {to, list->open, list->why});
        }
    add_built_in(arena, &drafts, "metadata");
    add_built_in(arena, &drafts, "private");
    add_neighbours(arena, &drafts, inspect);
    if (add_host(arena, &drafts, error) < 0)
        return -1;
    *rules = finish(arena, drafts);
    return 0;
}
