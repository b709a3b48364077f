/* Where a path leads, if its links may be followed for a write. Whoever made a project chose its
 * links, so each must stay in the repository, or else the folder, that it is in. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Absolute and free of links. The end of `path` need not exist. */
const char *links_resolve(struct arena *arena, const char *path, struct error *error);

/* Opens such a folder, and follows no link that has appeared on the way since. */
MUST_CHECK int links_open_folder(const char *folder, struct error *error);
