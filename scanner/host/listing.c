#include "scanner/host/listing.h"

#include "engine/client.h"
#include "engine/container.h"
#include "formats/engine_types.h"
#include "formats/json_values.h"
#include "scanner/host/placement.h"

#include <stdlib.h>

enum { TIMEOUT_MS = 15000 }; /* a request to an engine gives up sooner, with a better message */

bool is_dockers_pause(const char *name, const json_t *labels)
{
    const json_t *type = json_object_get(labels, "io.kubernetes.docker.type");
    return text_equal(json_string_value(type), "podsandbox") && text_starts_with(name, "k8s_POD_");
}

/* A legacy link gives a container more names, such as "/web/db". */
static const char *own_name(struct arena *arena, const json_t *summary)
{
    struct strings names = json_strings_at(arena, summary, "Names");
    FOR_EACH (name, names)
        if (!text_matches(*name, "?*/*"))
            return path_basename(*name);
    return json_text_at(summary, "Id");
}

void list_engine(struct listing *listing)
{
    struct arena *arena = listing->arena;
    const char *where = listing->endpoint->name;
    struct error error;
    json_auto_t *summaries = engine_get(listing->endpoint, "/containers/json", &error);
    listing->has_engine = true;
    if (!json_is_array(summaries))
        APPEND(arena, listing->problems,
               summaries ? arena_printf(arena, "the engine at %s gave no list", where)
                         : arena_strdup(arena, error.message));
    size_t index = 0;
    json_t *summary = NULL;
    json_array_foreach (summaries, index, summary) {
        const char *id = json_copy_text(arena, summary, "Id");
        const char *mistyped = mistyped_in_summary(summary);
        if (!id || !container_name_is_valid(id) || mistyped) {
            APPEND(arena, listing->problems,
                   arena_printf(arena, "the engine at %s lists a container with no %s%s", where,
                                mistyped ? "valid " : "", mistyped ? mistyped : "id"));
            continue;
        }
        const json_t *labels = json_at(summary, "Labels");
        const char *given = arena_strdup(arena, own_name(arena, summary));
        const char *name =
            placement_name(arena, placement_from_labels(arena, given, labels), given);
        APPEND(arena, listing->containers,
               {name, id, .is_pause = is_dockers_pause(given, labels),
                .selected = filter_selects(listing->filter, name, labels, true)});
    }
}

static json_t *placement_to_json(struct placement placement)
{
    return json_pack("{so so so so}", "pod", json_text(placement.pod), "namespace",
                     json_text(placement.pod_namespace), "container",
                     json_text(placement.container), "workload", json_text(placement.workload));
}

static struct placement placement_from_json(struct arena *arena, const json_t *json)
{
    return (struct placement){
        json_copy_text(arena, json, "pod"), json_copy_text(arena, json, "namespace"),
        json_copy_text(arena, json, "container"), json_copy_text(arena, json, "workload")};
}

void listing_send(int socket, const struct listing *listing)
{
    json_t *containers = must_have(json_array());
    FOR_EACH (one, listing->containers)
        json_array_append_new(
            containers,
            must_have(json_pack("{so so so so si sI sb sb si so}", "name", json_text(one->name),
                                "id", json_text(one->id), "engine", json_text(one->engine),
                                "bundle", json_text(one->bundle), "pid", one->pid, "started",
                                (json_int_t)one->started, "pause", one->is_pause, "starting",
                                one->is_starting, "selected", (int)one->selected, "placement",
                                placement_to_json(one->placement))));
    json_auto_t *all =
        must_have(json_pack("{so so sb}", "containers", containers, "problems",
                            json_text_array(listing->problems), "engine", listing->has_engine));
    AUTO_FREE char *text = must_have(json_dumps(all, JSON_COMPACT));
    child_answer(socket, span_of(text), NULL);
}

void listing_receive(struct child *child, const char *source, struct listing *listing)
{
    struct arena *arena = listing->arena;
    CLEANUP(arena_free) struct arena scratch = {0};
    struct span text;
    struct error error;
    if (child_receive(child, &scratch, TIMEOUT_MS, ENGINE_MAX_ANSWER_SIZE, &text, &error) < 0) {
        APPEND(arena, listing->problems, arena_printf(arena, "%s: %s", source, error.message));
        return;
    }
    json_auto_t *all = must_have(json_loadb(text.data, text.size, 0, NULL));
    listing->problems = json_copy_strings(arena, all, "problems");
    listing->has_engine = json_is_true(json_at(all, "engine"));
    size_t index = 0;
    json_t *one = NULL;
    json_array_foreach (json_at(all, "containers"), index, one)
        APPEND(arena, listing->containers,
               {.name = json_copy_text(arena, one, "name"),
                .id = json_copy_text(arena, one, "id"),
                .pid = (int)json_integer_at(one, "pid"),
                .started = (uint64_t)json_integer_at(one, "started"),
                .engine = json_copy_text(arena, one, "engine"),
                .endpoint = listing->endpoint,
                .bundle = json_copy_text(arena, one, "bundle"),
                .placement = placement_from_json(arena, json_at(one, "placement")),
                .is_pause = json_is_true(json_at(one, "pause")),
                .is_starting = json_is_true(json_at(one, "starting")),
                .selected = (enum tristate)json_integer_at(one, "selected")});
}
