/* The search for repairs that work together, against made-up services. */
#include "hardening/fix/trial/search.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { REPAIRS = 8 };

struct service {
    bool (*breaks)(unsigned choice);
    struct repair repairs[REPAIRS];
    struct candidate candidates[REPAIRS];
    size_t starts;
    bool passed[1 << REPAIRS];
};

static unsigned choice_of(const struct service *service)
{
    unsigned choice = 0;
    for (unsigned i = 0; i < REPAIRS; i++)
        choice |= (unsigned)service->repairs[i].chosen << i;
    return choice;
}

static int start(void *context, struct regressions *broken, struct error *error)
{
    static struct regression server = {"the server", "it ended"};
    struct service *service = context;
    if (!service->breaks)
        return error_set(error, "the engine is gone");
    service->starts++;
    service->passed[choice_of(service)] = !service->breaks(choice_of(service));
    *broken = (struct regressions){&server, !service->passed[choice_of(service)]};
    return 0;
}

/* Whatever it chooses has passed as a whole, and each of the others has a check to its name. */
static unsigned search(struct service *service)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct error error;
    for (size_t i = 0; i < REPAIRS; i++)
        service->candidates[i].repair = &service->repairs[i];
    int result = search_repairs(&arena, (struct candidates){service->candidates, REPAIRS}, start,
                                service, &error);
    assert_int_equal(result, service->breaks ? 0 : -1);
    assert_true(choice_of(service) == 0 || service->passed[choice_of(service)]);
    for (size_t i = 0; result == 0 && i < REPAIRS; i++)
        assert_int_equal(service->candidates[i].broken.count, !service->repairs[i].chosen);
    return choice_of(service);
}

static bool never(unsigned choice)
{
    return choice >> REPAIRS;
}

static bool with_the_third(unsigned choice)
{
    return choice & 0x04;
}

static bool with_the_first_without_the_last(unsigned choice)
{
    return with_the_third(choice) || (choice & 0x81) == 0x01;
}

static bool with_half_of_a_pair(unsigned choice)
{
    return with_the_third(choice) || (choice & 0x42) == 0x02 || (choice & 0x42) == 0x40;
}

static void one_start_is_enough_when_all_work(void **state)
{
    (void)state;
    struct service service = {.breaks = never};
    assert_int_equal(search(&service), 0xff);
    assert_int_equal(service.starts, 1);
}

static void one_bad_repair_is_found_in_fewer_starts_than_there_are_repairs(void **state)
{
    (void)state;
    struct service service = {.breaks = with_the_third};
    assert_int_equal(search(&service), 0xfb);
    assert_true(service.starts < REPAIRS);
}

static void repairs_that_need_each_other_are_kept(void **state)
{
    (void)state;
    assert_int_equal(search(&(struct service){.breaks = with_the_first_without_the_last}), 0xfb);
    assert_int_equal(search(&(struct service){.breaks = with_half_of_a_pair}), 0xfb);
}

static void nothing_is_chosen_after_an_error(void **state)
{
    (void)state;
    assert_int_equal(search(&(struct service){.breaks = NULL}), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_start_is_enough_when_all_work),
        cmocka_unit_test(one_bad_repair_is_found_in_fewer_starts_than_there_are_repairs),
        cmocka_unit_test(repairs_that_need_each_other_are_kept),
        cmocka_unit_test(nothing_is_chosen_after_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
