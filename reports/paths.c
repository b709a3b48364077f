#include "reports/paths.h"

#include "formats/json_values.h"
#include "reports/layout.h"

enum { FEW_PATHS = 3 };

const char *path_heading(struct arena *arena, const struct exposure_path *path)
{
    return arena_printf(arena, "%s%s%s", path->waived ? "(waived) " : "",
                        path->certain ? "" : "(possible) ", path->title);
}

const char *path_step_text(struct arena *arena, struct text_style style,
                           const struct path_step *step)
{
    if (!step->evidence)
        return step->text;
    const char *rule = arena_printf(arena, "[%s%s]", step->evidence->rule->id,
                                    step->evidence->status == STATUS_WAIVED ? ", waived" : "");
    return arena_printf(arena, "%s %s", step->text, styled(arena, style, DIM, rule));
}

static void append_path(struct buffer *output, struct text_style style, size_t indent,
                        const struct exposure_path *path)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *label = severity_label(path->severity);
    append_paragraph(output, style, styled(&arena, style, severity_ansi(path->severity), label),
                     indent, styled(&arena, style, BOLD, path_heading(&arena, path)));
    FOR_EACH (step, path->steps)
        append_paragraph(
            output, style,
            arena_printf(&arena, "%*s%td.", (int)indent, "", step - path->steps.items + 1),
            indent + 3, path_step_text(&arena, style, step));
    append_paragraph(
        output, style, "", indent,
        arena_printf(&arena, "%s %s", styled(&arena, style, "32", "Break it:"), path->fix));
}

bool append_paths(struct buffer *output, struct text_style style, size_t indent,
                  const struct exposure_paths *paths)
{
    CLEANUP(arena_free) struct arena arena = {0};
    size_t shown = 0;
    while (shown < paths->count &&
           (style.verbose || (shown < FEW_PATHS && !paths->items[shown].waived)))
        shown++;
    if (shown == 0)
        return false;
    buffer_printf(output, "\n%s\n", styled(&arena, style, BOLD, "Exposure paths:"));
    for (size_t i = 0; i < shown; i++)
        append_path(output, style, indent, &paths->items[i]);
    size_t more = paths->count - shown + paths->left_out;
    if (more > 0)
        buffer_printf(output, "And %zu more%s.\n", more, style.verbose ? "" : "; see --verbose");
    if (paths->doubt)
        append_paragraph(output, style, "", 0,
                         arena_printf(&arena, "There may be others. %s", paths->doubt));
    return true;
}

static json_t *step_to_json(const struct path_step *step)
{
    const struct result *evidence = step->evidence;
    return must_have(json_pack("{ss sb ss* ss*}", "text", step->text, "certain", step->certain,
                               "rule", evidence ? evidence->rule->id : NULL, "fingerprint",
                               evidence ? evidence->fingerprint : NULL));
}

static json_t *path_to_json(const struct exposure_path *path)
{
    json_t *steps = must_have(json_array());
    FOR_EACH (step, path->steps)
        json_array_append_new(steps, step_to_json(step));
    return must_have(json_pack("{ss ss ss sb sb so so so ss}", "id", path->id, "title", path->title,
                               "severity", severity_name(path->severity), "certain", path->certain,
                               "waived", path->waived, "servers", json_text_array(path->servers),
                               "assets", json_text_array(path->assets), "steps", steps, "fix",
                               path->fix));
}

static json_t *graph_to_json(const struct access_graph *graph)
{
    json_t *edges = must_have(json_array());
    FOR_EACH (edge, graph->edges)
        json_array_append_new(edges, json_pack("{ss ss ss sb}", "from", edge->from, "to", edge->to,
                                               "via", edge->via, "certain", edge->certain));
    return must_have(json_pack("{so so so so sI}", "readers", json_text_array(graph->readers),
                               "secrets", json_text_array(graph->secrets), "networks",
                               json_text_array(graph->networks), "edges", edges, "left_out",
                               (json_int_t)graph->left_out));
}

void add_paths_to_json(json_t *target, const struct audit *audit)
{
    const struct exposure_paths *paths = &audit->paths;
    if (paths->count == 0 && !paths->doubt && audit->graph.networks.count == 0)
        return;
    json_t *list = must_have(json_array());
    FOR_EACH (path, *paths)
        json_array_append_new(list, path_to_json(path));
    json_object_set_new(target, "paths", list);
    if (paths->left_out > 0)
        json_object_set_new(target, "paths_left_out", json_integer((json_int_t)paths->left_out));
    if (paths->doubt)
        json_object_set_new(target, "paths_incomplete", json_string(paths->doubt));
    if (audit->graph.networks.count > 0)
        json_object_set_new(target, "graph", graph_to_json(&audit->graph));
}
