#include "hardening/verify/lines.h"

#include <string.h>

static void forget_taken(struct lines *lines)
{
    struct buffer *text = &lines->text;
    text->size -= lines->taken;
    if (lines->taken > 0)
        memmove(text->data, text->data + lines->taken, text->size + 1);
    lines->taken = 0;
    lines->searched = text->size;
}

static const char *find_end(const struct lines *lines)
{
    const char *at = buffer_text(&lines->text) + lines->searched;
    size_t left = lines->text.size - lines->searched;
    if (!lines->ends_at_cr)
        return memchr(at, '\n', left);
    for (; left > 0; at++, left--)
        if (*at == '\n' || *at == '\r')
            return at;
    return NULL;
}

bool lines_next(struct lines *lines, struct span *line)
{
    const char *text = buffer_text(&lines->text);
    if (lines->after_cr && lines->taken < lines->text.size) {
        lines->taken += text[lines->taken] == '\n';
        lines->searched = lines->taken;
        lines->after_cr = false;
    }
    const char *end = find_end(lines);
    if (!end) {
        forget_taken(lines);
        return false;
    }
    *line = (struct span){text + lines->taken, (size_t)(end - text) - lines->taken};
    line->size -= line->size > 0 && end[-1] == '\r';
    lines->after_cr = *end == '\r';
    lines->taken = lines->searched = (size_t)(end - text) + 1;
    return true;
}
