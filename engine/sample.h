/* A container of an image that runs only to be looked at: with no network, and otherwise the
 * engine's defaults. It is made and removed by a keeper, a process that outlives the caller however
 * that ends. */
#pragma once

#include "engine/image.h"
#include "engine/keeper.h"

/* Start with {0}. */
struct sample {
    struct keeper keeper;
    const char *name; /* the container's */
};

/* Returns when it has run for a moment. An image with no command gets a shell. */
MUST_CHECK int sample_start(struct arena *arena, struct sample *sample,
                            const struct engine_image *image, struct error *error);

/* Waits until the container and its volumes are gone. */
MUST_CHECK int sample_remove(struct sample *sample, struct error *error);
