#include "hardening/fix/trial/builds.h"

#include "base/file.h"
#include "formats/json_values.h"

#include <fcntl.h>
#include <string.h>

#define LARGEST_LOG (256 * MIB)

enum { SHORT_ID = 12 };

bool builds_are_classic(struct span output)
{
    return span_contains(output, "Step 1/");
}

/* Sets `*ids` to the containers that `log` names as steps. */
static int find_steps(const struct testbed *testbed, struct span log, struct strings *ids,
                      struct error *error)
{
    struct arena *arena = testbed->arena;
    *ids = (struct strings){0};
    if (!builds_are_classic(log))
        return 0;
    json_auto_t *containers = engine_get(&testbed->engine, "/containers/json?all=1", error);
    size_t index = 0;
    const json_t *container = NULL;
    json_array_foreach (containers, index, container) {
        const char *id = json_copy_text(arena, container, "Id");
        if (id && strlen(id) > SHORT_ID &&
            span_contains(log, arena_printf(arena, " ---> Running in %.*s", SHORT_ID, id)))
            APPEND(arena, *ids, id);
    }
    return containers ? 0 : -1;
}

void builds_fail(const struct testbed *testbed, struct span output)
{
    struct strings steps;
    struct error ignored;
    if (find_steps(testbed, output, &steps, &ignored) < 0)
        return;
    FOR_EACH (id, steps)
        (void)!container_act(&(struct container){testbed->engine, .id = *id}, "kill", NULL,
                             &ignored);
}

/* Compose 5 ignores --force-rm, and so keeps the container of a step that failed. */
static int remove_steps(const struct testbed *testbed, struct span log, struct error *error)
{
    struct strings steps;
    if (find_steps(testbed, log, &steps, error) < 0)
        return -1;
    FOR_EACH (id, steps)
        if (container_discard(&testbed->engine, *id, error) < 0)
            return -1;
    return 0;
}

static bool was_there_before(const struct testbed *testbed, const json_t *image)
{
    size_t index = 0;
    const json_t *old = NULL;
    json_array_foreach (testbed->images_before, index, old)
        if (json_equal(json_at(old, "Id"), json_at(image, "Id")))
            return true;
    return false;
}

/* An earlier stage of a build has no label, and neither has what a failed one leaves. */
static bool is_layer_of_a_build(const struct testbed *testbed, const json_t *image, struct span log)
{
    const char *tag = json_string_value(json_array_get(json_at(image, "RepoTags"), 0));
    const char *digits = strchr(span_of(json_text_at(image, "Id")).data, ':');
    return digits && strlen(digits) > SHORT_ID && (!tag || text_starts_with(tag, "<none>")) &&
           span_contains(log, arena_printf(testbed->arena, "%.*s", SHORT_ID, digits + 1)) &&
           !was_there_before(testbed, image);
}

/* One that another is built on can go only after that, hence the rounds. */
static int remove_images(const struct testbed *testbed, struct span log, struct error *error)
{
    for (size_t removed = 1; removed > 0;) {
        json_auto_t *images = engine_get(&testbed->engine, "/images/json?all=1", error);
        bool left = !images;
        size_t index = 0;
        const json_t *image = NULL;
        removed = 0;
        json_array_foreach (images, index, image) {
            if (!testbed_marks(testbed, image) && !is_layer_of_a_build(testbed, image, log))
                continue;
            const char *path =
                arena_printf(testbed->arena, "/images/%s?noprune=1&force=%d",
                             json_text_at(image, "Id"), testbed_marks(testbed, image));
            json_auto_t *answer = engine_call(&testbed->engine, "DELETE", path, NULL, error);
            removed += answer != NULL;
            left |= !answer && testbed_marks(testbed, image);
        }
        if (removed == 0 && left)
            return -1;
    }
    return 0;
}

int builds_remove(const struct testbed *testbed, struct error *error)
{
    struct span log = {0};
    struct error unread;
    if (file_read(testbed->arena, AT_FDCWD, testbed_log_path(testbed), LARGEST_LOG, &log, &unread) <
        0)
        log.size = 0;
    return remove_steps(testbed, log, error) < 0 ? -1 : remove_images(testbed, log, error);
}
