/* The files that a wrapped entry names: the launcher, the config and the policy. */
#pragma once

#include "hardening/wrap/wrap.h"

#include <sys/stat.h>

/* As the user gave them. Each may be NULL. */
struct wrap_places {
    const char *launcher, *config, *policy;
    bool has_file; /* the config is one, and not standard input */
};

/* Makes them absolute, and fills in the defaults. */
MUST_CHECK int wrap_places_resolve(struct arena *arena, struct wrap_places places,
                                   struct wrap_request *request, struct error *error);

/* A policy that harden-run would refuse is an error. Sets `*missing` if there is none. */
MUST_CHECK int wrap_policy_check(struct arena *arena, const char *path, bool *missing,
                                 struct error *error);

extern const char wrap_minimal_policy[];

/* One that grants nothing, for the owner of the config. */
MUST_CHECK int wrap_policy_create(const char *path, const struct stat *config, struct error *error);
