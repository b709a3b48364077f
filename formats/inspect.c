#include "formats/inspect.h"

#include "base/capability.h"
#include "formats/json_values.h"
#include "formats/jsonc.h"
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

static void read_lists(struct description *description)
{
    static const struct {
        const char *key;
        enum setting_kind kind;
    } keys[] = {
        {"Args", SETTING_ARGUMENT},
        {"Config.Env", SETTING_VARIABLE},
        {"HostConfig.GroupAdd", SETTING_GROUP},
        {"HostConfig.CapAdd", SETTING_CAP_ADD},
        {"HostConfig.CapDrop", SETTING_CAP_DROP},
        {"HostConfig.DeviceCgroupRules", SETTING_DEVICE},
    };
    FOR_EACH_IN_TABLE (entry, keys) {
        struct strings words =
            json_strings_at(description->arena, description->container, entry->key);
        for (size_t i = 0; i < words.count; i++)
            add(description, entry->key, i,
                from_word(description->arena, entry->kind, words.items[i]));
    }
}

static void read_security(struct description *description)
{
    static const char key[] = "HostConfig.SecurityOpt";
    struct strings options = json_strings_at(description->arena, description->container, key);
    struct setting setting;
    for (size_t i = 0; i < options.count; i++)
        if (security_option_read(description->arena, options.items[i], &setting))
            add(description, key, i, setting);

    /* Docker's client turns systempaths=unconfined into an empty list. */
    const json_t *masked = json_at(description->container, "HostConfig.MaskedPaths");
    if (json_is_array(masked) && json_array_size(masked) == 0)
        add(description, "HostConfig.MaskedPaths", WHOLE,
            (struct setting){SETTING_UNMASKED, .value = "true"});

    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_at(description->container, "HostConfig.Sysctls"), name, value)
        add(description, "HostConfig.Sysctls", WHOLE,
            (struct setting){SETTING_SYSCTL, .name = name, .value = json_string_value(value)});
}

static void read_mounts(struct description *description)
{
    struct arena *arena = description->arena;
    const char *point = NULL;
    json_t *entry = NULL;
    json_object_foreach (json_at(description->container, "HostConfig.Tmpfs"), point, entry)
        add(description, "HostConfig.Tmpfs", WHOLE,
            (struct setting){SETTING_MOUNT, .name = point,
                             .options = tmpfs_options(arena, json_string_value(entry))});

    size_t index = 0;
    json_array_foreach (json_at(description->container, "Mounts"), index, entry) {
        const char *type = json_text_at(entry, "Type");
        bool shared = text_matches(json_text_at(entry, "Propagation"), "shared rshared");
        if (text_matches(type, "bind volume") && json_text_at(entry, "Destination"))
            add(description, "Mounts", index,
                (struct setting){SETTING_MOUNT, .name = json_text_at(entry, "Destination"),
                                 .value = json_text_at(entry, "Source"),
                                 .options =
                                     arena_printf(arena, "%s%s%s", type,
                                                  json_is_false(json_at(entry, "RW")) ? ",ro" : "",
                                                  shared ? ",shared" : "")});
    }
    json_array_foreach (json_at(description->container, "HostConfig.Devices"), index, entry)
        if (json_text_at(entry, "PathInContainer"))
            add(description, "HostConfig.Devices", index,
                (struct setting){SETTING_DEVICE, .name = json_text_at(entry, "PathInContainer")});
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

/* Only a container that runs knows the ports that were chosen for it. */
static void read_ports(struct description *description)
{
    const char *key = json_object_size(json_at(description->container, "NetworkSettings.Ports"))
                          ? "NetworkSettings.Ports"
                          : "HostConfig.PortBindings";
    const char *port = NULL;
    json_t *bindings = NULL;
    json_object_foreach (json_at(description->container, key), port, bindings) {
        for (size_t i = 0; i < json_array_size(bindings); i++) {
            const char *number = json_text_at(json_array_get(bindings, i), "HostPort");
            const char *address = json_text_at(json_array_get(bindings, i), "HostIp");
            add(description, key, WHOLE,
                (struct setting){SETTING_PORT, .name = port, .value = number ? number : "",
                                 .options = address ? address : ""});
        }
    }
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
    read_lists(&description);
    read_security(&description);
    read_mounts(&description);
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
