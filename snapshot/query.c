#include "snapshot/query.h"

#include "base/child.h"

#include <math.h>
#include <string.h>

enum { STEPS_PER_TICK = 500, MAX_TICKS = 100000, MAX_SECONDS = 10, MAX_ROWS = 200000 };
#define MAX_VALUE_SIZE MIB
#define MAX_RESULT_SIZE (64 * MIB)
#define MAX_SQLITE_MEMORY (512 * MIB)

static int authorize(void *context, int action, const char *first, const char *second,
                     const char *database, const char *view)
{
    (void)database, (void)view;
    const struct query *query = context;
    if (action == SQLITE_READ)
        json_object_set_new_nocheck(query->tables, first, json_true());
    if (action == SQLITE_FUNCTION)
        return text_matches(second, "load_extension fts3_tokenizer") ? SQLITE_DENY : SQLITE_OK;
    bool reads = action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_RECURSIVE;
    return reads ? SQLITE_OK : SQLITE_DENY;
}

/* Steps give the same limit on every machine. The clock is for steps that each work on a long
 * value. */
static int must_stop(void *context)
{
    struct query *query = context;
    return --query->ticks_left < 0 || monotonic_ms() > query->deadline;
}

static int describe_failure(const struct query *query, struct error *error)
{
    int code = sqlite3_errcode(query->database);
    if (code == SQLITE_AUTH)
        return error_set(error, "only SELECT is allowed");
    if (code == SQLITE_INTERRUPT && query->ticks_left < 0)
        return error_set(error, "stopped at the limit of 50 million steps");
    if (code == SQLITE_INTERRUPT)
        return error_set(error, "stopped at the limit of %d s", MAX_SECONDS);
    if (code == SQLITE_TOOBIG)
        return error_set(error, "a value is over the limit of 1 MiB");
    return error_set(error, "%s", sqlite3_errmsg(query->database));
}

static void set_limits(struct query *query, const struct snapshot *snapshot)
{
    *query = (struct query){.database = snapshot_database(snapshot),
                            .ticks_left = MAX_TICKS,
                            .deadline = monotonic_ms() + MAX_SECONDS * INT64_C(1000)};
    sqlite3_hard_heap_limit64(MAX_SQLITE_MEMORY);
    sqlite3_limit(query->database, SQLITE_LIMIT_LENGTH, MAX_VALUE_SIZE);
    sqlite3_progress_handler(query->database, STEPS_PER_TICK, must_stop, query);
}

int query_open_kept(struct query *query, const struct snapshot *snapshot, const char *sql,
                    sqlite3_stmt **kept, struct error *error)
{
    set_limits(query, snapshot);
    if (!*kept && sqlite3_prepare_v2(query->database, sql, -1, kept, NULL) != SQLITE_OK)
        return describe_failure(query, error);
    query->statement = *kept;
    query->is_kept = true;
    return 0;
}

int query_open_own(struct query *query, const struct snapshot *snapshot, const char *sql,
                   struct error *error)
{
    set_limits(query, snapshot);
    if (sqlite3_prepare_v2(query->database, sql, -1, &query->statement, NULL) != SQLITE_OK)
        return describe_failure(query, error);
    return 0;
}

int query_open(struct query *query, const struct snapshot *snapshot, const char *sql,
               struct error *error)
{
    set_limits(query, snapshot);
    query->tables = must_have(json_object());
    sqlite3_set_authorizer(query->database, authorize, query);

    const char *rest = NULL;
    if (sqlite3_prepare_v2(query->database, sql, -1, &query->statement, &rest) != SQLITE_OK)
        return describe_failure(query, error);
    CLEANUP(statement_finalize) sqlite3_stmt *second = NULL;
    if (!query->statement || sqlite3_prepare_v2(query->database, rest, -1, &second, NULL) != 0 ||
        second)
        return error_set(error, "expected exactly one SQL statement");
    /* VACUUM asks no authorizer. */
    if (!sqlite3_stmt_readonly(query->statement))
        return error_set(error, "only SELECT is allowed");
    /* It would silently be NULL. */
    if (sqlite3_bind_parameter_count(query->statement) > 0)
        return error_set(
            error, "there are no parameters; put text that starts with $, : or @ in 'quotes'");
    return 0;
}

void query_close(struct query *query)
{
    if (!query->database)
        return;
    if (query->is_kept)
        sqlite3_reset(query->statement);
    else
        sqlite3_finalize(query->statement);
    if (query->tables)
        sqlite3_set_authorizer(query->database, NULL, NULL);
    json_decref(query->tables);
    query->tables = NULL;
    query->statement = NULL;
    sqlite3_progress_handler(query->database, 0, NULL, NULL);
}

bool query_is_text(const struct query *query, int column)
{
    int type = sqlite3_column_type(query->statement, column);
    return type == SQLITE_TEXT || type == SQLITE_BLOB;
}

int query_next(struct query *query, struct error *error)
{
    int result = sqlite3_step(query->statement);
    if (result != SQLITE_ROW)
        return result == SQLITE_DONE ? 0 : describe_failure(query, error);
    for (int column = 0; column < sqlite3_column_count(query->statement); column++)
        query->bytes += query_is_text(query, column)
                            ? (size_t)sqlite3_column_bytes(query->statement, column)
                            : sizeof(int64_t);
    if (++query->rows > MAX_ROWS || query->bytes > MAX_RESULT_SIZE)
        return error_set(error, "the result is over the limit of %d rows or 64 MiB", MAX_ROWS);
    return 1;
}

const char *query_text(const struct query *query, struct arena *arena, int column)
{
    const char *text =
        column < 0 ? NULL : (const char *)sqlite3_column_text(query->statement, column);
    if (!text)
        return NULL;
    size_t size = (size_t)sqlite3_column_bytes(query->statement, column);
    return text_escape(arena, (struct span){text, size});
}

enum tristate query_truth(const struct query *query, int column)
{
    if (sqlite3_column_type(query->statement, column) == SQLITE_NULL)
        return UNKNOWN;
    return known(sqlite3_column_double(query->statement, column) != 0);
}

int query_column(const struct query *query, const char *name)
{
    int column = sqlite3_column_count(query->statement) - 1;
    while (column >= 0 && !text_equal(sqlite3_column_name(query->statement, column), name))
        column--;
    return column;
}

static json_t *column_value(const struct query *query, struct arena *arena, int column)
{
    int type = sqlite3_column_type(query->statement, column);
    if (type == SQLITE_NULL)
        return json_null();
    if (type == SQLITE_INTEGER)
        return json_integer(sqlite3_column_int64(query->statement, column));
    if (type == SQLITE_FLOAT && isfinite(sqlite3_column_double(query->statement, column)))
        return json_real(sqlite3_column_double(query->statement, column));
    return json_string(query_text(query, arena, column));
}

static json_t *current_row(struct query *query)
{
    CLEANUP(arena_free) struct arena arena = {0};
    json_t *row = must_have(json_object());
    for (int column = 0; column < sqlite3_column_count(query->statement); column++) {
        const char *name =
            text_escape(&arena, span_of(sqlite3_column_name(query->statement, column)));
        if (json_object_get(row, name))
            name = arena_printf(&arena, "%s:%d", name, column + 1);
        query->bytes += strlen(name);
        json_object_set_new(row, name, must_have(column_value(query, &arena, column)));
    }
    return row;
}

json_t *query_remaining_rows(struct query *query, struct error *error)
{
    json_auto_t *rows = must_have(json_array());
    int found = 0;
    while ((found = query_next(query, error)) > 0)
        json_array_append_new(rows, current_row(query));
    return found < 0 ? NULL : json_incref(rows);
}

json_t *query_rows(const struct snapshot *snapshot, const char *sql, struct error *error)
{
    CLEANUP(query_close) struct query query = {0};
    return query_open(&query, snapshot, sql, error) < 0 ? NULL
                                                        : query_remaining_rows(&query, error);
}
