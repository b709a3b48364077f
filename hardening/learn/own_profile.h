/* The seccomp profile that a running container's runtime was given. */
#pragma once

#include "engine/container.h"
#include "formats/seccomp_profile.h"

/* If it has none, `*document` is NULL and `profile` allows everything. */
MUST_CHECK int own_profile_read(struct arena *arena, const struct container *container,
                                json_t **document, struct seccomp_profile *profile,
                                struct error *error);

/* A copy that also allows what `harden-run --record-calls` needs. */
json_t *own_profile_for_recorder(struct arena *arena, const json_t *profile);
