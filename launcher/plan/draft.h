/* A plan in the making, and what each of its steps needs: paths, grants, variables and gaps. */
#pragma once

#include "formats/policy_sandbox.h"
#include "launcher/plan/plan.h"

/* Where a path leads. */
struct trail {
    const char *real;     /* free of links; the part that does not exist is kept as written */
    struct strings links; /* those on the way, each in a folder that is free of links */
    bool exists;
};

enum grant_kind {
    GRANT_DECLARED, /* by the user */
    GRANT_BUILT_IN, /* by a profile of ours */
    GRANT_PROGRAM,  /* a file that is run */
    GRANT_RUNTIME,  /* installed code that a program needs */
    GRANT_PACKAGE,  /* a script's own folder, in which people keep secrets too */
};

struct wanted {
    const char *path, *origin;
    enum grant_kind kind;
    bool writable;
    struct trail trail;
};

struct draft {
    struct arena *arena;
    struct error *error;
    const struct launcher_options *options;
    struct plan *plan;
    struct sandbox *sandbox;

    /* These are free of links. */
    const char *user_home; /* or NULL */
    const char *state;
    struct strings projects; /* the working directory, and those of the configs and the policy */

    ARRAY_OF(struct wanted) wanted;
    struct strings hidden;    /* as the user declared them */
    struct strings consulted; /* files that decide what is started, whether they exist or not */
    struct strings links;     /* that lead to what is started, and are not on a grant's way */
    bool starts_runtime;      /* the program is the runtime itself, and not a package's script */
    struct strings shims, ahead_in_path; /* folders to take out of PATH, and those they stand for */
};

/* `path` may be relative to `folder`, which is free of links. */
struct trail trail_follow(struct arena *arena, const char *folder, const char *path);

const char *draft_absolute(const struct draft *draft, const char *folder, const char *path);

/* Absolute, with a leading ~ or $NAME replaced. NULL if that has no value. */
const char *draft_expand(const struct draft *draft, const char *folder, const char *path);

/* False if nothing is at its path, which is absolute. */
bool draft_want(struct draft *draft, struct wanted wanted);

/* In place of any earlier value. NULL sets nothing. */
void draft_set(struct draft *draft, const char *name, const char *value);

void draft_note(struct draft *draft, const char *format, ...) PRINTF_LIKE(2);

/* An error unless the policy accepts it. */
MUST_CHECK int draft_gap(struct draft *draft, const char *name, const char *what);
