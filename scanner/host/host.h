/* What one look at the whole machine found. It is made once, and every container's scan reads it. */
#pragma once

#include "scanner/process.h"

#include <jansson.h>

/* One process in the pass over /proc. Its pid may since have been given to another. */
struct host_process {
    int pid, parent;
    uint64_t started;                   /* in clock ticks since boot */
    uint64_t namespaces[NS_KIND_COUNT]; /* 0 without the right to see them */
};

struct host_container {
    const char *name;
    const char *id;   /* the engine's; NULL if no engine owns up to it */
    int pid;          /* of its first process, or 0 */
    uint64_t started; /* that process's, which tells it from a later one with its pid */

    const char *engine;              /* docker, podman, containerd, cri-o, or NULL */
    const struct endpoint *endpoint; /* where to ask for its description, or NULL */
    const char *bundle;              /* the path of its OCI config.json, or NULL */
    struct strings labels;           /* KEY=VALUE */
    bool is_pause;                   /* it only holds a pod's namespaces open */
};

struct host {
    ARRAY_OF(struct host_process) processes;    /* by pid */
    ARRAY_OF(struct host_container) containers; /* all, whatever the filters select */
    struct strings problems;                    /* why some may be missing */
    struct netns *network;                      /* the host's own, read already; or NULL */
};

/* Opens the container's first process. Fails with ESRCH if that has ended, even if another has its
 * pid by now. */
MUST_CHECK int host_open_first(struct arena *arena, const struct host_container *container,
                               struct process *process, struct error *error);
