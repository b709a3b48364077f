/* From a target as the user names it to its snapshots. It is scanned in a child process with a
 * deadline, so that one that hangs costs only its own result, and no secret reaches the parent. */
#pragma once

#include "scanner/egress/settings.h"
#include "scanner/host/filter.h"
#include "scanner/outcome.h"

struct scan;

struct target_options {
    bool no_local_config;   /* .gitignore does not count */
    bool strict;            /* a template in a folder is an error */
    bool start;             /* an image is also run, and audited live */
    const char *platform;   /* of an image that has several, or NULL for all */
    struct strings ignored; /* as in a .gitignore of the working directory */
    bool all;               /* the target stands for every container that `filter` selects */
    struct host_filter filter;
    bool loaded_seccomp; /* read the filters that are really loaded */

    bool helper;              /* a helper container does the scan */
    const char *helper_image; /* or NULL */
    const char *alias;        /* stands for the name of `self`, or NULL */
};

struct target {
    const char *name;
    const struct egress_settings *egress;
    struct target_options options;
    struct child child;
    struct outcome outcome; /* what the scan says besides its snapshots */
};

/* Optional: lets the scan run while the caller does other work. */
void target_start_early(struct target *target);

bool target_is_path(const char *target);

/* Without "container:". NULL for `self` and a pid, which need no engine. */
const char *target_container_name(const char *target);

/* 1 with the target's next snapshot, which is the caller's; 0 after the last; -1 for an error. */
MUST_CHECK int target_next(struct arena *arena, struct target *target, struct snapshot **snapshot,
                           struct error *error);

void target_close(struct target *target);

/* Gives the scan of a running container the target's options. */
void target_prepare_scan(const struct target *target, struct scan *scan);
