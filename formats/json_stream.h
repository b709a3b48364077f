/* JSON objects, one after another, of which one member is an array too long to hold in memory. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"

#include <jansson.h>

struct json_stream {
    int fd;             /* or -1, if `unread` is all there is */
    struct span unread; /* starts empty for a descriptor */

    struct arena arena;
    char *chunk;
    struct buffer value;
    size_t line_breaks, taken;
    struct error failure; /* of a read */
};

/* Leaves the descriptor open. */
void json_stream_close(struct json_stream *stream);

typedef int json_item_reader(json_t *item, void *context, struct error *error);

/* 1 after the next object, 0 at the end. Each item of its array `name` goes to `reader`; `rest`
 * gets the other members, and an empty array in place of that one. No error quotes the input. */
MUST_CHECK int json_stream_next(struct json_stream *stream, const char *name,
                                json_item_reader *reader, void *context, json_t *rest,
                                struct error *error);

bool json_stream_has_ended(struct json_stream *stream);
