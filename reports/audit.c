/* The few facts about a target that reports need besides its results. */
#include "reports/report.h"

#include "snapshot/query.h"

static void make_boolean(json_t *row, const char *key)
{
    json_t *value = json_object_get(row, key);
    if (json_is_integer(value))
        json_object_set_new(row, key, json_boolean(json_integer_value(value)));
}

static const char *list_servers(struct arena *arena, const struct snapshot *snapshot)
{
    CLEANUP(query_close) struct query query = {0};
    struct error ignored;
    if (query_open_own(
            &query, snapshot,
            "SELECT name, transport, sandboxed, disabled, process IS NOT NULL AS running, "
            "path AS config FROM mcp_servers",
            &ignored) < 0)
        return NULL;
    json_auto_t *servers = query_remaining_rows(&query, &ignored);
    size_t index = 0;
    json_t *server = NULL;
    json_array_foreach (servers, index, server) {
        make_boolean(server, "sandboxed");
        make_boolean(server, "disabled");
        make_boolean(server, "running");
    }
    AUTO_FREE char *text = json_dumps(servers, JSON_COMPACT);
    return arena_strdup(arena, text);
}

static void take_facts(struct arena *arena, struct audit *audit)
{
    CLEANUP(query_close) struct query query = {0};
    struct error ignored;
    if (query_open_own(&query, audit->snapshot, "SELECT * FROM target", &ignored) < 0 ||
        query_next(&query, &ignored) <= 0)
        return;
    for (int i = 0; i < sqlite3_column_count(query.statement); i++) {
        const char *value = query_text(&query, arena, i);
        if (value)
            APPEND(arena, audit->facts,
                   {arena_strdup(arena, sqlite3_column_name(query.statement, i)), value});
    }
}

struct audit audit_of(struct arena *arena, struct snapshot *snapshot)
{
    struct audit audit = {.snapshot = snapshot,
                          .origin = origin_of(arena, snapshot),
                          .servers = list_servers(arena, snapshot)};
    take_facts(arena, &audit);
    audit.assumes_a_server =
        audit.origin.running &&
        snapshot_value(
            snapshot, arena,
            "SELECT 1 FROM sources WHERE name = 'mcp-configs' AND status = 'read' AND NOT "
            "EXISTS (SELECT 1 FROM mcp_servers WHERE transport = 'stdio' AND NOT disabled)");
    return audit;
}

const char *audit_fact(struct arena *arena, const struct audit *audit, const char *column)
{
    FOR_EACH (fact, audit->facts)
        if (text_equal(fact->name, column))
            return arena_strdup(arena, fact->value);
    return NULL;
}
