/* Whether a process could use a file, by owner, mode, ACL and capabilities. It is taken to do all
 * that it may: switch to any id within its reach, and chmod what it owns. */
#pragma once

#include "base/root.h"
#include "scanner/identity.h"

bool identity_can_take_uid(const struct identity *identity, uint32_t uid);
bool identity_can_take_gid(const struct identity *identity, uint32_t gid);

/* Whether `capability` counts for a file with this owner. */
bool identity_overrides(const struct identity *identity, int capability, uint32_t owner);

/* `wanted` is R_OK, W_OK and X_OK as for access(2). Looks at the file alone. */
bool may_use_file(const struct identity *identity, const struct root_path *file, unsigned wanted);

/* The same, and at every directory on the way to it. */
bool may_reach_file(const struct identity *identity, struct root root, const struct root_path *file,
                    unsigned wanted);

/* Where that fails: the file, or the nearest directory that is closed. NULL if it does not. */
const char *obstacle_to_file(struct arena *arena, const struct identity *identity, struct root root,
                             const struct root_path *file, unsigned wanted);

/* What lets it give `path` other content: the file itself, or a directory on the way, in which it
 * can rename what comes next. NULL if nothing does, or the file is not there. */
const char *way_to_rewrite(struct arena *arena, const struct identity *identity, struct root root,
                           const char *path);
