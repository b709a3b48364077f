/* Puts a firewall into a container's own network namespace, with this machine's nft or iptables.
 * Nothing runs in the container, and the rules end with the namespace: they cannot come to hit
 * another container, as rules on the host do once an address is used again. */
#pragma once

#include "engine/container.h"
#include "hardening/egress/ruleset.h"

/* "nftables", unless this machine has only iptables. */
const char *egress_default_backend(void);

/* An error, with the reason, where the rules would hit others or hold nothing back. */
MUST_CHECK int egress_check_possible(const struct container *container, struct error *error);

/* In place of any earlier rules of that backend. */
MUST_CHECK int egress_enforce(const struct container *container, const struct egress_order *order,
                              struct error *error);

/* That there are none is no error. */
MUST_CHECK int egress_lift(const struct container *container, const char *backend,
                           struct error *error);
