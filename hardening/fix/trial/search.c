#include "hardening/fix/trial/search.h"

enum { MOST_PAIRS = 10 };

struct outcome {
    const char *choice; /* a letter for each candidate */
    struct regressions broken;
};

struct search {
    struct arena *arena;
    struct candidates candidates;
    repair_test *test;
    void *context;
    ARRAY_OF(struct outcome) outcomes;
};

struct group {
    struct candidate **items;
    size_t count;
};

/* No choice is tried twice. */
static int test_choice(struct search *search, struct regressions *broken, struct error *error)
{
    char *choice = arena_alloc(search->arena, search->candidates.count + 1);
    for (size_t i = 0; i < search->candidates.count; i++)
        choice[i] = search->candidates.items[i].repair->chosen ? 'y' : 'n';
    FOR_EACH (outcome, search->outcomes) {
        if (text_equal(outcome->choice, choice)) {
            *broken = outcome->broken;
            return 0;
        }
    }
    *broken = (struct regressions){0};
    if (search->test(search->context, broken, error) < 0)
        return -1;
    APPEND(search->arena, search->outcomes, {choice, *broken});
    return 0;
}

/* Adds the whole group to the choice and returns 1, or leaves the choice as it is and returns 0. */
static int try_adding(struct search *search, struct group group, struct error *error)
{
    struct regressions broken;
    FOR_EACH (member, group)
        (*member)->repair->chosen = true;
    if (test_choice(search, &broken, error) < 0)
        return -1;
    FOR_EACH (member, group) {
        (*member)->repair->chosen = broken.count == 0;
        if (broken.count == 0 || group.count == 1)
            (*member)->broken = broken;
    }
    return broken.count == 0;
}

/* The harmless ones stand first, and are split from the others before any halving. */
static size_t split_point(struct group group)
{
    size_t harmless = 0;
    while (harmless < group.count && !group.items[harmless]->repair->risk)
        harmless++;
    return harmless > 0 && harmless < group.count ? harmless : group.count / 2;
}

// NOLINTNEXTLINE(misc-no-recursion): each level halves the group
static int add_what_works(struct search *search, struct group group, struct error *error)
{
    int added = try_adding(search, group, error);
    if (added != 0 || group.count == 1)
        return added;
    size_t first = split_point(group);
    if (add_what_works(search, (struct group){group.items, first}, error) < 0)
        return -1;
    return add_what_works(search, (struct group){group.items + first, group.count - first}, error);
}

/* One may have failed for lack of another that came after it. */
static int add_one_more(struct search *search, struct error *error)
{
    FOR_EACH (candidate, search->candidates) {
        int added = candidate->repair->chosen
                        ? 0
                        : try_adding(search, (struct group){&candidate, 1}, error);
        if (added != 0)
            return added;
    }
    return 0;
}

static bool break_the_same(const struct candidate *one, const struct candidate *other)
{
    FOR_EACH (first, one->broken)
        FOR_EACH (second, other->broken)
            if (text_equal(first->name, second->name))
                return true;
    return false;
}

/* Two that each break a server may be the halves of one change to it. */
static int add_a_pair(struct search *search, struct error *error)
{
    size_t tried = 0;
    FOR_EACH (one, search->candidates) {
        for (struct candidate *other = search->candidates.items; other < one; other++) {
            if (!break_the_same(one, other) || tried++ >= MOST_PAIRS)
                continue;
            struct candidate *pair[] = {other, one};
            int added = try_adding(search, (struct group){pair, COUNT_OF(pair)}, error);
            if (added != 0)
                return added;
        }
    }
    return 0;
}

static struct group harmless_first(struct arena *arena, struct candidates candidates)
{
    struct group group = {0};
    FOR_EACH (candidate, candidates)
        if (!candidate->repair->risk)
            APPEND(arena, group, candidate);
    FOR_EACH (candidate, candidates)
        if (candidate->repair->risk)
            APPEND(arena, group, candidate);
    return group;
}

static void choose_none(struct candidates candidates)
{
    FOR_EACH (candidate, candidates) {
        candidate->repair->chosen = false;
        candidate->broken = (struct regressions){0};
    }
}

int search_repairs(struct arena *arena, struct candidates candidates, repair_test *test,
                   void *context, struct error *error)
{
    if (candidates.count == 0)
        return 0;
    struct search search = {arena, candidates, test, context, {0}};
    choose_none(candidates);
    int added = add_what_works(&search, harmless_first(arena, candidates), error) < 0 ? -1 : 1;
    while (added > 0) {
        added = add_one_more(&search, error);
        if (added == 0)
            added = add_a_pair(&search, error);
    }
    if (added < 0)
        choose_none(candidates);
    return added;
}
