/* What a Dockerfile shows of the image that its last stage builds. */
#pragma once

#include "formats/dockerfile/stages.h"
#include "hardening/fix/dockerfile/recipe.h"

struct dockerfile_survey {
    struct span text; /* without a byte order mark; the instructions' places refer to it */
    size_t mark_size;
    struct instructions instructions;
    struct dialect dialect;
    struct settings steps;  /* of the stages that the image comes of */
    size_t stage_line;      /* of the last FROM */
    const char *stage_name; /* that it gives, or NULL */

    const char *base; /* the image that those start from */
    bool is_windows;
    enum tristate has_shell;
    bool has_tools; /* find, sed and root to run them with are known to be there */

    const char *user;       /* the last USER, as written; NULL if there is none */
    bool user_may_differ;   /* it names a variable, which may have another value at the end */
    const char *other_user; /* the last one that names no root, or NULL */
    const char *directory;  /* or NULL */

    struct strings entrypoint, command;
    bool knows_entrypoint, knows_command;
    bool inherits_command;                    /* from another stage */
    const struct instruction *own_entrypoint; /* in the last stage, or NULL */
};

MUST_CHECK int survey_read(struct arena *arena, struct span text, struct dockerfile_survey *survey,
                           struct error *error);

/* The last of `steps` that is such an instruction and holds `part`, or NULL. */
const struct setting *survey_find(const struct dockerfile_survey *survey, const char *names,
                                  const char *part);
