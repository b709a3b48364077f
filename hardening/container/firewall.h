/* The egress firewall in a container's undo record. It ends with the network namespace, so whoever
 * starts the container has to put it back. */
#pragma once

#include "hardening/container/journal.h"

/* The rules that the record has for the container with that id, or for one that it replaced. NULL
 * if there are none. */
const struct egress_order *firewall_of(const struct journal *journal, const char *id);

/* Puts those in force. It is no error if there are none, or if the container does not run. */
MUST_CHECK int firewall_renew(const struct journal *journal, const struct endpoint *engine,
                              const char *id, struct error *error);

/* Takes back the latest change, which is a firewall, and leaves it in the journal. */
MUST_CHECK int firewall_take_back(const struct journal *journal, struct error *error);

/* Renews the rules at each start of the container with that name, also if it is made anew. Returns
 * only with an error. */
MUST_CHECK int firewall_watch(const char *name, void (*say)(const char *text), struct error *error);

/* A systemd unit that runs the watch. */
const char *firewall_unit(struct arena *arena, const char *name, struct error *error);

/* That the rules are lost at a restart, and how to keep them. */
const char *firewall_advice(struct arena *arena, const char *name);
