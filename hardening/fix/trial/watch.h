/* What works in a unit, and what no longer does. */
#pragma once

#include "hardening/fix/trial/stand.h"
#include "hardening/verify/verify.h"

struct sighting {
    struct unit unit;
    const char *down; /* why nothing can be learnt from it, or NULL */
    bool finished;    /* it ended with status 0 */
    bool healthy;
    const char *unhealthy; /* how its health check failed, or NULL */
    int64_t ready_ms;
    struct strings processes; /* the names of those that stayed */
    capability_set capabilities;

    struct strings configs; /* the text of each MCP config in it */
    const char *policy_problem;
    const char *report; /* of verify_run(), as text; NULL if there was nothing to run it in */
};

struct sightings {
    struct sighting *items;
    size_t count;
};

struct watch {
    struct testbed *testbed;
    const char *policy;               /* a path in the replica, or NULL */
    const struct sightings *baseline; /* NULL for the original itself */
};

MUST_CHECK int watch_units(const struct watch *watch, struct units units, struct sightings *seen,
                           struct error *error);

struct regressions sightings_compare(struct arena *arena, struct sightings before,
                                     struct sightings after);

bool sighting_has_working_server(const struct sighting *sighting);

/* `summary`, and the servers that did not work in it. */
const char *sighting_qualify(struct arena *arena, const struct sighting *sighting,
                             const char *summary);

/* What was checked, and what fails already. */
const char *sighting_describe(struct arena *arena, const struct sighting *sighting);
