#include "formats/json_stream.h"

#include "base/file.h"
#include "formats/encoding.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define CHUNK_SIZE (64 * KIB)
#define MAX_VALUE_SIZE (64 * MIB) /* of one item, and of all other members together */
#define MAX_UTF16_SIZE (128 * MIB)
enum { END = -1 };

void json_stream_close(struct json_stream *stream)
{
    buffer_free(&stream->value);
    arena_free(&stream->arena);
}

/* UTF-16, as PowerShell writes it, is converted in one piece. */
static void decode_start(struct json_stream *stream)
{
    CLEANUP(buffer_free) struct buffer all = {0};
    unsigned char first = (unsigned char)*stream->unread.data;
    if (first != 0xff && first != 0xfe && !memchr(stream->unread.data, 0, 2)) {
        stream->unread = encoding_to_utf8(&stream->arena, stream->unread);
        return;
    }
    struct span rest = span_of("");
    if (file_read_fd(&stream->arena, stream->fd, MAX_UTF16_SIZE, &rest, &stream->failure) == 0) {
        buffer_append(&all, stream->unread.data, stream->unread.size);
        buffer_append(&all, rest.data, rest.size);
        rest = (struct span){arena_copy(&stream->arena, all.data, all.size), all.size};
    }
    stream->unread =
        *stream->failure.message ? span_of("") : encoding_to_utf8(&stream->arena, rest);
    stream->fd = -1;
}

static int peek(struct json_stream *stream)
{
    while (stream->unread.size == 0 && stream->fd >= 0) {
        bool is_start = !stream->chunk;
        if (is_start)
            stream->chunk = memset(arena_alloc(&stream->arena, CHUNK_SIZE), ' ', CHUNK_SIZE);
        ssize_t size = TEMP_FAILURE_RETRY(read(stream->fd, stream->chunk, CHUNK_SIZE));
        if (size < 0)
            error_errno(&stream->failure, "cannot be read");
        stream->fd = size > 0 ? stream->fd : -1;
        stream->unread = (struct span){stream->chunk, size > 0 ? (size_t)size : 0};
        if (is_start && size > 0)
            decode_start(stream);
    }
    return stream->unread.size > 0 ? (unsigned char)*stream->unread.data : END;
}

static void skip(struct json_stream *stream, size_t size)
{
    stream->line_breaks += text_count_lines((struct span){stream->unread.data, size});
    stream->unread = (struct span){stream->unread.data + size, stream->unread.size - size};
}

static int peek_past_space(struct json_stream *stream)
{
    int next = 0;
    while ((next = peek(stream)) == ' ' || next == '\n' || next == '\r' || next == '\t')
        skip(stream, 1);
    return next;
}

static bool take(struct json_stream *stream, char wanted)
{
    bool found = peek_past_space(stream) == wanted;
    if (found)
        skip(stream, 1);
    return found;
}

static int refuse(const struct json_stream *stream, size_t line_breaks, struct error *error)
{
    if (*stream->failure.message)
        return error_set(error, "%s", stream->failure.message);
    return error_set(error, "line %zu: not valid JSON", line_breaks + 1);
}

struct extent {
    size_t depth;
    bool in_string, escaped, complete;
};

/* How much of `text` belongs to the value. Whether it is valid is for jansson to say. */
static size_t measure(struct extent *extent, struct span text)
{
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (extent->in_string) {
            extent->in_string = extent->escaped || c != '"';
            extent->escaped = !extent->escaped && c == '\\';
        } else if (extent->depth == 0 && (c == ',' || c == ':' || c == '}' || c == ']')) {
            extent->complete = true;
            return i;
        } else {
            extent->in_string = c == '"';
            extent->depth += c == '{' || c == '[';
            extent->depth -= c == '}' || c == ']';
        }
    }
    return text.size;
}

static json_t *take_value(struct json_stream *stream, size_t limit, struct error *error)
{
    size_t line_breaks = stream->line_breaks;
    struct extent extent = {0};
    stream->value.size = 0;
    while (!extent.complete && peek(stream) != END) {
        size_t size = measure(&extent, stream->unread);
        if (stream->value.size + size > limit) {
            error_set(error, "line %zu: more than the limit of 64 MiB in one part",
                      line_breaks + 1);
            return NULL;
        }
        buffer_append(&stream->value, stream->unread.data, size);
        skip(stream, size);
    }
    json_error_t problem;
    json_t *value =
        json_loadb(buffer_text(&stream->value), stream->value.size, JSON_DECODE_ANY, &problem);
    if (!value)
        refuse(stream, line_breaks + (problem.line > 0 ? (size_t)problem.line - 1 : 0), error);
    return value;
}

static int read_items(struct json_stream *stream, json_item_reader *reader, void *context,
                      struct error *error)
{
    if (take(stream, ']'))
        return 0;
    do {
        json_auto_t *item = take_value(stream, MAX_VALUE_SIZE, error);
        if (!item || reader(item, context, error) < 0)
            return -1;
    } while (take(stream, ','));
    return take(stream, ']') ? 0 : refuse(stream, stream->line_breaks, error);
}

static int read_member(struct json_stream *stream, const char *name, json_item_reader *reader,
                       void *context, json_t *rest, struct error *error)
{
    json_auto_t *key = take_value(stream, MAX_VALUE_SIZE - stream->taken, error);
    if (!key)
        return -1;
    stream->taken += stream->value.size;
    if (!json_is_string(key) || !take(stream, ':'))
        return refuse(stream, stream->line_breaks, error);
    if (text_equal(json_string_value(key), name) && take(stream, '[')) {
        json_object_set_new(rest, name, json_array());
        return read_items(stream, reader, context, error);
    }
    json_t *value = take_value(stream, MAX_VALUE_SIZE - stream->taken, error);
    if (!value)
        return -1;
    stream->taken += stream->value.size;
    return json_object_set_new(rest, json_string_value(key), value);
}

bool json_stream_has_ended(struct json_stream *stream)
{
    return peek_past_space(stream) == END && !*stream->failure.message;
}

int json_stream_next(struct json_stream *stream, const char *name, json_item_reader *reader,
                     void *context, json_t *rest, struct error *error)
{
    if (json_stream_has_ended(stream))
        return 0;
    stream->taken = 0;
    if (!take(stream, '{'))
        return refuse(stream, stream->line_breaks, error);
    if (take(stream, '}'))
        return 1;
    do {
        if (read_member(stream, name, reader, context, rest, error) < 0)
            return -1;
    } while (take(stream, ','));
    return take(stream, '}') ? 1 : refuse(stream, stream->line_breaks, error);
}
