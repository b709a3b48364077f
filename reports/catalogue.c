#include "reports/catalogue.h"

#include "reports/layout.h"
#include "rules/template.h"

#include <string.h>

static const char *references_text(struct arena *arena, const struct rule *rule)
{
    static const struct {
        const char *standard, *prefix;
    } spellings[] = {{"cwe", "CWE-"}, {"cis-docker", "CIS Docker "}, {"owasp-mcp", "OWASP "}};
    struct strings names = {0};
    FOR_EACH (reference, rule->references) {
        const char *prefix = arena_printf(arena, "%s ", reference->standard);
        FOR_EACH_IN_TABLE (spelling, spellings)
            if (text_equal(spelling->standard, reference->standard))
                prefix = spelling->prefix;
        FOR_EACH (id, reference->ids)
            APPEND(arena, names, arena_printf(arena, "%s%s", prefix, *id));
    }
    return text_join(arena, names, ", ");
}

static const char *severity_text(struct arena *arena, const struct rule *rule)
{
    const char *text = severity_name(rule->severity);
    FOR_EACH (lowering, rule->lowerings)
        text = arena_printf(arena, "%s; %s if %s", text, severity_name(lowering->severity),
                            lowering->reason);
    return text;
}

static void list_as_json(struct arena *arena, struct rules rules, struct buffer *output)
{
    json_auto_t *list = must_have(json_array());
    FOR_EACH (rule, rules)
        json_array_append_new(
            list, json_pack("{ss ss ss ss ss ss* ss}", "id", rule->id, "severity",
                            severity_name(rule->severity), "title", rule->title, "why", rule->why,
                            "fix", template_outline(arena, rule->fix), "remedy", rule->remedy,
                            "references", references_text(arena, rule)));
    append_json(output, list);
}

static const char *markdown(struct arena *arena, const char *text)
{
    CLEANUP(buffer_free) struct buffer escaped = {0};
    for (const char *c = text; *c; c++)
        buffer_printf(&escaped, strchr("\\`*[<|~$", *c) ? "\\%c" : "%c", *c);
    return arena_strdup(arena, buffer_text(&escaped));
}

static void list_as_markdown(struct arena *arena, struct rules rules, struct buffer *output)
{
    buffer_append_text(output, "# Rule reference\n\n"
                               "Made by `mcpaudit --list-rules --profile all -f markdown`.\n\n"
                               "| Rule | Severity | Finds |\n|---|---|---|\n");
    FOR_EACH (rule, rules)
        buffer_printf(output, "| `%s` | %s | %s |\n", rule->id, severity_name(rule->severity),
                      markdown(arena, rule->title));
    FOR_EACH (rule, rules) {
        buffer_printf(output, "\n## %s\n\n%s\n\n- Severity: %s\n- Fix: %s\n- Profile: %s\n",
                      rule->id, markdown(arena, rule->why),
                      markdown(arena, severity_text(arena, rule)),
                      markdown(arena, template_outline(arena, rule->fix)),
                      markdown(arena, text_join(arena, rule->profiles, ", ")));
        if (rule->remedy)
            buffer_printf(output, "- Remedy for `--fix`: %s\n", rule->remedy);
        if (rule->references.count > 0)
            buffer_printf(output, "- References: %s\n",
                          markdown(arena, references_text(arena, rule)));
    }
}

int write_rule_list(struct rules rules, const char *format, struct buffer *output,
                    struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    if (text_equal(format, "json"))
        list_as_json(&arena, rules, output);
    else if (text_equal(format, "markdown"))
        list_as_markdown(&arena, rules, output);
    else if (text_equal(format, "text"))
        FOR_EACH (rule, rules)
            buffer_printf(output, "%-26s %-9s %s\n", rule->id, severity_name(rule->severity),
                          rule->title);
    else
        return error_set(error, "--list-rules prints text, json or markdown");
    return 0;
}

int write_explanation(struct rules rules, const char *id, struct text_style style,
                      struct buffer *output, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const struct rule *rule = rules_require(rules, id, error);
    if (!rule)
        return -1;
    const struct {
        const char *label, *text;
    } parts[] = {
        {"Severity", severity_text(&arena, rule)},
        {"Why", rule->why},
        {"Fix", template_outline(&arena, rule->fix)},
        {"Remedy", rule->remedy ? arena_printf(&arena, "%s (see --fix)", rule->remedy) : NULL},
        {"References", references_text(&arena, rule)},
        {"Looks at", rule->rows},
        {"Where", rule->where},
        {"Fails if", rule->fail_if},
    };
    buffer_printf(output, "%s: %s\n\n", styled(&arena, style, BOLD, rule->id), rule->title);
    FOR_EACH_IN_TABLE (part, parts)
        if (part->text && *part->text)
            append_paragraph(output, style, part->label, 12, rule_prose(&arena, part->text));
    return 0;
}
