#include "formats/compose/merge.h"

#include <string.h>

/* One driver's options mean nothing to another. */
static bool changes_log_driver(const struct node *base, const struct node *over)
{
    const char *old = node_text_at(base, "driver");
    const char *new = node_text_at(over, "driver");
    return text_equal(over->key, "logging") && old && new && !text_equal(old, new);
}

const struct node *compose_merge(struct project *project, const struct node *base,
                                 const struct node *over)
{
    if (!over || (base && over->kind == NODE_NULL && !over->whole))
        return base;
    if (!base || base->kind == NODE_NULL || over->kind == NODE_SCALAR || over->whole ||
        changes_log_driver(base, over) || project->failed)
        return over;

    /* Compose merges pairs as lists, and !reset does not reach into a list. */
    struct node *merged = node_new(project, base, over->pairs ? NODE_LIST : over->kind, over->key);
    FOR_EACH_CHILD (child, base)
        node_put(project, merged, child);
    FOR_EACH_CHILD (child, over) {
        const struct node *old = over->kind == NODE_MAP ? node_child(base, child->key) : NULL;
        node_put(project, merged, compose_merge(project, old, child));
    }
    return merged;
}

const struct node *compose_erase(struct project *project, const struct node *base,
                                 const struct node *tagged)
{
    if (!base || !tagged || base->kind != NODE_MAP || project->failed)
        return base;
    json_auto_t *erased = must_have(json_object());
    FOR_EACH (key, tagged->erased)
        if (project_spend(project, tagged, strlen(*key)))
            json_object_set_new_nocheck(erased, *key, json_true());

    struct node *rest = node_new(project, base, base->kind, base->key);
    FOR_EACH_CHILD (child, base)
        if (!json_object_get(erased, child->key))
            node_put(project, rest, compose_erase(project, child, node_child(tagged, child->key)));
    return rest;
}
