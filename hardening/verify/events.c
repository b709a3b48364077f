#include "hardening/verify/events.h"

#include "formats/encoding.h"

#include <string.h>

/* The value, if `line` is that field. */
static bool is_field(struct span line, const char *name, struct span *value)
{
    size_t at = strlen(name);
    if (line.size < at || memcmp(line.data, name, at) != 0 ||
        (line.size > at && line.data[at] != ':'))
        return false;
    at += at < line.size;
    at += at < line.size && line.data[at] == ' ';
    *value = (struct span){line.data + at, line.size - at};
    return true;
}

static void replace(struct buffer *buffer, struct span value)
{
    buffer_free(buffer);
    buffer_append(buffer, value.data, value.size);
}

static void read_field(struct events *events, struct span line)
{
    struct span value;
    if (is_field(line, "data", &value)) {
        buffer_append_text(&events->data, events->has_data ? "\n" : "");
        buffer_append(&events->data, value.data, value.size);
        events->has_data = true;
    } else if (is_field(line, "event", &value)) {
        replace(&events->type, value);
    } else if (is_field(line, "id", &value) && !memchr(value.data, '\0', value.size)) {
        replace(&events->last_id, value);
    } else if (is_field(line, "retry", &value)) {
        CLEANUP(buffer_free) struct buffer number = {0};
        replace(&number, value);
        uint64_t milliseconds = 0;
        if (text_to_number(number.data, 10, &milliseconds))
            events->retry_ms = milliseconds;
    }
}

void events_restart(struct events *events)
{
    buffer_free(&events->type);
    buffer_free(&events->data);
    events->has_data = events->returned = false;
}

bool events_next(struct events *events, struct lines *lines)
{
    if (events->returned)
        events_restart(events);
    lines->ends_at_cr = true;
    for (struct span line; !events->returned && lines_next(lines, &line);) {
        size_t mark = encoding_mark_size(line);
        line = (struct span){line.data + mark, line.size - mark};
        if (line.size > 0)
            read_field(events, line);
        else if (events->has_data)
            events->returned = true;
        else
            events_restart(events);
    }
    return events->returned;
}

void events_free(struct events *events)
{
    events_restart(events);
    buffer_free(&events->last_id);
}
