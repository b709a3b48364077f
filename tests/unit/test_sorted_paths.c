#include "launcher/sorted_paths.h"
#include "tests/unit/unit.h"

/* The names differ in bytes that sort before and after a slash. */
static const char *random_path(struct arena *arena, uint64_t *seed)
{
    static const char *const names[] = {"a", "a.b", "a0", "a\xe9", ".a"};
    const char *path = "/";
    for (size_t depth = random_below(seed, 4); depth > 0; depth--)
        path = path_join(arena, path, names[random_below(seed, COUNT_OF(names))]);
    return path;
}

static void the_searches_agree_with_a_look_at_each_path(void **state)
{
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        struct strings paths = {0};
        for (size_t left = random_below(&seed, 20); left > 0; left--)
            APPEND(*state, paths, random_path(*state, &seed));
        strings_sort(paths);

        const char *asked = random_path(*state, &seed);
        const char *above = NULL;
        const char *beneath = NULL;
        FOR_EACH (path, paths) {
            if (path_beneath(asked, *path))
                above = *path;
            else if (!beneath && path_beneath(*path, asked))
                beneath = *path;
        }
        assert_string_equal(span_of(sorted_paths_above(paths, asked)).data, span_of(above).data);
        assert_ptr_equal(sorted_paths_beneath(paths, asked), beneath);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_searches_agree_with_a_look_at_each_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
