#include "hardening/edit/splice.h"

#include "base/buffer.h"

#include <stdlib.h>

static int compare_places(const void *a, const void *b)
{
    const struct splice *left = a;
    const struct splice *right = b;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return (left->end > right->end) - (left->end < right->end);
}

void splices_sort(struct splices splices)
{
    if (splices.count > 1)
        qsort(splices.items, splices.count, sizeof *splices.items, compare_places);
}

int splices_apply(struct arena *arena, struct span text, struct splices splices,
                  struct span *result, struct error *error)
{
    CLEANUP(buffer_free) struct buffer edited = {0};
    size_t done = 0;
    splices_sort(splices);
    FOR_EACH (splice, splices) {
        if (splice->start < done || splice->end < splice->start || splice->end > text.size)
            return error_set(error, "line %zu: two edits overlap",
                             text_count_lines((struct span){text.data, done}) + 1);
        buffer_append(&edited, text.data + done, splice->start - done);
        buffer_append_text(&edited, splice->text);
        done = splice->end;
    }
    buffer_append(&edited, text.data + done, text.size - done);
    *result = (struct span){arena_copy(arena, edited.data, edited.size), edited.size};
    return 0;
}

static bool has_splice(struct splices splices, const struct splice *sought)
{
    FOR_EACH (splice, splices)
        if (splice->start == sought->start && splice->end == sought->end &&
            text_equal(splice->text, sought->text))
            return true;
    return false;
}

struct splices splices_union(struct arena *arena, struct splices first, struct splices second)
{
    struct splices all = {0};
    FOR_EACH (splice, first)
        APPEND(arena, all, *splice);
    FOR_EACH (splice, second)
        if (!has_splice(first, splice))
            APPEND(arena, all, *splice);
    return all;
}
