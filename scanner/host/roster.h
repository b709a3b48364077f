/* The one pass over /proc that serves the scans of all containers. It only says where to look: a
 * scan pins each process and reads it afresh, so a pid that has changed hands does no harm. */
#pragma once

#include "scanner/process.h"

struct roster_entry {
    int pid, parent;
    uint64_t namespaces[NS_KIND_COUNT]; /* 0 without the right to see them */
    uint64_t family; /* its outermost PID namespace beneath ours; or ours; or 0 if not known */
    char name[16];
};

struct roster {
    ARRAY_OF(struct roster_entry) entries; /* by pid */
    struct roster_entry own;
    int last_pid; /* that the kernel had given out, or 0 */
};

MUST_CHECK int roster_take(struct arena *arena, struct roster *roster, struct error *error);

/* Adds the processes that have started since, at the cost of those alone. */
MUST_CHECK int roster_update(struct arena *arena, struct roster *roster, struct error *error);

const struct roster_entry *roster_find(const struct roster *roster, int pid);

/* Whether the name of any process matches one of the patterns. */
bool roster_has(const struct roster *roster, const char *patterns);

/* Every process that may be in sight of `anchor`, or share a namespace with it that is not the
 * host's. */
struct pids roster_around(struct arena *arena, const struct roster *roster,
                          const struct process *anchor);
