/* The helper container: mcpaudit-collect on the engine's machine, with the rights to read the other
 * containers. It is made over the API alone. docs/collector.md explains each right. */
#pragma once

#include "engine/exec.h"
#include "engine/keeper.h"

struct helper {
    struct endpoint engine;
    const char *image;           /* one that has the collector; NULL to send the engine our own */
    struct strings capabilities; /* besides its own few */
    bool reads_filters; /* the kernel shows seccomp filters only to a process that has none */

    const char *name; /* of the container, and of an image that is made for it */
    struct keeper keeper;
    struct exec streams;
};

/* After a success, helper_remove must follow. It is also removed if the caller dies. */
MUST_CHECK int helper_start(struct arena *arena, struct helper *helper, struct error *error);

/* Leaves `error` alone unless it fails. */
MUST_CHECK int helper_remove(struct helper *helper, struct error *error);
