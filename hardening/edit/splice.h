/* An edit as a list of byte ranges to replace. Every other byte stays as the user had it. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct splice {
    size_t start, end; /* equal for an insertion */
    const char *text;
};

struct splices {
    struct splice *items;
    size_t count;
};

/* By their places in the text. */
void splices_sort(struct splices splices);

/* Sorts them too. Two that overlap are an error. The result ends in a NUL. */
MUST_CHECK int splices_apply(struct arena *arena, struct span text, struct splices splices,
                             struct span *result, struct error *error);

/* Those of `first`, and those of `second` that it lacks. */
struct splices splices_union(struct arena *arena, struct splices first, struct splices second);
