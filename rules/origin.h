/* Which target a snapshot is about and where it is declared, in one spelling however the user
 * named it. Fingerprints, waivers and reports all go by this. */
#pragma once

#include "rules/result.h"
#include "snapshot/snapshot.h"

struct origin {
    const char *kind, *name;
    const char *path;    /* as origin_path() gives it, or NULL */
    int64_t line;        /* 0 if unknown */
    const char *command; /* of a pid target, or NULL */
    bool running;
    bool in_user_files;    /* the paths of its facts are the user's, not inside a container */
    const char *directory; /* the working directory, or NULL */
};

struct origin origin_of(struct arena *arena, const struct snapshot *snapshot);

/* The same from the columns of the table `target`, any of which may be NULL. It has no line
 * and no command. */
struct origin origin_make(struct arena *arena, const char *kind, const char *name,
                          const char *path);

/* One of the user's paths with no "." or ".." inside; relative, if it is beneath the working
 * directory. NULL stays NULL. */
const char *origin_path(struct arena *arena, const struct origin *origin, const char *path);

struct place {
    const char *path; /* or NULL */
    int64_t line;     /* 0 if unknown */
};

/* Where a result is written: at its own place, or else at the target's. */
struct place origin_place(struct arena *arena, const struct origin *origin,
                          const struct result *result);
