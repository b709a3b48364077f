/* The addresses in an ipset, for iptables' `-m set`. */
#pragma once

#include "base/address.h"
#include "scanner/egress/netlink.h"

struct ipset {
    uint16_t index;
    bool understood; /* a plain hash:ip or hash:net that could be read */
    ARRAY_OF(struct interval) addresses;
};

/* The sets that have been read so far, for one family. Start with {0}. */
struct ipsets {
    struct ipset *items;
    size_t count;
};

/* Of the caller's network namespace. A set of the other family is empty. */
struct ipset ipset_read(struct arena *arena, struct ipsets *sets, int family, uint16_t index);

/* From the kernel's answer to IPSET_CMD_LIST. */
struct ipset ipset_from_listing(struct arena *arena, int family, struct netlink_answer listing);
