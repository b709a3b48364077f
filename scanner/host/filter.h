/* Which of a host's containers are audited. Each kind of condition that is given must hold. */
#pragma once

#include "base/text.h"
#include "base/tristate.h"

#include <jansson.h>

struct host_filter {
    struct strings names;  /* patterns, of which one must match */
    struct strings labels; /* KEY or KEY=VALUE, all of which it must have */
    bool agents;           /* decided after the scan */
    const char *helper;    /* the id of the container that does the scan, or NULL */
};

/* A label that is not in `labels` is taken to be missing only if they are `complete`. */
enum tristate filter_selects(const struct host_filter *filter, const char *name,
                             const json_t *labels, bool complete);
