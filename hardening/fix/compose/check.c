/* Files can hang together in more ways than wishes.c knows, so the result is resolved again. */
#include "hardening/fix/compose/wishes.h"

#include <string.h>

static bool is_wished(struct compose_wishes wishes, const char *path)
{
    FOR_EACH (wish, wishes) {
        const char *key = path;
        if (wish->kind == WISH_VARIABLE)
            key = text_starts_with(path, "environment.") ? strchr(path, '.') + 1 : NULL;
        if (wish->kind != WISH_SECRET && text_equal(wish->key, key))
            return true;
    }
    return false;
}

/* Either node may be missing, since a wish can make a map or empty one. */
static bool is_kept(struct arena *arena, struct compose_wishes wishes, const char *path,
                    const struct node *before, const struct node *after)
{
    if (is_wished(wishes, path))
        return true;
    const char *old = before ? before->text : NULL;
    const char *new = after ? after->text : NULL;
    if (old || new)
        return text_equal(old, new);
    struct nodes olds = node_children(before);
    struct nodes news = node_children(after);
    bool by_name = (olds.count > 0 && olds.items[0]->key) || (news.count > 0 && news.items[0]->key);
    if (!by_name && olds.count != news.count)
        return false;
    for (size_t i = 0; i < olds.count + (by_name ? news.count : 0); i++) {
        const struct node *child = i < olds.count ? olds.items[i] : news.items[i - olds.count];
        if (i >= olds.count && node_child(before, child->key))
            continue;
        const char *below =
            arena_printf(arena, "%s%s%s", path, *path ? "." : "", by_name ? child->key : "");
        if (!is_kept(arena, wishes, below, i < olds.count ? child : NULL,
                     by_name ? node_child(after, child->key) : news.items[i]))
            return false;
    }
    return true;
}

static bool has_entries(struct arena *arena, const struct node *list, struct strings wanted)
{
    struct strings found = {0};
    FOR_EACH_CHILD (entry, list)
        strings_add_once(arena, &found, entry_spelling(arena, entry, NULL));
    FOR_EACH (entry, wanted)
        if (!strings_contain(found, *entry))
            return false;
    return found.count == wanted.count;
}

static bool is_granted(struct arena *arena, const struct compose_subject *subject,
                       struct compose_wishes wishes, const struct wish *wish,
                       const struct node *after)
{
    if (wish->kind == WISH_ENTRY)
        return has_entries(arena, node_at(after, wish->key),
                           wished_list(arena, subject, wishes, wish->key));
    if (wish->kind == WISH_VALUE) {
        const char *text = node_text_at(after, wish->key);
        return text &&
               (text_equal(text, wish->value) || text_equal(yaml_quote(arena, text), wish->value));
    }
    const struct node *variable = node_child(node_at(after, "environment"), wish->key);
    return wish->kind == WISH_SECRET ||
           (variable ? text_equal(variable->text, wish->value ? wish->value : "") : !wish->value);
}

int wishes_check(struct arena *arena, const struct compose_subject *subject,
                 struct compose_wishes wishes, const struct node *after, struct error *error)
{
    FOR_EACH (wish, wishes)
        if (!is_granted(arena, subject, wishes, wish, after))
            return error_set(error, "another file would undo the change to '%s' of '%s'", wish->key,
                             subject->name);
    if (!is_kept(arena, wishes, "", subject->node, after))
        return error_set(error, "something else about '%s' would change too", subject->name);
    return 0;
}
