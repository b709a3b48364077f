/* Drives the fuzz targets without libFuzzer: each seed as it is, and then with seeded mutations. */
#include "tests/unit/unit.h"

#include "base/buffer.h"
#include "base/file.h"
#include "tests/fuzz/targets.h"

#include <fcntl.h>

enum { MUTANTS = 300 }; /* for each target */

/* Puts a random byte, a piece of the text or nothing in the place of a few bytes. */
static struct span mutate(struct arena *arena, struct span text, uint64_t *seed)
{
    size_t at = random_below(seed, (uint32_t)text.size + 1);
    size_t from = random_below(seed, (uint32_t)text.size + 1);
    size_t cut = random_below(seed, 4);
    size_t copied = random_below(seed, 9);
    char byte = (char)random_below(seed, 256);
    cut = cut < text.size - at ? cut : text.size - at;

    CLEANUP(buffer_free) struct buffer mutant = {0};
    buffer_append(&mutant, text.data, at);
    if (random_below(seed, 3) == 0)
        buffer_append(&mutant, &byte, 1);
    else if (copied <= text.size - from)
        buffer_append(&mutant, text.data + from, copied);
    buffer_append(&mutant, text.data + at + cut, text.size - at - cut);
    return (struct span){arena_copy(arena, mutant.data, mutant.size), mutant.size};
}

static void run_on_seeds_and_mutants(void **state)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const struct fuzz_target *target = *state;
    const char *folder = path_join(&arena, SEEDS, target->name);
    struct strings names = {0};
    struct error error;
    assert_int_equal(file_list(&arena, AT_FDCWD, folder, MUTANTS, &names, &error), 0);
    assert_true(names.count > 0);
    uint64_t seed = 1;
    FOR_EACH (name, names) {
        struct span text;
        const char *path = path_join(&arena, folder, *name);
        assert_int_equal(file_read(&arena, AT_FDCWD, path, MIB, &text, &error), 0);
        fuzz_run(target, text);
        struct span mutant = text;
        for (size_t i = 0; i * names.count < MUTANTS; i++) {
            mutant = mutate(&arena, i % 3 ? mutant : text, &seed);
            fuzz_run(target, mutant);
        }
    }
}

int main(void)
{
    CLEANUP(arena_free) struct arena arena = {0};
    ARRAY_OF(struct CMUnitTest) tests = {0};
    for (const struct fuzz_target *target = fuzz_targets; target->name; target++)
        APPEND(&arena, tests,
               {.name = target->name,
                .test_func = run_on_seeds_and_mutants,
                .initial_state = (void *)target});
    return _cmocka_run_group_tests("fuzz targets", tests.items, tests.count, NULL, NULL);
}
