#include "hardening/fix/kubernetes/ranges.h"

#include "base/buffer.h"
#include "scanner/egress/destinations.h"

#define LINK_LOCAL "169.254.0.0/16 fe80::/10"

static struct endpoints_list closed_networks(struct arena *arena)
{
    struct endpoints_list all = built_in_endpoints(arena, "private");
    struct strings local = text_split(arena, span_of(LINK_LOCAL), " ");
    FOR_EACH (text, local) {
        struct endpoints network;
        struct error ignored;
        if (endpoints_parse(*text, &network, &ignored) == 0)
            APPEND(arena, all, network);
    }
    struct endpoints_list metadata = built_in_endpoints(arena, "metadata");
    FOR_EACH (service, metadata)
        APPEND(arena, all, *service);
    return all;
}

static bool is_within_earlier(struct endpoints_list all, const struct endpoints *network)
{
    for (const struct endpoints *earlier = all.items; earlier < network; earlier++)
        if (earlier->family == network->family &&
            interval_contains(earlier->addresses, network->addresses.first) &&
            interval_contains(earlier->addresses, network->addresses.last))
            return true;
    return false;
}

const char *open_block(struct arena *arena, int family)
{
    struct endpoints_list closed = closed_networks(arena);
    CLEANUP(buffer_free) struct buffer list = {0};
    FOR_EACH (network, closed) {
        if (network->family != family || is_within_earlier(closed, network))
            continue;
        size_t length = 8 * address_size(family);
        for (uint128 hosts = network->addresses.last - network->addresses.first; hosts; hosts >>= 1)
            length--;
        buffer_printf(&list, "'%s/%zu',",
                      address_format(arena, (struct address){family, network->addresses.first}, 0),
                      length);
    }
    return arena_printf(arena, "{ipBlock: {cidr: '%s', except: [%s]}}",
                        family == AF_INET ? "0.0.0.0/0" : "::/0", buffer_text(&list));
}
