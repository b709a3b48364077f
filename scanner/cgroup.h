/* What /proc/PID/cgroup says: engines name a container's cgroup by its id. */
#pragma once

#include "base/text.h"

/* 64 hexadecimal digits. */
bool is_container_id(const char *text);

/* Whether the process at `process_fd` is in that container's cgroup, or below it. */
bool cgroup_of_container(struct arena *arena, int process_fd, const char *id);

/* The innermost container id in its cgroups, or NULL. */
const char *cgroup_container_id(struct arena *arena, int process_fd);

/* Its cgroup in the version 1 hierarchy with `controller`, or for "" in version 2; or NULL. */
const char *cgroup_path(struct arena *arena, int process_fd, const char *controller);
