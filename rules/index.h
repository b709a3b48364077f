/* Gathers a list by a key: a JSON object remembers the position of each key's item. */
#pragma once

#include <jansson.h>

/* Where `key` is in a list of `count` items. For a new key that is `count`, and the caller then
 * appends its item. To a NULL index every key is new. */
size_t index_position(json_t *index, const char *key, size_t count);
