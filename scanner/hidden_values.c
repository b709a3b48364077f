#include "scanner/hidden_values.h"

#include <string.h>

/* Bounds the trie's size, and the work for each byte of a text. */
enum { START_SIZE = 128 };

static const char MARK[] = "[hidden]";

static struct value_start *child_of(const struct value_start *node, char byte)
{
    struct value_start *child = node->child;
    while (child && child->byte != byte)
        child = child->sibling;
    return child;
}

bool hidden_values_contain(const struct hidden_values *values, const char *value)
{
    const struct value_start *node = &values->root;
    for (size_t i = 0; node && i < START_SIZE && value[i]; i++)
        node = child_of(node, value[i]);
    if (!node || !node->is_last)
        return false;
    FOR_EACH (known, values->list)
        if (known->start == node && text_equal(known->text, value))
            return true;
    return false;
}

void hidden_values_add(struct arena *arena, struct hidden_values *values, const char *value)
{
    struct value_start *node = &values->root;
    for (size_t i = 0; i < START_SIZE && value[i]; i++) {
        struct value_start *child = child_of(node, value[i]);
        if (!child) {
            child = arena_alloc(arena, sizeof *child);
            *child = (struct value_start){.sibling = node->child, .byte = value[i]};
            node->child = child;
        }
        node = child;
    }
    node->is_last = true;
    APPEND(arena, values->list,
           {arena_strdup(arena, value), node, strpbrk(value, "[]") || strstr(MARK, value)});
}

/* False if no value starts anywhere in `text`. */
static bool note_starts(struct hidden_values *values, const char *text)
{
    bool found = false;
    values->texts++;
    for (; *text; text++) {
        struct value_start *node = &values->root;
        for (const char *at = text; (node = child_of(node, *at)); at++) {
            node->seen_in = values->texts;
            found |= node->is_last;
        }
    }
    return found;
}

const char *hidden_values_mask(struct arena *arena, struct hidden_values *values, const char *text)
{
    if (values->list.count == 0 || !note_starts(values, text))
        return text;
    FOR_EACH (value, values->list)
        if (value->start->seen_in == values->texts || value->overlaps_mark)
            text = text_replace(arena, text, value->text, MARK);
    return text;
}
