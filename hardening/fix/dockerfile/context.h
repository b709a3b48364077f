/* The folder that a Dockerfile is built from, and the files that keep things out of the build. */
#pragma once

#include "base/tristate.h"
#include "hardening/fix/dockerfile/survey.h"

struct ignore_file {
    const char *path;
    struct span text; /* `data` is NULL if there is no such file yet */
};

struct context {
    const char *folder;
    ARRAY_OF(struct ignore_file) ignore_files; /* Docker and Podman may each read another */
};

MUST_CHECK int context_open(struct arena *arena, const char *dockerfile, const char *folder,
                            struct context *context, struct error *error);

/* A Dockerfile does not name it. It is the file's own folder, unless only one further up has what
 * the file copies. */
MUST_CHECK int context_find(struct arena *arena, const char *dockerfile,
                            const struct dockerfile_survey *survey, struct context *context,
                            struct error *error);

/* What a COPY or ADD takes from the context, as clean relative paths or patterns. */
struct strings context_sources(struct arena *arena, const struct instruction *instruction);

/* UNKNOWN if that depends on the builder. */
enum tristate context_ignores(struct arena *arena, const struct context *context, const char *path);

/* The .env files with a credential that `source` brings into the image. */
struct strings context_env_files(struct arena *arena, const struct context *context,
                                 const char *source);

/* Appends these lines to each ignore file. */
void context_edit(struct arena *arena, const struct context *context, struct strings lines,
                  struct edits *edits);
