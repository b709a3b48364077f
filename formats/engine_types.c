#include "formats/engine_types.h"

#include "formats/json_values.h"

enum type { ANY, TEXT, FLAG, NUMBER, LIST, MAP };

struct field {
    const char *path;
    enum type type, items;
};

static const struct field description_fields[] = {
    {"Path", TEXT, ANY},
    {"Args", LIST, TEXT},
    {"Mounts", LIST, MAP},
    {"ResolvConfPath", TEXT, ANY},
    {"State.Pid", NUMBER, ANY},
    {"Config", MAP, ANY},
    {"Config.Env", LIST, TEXT},
    {"Config.Healthcheck", MAP, ANY},
    {"Config.Healthcheck.Test", LIST, TEXT},
    {"Config.Image", TEXT, ANY},
    {"Config.User", TEXT, ANY},
    {"Config.WorkingDir", TEXT, ANY},
    {"HostConfig.CapAdd", LIST, TEXT},
    {"HostConfig.CapDrop", LIST, TEXT},
    {"HostConfig.CgroupParent", TEXT, ANY},
    {"HostConfig.DeviceCgroupRules", LIST, TEXT},
    {"HostConfig.Devices", LIST, MAP},
    {"HostConfig.Dns", LIST, TEXT},
    {"HostConfig.GroupAdd", LIST, TEXT},
    {"HostConfig.IpcMode", TEXT, ANY},
    {"HostConfig.MaskedPaths", LIST, TEXT},
    {"HostConfig.NetworkMode", TEXT, ANY},
    {"HostConfig.PidMode", TEXT, ANY},
    {"HostConfig.PortBindings", MAP, LIST},
    {"HostConfig.Privileged", FLAG, ANY},
    {"HostConfig.ReadonlyRootfs", FLAG, ANY},
    {"HostConfig.RestartPolicy", MAP, ANY},
    {"HostConfig.Runtime", TEXT, ANY},
    {"HostConfig.SecurityOpt", LIST, TEXT},
    {"HostConfig.Sysctls", MAP, TEXT},
    {"HostConfig.Tmpfs", MAP, TEXT},
    {"HostConfig.UTSMode", TEXT, ANY},
    {"HostConfig.Ulimits", LIST, MAP},
    {"HostConfig.UsernsMode", TEXT, ANY},
    {"NetworkSettings", MAP, ANY},
    {"NetworkSettings.Ports", MAP, LIST},
};

static const struct field summary_fields[] = {{"Names", LIST, TEXT}, {"Labels", MAP, TEXT}};

static bool has_type(const json_t *value, enum type type)
{
    static const enum type types[] = {
        [JSON_OBJECT] = MAP, [JSON_ARRAY] = LIST, [JSON_STRING] = TEXT, [JSON_INTEGER] = NUMBER,
        [JSON_REAL] = ANY,   [JSON_TRUE] = FLAG,  [JSON_FALSE] = FLAG};
    return type == ANY || !value || json_is_null(value) || types[json_typeof(value)] == type;
}

static bool fits(json_t *value, const struct field *field)
{
    bool fitting = has_type(value, field->type);
    size_t index = 0;
    const char *key = NULL;
    json_t *item = NULL;
    json_array_foreach (value, index, item)
        fitting &= has_type(item, field->items);
    json_object_foreach (value, key, item)
        fitting &= has_type(item, field->items);
    return fitting;
}

const char *mistyped_in_description(json_t *container)
{
    FOR_EACH_IN_TABLE (field, description_fields)
        if (!fits(json_at(container, field->path), field))
            return field->path;
    return NULL;
}

const char *mistyped_in_summary(json_t *list_entry)
{
    FOR_EACH_IN_TABLE (field, summary_fields)
        if (!fits(json_at(list_entry, field->path), field))
            return field->path;
    return NULL;
}
