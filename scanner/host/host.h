/* What one look at the whole machine found. It is made once, and each container's scan reads it. */
#pragma once

#include "scanner/host/filter.h"
#include "scanner/host/placement.h"
#include "scanner/host/roster.h"
#include "scanner/mounts/mountinfo.h"

struct host_container {
    const char *name;
    const char *id;   /* the engine's; NULL if no engine owns up to it */
    int pid;          /* of its first process, or 0 */
    uint64_t started; /* that process's, which tells it from a later one with its pid */

    const char *engine;              /* docker, podman, containerd, cri-o, or NULL */
    const struct endpoint *endpoint; /* where to ask for its description, or NULL */
    const char *bundle;              /* the folder of its OCI config.json, or NULL */
    struct placement placement;      /* as its runtime tells it */
    bool is_pause;                   /* it only holds a pod's namespaces open */
    bool is_starting;                /* its first process is still the runtime's */
    enum tristate selected;          /* by the filter; unknown if its labels are out of reach */
};

struct host_containers {
    struct host_container *items;
    size_t count;
};

struct host {
    struct roster roster;
    struct host_containers containers; /* by name; all, whatever the filter selects */
    struct strings problems;           /* why some may be missing */
    bool has_engine;
    struct mount_table mounts;                 /* pid 1's, read already; or empty */
    const struct netns *network;               /* the host's own, read already; or NULL */
    const struct neighbourhood *neighbourhood; /* what the containers share */
};

/* Asks the engines and reads the runtimes' state, each in a child: no secret stays behind. */
MUST_CHECK int host_survey(struct arena *arena, const struct host_filter *filter, struct host *host,
                           struct error *error);

/* One container by its name or id, from the runtimes' state alone. ENOENT if there is none. */
MUST_CHECK int host_find(struct arena *arena, const char *name, struct host_container *container,
                         struct error *error);

/* Opens the container's first process. Fails with ESRCH if that has ended, even if another has its
 * pid by now. */
MUST_CHECK int host_open_first(struct arena *arena, const struct host_container *container,
                               struct process *process, struct error *error);
