/* An egress firewall for one container: what was asked for, the rules that follow from it where the
 * container is now, and those as nft and iptables-restore read them. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <jansson.h>
#include <sys/socket.h>

#define EGRESS_TABLE "mcpaudit_egress"
#define EGRESS_CHAIN "MCPAUDIT-EGRESS"

/* Entries are ADDRESS[/PREFIX][:PORT]. */
struct egress_order {
    const char *backend;     /* "nftables" or "iptables" */
    struct strings closed;   /* besides what always is */
    struct strings excepted; /* stay open */
    struct strings allowed;  /* stay open; if there are any, all else is closed */
};

json_t *egress_order_to_json(const struct egress_order *order);

/* NULL if `object` is no order. */
const struct egress_order *egress_order_from_json(struct arena *arena, const json_t *object);

struct egress_rule {
    int family;
    const char *network; /* "192.0.2.0/24" */
    unsigned port;       /* 0 for all ports and protocols */
    bool open;
    const char *why;
};

/* The first that matches decides. They are sorted so that the narrower one does. */
struct egress_rules {
    struct egress_rule *items;
    size_t count;
};

/* For the container that `inspect` describes, on this machine. */
MUST_CHECK int egress_rules_make(struct arena *arena, const struct egress_order *order,
                                 const json_t *inspect, struct egress_rules *rules,
                                 struct error *error);

/* One transaction, which replaces any earlier rules. With NULL it only removes those. */
const char *egress_as_nftables(struct arena *arena, const struct egress_rules *rules);

/* The same for one family. `hooked` says whether OUTPUT jumps to the chain already. */
const char *egress_as_iptables(struct arena *arena, const struct egress_rules *rules, int family,
                               bool hooked);
