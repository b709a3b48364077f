/* The C library and others answer a failed allocation as they do a missing file, a text that does
 * not match or a value that is not set. So none of them gets to see one: the linker puts these in
 * the place of malloc(3) for the whole program, and they end it instead. Nothing calls them by
 * name.
 */
#pragma once

#include <stddef.h>

void *shared_malloc(size_t size);
void *shared_calloc(size_t count, size_t size);
void *shared_realloc(void *old, size_t size);

void *static_malloc(size_t size);
void *static_calloc(size_t count, size_t size);
void *static_realloc(void *old, size_t size);
