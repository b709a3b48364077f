#include "formats/workload.h"

#include "formats/json_values.h"

static const char *const kind_names[SETTING_KIND_COUNT] = {
    [SETTING_IMAGE] = "image",
    [SETTING_DOCKERFILE] = "dockerfile",
    [SETTING_USER] = "user",
    [SETTING_GROUP] = "group",
    [SETTING_DIRECTORY] = "directory",
    [SETTING_ARGUMENT] = "argument",
    [SETTING_VARIABLE] = "variable",
    [SETTING_TEXT] = "text",
    [SETTING_PRIVILEGED] = "privileged",
    [SETTING_CAP_ADD] = "cap-add",
    [SETTING_CAP_DROP] = "cap-drop",
    [SETTING_NO_NEW_PRIVS] = "no-new-privileges",
    [SETTING_SECCOMP] = "seccomp",
    [SETTING_APPARMOR] = "apparmor",
    [SETTING_SELINUX] = "selinux",
    [SETTING_UNMASKED] = "unmasked",
    [SETTING_RUNTIME] = "runtime",
    [SETTING_SYSCTL] = "sysctl",
    [SETTING_READ_ONLY] = "read-only",
    [SETTING_MOUNT] = "mount",
    [SETTING_DEVICE] = "device",
    [SETTING_NAMESPACE] = "namespace",
    [SETTING_NETWORK] = "network",
    [SETTING_PORT] = "port",
    [SETTING_LIMIT] = "limit",
    [SETTING_ULIMIT] = "ulimit",
    [SETTING_RESTART] = "restart",
    [SETTING_CGROUP_PARENT] = "cgroup-parent",
    [SETTING_HEALTHCHECK] = "healthcheck",
    [SETTING_FIELD] = "field",
    [SETTING_STEP] = "step",
};

const char *setting_kind_name(enum setting_kind kind)
{
    return kind_names[kind];
}

const struct setting *workload_find(const struct workload *workload, enum setting_kind kind,
                                    const char *name)
{
    const struct setting *last = NULL;
    FOR_EACH_SETTING (setting, workload, kind)
        last = !name || text_equal(setting->name, name) ? setting : last;
    return last;
}

const char *workload_value(const struct workload *workload, enum setting_kind kind,
                           const char *name)
{
    const struct setting *setting = workload_find(workload, kind, name);
    return setting ? setting->value : NULL;
}

enum tristate workload_flag(const struct workload *workload, enum setting_kind kind)
{
    const struct setting *setting = workload_find(workload, kind, NULL);
    if (setting && !setting->value)
        return UNKNOWN;
    return known(setting && text_equal(setting->value, "true"));
}

static json_t *setting_to_json(const struct setting *setting)
{
    return must_have(json_pack("{si so so so so so sb so sI}", "kind", (int)setting->kind, "name",
                               json_text(setting->name), "value", json_text(setting->value),
                               "options", json_text(setting->options), "written",
                               json_text(setting->written), "doubt", json_text(setting->doubt),
                               "assumed", setting->assumed, "path", json_text(setting->path),
                               "line", (json_int_t)setting->line));
}

json_t *workload_to_json(const struct workload *workload)
{
    json_t *settings = must_have(json_array());
    FOR_EACH (setting, workload->settings)
        json_array_append_new(settings, setting_to_json(setting));
    return must_have(json_pack("{so so so sI so}", "kind", json_text(workload->kind), "name",
                               json_text(workload->name), "path", json_text(workload->path), "line",
                               (json_int_t)workload->line, "settings", settings));
}

int workload_from_json(struct arena *arena, const json_t *json, struct workload *workload,
                       struct error *error)
{
    *workload = (struct workload){.kind = json_copy_text(arena, json, "kind"),
                                  .name = json_copy_text(arena, json, "name"),
                                  .path = json_copy_text(arena, json, "path"),
                                  .line = (size_t)json_integer_at(json, "line")};
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach (json_object_get(json, "settings"), index, entry) {
        if ((size_t)json_integer_at(entry, "kind") >= SETTING_KIND_COUNT)
            return error_set(error, "the parser's answer has an unknown setting");
        APPEND(arena, workload->settings,
               {.kind = (enum setting_kind)json_integer_at(entry, "kind"),
                .name = json_copy_text(arena, entry, "name"),
                .value = json_copy_text(arena, entry, "value"),
                .options = json_copy_text(arena, entry, "options"),
                .written = json_copy_text(arena, entry, "written"),
                .doubt = json_copy_text(arena, entry, "doubt"),
                .assumed = json_is_true(json_object_get(entry, "assumed")),
                .path = json_copy_text(arena, entry, "path"),
                .line = (size_t)json_integer_at(entry, "line")});
    }
    return workload->kind ? 0 : error_set(error, "the parser's answer has no kind");
}
