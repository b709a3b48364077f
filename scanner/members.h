/* Which processes belong to a container, and which only share its PID namespace. */
#pragma once

#include "scanner/scan.h"

/* Fills scan->processes, outsiders, first and main, starting from one process inside. */
MUST_CHECK int members_find(struct scan *scan, const struct process *anchor, struct error *error);

/* Whether the process that an engine names is that container's on this machine: by its cgroup, or,
 * since a rootless container may have none, by a file that the engine made for it and mounted. */
bool process_is_of_container(int process_fd, const char *id);

/* Whether two processes, given by their /proc directories, are in one mount namespace. */
bool same_mounts(int a_fd, int b_fd);
