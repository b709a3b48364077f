#include "formats/json_values.h"

#include <malloc.h>
#include <string.h>

json_t *json_at(const json_t *object, const char *path)
{
    for (;;) {
        size_t length = strcspn(path, ".");
        json_t *value = json_object_getn(object, path, length);
        if (path[length] == '\0')
            return value;
        object = value;
        path += length + 1;
    }
}

const char *json_text_at(const json_t *object, const char *path)
{
    return json_string_value(json_at(object, path));
}

json_int_t json_integer_at(const json_t *object, const char *path)
{
    return json_integer_value(json_at(object, path));
}

struct strings json_strings_at(struct arena *arena, const json_t *object, const char *path)
{
    struct strings strings = {0};
    const json_t *array = json_at(object, path);
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            APPEND(arena, strings, json_string_value(json_array_get(array, i)));
    return strings;
}

const char *json_copy_text(struct arena *arena, const json_t *object, const char *path)
{
    return arena_strdup(arena, json_text_at(object, path));
}

struct strings json_copy_strings(struct arena *arena, const json_t *object, const char *path)
{
    struct strings strings = json_strings_at(arena, object, path);
    FOR_EACH (text, strings)
        *text = arena_strdup(arena, *text);
    return strings;
}

json_t *json_text(const char *text)
{
    CLEANUP(arena_free) struct arena arena = {0};
    json_t *value = text ? json_string(text) : json_null();
    return value ? value : must_have(json_string(text_escape(&arena, span_of(text))));
}

json_t *json_text_array(struct strings strings)
{
    json_t *array = must_have(json_array());
    FOR_EACH (text, strings)
        json_array_append_new(array, json_text(*text));
    return array;
}

static void wipe_and_free(void *allocation)
{
    if (allocation)
        explicit_bzero(allocation, malloc_usable_size(allocation));
    free(allocation);
}

void json_wipe_when_freed(void)
{
    json_set_alloc_funcs(malloc, wipe_and_free);
}

bool json_set_add(json_t *set, const char *key)
{
    return !json_object_get(set, key) && json_object_set_new_nocheck(set, key, json_true()) == 0;
}
