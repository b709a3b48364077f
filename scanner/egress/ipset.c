#include "scanner/egress/ipset.h"

#include "base/file.h"

#include <netinet/in.h>

#include <linux/netfilter/ipset/ip_set.h>
#include <linux/netfilter/nfnetlink.h>

enum { SET_LIMIT = 256, ELEMENT_LIMIT = 100000 };

static const struct nlattr *attribute_of(const struct nlmsghdr *message, int type)
{
    return netlink_attribute(message, sizeof(struct nfgenmsg), type);
}

static bool list_set(struct arena *arena, uint16_t index, struct netlink_answer *answer)
{
    struct ip_set_req_get_set named = {IP_SET_OP_GET_BYINDEX, IPSET_PROTOCOL_MIN, {.index = index}};
    AUTO_CLOSE int inet = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (getsockopt(inet, SOL_IP, SO_IP_SET, &named, &(socklen_t){sizeof named}) < 0 ||
        named.set.name[0] == '\0')
        return false;

    struct netlink_request request;
    struct error ignored;
    const struct nfgenmsg fixed = {.nfgen_family = AF_INET, .version = NFNETLINK_V0};
    struct nlmsghdr *question = netlink_start(&request, NFNL_SUBSYS_IPSET << 8 | IPSET_CMD_LIST,
                                              NLM_F_DUMP, &fixed, sizeof fixed);
    mnl_attr_put_u8(question, IPSET_ATTR_PROTOCOL, IPSET_PROTOCOL_MIN);
    mnl_attr_put_strz(question, IPSET_ATTR_SETNAME, named.set.name);
    AUTO_CLOSE int netlink = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_NETFILTER);
    return netlink_ask(arena, netlink, question, answer, &ignored) == 0;
}

static bool is_plain(const struct nlmsghdr *heading)
{
    const char *type = netlink_text(attribute_of(heading, IPSET_ATTR_TYPENAME));
    const struct nlattr *options = attribute_of(heading, IPSET_ATTR_DATA);
    /* IPSET_ATTR_BITMASK, since Linux 6.2, follows IPSET_ATTR_MARKMASK. */
    return (text_equal(type, "hash:ip") || text_equal(type, "hash:net")) &&
           !netlink_nested(options, IPSET_ATTR_NETMASK) &&
           !netlink_nested(options, IPSET_ATTR_MARKMASK + 1);
}

static bool add_elements(struct arena *arena, struct ipset *set, int family,
                         const struct nlattr *list)
{
    const char *end = (const char *)list + list->nla_len;
    for (const struct nlattr *element = mnl_attr_get_payload(list);
         mnl_attr_ok(element, (int)(end - (const char *)element));
         element = mnl_attr_next(element)) {
        /* The only flag of these types is "nomatch", which cuts a hole in a wider element. */
        if (netlink_nested(element, IPSET_ATTR_CADT_FLAGS) || set->addresses.count == ELEMENT_LIMIT)
            return false;
        int type = family == AF_INET ? IPSET_ATTR_IPADDR_IPV4 : IPSET_ATTR_IPADDR_IPV6;
        struct address address =
            netlink_address(netlink_nested(netlink_nested(element, IPSET_ATTR_IP), type), family);
        int64_t length = netlink_number(netlink_nested(element, IPSET_ATTR_CIDR), 128);
        if (address.family != 0)
            APPEND(arena, set->addresses, address_network(address, (size_t)length));
    }
    return true;
}

struct ipset ipset_from_listing(struct arena *arena, int family, struct netlink_answer listing)
{
    struct ipset set = {.understood = listing.count > 0 && is_plain(listing.items[0])};
    FOR_EACH (message, listing) {
        const struct nlattr *list = attribute_of(*message, IPSET_ATTR_ADT);
        set.understood = set.understood && (!list || add_elements(arena, &set, family, list));
    }
    return set;
}

struct ipset ipset_read(struct arena *arena, struct ipsets *sets, int family, uint16_t index)
{
    FOR_EACH (known, *sets)
        if (known->index == index)
            return *known;
    struct ipset set = {.index = index};
    if (sets->count == SET_LIMIT)
        return set;

    CLEANUP(arena_free) struct arena scratch = {0};
    struct netlink_answer answer = {0};
    if (list_set(&scratch, index, &answer))
        set = ipset_from_listing(arena, family, answer);
    set.index = index;
    APPEND(arena, *sets, set);
    return set;
}
