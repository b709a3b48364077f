/* The values to hide in a target's facts. A text is read once for all of them, and searched only
 * for those that it may hold. */
#pragma once

#include "base/text.h"

/* A node in the trie of the values' first bytes. */
struct value_start {
    struct value_start *child, *sibling;
    uint64_t seen_in; /* the last text that had it */
    char byte;
    bool is_last; /* of some value */
};

struct hidden_value {
    const char *text;
    const struct value_start *start;
    bool overlaps_mark; /* so it can appear where another one is hidden */
};

/* Start with {0}. */
struct hidden_values {
    ARRAY_OF(struct hidden_value) list;
    struct value_start root;
    uint64_t texts; /* how many were read */
};

bool hidden_values_contain(const struct hidden_values *values, const char *value);

/* Copies `value`, which is not empty. */
void hidden_values_add(struct arena *arena, struct hidden_values *values, const char *value);

/* Replaces each value with "[hidden]", in the order in which they were added. `text` itself, if it
 * holds none. */
const char *hidden_values_mask(struct arena *arena, struct hidden_values *values, const char *text);
