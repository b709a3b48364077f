/* A name for each result that stays the same from run to run, for baselines and code scanning. */
#pragma once

#include "rules/origin.h"

void results_add_fingerprints(struct arena *arena, const struct snapshot *snapshot,
                              struct results results);

/* For a result that has no `identity`, as those of a running container have not. */
const char *result_fingerprint(struct arena *arena, const char *target,
                               const struct result *result);

/* What the targets that have the same fingerprints are called. The last three may be NULL. */
const char *target_key(struct arena *arena, const struct origin *origin, const char *pod_namespace,
                       const char *workload, const char *container_name);
