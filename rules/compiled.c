#include "rules/compiled.h"

#include "rules/sql.h"

void compiled_rules_close(struct compiled_rules *compiled)
{
    FOR_EACH (kind, compiled->kinds)
        for (size_t i = 0; i < compiled->rules.count; i++)
            statement_finalize(&kind->statements[i]);
    path_entries_close(&compiled->paths);
    mirror_close(&compiled->mirror);
}

static sqlite3_stmt **statements_for(struct compiled_rules *compiled, const char *name)
{
    struct arena *arena = &compiled->mirror.arena;
    FOR_EACH (kind, compiled->kinds)
        if (text_equal(kind->name, name))
            return kind->statements;
    sqlite3_stmt **statements = arena_alloc(arena, compiled->rules.count * sizeof(sqlite3_stmt *));
    APPEND(arena, compiled->kinds, {arena_strdup(arena, name), statements});
    return statements;
}

int compiled_rule_open(struct compiled_rules *compiled, const struct rule *rule, const char *kind,
                       struct query *query, struct error *error)
{
    CLEANUP(buffer_free) struct buffer sql = {0};
    sqlite3_stmt **statement =
        &statements_for(compiled, kind ? kind : "")[rule - compiled->rules.items];
    struct rule variant = rule_for_kind(rule, kind);
    if (!kind)
        variant.settings = variant.identity = (struct strings){0};
    if (!*statement && rule_to_sql(&sql, &variant, error) < 0)
        return -1;
    return query_open_kept(query, compiled->mirror.snapshot, sql.data, statement, error);
}

void compiled_rules_prepare(struct compiled_rules *compiled)
{
    mirror_open(&compiled->mirror);
    FOR_EACH (rule, compiled->rules) {
        CLEANUP(query_close) struct query query = {0};
        struct error ignored; /* it comes again when the rule is run */
        if (strings_contain(rule->needs, "pod-fields") || strings_contain(rule->needs, "build"))
            continue;
        if (compiled_rule_open(compiled, rule, NULL, &query, &ignored) < 0)
            return;
    }
    struct error ignored;
    if (path_entries_load(&compiled->paths, &ignored) == 0 && !compiled->paths.graph_statement)
        sqlite3_prepare_v2(snapshot_database(compiled->mirror.snapshot), compiled->paths.graph_sql,
                           -1, &compiled->paths.graph_statement, NULL);
}
