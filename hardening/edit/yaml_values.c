#include "hardening/edit/yaml_values.h"

#include <string.h>
#include <strings.h>

/* Two values of `weight`, which is never so small or so large in a parsed node. */
#define OWNS_CHILDREN 0
#define REMOVED SIZE_MAX

const struct yaml_path *yaml_path_item(struct arena *arena, const struct yaml_path *list,
                                       size_t index)
{
    struct yaml_path *path = arena_alloc(arena, sizeof *path);
    *path = (struct yaml_path){.parent = list, .index = index};
    return path;
}

const struct yaml_path *yaml_path_key(struct arena *arena, const struct yaml_path *map,
                                      const char *key)
{
    struct yaml_path *path = arena_alloc(arena, sizeof *path);
    *path = (struct yaml_path){.parent = map, .key = key};
    return path;
}

const struct yaml_path *yaml_path_keys(struct arena *arena, const struct yaml_path *map,
                                       const char *keys)
{
    struct strings steps = text_split(arena, span_of(keys), ".");
    FOR_EACH (key, steps)
        map = yaml_path_key(arena, map, *key);
    return map;
}

bool yaml_text_is_typed(const char *text)
{
    static const char *const words[] = {"",   "~",   "null", "true", "false", "yes",   "no",   "y",
                                        "on", "off", "n",    ".inf", "-.inf", "+.inf", ".nan", "="};
    FOR_EACH_IN_TABLE (word, words)
        if (strcasecmp(text, *word) == 0)
            return true;
    return strchr("0123456789+-.", *text) && strpbrk(text, "0123456789") &&
           strchr(text, '.') == strrchr(text, '.') &&
           !text[strspn(text, "0123456789abcdefABCDEFxXoO_+-.:tTZ ")];
}

static bool same_text(const char *a, const char *b)
{
    return a == b || text_equal(a, b);
}

bool yaml_values_equal(const struct yaml *a, const struct yaml *b)
{
    if (!a || !b || a->kind != b->kind || a->children.count != b->children.count ||
        !same_text(a->tag, b->tag) || !same_text(a->text, b->text))
        return false;
    if (a->text)
        return a->plain == b->plain || !yaml_text_is_typed(a->text);
    if (a->children.items == b->children.items)
        return true;
    for (size_t i = 0; i < a->children.count; i++) {
        const struct yaml *child = &a->children.items[i];
        const struct yaml *other = &b->children.items[i];
        if (!same_text(child->key, other->key))
            other = yaml_member(b, child->key);
        if (!yaml_values_equal(child, other))
            return false;
    }
    return true;
}

static void own_children(struct arena *arena, struct yaml *node)
{
    if (node->weight == OWNS_CHILDREN)
        return;
    struct yaml shared = *node;
    node->weight = OWNS_CHILDREN;
    node->children.items = NULL;
    node->children.count = 0;
    FOR_EACH (child, shared.children)
        APPEND(arena, node->children, *child);
}

/* Puts `value` where `slot` is. */
static void fill(struct yaml *slot, struct yaml value)
{
    value.key = slot->key;
    value.key_start = slot->key_start;
    value.line = slot->line;
    *slot = value;
}

static int open_as(struct arena *arena, struct yaml *node, enum yaml_kind kind, struct error *error)
{
    if (node->kind != kind && node->kind != YAML_KIND_NULL)
        return error_set(error, "line %zu: expected %s", node->line,
                         kind == YAML_KIND_MAP ? "keys and values" : "a list");
    node->kind = kind;
    own_children(arena, node);
    return 0;
}

static struct yaml *child_at(const struct yaml *node, const struct yaml_path *step)
{
    if (step->key)
        return (struct yaml *)yaml_member(node, step->key);
    bool there = node->kind == YAML_KIND_LIST && step->index < node->children.count;
    return there ? &node->children.items[step->index] : NULL;
}

static const struct yaml *find(const struct yaml *root, const struct yaml_path *path)
{
    if (!path)
        return root;
    const struct yaml *parent = find(root, path->parent);
    const struct yaml *node = parent ? child_at(parent, path) : NULL;
    return node && node->weight != REMOVED ? node : NULL;
}

/* The node at `path`, made if need be, in a copy of each node on the way. */
static struct yaml *reach(struct arena *arena, struct yaml *root, const struct yaml_path *path,
                          struct error *error)
{
    if (!path)
        return root;
    struct yaml *parent = reach(arena, root, path->parent, error);
    if (!parent || open_as(arena, parent, path->key ? YAML_KIND_MAP : YAML_KIND_LIST, error) < 0)
        return NULL;
    if (path->key && !child_at(parent, path))
        APPEND(arena, parent->children, {.key = path->key, .line = parent->line});
    struct yaml *node = child_at(parent, path);
    if (!node)
        error_set(error, "line %zu: the list has no item %zu", parent->line, path->index + 1);
    else if (node->weight == REMOVED)
        fill(node, (struct yaml){0});
    return node;
}

static void forget_places(struct yaml *node, size_t line)
{
    node->key_start = 0;
    node->line = line;
    FOR_EACH (child, node->children)
        forget_places(child, line);
}

static int parse_value(struct arena *arena, const char *text, size_t line, struct yaml *value,
                       struct error *error)
{
    const struct yaml *list = yaml_parse(arena, span_of(arena_printf(arena, "[%s]", text)), error);
    if (!list || list->children.count != 1)
        return error_set(error, "a new value cannot be written as YAML");
    *value = list->children.items[0];
    forget_places(value, line);
    return 0;
}

static int apply(struct arena *arena, struct yaml *root, const struct yaml_change *change,
                 struct error *error)
{
    if (change->verb == YAML_REMOVE && !find(root, change->path))
        return 0;
    struct yaml *node = reach(arena, root, change->path, error);
    if (!node)
        return -1;
    if (change->verb != YAML_APPEND && (!change->path || !change->path->parent))
        return error_set(error, "line %zu: a whole document cannot be replaced", node->line);
    struct yaml value = {.weight = REMOVED};
    if (change->verb != YAML_REMOVE &&
        parse_value(arena, change->value, node->line, &value, error) < 0)
        return error_wrap(error, "line %zu", node->line);
    if (change->verb != YAML_APPEND)
        fill(node, value);
    else if (open_as(arena, node, YAML_KIND_LIST, error) < 0)
        return -1;
    else
        APPEND(arena, node->children, value);
    return 0;
}

/* Last of all, so that no index changes its meaning on the way. */
static void drop_removed(struct yaml *node)
{
    if (node->weight != OWNS_CHILDREN)
        return;
    size_t kept = 0;
    FOR_EACH (child, node->children) {
        drop_removed(child);
        if (child->weight != REMOVED)
            node->children.items[kept++] = *child;
    }
    node->children.count = kept;
}

int yaml_values_change(struct arena *arena, const struct yaml *documents,
                       struct yaml_changes changes, struct yaml *wanted, struct error *error)
{
    *wanted = *documents;
    wanted->weight++;
    FOR_EACH (change, changes)
        if (apply(arena, wanted, change, error) < 0)
            return -1;
    drop_removed(wanted);
    return 0;
}
