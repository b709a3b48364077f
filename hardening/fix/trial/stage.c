#include "hardening/fix/trial/stage.h"

#include "base/file.h"
#include "engine/tar.h"
#include "formats/json_values.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define REPLICA_NAME "files"
#define LARGEST_LOG (256 * MIB)

/* The engine goes on with a request whose sender has died, so the guard sweeps more than once. */
enum { GUARD_SWEEPS = 3, GUARD_PAUSE_MS = 500, SHORT_ID = 12 };

const char *stage_log_path(const struct stage *stage)
{
    return path_join(stage->arena, stage->folder, "log");
}

json_t *stage_list(const struct stage *stage, const char *kind, struct error *error)
{
    struct arena *arena = stage->arena;
    const char *filter = arena_printf(arena, "{\"label\":[\"" STAGE_LABEL "=%s\"]}", stage->name);
    const char *path = arena_printf(arena, "/%s%sfilters=%s", kind,
                                    text_matches(kind, "containers images") ? "/json?all=1&" : "?",
                                    engine_escape(arena, filter));
    json_auto_t *answer = engine_get(&stage->engine, path, error);
    json_t *volumes = json_at(answer, "Volumes");
    return json_incref(volumes ? volumes : answer);
}

json_t *stage_find_image(const struct stage *stage, const char *name, struct error *error)
{
    const char *path =
        arena_printf(stage->arena, "/images/%s/json", engine_escape(stage->arena, name));
    json_t *image = engine_get(&stage->engine, text_replace(stage->arena, path, "%2F", "/"), error);
    if (!image && error->code == ENOENT)
        error_set(error, "the engine does not have the image %s; pull it first", name);
    return image;
}

int stage_create(const struct stage *stage, json_t *body, const char **id, struct error *error)
{
    json_object_set_new(body, "Labels", json_pack("{ss}", STAGE_LABEL, stage->name));
    json_auto_t *answer = engine_call(&stage->engine, "POST", "/containers/create", body, error);
    *id = json_copy_text(stage->arena, answer, "Id");
    if (answer && !*id)
        return error_set(error, "the engine did not name the new container");
    return answer ? 0 : -1;
}

/* The label is looked at again, so that nothing of the user's hangs on an engine's filter. */
static bool is_marked(const struct stage *stage, const json_t *item)
{
    const json_t *label = json_object_get(json_at(item, "Labels"), STAGE_LABEL);
    return text_equal(json_string_value(label), stage->name);
}

/* Sets `*image` to that of a container, if there is one. */
static int remove_all(const struct stage *stage, const char *kind, const char **image,
                      struct error *error)
{
    json_auto_t *list = stage_list(stage, kind, error);
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach (list, index, item) {
        const char *id = json_text_at(item, json_at(item, "Id") ? "Id" : "Name");
        if (!id || !is_marked(stage, item))
            continue;
        if (json_at(item, "ImageID"))
            *image = json_copy_text(stage->arena, item, "ImageID");
        if (engine_remove(&stage->engine,
                          arena_printf(stage->arena, "/%s/%s?force=1&v=1", kind, id), error) < 0)
            return -1;
    }
    return list ? 0 : -1;
}

/* What a container's root has written is not this user's to delete. The engine deletes a folder
 * when it is to unpack a file in its place, and needs no running container for that. */
static int remove_through_engine(const struct stage *stage, const char *image, struct error *error)
{
    json_auto_t *body = json_pack("{ss s[s] s{s[{ss ss ss}] ss}}", "Image", image, "Cmd", "none",
                                  "HostConfig", "Mounts", "Type", "bind", "Source", stage->folder,
                                  "Target", "/stage", "NetworkMode", "none");
    const char *id = NULL;
    AUTO_CLOSE int archive =
        tar_pack(&(struct tar_file){REPLICA_NAME, span_of(""), 0600}, 1, error);
    if (archive < 0 || stage_create(stage, body, &id, error) < 0)
        return -1;
    const char *path = arena_printf(stage->arena, "/containers/%s/archive?path=/stage", id);
    int result = engine_upload(&stage->engine, "PUT", path, archive, error);
    return container_discard(&stage->engine, id, error) < 0 ? -1 : result;
}

int stage_clear(struct stage *stage, struct error *error)
{
    static const char *const kinds[] = {"containers", "networks", "volumes"};
    const char *image = NULL;
    FOR_EACH_IN_TABLE (kind, kinds)
        if (!stage->no_engine && remove_all(stage, *kind, &image, error) < 0)
            return -1;
    stage->replica.files = stage->replica.bytes = 0;
    if (folder_remove(stage->replica.root, error) == 0)
        return 0;
    if (!image || remove_through_engine(stage, image, error) < 0)
        return -1;
    return folder_remove(stage->replica.root, error);
}

static bool was_there_before(const struct stage *stage, const json_t *image)
{
    size_t index = 0;
    const json_t *old = NULL;
    json_array_foreach (stage->images_before, index, old)
        if (json_equal(json_at(old, "Id"), json_at(image, "Id")))
            return true;
    return false;
}

/* An earlier stage of a build has no label, and neither has what a failed one leaves. */
static bool is_layer_of_a_build(const struct stage *stage, const json_t *image, struct span log)
{
    const char *tag = json_string_value(json_array_get(json_at(image, "RepoTags"), 0));
    const char *digits = strchr(span_of(json_text_at(image, "Id")).data, ':');
    return digits && strlen(digits) > SHORT_ID && (!tag || text_starts_with(tag, "<none>")) &&
           log.size > 0 && memmem(log.data, log.size, digits + 1, SHORT_ID) &&
           !was_there_before(stage, image);
}

/* One that another is built on can go only after that, hence the rounds. */
static int remove_images(const struct stage *stage, struct error *error)
{
    struct span log = {0};
    struct error unread;
    if (file_read(stage->arena, AT_FDCWD, stage_log_path(stage), LARGEST_LOG, &log, &unread) < 0)
        log.size = 0;
    for (size_t removed = 1; removed > 0;) {
        json_auto_t *images = engine_get(&stage->engine, "/images/json?all=1", error);
        bool left = !images;
        size_t index = 0;
        const json_t *image = NULL;
        removed = 0;
        json_array_foreach (images, index, image) {
            if (!is_marked(stage, image) && !is_layer_of_a_build(stage, image, log))
                continue;
            const char *path = arena_printf(stage->arena, "/images/%s?noprune=1&force=%d",
                                            json_text_at(image, "Id"), is_marked(stage, image));
            json_auto_t *answer = engine_call(&stage->engine, "DELETE", path, NULL, error);
            removed += answer != NULL;
            left |= !answer && is_marked(stage, image);
        }
        if (removed == 0 && left)
            return -1;
    }
    return 0;
}

static int sweep(struct stage *stage, struct error *error)
{
    if (stage_clear(stage, error) < 0)
        return -1;
    return stage->no_engine ? 0 : remove_images(stage, error);
}

static void clear_up(void *context)
{
    struct stage *stage = context;
    struct error error;
    int result = 0;
    for (int round = 0; round < GUARD_SWEEPS; round++) {
        poll(NULL, 0, round > 0 ? GUARD_PAUSE_MS : 0);
        result = sweep(stage, &error);
    }
    if (folder_remove(stage->folder, &error) < 0 || result < 0)
        dprintf(STDERR_FILENO, "mcpaudit: parts of %s are left: %s\n", stage->name,
                text_escape(stage->arena, span_of(error.message)));
}

static int find_engine(struct stage *stage, struct error *error)
{
    struct endpoints endpoints;
    if (endpoints_find(stage->arena, &endpoints, error) < 0)
        return -1;
    FOR_EACH (endpoint, endpoints) {
        stage->engine = *endpoint;
        if (!endpoint->socket)
            error_set(error, "the engine at %s may not see this machine's files", endpoint->name);
        else if ((stage->images_before = engine_get(endpoint, "/images/json?all=1", error)))
            return 0;
    }
    return -1;
}

int stage_open(struct arena *arena, struct stage *stage, struct error *error)
{
    uint64_t number = 0;
    if (getrandom(&number, sizeof number, 0) != sizeof number)
        return error_errno(error, "cannot get a random number");
    /* /tmp is often in memory, or mounted noexec. */
    const char *above = text_starts_with(getenv("TMPDIR"), "/") ? getenv("TMPDIR") : "/var/tmp";
    AUTO_FREE char *real = realpath(above, NULL);
    if (!real)
        return error_errno(error, "cannot use %s for a private copy; set TMPDIR", above);
    *stage = (struct stage){.arena = arena,
                            .name = arena_printf(arena, "mcpaudit-trial-%016" PRIx64, number)};
    stage->folder = path_join(arena, real, stage->name);
    stage->replica = (struct replica){arena, path_join(arena, stage->folder, REPLICA_NAME), 0, 0};
    stage->mask = (struct mask){.arena = arena, .detector = detector_new()};
    if (find_engine(stage, error) < 0)
        stage->no_engine = arena_strdup(arena, error->message);
    if (guard_start(&stage->guard, "trial-guard", clear_up, stage, error) < 0)
        return -1;
    if (mkdir(stage->folder, 0700) == 0)
        return 0;
    struct error ignored;
    error_errno(error, "cannot make a private copy in %s; set TMPDIR", above);
    return stage_close(stage, &ignored) < 0 ? error_wrap(error, "%s", ignored.message) : -1;
}

int stage_close(struct stage *stage, struct error *error)
{
    int result = sweep(stage, error);
    if (folder_remove(stage->folder, error) < 0 || result < 0)
        result = error_wrap(error, "parts of %s are left", stage->name);
    guard_stop(&stage->guard);
    json_decref(stage->images_before);
    detector_free(&stage->mask.detector);
    return result;
}
