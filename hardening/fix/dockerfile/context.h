/* The folder that a Dockerfile is built from, and the file that keeps things out of the build. */
#pragma once

#include "hardening/fix/dockerfile/survey.h"

struct context {
    const char *folder;
    const char *ignore_path;
    struct span ignore_text; /* `data` is NULL if there is no such file yet */
};

/* A Dockerfile does not name it. It is the file's own folder, unless only one further up has what
 * the file copies. */
MUST_CHECK int context_find(struct arena *arena, const char *dockerfile,
                            const struct survey *survey, struct context *context,
                            struct error *error);

/* What a COPY or ADD takes from the context, as clean relative paths or patterns. */
struct strings context_sources(struct arena *arena, const struct instruction *instruction);

bool context_ignores(struct arena *arena, const struct context *context, const char *path);

/* The .env files with a credential that `source` brings into the image. */
struct strings context_env_files(struct arena *arena, const struct context *context,
                                 const char *source);

/* Appends these lines to the ignore file. */
void context_edit(struct arena *arena, const struct context *context, struct strings lines,
                  struct edits *edits);
