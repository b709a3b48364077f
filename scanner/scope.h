/* Finds the container that a target names: its processes, its root and its runtime. Where the
 * kernel's view cannot be had, one process made from the engine's config stands in for them. */
#pragma once

#include "scanner/scan.h"

/* From the description that the engine at `socket`, which may be NULL, gave. */
MUST_CHECK int scope_from_engine(struct scan *scan, json_t *inspect, const char *socket,
                                 struct error *error);

/* From scan->listed, with no engine to ask. */
MUST_CHECK int scope_from_listing(struct scan *scan, struct error *error);

MUST_CHECK int scope_from_pid(struct scan *scan, int pid, struct error *error);

MUST_CHECK int scope_from_inside(struct scan *scan, int auditor_pid, struct error *error);
