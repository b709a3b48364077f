/* Reads the tables of legacy iptables and ip6tables, which nftables does not show. */
#pragma once

#include "scanner/egress/firewall.h"
#include "scanner/egress/ipset.h"

/* Of the caller's network namespace. Only tables that exist there are asked for, since asking for
 * another would load its module and create it. */
MUST_CHECK int iptables_read(struct arena *arena, int family, struct firewall *firewall,
                             struct error *error);

/* One table as the kernel gives it, which vouches for its sizes and offsets. */
struct legacy_table {
    int family;
    const struct ipt_getinfo *info;
    const void *entries;
};

MUST_CHECK int iptables_add_table(struct arena *arena, const struct legacy_table *given,
                                  struct ipsets *ipsets, struct firewall *firewall,
                                  struct error *error);
