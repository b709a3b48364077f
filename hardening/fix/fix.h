/* What --fix was asked for, and the parts that act on it. All of them run in a child of the process
 * that writes reports. They print nothing to standard output, and no text of theirs quotes a
 * secret. */
#pragma once

#include "hardening/fix/repair.h"

/* What is to be said besides the answer for each repair. */
struct fix_remarks {
    struct strings notes;
    struct strings undo;   /* commands that take the change back */
    const char *preview;   /* for --dry-run: what would be done to what is no file */
    const char *successor; /* the target to audit afterwards, if it is another: "image:TAG" */
};

struct fix_request {
    struct fix_options options;
    bool all, dry_run, verify;
    const char *tag, *policy; /* NULL unless given */
    const char *target;       /* as the user named it: "image:agent"; NULL for files */
    const struct egress_settings *egress;
    struct fix_remarks *remarks;
};

/* Whether a repair that has been answered for is to be made: it has a summary, no obstacle and no
 * waiver in its way, and either no risk, or --fix=all or --verify was given. */
bool repair_is_wanted(const struct fix_request *request, const struct repair *repair);

/* For what is no file. Each answers for the repairs of one target, and acts unless this is a dry
 * run. It leaves `chosen` set on those that it made, or would make. */
typedef int fix_action(struct arena *arena, const struct fix_request *request,
                       struct repairs *repairs, struct error *error);
fix_action fix_image, fix_self, fix_running;

/* For --verify: tries the chosen repairs on copies. Sets `verified` on each that passes; on each
 * that a check refuses, clears `chosen` and sets `refused_by`. After an error nothing is written.
 */
MUST_CHECK int trial_choose(struct arena *arena, const struct fix_request *request,
                            struct patients patients, struct error *error);

/* The checked edits that make the chosen repairs, with one edit for each file. */
MUST_CHECK int patients_edit(struct arena *arena, struct patients patients, struct edits *edits,
                             struct error *error);
