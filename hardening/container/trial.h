/* Whether a new container does all that the original did. */
#pragma once

#include "hardening/egress/ruleset.h"
#include "hardening/verify/verify.h"

/* What worked in the original. */
struct baseline {
    const struct checklist *checklist;
    json_t *report;
    bool healthy;                        /* it has a health check, and that passed */
    struct strings residents;            /* hardening/container/residents.h */
    int64_t wait_ms;                     /* for those */
    const struct egress_order *firewall; /* that it worked under, or NULL */
};

struct container_trial {
    int64_t patience_ms; /* for the health check and the residents; 0 for the baseline's own */

    int64_t ready_ms; /* how long that took */
    struct regressions regressions;
};

/* The health check and the checklist, in a container that runs. */
MUST_CHECK int trial_check(struct arena *arena, const struct baseline *baseline,
                           const struct container *container, struct container_trial *trial,
                           struct error *error);

/* Starts `container`, runs the health check and the checklist, and sees that it is still up. An
 * error means that the question could not be put. */
MUST_CHECK int trial_run(struct arena *arena, const struct baseline *baseline,
                         struct container *container, struct container_trial *trial,
                         struct error *error);

/* `summary`, and the servers of the report that failed or were not started. */
const char *with_unproven_servers(struct arena *arena, const char *summary, const json_t *report);
