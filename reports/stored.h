/* A target of a stored JSON report as an audit again. Nothing in it is trusted. */
#pragma once

#include "reports/report.h"

/* Start with `arena`, `today` and stored_reader_open(). */
struct stored_reader {
    struct arena *arena; /* for the rules that only a report knows */
    const char *today;   /* a waiver that ended before it no longer counts */
    struct rules *rules; /* of which the first `own_rules` are the profile's */
    size_t own_rules;
};

/* Moves the rules to where there is room for more. */
void stored_reader_open(struct stored_reader *reader, struct rules *rules);

/* The target's facts go into `snapshot`, which must be empty. A rule of the profile that has no
 * result gets an unknown one. */
MUST_CHECK int stored_audit(struct arena *arena, const struct stored_reader *reader,
                            const json_t *target, struct snapshot *snapshot, struct audit *audit,
                            struct error *error);
