#include "launcher/plan/profiles.h"

#include "base/embedded.h"

#include <string.h>

extern const struct embedded_file builtin_profiles[];

enum { MAX_LAYERS = 16 };

struct catalogue catalogue_open(struct arena *arena, const char *policy_path,
                                const struct policy *policy)
{
    struct catalogue catalogue = {.arena = arena};
    if (policy->profiles)
        APPEND(arena, catalogue.sources,
               (struct profile_source){.file = policy_path, .map = policy->profiles});
    for (const struct embedded_file *file = builtin_profiles; file->name; file++)
        APPEND(arena, catalogue.sources,
               (struct profile_source){file->name, file->text, .built_in = true});
    return catalogue;
}

static const struct yaml *map_of(struct catalogue *catalogue, struct profile_source *source)
{
    struct error ignored;
    if (!source->map)
        source->map = yaml_parse(catalogue->arena, span_of(source->text), &ignored);
    return source->map;
}

/* To parse them all would be a large part of each start, so these two look at the text first. */
static bool may_define(const struct profile_source *source, const char *name)
{
    if (source->map)
        return true;
    for (const char *at = source->text; *name && (at = strstr(at, name)); at++)
        if ((at == source->text || at[-1] == '\n') && at[strlen(name)] == ':')
            return true;
    return false;
}

static bool may_list(const struct profile_source *source, const char *key, const char *entry)
{
    if (source->map)
        return true;
    for (const char *at = source->text; (at = strstr(at, key)); at++)
        if (memmem(at, strcspn(at, "]"), entry, strlen(entry)))
            return true;
    return false;
}

static bool lists(const struct yaml *list, const char *entry)
{
    if (!list)
        return false;
    FOR_EACH (item, list->children)
        if (text_equal(item->text, entry))
            return true;
    return text_equal(list->text, entry);
}

const char *catalogue_find(struct catalogue *catalogue, const char *key, const char *entry)
{
    FOR_EACH (source, catalogue->sources) {
        const struct yaml *map = may_list(source, key, entry) ? map_of(catalogue, source) : NULL;
        for (size_t i = 0; map && i < map->children.count; i++)
            if (lists(yaml_member(&map->children.items[i], key), entry))
                return map->children.items[i].key;
    }
    return NULL;
}

static int refuse_unknown(struct catalogue *catalogue, struct policy_item name, struct error *error)
{
    struct strings names = {0};
    FOR_EACH (source, catalogue->sources) {
        const struct yaml *map = map_of(catalogue, source);
        for (size_t i = 0; map && i < map->children.count; i++)
            APPEND(catalogue->arena, names, map->children.items[i].key);
    }
    return error_set(error, "%s: there is no profile named '%.64s'; the nearest is '%s'",
                     name.origin, name.text, text_nearest(name.text, names));
}

static void merge(struct arena *arena, struct policy_profile *into,
                  const struct policy_profile *more)
{
    strings_add_each_once(arena, &into->programs, more->programs);
    strings_add_each_once(arena, &into->flag_options, more->flag_options);
    strings_add_each_once(arena, &into->value_options, more->value_options);
    strings_add_each_once(arena, &into->package_options, more->package_options);
    strings_add_each_once(arena, &into->code_options, more->code_options);
    strings_add_each_once(arena, &into->container_flags, more->container_flags);
    strings_add_each_once(arena, &into->needs, more->needs);
    into->name = more->name;
    into->runs = more->runs ? more->runs : into->runs;
    into->registry = more->registry ? more->registry : into->registry;
    into->without_egress = more->without_egress ? more->without_egress : into->without_egress;
    into->writes_arguments |= more->writes_arguments;
}

/* A profile of the policy's that has the name of a built-in one adds to it. */
// NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it
static int load(struct catalogue *catalogue, struct policy_item name, struct profile *profile,
                int depth, struct error *error)
{
    if (depth == MAX_LAYERS)
        return error_set(error, "%s: profiles extend each other in a circle, or over %d deep",
                         name.origin, MAX_LAYERS);
    bool found = false;
    for (size_t i = catalogue->sources.count; i-- > 0;) {
        struct profile_source *source = &catalogue->sources.items[i];
        const struct yaml *node = may_define(source, name.text)
                                      ? yaml_member(map_of(catalogue, source), name.text)
                                      : NULL;
        struct policy_profile layer;
        if (!node)
            continue;
        if (policy_profile_read(catalogue->arena, source->file, node, &layer, error) < 0)
            return -1;
        if (layer.extends.text && !(found && text_equal(layer.extends.text, name.text)) &&
            load(catalogue, layer.extends, profile, depth + 1, error) < 0)
            return -1;
        APPEND(catalogue->arena, profile->layers,
               (struct profile_layer){layer.name, layer.grants, source->built_in});
        merge(catalogue->arena, &profile->merged, &layer);
        found = true;
    }
    return found ? 0 : refuse_unknown(catalogue, name, error);
}

int catalogue_load(struct catalogue *catalogue, struct policy_item name, struct profile *profile,
                   struct error *error)
{
    return load(catalogue, name, profile, 0, error);
}
