#include "snapshot/snapshot.h"

#include "base/buffer.h"
#include "base/embedded.h"

#include <stdlib.h>
#include <string.h>

extern const struct embedded_file snapshot_schema[];

enum { MAX_KEPT = 48 };

/* Compiling a statement takes longer than running it. The oldest makes way for a new one. */
struct kept_statements {
    sqlite3_stmt *items[MAX_KEPT];
    size_t limit, next;
    sqlite3_stmt *source_lookup;
};

struct snapshot {
    sqlite3 *database;
    struct kept_statements *kept;
    text_mask mask;
    void *mask_context;
    bool spoiled;
    struct error error;
};

static const char *const status_names[] = {
    [SOURCE_READ] = "read",
    [SOURCE_NOT_APPLICABLE] = "not-applicable",
    [SOURCE_PARTIAL] = "partial",
    [SOURCE_FAILED] = "failed",
};

static void spoil(struct snapshot *snapshot, const char *where)
{
    if (!snapshot->spoiled)
        error_set(&snapshot->error, "%s: %s", where, sqlite3_errmsg(snapshot->database));
    snapshot->spoiled = true;
}

static void execute(struct snapshot *snapshot, const char *sql)
{
    if (sqlite3_exec(snapshot->database, sql, NULL, NULL, NULL) != SQLITE_OK)
        spoil(snapshot, "preparing the snapshot");
}

/* NULL for SQL that does not compile; stepping that gives an error, not a crash. */
static sqlite3_stmt *prepare(const struct snapshot *snapshot, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(snapshot->database, sql, -1, &statement, NULL);
    return statement;
}

/* The caller resets it, and is done with it before it asks for another. */
static sqlite3_stmt *prepare_kept(const struct snapshot *snapshot, const char *sql)
{
    struct kept_statements *kept = snapshot->kept;
    for (size_t i = 0; i < kept->limit; i++)
        if (kept->items[i] && text_equal(sqlite3_sql(kept->items[i]), sql))
            return kept->items[i];
    if (kept->next >= kept->limit)
        kept->next = 0;
    sqlite3_stmt **oldest = &kept->items[kept->next++];
    sqlite3_finalize(*oldest);
    return *oldest = prepare(snapshot, sql);
}

/* The first statement makes SQLite parse the schema, which most unpacked snapshots never need. */
static sqlite3_stmt *source_lookup(const struct snapshot *snapshot)
{
    if (!snapshot->kept->source_lookup)
        snapshot->kept->source_lookup =
            prepare(snapshot, "SELECT status, reason FROM sources WHERE name = ?");
    return snapshot->kept->source_lookup;
}

static struct snapshot *open_empty(const char *name, const char *file_system)
{
    struct snapshot *snapshot = must_have(calloc(1, sizeof *snapshot));
    snapshot->kept = must_have(calloc(1, sizeof *snapshot->kept));
    snapshot->kept->limit = 1;                  /* a report may hold thousands of snapshots */
    sqlite3_config(SQLITE_CONFIG_SINGLETHREAD); /* only the first call counts */
    /* Otherwise each temporary table, such as that of an IN list, starts with 20 pages. */
    sqlite3_config(SQLITE_CONFIG_PAGECACHE, NULL, 0, 0);
    if (sqlite3_open_v2(name, &snapshot->database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE,
                        file_system) != SQLITE_OK)
        out_of_memory();
    execute(snapshot, "PRAGMA temp_store = MEMORY; PRAGMA page_size = 1024");
    /* Otherwise a misspelt "column" in a rule would silently be a string. */
    sqlite3_db_config(snapshot->database, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    return snapshot;
}

static struct snapshot *with_tables(struct snapshot *snapshot)
{
    execute(snapshot, "BEGIN");
    for (const struct embedded_file *file = snapshot_schema; file->name; file++)
        execute(snapshot, file->text);
    execute(snapshot, "COMMIT");
    return snapshot;
}

struct snapshot *snapshot_new(void)
{
    struct snapshot *snapshot = with_tables(open_empty(":memory:", NULL));
    execute(snapshot, "BEGIN"); /* cheaper than a transaction for each row */
    return snapshot;
}

struct snapshot *snapshot_new_as_file(void)
{
    return with_tables(open_empty("private", "memdb"));
}

void snapshot_keep_statements(struct snapshot *snapshot)
{
    snapshot->kept->limit = MAX_KEPT;
}

void snapshot_clear(struct snapshot *snapshot)
{
    execute(snapshot, "ROLLBACK; BEGIN");
    snapshot_set_mask(snapshot, NULL, NULL);
}

void snapshot_free(struct snapshot **snapshot)
{
    if (!*snapshot)
        return;
    FOR_EACH_IN_TABLE (statement, (*snapshot)->kept->items)
        sqlite3_finalize(*statement);
    sqlite3_finalize((*snapshot)->kept->source_lookup);
    free((*snapshot)->kept);
    sqlite3_close((*snapshot)->database);
    free(*snapshot);
    *snapshot = NULL;
}

sqlite3 *snapshot_database(const struct snapshot *snapshot)
{
    return snapshot->database;
}

void statement_finalize(sqlite3_stmt **statement)
{
    sqlite3_finalize(*statement);
    *statement = NULL;
}

static void statement_reset(sqlite3_stmt **statement)
{
    sqlite3_reset(*statement);
}

static const char *copy_column(struct arena *arena, sqlite3_stmt *row, int index)
{
    return arena_strdup(arena, (const char *)sqlite3_column_text(row, index));
}

struct column text_column(const char *name, const char *value)
{
    return (struct column){.name = name, .type = value ? COLUMN_TEXT : COLUMN_NULL, .text = value};
}

struct column number_column(const char *name, int64_t value)
{
    return (struct column){.name = name, .type = COLUMN_NUMBER, .number = value};
}

struct column optional_column(const char *name, int64_t value)
{
    return value < 0 ? text_column(name, NULL) : number_column(name, value);
}

struct column bool_column(const char *name, bool value)
{
    return number_column(name, value);
}

struct column tristate_column(const char *name, enum tristate value)
{
    return optional_column(name, value == UNKNOWN ? -1 : value == YES);
}

static sqlite3_stmt *prepare_insert(struct snapshot *snapshot, const char *table,
                                    const struct column *columns, size_t count)
{
    CLEANUP(buffer_free) struct buffer sql = {0};
    buffer_printf(&sql, "INSERT INTO %s (", table);
    for (size_t i = 0; i < count; i++) {
        buffer_append_text(&sql, i > 0 ? "," : "");
        buffer_append_text(&sql, columns[i].name);
    }
    for (size_t i = 0; i < count; i++)
        buffer_append_text(&sql, i > 0 ? ",?" : ") VALUES (?");
    buffer_append_text(&sql, ")");
    return prepare_kept(snapshot, sql.data);
}

void snapshot_set_mask(struct snapshot *snapshot, text_mask mask, void *context)
{
    snapshot->mask = mask;
    snapshot->mask_context = context;
}

/* Rules compare some columns with words of our own. Were those masked, a target could switch a
 * rule off by choosing such a word for a password. */
static const char *masked(const struct snapshot *snapshot, struct arena *arena, const char *table,
                          const struct column *column)
{
    static const char own_words[] = "*.basis *.kind *.category *.place *.via *.transport "
                                    "*.resource *.status *.runtime *.host_lsm sources.name "
                                    "*.fault capabilities.name syscalls.name";
    const char *text = column->text;
    if (snapshot->mask)
        text = snapshot->mask(arena, text, snapshot->mask_context);
    if (text != column->text &&
        text_matches(arena_printf(arena, "%s.%s", table, column->name), own_words))
        return column->text;
    return text;
}

static void bind_column(const struct snapshot *snapshot, struct arena *arena, const char *table,
                        sqlite3_stmt *statement, int index, const struct column *column)
{
    if (column->type == COLUMN_TEXT) {
        const char *text = masked(snapshot, arena, table, column);
        sqlite3_bind_text(statement, index, text_escape(arena, span_of(text)), -1, SQLITE_STATIC);
    } else if (column->type == COLUMN_NUMBER) {
        sqlite3_bind_int64(statement, index, column->number);
    }
}

void snapshot_insert(struct snapshot *snapshot, const char *table, const struct column *columns,
                     size_t count)
{
    CLEANUP(arena_free) struct arena arena = {0};
    sqlite3_stmt *insert = prepare_insert(snapshot, table, columns, count);
    if (!insert) {
        spoil(snapshot, table);
        return;
    }
    for (size_t i = 0; i < count; i++)
        bind_column(snapshot, &arena, table, insert, (int)i + 1, &columns[i]);
    if (sqlite3_step(insert) != SQLITE_DONE)
        spoil(snapshot, table);
    sqlite3_reset(insert);
    sqlite3_clear_bindings(insert);
}

int snapshot_check(const struct snapshot *snapshot, struct error *error)
{
    if (!snapshot->spoiled)
        return 0;
    *error = snapshot->error;
    return -1;
}

static bool find_source(const struct snapshot *snapshot, struct arena *arena, const char *name,
                        enum source_status *status, const char **reason)
{
    CLEANUP(statement_reset) sqlite3_stmt *row = source_lookup(snapshot);
    sqlite3_bind_text(row, 1, name, -1, SQLITE_STATIC);
    if (sqlite3_step(row) != SQLITE_ROW)
        return false;
    *status = SOURCE_FAILED;
    FOR_EACH_IN_TABLE (status_name, status_names)
        if (text_equal(*status_name, (const char *)sqlite3_column_text(row, 0)))
            *status = (enum source_status)(status_name - status_names);
    *reason = copy_column(arena, row, 1);
    return true;
}

void snapshot_set_source(struct snapshot *snapshot, const char *name, enum source_status status,
                         const char *reason)
{
    CLEANUP(arena_free) struct arena arena = {0};
    enum source_status old_status = SOURCE_READ;
    const char *old_reason = NULL;
    if (find_source(snapshot, &arena, name, &old_status, &old_reason) && old_status >= status)
        return;
    ADD_ROW(snapshot, "sources", text_column("name", name),
            text_column("status", status_names[status]), text_column("reason", reason));
}

void snapshot_set_other_sources(struct snapshot *snapshot, enum source_status status,
                                const char *reason)
{
    CLEANUP(statement_reset)
    sqlite3_stmt *insert = prepare_kept(
        snapshot, "INSERT OR IGNORE INTO sources SELECT name, ?, ? FROM known_sources");
    sqlite3_bind_text(insert, 1, status_names[status], -1, SQLITE_STATIC);
    sqlite3_bind_text(insert, 2, reason, -1, SQLITE_STATIC);
    if (sqlite3_step(insert) != SQLITE_DONE)
        spoil(snapshot, "sources");
}

void snapshot_derive_running_sources(struct snapshot *snapshot)
{
    execute(snapshot,
            "INSERT OR IGNORE INTO sources "
            "SELECT 'filter', status, reason FROM sources WHERE name = 'syscalls' "
            "    AND status <> 'read' "
            "UNION ALL SELECT column1, status, reason FROM (VALUES ('users'), ('filter')), sources "
            "    WHERE name = 'processes' "
            "UNION ALL SELECT column1, 'read', NULL "
            "    FROM (VALUES ('running'), ('run-options'), ('filter-drift')) "
            "UNION ALL SELECT 'neighbours', 'not-applicable', "
            "    'Only --all looks at the other containers' "
            "UNION ALL SELECT column1, 'not-applicable', 'That is for images and config files' "
            "    FROM (VALUES ('pod-fields'), ('written-text'), ('image-config'), "
            "                 ('seccomp-profile'), ('build'), ('image-references'), "
            "                 ('layer-files'))");
}

void snapshot_mask_sources(struct snapshot *snapshot)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *list = snapshot_value(snapshot, &arena,
                                      "SELECT group_concat(name) FROM sources WHERE reason > ''");
    struct strings names = text_split(&arena, span_of(list), ",");
    FOR_EACH (name, names) {
        const char *reason = NULL;
        enum source_status status = snapshot_get_source(snapshot, &arena, *name, &reason);
        ADD_ROW(snapshot, "sources", text_column("name", *name),
                text_column("status", status_names[status]), text_column("reason", reason));
    }
}

enum source_status snapshot_get_source(const struct snapshot *snapshot, struct arena *arena,
                                       const char *name, const char **reason)
{
    enum source_status status = SOURCE_FAILED;
    if (!find_source(snapshot, arena, name, &status, reason) || !*reason)
        *reason = arena_printf(arena, "the snapshot has no facts on %s", name);
    return status;
}

const char *snapshot_value(const struct snapshot *snapshot, struct arena *arena, const char *sql)
{
    CLEANUP(statement_reset) sqlite3_stmt *row = prepare_kept(snapshot, sql);
    return sqlite3_step(row) == SQLITE_ROW ? copy_column(arena, row, 0) : NULL;
}

struct strings snapshot_tables(const struct snapshot *snapshot, struct arena *arena)
{
    struct strings tables = {0};
    CLEANUP(statement_finalize)
    sqlite3_stmt *row = prepare(snapshot, "SELECT name FROM sqlite_schema WHERE type = 'table'");
    while (sqlite3_step(row) == SQLITE_ROW)
        APPEND(arena, tables, copy_column(arena, row, 0));
    return tables;
}

struct span snapshot_pack(const struct snapshot *snapshot, struct arena *arena)
{
    sqlite3_int64 size = 0;
    unsigned char *bytes = must_have(sqlite3_serialize(snapshot->database, "main", &size, 0));
    struct span packed = {arena_copy(arena, bytes, (size_t)size), (size_t)size};
    sqlite3_free(bytes);
    return packed;
}

struct snapshot *snapshot_unpack(struct span bytes)
{
    struct snapshot *snapshot = open_empty(":memory:", NULL);
    unsigned char *copy = memcpy(must_have(sqlite3_malloc64(bytes.size)), bytes.data, bytes.size);
    sqlite3_int64 size = (sqlite3_int64)bytes.size;
    if (sqlite3_deserialize(snapshot->database, "main", copy, size, size,
                            SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE) != 0)
        spoil(snapshot, "unpacking");
    return snapshot;
}
