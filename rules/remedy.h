/* What --fix did, or would do, about the rules' findings. It is all that the process that writes
 * reports learns of a fix, and holds no secret. */
#pragma once

#include "rules/result.h"

enum repair_state {
    REPAIR_MADE,
    REPAIR_PLANNED, /* it would be made */
    REPAIR_RISKY,
    REPAIR_REFUSED, /* by a check */
    REPAIR_BLOCKED,
};
enum { REPAIR_STATE_COUNT = REPAIR_BLOCKED + 1 };

/* Lines and columns count from 1, columns in UTF-16 code units. The end is not replaced. */
struct replacement {
    const char *path, *text; /* the text is valid UTF-8, and the only one that is not escaped */
    int64_t start_line, start_column, end_line, end_column;
};

/* One remedy for one target. */
struct repair_record {
    size_t audit; /* the target's place among those that were audited with it */
    const char *target, *remedy;
    enum repair_state state;
    bool verified;
    const char *path, *summary, *risk, *reason, *advice; /* each may be NULL */
    struct strings rules;                                /* that fail */

    /* The edit, if it was asked for. It has no replacements if one might show or lose a secret. */
    ARRAY_OF(struct replacement) replacements;
    struct strings new_files;
};

struct repair_records {
    struct repair_record *items;
    size_t count;
};

struct fix_account {
    struct repair_records repairs;
    struct strings files, undo, notes;
    bool dry_run;
    bool broke_off; /* a note says why, and what state that left */
};
