/* Allocation that cannot return NULL, and arenas for many small things that die together.
 * Running out of memory ends the process with status 2: half an audit must not look like one. */
#pragma once

#include "base/macros.h"

#include <stdarg.h>
#include <stddef.h>

/* That of out_of_memory(), in every program but harden-run. */
enum { OUT_OF_MEMORY_STATUS = 2 };

_Noreturn void out_of_memory(void);

/* For the result of any allocator, a library's included. */
void *must_have(void *allocation) __attribute__((returns_nonnull));

void free_pointer(void *pointer_to_pointer);
#define AUTO_FREE CLEANUP(free_pointer)

/* Start with {0}. Everything is wiped when it is freed, since it may have held a secret. */
struct arena {
    struct arena_block *blocks;
};

void arena_free(struct arena *arena);

/* Zeroed. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));

/* NULL stays NULL. */
char *arena_strdup(struct arena *arena, const char *text);

/* `size` bytes and a terminating NUL. */
char *arena_copy(struct arena *arena, const void *bytes, size_t size);

char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* A growing array in an arena. Start with {0}. Appending may move the items. */
// NOLINTBEGIN(bugprone-macro-parentheses): `type` and `item` are declarations
#define ARRAY_OF(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
    }

#define APPEND(arena, array, ...)                                                                  \
    do {                                                                                           \
        __typeof__(*(array).items) appended = __VA_ARGS__;                                         \
        (array).items = arena_grow(arena, (array).items, (array).count, sizeof appended);          \
        (array).items[(array).count++] = appended;                                                 \
    } while (0)

/* `item` points at each element in turn. */
#define FOR_EACH(item, array)                                                                      \
    for (__typeof__((array).items[0]) *item = (array).items;                                       \
         item && item < (array).items + (array).count; item++)
// NOLINTEND(bugprone-macro-parentheses)

/* Makes room for one more item; APPEND's helper. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size)
    __attribute__((returns_nonnull));
