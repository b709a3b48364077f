/* A container's own health check, run now rather than at the engine's next interval. */
#pragma once

#include "engine/container.h"

bool health_is_checked(const struct container *container);

/* Of a container that is checked. */
struct strings health_command(struct arena *arena, const struct container *container);

/* How long the engine would wait for a new container, up to a minute past its start period. */
int64_t health_patience_ms(const struct container *container);

/* Tries until the check passes, the container stops, or `patience_ms` is over; at least once.
 * Sets `*failure` to why it did not pass, or to NULL. */
MUST_CHECK int health_check(struct arena *arena, const struct container *container,
                            int64_t patience_ms, const char **failure, struct error *error);
