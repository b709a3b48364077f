/* Values as new text for a YAML file, in its habits. Every alias in them is written out, except
 * for a member with the key <<, which is written as an alias of its `anchor`. */
#pragma once

#include "base/buffer.h"
#include "hardening/edit/yaml_edit.h"

#define YAML_MERGE_KEY "<<"

struct yaml_writer {
    struct buffer *text;
    const struct yaml_file *file;
    bool json;   /* strings have quotes */
    bool spread; /* what is in brackets has a line for each entry */
};

void write_indent(const struct yaml_writer *writer, size_t column);

/* Ends the line, and indents the next. */
void write_break(const struct yaml_writer *writer, size_t column);

/* Whether block style gives it lines of its own. */
bool takes_lines(const struct yaml *value);

/* A member or an item in block style, from `column`, where the text is, to the end of a line. */
void write_block_entry(const struct yaml_writer *writer, const struct yaml *entry, size_t column);

/* What follows the colon or dash of an entry at `column`, to the end of a line. `anchor` may be
 * NULL. */
void write_block_value(const struct yaml_writer *writer, const struct yaml *value,
                       const char *anchor, struct strings comments, size_t column);

/* In flow style, on a line that is indented to `column`. */
void write_flow_entry(const struct yaml_writer *writer, const struct yaml *entry, size_t column);
void write_flow_value(const struct yaml_writer *writer, const struct yaml *value, size_t column);
