#include "engine/image.h"

#include "base/file.h"
#include "engine/container.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Enough for several engines to time out by themselves, with a better message. */
enum { FIND_TIMEOUT_MS = 25000, USERS_TIMEOUT_MS = 3000, EXPLAIN_TIMEOUT_MS = 100 };

struct query {
    const char *name;
    struct engine_endpoints endpoints;
};

struct answer {
    size_t endpoint;
    uint64_t size;
    bool has_command;
    char id[128];
};

static bool is_reference(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                 "0123456789_.-/:@");
    return length > 0 && name[length] == '\0' && !strchr("./", *name) && !strstr(name, "/.");
}

static int describe(const struct endpoint *endpoint, const char *name, struct answer *answer,
                    struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    json_auto_t *found = engine_get(endpoint, arena_printf(&arena, "/images/%s/json", name), error);
    if (!found)
        return error->code == ENOENT ? error_set(error, "no such image at %s", endpoint->name) : -1;
    const char *id = json_string_value(json_object_get(found, "Id"));
    if (!id || !is_reference(id) || strlen(id) >= sizeof answer->id)
        return error_set(error, "the engine at %s did not describe an image", endpoint->name);
    const json_t *config = json_object_get(found, "Config");
    memcpy(answer->id, id, strlen(id) + 1);
    answer->size = (uint64_t)json_integer_value(json_object_get(found, "Size"));
    answer->has_command = json_array_size(json_object_get(config, "Cmd")) > 0 ||
                          json_array_size(json_object_get(config, "Entrypoint")) > 0;
    return 0;
}

static void ask_in_child(int socket, void *context)
{
    const struct query *query = context;
    CLEANUP(arena_free) struct arena arena = {0};
    struct strings problems = {0};
    struct error error;
    for (struct answer answer = {0}; answer.endpoint < query->endpoints.count; answer.endpoint++) {
        if (describe(&query->endpoints.items[answer.endpoint], query->name, &answer, &error) == 0) {
            child_answer(socket, (struct span){(const char *)&answer, sizeof answer}, NULL);
            return;
        }
        APPEND(&arena, problems, arena_strdup(&arena, error.message));
    }
    error_set(&error, "%s", text_join(&arena, problems, "; "));
    child_answer(socket, span_of(NULL), &error);
}

int engine_image_find(struct arena *arena, const char *name, struct engine_image *image,
                      struct error *error)
{
    if (!is_reference(name))
        return error_set(error, "that is no image's name or id");
    CLEANUP(child_stop) struct child child = {0};
    struct query query = {.name = name};
    struct span bytes;
    if (endpoints_find(arena, &query.endpoints, error) < 0 ||
        child_start(&child, ask_in_child, &query, error) < 0 ||
        child_receive(&child, arena, FIND_TIMEOUT_MS, KIB, &bytes, error) < 0)
        return -1;
    const struct answer *answer = (const struct answer *)bytes.data;
    *image = (struct engine_image){query.endpoints.items[answer->endpoint], answer->id,
                                   answer->size, answer->has_command};
    return 0;
}

struct users_query {
    struct strings names;
    struct engine_endpoints endpoints;
};

static void ask_users_in_child(int socket, void *context)
{
    const struct users_query *query = context;
    CLEANUP(arena_free) struct arena arena = {0};
    json_auto_t *users = must_have(json_object());
    FOR_EACH (endpoint, query->endpoints) {
        FOR_EACH (name, query->names) {
            if (!endpoint->socket || !is_reference(*name) || json_object_get(users, *name))
                continue;
            struct error ignored;
            json_auto_t *image =
                engine_get(endpoint, arena_printf(&arena, "/images/%s/json", *name), &ignored);
            json_t *user = json_object_get(json_object_get(image, "Config"), "User");
            if (image)
                json_object_set_new(users, *name, user ? json_incref(user) : json_string(""));
        }
    }
    AUTO_FREE char *answer = must_have(json_dumps(users, JSON_COMPACT));
    child_answer(socket, span_of(answer), NULL);
}

json_t *engine_image_users(struct strings names)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(child_stop) struct child child = {0};
    struct users_query query = {.names = names};
    struct span answer;
    struct error ignored;
    if (names.count == 0 || endpoints_find(&arena, &query.endpoints, &ignored) < 0 ||
        child_start(&child, ask_users_in_child, &query, &ignored) < 0 ||
        child_receive(&child, &arena, USERS_TIMEOUT_MS, MIB, &answer, &ignored) < 0)
        return NULL;
    return json_loadb(answer.data, answer.size, 0, NULL);
}

struct download {
    const struct engine_image *image;
    int reading, writing;
};

/* By id: a name without a tag would export every tag, and a tag may have moved since. */
static void download_in_child(int socket, void *context)
{
    struct download *download = context;
    CLEANUP(arena_free) struct arena arena = {0};
    struct error error;
    close_fd(&download->reading);
    const char *path = arena_printf(&arena, "/images/%s/get", download->image->id);
    bool failed = engine_download(&download->image->engine, path, download->writing, &error) < 0;
    child_answer(socket, span_of(NULL), failed ? &error : NULL);
}

int image_export_start(struct image_export *export, const struct engine_image *image,
                       struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(error, "cannot create a pipe");
    export->fd = ends[0];
    AUTO_CLOSE int writing = ends[1];
    fcntl(writing, F_SETPIPE_SZ, (int)MIB);
    struct download download = {image, export->fd, writing};
    return child_start(&export->child, download_in_child, &download, error);
}

void image_export_explain(struct image_export *export, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct span nothing;
    struct error engines;
    if (child_receive(&export->child, &arena, EXPLAIN_TIMEOUT_MS, KIB, &nothing, &engines) < 0 &&
        engines.code != ETIMEDOUT)
        *error = engines;
}

void image_export_close(struct image_export *export)
{
    child_stop(&export->child);
    close_fd(&export->fd);
}
