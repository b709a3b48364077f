/* The facts about one target: rows in the in-memory tables that snapshot/schema/ declares.
 * Scanners add rows; rules and --query read them. No secret's value is ever stored. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "base/tristate.h"

#include <sqlite3.h>

struct snapshot;

struct snapshot *snapshot_new(void);
/* The same in memory, but SQLite takes it for a file that others may change; see snapshot/mirror.h.
 */
struct snapshot *snapshot_new_as_file(void);
void snapshot_free(struct snapshot **snapshot);

/* For one that takes many rows or questions: saves time, and costs up to a few hundred KiB. */
void snapshot_keep_statements(struct snapshot *snapshot);

/* Back to what snapshot_new() gave, and much faster. */
void snapshot_clear(struct snapshot *snapshot);

sqlite3 *snapshot_database(const struct snapshot *snapshot);
void statement_finalize(sqlite3_stmt **statement);

/* One named value of a row. Columns that a row does not name are NULL. */
struct column {
    const char *name;
    enum { COLUMN_NULL, COLUMN_TEXT, COLUMN_NUMBER } type;
    const char *text;
    int64_t number;
};

/* NULL is stored as NULL. Text is stored escaped (text_escape). */
struct column text_column(const char *name, const char *value);
struct column number_column(const char *name, int64_t value);
/* Stores NULL for a negative value. */
struct column optional_column(const char *name, int64_t value);
struct column bool_column(const char *name, bool value);
struct column tristate_column(const char *name, enum tristate value);

/* A row that cannot be stored spoils the whole snapshot: snapshot_check() then says why. */
void snapshot_insert(struct snapshot *snapshot, const char *table, const struct column *columns,
                     size_t count);
#define ADD_ROW(snapshot, table, ...)                                                              \
    snapshot_insert(snapshot, table, (const struct column[]){__VA_ARGS__},                         \
                    sizeof((const struct column[]){__VA_ARGS__}) / sizeof(struct column))

MUST_CHECK int snapshot_check(const struct snapshot *snapshot, struct error *error);

/* How far a source of facts was read. An empty table proves nothing without this. */
enum source_status {
    SOURCE_READ,
    SOURCE_NOT_APPLICABLE,
    SOURCE_PARTIAL, /* its rows are true but some may be missing: a failure stands, a pass not */
    SOURCE_FAILED,
};

/* May be called many times for one source: the worst status stays, with its first reason. */
void snapshot_set_source(struct snapshot *snapshot, const char *name, enum source_status status,
                         const char *reason);

/* Gives every source that was never recorded this status. */
void snapshot_set_other_sources(struct snapshot *snapshot, enum source_status status,
                                const char *reason);

/* For a running container, the sources that follow from the others or from its running. The first
 * saved snapshots lack them. */
void snapshot_derive_running_sources(struct snapshot *snapshot);

/* A source that was never recorded has failed. */
enum source_status snapshot_get_source(const struct snapshot *snapshot, struct arena *arena,
                                       const char *name, const char **reason);

/* The first column of the first row as text, or NULL. */
const char *snapshot_value(const struct snapshot *snapshot, struct arena *arena, const char *sql);

/* From now on every text passes through `mask` before it is stored. That returns it, or a copy
 * with the secrets in it hidden. */
typedef const char *(*text_mask)(struct arena *arena, const char *text, void *context);
void snapshot_set_mask(struct snapshot *snapshot, text_mask mask, void *context);

/* Passes the sources' reasons through the mask again, for when it has learnt of more secrets. */
void snapshot_mask_sources(struct snapshot *snapshot);

/* The names of the tables, in the schema's order. */
struct strings snapshot_tables(const struct snapshot *snapshot, struct arena *arena);

/* The database as bytes, to pass between our own processes. Not a format to store or to trust:
 * for that there is snapshot/json.h. */
struct span snapshot_pack(const struct snapshot *snapshot, struct arena *arena);
struct snapshot *snapshot_unpack(struct span bytes);
