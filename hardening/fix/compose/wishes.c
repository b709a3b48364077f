#include "hardening/fix/compose/wishes.h"

#include <string.h>

struct speller {
    struct arena *arena;
    const struct compose_subject *subject;
    struct compose_wishes wishes;
    struct sheet_changes changes;
};

const char *entry_short_form(const struct node *entry)
{
    if (entry->text)
        return entry->written;
    /* The pieces of a short form all have the one text that they were cut from. */
    const char *written = entry->children.count > 0 ? entry->children.items[0]->written : NULL;
    FOR_EACH_CHILD (piece, entry)
        if (piece->written != written)
            return NULL;
    return written;
}

const char *entry_spelling(struct arena *arena, const struct node *entry, const char *address)
{
    if (entry_short_form(entry))
        return yaml_quote(arena, entry_short_form(entry));
    struct strings members = {0};
    FOR_EACH_CHILD (member, entry) {
        if (!member->text || (address && text_equal(member->key, "host_ip")))
            continue;
        bool is_number = *member->written && !text_matches(member->written, "*[!0-9]*");
        APPEND(arena, members,
               arena_printf(arena, "%s: %s", member->key,
                            is_number ? member->written : yaml_quote(arena, member->written)));
    }
    if (address)
        APPEND(arena, members, arena_printf(arena, "host_ip: %s", yaml_quote(arena, address)));
    strings_sort(members);
    return arena_printf(arena, "{%s}", text_join(arena, members, ", "));
}

static bool is_for_list(const struct wish *wish, const char *key)
{
    return wish->kind == WISH_ENTRY && text_equal(wish->key, key);
}

struct strings wished_list(struct arena *arena, const struct compose_subject *subject,
                           struct compose_wishes wishes, const char *key)
{
    struct strings list = {0};
    FOR_EACH_CHILD (entry, node_at(subject->node, key)) {
        const char *value = entry_spelling(arena, entry, NULL);
        FOR_EACH (wish, wishes)
            if (wish->entry == entry)
                value = wish->value;
        strings_add_once(arena, &list, value);
    }
    FOR_EACH (wish, wishes)
        if (is_for_list(wish, key))
            strings_add_once(arena, &list, wish->value);
    return list;
}

static void change(const struct speller *speller, const struct layer *layer,
                   struct yaml_change change)
{
    const struct compose_project *project = speller->changes.project;
    for (size_t i = 0; i < project->sheets.count; i++)
        if (project->sheets.items[i] == layer->sheet)
            APPEND(speller->arena, speller->changes.of[i], change);
}

static const struct yaml *written_at(struct arena *arena, const struct layer *layer,
                                     const char *keys)
{
    const struct yaml *node = layer->written;
    struct strings steps = text_split(arena, span_of(keys), ".");
    FOR_EACH (step, steps)
        node = yaml_member(node, *step);
    return node;
}

/* The lowest layer whose `key` no higher one erases, or sets `deciding` in. */
static const struct layer *layer_for(const struct speller *speller, const char *key,
                                     const char *deciding)
{
    const struct layer *found = speller->subject->layers.items;
    FOR_EACH (layer, speller->subject->layers) {
        const struct yaml *member = yaml_member(layer->written, key);
        if ((layer->written && layer->written->tag) || (member && member->tag) ||
            (deciding && written_at(speller->arena, layer, deciding)))
            found = layer;
    }
    return found;
}

static void spell_value(const struct speller *speller, const struct wish *wish)
{
    const char *first = arena_copy(speller->arena, wish->key, strcspn(wish->key, "."));
    const struct layer *layer = layer_for(speller, first, wish->key);
    change(speller, layer,
           (struct yaml_change){YAML_SET, yaml_path_keys(speller->arena, layer->path, wish->key),
                                wish->value});
}

static bool is_written_as(const struct node *entry, const struct yaml *item)
{
    if (item->text)
        return text_equal(item->text, entry_short_form(entry));
    FOR_EACH_CHILD (member, entry) {
        const struct yaml *other = yaml_member(item, member->key);
        if (member->text && (!other || !text_equal(other->text, member->written)))
            return false;
    }
    return item->children.count == entry->children.count && !entry->text;
}

static bool is_in_layers(const struct compose_subject *subject, const struct wish *wish)
{
    FOR_EACH (layer, subject->layers) {
        const struct yaml *list = yaml_member(layer->written, wish->key);
        if (list)
            FOR_EACH (item, list->children)
                if (is_written_as(wish->entry, item))
                    return true;
    }
    return false;
}

/* Compose adds a list to the one beneath, so an entry from there goes only with all of them. */
static bool needs_whole_list(const struct speller *speller, const char *key)
{
    const struct compose_subject *subject = speller->subject;
    const struct yaml *list = yaml_member(layer_for(speller, key, NULL)->written, key);
    if (list && (list->text || text_equal(list->tag, "!reset")))
        return true;
    FOR_EACH (wish, speller->wishes)
        if (is_for_list(wish, key) && wish->entry &&
            (subject->inherits || !is_in_layers(subject, wish)))
            return true;
    return false;
}

static void spell_whole_list(const struct speller *speller, const char *key)
{
    struct arena *arena = speller->arena;
    const struct compose_subject *subject = speller->subject;
    const struct layer *layer = layer_for(speller, key, key);
    struct strings list = wished_list(arena, subject, speller->wishes, key);
    const char *tag = list.count > 0 ? "!override " : "!reset ";
    bool is_alone = !subject->inherits && subject->layers.count == 1;
    change(speller, layer,
           (struct yaml_change){
               YAML_SET, yaml_path_key(arena, layer->path, key),
               arena_printf(arena, "%s[%s]", is_alone ? "" : tag, text_join(arena, list, ", "))});
}

/* Returns whether the list is still to have the item. */
static bool spell_item(const struct speller *speller, const struct layer *layer,
                       const struct yaml *item, const struct yaml_path *path, const char *key)
{
    struct arena *arena = speller->arena;
    FOR_EACH (wish, speller->wishes) {
        if (!is_for_list(wish, key) || !wish->entry || !is_written_as(wish->entry, item))
            continue;
        struct yaml_change made = {wish->value ? YAML_SET : YAML_REMOVE, path, wish->value};
        if (wish->address && !item->text)
            made = (struct yaml_change){YAML_SET, yaml_path_key(arena, path, "host_ip"),
                                        yaml_quote(arena, wish->address)};
        change(speller, layer, made);
        return wish->value != NULL;
    }
    return true;
}

static void spell_entries(const struct speller *speller, const struct layer *layer, const char *key)
{
    struct arena *arena = speller->arena;
    const struct yaml *list = yaml_member(layer->written, key);
    const struct yaml_path *path = yaml_path_key(arena, layer->path, key);
    size_t count = list ? list->children.count : 0;
    bool is_emptied = count > 0;
    for (size_t i = 0; i < count; i++)
        if (spell_item(speller, layer, &list->children.items[i], yaml_path_item(arena, path, i),
                       key))
            is_emptied = false;
    FOR_EACH (wish, speller->wishes) {
        if (!is_for_list(wish, key) || wish->entry || layer != layer_for(speller, key, NULL))
            continue;
        change(speller, layer, (struct yaml_change){YAML_APPEND, path, wish->value});
        is_emptied = false;
    }
    /* Without the key, what it hides would come back. */
    if (is_emptied && !list->tag && !layer->written->merge)
        change(speller, layer, (struct yaml_change){YAML_REMOVE, path, NULL});
}

static void spell_list(const struct speller *speller, const char *key)
{
    if (needs_whole_list(speller, key))
        spell_whole_list(speller, key);
    else
        FOR_EACH (layer, speller->subject->layers)
            spell_entries(speller, layer, key);
}

/* Sets the variable wherever the layer has it; with no `value`, removes it. */
static void rewrite_variable(const struct speller *speller, const struct layer *layer,
                             const char *name, const char *value, bool may_add)
{
    struct arena *arena = speller->arena;
    const struct yaml *variables = yaml_member(layer->written, "environment");
    const struct yaml_path *path = yaml_path_key(arena, layer->path, "environment");
    enum yaml_verb verb = value ? YAML_SET : YAML_REMOVE;
    if (!variables || variables->kind != YAML_KIND_LIST) {
        if (yaml_member(variables, name) || may_add)
            change(speller, layer,
                   (struct yaml_change){verb, yaml_path_key(arena, path, name),
                                        value ? yaml_quote(arena, value) : NULL});
        return;
    }
    const char *start = arena_printf(arena, "%s=", name);
    const char *pair = value ? yaml_quote(arena, arena_printf(arena, "%s%s", start, value)) : NULL;
    bool found = false;
    for (size_t i = 0; i < variables->children.count; i++) {
        const char *text = variables->children.items[i].text;
        if (!text_equal(text, name) && !text_starts_with(text, start))
            continue;
        change(
            speller, layer,
            (struct yaml_change){found ? YAML_REMOVE : verb, yaml_path_item(arena, path, i), pair});
        found = true;
    }
    if (!found && may_add)
        change(speller, layer, (struct yaml_change){YAML_APPEND, path, pair});
}

/* !reset reaches neither into a list of variables nor into an env_file, but an empty value does. */
static void spell_variable(const struct speller *speller, const struct wish *wish)
{
    const struct compose_subject *subject = speller->subject;
    const struct layer *home = layer_for(speller, "environment", NULL);
    const char *value = wish->value;
    if (!value && (subject->inherits || node_at(subject->node, "env_file")))
        value = "";
    FOR_EACH (layer, subject->layers)
        rewrite_variable(speller, layer, wish->key, layer == home ? value : NULL,
                         layer == home && value);
}

static void spell_secret(const struct speller *speller, const struct wish *wish)
{
    struct arena *arena = speller->arena;
    const struct layer *layer = speller->subject->layers.items;
    const struct yaml_path *secrets = yaml_path_key(arena, layer->document, "secrets");
    change(speller, layer,
           (struct yaml_change){YAML_SET, yaml_path_key(arena, secrets, wish->key),
                                arena_printf(arena, "{file: %s}", yaml_quote(arena, wish->value))});
}

void wishes_spell(struct arena *arena, const struct compose_subject *subject,
                  struct compose_wishes wishes, struct sheet_changes changes)
{
    const struct speller speller = {arena, subject, wishes, changes};
    struct strings lists = {0};
    FOR_EACH (wish, wishes) {
        if (wish->kind == WISH_VALUE)
            spell_value(&speller, wish);
        else if (wish->kind == WISH_VARIABLE)
            spell_variable(&speller, wish);
        else if (wish->kind == WISH_SECRET)
            spell_secret(&speller, wish);
        else if (!strings_contain(lists, wish->key)) {
            APPEND(arena, lists, wish->key);
            spell_list(&speller, wish->key);
        }
    }
}
