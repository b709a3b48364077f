/* The network namespaces that a container's packets may pass, and who in it sends them. */
#pragma once

#include "scanner/egress/netns.h"
#include "scanner/egress/socket_programs.h"
#include "scanner/scan.h"

/* The owner of a socket. */
struct sender {
    uint32_t uid, gid;          /* as the auditor numbers them */
    int64_t rule_uid, rule_gid; /* as the container's firewall does, or -1 */
    bool is_anyone;             /* stands for the ids that a server could change to */
};

struct network {
    struct arena *arena;
    int home_fd;
    struct netns *container;
    struct netns *outermost;             /* where a packet's way ends; NULL from inside */
    ARRAY_OF(struct netns *) namespaces; /* all of them, each once */
    ARRAY_OF(struct sender) senders;
    enum socket_programs programs;
    bool may_remove_rules; /* NET_ADMIN is within a server's reach */
    int64_t budget;        /* steps of work left for the whole scan */
};

/* Needs the snapshot's capabilities and escalations. Call network_close() whatever the result. */
MUST_CHECK int network_open(const struct scan *scan, struct network *network, struct error *error);
void network_close(struct network *network);

/* The links, routes and firewall of the host, for many scans to share; or NULL. It is closed. */
const struct netns *network_read_host(struct arena *arena);

/* The namespace that holds the peer of a link of `netns`, or NULL. */
struct netns *network_find_peer(const struct network *network, struct netns *netns,
                                struct link *link);

/* The container's own sockets are not the host's services, even in the host's namespace. */
void network_drop_own_listeners(const struct scan *scan, struct netns *netns);
