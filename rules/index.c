#include "rules/index.h"

size_t index_position(json_t *index, const char *key, size_t count)
{
    const json_t *position = json_object_get(index, key);
    if (index && !position)
        json_object_set_new_nocheck(index, key, json_integer((json_int_t)count));
    return position ? (size_t)json_integer_value(position) : count;
}
