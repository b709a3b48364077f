/* A Dockerfile's word with its quotes taken off and its variables put in: $A, ${A}, and ${A...}
 * with any of  :-  -  :+  +  :?  ?  #  ##  %  %%  /  //  */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Where a part cannot be known, the text has ${NAME} in its place. */
struct expansion {
    const char *text;
    const char *doubt; /* why, or NULL */
    bool given_later;  /* the part comes from the command line of the build, not the base image */
};

/* A list, the newest first, so that a stage shares the variables of the one that it starts from. */
struct variable {
    const char *name;
    struct expansion value; /* with no text for an ARG that has no value */
    const char *exported;   /* what the latest ENV of this name set, or NULL */
    const struct variable *older;
};

struct expander {
    struct arena *arena;
    char escape;
    size_t work; /* done so far; too much is an error */
};

struct scope {
    const struct variable *variables;
    bool open; /* a base image may set more */
};

void declare_variable(struct arena *arena, struct scope *scope, const char *name,
                      struct expansion value, const char *exported);

/* NULL if it is not declared. */
const struct variable *find_variable(struct expander *expander, struct scope scope,
                                     struct span name);

/* Counts `work` against the file's limit. */
MUST_CHECK int expander_spend(struct expander *expander, size_t work, struct error *error);

MUST_CHECK int expand_word(struct expander *expander, struct scope scope, const char *word,
                           struct expansion *expansion, struct error *error);
