#include "hardening/fix/trial/compose_model.h"

#include "formats/json_values.h"
#include "hardening/fix/trial/stand.h"

#include <string.h>
#include <sys/stat.h>

/* A NULL pattern stands for any value but false. */
static const struct {
    const char *keys, *values;
} host_requests[] = {
    {"privileged build.privileged use_api_socket devices device_cgroup_rules external_links "
     "provider models build.entitlements",
     NULL},
    {"pid ipc uts cgroup userns_mode network_mode build.network", "host container:* ns:*"},
    {"volumes_from", "container:*"},
    {"cap_add", HOST_CAPABILITIES},
    {"security_opt", "systempaths?unconfined"},
};

static const char host_folders[] = "/ /dev /dev/* /proc /proc/* /sys /sys/* /run /var /var/lib "
                                   "/run/user /run/docker* /run/containerd* /run/podman* "
                                   "/var/lib/docker* /var/lib/containers* *.sock";

static bool has_value(struct arena *arena, const json_t *service, const char *key,
                      const char *patterns)
{
    const json_t *value = json_at(service, key);
    if (!patterns)
        return json_is_true(value) || json_array_size(value) > 0 || json_object_size(value) > 0;
    struct strings texts = json_strings_at(arena, service, key);
    strings_add_once(arena, &texts, json_string_value(value));
    FOR_EACH (text, texts)
        if (text_matches(text_lower(arena, *text), text_lower(arena, patterns)))
            return true;
    return false;
}

static bool has_privileged_hook(const json_t *hooks)
{
    size_t index = 0;
    const json_t *hook = NULL;
    json_array_foreach (hooks, index, hook)
        if (json_is_true(json_at(hook, "privileged")))
            return true;
    return false;
}

static const char *host_request_of(struct arena *arena, const json_t *service)
{
    FOR_EACH_IN_TABLE (request, host_requests) {
        struct strings keys = text_split(arena, span_of(request->keys), " ");
        FOR_EACH (key, keys)
            if (has_value(arena, service, *key, request->values))
                return *key;
    }
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach ((json_t *)service, key, value)
        if (has_privileged_hook(value))
            return key;
    return NULL;
}

int model_check_contained(struct arena *arena, const json_t *model, struct error *error)
{
    const char *name = NULL;
    const json_t *service = NULL;
    json_object_foreach (json_at(model, "services"), name, service) {
        const char *key = host_request_of(arena, service);
        if (key)
            return error_set(error,
                             "the service '%s' asks for the host with '%s', so nothing was "
                             "started",
                             name, key);
    }
    return 0;
}

static void delete_keys(struct arena *arena, json_t *object, const char *keys)
{
    struct strings each = text_split(arena, span_of(keys), " ");
    FOR_EACH (key, each)
        json_object_del(object, *key);
}

static json_t *object_at(json_t *parent, const char *key)
{
    if (!json_is_object(json_object_get(parent, key)))
        json_object_set_new(parent, key, json_object());
    return json_object_get(parent, key);
}

/* Compose prints each dollar sign twice, and reads it so. */
static const char *origin_of(const struct testbed *testbed, const char *printed)
{
    return replica_origin(&testbed->replica, text_replace(testbed->arena, printed, "$$", "$"));
}

const char *model_dockerfile(const struct testbed *testbed, const json_t *service)
{
    const char *context = json_text_at(service, "build.context");
    const char *file = json_text_at(service, "build.dockerfile");
    if (!text_starts_with(context, "/") || json_at(service, "build.dockerfile_inline"))
        return NULL;
    if (!text_starts_with(file, "/"))
        file = path_join(testbed->arena, context, file ? file : "Dockerfile");
    return origin_of(testbed, file);
}

static json_t *printed_copy(const struct testbed *testbed, const char *path)
{
    return json_text(
        text_replace(testbed->arena, replica_path(&testbed->replica, path), "$", "$$"));
}

/* Has `key` name a copy of the file or folder that it names. */
static int use_copy(struct testbed *testbed, json_t *object, const char *key, bool written,
                    struct error *error)
{
    const char *printed = json_text_at(object, key);
    if (!text_starts_with(printed, "/"))
        return written ? error_set(error, "compose did not resolve the path of a mount") : 0;
    const char *path = origin_of(testbed, printed);
    struct stat status = {.st_mode = S_IFDIR};
    if (text_equal(path, "/dev/null"))
        return 0;
    /* A link that is left is one that this user cannot follow, but the engine could. */
    if (text_matches(path, host_folders) ||
        (lstat(path, &status) == 0 && !S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode)))
        return error_set(error, "it asks for the host's %s, so nothing was started", path);
    json_object_set_new(object, key, printed_copy(testbed, path));
    return replica_copy(&testbed->replica, path, written, error);
}

/* The first Compose prints "SOURCE:TARGET:MODE". */
static int isolate_short_mount(struct testbed *testbed, json_t *mount, struct error *error)
{
    struct arena *arena = testbed->arena;
    const char *text = json_string_value(mount);
    const char *rest = strchr(text, ':');
    if (!rest || !text_matches(text, "[/.~]*"))
        return 0;
    json_auto_t *bind = json_pack("{ss%}", "source", text, (size_t)(rest - text));
    if (use_copy(testbed, bind, "source", !text_matches(rest, ":*:ro*"), error) < 0)
        return -1;
    json_string_set(mount, arena_printf(arena, "%s%s", json_text_at(bind, "source"), rest));
    return 0;
}

static int isolate_mount(struct testbed *testbed, json_t *mount, struct error *error)
{
    if (json_is_string(mount))
        return isolate_short_mount(testbed, mount, error);
    if (!text_equal(json_text_at(mount, "type"), "bind"))
        return 0;
    json_object_del(json_at(mount, "bind"), "propagation");
    return use_copy(testbed, mount, "source", !json_is_true(json_at(mount, "read_only")), error);
}

/* The others may know it by its container's name. */
static void isolate_addresses(struct arena *arena, json_t *service)
{
    json_t *container_name = json_at(service, "container_name");
    if (text_matches(json_text_at(service, "network_mode"), "*") &&
        !text_matches(json_text_at(service, "network_mode"), "none bridge service:*"))
        json_object_del(service, "network_mode");
    if (!json_at(service, "network_mode") && !json_at(service, "networks"))
        object_at(object_at(service, "networks"), "default");
    const char *name = NULL;
    json_t *network = NULL;
    json_object_foreach (json_at(service, "networks"), name, network) {
        network = object_at(json_at(service, "networks"), name);
        delete_keys(arena, network, "ipv4_address ipv6_address link_local_ips mac_address");
        if (!json_at(network, "aliases"))
            json_object_set_new(network, "aliases", json_array());
        json_array_append(json_at(network, "aliases"), container_name);
    }
}

/* All services that name the image get the trial's tag, since only one of them need build it. */
static void rename_image(json_t *services, const json_t *old, const char *new)
{
    const char *name = NULL;
    json_t *service = NULL;
    json_object_foreach (services, name, service)
        if (!json_at(service, "build") && json_equal(json_at(service, "image"), old))
            json_object_set_new(service, "image", json_text(new));
}

static int isolate_build(struct testbed *testbed, json_t *services, json_t *service, size_t number,
                         struct error *error)
{
    json_t *build = json_at(service, "build");
    const char *tag = arena_printf(testbed->arena, "%s-%zu", testbed->name, number);
    const char *dockerfile = model_dockerfile(testbed, service);
    rename_image(services, json_at(service, "image"), tag);
    json_object_set_new(service, "image", json_text(tag));
    delete_keys(testbed->arena, build, "tags cache_to pull no_cache");
    json_object_set_new(build, "labels", json_pack("{ss}", TESTBED_LABEL, testbed->name));
    if (!dockerfile)
        return 0;
    json_object_set_new(build, "dockerfile", printed_copy(testbed, dockerfile));
    if (use_copy(testbed, build, "dockerfile", false, error) < 0)
        return -1;
    return use_copy(testbed, build, "context", false, error);
}

static void keep_one_at_most(json_t *count)
{
    if (json_integer_value(count) > 1)
        json_integer_set(count, 1);
}

static int isolate_service(struct testbed *testbed, json_t *service, struct error *error)
{
    isolate_addresses(testbed->arena, service);
    /* Without its labels, no proxy sends it requests. */
    delete_keys(testbed->arena, service,
                "container_name ports labels label_file logging restart pull_policy develop "
                "mac_address");
    delete_keys(testbed->arena, json_at(service, "deploy"), "restart_policy labels");
    keep_one_at_most(json_at(service, "scale"));
    keep_one_at_most(json_at(service, "deploy.replicas"));
    size_t index = 0;
    json_t *mount = NULL;
    json_array_foreach (json_at(service, "volumes"), index, mount)
        if (isolate_mount(testbed, mount, error) < 0)
            return -1;
    const char *image = json_text_at(service, "image");
    if (!image || text_starts_with(image, testbed->name))
        return 0;
    json_auto_t *found = testbed_find_image(testbed, image, error);
    return found ? 0 : -1;
}

/* With no name of its own each gets the project's, and with no driver it is new and empty. */
static void isolate_resources(json_t *model)
{
    const char *name = NULL;
    json_t *resource = NULL;
    json_object_foreach (json_at(model, "volumes"), name, resource)
        json_object_clear(resource);
    json_object_foreach (json_at(model, "networks"), name, resource) {
        bool internal = json_is_true(json_at(resource, "internal"));
        json_object_clear(resource);
        json_object_set_new(resource, "internal", json_boolean(internal));
    }
    json_object_del(model, "name");
}

int model_isolate(struct testbed *testbed, json_t *model, struct error *error)
{
    static const char *const sections[] = {"secrets", "configs"};
    json_t *services = json_at(model, "services");
    const char *name = NULL;
    json_t *member = NULL;
    size_t builds = 0;
    isolate_resources(model);
    json_object_foreach (services, name, member)
        if (json_at(member, "build") &&
            isolate_build(testbed, services, member, ++builds, error) < 0)
            return error_wrap(error, "the service '%s'", name);
    json_object_foreach (services, name, member)
        if (isolate_service(testbed, member, error) < 0)
            return error_wrap(error, "the service '%s'", name);
    FOR_EACH_IN_TABLE (section, sections)
        json_object_foreach (json_at(model, *section), name, member)
            if (use_copy(testbed, member, "file", false, error) < 0)
                return error_wrap(error, "%s: '%s'", *section, name);
    return 0;
}
