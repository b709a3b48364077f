/* What --fix does to files. A rule names a remedy; a repair is one remedy for one target; and a
 * fixer knows how one kind of file spells its repairs. A fixer runs confined: it can read files
 * and folders, but cannot write, start a process or open a socket. */
#pragma once

#include "base/capability.h"
#include "hardening/edit/edits.h"
#include "rules/result.h"
#include "snapshot/snapshot.h"

struct repair {
    const char *remedy;        /* "no-new-privileges" */
    const char *target;        /* its name in the report */
    struct snapshot *snapshot; /* of that target */
    bool has_root;             /* a process of the target runs as root */
    struct results results;    /* of the rules with this remedy, in any status but waived */
    bool failing;              /* one of those fails */

    /* The fixer's answer. With neither a summary nor an obstacle there is nothing to do. */
    const char *summary;  /* "Set no-new-privileges" */
    const char *risk;     /* what it can break; NULL if it rarely breaks anything */
    const char *obstacle; /* why it cannot be made safely */
    const char *advice;   /* what is left for the user once it is made, or NULL */
    void *detail;         /* the fixer's own */

    /* Waived findings with this remedy. While there is one the driver refuses the repair, unless
     * the fixer answers that it leaves those as they are. */
    struct results waived;
    bool spares_waived;

    bool chosen;
    bool verified;          /* the checks passed with it */
    const char *refused_by; /* the check that failed with it, and how; it is then not chosen */
    capability_set needed;  /* by the checks: the remedy "capabilities" is to keep these too */
};

struct repairs {
    struct repair *items;
    size_t count;
};

/* The first with that remedy, or NULL. */
struct repair *repairs_find(struct repairs repairs, const char *remedy);

/* Whether a chosen one has a remedy that matches one of the space-separated `patterns`. */
bool repairs_any_chosen(struct repairs repairs, const char *patterns);

struct fix_options {
    const char *runtime;        /* --runtime: that services are to run under, or NULL */
    bool override;              /* --override: write a compose override file instead */
    const char *secrets_folder; /* for this project's values: absolute, and in no repository */
    const char *launcher;       /* this machine's harden-run */
};

/* One audited file, with the repairs of all the targets in it. */
struct patient {
    const char *path; /* as the report names it */
    struct span text;
    struct repairs repairs;
    const struct fix_options *options;
    void *detail; /* the fixer's own, such as the parsed text */
    const struct fixer *fixer;
};

struct patients {
    struct patient *items;
    size_t count;
};

struct fixer {
    const char *kinds; /* of target, with spaces between */

    /* Answers for each repair. An error leaves the file alone; it starts with "line N: " where
     * there is one, and quotes no value. */
    int (*examine)(struct arena *arena, struct patient *patient, struct error *error);

    /* Appends the edits that make just the chosen repairs, to the text as it was examined. It is
     * called again for other choices, and should cost what the choice does, not what the file does.
     */
    int (*edit)(struct arena *arena, const struct patient *patient, struct edits *edits,
                struct error *error);

    /* Reads the result of those edits back, before anything is written or tried. May be NULL. */
    int (*check)(struct arena *arena, const struct patient *patient, struct edits edits,
                 struct error *error);
};
