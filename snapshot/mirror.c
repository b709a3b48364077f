#include "snapshot/mirror.h"

#include "base/buffer.h"

#include <string.h>

static const char SELECT_ALL[] = "SELECT * FROM ";

void mirror_open(struct mirror *mirror)
{
    if (mirror->snapshot)
        return;
    mirror->snapshot = snapshot_new();
    snapshot_keep_statements(mirror->snapshot);
    /* Its rows were checked when they were first stored. */
    sqlite3_exec(snapshot_database(mirror->snapshot), "PRAGMA ignore_check_constraints = ON", NULL,
                 NULL, NULL);
    struct strings names = snapshot_tables(mirror->snapshot, &mirror->arena);
    FOR_EACH (name, names)
        APPEND(&mirror->arena, mirror->tables,
               {.select = arena_printf(&mirror->arena, "%s%s", SELECT_ALL, *name)});
}

void mirror_close(struct mirror *mirror)
{
    FOR_EACH (table, mirror->tables) {
        statement_finalize(&table->clear);
        statement_finalize(&table->insert);
    }
    snapshot_free(&mirror->snapshot);
    arena_free(&mirror->arena);
}

static void compile(sqlite3 *database, struct mirrored_table *table, int columns)
{
    const char *name = table->select + strlen(SELECT_ALL);
    CLEANUP(buffer_free) struct buffer clear = {0};
    CLEANUP(buffer_free) struct buffer insert = {0};
    buffer_printf(&clear, "DELETE FROM %s", name);
    buffer_printf(&insert, "INSERT INTO %s VALUES (", name);
    for (int column = 1; column <= columns; column++)
        buffer_append_text(&insert, column < columns ? "?," : "?)");
    sqlite3_prepare_v2(database, clear.data, -1, &table->clear, NULL);
    sqlite3_prepare_v2(database, insert.data, -1, &table->insert, NULL);
}

static bool run(sqlite3_stmt *statement)
{
    bool done = sqlite3_step(statement) == SQLITE_DONE;
    sqlite3_reset(statement);
    return done;
}

static bool copy_table(sqlite3 *to, sqlite3 *from, struct mirrored_table *table)
{
    CLEANUP(statement_finalize) sqlite3_stmt *row = NULL;
    sqlite3_prepare_v2(from, table->select, -1, &row, NULL);
    if (table->clear && !run(table->clear))
        return false;
    int step = SQLITE_ERROR;
    while ((step = sqlite3_step(row)) == SQLITE_ROW) {
        if (!table->clear)
            compile(to, table, sqlite3_column_count(row));
        for (int column = 0; column < sqlite3_column_count(row); column++)
            sqlite3_bind_value(table->insert, column + 1, sqlite3_column_value(row, column));
        if (!run(table->insert))
            return false;
    }
    return step == SQLITE_DONE;
}

int mirror_show(struct mirror *mirror, const struct snapshot *snapshot, struct error *error)
{
    mirror_open(mirror);
    FOR_EACH (table, mirror->tables)
        if (!copy_table(snapshot_database(mirror->snapshot), snapshot_database(snapshot), table))
            return error_set(error, "its facts cannot be read: %s failed", table->select);
    return 0;
}
