#include "launcher/sorted_paths.h"

#include <string.h>

/* The first path that begins with `start` and then the byte `next`, or NULL. */
static const char *find_start(struct strings paths, struct span start, unsigned char next)
{
    const char *found = NULL;
    for (size_t low = 0, high = paths.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const char *path = paths.items[middle];
        int order = strncmp(path, start.data, start.size);
        if (order == 0)
            order = (unsigned char)path[start.size] - next;
        if (order == 0)
            found = path;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return found;
}

const char *sorted_paths_above(struct strings paths, const char *path)
{
    const char *found = NULL;
    for (size_t size = strlen(path); size > 0 && !found; size--)
        if (path[size] == '\0' || path[size] == '/' || path[size - 1] == '/')
            found = find_start(paths, (struct span){path, size}, '\0');
    return found;
}

const char *sorted_paths_beneath(struct strings paths, const char *folder)
{
    if (!text_equal(folder, "/"))
        return find_start(paths, span_of(folder), '/');
    FOR_EACH (path, paths)
        if (!text_equal(*path, "/"))
            return *path;
    return NULL;
}
