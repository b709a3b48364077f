/* What a testbed's builds leave in the engine. Docker's classic builder labels only the finished
 * image, so the containers and layers of its steps are known by what the testbed's log names. */
#pragma once

#include "hardening/fix/trial/testbed.h"

/* Whether `output` is the classic builder's. */
bool builds_are_classic(struct span output);

/* Kills the steps of `output` that are running, which fails their builds. */
void builds_fail(const struct testbed *testbed, struct span output);

/* Removes the steps' containers, the layers and the images. */
MUST_CHECK int builds_remove(const struct testbed *testbed, struct error *error);
