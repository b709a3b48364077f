#include "scanner/mcp/traits.h"

#include "formats/json_values.h"

#include <string.h>

enum { MAX_TRAITS = 10000, LONGEST_TEXT = 300 };

/* What tells an agent on its command line to ask for no confirmation. */
static const char unasking_arguments[] =
    "--dangerously-skip-permissions bypassPermissions --permission-mode=bypassPermissions "
    "--dangerously-bypass-approvals-and-sandbox --yolo --approval-mode=yolo yolo";

struct config_trait {
    struct trait trait;
    const char *path;
};

/* To cut a text short could leave half a secret, which no mask knows. */
static json_t *bounded_text(const char *text)
{
    return json_text(text && strlen(text) > LONGEST_TEXT ? "(too long to show)" : text);
}

void traits_to_json(const struct review *review, json_t *list)
{
    FOR_EACH (trait, review->traits)
        json_array_append_new(
            list, json_pack("{si sb so so so sI}", "kind", (int)trait->kind, "certain",
                            trait->holds == YES, "server", bounded_text(trait->server), "name",
                            bounded_text(trait->name), "detail", bounded_text(trait->detail),
                            "line", (json_int_t)trait->line));
}

void traits_add_parsed(struct findings *findings, const json_t *list, const char *path)
{
    struct scan *scan = findings->scan;
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach (list, index, entry) {
        json_int_t kind = json_integer_at(entry, "kind");
        if (findings->traits.count == MAX_TRAITS || kind < 0 || kind >= TRAIT_KIND_COUNT) {
            scan_doubt(scan, "mcp-entries", "%s: more than the limit of %d findings", path,
                       MAX_TRAITS);
            return;
        }
        const struct trait trait = {
            .kind = (enum trait_kind)kind,
            .holds = json_is_true(json_at(entry, "certain")) ? YES : UNKNOWN,
            .name = json_copy_text(scan->arena, entry, "name"),
            .detail = json_copy_text(scan->arena, entry, "detail"),
            .line = (size_t)json_integer_at(entry, "line"),
            .server = json_copy_text(scan->arena, entry, "server"),
        };
        APPEND(scan->arena, findings->traits, {trait, path});
    }
}

void traits_add(struct findings *findings, const struct review *review, const char *path)
{
    json_auto_t *list = must_have(json_array());
    traits_to_json(review, list);
    traits_add_parsed(findings, list, path);
}

static void record(struct scan *scan, struct trait trait, const char *path, const char *basis)
{
    ADD_ROW(scan->snapshot, "mcp_traits", text_column("server", trait.server),
            text_column("kind", trait_kind_name(trait.kind)), text_column("name", trait.name),
            text_column("detail", trait.detail), tristate_column("holds", trait.holds),
            text_column("path", path), optional_column("line", path ? (int64_t)trait.line : -1),
            text_column("basis", basis));
}

static void record_unasking_agent(struct scan *scan, const struct process *agent)
{
    for (size_t i = 1; i < agent->arguments.count; i++) {
        const char *word = agent->arguments.items[i];
        if (text_matches(word, unasking_arguments) &&
            (*word == '-' || text_matches(agent->arguments.items[i - 1], "--*-mode")))
            record(scan, (struct trait){TRAIT_APPROVAL, YES, word, .detail = "every tool"}, NULL,
                   scan_basis(scan));
    }
}

void record_traits(const struct findings *findings)
{
    struct scan *scan = findings->scan;
    FOR_EACH (found, findings->traits)
        record(scan, found->trait, found->path, "declared");
    FOR_EACH (process, scan->processes)
        if (process->member && has_agents_name(process))
            record_unasking_agent(scan, process);

    const char *reason = NULL;
    enum source_status status =
        snapshot_get_source(scan->snapshot, scan->arena, "mcp-configs", &reason);
    snapshot_set_source(scan->snapshot, "mcp-entries", status,
                        status == SOURCE_READ ? NULL : reason);
}
