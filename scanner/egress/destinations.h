/* What the scan asks about (metadata endpoints, private ranges, the internet and the host's
 * services) and the answer for each, found without sending anything. */
#pragma once

#include "scanner/egress/sweep.h"

struct destination {
    const char *category; /* "metadata", "private", "internet" or "host" */
    const char *name;
    struct witness witness;
    bool may_probe;
};

struct destinations {
    struct destination *items;
    size_t count;
};

MUST_CHECK int destinations_judge(const struct scan *scan, struct network *network,
                                  struct destinations *destinations, struct error *error);

/* By the built-in lists: "metadata", "private" or "internet". */
bool address_is_in_category(struct address address, const char *category);

struct endpoints_list built_in_endpoints(struct arena *arena, const char *category);
