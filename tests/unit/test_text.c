#include "tests/unit/unit.h"

#include "base/text.h"

#include <jansson.h>

static void escapes_what_could_steer_a_terminal(void **state)
{
    struct arena *arena = *state;
    assert_string_equal(text_escape(arena, span_of("a\x1b[2J\n")), "a\\x1b[2J\\x0a");
    assert_string_equal(text_escape(arena, span_of("\xc2\x9b")), "\\xc2\\x9b");
    assert_string_equal(text_escape(arena, span_of("\xe2\x80\xae")), "\\xe2\\x80\\xae");
    assert_string_equal(text_escape(arena, span_of("\xc0\xaf\xff")), "\\xc0\\xaf\\xff");
    assert_string_equal(text_escape(arena, span_of("grüße 日本 🙂")), "grüße 日本 🙂");
}

static void any_bytes_escape_to_valid_utf8_once(void **state)
{
    struct arena *arena = *state;
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        char bytes[12];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (char)random_below(&seed, 256);
        const char *escaped = text_escape(arena, (struct span){bytes, sizeof bytes});
        json_auto_t *valid = json_string(escaped);
        assert_non_null(valid);
        assert_string_equal(text_escape(arena, span_of(escaped)), escaped);
    }
}

static void a_path_is_beneath_whole_components_only(void **state)
{
    (void)state;
    assert_string_equal(path_beneath("/etc/ssl", "/etc"), "ssl");
    assert_string_equal(path_beneath("/etc", "/etc"), "");
    assert_string_equal(path_beneath("/etc", "/"), "etc");
    assert_null(path_beneath("/etcetera", "/etc"));
}

static void only_a_leading_tilde_is_a_home(void **state)
{
    static const char *const cases[][2] = {
        {"~/a/../..", "~/.."}, {"/~/..", "/"},  {"/a/~/../../etc", "/etc"},
        {"a/~/../b", "a/b"},   {"./~/..", "."}, {"../a/../..", "../.."},
    };
    FOR_EACH_IN_TABLE (row, cases)
        assert_string_equal(path_normalise(*state, (*row)[0]), (*row)[1]);
}

static void a_number_is_the_whole_text(void **state)
{
    (void)state;
    uint64_t number = 0;
    assert_true(text_to_number("00\n", 10, &number));
    assert_int_equal(number, 0);
    assert_false(text_to_number("-1", 10, &number));
    assert_false(text_to_number("1x", 10, &number));
    assert_false(text_to_number("abc", 10, &number));
    assert_false(text_to_number("99999999999999999999", 10, &number));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(escapes_what_could_steer_a_terminal),
        TEST(any_bytes_escape_to_valid_utf8_once),
        TEST(a_path_is_beneath_whole_components_only),
        TEST(only_a_leading_tilde_is_a_home),
        TEST(a_number_is_the_whole_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
