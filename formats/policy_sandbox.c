#include "formats/policy_sandbox.h"

#include <string.h>

struct reader {
    struct arena *arena;
    const char *file;
    const struct yaml *map;
    struct error *error;
};

static int fail(const struct reader *reader, const char *key, const char *cause)
{
    return yaml_refuse(reader->map, key, cause, reader->error);
}

static int read_list(const struct reader *reader, const char *key, struct strings *list)
{
    if (yaml_get_list(reader->arena, reader->map, key, list, reader->error) < 0)
        return -1;
    if (list->count > POLICY_MAX_ITEMS)
        return fail(reader, key, "has more than the limit of 1000 entries");
    return strings_contain(*list, "") ? fail(reader, key, "has an empty entry") : 0;
}

static int read_items(const struct reader *reader, const char *key, struct policy_items *items)
{
    struct strings list = {0};
    if (read_list(reader, key, &list) < 0)
        return -1;
    const struct yaml *member = yaml_member(reader->map, key);
    for (size_t i = 0; i < list.count; i++) {
        const struct yaml *node = member->text ? member : &member->children.items[i];
        APPEND(reader->arena, *items,
               (struct policy_item){node->text, yaml_origin(reader->arena, reader->file, node)});
    }
    return 0;
}

static int read_item(const struct reader *reader, const char *key, struct policy_item *item)
{
    if (yaml_get_text(reader->map, key, &item->text, reader->error) < 0)
        return -1;
    if (item->text)
        item->origin = yaml_origin(reader->arena, reader->file, yaml_member(reader->map, key));
    return 0;
}

/* One of the space-separated `choices`, in any letter case. */
static int read_choice(const struct reader *reader, const char *key, const char *choices,
                       const char **choice)
{
    if (yaml_get_text(reader->map, key, choice, reader->error) < 0)
        return -1;
    *choice = *choice ? text_lower(reader->arena, *choice) : NULL;
    if (!*choice || text_matches(*choice, choices))
        return 0;
    return fail(reader, key, arena_printf(reader->arena, "takes one of: %s", choices));
}

/* A count; a size may end in K, M or G. */
static bool parse_limit(struct arena *arena, const char *text, bool is_size, uint64_t *limit)
{
    static const char UNITS[] = "kmg";
    size_t digits = strspn(text, "0123456789");
    const char *suffix = text_lower(arena, text + digits);
    bool has_unit = is_size && text_matches(suffix, "[kmg] [kmg]b [kmg]i [kmg]ib");
    if ((*suffix && !has_unit) || !text_to_number(arena_copy(arena, text, digits), 10, limit))
        return false;
    size_t shift = has_unit ? 10 * (1 + strcspn(UNITS, (char[]){*suffix, 0})) : 0;
    bool fits = *limit > 0 && *limit <= (uint64_t)INT64_MAX >> shift;
    *limit <<= shift;
    return fits;
}

static int read_limits(const struct reader *outer, struct policy_limits *limits)
{
    struct reader reader = *outer;
    reader.map = yaml_member(outer->map, "limits");
    if (!reader.map)
        return 0;
    if (yaml_expect_keys(reader.map, "memory processes open_files cpu_seconds", reader.error) < 0)
        return -1;
    const struct {
        const char *key;
        uint64_t *limit;
        bool is_size;
    } fields[] = {
        {"memory", &limits->memory, true},
        {"processes", &limits->processes, false},
        {"open_files", &limits->open_files, false},
        {"cpu_seconds", &limits->cpu_seconds, false},
    };
    FOR_EACH_IN_TABLE (field, fields) {
        const char *text = NULL;
        if (yaml_get_text(reader.map, field->key, &text, reader.error) < 0)
            return -1;
        if (text && !parse_limit(reader.arena, text, field->is_size, field->limit))
            return fail(&reader, field->key,
                        field->is_size ? "takes a size, such as 512M" : "takes a number above 0");
    }
    if (limits->memory > 0 && limits->memory < MIB)
        return fail(&reader, "memory", "is less than any program needs; give a unit, as in 512M");
    return 0;
}

static int read_settings(const struct reader *reader, struct strings *settings)
{
    const struct yaml *map = yaml_member(reader->map, "set");
    if (!map)
        return 0;
    if (map->kind != YAML_KIND_MAP || map->children.count > POLICY_MAX_ITEMS)
        return fail(reader, "set", "takes names and values, 1000 at most");
    FOR_EACH (member, map->children) {
        if (!member->text || !*member->key || strchr(member->key, '='))
            return error_set(reader->error, "line %zu: expected NAME: value", member->line);
        APPEND(reader->arena, *settings,
               arena_printf(reader->arena, "%s=%s", member->key, member->text));
    }
    return 0;
}

static int read_grants(const struct reader *reader, struct policy_grants *grants)
{
    if (read_items(reader, "egress", &grants->egress) < 0 ||
        read_items(reader, "read", &grants->read) < 0 ||
        read_items(reader, "write", &grants->write) < 0 ||
        read_items(reader, "hide", &grants->hide) < 0 ||
        read_list(reader, "env", &grants->variables) < 0 ||
        read_list(reader, "calls", &grants->calls) < 0 ||
        read_settings(reader, &grants->settings) < 0)
        return -1;
    FOR_EACH (name, grants->variables)
        if (strchr(*name, '='))
            return fail(reader, "env", "takes names alone; 'set' takes names and values");
    return read_limits(reader, &grants->limits);
}

static int read_switch(const struct reader *reader, const char **off_reason)
{
    const char *state = NULL;
    if (read_choice(reader, "sandbox", "on off true false", &state) < 0)
        return -1;
    if (!state || text_matches(state, "on true"))
        return 0;
    if (yaml_get_text(reader->map, "reason", off_reason, reader->error) < 0)
        return -1;
    if (!*off_reason || !(*off_reason)[strspn(*off_reason, " \t\r\n")])
        return fail(reader, "sandbox", "is off, which needs a 'reason'");
    return 0;
}

static int read_sandbox(const struct reader *reader, struct policy_sandbox *sandbox)
{
    if (read_switch(reader, &sandbox->off_reason) < 0 ||
        read_item(reader, "profile", &sandbox->profile) < 0 ||
        read_choice(reader, "backend", POLICY_BACKENDS, &sandbox->backend) < 0 ||
        read_list(reader, "accept", &sandbox->accepted) < 0)
        return -1;
    if (sandbox->off_reason && yaml_member(reader->map, "secrets"))
        return fail(reader, "secrets",
                    "needs the sandbox, which is off: the server would see the "
                    "real values; remove one of the two keys");
    return read_grants(reader, &sandbox->grants);
}

int policy_sandbox_read(struct arena *arena, const char *file, const struct policy_server *server,
                        struct policy_sandbox *sandbox, struct error *error)
{
    *sandbox = (struct policy_sandbox){0};
    const struct reader reader = {arena, file, server ? server->node : NULL, error};
    if (read_sandbox(&reader, sandbox) < 0)
        return error_wrap(error, "%s", file);
    return policy_secrets_read(arena, file, server, &sandbox->secrets, error);
}

static int read_profile(const struct reader *reader, struct policy_profile *profile)
{
    static const char KEYS[] = POLICY_GRANT_KEYS
        " extends commands packages programs runs flag_options value_options package_options"
        " code_options container_flags needs registry arguments without_egress";
    const struct {
        const char *key;
        struct strings *list;
    } lists[] = {
        {"needs", &profile->needs},
        {"commands", &profile->commands},
        {"packages", &profile->packages},
        {"programs", &profile->programs},
        {"flag_options", &profile->flag_options},
        {"value_options", &profile->value_options},
        {"package_options", &profile->package_options},
        {"code_options", &profile->code_options},
        {"container_flags", &profile->container_flags},
    };
    const char *arguments = NULL;
    if (yaml_expect_keys(reader->map, KEYS, reader->error) < 0 ||
        read_item(reader, "extends", &profile->extends) < 0 ||
        read_choice(reader, "runs", "script package image", &profile->runs) < 0 ||
        read_choice(reader, "registry", "npm uv none", &profile->registry) < 0 ||
        yaml_get_text(reader->map, "without_egress", &profile->without_egress, reader->error) < 0 ||
        read_choice(reader, "arguments", "write", &arguments) < 0)
        return -1;
    profile->writes_arguments = arguments != NULL;
    FOR_EACH_IN_TABLE (entry, lists)
        if (read_list(reader, entry->key, entry->list) < 0)
            return -1;
    FOR_EACH (need, profile->needs)
        if (!text_matches(*need, "folder-lists command-lines own-proc empty-env"))
            return fail(reader, "needs",
                        "takes folder-lists, command-lines, own-proc and empty-env");
    FOR_EACH (package, profile->packages)
        if (!text_matches(*package, "npm:?* pypi:?* image:?*"))
            return fail(reader, "packages", "takes names that start with npm:, pypi: or image:");
    return read_grants(reader, &profile->grants);
}

int policy_profile_read(struct arena *arena, const char *file, const struct yaml *node,
                        struct policy_profile *profile, struct error *error)
{
    *profile = (struct policy_profile){.name = node->key};
    const struct reader reader = {arena, file, node, error};
    return read_profile(&reader, profile) < 0 ? error_wrap(error, "%s", file) : 0;
}
