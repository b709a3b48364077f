/* Shared by the unit tests: JSON that is written with ' for ". */
#pragma once

#include "formats/json_values.h"

static inline const char *json_spelled(struct arena *arena, const char *text)
{
    return text_replace(arena, text, "'", "\"");
}

static inline json_t *json_of(struct arena *arena, const char *text)
{
    return must_have(json_loads(json_spelled(arena, text), 0, NULL));
}
