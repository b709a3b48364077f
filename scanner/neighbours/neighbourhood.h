/* All the containers of a host, indexed by what they might share with another. It is surveyed once,
 * before the scans fork, and from /proc alone: no container's filesystem can hang it. */
#pragma once

#include "scanner/host/host.h"
#include "scanner/mounts/mountinfo.h"

#include <jansson.h>
#include <stdatomic.h>

/* What sudo or a setuid program would make of a visitor. */
struct promotion {
    atomic_bool known;
    enum tristate possible;
    struct ids uid;
    struct capability_sets capabilities;
    char means[128];
};

/* The processes of one container that have the same access. */
struct visitor {
    struct process process; /* one of them, closed */
    ARRAY_OF(int) pids;
    const char *kind;            /* equal for equal rights, in whichever container */
    struct promotion *promotion; /* shared by all scans: the first to need it works it out */
};

struct neighbour {
    const char *name;
    const char *id;                    /* NULL unless its cgroup is named so */
    int pid;                           /* of its first process */
    bool shares;                       /* it has something of another's in sight */
    ARRAY_OF(struct visitor) visitors; /* only if so */
};

/* A neighbour's mount, or with no `mount` its sight of a PID namespace. */
struct window {
    struct neighbour *neighbour;
    const struct mount_entry *mount;
};

struct windows {
    struct window *items;
    size_t count;
};

struct neighbourhood {
    ARRAY_OF(struct neighbour) neighbours; /* whatever the filters select */
    struct windows windows;
    json_t *index;         /* from what is shown to positions in `windows` */
    const char *unseen;    /* why some container's mounts or processes are not known, or NULL */
    const char *sandboxed; /* one whose mounts gVisor or Kata hides, or NULL */
    struct promotion *promotions;
    size_t promotion_count;
};

void neighbourhood_survey(struct arena *arena, const struct host *host,
                          struct neighbourhood *neighbourhood);
void neighbourhood_close(struct neighbourhood *neighbourhood);

/* The mounts that show `path` of the filesystem on `device`, or a folder above it. */
struct windows windows_on_file(struct arena *arena, const struct neighbourhood *neighbourhood,
                               const char *device, const char *path);

/* The containers that may have the process in sight. */
struct windows windows_on_process(struct arena *arena, const struct neighbourhood *neighbourhood,
                                  const struct process *process);

/* Opens one of the visitor's processes that still runs in its container. False if none does. */
bool visitor_open(const struct neighbour *neighbour, const struct visitor *visitor,
                  struct process *process);
