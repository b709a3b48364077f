/* A process that outlives this one, however that ends, and clears up after it. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct guard {
    pid_t pid; /* 0 when none runs */
    int fd;    /* the guard acts once every process that has this is gone */
};

/* The guard goes by `name`. It has a copy of the caller's memory, and holds the caller's locks
 * until `clear_up` is done. */
MUST_CHECK int guard_start(struct guard *guard, const char *name, void (*clear_up)(void *context),
                           void *context, struct error *error);

/* Sends it away with nothing done. */
void guard_stop(struct guard *guard);
