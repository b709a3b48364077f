#include "formats/compose/tree.h"

#include <string.h>

/* Aliases, extends and variables can each multiply what a small file says. */
enum { MAX_COST = 500000, BYTES_PER_VALUE = 64 };

void project_fail_in(struct project *project, const struct origin *origin, const char *message)
{
    if (project->failed)
        return;
    project->failed = true;
    error_set(project->error, "%s", message);
    if (!text_equal(origin->path, project->reading->path))
        error_wrap(project->error, "%s", origin->path);
}

void project_fail(struct project *project, const struct node *at, const char *format, ...)
{
    if (project->failed)
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *cause = arena_vprintf(project->arena, format, arguments);
    va_end(arguments);
    project_fail_in(project, at->origin,
                    arena_printf(project->arena, "line %zu: %s", at->line, cause));
}

bool project_spend(struct project *project, const struct node *at, size_t bytes)
{
    project->cost += 1 + bytes / BYTES_PER_VALUE;
    if (project->cost > MAX_COST)
        project_fail(project, at, "expands to more than the limit of %d values", MAX_COST);
    return !project->failed;
}

struct node *node_new(struct project *project, const struct node *at, enum node_kind kind,
                      const char *key)
{
    struct node *node = arena_alloc(project->arena, sizeof *node);
    *node = (struct node){.kind = kind, .key = key, .origin = at->origin, .line = at->line};
    return node;
}

struct node *node_piece(struct project *project, const struct node *at, const char *key,
                        const char *text)
{
    struct node *piece = node_new(project, at, text ? NODE_SCALAR : NODE_NULL, key);
    piece->text = text;
    piece->written = at->written;
    piece->used = at->used;
    return piece;
}

void node_put(struct project *project, struct node *parent, const struct node *child)
{
    if (!project_spend(project, child, child->key ? strlen(child->key) : 0))
        return;
    const json_t *place = child->key ? json_object_get(parent->index, child->key) : NULL;
    if (place && parent->children.items) {
        parent->children.items[json_integer_value(place)] = child;
        return;
    }
    if (child->key && !parent->index) {
        parent->index = must_have(json_object());
        json_array_append_new(project->indexes, parent->index);
    }
    if (child->key)
        json_object_set_new_nocheck(parent->index, child->key,
                                    json_integer((json_int_t)parent->children.count));
    APPEND(project->arena, parent->children, child);
}

struct node *node_holding(struct project *project, const char *key, const struct node *member)
{
    struct node *map = node_new(project, member, NODE_MAP, key);
    node_put(project, map, member);
    return map;
}

void node_forget_indexes(const struct node *tree)
{
    if (tree)
        ((struct node *)tree)->index = NULL;
    FOR_EACH_CHILD (child, tree)
        node_forget_indexes(child);
}

static const struct node *find(const struct node *parent, const char *key, size_t key_size)
{
    if (parent && !parent->index)
        FOR_EACH_CHILD (child, parent)
            if (child->key && strncmp(child->key, key, key_size) == 0 && !child->key[key_size])
                return child;
    const json_t *place = parent ? json_object_getn(parent->index, key, key_size) : NULL;
    return place ? parent->children.items[json_integer_value(place)] : NULL;
}

const struct node *node_child(const struct node *parent, const char *key)
{
    return key ? find(parent, key, strlen(key)) : NULL;
}

const struct node *node_at(const struct node *parent, const char *path)
{
    size_t size = strcspn(path, ".");
    const struct node *child = find(parent, path, size);
    if (path[size])
        return node_at(child, path + size + 1);
    return child && child->kind != NODE_NULL ? child : NULL;
}

const char *node_text_at(const struct node *parent, const char *path)
{
    const struct node *node = node_at(parent, path);
    return node ? node->text : NULL;
}

struct nodes node_children(const struct node *parent)
{
    return parent ? parent->children : (struct nodes){0};
}
