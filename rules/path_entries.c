#include "rules/path_entries.h"

#include "base/embedded.h"
#include "formats/yaml.h"
#include "rules/template.h"

extern const struct embedded_file builtin_paths[];

static const char *text_or(const struct yaml *map, const char *key, const char *otherwise)
{
    const struct yaml *member = yaml_member(map, key);
    return member && member->text ? member->text : otherwise;
}

static int append_templates(struct buffer *sql, const struct yaml *map, const char *const *keys,
                            struct error *error)
{
    for (; *keys; keys++) {
        buffer_append_text(sql, ", ");
        if (template_to_sql(sql, text_or(map, *keys, ""), error) < 0)
            return -1;
    }
    return 0;
}

static int append_step(struct buffer *sql, const struct yaml *step, struct error *error)
{
    static const char *const templates[] = {"text", "rule", "subject", NULL};
    if (yaml_expect_keys(step, "when holds text rule subject", error) < 0)
        return -1;
    buffer_printf(sql, ", (%s), (%s)", text_or(step, "when", "1"), text_or(step, "holds", "1"));
    return append_templates(sql, step, templates, error);
}

static int read_entry(struct arena *arena, const char *with, const struct yaml *node,
                      struct path_entry *entry, struct error *error)
{
    static const char *const templates[] = {"way", "fix", NULL};
    const struct yaml *steps = yaml_member(node, "steps");
    *entry = (struct path_entry){.id = text_or(node, "id", NULL),
                                 .actor = text_or(node, "actor", "MCP server"),
                                 .goal = text_or(node, "goal", NULL)};
    if (!entry->id || !entry->goal || !steps)
        return error_set(error, "line %zu: a path needs an id, a goal and steps", node->line);
    CLEANUP(buffer_free) struct buffer sql = {0};
    buffer_printf(&sql, "WITH %s SELECT server, asset", with);
    if (yaml_expect_keys(node, "id severity actor goal from for way steps fix", error) < 0 ||
        severity_parse(text_or(node, "severity", ""), SEVERITY_CRITICAL, &entry->severity, error) <
            0 ||
        yaml_get_list(arena, node, "from", &entry->from, error) < 0 ||
        append_templates(&sql, node, templates, error) < 0)
        return -1;
    FOR_EACH (step, steps->children)
        if (append_step(&sql, step, error) < 0)
            return -1;
    entry->steps = steps->children.count;
    entry->sql = arena_printf(arena, "%s FROM (%s)", sql.data, text_or(node, "for", ""));
    return 0;
}

int path_entries_load(struct path_entries *entries, struct error *error)
{
    if (entries->graph_sql)
        return 0;
    struct arena *arena = &entries->arena;
    const struct yaml *file = yaml_parse(arena, span_of(builtin_paths[0].text), error);
    if (!file)
        return error_wrap(error, "%s", builtin_paths[0].name);
    const char *with = text_or(file, "with", "");
    entries->paths.count = 0;
    FOR_EACH (node, yaml_member(file, "paths")->children) {
        struct path_entry entry;
        if (read_entry(arena, with, node, &entry, error) < 0)
            return error_wrap(error, "%s", builtin_paths[0].name);
        APPEND(arena, entries->paths, entry);
    }
    entries->graph_sql = arena_printf(arena, "WITH %s %s", with, text_or(file, "graph", ""));
    return 0;
}

void path_entries_close(struct path_entries *entries)
{
    FOR_EACH (entry, entries->paths)
        statement_finalize(&entry->statement);
    statement_finalize(&entries->graph_statement);
    arena_free(&entries->arena);
    *entries = (struct path_entries){0};
}
