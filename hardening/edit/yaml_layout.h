/* Where things are in the text of a YAML file: lines, dashes, the ends of values, and comments. */
#pragma once

#include "hardening/edit/yaml_edit.h"

/* A member or an item as it is written. A map's << is one, and what that brings in is not. */
struct yaml_entry {
    const struct yaml *node;
    size_t start; /* of its key, its dash, or else its value */
};

struct yaml_entries {
    struct yaml_entry *items;
    size_t count;
};

/* In the order of the text. An alias has none. */
struct yaml_entries layout_entries(struct arena *arena, struct span text, const struct yaml *node);

/* A NUL past the end. */
char layout_byte(struct span text, size_t at);

size_t layout_line_start(struct span text, size_t at);
size_t layout_column(struct span text, size_t at);

/* Whether only spaces come before it on its line. */
bool layout_starts_line(struct span text, size_t at);

/* Past the line break that follows what ends at `at`. */
size_t layout_line_end(struct span text, size_t at);

size_t layout_skip(struct span text, size_t at, const char *bytes);

/* Where a value is written, with its anchor and tag. No later comment or empty line is in it. */
size_t layout_start(const struct yaml *node);
size_t layout_end(struct span text, const struct yaml *node);

/* Where it starts without them: at a bracket, a quote, or the | of a block of text. */
size_t layout_content(struct span text, const struct yaml *node);

bool layout_is_block_text(struct span text, const struct yaml *node);

/* The value that is written last in `node`, which may be itself. */
const struct yaml *layout_last(const struct yaml *node);

/* The comments between `from` and `to`, where all values are among `entries`. */
struct strings layout_comments(struct arena *arena, struct span text, struct yaml_entries entries,
                               size_t from, size_t to);
