/* One database that shows each snapshot in turn. SQLite takes longer to compile a rule, or to parse
 * the schema, than to run it, and what is compiled for the mirror serves every target. */
#pragma once

#include "snapshot/snapshot.h"

/* Start with {0}. */
struct mirror {
    struct arena arena;
    struct snapshot *snapshot; /* query_open() on it would have everything compiled again */
    uint32_t shown;            /* how many so far */
};

/* Gives the mirror its empty tables, unless it has them. */
void mirror_open(struct mirror *mirror);
void mirror_close(struct mirror *mirror);

/* No query may be open on the mirror. */
MUST_CHECK int mirror_show(struct mirror *mirror, const struct snapshot *snapshot,
                           struct error *error);
