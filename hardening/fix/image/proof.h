/* --verify for an image: keeps the repairs with which a derivative does what the original does. */
#pragma once

#include "hardening/fix/fix.h"
#include "hardening/fix/image/derivative.h"

/* Of the repairs that are chosen now. */
typedef struct blueprint blueprint_maker(struct arena *arena, const void *context);

/* Leaves a repair chosen only if it is verified. `wrapping` is the one that wraps servers, or NULL.
 */
MUST_CHECK int proof_choose(struct arena *arena, const struct fix_request *request,
                            const struct original *original, struct repairs repairs,
                            struct repair *wrapping, blueprint_maker *make, const void *context,
                            struct error *error);
