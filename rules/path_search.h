/* Finds a target's exposure paths and its graph of access. Only a running container has them. */
#pragma once

#include "rules/compiled.h"
#include "rules/paths.h"

enum { MAX_PATHS = 12, MAX_EDGES = 300 };

/* Both are for the snapshot that `compiled` has just judged. Neither can fail an audit. `results`
 * must have their waivers. */
struct exposure_paths paths_find(struct arena *arena, struct compiled_rules *compiled,
                                 struct results results);
struct access_graph graph_find(struct arena *arena, struct compiled_rules *compiled);
