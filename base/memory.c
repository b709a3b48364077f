#include "base/memory.h"

#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* One allocation for each block, so that the sanitizers see every bound. */
struct arena_block {
    struct arena_block *next;
    size_t size;
    max_align_t data[];
};

/* harden-run's own status must not be one that its command may give. */
#ifdef IN_LAUNCHER
enum { FAILURE_STATUS = 125 };
#else
enum { FAILURE_STATUS = OUT_OF_MEMORY_STATUS };
#endif

void out_of_memory(void)
{
    fputs(program_invocation_short_name, stderr);
    fputs(": out of memory\n", stderr);
    _exit(FAILURE_STATUS);
}

void *must_have(void *allocation)
{
    if (!allocation)
        out_of_memory();
    return allocation;
}

void free_pointer(void *pointer_to_pointer)
{
    free(*(void **)pointer_to_pointer);
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->next;
        explicit_bzero(block->data, block->size);
        free(block);
    }
}

void *arena_alloc(struct arena *arena, size_t size)
{
    if (size > SIZE_MAX / 4)
        out_of_memory();
    struct arena_block *block = must_have(calloc(1, sizeof *block + size));
    block->size = size;
    block->next = arena->blocks;
    arena->blocks = block;
    return block->data;
}

char *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    char *copy = arena_alloc(arena, size + 1);
    if (size > 0)
        memcpy(copy, bytes, size);
    return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return text ? arena_copy(arena, text, strlen(text)) : NULL;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

/* Not by vasprintf(), which leaves copies of a long text behind as it grows. */
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
    char start[256];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(start, sizeof start, format, arguments);
    if (length < 0)
        out_of_memory();
    char *text = arena_alloc(arena, (size_t)length + 1);
    if ((size_t)length < sizeof start)
        memcpy(text, start, (size_t)length);
    else
        vsnprintf(text, (size_t)length + 1, format, again);
    va_end(again);
    explicit_bzero(start, sizeof start);
    return text;
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size)
{
    /* The capacity is implied: at least 4, and doubled whenever the count is a power of two. */
    enum { FIRST_CAPACITY = 4 };
    if (!items)
        return arena_alloc(arena, FIRST_CAPACITY * item_size);
    if (count < FIRST_CAPACITY || (count & (count - 1)) != 0)
        return items;
    return memcpy(arena_alloc(arena, 2 * count * item_size), items, count * item_size);
}
