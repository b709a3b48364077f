#include "base/allocator.h"

#include "base/memory.h"

/* glibc's second names for its allocator, which the linker leaves alone. */
void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *libc_realloc(void *old, size_t size) __asm__("__libc_realloc");

void *static_malloc(size_t size)
{
    return must_have(libc_malloc(size));
}

void *static_calloc(size_t count, size_t size)
{
    return must_have(libc_calloc(count, size));
}

void *static_realloc(void *old, size_t size)
{
    void *resized = libc_realloc(old, size);
    return size > 0 ? must_have(resized) : resized;
}
