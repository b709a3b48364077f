#include "reports/layout.h"

#include <string.h>

const char *styled(struct arena *arena, struct text_style style, const char *ansi, const char *text)
{
    return style.colour ? arena_printf(arena, "\033[%sm%s\033[0m", ansi, text) : text;
}

const char *severity_ansi(enum severity severity)
{
    static const char *const colours[] = {DIM, "36", "33", "31", "1;31"};
    return colours[severity];
}

const char *severity_label(enum severity severity)
{
    static const char *const labels[] = {"INFO", "LOW", "MEDIUM", "HIGH", "CRITICAL"};
    return labels[severity];
}

/* Characters, not counting our own escape sequences. */
static size_t columns_of(const char *text, size_t size)
{
    size_t columns = 0;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\033')
            i += strcspn(text + i, "m");
        else
            columns += (text[i] & 0xc0) != 0x80;
    }
    return columns;
}

void append_paragraph(struct buffer *output, struct text_style style, const char *label,
                      size_t indent, const char *text)
{
    size_t column = columns_of(label, strlen(label));
    buffer_printf(output, "%s%*s", label, (int)(column < indent ? indent - column : 0), "");
    column = column < indent ? indent : column;
    for (bool first = true; *text; first = false) {
        size_t gap = strspn(text, " \n");
        size_t size = strcspn(text + gap, " \n");
        size_t columns = columns_of(text + gap, size);
        if (size > 0 && !first && style.width > 0 && column + gap + columns > style.width) {
            buffer_printf(output, "\n%*s", (int)indent, "");
            column = indent;
        } else if (size > 0) {
            buffer_printf(output, "%*s", (int)gap, "");
            column += gap;
        }
        buffer_append(output, text + gap, size);
        column += columns;
        text += gap + size;
    }
    buffer_append_text(output, "\n");
}

static const char *cell_text(struct arena *arena, const json_t *value)
{
    if (json_is_string(value))
        return json_string_value(value);
    if (json_is_integer(value))
        return arena_printf(arena, "%lld", json_integer_value(value));
    return json_is_real(value) ? arena_printf(arena, "%g", json_real_value(value)) : "NULL";
}

void append_table(struct buffer *output, json_t *rows)
{
    enum { WIDEST = 60 };
    CLEANUP(arena_free) struct arena arena = {0};
    struct strings cells = {0};
    size_t count = json_object_size(json_array_get(rows, 0));
    if (count == 0)
        return;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_array_get(rows, 0), name, value)
        APPEND(&arena, cells, name);
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_object_foreach (json_array_get(rows, i), name, value)
            APPEND(&arena, cells, cell_text(&arena, value));

    size_t *widths = arena_alloc(&arena, count * sizeof *widths);
    for (size_t i = 0; i < cells.count; i++) {
        size_t width = columns_of(cells.items[i], strlen(cells.items[i]));
        if (width > widths[i % count] && width <= WIDEST)
            widths[i % count] = width;
    }
    for (size_t i = 0; i < cells.count; i++) {
        size_t width = columns_of(cells.items[i], strlen(cells.items[i]));
        size_t padding = width < widths[i % count] ? widths[i % count] - width : 0;
        if (i % count == count - 1)
            buffer_printf(output, "%s\n", cells.items[i]);
        else
            buffer_printf(output, "%s%*s", cells.items[i], (int)padding + 2, "");
    }
}
