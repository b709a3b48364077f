/* What mcpaudit and the collector in a helper container say to each other, as lines of JSON.
 *
 * In goes one order. It holds secrets, since the collector asks no engine itself:
 *     {"version", "target", "options", "egress", "helper": its own container's id,
 *      "engines": [{"name", "socket", "answers": {API PATH: answer}, "failures": {API PATH:
 * TEXT}}]}
 *
 * Out comes one of these to a line:
 *     {"snapshot": as in snapshot/json.h}   {"note": TEXT}   {"failure": [NAME, CAUSE]}
 *     {"end": CAUSE or null}
 */
#pragma once

#include "scanner/target.h"

#include <jansson.h>

bool helper_can_scan(const char *target);

/* All but "engines" and "helper". */
json_t *order_for(const struct target *target);

/* `target` then borrows from `order`, and refers to `egress`. */
MUST_CHECK int order_read(struct arena *arena, const json_t *order, struct target *target,
                          struct egress_settings *egress, struct error *error);
