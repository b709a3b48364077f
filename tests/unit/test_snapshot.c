#include "tests/unit/judging.h"

#include "snapshot/json.h"
#include "snapshot/mirror.h"

#define DOCUMENT(version, targets)                                                                 \
    "{'format': 'mcpaudit-snapshot', 'schema_version': " version ", 'targets': [" targets "]}"
#define TARGET "'target': [{'kind': 'container', 'name': 'agent', 'basis': 'observed'}]"
#define WITH(tables) DOCUMENT("1", "{" TARGET ", " tables "}")

/* The rows as compact JSON, or the error. */
static const char *ask(struct arena *arena, const struct snapshot *snapshot, const char *sql)
{
    struct error error;
    json_auto_t *rows = query_rows(snapshot, sql, &error);
    AUTO_FREE char *text = json_dumps(rows, JSON_COMPACT);
    return arena_strdup(arena, rows ? text : error.message);
}

/* Loads JSON that is written with single quotes. Gives the error, or "". */
static const char *load(struct arena *arena, const char *text, struct snapshots *snapshots)
{
    char *copy = arena_strdup(arena, text);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_auto_t *document = json_loads(copy, 0, NULL);
    assert_non_null(document);
    struct error error;
    return snapshots_from_json(arena, document, snapshots, &error) < 0
               ? arena_strdup(arena, error.message)
               : "";
}

static const char *refusal(struct arena *arena, const char *text)
{
    CLEANUP(snapshots_free) struct snapshots snapshots = {0};
    const char *message = load(arena, text, &snapshots);
    assert_int_equal(snapshots.count, 0);
    return message;
}

static void a_query_can_only_read(void **state)
{
    static const char *const statements[] = {
        "DELETE FROM target",
        "WITH x AS (SELECT 1) UPDATE target SET name = 'b' RETURNING name",
        "DROP TABLE target",
        "CREATE TEMP TABLE t (x)",
        "ATTACH ':memory:' AS other",
        "PRAGMA table_list",
        "BEGIN",
        "VACUUM",
    };
    CLEANUP(snapshot_free) struct snapshot *snapshot = facts("");
    FOR_EACH_IN_TABLE (statement, statements)
        assert_string_equal(ask(*state, snapshot, *statement), "only SELECT is allowed");
    assert_contains(ask(*state, snapshot, "SELECT load_extension('x')"), "load_extension");
    assert_contains(ask(*state, snapshot, "SELECT 1; DELETE FROM target"), "exactly one");
    assert_contains(ask(*state, snapshot, "-- nothing"), "exactly one");
    assert_string_equal(ask(*state, snapshot, "SELECT name FROM target; -- still there"),
                        "[{\"name\":\"agent\"}]");
}

#define COUNT_UP "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) "

static void a_query_is_limited_in_size(void **state)
{
    CLEANUP(snapshot_free) struct snapshot *snapshot = facts("");
    assert_contains(ask(*state, snapshot, "SELECT zeroblob(2000000)"), "limit of 1 MiB");
    const char *const queries[] = {COUNT_UP "SELECT n FROM r LIMIT 200001",
                                   COUNT_UP "SELECT zeroblob(1000000) FROM r LIMIT 70"};
    FOR_EACH_IN_TABLE (sql, queries) {
        CLEANUP(query_close) struct query query = {0};
        struct error error;
        assert_int_equal(query_open(&query, snapshot, *sql, &error), 0);
        int found = 1;
        while (found > 0)
            found = query_next(&query, &error);
        assert_int_equal(found, -1);
        assert_contains(error.message, "200000 rows or 64 MiB");
    }
}

static void a_query_ends_at_its_deadline(void **state)
{
    (void)state;
    CLEANUP(snapshot_free) struct snapshot *snapshot = facts("");
    CLEANUP(query_close) struct query query = {0};
    struct error error;
    assert_int_equal(query_open(&query, snapshot, COUNT_UP "SELECT max(n) FROM r", &error), 0);
    query.deadline -= 10000;
    assert_int_equal(query_next(&query, &error), -1);
    assert_string_equal(error.message, "stopped at the limit of 10 s");
}

static void every_value_of_a_query_fits_json(void **state)
{
    CLEANUP(snapshot_free) struct snapshot *snapshot = facts("");
    assert_string_equal(
        ask(*state, snapshot, "SELECT x'ff001b' a, 1e999 b, NULL c, 1.5 a, x'' \"\x1b\""),
        "[{\"a\":\"\\\\xff\\\\x00\\\\x1b\",\"b\":\"Inf\",\"c\":null,\"a:4\":1.5,\"\\\\x1b\":\"\"}"
        "]");
}

static void a_source_keeps_its_worst_status_and_first_reason(void **state)
{
    CLEANUP(snapshot_free) struct snapshot *snapshot = facts("");
    snapshot_set_source(snapshot, "processes", SOURCE_PARTIAL, "first");
    snapshot_set_source(snapshot, "processes", SOURCE_PARTIAL, "second");
    snapshot_set_source(snapshot, "processes", SOURCE_READ, NULL);
    const char *reason = NULL;
    assert_int_equal(snapshot_get_source(snapshot, *state, "processes", &reason), SOURCE_PARTIAL);
    assert_string_equal(reason, "first");
}

static void saving_and_loading_keeps_every_value_and_its_order(void **state)
{
    CLEANUP(snapshot_free) struct snapshot *snapshot = facts(PROCESSES("('z',NULL,0), ('',1,-1)"));
    ADD_ROW(snapshot, "processes", text_column("label", "a\xff\n\\x41\"é"),
            number_column("uid", INT64_MAX), text_column("basis", "observed"));
    struct error error;
    json_auto_t *saved = snapshots_to_json((struct snapshots){&snapshot, 1}, &error);
    CLEANUP(snapshots_free) struct snapshots loaded = {0};
    assert_int_equal(snapshots_from_json(*state, saved, &loaded, &error), 0);
    assert_int_equal(loaded.count, 1);
    struct strings tables = snapshot_tables(snapshot, *state);
    FOR_EACH (table, tables) {
        const char *sql = arena_printf(*state, "SELECT * FROM %s", *table);
        assert_string_equal(ask(*state, loaded.items[0], sql), ask(*state, snapshot, sql));
    }
}

static void a_newer_snapshot_is_refused_as_such(void **state)
{
    assert_string_equal(refusal(*state, DOCUMENT("2", "{" TARGET "}")),
                        "snapshot version 2; this mcpaudit reads version 1");
    assert_contains(refusal(*state, WITH("'gadgets': []")), "unknown table 'gadgets'; a newer");
    assert_contains(refusal(*state, WITH("'devices': [{'colour': 1}]")),
                    "table devices, row 1: unknown column 'colour'; a newer");
}

static void a_damaged_snapshot_is_refused_whole(void **state)
{
    static const struct {
        const char *text, *message;
    } cases[] = {
        {"[]", "not a snapshot"},
        {DOCUMENT("'1'", "{" TARGET "}"), "schema_version must be"},
        {DOCUMENT("1", ""), "from 1 to 2000 targets"},
        {DOCUMENT("1", "{" TARGET "}, 7"), "target 2: the table target must have exactly one row"},
        {WITH("'devices': {}"), "expected an array"},
        {WITH("'devices': [[]]"), "expected an object"},
        {WITH("'devices': [{'name': ['a']}]"), "'name' must be text"},
        {WITH("'devices': [{'name': 'a'}]"), "NOT NULL"},
        {WITH("'devices': [{'name': 'a', 'basis': 'b', 'major': 'x'}]"), "INTEGER"},
        {WITH("'devices': [{'name) SELECT 1 --': 1}]"), "unknown column"},
        {WITH("'sqlite_schema': []"), "unknown table"},
        {WITH("'sources': [{'name': 'devices', 'status': 'fine'}]"), "CHECK"},
    };
    FOR_EACH_IN_TABLE (entry, cases)
        assert_contains(refusal(*state, entry->text), entry->message);
}

static void a_table_that_was_cut_out_does_not_read_as_empty(void **state)
{
    assert_contains(refusal(*state, WITH("'sources': [{'name': 'devices', 'status': 'read'}]")),
                    "the table devices is missing");
}

static void a_snapshot_without_sources_passes_no_rule(void **state)
{
    CLEANUP(snapshots_free) struct snapshots snapshots = {0};
    assert_string_equal(load(*state, DOCUMENT("1", "{" TARGET "}"), &snapshots), "");
    struct rules rules = {0};
    struct error error;
    assert_int_equal(rules_load_builtin(*state, &rules, &error), 0);
    struct results results = results_of(*state, rules, snapshots.items[0]);
    assert_int_equal(results_count(results, STATUS_UNKNOWN), rules.count);
}

static void loaded_text_is_escaped(void **state)
{
    CLEANUP(snapshots_free) struct snapshots snapshots = {0};
    assert_string_equal(
        load(*state, WITH("'devices': [{'name': '\\u001b\\u202e', 'basis': 'b'}]"), &snapshots),
        "");
    assert_string_equal(snapshot_value(snapshots.items[0], *state, "SELECT name FROM devices"),
                        "\\x1b\\xe2\\x80\\xae");
}

static void kept_statements_answer_for_the_rows_of_the_moment(void **state)
{
    CLEANUP(snapshot_free) struct snapshot *snapshot = snapshot_new();
    snapshot_keep_statements(snapshot);
    for (int round = 0; round < 200; round++) {
        const char *reason = arena_printf(*state, "%d", round);
        snapshot_set_source(snapshot, "mounts", SOURCE_FAILED, reason);
        assert_string_equal(snapshot_value(snapshot, *state, "SELECT reason FROM sources"), reason);
        assert_string_equal(
            snapshot_value(snapshot, *state, arena_printf(*state, "SELECT %d", round)), reason);
        assert_null(snapshot_value(snapshot, *state, "SELECT no_such_column"));
        snapshot_clear(snapshot);
        assert_null(snapshot_value(snapshot, *state, "SELECT reason FROM sources"));
    }
}

static void the_mirror_shows_only_the_last_snapshot(void **state)
{
    static const int sizes[] = {1, 3000, 0, 3000, 3000, 2};
    CLEANUP(mirror_close) struct mirror mirror = {0};
    CLEANUP(statement_finalize) sqlite3_stmt *kept = NULL;
    struct error error;
    for (int round = 0; round < (int)COUNT_OF(sizes); round++) {
        CLEANUP(snapshot_free) struct snapshot *made = snapshot_new();
        for (int i = 0; i < sizes[round]; i++)
            ADD_ROW(made, "sources", text_column("name", arena_printf(*state, "%d", i)),
                    text_column("status", "failed"),
                    text_column("reason", arena_printf(*state, "%d", round)));
        CLEANUP(snapshot_free) struct snapshot *sent = snapshot_unpack(snapshot_pack(made, *state));
        assert_int_equal(mirror_show(&mirror, round % 2 ? sent : made, &error), 0);

        CLEANUP(query_close) struct query query = {0};
        assert_int_equal(query_open_kept(&query, mirror.snapshot,
                                         "SELECT count(*), total(reason) FROM sources", &kept,
                                         &error),
                         0);
        assert_int_equal(query_next(&query, &error), 1);
        assert_int_equal(sqlite3_column_int(kept, 0), sizes[round]);
        assert_int_equal(sqlite3_column_int(kept, 1), sizes[round] * round);
        assert_string_equal(snapshot_value(mirror.snapshot, *state, "PRAGMA integrity_check"),
                            "ok");
    }
    assert_int_equal(sqlite3_stmt_status(kept, SQLITE_STMTSTATUS_REPREPARE, 0), 0);
}

static void the_mirror_refuses_what_it_cannot_show(void **state)
{
    (void)state;
    CLEANUP(mirror_close) struct mirror mirror = {0};
    CLEANUP(snapshot_free) struct snapshot *snapshot = snapshot_new();
    struct error error;
    assert_int_equal(mirror_show(&mirror, snapshot, &error), 0);

    CLEANUP(query_close) struct query left_open = {0};
    assert_int_equal(
        query_open_own(&left_open, mirror.snapshot, "SELECT * FROM sqlite_schema", &error), 0);
    assert_int_equal(query_next(&left_open, &error), 1);
    assert_int_equal(mirror_show(&mirror, snapshot, &error), -1);
    assert_string_equal(error.message, "its facts cannot be read");

    sqlite3_exec(snapshot_database(snapshot), "DROP TABLE sources", NULL, NULL, NULL);
    assert_int_equal(mirror_show(&mirror, snapshot, &error), -1);
    assert_string_equal(error.message, "its facts are not in this program's tables");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_query_can_only_read),
        TEST(a_query_is_limited_in_size),
        TEST(a_query_ends_at_its_deadline),
        TEST(every_value_of_a_query_fits_json),
        TEST(a_source_keeps_its_worst_status_and_first_reason),
        TEST(saving_and_loading_keeps_every_value_and_its_order),
        TEST(a_newer_snapshot_is_refused_as_such),
        TEST(a_damaged_snapshot_is_refused_whole),
        TEST(a_table_that_was_cut_out_does_not_read_as_empty),
        TEST(a_snapshot_without_sources_passes_no_rule),
        TEST(loaded_text_is_escaped),
        TEST(kept_statements_answer_for_the_rows_of_the_moment),
        TEST(the_mirror_shows_only_the_last_snapshot),
        TEST(the_mirror_refuses_what_it_cannot_show),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
