/* Where a path is on this machine: past its links, in the home, in a repository. */
#pragma once

#include "base/memory.h"

/* `path`, or the nearest folder above it that exists, free of links. */
const char *path_existing_part(struct arena *arena, const char *path);

/* Absolute and free of links, as far as it exists. */
const char *path_resolved(struct arena *arena, const char *path);

/* The rest of a path that is beneath $HOME, or NULL. */
const char *path_in_home(const char *path);

/* "~/REST" for such a path; any other stays. */
const char *path_with_tilde(struct arena *arena, const char *path);

/* The top of the repository that an absolute `path` is in, or NULL. */
const char *path_repository(struct arena *arena, const char *path);
