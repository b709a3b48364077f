/* What runs the container: gVisor, Kata or the host's own kernel, and from which OCI bundle. */
#pragma once

#include "scanner/scan.h"

/* By the engine's name for it. */
enum runtime runtime_named(const char *name);

/* By the program that the container's first process on the host runs. */
enum runtime runtime_of_process(const struct process *process);

/* From inside. */
enum runtime runtime_around_us(void);

/* The config.json that the container `id` was started from, found through the shim or conmon at
 * `supervisor_fd`; or NULL. */
json_t *bundle_read(struct arena *arena, int supervisor_fd, const char *id);

/* A JSON file of a runtime's or an engine's state, or NULL. */
json_t *state_read(struct root root, const char *folder, const char *name);

/* The processes that stay beside a container, as the kernel cuts their names. */
#define SUPERVISORS "conmon containerd-shim"

/* Whether a container's first process is still the runtime, waiting to run the program. */
bool runtime_is_starting(const struct process *first);
