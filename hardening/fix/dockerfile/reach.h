/* Where the value of an ARG or ENV goes in the rest of a Dockerfile. */
#pragma once

#include "formats/dockerfile/instructions.h"

/* A RUN, and a variable that it gets the value in. */
struct loan {
    const struct instruction *run;
    const char *name;
    bool is_needed; /* or else it only may be */
};

struct reach {
    ARRAY_OF(struct loan) loans;
    struct strings variables; /* of the container */
    /* The first that makes something else of the value, which no mount can stand in for; or NULL.
     */
    const struct instruction *dependent;
};

/* `from` is the one of `instructions` that sets `name`. */
struct reach reach_of(struct arena *arena, struct instructions instructions,
                      const struct instruction *from, const char *name);

/* As $NAME or ${NAME...}. */
bool names_variable(const char *script, const char *name);
