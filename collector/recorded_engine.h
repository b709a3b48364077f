/* The collector has no libcurl and asks no engine. These stand in for engine/client.c and
 * engine/endpoint.c, and answer from an order (scanner/helper/order.h). */
#pragma once

#include <jansson.h>

/* Once, before any scan. `order` must outlive them. */
void engines_replay(const json_t *order);
