#include "engine/inspection.h"

#include "engine/container.h"

/* Enough for several engines to time out by themselves, with a better message. */
enum { TIMEOUT_MS = 25000 };

static void ask_in_child(int socket, void *context)
{
    const struct inspection *inspection = context;
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(container_close) struct container container = {0};
    struct error error;
    if (container_find(&arena, inspection->name, &container, &error) < 0) {
        child_answer(socket, span_of(NULL), &error);
        return;
    }
    json_auto_t *found = must_have(json_pack("{sO so*}", "container", container.inspect, "socket",
                                             json_string(container.engine.socket)));
    AUTO_FREE char *answer = must_have(json_dumps(found, JSON_COMPACT));
    child_answer(socket, span_of(answer), NULL);
}

int inspection_start(struct inspection *inspection, struct error *error)
{
    /* containerd's have several parts. */
    if (!container_name_is_valid(path_basename(inspection->name)))
        return error_set(error, "that is no container name or id, and no file has that name");
    return child_start(&inspection->child, ask_in_child, inspection, error);
}

json_t *inspection_finish(struct inspection *inspection, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct span answer;
    if (child_receive(&inspection->child, &arena, TIMEOUT_MS, 2 * ENGINE_MAX_ANSWER_SIZE, &answer,
                      error) < 0)
        return NULL;
    child_dismiss(&inspection->child);
    json_t *found = json_loadb(answer.data, answer.size, 0, NULL);
    if (!found)
        error_set(error, "the engine's answer is nested too deeply");
    return found;
}

void inspection_close(struct inspection *inspection)
{
    child_stop(&inspection->child);
}
