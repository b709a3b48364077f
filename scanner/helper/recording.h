/* What a scan of the target would ask the engines, and their answers. */
#pragma once

#include "base/capability.h"
#include "engine/endpoint.h"
#include "scanner/target.h"

#include <jansson.h>

struct recording {
    json_t *engines;              /* as in scanner/helper/order.h */
    struct endpoint first_engine; /* that answered */
    /* Those of the containers. The kernel tells whether a process of root's is dumpable only to
     * one that has all of its capabilities. */
    capability_set capabilities;
};

/* `socket` gets signs of life. */
MUST_CHECK int recording_make(struct arena *arena, const struct target *target, int socket,
                              struct recording *recording, struct error *error);
void recording_close(struct recording *recording);
