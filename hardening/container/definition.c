#include "hardening/container/definition.h"

#include "formats/json_values.h"
#include "scanner/declared.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

enum { SHORT_ID_LENGTH = 12 };

/* The member `key`, which is first set to `empty` unless it is of that type. Takes `empty`. */
static json_t *member(json_t *object, const char *key, json_t *empty)
{
    json_t *present = json_object_get(object, key);
    if (present && json_typeof(present) == json_typeof(empty)) {
        json_decref(empty);
        return present;
    }
    json_object_set_new(object, key, empty);
    return json_object_get(object, key);
}

/* The tag may have moved on since the container was made. */
static int choose_image(struct arena *arena, const struct container *original, json_t *body,
                        struct error *error)
{
    const char *id = json_text_at(original->inspect, "Image");
    const char *tag = json_text_at(body, "Image");
    json_auto_t *image =
        engine_get(&original->engine, arena_printf(arena, "/images/%s/json", id ? id : ""), error);
    if (!image)
        return error_wrap(error, "its image");
    struct strings tags = json_strings_at(arena, image, "RepoTags");
    if (!tag || !(strings_contain(tags, tag) ||
                  strings_contain(tags, arena_printf(arena, "%s:latest", tag))))
        json_object_set_new(body, "Image", json_string(id));
    /* An absent entrypoint would be filled in from the image, and undo --entrypoint ''. */
    if (json_array_size(json_at(body, "Entrypoint")) == 0 &&
        json_array_size(json_at(image, "Config.Entrypoint")) > 0)
        json_object_set_new(body, "Entrypoint", json_pack("[s]", ""));
    return 0;
}

static bool same_path(const char *a, const char *b)
{
    return a && b && (text_equal(path_beneath(a, b), "") || text_equal(path_beneath(b, a), ""));
}

/* Left anonymous, the volume would be made anew, and empty. */
static void name_volume(struct arena *arena, json_t *host, const json_t *volume)
{
    const char *name = json_text_at(volume, "Name");
    const char *destination = json_text_at(volume, "Destination");
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach (json_at(host, "Mounts"), index, entry) {
        if (same_path(json_text_at(entry, "Target"), destination)) {
            json_object_set_new(entry, "Source", json_string(name));
            return;
        }
    }
    json_t *binds = member(host, "Binds", json_array());
    json_array_foreach (binds, index, entry) {
        struct strings fields = text_split(arena, span_of(json_string_value(entry)), ":");
        if (fields.count > 1 && same_path(fields.items[1], destination))
            return;
        if (fields.count == 1 && same_path(fields.items[0], destination))
            json_array_remove(binds, index--);
    }
    json_array_append_new(binds, json_sprintf("%s:%s%s", name, destination,
                                              json_is_false(json_at(volume, "RW")) ? ":ro" : ""));
}

static json_t *port_bound_at(const json_t *bound, const char *address)
{
    size_t index = 0;
    json_t *binding = NULL;
    json_array_foreach (bound, index, binding)
        if (text_equal(json_text_at(binding, "HostIp"), address && *address ? address : "0.0.0.0"))
            return json_at(binding, "HostPort");
    return NULL;
}

/* A port that the engine chose would be chosen anew. */
static void pin_ports(const struct container *original, json_t *host)
{
    json_t *asked = member(host, "PortBindings", json_object());
    const char *port = NULL;
    json_t *bound = NULL;
    json_object_foreach (json_at(original->inspect, "NetworkSettings.Ports"), port, bound) {
        if (json_array_size(bound) > 0 && json_array_size(json_object_get(asked, port)) == 0)
            json_object_set_new(asked, port, json_pack("[{}]"));
        size_t index = 0;
        json_t *wish = NULL;
        json_array_foreach (json_object_get(asked, port), index, wish) {
            const char *number = json_text_at(wish, "HostPort");
            json_t *chosen = port_bound_at(bound, json_text_at(wish, "HostIp"));
            if (chosen && (!number || !*number || text_matches(number, "0 *-*")))
                json_object_set(wish, "HostPort", chosen);
        }
    }
}

/* Since API 1.52 only the endpoint has it, and does not say whether it was asked for. Docker up to
 * 27 makes one of the IP address, which another container may get next. Later ones are random. */
static json_t *lasting_mac_address(struct arena *arena, const json_t *endpoint)
{
    const char *mac = json_text_at(endpoint, "MacAddress");
    const char *address = json_text_at(endpoint, "IPAddress");
    unsigned char ip[4] = {0};
    if (address)
        inet_pton(AF_INET, address, ip);
    const char *derived =
        arena_printf(arena, "02:42:%02x:%02x:%02x:%02x", ip[0], ip[1], ip[2], ip[3]);
    return mac && *mac && !text_equal(mac, derived) ? json_at(endpoint, "MacAddress") : NULL;
}

/* What was asked of each network, without what the engine filled in. */
static json_t *network_settings(struct arena *arena, const struct container *original)
{
    json_t *networks = must_have(json_object());
    const char *mode = json_text_at(original->inspect, "HostConfig.NetworkMode");
    if (text_matches(mode, "host none container:* ns:* slirp4netns* pasta*"))
        return networks;
    const char *name = NULL;
    json_t *endpoint = NULL;
    json_object_foreach (json_at(original->inspect, "NetworkSettings.Networks"), name, endpoint) {
        struct strings all = json_strings_at(arena, endpoint, "Aliases");
        struct strings aliases = {0};
        FOR_EACH (alias, all)
            if (strlen(*alias) != SHORT_ID_LENGTH || !text_starts_with(original->id, *alias))
                APPEND(arena, aliases, *alias);
        json_object_set_new(
            networks, name,
            json_pack("{so sO* sO* sO* sO* sO*}", "Aliases", json_text_array(aliases), "IPAMConfig",
                      json_at(endpoint, "IPAMConfig"), "Links", json_at(endpoint, "Links"),
                      "DriverOpts", json_at(endpoint, "DriverOpts"), "GwPriority",
                      json_at(endpoint, "GwPriority"), "MacAddress",
                      container_is_podmans(original) ? NULL
                                                     : lasting_mac_address(arena, endpoint)));
    }
    return networks;
}

/* An engine takes one network at creation, and the others afterwards. */
static void move_first_network(struct definition *definition, json_t *host)
{
    const char *mode = json_text_at(host, "NetworkMode");
    const char *first = text_equal(mode, "default") ? "bridge" : mode;
    if (!json_object_get(definition->networks, first))
        first = json_object_iter_key(json_object_iter(definition->networks));
    if (!first)
        return;
    json_auto_t *name = json_string(first);
    first = json_string_value(name);
    json_object_set(host, "NetworkMode", name);
    json_object_set_new(definition->body, "NetworkingConfig",
                        json_pack("{s{sO}}", "EndpointsConfig", first,
                                  json_object_get(definition->networks, first)));
    json_object_del(definition->networks, first);
}

/* Podman describes some things in words that it does not take back. */
static void undo_podmans_spelling(struct arena *arena, const struct container *original,
                                  json_t *host)
{
    if (container_is_podmans(original))
        json_object_del(host, "Runtime");
    if (json_integer_at(host, "NanoCpus") > 0) {
        json_object_del(host, "CpuPeriod");
        json_object_del(host, "CpuQuota");
    }
    size_t index = 0;
    json_t *limit = NULL;
    json_array_foreach (json_at(host, "Ulimits"), index, limit) {
        const char *name = json_text_at(limit, "Name");
        if (!text_starts_with(name, "RLIMIT_"))
            continue;
        char *lower = arena_strdup(arena, name + strlen("RLIMIT_"));
        for (char *c = lower; *c; c++)
            *c = (char)tolower((unsigned char)*c);
        json_object_set_new(limit, "Name", json_string(lower));
    }
}

static void apply_privileges(struct arena *arena, const struct container *original,
                             const struct plan *plan, json_t *host)
{
    json_object_set_new(host, "CapDrop", json_pack("[s]", "ALL"));
    json_object_set_new(host, "CapAdd", json_text_array(capability_names(arena, plan->kept)));
    bool was_privileged = json_is_true(json_at(host, "Privileged"));
    json_object_set_new(host, "Privileged", json_false());

    struct strings before = json_strings_at(arena, original->inspect, "HostConfig.SecurityOpt");
    struct strings options = {0};
    FOR_EACH (option, before)
        if (!(plan->no_new_privs && text_starts_with(*option, "no-new-privileges")) &&
            !(was_privileged && text_equal(*option, "label=disable")))
            APPEND(arena, options, *option);
    if (plan->no_new_privs)
        APPEND(arena, options, "no-new-privileges");
    json_object_set_new(host, "SecurityOpt", json_text_array(options));
}

static void apply_limits_and_mounts(const struct plan *plan, json_t *body, json_t *host)
{
    json_int_t reserved = json_integer_at(host, "MemoryReservation");
    if (plan->memory)
        json_object_set_new(host, "Memory",
                            json_integer(plan->memory > reserved ? plan->memory : reserved));
    if (plan->tasks)
        json_object_set_new(host, "PidsLimit", json_integer(plan->tasks));
    if (plan->cpus) {
        json_object_set_new(host, "NanoCpus", json_integer(plan->cpus * 1000000000));
        json_object_del(host, "CpuPeriod");
        json_object_del(host, "CpuQuota");
    }
    if (plan->read_only)
        json_object_set_new(host, "ReadonlyRootfs", json_true());
    FOR_EACH (scratch, plan->scratch) {
        if (scratch->in_memory)
            json_object_set_new(member(host, "Tmpfs", json_object()), scratch->path,
                                json_string("rw,noexec,nosuid,nodev,mode=1777"));
        else
            json_object_set_new(member(body, "Volumes", json_object()), scratch->path,
                                json_object());
    }
}

int definition_of(const struct container *original, const char *image, const struct plan *plan,
                  struct definition *definition, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    json_t *body = definition->body = json_deep_copy(json_at(original->inspect, "Config"));
    if (!json_is_object(body))
        return error_set(error, "the engine did not describe its config");
    json_t *host =
        member(body, "HostConfig", json_deep_copy(json_at(original->inspect, "HostConfig")));
    if (image)
        json_object_set_new(body, "Image", json_string(image));
    else if (choose_image(&arena, original, body, error) < 0)
        return -1;

    size_t index = 0;
    json_t *mount = NULL;
    json_array_foreach (json_at(original->inspect, "Mounts"), index, mount)
        if (text_equal(json_text_at(mount, "Type"), "volume"))
            name_volume(&arena, host, mount);
    pin_ports(original, host);
    definition->networks = network_settings(&arena, original);
    move_first_network(definition, host);
    /* The engine fills these in from the namespace that is joined, and refuses them beside it. */
    if (text_starts_with(json_text_at(host, "NetworkMode"), "container:")) {
        json_object_del(body, "Hostname");
        json_object_del(body, "ExposedPorts");
    }
    if (text_equal(json_text_at(host, "UTSMode"), "host"))
        json_object_del(body, "Hostname");
    undo_podmans_spelling(&arena, original, host);

    apply_privileges(&arena, original, plan, host);
    apply_limits_and_mounts(plan, body, host);
    return 0;
}

void definition_close(struct definition *definition)
{
    json_decref(definition->body);
    json_decref(definition->networks);
}

int definition_create(struct arena *arena, const struct definition *definition, const char *name,
                      struct container *created, struct error *error)
{
    const struct endpoint *engine = &created->engine;
    json_auto_t *answer =
        engine_call(engine, "POST", arena_printf(arena, "/containers/create?name=%s", name),
                    definition->body, error);
    if (!answer)
        return -1;
    const char *network = NULL;
    json_t *settings = NULL;
    json_object_foreach (definition->networks, network, settings) {
        json_auto_t *body = json_pack("{ss sO}", "Container", name, "EndpointConfig", settings);
        json_auto_t *connected =
            engine_call(engine, "POST",
                        arena_printf(arena, "/networks/%s/connect", engine_escape(arena, network)),
                        body, error);
        if (!connected)
            return error_wrap(error, "the network %s", network);
    }
    return container_inspect(arena, name, created, error);
}
