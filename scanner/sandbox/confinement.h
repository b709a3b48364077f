/* What harden-run gives one server, worked out from its command line, its policy and the profiles.
 * Nothing is run. Where harden-run decides by what it finds at the start, the answer is unknown. */
#pragma once

#include "scanner/sandbox/launcher_file.h"
#include "scanner/sandbox/policies.h"

struct path_grant {
    const char *path; /* absolute; NULL if a variable or the working directory decides */
    bool writable;
    bool certain;
    bool built_in;
    bool of_system; /* or a runtime: harden-run does not search it for secrets to hide */
    size_t line;    /* in the policy, or 0 */
    bool by_value;  /* with --env-from, which nothing hides from */
};

struct confinement {
    struct wrapped_command wrapped;
    const struct process *supervisor; /* the harden-run that runs it now; NULL for an entry */
    const char *launcher;             /* the path of an entry's, if it is known */
    struct verdict genuine;

    struct policy_file policy;
    const json_t *entry; /* the server's in the policy, or NULL */
    const char *doubt;   /* why the policy's say is not known, or NULL */
    const char *off_reason;
    struct strings accepted;
    struct strings source_files; /* of its `secrets` */
    struct strings placeholders; /* the variables that its policy's `secrets` stand in for */

    /* Set by grants_find(). */
    bool is_container; /* harden-run only adds flags to a `docker run` */
    struct strings homes, variables, hidden, frozen;
    struct strings hosts, calls; /* that the policy and its profiles allow */
    ARRAY_OF(struct path_grant) grants;
};

/* NULL unless `words` start a sandbox. `genuine` is left to the caller. */
struct confinement *confinement_read(struct scan *scan, struct policies *policies,
                                     struct strings words);

/* Whether harden-run puts up a sandbox for an entry at all. */
struct verdict confinement_is_engaged(struct arena *arena, const struct confinement *confinement);

/* Whether it is one that keeps the agent's secrets and home from the server. */
struct verdict confinement_is_closed(struct arena *arena, const struct confinement *confinement);

/* What its policy gives up of a sandbox that may still be closed. Needs grants_find(). */
struct weaknesses {
    struct weakness {
        const char *name;   /* of a gap or a call */
        const char *allows; /* follows "it can" */
    } * items;
    size_t count;
};
struct weaknesses confinement_weaknesses(struct arena *arena,
                                         const struct confinement *confinement);

/* The weaker of two; the first if they are alike. */
struct verdict verdict_both(struct verdict a, struct verdict b);
