#include "hardening/fix/trial/testbed.h"

#include "base/file.h"
#include "engine/tar.h"
#include "formats/json_values.h"
#include "hardening/fix/trial/builds.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define REPLICA_NAME "files"

/* The engine goes on with a request whose sender has died, so the guard sweeps more than once. */
enum { GUARD_SWEEPS = 3, GUARD_PAUSE_MS = 500 };

const char *testbed_log_path(const struct testbed *testbed)
{
    return path_join(testbed->arena, testbed->folder, "log");
}

json_t *testbed_list(const struct testbed *testbed, const char *kind, struct error *error)
{
    struct arena *arena = testbed->arena;
    const char *filter =
        arena_printf(arena, "{\"label\":[\"" TESTBED_LABEL "=%s\"]}", testbed->name);
    const char *path = arena_printf(arena, "/%s%sfilters=%s", kind,
                                    text_matches(kind, "containers images") ? "/json?all=1&" : "?",
                                    engine_escape(arena, filter));
    json_auto_t *answer = engine_get(&testbed->engine, path, error);
    json_t *volumes = json_at(answer, "Volumes");
    return json_incref(volumes ? volumes : answer);
}

json_t *testbed_find_image(const struct testbed *testbed, const char *name, struct error *error)
{
    const char *path =
        arena_printf(testbed->arena, "/images/%s/json", engine_escape(testbed->arena, name));
    json_t *image =
        engine_get(&testbed->engine, text_replace(testbed->arena, path, "%2F", "/"), error);
    if (!image && error->code == ENOENT)
        error_set(error, "the engine does not have the image %s; pull it first", name);
    return image;
}

int testbed_create(const struct testbed *testbed, json_t *body, const char **id,
                   struct error *error)
{
    json_object_set_new(body, "Labels", json_pack("{ss}", TESTBED_LABEL, testbed->name));
    json_auto_t *answer = engine_call(&testbed->engine, "POST", "/containers/create", body, error);
    *id = json_copy_text(testbed->arena, answer, "Id");
    if (answer && !*id)
        return error_set(error, "the engine did not name the new container");
    return answer ? 0 : -1;
}

bool testbed_marks(const struct testbed *testbed, const json_t *item)
{
    const json_t *label = json_object_get(json_at(item, "Labels"), TESTBED_LABEL);
    return text_equal(json_string_value(label), testbed->name);
}

/* Sets `*image` to that of a container, if there is one. */
static int remove_all(const struct testbed *testbed, const char *kind, const char **image,
                      struct error *error)
{
    json_auto_t *list = testbed_list(testbed, kind, error);
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach (list, index, item) {
        const char *id = json_text_at(item, json_at(item, "Id") ? "Id" : "Name");
        /* Looked at again, so that nothing of the user's hangs on an engine's filter. */
        if (!id || !testbed_marks(testbed, item))
            continue;
        if (json_at(item, "ImageID"))
            *image = json_copy_text(testbed->arena, item, "ImageID");
        if (engine_remove(&testbed->engine,
                          arena_printf(testbed->arena, "/%s/%s?force=1&v=1", kind, id), error) < 0)
            return -1;
    }
    return list ? 0 : -1;
}

/* What a container's root has written is not this user's to delete. The engine deletes a folder
 * when it is to unpack a file in its place, and needs no running container for that. */
static int remove_through_engine(const struct testbed *testbed, const char *image,
                                 struct error *error)
{
    json_auto_t *body = json_pack("{ss s[s] s{s[{ss ss ss}] ss}}", "Image", image, "Cmd", "none",
                                  "HostConfig", "Mounts", "Type", "bind", "Source", testbed->folder,
                                  "Target", "/testbed", "NetworkMode", "none");
    const char *id = NULL;
    AUTO_CLOSE int archive =
        tar_pack(&(struct tar_file){REPLICA_NAME, span_of(""), 0600}, 1, error);
    if (archive < 0 || testbed_create(testbed, body, &id, error) < 0)
        return -1;
    const char *path = arena_printf(testbed->arena, "/containers/%s/archive?path=/testbed", id);
    int result = engine_upload(&testbed->engine, "PUT", path, archive, error);
    return container_discard(&testbed->engine, id, error) < 0 ? -1 : result;
}

int testbed_clear(struct testbed *testbed, struct error *error)
{
    static const char *const kinds[] = {"containers", "networks", "volumes"};
    const char *image = NULL;
    FOR_EACH_IN_TABLE (kind, kinds)
        if (!testbed->no_engine && remove_all(testbed, *kind, &image, error) < 0)
            return -1;
    testbed->replica.files = testbed->replica.bytes = 0;
    if (folder_remove(testbed->replica.root, error) == 0)
        return 0;
    if (!image || remove_through_engine(testbed, image, error) < 0)
        return -1;
    return folder_remove(testbed->replica.root, error);
}

static int sweep(struct testbed *testbed, struct error *error)
{
    if (testbed_clear(testbed, error) < 0)
        return -1;
    return testbed->no_engine ? 0 : builds_remove(testbed, error);
}

static void clear_up(void *context)
{
    struct testbed *testbed = context;
    struct error error;
    int result = 0;
    for (int round = 0; round < GUARD_SWEEPS; round++) {
        poll(NULL, 0, round > 0 ? GUARD_PAUSE_MS : 0);
        result = sweep(testbed, &error);
    }
    if (folder_remove(testbed->folder, &error) < 0 || result < 0)
        dprintf(STDERR_FILENO, "mcpaudit: parts of %s are left: %s\n", testbed->name,
                text_escape(testbed->arena, span_of(error.message)));
}

static int find_engine(struct testbed *testbed, struct error *error)
{
    struct engine_endpoints endpoints;
    if (endpoints_find(testbed->arena, &endpoints, error) < 0)
        return -1;
    FOR_EACH (endpoint, endpoints) {
        testbed->engine = *endpoint;
        if (!endpoint->socket)
            error_set(error, "the engine at %s may not see this machine's files", endpoint->name);
        else if ((testbed->images_before = engine_get(endpoint, "/images/json?all=1", error)))
            return 0;
    }
    return -1;
}

int testbed_open(struct arena *arena, struct testbed *testbed, struct error *error)
{
    uint64_t number = 0;
    if (getrandom(&number, sizeof number, 0) != sizeof number)
        return error_errno(error, "cannot get a random number");
    /* /tmp is often in memory, or mounted noexec. */
    const char *above = text_starts_with(getenv("TMPDIR"), "/") ? getenv("TMPDIR") : "/var/tmp";
    AUTO_FREE char *real = realpath(above, NULL);
    if (!real)
        return error_errno(error, "cannot use %s for a private copy; set TMPDIR", above);
    *testbed = (struct testbed){.arena = arena,
                                .name = arena_printf(arena, "mcpaudit-trial-%016" PRIx64, number)};
    testbed->folder = path_join(arena, real, testbed->name);
    testbed->replica =
        (struct replica){arena, path_join(arena, testbed->folder, REPLICA_NAME), 0, 0};
    testbed->mask = (struct mask){.arena = arena, .detector = detector_new()};
    if (find_engine(testbed, error) < 0)
        testbed->no_engine = arena_strdup(arena, error->message);
    if (guard_start(&testbed->guard, "trial-guard", clear_up, testbed, error) < 0)
        return -1;
    if (mkdir(testbed->folder, 0700) == 0)
        return 0;
    struct error ignored;
    error_errno(error, "cannot make a private copy in %s; set TMPDIR", above);
    return testbed_close(testbed, &ignored) < 0 ? error_wrap(error, "%s", ignored.message) : -1;
}

int testbed_close(struct testbed *testbed, struct error *error)
{
    int result = sweep(testbed, error);
    if (folder_remove(testbed->folder, error) < 0 || result < 0)
        result = error_wrap(error, "parts of %s are left", testbed->name);
    guard_stop(&testbed->guard);
    json_decref(testbed->images_before);
    detector_free(&testbed->mask.detector);
    return result;
}
