/* One network namespace: its interfaces, addresses and routes, and on demand its firewall and
 * listening sockets. Everything is asked of the kernel; nothing is sent or changed. */
#pragma once

#include "scanner/egress/firewall.h"

struct link {
    int index;
    const char *name;
    const char *kind; /* "veth", "bridge", "tun", ...; NULL for hardware and loopback */
    unsigned flags;   /* IFF_* */
    int master;       /* the index of its bridge, or 0 */
    int peer;         /* the index of a veth's other end or a macvlan's parent, or 0 */
    int peer_netns;   /* the id that this namespace has for the peer's, or -1 */
    bool has_xdp;
    bool bridge_calls[2]; /* a bridge's own switches for iptables and ip6tables */

    /* Read on first use. */
    const struct netns *peer_in;
    enum tristate forwards[2]; /* IPv4, IPv6 */
    bool programs_known[2];
    const char *programs[2]; /* see link_program() */
};

struct link_address {
    struct address address;
    int link;
};

/* Destinations that one route covers. */
struct route_range {
    int family;
    struct interval addresses;
    unsigned type; /* RTN_* */
    bool in_local_table;
};

/* A range of a field that a policy routing rule selects by. */
struct route_selector {
    int family;
    enum field field;
    struct interval interval;
};

struct listener {
    struct address address; /* value 0 for all addresses */
    uint64_t inode;
    int protocol;
    uint16_t port;
    bool ipv6_only; /* false where that is not known */
};

struct netns {
    struct arena *arena;
    const char *name; /* "the container", "the host" */
    bool is_host;
    uint64_t id;
    int fd;      /* -1 for the auditor's own namespace when that cannot be opened */
    int home_fd; /* the auditor's own, to return to; -1 if this is it */
    int route_socket;

    /* Read by netns_load(). */
    bool loaded;
    const char *unreadable;
    ARRAY_OF(struct link) links;
    ARRAY_OF(struct link_address) addresses;
    ARRAY_OF(struct route_range) routes;
    ARRAY_OF(struct route_selector) selectors;
    bool routes_by_mark, has_blackhole;

    /* Read on first use. */
    struct netns_filter {
        bool loaded;
        const char *unreadable;
        struct firewall firewall;
        bool sees_bridged; /* br_netfilter shows bridged frames to the IP hooks */
    } filters[2];
    bool listeners_loaded;
    const char *listeners_unreadable;
    ARRAY_OF(struct listener) listeners;
};

/* Runs `work` with the calling thread inside the namespace. Sockets and /proc files that it opens
 * stay tied to that namespace. */
MUST_CHECK int netns_visit(struct netns *netns, int (*work)(void *context, struct error *error),
                           void *context, struct error *error);

/* False, with the reason in `unreadable`, on this and every later call if it fails. */
bool netns_load(struct netns *netns);

/* In place of netns_load(), from an earlier reading of the same namespace. The arrays are shared,
 * and are written to: this is for a child of the process that read them. */
void netns_copy_reading(struct netns *netns, const struct netns *earlier);

void netns_close(struct netns *netns);

const struct netns_filter *netns_filter(struct netns *netns, int family);
