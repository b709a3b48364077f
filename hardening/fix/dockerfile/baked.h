/* Takes out of a Dockerfile the credentials that it would bake into an image. A RUN that needs one
 * reads it from a secret mount. */
#pragma once

#include "hardening/fix/dockerfile/context.h"

struct baked_secret {
    const char *id;           /* of its mount, and the name of its file */
    struct strings variables; /* of the container, that held it */
    const char *value;
    bool for_build;
};

struct baked {
    ARRAY_OF(struct baked_secret) secrets;
    struct splices splices;   /* of the survey's text */
    struct strings env_files; /* to keep out of the context */
    struct strings left;      /* "line 4 stores it in the image" */
    struct strings hidden;    /* every value, those that are left too */
};

struct baked baked_find(struct arena *arena, const struct dockerfile_survey *survey,
                        const struct context *context, const char *secrets_folder);
