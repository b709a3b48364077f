/* Seccomp allowlists in the engines' form, for x86-64 and arm64. Docker, Podman and
 * `harden-run --entrypoint --seccomp` all take them. */
#pragma once

#include "base/text.h"

#include <jansson.h>

/* What the profile for bubblewrap allows and Docker's default does not. */
#define BUBBLEWRAP_ADDITIONS "clone with new namespaces, mount, umount2 and pivot_root"

/* For any ordinary workload: Docker's default, less io_uring, tracing and all that a capability
 * but SYS_CHROOT opens. Debuggers, 32-bit programs and bubblewrap do not work under it; harden-run
 * does, with Landlock. */
json_t *general_seccomp_profile(struct arena *arena);

/* The same as the content of a file. It is the same on every machine. */
const char *general_seccomp_text(struct arena *arena);

/* For a container in which bubblewrap is to work. */
json_t *bubblewrap_seccomp_profile(struct arena *arena);

/* As the content of a file. */
const char *seccomp_text(struct arena *arena, const json_t *profile);
