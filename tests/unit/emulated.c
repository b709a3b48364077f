/* Linked into the unit tests that ci/cross runs. It stands before cmocka's runner and turns each
 * test that $EMULATED_SKIPS names, between white space, into a skip. */
#include "tests/unit/unit.h"

#include <stdbool.h>
#include <string.h>

typedef int runner(const char *group, const struct CMUnitTest *tests, size_t count,
                   CMFixtureFunction setup, CMFixtureFunction teardown);
runner run_in_cmocka __asm__("__real__cmocka_run_group_tests");
runner run_with_skips __asm__("__wrap__cmocka_run_group_tests");

static void skipped(void **state)
{
    (void)state;
    skip();
}

static bool is_listed(const char *name)
{
    const char *list = getenv("EMULATED_SKIPS");
    for (size_t length; list && *list; list += length + strspn(list + length, " \n")) {
        length = strcspn(list, " \n");
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
    }
    return false;
}

int run_with_skips(const char *group, const struct CMUnitTest *tests, size_t count,
                   CMFixtureFunction setup, CMFixtureFunction teardown)
{
    struct CMUnitTest *chosen = must_have(calloc(count, sizeof *chosen));
    for (size_t i = 0; i < count; i++)
        chosen[i] = is_listed(tests[i].name)
                        ? (struct CMUnitTest){.name = tests[i].name, .test_func = skipped}
                        : tests[i];
    int failures = run_in_cmocka(group, chosen, count, setup, teardown);
    free(chosen);
    return failures;
}
