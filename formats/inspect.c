#include "formats/inspect.h"

#include "base/capability.h"
#include "formats/json_values.h"
#include "formats/jsonc.h"
#include "formats/mount_options.h"
#include "formats/run_options.h"

#include <inttypes.h>
#include <string.h>

struct description {
    struct arena *arena;
    const json_t *container;
    const struct jsonc *lines; /* the same, as it stands in a file; or NULL */
    struct workload workload;
};

#define WHOLE SIZE_MAX

/* Adds a setting with the line of `key`, or of one item of the list there. */
static void add(struct description *description, const char *key, size_t item,
                struct setting setting)
{
    const struct jsonc *node = description->lines;
    struct strings names = text_split(description->arena, span_of(node ? key : NULL), ".");
    FOR_EACH (name, names)
        node = jsonc_member(node, *name);
    if (node) {
        setting.path = description->workload.path;
        setting.line = item < node->children.count ? node->children.items[item].line : node->line;
    }
    APPEND(description->arena, description->workload.settings, setting);
}

static const char *filled_text_at(const json_t *object, const char *key)
{
    const char *text = json_text_at(object, key);
    return text && *text ? text : NULL;
}

/* Podman's API and `podman inspect` both say so, whatever the runtime is. */
static bool is_podmans(const struct description *description)
{
    return text_equal(json_text_at(description->container, "HostConfig.Runtime"), "oci");
}

static void read_plain_values(struct description *description)
{
    static const struct {
        const char *key;
        enum setting_kind kind;
    } keys[] = {
        {"Config.Image", SETTING_IMAGE},
        {"Config.User", SETTING_USER},
        {"Config.WorkingDir", SETTING_DIRECTORY},
        {"Path", SETTING_ARGUMENT},
        {"HostConfig.Privileged", SETTING_PRIVILEGED},
        {"HostConfig.ReadonlyRootfs", SETTING_READ_ONLY},
        {"HostConfig.Runtime", SETTING_RUNTIME},
        {"OCIRuntime", SETTING_RUNTIME},
        {"HostConfig.CgroupParent", SETTING_CGROUP_PARENT},
    };
    FOR_EACH_IN_TABLE (entry, keys) {
        const json_t *value = json_at(description->container, entry->key);
        const char *text = json_string_value(value);
        if (json_is_boolean(value))
            text = json_is_true(value) ? "true" : "false";
        if (text && !*text)
            text = entry->kind == SETTING_USER ? "0" : NULL;
        if (text)
            add(description, entry->key, WHOLE, (struct setting){entry->kind, .value = text});
    }
}

static struct setting from_word(struct arena *arena, enum setting_kind kind, const char *word)
{
    const char *equals = strchr(word, '=');
    if (kind == SETTING_VARIABLE && equals)
        return (struct setting){kind, .name = arena_copy(arena, word, (size_t)(equals - word)),
                                .value = equals + 1};
    if (kind == SETTING_CAP_ADD || kind == SETTING_CAP_DROP)
        return (struct setting){kind, .name = capability_spelling(arena, word)};
    if (kind == SETTING_DEVICE)
        return (struct setting){kind, .name = word, .options = "rule"};
    return (struct setting){kind, .name = kind == SETTING_VARIABLE ? "" : NULL, .value = word};
}

static void read_list(struct description *description, const char *key, enum setting_kind kind)
{
    struct strings words = json_strings_at(description->arena, description->container, key);
    for (size_t i = 0; i < words.count; i++)
        add(description, key, i, from_word(description->arena, kind, words.items[i]));
}

static void read_process(struct description *description)
{
    read_list(description, "Args", SETTING_ARGUMENT);
    read_list(description, "Config.Env", SETTING_VARIABLE);
    read_list(description, "HostConfig.GroupAdd", SETTING_GROUP);
}

/* Podman's CapAdd and CapDrop are differences from its own defaults, which containers.conf may
 * change. Only `podman inspect` has the outcome. */
static void read_capabilities(struct description *description)
{
    if (json_at(description->container, "BoundingCaps")) {
        add(description, "BoundingCaps", WHOLE, (struct setting){SETTING_CAP_DROP, .name = "ALL"});
        read_list(description, "BoundingCaps", SETTING_CAP_ADD);
    } else {
        read_list(description, "HostConfig.CapAdd", SETTING_CAP_ADD);
        read_list(description, "HostConfig.CapDrop", SETTING_CAP_DROP);
    }
}

static void read_security_options(struct description *description)
{
    static const char key[] = "HostConfig.SecurityOpt";
    struct arena *arena = description->arena;
    struct strings options = json_strings_at(arena, description->container, key);
    for (size_t i = 0; i < options.count; i++) {
        /* Podman joins all its label options into one. */
        struct strings parts = {&options.items[i], 1};
        if (text_starts_with(options.items[i], "label="))
            parts = text_split(
                arena, span_of(text_replace(arena, options.items[i], ",label=", "\nlabel=")), "\n");
        struct setting setting;
        FOR_EACH (part, parts)
            if (security_option_read(arena, *part, &setting))
                add(description, key, i, setting);
    }
    /* A running container has its profile in its bundle. */
    if (description->lines && is_podmans(description) &&
        !workload_find(&description->workload, SETTING_SECCOMP, NULL))
        add(description, key, WHOLE,
            (struct setting){SETTING_SECCOMP, .options = "profile", .assumed = true,
                             .doubt = "Podman's default seccomp profile is a file on its machine"});
}

/* A list replaces the engine's own. Docker's client turns systempaths=unconfined into empty ones.
 */
static void read_guarded_paths(struct description *description, const char *key,
                               const char *telling)
{
    const json_t *container = description->container;
    if (json_is_array(json_at(container, key)) &&
        !strings_contain(json_strings_at(description->arena, container, key), telling) &&
        !workload_find(&description->workload, SETTING_UNMASKED, NULL))
        add(description, key, WHOLE, (struct setting){SETTING_UNMASKED, .value = "true"});
}

static void read_security(struct description *description)
{
    read_capabilities(description);
    read_security_options(description);
    read_guarded_paths(description, "HostConfig.MaskedPaths", "/proc/kcore");
    read_guarded_paths(description, "HostConfig.ReadonlyPaths", "/proc/sys");
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_at(description->container, "HostConfig.Sysctls"), name, value)
        add(description, "HostConfig.Sysctls", WHOLE,
            (struct setting){SETTING_SYSCTL, .name = name, .value = json_string_value(value)});
}

/* What --mount asked for, by its target. "Mounts" does not repeat the options. */
static json_t *mount_requests(const struct description *description)
{
    json_t *requests = must_have(json_object());
    size_t index = 0;
    json_t *request = NULL;
    json_array_foreach (json_at(description->container, "HostConfig.Mounts"), index, request)
        if (filled_text_at(request, "Target"))
            json_object_set(requests,
                            path_normalise(description->arena, filled_text_at(request, "Target")),
                            request);
    return requests;
}

static unsigned tmpfs_flags(const json_t *request)
{
    unsigned flags = DOCKER_TMPFS_FLAGS;
    size_t index = 0;
    const json_t *option = NULL;
    json_array_foreach (json_at(request, "TmpfsOptions.Options"), index, option)
        flags = mount_flags_after(flags, json_string_value(json_array_get(option, 0)));
    return flags;
}

/* Returns the type that the volume really has. */
static const char *follow_driver(const json_t *driver, struct setting *mount, unsigned *flags)
{
    const char *name = filled_text_at(driver, "Name");
    const char *options = filled_text_at(driver, "Options.o");
    if (!filled_text_at(driver, "Options.device") || (name && !text_equal(name, "local")))
        return "volume";
    *flags = mount_flags_after(0, options);
    enum volume_backing backing =
        volume_backing_of(filled_text_at(driver, "Options.type"), options);
    if (backing == BACKED_BY_SERVER)
        return "volume";
    mount->value = backing == BACKED_BY_BIND ? filled_text_at(driver, "Options.device") : NULL;
    mount->doubt = backing == BACKED_BY_HOST ? BACKED_BY_HOST_DOUBT : NULL;
    return backing == BACKED_BY_TMPFS ? "tmpfs" : "bind";
}

static struct setting mount_of(struct arena *arena, const json_t *entry, const json_t *request)
{
    struct setting mount = {SETTING_MOUNT, .name = filled_text_at(entry, "Destination"),
                            .value = filled_text_at(entry, "Source")};
    const char *type = filled_text_at(entry, "Type");
    unsigned flags = 0;
    if (text_equal(type, "tmpfs"))
        flags = tmpfs_flags(request);
    else if (!text_equal(type, "bind"))
        type = follow_driver(json_at(request, "VolumeOptions.DriverConfig"), &mount, &flags);
    const char *subpath = filled_text_at(request, "VolumeOptions.Subpath");
    if (subpath && mount.value && text_equal(type, "bind"))
        mount.value = path_normalise(arena, path_join(arena, mount.value, subpath));
    flags = mount_flags_after(flags, filled_text_at(entry, "Propagation"));
    flags |= json_is_false(json_at(entry, "RW")) ? MOUNTED_READ_ONLY : 0;
    mount.options = mount_options_text(arena, type, flags);
    return mount;
}

static void read_mounts(struct description *description)
{
    struct arena *arena = description->arena;
    /* Podman spells out every option that holds, and noexec is not among its defaults. */
    unsigned defaults = is_podmans(description) ? 0 : DOCKER_TMPFS_FLAGS;
    const char *point = NULL;
    json_t *entry = NULL;
    json_object_foreach (json_at(description->container, "HostConfig.Tmpfs"), point, entry) {
        unsigned flags = mount_flags_after(defaults, json_string_value(entry));
        add(description, "HostConfig.Tmpfs", WHOLE,
            (struct setting){SETTING_MOUNT, .name = point,
                             .options = mount_options_text(arena, "tmpfs", flags)});
    }
    json_auto_t *requests = mount_requests(description);
    size_t index = 0;
    json_array_foreach (json_at(description->container, "Mounts"), index, entry) {
        point = filled_text_at(entry, "Destination");
        if (point)
            add(description, "Mounts", index,
                mount_of(arena, entry, json_object_get(requests, path_normalise(arena, point))));
    }
}

static void read_devices(struct description *description)
{
    read_list(description, "HostConfig.DeviceCgroupRules", SETTING_DEVICE);
    size_t index = 0;
    const json_t *entry = NULL;
    json_array_foreach (json_at(description->container, "HostConfig.Devices"), index, entry)
        if (json_text_at(entry, "PathInContainer"))
            add(description, "HostConfig.Devices", index,
                (struct setting){SETTING_DEVICE, .name = json_text_at(entry, "PathInContainer")});
    /* --gpus, and a --device that has a CDI name such as vendor.com/class=name. */
    json_array_foreach (json_at(description->container, "HostConfig.DeviceRequests"), index,
                        entry) {
        struct strings names = json_strings_at(description->arena, entry, "DeviceIDs");
        if (!text_equal(json_text_at(entry, "Driver"), "cdi"))
            names = (struct strings){0};
        if (names.count == 0)
            APPEND(description->arena, names, "gpu");
        FOR_EACH (name, names)
            add(description, "HostConfig.DeviceRequests", index,
                (struct setting){SETTING_DEVICE, .name = *name});
    }
}

static void read_namespaces(struct description *description)
{
    static const struct {
        const char *name, *key;
    } modes[] = {{"pid", "HostConfig.PidMode"},
                 {"net", "HostConfig.NetworkMode"},
                 {"ipc", "HostConfig.IpcMode"},
                 {"uts", "HostConfig.UTSMode"},
                 {"user", "HostConfig.UsernsMode"}};
    FOR_EACH_IN_TABLE (entry, modes) {
        const char *mode = filled_text_at(description->container, entry->key);
        struct setting setting = {SETTING_NAMESPACE, .name = entry->name, .value = "private"};
        if (text_equal(mode, "host"))
            setting.value = mode;
        if (text_matches(mode, "container:* ns:*")) {
            setting.value = "shared";
            setting.options = *mode == 'c' ? arena_printf(description->arena, "container %.12s",
                                                          strchr(mode, ':') + 1)
                                           : NULL;
        }
        if (mode)
            add(description, entry->key, WHOLE, setting);
    }
}

/* The description does not say whether a network is internal. */
static void read_networks(struct description *description)
{
    static const char key[] = "HostConfig.NetworkMode";
    const char *mode = filled_text_at(description->container, key);
    json_auto_t *names = must_have(json_object());
    /* A container can be taken off "none" and connected to another network later. */
    json_object_update(names, json_at(description->container, "NetworkSettings.Networks"));
    if (json_object_size(names) == 0 && mode)
        json_object_set_new(names, mode, json_null());
    const char *name = NULL;
    json_t *network = NULL;
    json_object_foreach (names, name, network) {
        const char *kind =
            text_matches(name, "bridge default podman") ? "default-bridge" : "routed";
        add(description, key, WHOLE,
            (struct setting){SETTING_NETWORK, .name = arena_strdup(description->arena, name),
                             .value = text_equal(name, "none") ? "none" : kind});
    }
}

static void add_port(struct description *description, const char *key, const char *port,
                     const json_t *binding)
{
    const char *number = json_text_at(binding, "HostPort");
    const char *address = json_text_at(binding, "HostIp");
    add(description, key, WHOLE,
        (struct setting){SETTING_PORT, .name = port, .value = number ? number : "",
                         .options = address ? address : ""});
}

static void read_bindings(struct description *description, const char *key)
{
    const char *port = NULL;
    json_t *bindings = NULL;
    json_object_foreach (json_at(description->container, key), port, bindings)
        for (size_t i = 0; i < json_array_size(bindings); i++)
            add_port(description, key, port, json_array_get(bindings, i));
}

/* Only a container that runs knows the ports that were chosen for it. When one starts, Docker
 * chooses for each port that has an empty list, and with -P for each that is exposed. */
static void read_ports(struct description *description)
{
    static const char key[] = "HostConfig.PortBindings";
    const json_t *container = description->container;
    if (json_object_size(json_at(container, "NetworkSettings.Ports")) > 0) {
        read_bindings(description, "NetworkSettings.Ports");
        return;
    }
    read_bindings(description, key);
    const char *port = NULL;
    json_t *bindings = NULL;
    json_object_foreach (json_at(container, key), port, bindings)
        if (json_array_size(bindings) == 0 && !is_podmans(description))
            add_port(description, key, port, NULL);
    if (!json_is_true(json_at(container, "HostConfig.PublishAllPorts")) ||
        text_matches(json_text_at(container, "HostConfig.NetworkMode"), "host none"))
        return;
    json_object_foreach (json_at(container, "Config.ExposedPorts"), port, bindings)
        if (!json_object_get(json_at(container, key), port))
            add_port(description, "HostConfig.PublishAllPorts", port, NULL);
}

static int64_t thousandths_of_a_cpu(const json_t *config)
{
    int64_t period = json_integer_at(config, "CpuPeriod");
    int64_t quota = json_integer_at(config, "CpuQuota");
    if (json_integer_at(config, "NanoCpus") >= 1000000)
        return json_integer_at(config, "NanoCpus") / 1000000;
    if (quota > 0 && quota < INT64_MAX / 1000)
        return quota * 1000 / (period > 0 ? period : 100000);
    return 1000 * cpu_list_count(json_text_at(config, "CpusetCpus"));
}

static void add_limit(struct description *description, const char *key, const char *name,
                      int64_t value)
{
    add(description, key, WHOLE,
        (struct setting){SETTING_LIMIT, .name = name,
                         .value =
                             arena_printf(description->arena, "%" PRId64, value > 0 ? value : 0)});
}

static void read_limits(struct description *description)
{
    const json_t *config = json_at(description->container, "HostConfig");
    add_limit(description, "HostConfig.Memory", "memory", json_integer_at(config, "Memory"));
    add_limit(description, "HostConfig.NanoCpus", "cpu", thousandths_of_a_cpu(config));
    add_limit(description, "HostConfig.PidsLimit", "pids", json_integer_at(config, "PidsLimit"));
    size_t index = 0;
    json_t *limit = NULL;
    json_array_foreach (json_at(config, "Ulimits"), index, limit)
        add(description, "HostConfig.Ulimits", index,
            (struct setting){SETTING_ULIMIT, .name = json_text_at(limit, "Name"),
                             .value = arena_printf(description->arena, "%lld:%lld",
                                                   json_integer_at(limit, "Soft"),
                                                   json_integer_at(limit, "Hard"))});
}

static void read_supervision(struct description *description)
{
    const json_t *policy = json_at(description->container, "HostConfig.RestartPolicy");
    const char *restart = filled_text_at(policy, "Name");
    if (restart && json_integer_at(policy, "MaximumRetryCount") > 0)
        restart = arena_printf(description->arena, "%s:%lld", restart,
                               json_integer_at(policy, "MaximumRetryCount"));
    if (restart)
        add(description, "HostConfig.RestartPolicy", WHOLE,
            (struct setting){SETTING_RESTART, .value = restart});

    const json_t *test = json_at(description->container, "Config.Healthcheck.Test");
    bool checked = text_starts_with(json_string_value(json_array_get(test, 0)), "CMD");
    add(description, "Config.Healthcheck", WHOLE,
        (struct setting){SETTING_HEALTHCHECK, .value = checked ? "true" : "false"});
}

static struct workload describe(struct arena *arena, const json_t *container, const char *path,
                                const struct jsonc *lines)
{
    struct description description = {
        arena, container, lines,
        .workload = {.kind = "inspect",
                     .name = path_basename(filled_text_at(container, "Name")),
                     .path = path,
                     .line = lines ? lines->line : 0}};
    read_plain_values(&description);
    read_process(&description);
    read_security(&description);
    read_mounts(&description);
    read_devices(&description);
    read_namespaces(&description);
    read_networks(&description);
    read_ports(&description);
    read_limits(&description);
    read_supervision(&description);
    return description.workload;
}

struct workload inspect_workload(struct arena *arena, const json_t *container)
{
    return describe(arena, container, NULL, NULL);
}

int inspect_read(struct reading *reading, struct error *error)
{
    const struct jsonc *root = jsonc_parse(reading->arena, reading->text, error);
    if (!root)
        return -1;
    bool listed = root->type == JSONC_ARRAY;
    for (size_t i = 0; i < (listed ? root->children.count : 1); i++) {
        const struct jsonc *entry = listed ? &root->children.items[i] : root;
        if (!jsonc_is(jsonc_member(entry, "HostConfig"), JSONC_OBJECT))
            return error_set(error,
                             "line %zu: it describes no container; for an image use image:NAME",
                             entry->line);
        json_auto_t *container = json_from_jsonc(entry);
        struct workload borrowed = describe(reading->arena, container, reading->path, entry);
        json_auto_t *copy = workload_to_json(&borrowed);
        struct workload workload;
        if (workload_from_json(reading->arena, copy, &workload, error) < 0)
            return -1;
        APPEND(reading->arena, reading->workloads, workload);
    }
    return 0;
}
