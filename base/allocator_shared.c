#include "base/allocator.h"

#include "base/memory.h"

#include <dlfcn.h>

struct allocator {
    void *(*allocate)(size_t size);
    void *(*allocate_zeroed)(size_t count, size_t size);
    void *(*resize)(void *old, size_t size);
};

/* The one that free() belongs to, which may be preloaded. The first allocation comes before any
 * thread, and since glibc 2.34 dlsym() makes none of its own. */
static const struct allocator *next_allocator(void)
{
    static struct allocator next;
    if (!next.resize)
        next = (struct allocator){dlsym(RTLD_NEXT, "malloc"), dlsym(RTLD_NEXT, "calloc"),
                                  dlsym(RTLD_NEXT, "realloc")};
    return &next;
}

void *shared_malloc(size_t size)
{
    return must_have(next_allocator()->allocate(size));
}

void *shared_calloc(size_t count, size_t size)
{
    return must_have(next_allocator()->allocate_zeroed(count, size));
}

void *shared_realloc(void *old, size_t size)
{
    void *resized = next_allocator()->resize(old, size);
    return size > 0 ? must_have(resized) : resized;
}
