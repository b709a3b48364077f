/* The DNS servers that a container's queries are sent to, from its own network namespace. */
#pragma once

#include "base/text.h"

#include <jansson.h>

/* As entries such as "192.0.2.53:53". `inspect` is the description of a container on this machine,
 * or NULL, which has none. */
struct strings resolvers_of(struct arena *arena, const json_t *inspect);

/* NULL unless `address` is a single one, and not on loopback. */
const char *resolver_entry(struct arena *arena, const char *address);
