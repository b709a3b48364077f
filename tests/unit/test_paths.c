#include "tests/unit/judging.h"

#include "rules/path_search.h"

#define ACCESS(rows)                                                                               \
    "INSERT INTO server_access (server, kind, asset, holds, basis) "                               \
    "SELECT *, 'observed' FROM (VALUES " rows ");"
#define EGRESS(reachable)                                                                          \
    "INSERT INTO destinations (category, name, reachable, reason, basis) "                         \
    "VALUES ('internet', 'all', " reachable ", 'a route', 'inferred');"
#define EXPOSED                                                                                    \
    "INSERT INTO exposures (secret, via, readable, basis) VALUES ('KEY', 'environ', 1, "           \
    "'observed');"
#define A_SENDS_KEY ACCESS("('a', 'environ', 'KEY', 1), ('a', 'network', 'internet', 1)")

/* After the failures of the rules that match `waived` are. */
static struct exposure_paths paths_of(struct arena *arena, const char *sql, const char *waived)
{
    CLEANUP(snapshot_free) struct snapshot *snapshot = facts(sql);
    snapshot_set_other_sources(snapshot, SOURCE_READ, NULL);
    CLEANUP(compiled_rules_close) struct compiled_rules compiled = {0};
    struct results results = {0};
    struct error error;
    if (rules_load_builtin(arena, &compiled.rules, &error) < 0 ||
        rules_evaluate_compiled(arena, &compiled, snapshot, &results, &error) < 0)
        fail_msg("%s", error.message);
    FOR_EACH (result, results)
        if (result->status == STATUS_FAIL && text_matches(result->rule->id, waived))
            result->status = STATUS_WAIVED;
    return paths_find(arena, &compiled, results);
}

static void expect_titles(const char *sql, const char *expected)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct exposure_paths paths = paths_of(&arena, sql, "");
    struct strings titles = {0};
    FOR_EACH (path, paths)
        APPEND(&arena, titles, path->title);
    assert_string_equal(text_join(&arena, titles, "; "), expected);
}

static void every_query_compiles(void **state)
{
    (void)state;
    CLEANUP(snapshot_free) struct snapshot *snapshot = snapshot_new();
    CLEANUP(path_entries_close) struct path_entries entries = {0};
    struct rules rules = {0};
    struct error error;
    if (path_entries_load(&entries, &error) < 0 ||
        rules_load_builtin(&entries.arena, &rules, &error) < 0)
        fail_msg("%s", error.message);
    FOR_EACH (entry, entries.paths) {
        json_auto_t *rows = query_rows(snapshot, entry->sql, &error);
        if (!rows)
            fail_msg("%s: %s", entry->id, error.message);
        FOR_EACH (id, entry->from)
            assert_non_null(rules_find(rules, *id));
    }
    json_auto_t *networks = query_rows(snapshot, entries.graph_sql, &error);
    assert_int_equal(json_array_size(networks), 4);
}

static void every_step_must_hold_for_one_server(void **state)
{
    (void)state;
    expect_titles(EXPOSED EGRESS("1") A_SENDS_KEY,
                  "The MCP server 'a' can send KEY to the outside");
    expect_titles(EXPOSED EGRESS("0") A_SENDS_KEY, "");
    expect_titles(EXPOSED EGRESS("1")
                      ACCESS("('a', 'environ', 'KEY', 1), ('b', 'network', 'internet', 1)"),
                  "");
}

static void an_unknown_step_makes_a_path_possible(void **state)
{
    (void)state;
    static const char *const doubts[] = {
        EXPOSED EGRESS("NULL") A_SENDS_KEY,
        EXPOSED A_SENDS_KEY "INSERT INTO sources VALUES ('egress', 'failed', 'no firewall');",
        EXPOSED EGRESS("1") A_SENDS_KEY
        "UPDATE server_access SET holds = NULL WHERE asset = 'KEY';",
        EXPOSED EGRESS("1") A_SENDS_KEY
        "UPDATE server_access SET holds = NULL WHERE asset <> 'KEY';",
        EXPOSED EGRESS("0") A_SENDS_KEY
        "UPDATE destinations SET filtered_inside = 1; INSERT INTO capabilities (name, "
        "engine_default, allows, attainable, basis) VALUES ('NET_ADMIN', 0, '', 1, 'observed');",
    };
    FOR_EACH_IN_TABLE (sql, doubts)
        expect_titles(*sql, "The MCP server 'a' may be able to send KEY to the outside");
}

static void only_servers_with_the_same_assets_share_a_path(void **state)
{
    (void)state;
    expect_titles(EXPOSED EGRESS("1") ACCESS("('a', 'environ', 'KEY', 1), ('a', 'memory', 'KEY', "
                                             "1), "
                                             "('a', 'environ', 'PIN', 1), ('b', 'environ', 'PIN', "
                                             "1), "
                                             "('b', 'environ', 'KEY', 1), ('c', 'environ', 'KEY', "
                                             "1)") "INSERT INTO server_access (server, kind, "
                                                   "asset, holds, basis) "
                                                   "SELECT DISTINCT server, 'network', 'internet', "
                                                   "1, basis FROM server_access;"
                                                   "INSERT INTO mcp_servers (name, transport, "
                                                   "disabled, sandboxed, evidence, path, basis) "
                                                   "SELECT DISTINCT server, 'stdio', 0, 0, '', "
                                                   "'/c', basis FROM server_access;",
                  "The MCP servers 'a' and 'b' can send KEY and PIN to the outside; "
                  "The MCP server 'c' can send KEY to the outside");
}

static void a_path_is_waived_only_with_all_of_its_evidence(void **state)
{
    (void)state;
    CLEANUP(arena_free) struct arena arena = {0};
    const char *sql = EXPOSED EGRESS("1") A_SENDS_KEY;
    assert_false(paths_of(&arena, sql, "egress.*").items[0].waived);
    assert_true(paths_of(&arena, sql, "egress.* secrets.*").items[0].waived);
}

static void another_container_is_a_start_and_the_count_is_bounded(void **state)
{
    (void)state;
    CLEANUP(arena_free) struct arena arena = {0};
    struct exposure_paths paths = paths_of(
        &arena,
        "INSERT INTO sources VALUES ('neighbours', 'read', NULL);"
        "WITH n (i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 20) "
        "INSERT INTO crossings (secret, via, holder, reader, reader_container, readable, source, "
        "basis) SELECT 'KEY' || i, 'environ', 'x', 'y', 'c' || i, 1, '/proc/1', 'observed' FROM n;",
        "");
    assert_int_equal(paths.count, MAX_PATHS);
    assert_int_equal(paths.left_out, 20 - MAX_PATHS);
    assert_string_equal(paths.items[0].title, "The container 'c1' can read this one's KEY1");
    assert_string_equal(paths.items[0].steps.items[1].evidence->subject,
                        "KEY1 through a shared PID namespace");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_query_compiles),
        cmocka_unit_test(every_step_must_hold_for_one_server),
        cmocka_unit_test(an_unknown_step_makes_a_path_possible),
        cmocka_unit_test(only_servers_with_the_same_assets_share_a_path),
        cmocka_unit_test(a_path_is_waived_only_with_all_of_its_evidence),
        cmocka_unit_test(another_container_is_a_start_and_the_count_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
