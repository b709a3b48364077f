/* The TCP and UDP services that listen in a network namespace. */
#pragma once

#include "scanner/egress/netns.h"

/* Fills netns->listeners, TCP first. False, with `listeners_unreadable`, if that fails. */
bool listeners_load(struct netns *netns);

/* One line of /proc/net/tcp or the like. `state` is a TCP_* value. */
MUST_CHECK bool listener_parse(const char *line, int family, struct listener *listener,
                               uint64_t *state);

/* Whether it would take a packet for that address. */
bool listener_takes(const struct listener *listener, struct address address);
