/* What well-known images need. Most start as root, give their data to a user, and become it. */
#pragma once

#include "base/capability.h"

struct stock {
    const char *names;    /* patterns for "owner/name"; an official image has the owner "library" */
    const char *user;     /* that it can also start as; NULL if none is known to work */
    const char *scratch;  /* tmpfs for a read-only root; NULL if that is not known to work */
    const char *data;     /* a folder that the image may not declare as a volume, or NULL */
    const char *by_file;  /* patterns for the variables that it also takes as NAME_FILE, or NULL */
    bool keeps_data;      /* so no guess at its memory will do */
    bool runs_containers; /* which takes all that a fix would take away */
};

#define ENTRYPOINT_CAPABILITIES                                                                    \
    (CAPABILITY_BIT(CAP_CHOWN) | CAPABILITY_BIT(CAP_DAC_OVERRIDE) | CAPABILITY_BIT(CAP_FOWNER) |   \
     CAPABILITY_BIT(CAP_SETGID) | CAPABILITY_BIT(CAP_SETUID))

/* NULL for any other image, or for none. */
const struct stock *stock_find(struct arena *arena, const char *image);
