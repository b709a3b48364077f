/* The machine that the containers run on, for an auditor that is itself in a container there and
 * shares only its PID namespace. The machine's files and cgroups are then those of pid 1. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>

/* Whether pid 1 has another root than the auditor, and may be looked into. */
bool machine_is_apart(void);

/* Where the auditor finds the machine's file `path`. No link on the way may be absolute. */
const char *machine_path(struct arena *arena, const char *path);

/* The /proc folder of a process that has the machine's mounts and is in no container. */
int machine_open_process(void);

/* /proc/PID/cgroup is relative to the reader's cgroup namespace, and outside of it starts with
 * "/..". This moves the auditor into the machine's, if it has SYS_ADMIN. */
void machine_join_cgroup_namespace(void);
