#include "scanner/hidden_values.h"
#include "tests/unit/unit.h"

/* Few pieces, so that values overlap each other and the mark. One is longer than the trie is deep.
 */
static const char *random_text(struct arena *arena, uint64_t *seed, size_t most)
{
    const char *const pieces[] = {"a", "a",    "b",    "b",   "[",
                                  "]", "\xe9", "den]", "hid", arena_printf(arena, "%0130d", 0)};
    struct strings chosen = {0};
    for (size_t left = 1 + random_below(seed, most); left > 0; left--)
        APPEND(arena, chosen, pieces[random_below(seed, COUNT_OF(pieces))]);
    return text_join(arena, chosen, "");
}

static void masking_equals_replacing_each_value_in_turn(void **state)
{
    struct arena *arena = *state;
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        struct hidden_values values = {0};
        struct strings plain = {0};
        for (int step = 0; step < 12; step++) {
            const char *value = random_text(arena, &seed, 3);
            assert_int_equal(hidden_values_contain(&values, value), strings_contain(plain, value));
            hidden_values_add(arena, &values, value);
            APPEND(arena, plain, value);

            const char *text = random_text(arena, &seed, 12);
            const char *expected = text;
            FOR_EACH (each, plain)
                expected = text_replace(arena, expected, *each, "[hidden]");
            const char *masked = hidden_values_mask(arena, &values, text);
            assert_string_equal(masked, expected);
            assert_int_equal(masked == text, expected == text);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(masking_equals_replacing_each_value_in_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
