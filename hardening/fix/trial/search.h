/* Finds as many repairs as work together, in few tries, since each try is a build and a start. */
#pragma once

#include "hardening/fix/repair.h"
#include "hardening/verify/verify.h"

/* Sets `*broken` to what worked in the original and fails with the repairs that are now chosen. */
typedef int repair_test(void *context, struct regressions *broken, struct error *error);

struct candidate {
    struct repair *repair;
    struct regressions broken; /* afterwards: by this one, beside those that stay chosen */
};

struct candidates {
    struct candidate *items;
    size_t count;
};

/* Leaves `chosen` set on just those that passed a test together. That takes one test if all do.
 * The empty choice is taken to pass. After an error none is chosen. */
MUST_CHECK int search_repairs(struct arena *arena, struct candidates candidates, repair_test *test,
                              void *context, struct error *error);
