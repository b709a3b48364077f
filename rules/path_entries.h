/* The entries of rules/paths.yaml, each as one SQL query. */
#pragma once

#include "rules/severity.h"
#include "snapshot/query.h"

/* The columns of an entry's query: these, and then those of each step. */
enum { CHAIN_SERVER, CHAIN_ASSET, CHAIN_WAY, CHAIN_FIX, CHAIN_STEPS };
enum { STEP_WHEN, STEP_HOLDS, STEP_TEXT, STEP_RULE, STEP_SUBJECT, STEP_COLUMNS };

struct path_entry {
    const char *id, *actor, *goal;
    enum severity severity;
    struct strings from; /* with no finding of one of these rules there is no such path */
    size_t steps;
    const char *sql;
    sqlite3_stmt *statement;
};

/* Start with {0}. Its statements are for one mirror, which must be closed after it. */
struct path_entries {
    struct arena arena;
    ARRAY_OF(struct path_entry) paths;
    const char *graph_sql; /* NULL until they are loaded */
    sqlite3_stmt *graph_statement;
};

/* Does nothing the second time. */
MUST_CHECK int path_entries_load(struct path_entries *entries, struct error *error);
void path_entries_close(struct path_entries *entries);
