/* A container, and the engine that has it. */
#pragma once

#include "engine/client.h"

struct container {
    struct endpoint engine;
    const char *id, *name;
    json_t *inspect; /* the engine's description; it holds the environment's values */
};

/* Whether an engine would take `name` as a container's name or id. */
bool container_name_is_valid(const char *name);

/* Asks each engine in turn, by name or id. ENOENT says that it may be looked for elsewhere. */
MUST_CHECK int container_find(struct arena *arena, const char *name, struct container *container,
                              struct error *error);

/* Asks `container->engine`, and replaces all the rest. */
MUST_CHECK int container_inspect(struct arena *arena, const char *name, struct container *container,
                                 struct error *error);

void container_close(struct container *container);

/* "/containers/ID/<action>" */
const char *container_path(struct arena *arena, const struct container *container,
                           const char *action);

/* A POST such as "start" or "rename?name=x". `body` may be NULL. */
MUST_CHECK int container_act(const struct container *container, const char *action,
                             const json_t *body, struct error *error);

/* Removes a container or an image, by its API path. One that is not there is no error. */
MUST_CHECK int engine_remove(const struct endpoint *engine, const char *path, struct error *error);

/* Ends and removes it, with the volumes that were made for it. One that it names stays. */
MUST_CHECK int container_discard(const struct endpoint *engine, const char *name,
                                 struct error *error);

/* Where it has volumes, binds and tmpfs mounts. */
struct strings container_mount_points(struct arena *arena, const struct container *container);

bool container_is_podmans(const struct container *container);

/* By its config's usual spellings of that user. */
bool container_starts_as_root(const struct container *container);
