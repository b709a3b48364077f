/* The one pass over /proc that serves the scans of all containers. It only says where to look: a
 * scan pins each process and reads it afresh, so a pid that has changed hands does no harm. */
#pragma once

#include "scanner/process.h"

struct census_entry {
    int pid, parent;
    uint64_t namespaces[NS_KIND_COUNT]; /* 0 without the right to see them */
    uint64_t family; /* its outermost PID namespace beneath ours; or ours; or 0 if not known */
    char name[16];
};

struct census {
    ARRAY_OF(struct census_entry) entries; /* by pid */
    struct census_entry own;
    int last_pid; /* that the kernel had given out, or 0 */
};

MUST_CHECK int census_take(struct arena *arena, struct census *census, struct error *error);

/* Adds the processes that have started since, at the cost of those alone. */
MUST_CHECK int census_update(struct arena *arena, struct census *census, struct error *error);

const struct census_entry *census_find(const struct census *census, int pid);

/* Whether the name of any process matches one of the patterns. */
bool census_has(const struct census *census, const char *patterns);

/* Every process that may be in sight of `anchor`, or share a namespace with it that is not the
 * host's. */
struct pids census_around(struct arena *arena, const struct census *census,
                          const struct process *anchor);
