#include "hardening/edit/yaml_write.h"

#include "hardening/edit/yaml_values.h"

#include <ctype.h>
#include <string.h>

#define STANDARD_TAGS "tag:yaml.org,2002:"

enum { DASH_WIDTH = 2 };

/* The size of the character at `at` if YAML forbids it or takes it for a line break; else 0. */
static size_t needs_escape(const unsigned char *at, unsigned *character)
{
    *character = at[0];
    if (at[0] < ' ' || at[0] == 0x7f)
        return 1;
    if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] <= 0x9f) {
        *character = at[1];
        return 2;
    }
    if ((at[0] & 0xf0) != 0xe0 || !at[1] || !at[2])
        return 0;
    *character = (at[0] & 0xfU) << 12 | (at[1] & 0x3fU) << 6 | (at[2] & 0x3fU);
    bool breaks_line = *character == 0x2028 || *character == 0x2029;
    return breaks_line || *character == 0xfeff || *character >= 0xfffe ? 3 : 0;
}

/* With the escapes that JSON has too. */
static void write_quoted(struct buffer *out, const char *text)
{
    buffer_append_text(out, "\"");
    while (*text) {
        unsigned character = 0;
        size_t size = needs_escape((const unsigned char *)text, &character);
        if (*text == '\n')
            buffer_append_text(out, "\\n");
        else if (size > 0)
            buffer_printf(out, "\\u%04x", character);
        else
            buffer_printf(out, "%s%c", strchr("\"\\", *text) ? "\\" : "", *text);
        text += size > 0 ? size : 1;
    }
    buffer_append_text(out, "\"");
}

/* Stricter than YAML is, since parsers differ at its edges. */
static bool stands_without_quotes(const char *text, bool in_brackets)
{
    if (yaml_text_is_typed(text) || !text_is_printable(text) ||
        !(isalnum((unsigned char)*text) || strchr("/._$", *text)) || text_starts_with(text, "..."))
        return false;
    if (strpbrk(text, in_brackets ? "#:,[]{}?" : "#") || strstr(text, ": "))
        return false;
    return !text_ends_with(text, ":") && !text_ends_with(text, " ");
}

const char *yaml_quote(struct arena *arena, const char *text)
{
    if (stands_without_quotes(text, true))
        return text;
    CLEANUP(buffer_free) struct buffer quoted = {0};
    write_quoted(&quoted, text);
    return arena_strdup(arena, buffer_text(&quoted));
}

static void write_string(const struct yaml_writer *writer, const char *text, bool in_brackets)
{
    if (!writer->json && stands_without_quotes(text, in_brackets))
        buffer_append_text(writer->text, text);
    else
        write_quoted(writer->text, text);
}

static void write_key(const struct yaml_writer *writer, const char *key, bool in_brackets)
{
    if (text_equal(key, YAML_MERGE_KEY))
        buffer_append_text(writer->text, key);
    else
        write_string(writer, key, in_brackets);
    buffer_append_text(writer->text, ":");
}

static void write_tag(const struct yaml_writer *writer, const char *tag)
{
    if (text_starts_with(tag, STANDARD_TAGS))
        buffer_printf(writer->text, "!!%s", tag + strlen(STANDARD_TAGS));
    else
        buffer_printf(writer->text, *tag == '!' ? "%s" : "!<%s>", tag);
}

void write_indent(const struct yaml_writer *writer, size_t column)
{
    buffer_printf(writer->text, "%*s", (int)column, "");
}

void write_break(const struct yaml_writer *writer, size_t column)
{
    buffer_append_text(writer->text, writer->file->newline);
    write_indent(writer, column);
}

bool takes_lines(const struct yaml *value)
{
    return value->children.count > 0;
}

static void write_brackets(const struct yaml_writer *writer, const struct yaml *value,
                           size_t column)
{
    bool spread = writer->spread && takes_lines(value);
    size_t inner = column + writer->file->indent;
    buffer_append_text(writer->text, value->kind == YAML_KIND_MAP ? "{" : "[");
    FOR_EACH (child, value->children) {
        if (child != value->children.items)
            buffer_append_text(writer->text, spread ? "," : ", ");
        if (spread)
            write_break(writer, inner);
        write_flow_entry(writer, child, inner);
    }
    if (spread)
        write_break(writer, column);
    buffer_append_text(writer->text, value->kind == YAML_KIND_MAP ? "}" : "]");
}

static void write_untagged(const struct yaml_writer *writer, const struct yaml *value,
                           size_t column, bool in_brackets)
{
    if (text_equal(value->key, YAML_MERGE_KEY))
        buffer_printf(writer->text, "*%s", value->anchor);
    else if (value->kind == YAML_KIND_NULL)
        buffer_append_text(writer->text, text_equal(value->tag, STANDARD_TAGS "str") ? "" : "null");
    else if (value->kind != YAML_KIND_SCALAR)
        write_brackets(writer, value, column);
    else if (value->plain && yaml_text_is_typed(value->text))
        buffer_append_text(writer->text, value->text);
    else
        write_string(writer, value->text, in_brackets);
}

void write_flow_value(const struct yaml_writer *writer, const struct yaml *value, size_t column)
{
    if (value->tag) {
        write_tag(writer, value->tag);
        buffer_append_text(writer->text, " ");
    }
    write_untagged(writer, value, column, true);
}

void write_flow_entry(const struct yaml_writer *writer, const struct yaml *entry, size_t column)
{
    if (entry->key) {
        write_key(writer, entry->key, true);
        buffer_append_text(writer->text, " ");
    }
    write_flow_value(writer, entry, column);
}

void write_block_value(const struct yaml_writer *writer, const struct yaml *value,
                       const char *anchor, struct strings comments, size_t column)
{
    const struct yaml_file *file = writer->file;
    size_t step = value->kind == YAML_KIND_LIST ? file->list_indent : file->indent;
    size_t inner = column + (value->key ? step : DASH_WIDTH);
    if (anchor)
        buffer_printf(writer->text, " &%s", anchor);
    if (value->tag) {
        buffer_append_text(writer->text, " ");
        write_tag(writer, value->tag);
    }
    if (!takes_lines(value)) {
        buffer_append_text(writer->text, " ");
        write_untagged(writer, value, column, false);
    }
    FOR_EACH (comment, comments) {
        if (comment != comments.items)
            write_break(writer, column);
        buffer_printf(writer->text, comment == comments.items ? " %s" : "%s", *comment);
    }
    bool on_this_line =
        takes_lines(value) && !value->key && !anchor && !value->tag && comments.count == 0;
    buffer_append_text(writer->text, on_this_line ? " " : file->newline);
    FOR_EACH (child, value->children) {
        if (!on_this_line || child != value->children.items)
            write_indent(writer, inner);
        write_block_entry(writer, child, inner);
    }
}

void write_block_entry(const struct yaml_writer *writer, const struct yaml *entry, size_t column)
{
    if (entry->key)
        write_key(writer, entry->key, false);
    else
        buffer_append_text(writer->text, "-");
    write_block_value(writer, entry, NULL, (struct strings){0}, column);
}
