/* Builds an image on top of another, in the engine that has it, and names it. */
#pragma once

#include "engine/container.h"
#include "engine/keeper.h"
#include "engine/tar.h"

#include <sys/stat.h>

struct original {
    struct endpoint engine;
    const char *id;
    const char *name; /* one of its tags */
    json_t *inspect;
};

MUST_CHECK int original_find(struct arena *arena, const char *name, struct original *original,
                             struct error *error);
void original_close(struct original *original);

struct blueprint {
    const char *steps; /* all but the FROM and the labels */
    ARRAY_OF(struct tar_file) files;
    bool needs_network;
};

/* `wanted` with its tag spelled out, or the default if it is NULL. Fails if that names the
 * original, or any image but an earlier derivative of it. */
const char *derivative_name(struct arena *arena, const struct original *original,
                            const char *wanted, struct error *error);

/* Whether `name` is what this blueprint would build. */
bool derivative_is_current(const struct original *original, const struct blueprint *blueprint,
                           const char *name);

/* Under a passing name, which derivative_drop() or the end of this process takes away. */
struct derivative {
    const char *name;
    struct keeper keeper;
};

MUST_CHECK int derivative_build(struct arena *arena, const struct original *original,
                                const struct blueprint *blueprint, struct derivative *built,
                                struct error *error);
void derivative_drop(struct derivative *built);

MUST_CHECK int derivative_publish(const struct original *original, const char *built,
                                  const char *name, struct error *error);

/* A container that throwaway_close() or the end of this process removes. */
struct throwaway {
    struct container container;
    struct keeper keeper;
};

/* Of `image`, with no network, and not started. Start with {.container.engine}. If it is
 * `only_for_files` it has no command that could run. */
MUST_CHECK int throwaway_create(struct arena *arena, const char *image, bool only_for_files,
                                struct throwaway *throwaway, struct error *error);
void throwaway_close(struct throwaway *throwaway);

/* The owner and mode of a path in it. A link is not followed. */
MUST_CHECK int throwaway_stat(const struct container *container, const char *path,
                              struct stat *status, struct error *error);
