/* Runs the fixers or the action for what was audited, in a child, and says what came of it. */
#pragma once

#include "hardening/fix/fix.h"
#include "rules/remedy.h"

struct audited {
    size_t index; /* for its records */
    struct snapshot *snapshot;
    struct results results;
};

struct fix_job {
    struct fix_request request;
    ARRAY_OF(struct audited) targets;
    struct strings named; /* the user's files and folders, outside of which nothing is written */
    const char *change;   /* the jobs that share this id are undone together */
};

struct fix_answer {
    struct fix_account account;
    const char *patch;     /* of a dry run, or what stands for one; otherwise "" */
    const char *successor; /* or NULL */
};

/* NULL if no file of this kind can be fixed. */
const struct fixer *fixer_for_kind(const char *kind);

/* NULL unless the target, as the user names it, can be acted on. */
fix_action *action_for_target(const char *target);

/* What --fix would do to the files, with the edit of each repair by itself. */
MUST_CHECK int fix_preview(struct arena *arena, const struct fix_job *job,
                           struct fix_answer *answer, struct error *error);

MUST_CHECK int fix_apply(struct arena *arena, const struct fix_job *job, struct fix_answer *answer,
                         struct error *error);
