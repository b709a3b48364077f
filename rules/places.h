/* Where in a config file a result belongs, when the row that it is about does not say. */
#pragma once

#include "rules/result.h"
#include "snapshot/snapshot.h"

/* "KIND", "KIND NAME" or "KIND VALUE", as a rule asks for a setting. */
struct setting_key {
    const char *text;
    const struct written_setting *setting;
};

struct places {
    const char *path; /* the target's own; NULL unless it is declared in a file */
    int64_t line;
    ARRAY_OF(struct written_setting) settings;
    ARRAY_OF(struct setting_key) keys; /* sorted */
};

struct written_setting {
    const char *kind, *name, *value, *doubt, *path;
    int64_t line;
};

struct places places_read(struct arena *arena, const struct snapshot *snapshot);

/* Gives `result` the line of the first of `wanted` that is written: each is "KIND", "KIND NAME" or
 * "KIND VALUE". If that one is in doubt, an unknown result says why. If none is, the result rests
 * on a default, and gets the target's line. */
void place_result(const struct places *places, struct strings wanted, struct result *result);
