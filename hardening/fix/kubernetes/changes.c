/* What the remedies share. */
#include "hardening/edit/state.h"
#include "hardening/fix/kubernetes/remedies.h"

#include <string.h>

void change_at(struct arena *arena, struct yaml_changes *changes, const struct yaml_path *map,
               const char *keys, const char *value)
{
    APPEND(arena, *changes,
           {value ? YAML_SET : YAML_REMOVE, yaml_path_keys(arena, map, keys), value});
}

void change_container(struct pod_cure *cure, const char *keys, const char *value)
{
    change_at(cure->arena, &cure->changes, cure->container->path, keys, value);
}

void change_pod(struct pod_cure *cure, const char *keys, const char *value)
{
    change_at(cure->arena, &cure->shared, cure->container->pod->path, keys, value);
}

bool is_waived(const struct pod_cure *cure, const char *remedy_name, bool in_any)
{
    FOR_EACH (other, cure->container->pod->cures)
        if ((in_any || (*other)->container == cure->container) &&
            (*other)->repair->waived.count > 0 && text_equal((*other)->repair->remedy, remedy_name))
            return true;
    return false;
}

bool is_on_windows(const struct pod_cure *cure)
{
    return field_is(cure->container->pod->spec, "os.name", "windows");
}

const char *unique_name(struct arena *arena, const char *readable, const char *identity)
{
    char *name = arena_printf(arena, "%.40s", text_lower(arena, readable));
    for (char *at = name; *at; at++)
        if (!strchr("abcdefghijklmnopqrstuvwxyz0123456789", *at))
            *at = '-';
    name += strspn(name, "-");
    return arena_printf(arena, "%s-%.8s", *name ? name : "pod",
                        state_digest(arena, span_of(identity)));
}

const char *metadata_for(const struct pod_cure *cure, const char *name)
{
    const struct yaml *own = yaml_member(cure->container->pod->site.object, "metadata");
    const struct yaml *scope = yaml_member(own, "namespace");
    if (!scope || !scope->text)
        return arena_printf(cure->arena, "{name: %s}", name);
    return arena_printf(cure->arena, "{name: %s, namespace: %s}", name,
                        yaml_quote(cure->arena, scope->text));
}

void add_file(struct pod_cure *cure, enum edit_kind kind, const char *path, const char *object)
{
    struct yaml_change document = {YAML_APPEND, NULL, object};
    struct edit edit = {.kind = kind, .path = path, .before = span_of("")};
    struct yaml_file empty;
    struct error error;
    if (yaml_file_parse(cure->arena, edit.before, &empty, &error) < 0 ||
        yaml_edit(cure->arena, &empty, (struct yaml_changes){&document, 1}, &edit.splices, &error) <
            0)
        cure->repair->obstacle = arena_strdup(cure->arena, error.message);
    else
        APPEND(cure->arena, cure->files, edit);
}
