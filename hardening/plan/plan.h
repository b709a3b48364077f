/* What is to change about a container. */
#pragma once

#include "base/capability.h"
#include "formats/policy_secrets.h"
#include "hardening/plan/usage.h"

/* A place that stays writable under a read-only root. */
struct scratch {
    const char *path;
    bool in_memory; /* a tmpfs; otherwise a volume, which starts with the files that are there */
};

/* A variable that leaves the config, and becomes a file. */
struct moved_secret {
    const char *name;
    const char *value;     /* never to be shown, and no more is `trace` */
    const char *trace;     /* the part that tells a copy of it; NULL if it is too short to tell */
    struct strings labels; /* those with that in them */
    bool in_image;         /* which sets the variable too */
};

struct moved_secrets {
    struct moved_secret *items;
    size_t count;
    uint32_t uid;       /* that may read them, as the container numbers it */
    const char *folder; /* where they are kept on this machine, to show */
};

struct strings moved_secret_names(struct arena *arena, struct moved_secrets secrets);

/* Its file in the container. */
const char *moved_secret_path(struct arena *arena, const char *name);

struct plan {
    capability_set kept;
    bool no_new_privs;
    bool read_only;
    ARRAY_OF(struct scratch) scratch;
    const char *why_writable; /* why the root does not become read-only, or NULL */

    /* 0 leaves a limit as it is. */
    int64_t memory, tasks, cpus;

    struct moved_secrets secrets;
};

/* The capabilities that the container's config gives it now. */
capability_set plan_given_capabilities(const struct container *container);

/* Sizes each limit that the audit did not find. */
void plan_limits(struct plan *plan, struct strings unlimited, struct usage usage, size_t servers);

/* Makes the root read-only if the `changed` paths, and the places where an agent usually writes,
 * can all be given scratch space. `user_home` is that of the user that the agent runs as. */
void plan_read_only(struct arena *arena, struct plan *plan, const struct container *container,
                    struct strings changed, const char *user_home);

/* Makes the root read-only, with scratch space for /tmp and `places` where no mount has them. */
void plan_scratch(struct arena *arena, struct plan *plan, struct strings mount_points,
                  struct strings places);

void plan_keep_writable(struct plan *plan, const char *reason);

/* One line for each change; none if the container already is as planned. */
struct strings plan_describe(struct arena *arena, const struct plan *plan,
                             const struct container *container);

/* The `docker run` flags and the compose lines that have the same effect. */
const char *plan_as_flags(struct arena *arena, const struct plan *plan);
const char *plan_as_compose(struct arena *arena, const struct plan *plan);

/* "CHOWN, SETUID" */
const char *capabilities_text(struct arena *arena, capability_set set);
