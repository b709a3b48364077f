/* Where trials take place: a private folder, and a random name that marks all that they create in
 * the engine. A guard process removes both if this one is interrupted or killed. */
#pragma once

#include "engine/container.h"
#include "hardening/fix/trial/replica.h"
#include "hardening/guard.h"
#include "hardening/verify/mask.h"

/* Compose puts this on what it creates, with the project's name, which is the testbed's. */
#define TESTBED_LABEL "com.docker.compose.project"

struct testbed {
    struct arena *arena;
    const char *name, *folder;
    struct replica replica;
    struct mask mask; /* for what programs print */

    struct endpoint engine;
    const char *no_engine; /* why none can be used, or NULL */
    json_t *images_before;

    struct guard guard;
};

MUST_CHECK int testbed_open(struct arena *arena, struct testbed *testbed, struct error *error);

/* Removes the containers, networks, volumes and files of the last trial. Images stay, as a cache.
 */
MUST_CHECK int testbed_clear(struct testbed *testbed, struct error *error);

/* Removes everything. */
MUST_CHECK int testbed_close(struct testbed *testbed, struct error *error);

/* The file that builds print to. The steps and layers that it names are removed with the rest. */
const char *testbed_log_path(const struct testbed *testbed);

/* The engine's list of the testbed's "containers", "networks", "volumes" or "images". */
json_t *testbed_list(const struct testbed *testbed, const char *kind, struct error *error);

/* Whether an item of an engine's list has the testbed's label. */
bool testbed_marks(const struct testbed *testbed, const json_t *item);

/* Its description; an error if the engine would have to pull it. */
json_t *testbed_find_image(const struct testbed *testbed, const char *name, struct error *error);

/* Creates a container that is marked as the testbed's, and sets `*id`. */
MUST_CHECK int testbed_create(const struct testbed *testbed, json_t *body, const char **id,
                              struct error *error);
