#include "formats/kubernetes/container.h"

#include "base/buffer.h"
#include "formats/kubernetes/stores.h"

#include <string.h>

/* `values` has each variable so far: its text, or null if that cannot be seen. */
struct environment {
    const struct container *container;
    json_t *values;
};

static const struct source {
    const char *kind, *whole, *one_key, *options;
} sources[] = {
    {"Secret", "secretRef", "valueFrom.secretKeyRef", "secret"},
    {"ConfigMap", "configMapRef", "valueFrom.configMapKeyRef", NULL},
};

static void add_variable(struct environment environment, const struct field *field,
                         struct setting setting)
{
    setting.kind = SETTING_VARIABLE;
    container_add(environment.container, field, setting);
    if (setting.name)
        json_object_set_new_nocheck(environment.values, setting.name,
                                    setting.value ? json_string_nocheck(setting.value)
                                                  : json_null());
}

/* Puts in each $(NAME) as the kubelet does: $$ is a dollar, and an unknown name stays. */
static struct setting expand(struct environment environment, const char *text)
{
    struct manifest *manifest = environment.container->manifest;
    CLEANUP(buffer_free) struct buffer result = {0};
    struct setting setting = {.written = text};
    while (*text && !manifest_is_full(manifest)) {
        size_t size = 1 + strcspn(text + 1, "$)");
        const json_t *value = text_starts_with(text, "$(") && text[size] == ')'
                                  ? json_object_getn(environment.values, text + 2, size - 2)
                                  : NULL;
        if (json_is_null(value)) {
            setting.doubt = "It is made from a variable whose value is not in this file";
            return setting;
        }
        manifest_charge(manifest, json_string_length(value));
        if (value)
            buffer_append_text(&result, json_string_value(value));
        else
            buffer_append(&result, text, size);
        text += size + (value || text_starts_with(text, "$$"));
    }
    setting.value = arena_strdup(manifest->arena, buffer_text(&result));
    return setting;
}

/* A store's own workload reports what is written in it, so `written` stays empty here. */
static struct setting from_store(struct environment environment, const struct source *source,
                                 const struct field *reference, const char *key)
{
    const struct container *container = environment.container;
    const char *name = field_text(reference, "name");
    const struct field *entry =
        store_entry(container->manifest, store_find(container, source->kind, name), key);
    struct setting setting = {.value = entry ? entry->text : NULL, .options = source->options};
    if (!setting.value)
        setting.doubt = arena_printf(container->arena, "The %s %.253s cannot be read in this file",
                                     source->kind, name ? name : "");
    return setting;
}

static void add_whole_store(struct environment environment, const struct source *source,
                            const struct field *item)
{
    const struct container *container = environment.container;
    const struct field *reference = field_at(item, source->whole);
    const char *prefix = field_text(item, "prefix");
    json_t *store = store_find(container, source->kind, field_text(reference, "name"));
    if (!store)
        add_variable(environment, reference, from_store(environment, source, reference, NULL));
    const char *key = NULL;
    json_t *index = NULL;
    json_object_foreach (store, key, index) {
        if (manifest_is_full(container->manifest))
            return;
        struct setting setting = from_store(environment, source, reference, key);
        setting.name = arena_printf(container->arena, "%s%s", prefix ? prefix : "", key);
        add_variable(environment, reference, setting);
    }
}

static struct setting value_of(struct environment environment, const struct field *variable)
{
    const char *value = field_text(variable, "value");
    if (value && *value)
        return expand(environment, value);
    FOR_EACH_IN_TABLE (source, sources) {
        const struct field *reference = field_at(variable, source->one_key);
        if (reference)
            return from_store(environment, source, reference, field_text(reference, "key"));
    }
    if (field_at(variable, "valueFrom.fileKeyRef"))
        return (struct setting){.doubt = "The value comes from a file in a volume"};
    /* The other sources give a pod's own name, address or limits. */
    return (struct setting){.value = ""};
}

static void add_variables(struct environment environment)
{
    const struct container *container = environment.container;
    struct fields stores = field_children(container->fields, "envFrom");
    FOR_EACH (item, stores)
        FOR_EACH_IN_TABLE (source, sources)
            if (field_at(item, source->whole))
                add_whole_store(environment, source, item);
    struct fields variables = field_children(container->fields, "env");
    FOR_EACH (variable, variables) {
        if (manifest_is_full(container->manifest))
            return;
        struct setting setting = value_of(environment, variable);
        const struct field *value = field_at(variable, "value");
        setting.name = field_text(variable, "name");
        add_variable(environment, value ? value : variable, setting);
    }
}

static void add_arguments(struct environment environment, const char *key)
{
    struct fields words = field_children(environment.container->fields, key);
    FOR_EACH (word, words) {
        struct setting setting = expand(environment, word->text);
        setting.kind = SETTING_ARGUMENT;
        setting.options = text_equal(key, "command") ? "entrypoint" : NULL;
        container_add(environment.container, word, setting);
    }
}

static void add_text(const struct container *container, const struct field *field, const char *name,
                     const char *text, const char *what)
{
    container_add(
        container, field,
        (struct setting){
            .kind = SETTING_TEXT, .name = name, .value = text, .written = text, .options = what});
}

/* `action` may be a probe or a hook. */
static void add_action(const struct container *container, const struct field *action)
{
    struct fields headers = field_children(action, "httpGet.httpHeaders");
    FOR_EACH (header, headers)
        if (field_at(header, "name") && field_at(header, "value"))
            add_text(container, field_at(header, "value"), field_text(header, "name"),
                     field_text(header, "value"), "header");
    struct fields words = field_children(action, "exec.command");
    FOR_EACH (word, words)
        add_text(container, word, action->key, word->text, "command");
}

void add_texts(const struct container *container)
{
    json_auto_t *values = must_have(json_object());
    struct environment environment = {container, values};
    add_variables(environment);
    add_arguments(environment, "command");
    add_arguments(environment, "args");

    struct fields hooks = field_children(container->fields, "lifecycle");
    FOR_EACH (hook, hooks)
        add_action(container, hook);
    FOR_EACH (member, container->fields->children)
        if (text_ends_with(member->key, "Probe"))
            add_action(container, member);
}
