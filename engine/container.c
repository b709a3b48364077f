#include "engine/container.h"

#include <errno.h>
#include <string.h>

bool container_name_is_valid(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                 "0123456789_.-");
    return length > 0 && name[length] == '\0' && name[0] != '.';
}

int container_inspect(struct arena *arena, const char *name, struct container *container,
                      struct error *error)
{
    json_auto_t *inspect =
        engine_get(&container->engine, arena_printf(arena, "/containers/%s/json", name), error);
    if (!inspect)
        return -1;
    const char *id = NULL;
    if (json_unpack(inspect, "{ss ss s{} s{}}", "Id", &id, "Name", &name, "State", "HostConfig") <
            0 ||
        !container_name_is_valid(id))
        return error_set(error, "the engine at %s did not describe a container",
                         container->engine.name);
    container->id = arena_strdup(arena, id);
    container->name = arena_strdup(arena, path_basename(name));
    json_decref(container->inspect);
    container->inspect = json_incref(inspect);
    return 0;
}

int container_find(struct arena *arena, const char *name, struct container *container,
                   struct error *error)
{
    name += name[0] == '/';
    if (!container_name_is_valid(name)) {
        error_set(error, "that is no container name or id");
        error->code = ENOENT;
        return -1;
    }
    struct engine_endpoints endpoints;
    if (endpoints_find(arena, &endpoints, error) < 0)
        return -1;

    struct strings problems = {0};
    bool all_answered = true;
    FOR_EACH (endpoint, endpoints) {
        container->engine = *endpoint;
        if (container_inspect(arena, name, container, error) == 0)
            return 0;
        all_answered &= error->code == ENOENT;
        APPEND(arena, problems,
               error->code == ENOENT
                   ? arena_printf(arena, "no such container at %s", endpoint->name)
                   : arena_strdup(arena, error->message));
    }
    error_set(error, "%s", text_join(arena, problems, "; "));
    error->code = all_answered && !endpoints.chosen ? ENOENT : 0;
    return -1;
}

void container_close(struct container *container)
{
    json_decref(container->inspect);
    container->inspect = NULL;
}

const char *container_path(struct arena *arena, const struct container *container,
                           const char *action)
{
    return arena_printf(arena, "/containers/%s/%s", container->id, action);
}

int container_act(const struct container *container, const char *action, const json_t *body,
                  struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    json_auto_t *answer = engine_call(&container->engine, "POST",
                                      container_path(&arena, container, action), body, error);
    return answer ? 0 : -1;
}

int engine_remove(const struct endpoint *engine, const char *path, struct error *error)
{
    json_auto_t *answer = engine_call(engine, "DELETE", path, NULL, error);
    return answer || error->code == ENOENT ? 0 : -1;
}

int container_discard(const struct endpoint *engine, const char *name, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    return engine_remove(engine, arena_printf(&arena, "/containers/%s?force=1&v=1", name), error);
}

struct strings container_mount_points(struct arena *arena, const struct container *container)
{
    struct strings points = {0};
    size_t index = 0;
    const char *point = NULL;
    json_t *mount = NULL;
    json_array_foreach (json_object_get(container->inspect, "Mounts"), index, mount)
        strings_add_once(arena, &points, json_string_value(json_object_get(mount, "Destination")));
    json_t *host = json_object_get(container->inspect, "HostConfig");
    json_object_foreach (json_object_get(host, "Tmpfs"), point, mount)
        strings_add_once(arena, &points, point);
    return points;
}

bool container_is_podmans(const struct container *container)
{
    json_t *host = json_object_get(container->inspect, "HostConfig");
    return text_equal(json_string_value(json_object_get(host, "Runtime")), "oci");
}

bool container_starts_as_root(const struct container *container)
{
    json_t *config = json_object_get(container->inspect, "Config");
    const char *user = json_string_value(json_object_get(config, "User"));
    return !user || !*user || text_matches(user, "0 0:* root root:*");
}
