#include "collector/recorded_engine.h"

#include "engine/client.h"
#include "formats/json_values.h"

#include <errno.h>

/* It takes the place of the environment, in which endpoints_find() has always looked. */
static const json_t *engines;

void engines_replay(const json_t *order)
{
    engines = json_at(order, "engines");
}

int endpoints_find(struct arena *arena, struct engine_endpoints *endpoints, struct error *error)
{
    *endpoints = (struct engine_endpoints){0};
    size_t index = 0;
    const json_t *engine = NULL;
    json_array_foreach (engines, index, engine)
        APPEND(arena, *endpoints,
               {.name = json_text_at(engine, "name"), .socket = json_text_at(engine, "socket")});
    return endpoints->count > 0 ? 0 : error_set(error, "the order names no engine");
}

json_t *engine_get(const struct endpoint *endpoint, const char *path, struct error *error)
{
    size_t index = 0;
    const json_t *engine = NULL;
    json_array_foreach (engines, index, engine) {
        if (!text_equal(json_text_at(engine, "name"), endpoint->name))
            continue;
        const json_t *answer = json_object_get(json_at(engine, "answers"), path);
        if (answer)
            return must_have(json_deep_copy(answer));
        const char *failure = json_string_value(json_object_get(json_at(engine, "failures"), path));
        if (failure) {
            error_set(error, "%s", failure);
            return NULL;
        }
    }
    error_set(error, "the engine at %s has no %.200s", endpoint->name, path);
    error->code = ENOENT;
    return NULL;
}
