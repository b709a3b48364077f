/* A project as `compose config` prints it, changed so that it shares nothing with the real one. */
#pragma once

#include "hardening/fix/trial/testbed.h"

/* An error, with the reason, if a service asks for the host or for a container of the user's. */
MUST_CHECK int model_check_contained(struct arena *arena, const json_t *model, struct error *error);

/* The real path of the Dockerfile that `service` is built from, or NULL. */
const char *model_dockerfile(const struct testbed *testbed, const json_t *service);

/* Gives it names, networks, volumes and tags of its own, copies of its files, and no ports. */
MUST_CHECK int model_isolate(struct testbed *testbed, json_t *model, struct error *error);
