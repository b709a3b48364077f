/* Gives up capabilities and ids for good, for this process and all that it will run. */
#pragma once

#include "base/capability.h"
#include "base/error.h"

#include <sys/types.h>

struct privileges {
    capability_set kept;
    bool switches_user;
    uid_t uid;
    gid_t gid;
};

/* Sets no_new_privs too. Without SETPCAP the bounding set cannot shrink, which is no error:
 * `*left_in_bounding_set` then has what should have gone. After an error, run nothing. */
MUST_CHECK int privileges_drop(struct arena *arena, const struct privileges *wanted,
                               capability_set *left_in_bounding_set, struct error *error);

/* Keeps the user, and no capability. Under no_new_privs, what stays in the bounding set cannot be
 * had. */
MUST_CHECK int privileges_drop_all(struct arena *arena, struct error *error);
