#include "scanner/helper/recording.h"

#include "engine/container.h"
#include "formats/json_values.h"
#include "scanner/declared.h"

#include <errno.h>
#include <string.h>

static json_t *add_engine(struct recording *recording, const struct endpoint *endpoint)
{
    json_t *engine = must_have(json_pack("{so so s{} s{}}", "name", json_text(endpoint->name),
                                         "socket", json_text(endpoint->socket), "answers", "failures"));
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

int recording_make(struct arena *arena, const struct target *target, int socket,
                   struct recording *recording, struct error *error)
{
    (void)socket;
    recording->engines = must_have(json_array());
    const char *name = target->name;
    name += text_starts_with(name, "container:") ? strlen("container:") : 0;
    return record_named(arena, name, recording, error);
}

void recording_close(struct recording *recording)
{
    json_decref(recording->engines);
}
