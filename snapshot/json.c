#include "snapshot/json.h"

#include "snapshot/query.h"

#define FORMAT_NAME "mcpaudit-snapshot"
enum { SCHEMA_VERSION = 1, MAX_TARGETS = 2000 };

void snapshots_free(struct snapshots *snapshots)
{
    FOR_EACH (snapshot, *snapshots)
        snapshot_free(snapshot);
    snapshots->count = 0;
}

static json_t *tables_to_json(const struct snapshot *snapshot, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    json_auto_t *tables = must_have(json_object());
    struct strings names = snapshot_tables(snapshot, &arena);
    FOR_EACH (name, names) {
        json_t *rows = query_rows(snapshot, arena_printf(&arena, "SELECT * FROM %s", *name), error);
        if (!rows)
            return NULL;
        json_object_set_new(tables, *name, rows);
    }
    return json_incref(tables);
}

json_t *snapshots_to_json(struct snapshots snapshots, struct error *error)
{
    json_auto_t *targets = must_have(json_array());
    FOR_EACH (snapshot, snapshots)
        if (json_array_append_new(targets, tables_to_json(*snapshot, error)) < 0)
            return NULL;
    return must_have(json_pack("{ss si s{ss ss} sO}", "format", FORMAT_NAME, "schema_version",
                               SCHEMA_VERSION, "tool", "name", "mcpaudit", "version",
                               MCPAUDIT_VERSION, "targets", targets));
}

static int load_row(struct snapshot *snapshot, const char *table, json_t *row, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    ARRAY_OF(struct column) columns = {0};
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (row, name, value) {
        /* The name becomes part of a statement. */
        if (sqlite3_table_column_metadata(snapshot_database(snapshot), NULL, table, name, NULL,
                                          NULL, NULL, NULL, NULL) != SQLITE_OK)
            return error_set(error, "unknown column '%.64s'; a newer mcpaudit may know it", name);
        if (json_is_integer(value))
            APPEND(&arena, columns, number_column(name, json_integer_value(value)));
        else if (json_is_string(value) || json_is_null(value))
            APPEND(&arena, columns, text_column(name, json_string_value(value)));
        else
            return error_set(error, "'%s' must be text, a whole number or null", name);
    }
    if (columns.count == 0)
        return error_set(error, "expected an object of columns");
    snapshot_insert(snapshot, table, columns.items, columns.count);
    return snapshot_check(snapshot, error);
}

static int load_table(struct snapshot *snapshot, const char *table, json_t *rows,
                      struct error *error)
{
    if (!json_is_array(rows))
        return error_set(error, "table %s: expected an array of rows", table);
    size_t index = 0;
    json_t *row = NULL;
    json_array_foreach (rows, index, row)
        if (load_row(snapshot, table, row, error) < 0)
            return error_wrap(error, "table %s, row %zu", table, index + 1);
    return 0;
}

/* A table that was cut out of the file would otherwise read as "nothing found". */
static int check_tables_present(struct snapshot *snapshot, json_t *tables, struct error *error)
{
    CLEANUP(query_close) struct query needed = {0};
    CLEANUP(arena_free) struct arena arena = {0};
    if (query_open_own(&needed, snapshot,
                       "SELECT fills FROM known_sources JOIN sources USING (name)", error) < 0)
        return -1;
    int found = 0;
    while ((found = query_next(&needed, error)) > 0) {
        struct strings names = text_split(&arena, span_of(query_text(&needed, &arena, 0)), " ");
        FOR_EACH (name, names)
            if (!json_object_get(tables, *name))
                return error_set(error, "the table %s is missing", *name);
    }
    return found;
}

int snapshot_from_json(struct snapshot *snapshot, json_t *tables, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct strings known_tables = snapshot_tables(snapshot, &arena);
    const char *table = NULL;
    json_t *rows = NULL;
    json_object_foreach (tables, table, rows) {
        if (!strings_contain(known_tables, table))
            return error_set(error, "unknown table '%.64s'; a newer mcpaudit may know it", table);
        if (load_table(snapshot, table, rows, error) < 0)
            return -1;
    }
    if (json_array_size(json_object_get(tables, "target")) != 1)
        return error_set(error, "the table target must have exactly one row");
    if (check_tables_present(snapshot, tables, error) < 0)
        return -1;
    if (snapshot_value(snapshot, &arena, "SELECT 1 FROM sources WHERE name = 'processes'"))
        snapshot_derive_running_sources(snapshot);
    return 0;
}

int snapshots_from_json(struct arena *arena, const json_t *document, struct snapshots *snapshots,
                        struct error *error)
{
    if (!text_equal(json_string_value(json_object_get(document, "format")), FORMAT_NAME))
        return error_set(error, "not a snapshot; 'mcpaudit -f snapshot TARGET' saves one");
    json_int_t version = json_integer_value(json_object_get(document, "schema_version"));
    if (version < 1)
        return error_set(error, "schema_version must be a whole number above 0");
    if (version != SCHEMA_VERSION)
        return error_set(error, "snapshot version %lld; this mcpaudit reads version %d", version,
                         SCHEMA_VERSION);
    json_t *targets = json_object_get(document, "targets");
    if (json_array_size(targets) == 0 || json_array_size(targets) > MAX_TARGETS)
        return error_set(error, "a snapshot must hold from 1 to %d targets", MAX_TARGETS);

    CLEANUP(snapshots_free) struct snapshots loaded = {0};
    size_t index = 0;
    json_t *tables = NULL;
    json_array_foreach (targets, index, tables) {
        APPEND(arena, loaded, snapshot_new());
        if (snapshot_from_json(loaded.items[index], tables, error) < 0)
            return error_wrap(error, "target %zu", index + 1);
    }
    FOR_EACH (snapshot, loaded)
        APPEND(arena, *snapshots, *snapshot);
    loaded.count = 0;
    return 0;
}
