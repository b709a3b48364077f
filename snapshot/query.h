/* SQL that a rule or a user wrote. It can only read the snapshot, and only for so long. */
#pragma once

#include "snapshot/snapshot.h"

#include <jansson.h>

struct query {
    sqlite3 *database;
    sqlite3_stmt *statement;
    json_t *tables; /* from query_open(): an object whose keys name the tables that it reads */
    bool is_kept;
    int ticks_left;
    int64_t deadline;   /* by monotonic_ms() */
    size_t rows, bytes; /* given so far */
};

/* One SELECT statement. Only one query may be open on a snapshot at a time. */
MUST_CHECK int query_open(struct query *query, const struct snapshot *snapshot, const char *sql,
                          struct error *error);
/* For SQL that query_open() has accepted before; an authorizer would make SQLite compile it each
 * time. It is compiled into `*kept` unless that is set, and stays the caller's. */
MUST_CHECK int query_open_kept(struct query *query, const struct snapshot *snapshot,
                               const char *sql, sqlite3_stmt **kept, struct error *error);
/* For a statement that is written in this program. */
MUST_CHECK int query_open_own(struct query *query, const struct snapshot *snapshot, const char *sql,
                              struct error *error);
void query_close(struct query *query);

/* 1 for a row, 0 at the end, -1 for an error. */
MUST_CHECK int query_next(struct query *query, struct error *error);

/* Escaped (text_escape), or NULL. */
const char *query_text(const struct query *query, struct arena *arena, int column);
enum tristate query_truth(const struct query *query, int column);
bool query_is_text(const struct query *query, int column);

/* The index of the last column with this name, or -1. */
int query_column(const struct query *query, const char *name);

/* All rows, as an array of objects. */
json_t *query_rows(const struct snapshot *snapshot, const char *sql, struct error *error);
/* The same for what is left of an open query. */
json_t *query_remaining_rows(struct query *query, struct error *error);
