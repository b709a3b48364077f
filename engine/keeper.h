/* A process that makes something in an engine, and removes it when its parent says so or is gone.
 */
#pragma once

#include "base/child.h"

struct keeper {
    struct child child;
    int timeout_ms;
};

struct keeper_job {
    /* `socket` becomes readable if the parent goes meanwhile. */
    int (*make)(const void *context, int socket, struct error *error);
    /* Also called after `make` has failed. */
    int (*discard)(const void *context, struct error *error);
    const void *context;
    bool is_slow; /* whether each of the two gets an hour, and not seconds */
};

/* "mcpaudit-" and a random number, or NULL. */
const char *keeper_new_name(struct arena *arena, struct error *error);

/* Returns once it is made. Then keeper_finish must follow. */
MUST_CHECK int keeper_start(struct keeper *keeper, struct keeper_job job, struct error *error);

/* Leaves `error` alone unless it fails. */
MUST_CHECK int keeper_finish(struct keeper *keeper, struct error *error);
