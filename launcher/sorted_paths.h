/* Binary searches among clean, absolute paths in the order of strings_sort(). */
#pragma once

#include "base/text.h"

/* The longest of `paths` that `path` is, or is beneath; or NULL. */
const char *sorted_paths_above(struct strings paths, const char *path);

/* The first of `paths` that is strictly beneath `folder`, which is clean too; or NULL. */
const char *sorted_paths_beneath(struct strings paths, const char *folder);
