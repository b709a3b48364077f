/* A policy's `limits`, as the kernel's resource limits. */
#pragma once

#include "base/error.h"
#include "launcher/sandbox.h"

/* On the calling process. One that is lower already stays. */
MUST_CHECK int limits_set(const struct resource_limits *limits, struct error *error);

/* Whether a limit on processes would hold a server of this user. SIGCHLD must not be ignored. */
bool limits_bind_processes(struct arena *arena);
