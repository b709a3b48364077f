/* --all: scans each of the host's containers in a process of its own, as many at a time as there
 * are cores, and passes on what they find. One that hangs or crashes costs its own result. */
#pragma once

#include "scanner/target.h"

MUST_CHECK int scan_fleet(const struct target *target, int socket, struct error *error);
