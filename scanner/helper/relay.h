/* --helper: has a helper container scan the target, and passes on what that says. */
#pragma once

#include "scanner/target.h"

MUST_CHECK int scan_through_helper(const struct target *target, int socket, struct error *error);
