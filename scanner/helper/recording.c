#include "scanner/helper/recording.h"

#include "engine/container.h"
#include "formats/json_values.h"
#include "scanner/declared.h"

#include <errno.h>
#include <string.h>

static json_t *add_engine(struct recording *recording, const struct endpoint *endpoint)
{
    json_t *engine =
        must_have(json_pack("{so so s{} s{}}", "name", json_text(endpoint->name), "socket",
                            json_text(endpoint->socket), "answers", "failures"));
    json_array_append_new(recording->engines, engine);
    return engine;
}

/* One that has SYS_PTRACE is not asked whether it is dumpable. */
static void note_capabilities(struct recording *recording, const json_t *inspect)
{
    capability_set granted = configured_capabilities(inspect);
    if (!capability_in(granted, CAP_SYS_PTRACE))
        recording->capabilities |= granted;
}

static int record_named(struct arena *arena, const char *name, struct recording *recording,
                        struct error *error)
{
    CLEANUP(container_close) struct container container = {0};
    if (container_find(arena, name, &container, error) < 0)
        return -1;
    recording->first_engine = container.engine;
    note_capabilities(recording, container.inspect);
    json_object_set(json_at(add_engine(recording, &container.engine), "answers"),
                    arena_printf(arena, "/containers/%s/json", name + (name[0] == '/')),
                    container.inspect);
    return 0;
}

/* Borrowed from `engine`; NULL for a failure, which the collector will meet in its turn. */
static const json_t *record(json_t *engine, const struct endpoint *endpoint, const char *path,
                            struct error *error)
{
    json_t *answer = engine_get(endpoint, path, error);
    if (answer)
        json_object_set_new(json_at(engine, "answers"), path, answer);
    else if (error->code != ENOENT)
        json_object_set_new(json_at(engine, "failures"), path, json_text(error->message));
    return answer;
}

static int record_engine(const struct endpoint *endpoint, int socket, struct recording *recording,
                         struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    json_t *engine = add_engine(recording, endpoint);
    const json_t *summaries = record(engine, endpoint, "/containers/json", error);
    size_t index = 0;
    const json_t *summary = NULL;
    json_array_foreach (summaries, index, summary) {
        const char *id = json_text_at(summary, "Id");
        if (!id || !container_name_is_valid(id))
            continue;
        outcome_send_sign_of_life(socket);
        const char *path = arena_printf(&arena, "/containers/%s/json", id);
        const json_t *inspect = record(engine, endpoint, path, error);
        if (inspect)
            note_capabilities(recording, inspect);
    }
    return summaries ? 0 : -1;
}

static int record_all(struct arena *arena, int socket, struct recording *recording,
                      struct error *error)
{
    struct engine_endpoints endpoints;
    if (endpoints_find(arena, &endpoints, error) < 0)
        return -1;
    /* For those that only containerd knows. */
    recording->capabilities = DOCKER_DEFAULT_CAPABILITIES;
    FOR_EACH (endpoint, endpoints) {
        outcome_send_sign_of_life(socket);
        if (record_engine(endpoint, socket, recording, error) == 0 && !recording->first_engine.name)
            recording->first_engine = *endpoint;
    }
    return recording->first_engine.name ? 0 : -1;
}

int recording_make(struct arena *arena, const struct target *target, int socket,
                   struct recording *recording, struct error *error)
{
    recording->engines = must_have(json_array());
    if (target->options.all)
        return record_all(arena, socket, recording, error);
    return record_named(arena, target_container_name(target->name), recording, error);
}

void recording_close(struct recording *recording)
{
    json_decref(recording->engines);
}
