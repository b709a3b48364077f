/* Disposable copies of a running container. A copy has the same files, with copies in place of the
 * volumes and folders that the original can write. It has the same networks, but no alias, fixed
 * address or published port, and shares no namespace with another container but its network. */
#pragma once

#include "hardening/container/journal.h"
#include "hardening/container/trial.h"
#include "hardening/plan/plan.h"

struct copier {
    struct journal *journal; /* whose latest change the copies belong to */
    const struct container *original;
    const char *image; /* NULL for the original's own */
    size_t starts;
};

/* For `plan`, and any that asks for less. */
MUST_CHECK int copier_prepare(struct copier *copier, const struct plan *plan, struct error *error);

/* Makes a copy under `plan`, puts it on trial and removes it. */
MUST_CHECK int copier_try(struct copier *copier, const struct plan *plan,
                          const struct baseline *baseline, struct container_trial *trial,
                          struct error *error);

/* A last change to the request that creates a copy. */
struct adjustment {
    void (*apply)(void *context, json_t *body); /* or NULL */
    void *context;
};

MUST_CHECK int copier_try_adjusted(struct copier *copier, const struct plan *plan,
                                   struct adjustment adjustment, const struct baseline *baseline,
                                   struct container_trial *trial, struct error *error);
