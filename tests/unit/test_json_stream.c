/* The streaming reader, held against jansson's own. */
#include "base/file.h"
#include "formats/json_stream.h"
#include "tests/unit/unit.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SAMPLE                                                                                     \
    "{\"a\": \"]}\\\\\", \"list\": [1, \"\\\",\", {\"b\": [[], {}]}, null],\r\n \"z\": "           \
    "{\"list\": [2]}}"

static int collect(json_t *item, void *list, struct error *error)
{
    (void)error;
    return json_array_append(list, item);
}

/* NULL unless it is exactly one object. */
static json_t *read_whole(struct json_stream *stream)
{
    struct error error;
    json_auto_t *rest = json_object();
    json_auto_t *list = json_array();
    if (json_stream_next(stream, "list", collect, list, rest, &error) != 1 ||
        !json_stream_has_ended(stream))
        return NULL;
    json_array_extend(json_object_get(rest, "list"), list);
    return json_incref(rest);
}

static void it_takes_what_jansson_takes_whichever_byte_is_changed(void **state)
{
    for (size_t at = 0; at < strlen(SAMPLE); at++)
        for (const char *byte = "{}[],:\"\\ 1x"; *byte; byte++) {
            char *text = arena_strdup(*state, SAMPLE);
            text[at] = *byte;
            CLEANUP(json_stream_close)
            struct json_stream stream = {.fd = -1, .unread = span_of(text)};
            json_auto_t *streamed = read_whole(&stream);
            json_auto_t *expected = json_loads(text, 0, NULL);
            if (expected ? !json_equal(streamed, expected) : streamed != NULL)
                fail_msg("%s", text);
        }
}

static void a_read_may_end_at_any_byte(void **state)
{
    json_auto_t *expected = json_loads(SAMPLE, 0, NULL);
    for (size_t at = 0; at < strlen(SAMPLE); at++) {
        struct error error;
        AUTO_CLOSE int fd = memfd_create("sample", 0);
        const char *text = arena_printf(*state, "%*s%s", (int)(64 * KIB - at), "", SAMPLE);
        assert_int_equal(file_write_fd(fd, span_of(text), &error), 0);
        lseek(fd, 0, SEEK_SET);
        CLEANUP(json_stream_close) struct json_stream stream = {.fd = fd};
        json_auto_t *streamed = read_whole(&stream);
        assert_true(json_equal(streamed, expected));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(it_takes_what_jansson_takes_whichever_byte_is_changed),
        TEST(a_read_may_end_at_any_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
