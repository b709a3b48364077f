#include "reports/html/markup.h"

#include "base/text.h"

#include <string.h>

#define SPECIAL "&<>\"'"

static void append_escaped(struct buffer *output, const char *text)
{
    CLEANUP(arena_free) struct arena arena = {0};
    if (!text_is_printable(text))
        text = text_escape(&arena, span_of(text));
    while (*text) {
        size_t plain = strcspn(text, SPECIAL);
        buffer_append(output, text, plain);
        text += plain;
        if (*text)
            buffer_printf(output, "&#%d;", *text++);
    }
}

void append_markup(struct buffer *output, const char *form, const char *const *texts, size_t count)
{
    for (size_t next = 0; next < count; next++) {
        size_t literal = strcspn(form, "$");
        buffer_append(output, form, literal);
        form += literal + (form[literal] == '$');
        if (texts[next])
            append_escaped(output, texts[next]);
    }
    buffer_append_text(output, form);
}
