/* A credential that is written as a variable's value goes into a Secret outside the repository. */
#include "base/buffer.h"
#include "hardening/fix/kubernetes/remedies.h"

#include <string.h>

#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

/* A Secret's "true" or "5432" would be masked all over a patch. */
enum { SHORTEST_HIDDEN = 6 };

/* The kubelet expands $(NAME) and $$ in a value, but not in one from a Secret. */
static bool can_move(const char *name, const char *value)
{
    return *name && !name[strspn(name, KEY_CHARACTERS)] && !strstr(value, "$(") &&
           !strstr(value, "$$") && !strstr(value, "${");
}

/* Of a name that is there twice, only the last counts. */
static bool is_overridden(struct fields variables, const struct field *variable)
{
    for (const struct field *later = variable + 1; later < variables.items + variables.count;
         later++)
        if (field_is(later, "name", field_text(variable, "name")))
            return true;
    return false;
}

static struct fields movable(struct pod_cure *cure, struct fields variables, size_t *indexes)
{
    struct fields found = {0};
    FOR_EACH (variable, variables) {
        const char *name = field_text(variable, "name");
        const char *value = field_text(variable, "value");
        struct credentials credentials = {0};
        if (name && value && can_move(name, value) && !is_overridden(variables, variable))
            detect_in_variable(cure->detector, cure->arena, name, value, &credentials);
        if (credentials.count == 0)
            continue;
        indexes[found.count] = (size_t)(variable - variables.items);
        APPEND(cure->arena, found, *variable);
    }
    return found;
}

/* With its spelling, which has the file's quotes, escapes and line breaks. */
static void hide(struct secret_search *search, const struct yaml *scalar)
{
    if (!scalar->text)
        return;
    APPEND(search->arena, search->hidden, scalar->text);
    APPEND(
        search->arena, search->hidden,
        arena_copy(search->arena, search->text.data + scalar->start, scalar->end - scalar->start));
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than YAML_MAX_DEPTH
void find_values_to_hide(struct secret_search *search, const struct yaml *node)
{
    const struct yaml *kind = yaml_member(node, "kind");
    const struct yaml *name = yaml_member(node, "name");
    const struct yaml *value = yaml_member(node, "value");
    struct credentials found = {0};
    if (name && name->text && value && value->text)
        detect_in_variable(search->detector, search->arena, name->text, value->text, &found);
    if (value && found.count > 0)
        hide(search, value);
    FOR_EACH (child, node->children) {
        if (kind && text_equal(kind->text, "Secret") && text_matches(child->key, "data stringData"))
            FOR_EACH (entry, child->children)
                if (entry->text && strlen(entry->text) >= SHORTEST_HIDDEN)
                    hide(search, entry);
        find_values_to_hide(search, child);
    }
}

static const char *secret_name(const struct pod_cure *cure, struct fields moved)
{
    CLEANUP(buffer_free) struct buffer identity = {0};
    buffer_printf(&identity, "%s %s", path_basename(cure->patient->path), cure->repair->target);
    FOR_EACH (variable, moved)
        buffer_printf(&identity, " %s", field_text(variable, "name"));
    return unique_name(cure->arena, path_basename(cure->container->pod->site.label),
                       buffer_text(&identity));
}

void move_secrets(struct pod_cure *cure)
{
    struct arena *arena = cure->arena;
    struct repair *repair = cure->repair;
    struct fields variables = field_children(cure->container->fields, "env");
    size_t *indexes = arena_alloc(arena, (variables.count + 1) * sizeof *indexes);
    struct fields moved = movable(cure, variables, indexes);
    if (moved.count == 0) {
        FOR_EACH (result, repair->results)
            if (result->status == STATUS_FAIL && text_equal(result->rule->id, "secrets.inline"))
                repair->obstacle =
                    "only a variable's literal value can move to a Secret; move this "
                    "one by hand, and rotate it";
        return;
    }

    const char *secret = secret_name(cure, moved);
    const struct yaml_path *list = yaml_path_key(arena, cure->container->path, "env");
    CLEANUP(buffer_free) struct buffer data = {0};
    FOR_EACH (variable, moved) {
        const char *key = yaml_quote(arena, field_text(variable, "name"));
        const struct yaml_path *path = yaml_path_item(arena, list, indexes[variable - moved.items]);
        buffer_printf(&data, "%s: %s,", key, yaml_quote(arena, field_text(variable, "value")));
        change_at(arena, &cure->changes, path, "value", NULL);
        change_at(arena, &cure->changes, path, "valueFrom.secretKeyRef",
                  arena_printf(arena, "{name: %s, key: %s}", secret, key));
    }
    const char *file =
        arena_printf(arena, "%s/%s.yaml", cure->patient->options->secrets_folder, secret);
    add_file(cure, EDIT_SECRET, file,
             arena_printf(arena, "{apiVersion: v1, kind: Secret, metadata: %s, stringData: {%s}}",
                          metadata_for(cure, secret), buffer_text(&data)));
    repair->summary = arena_printf(arena, "Move its credentials to the Secret %s", secret);
    repair->risk = "the pod does not start until that Secret is in the cluster";
    repair->advice = arena_printf(
        arena, "Run: kubectl create -f %s. The values stay in git's history, so rotate them", file);
}
