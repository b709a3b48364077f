/* The user's own folder for undo records and moved secrets. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#define STATE_CHOOSE_ANOTHER "set XDG_STATE_HOME to another place, also for 'harden undo'"

/* It need not exist yet. */
const char *state_folder(struct arena *arena, struct error *error);

/* For the values that leave the files in `project`, a folder. It need not exist yet. */
const char *state_secrets_folder(struct arena *arena, const char *project, struct error *error);

/* Makes `path` and what is missing above it, for this user alone. */
MUST_CHECK int state_make_folders(const char *path, struct error *error);

/* Fails if `folder`, which need not exist, is in a repository or another user could replace it. */
MUST_CHECK int state_check_private(const char *folder, struct error *error);

/* Returns a descriptor that holds the lock. It waits a while for another holder to finish. */
MUST_CHECK int state_lock(const char *path, struct error *error);

/* Replaces a file that only this user may read, so that it outlasts a power cut. The caller holds
 * a lock for it. */
MUST_CHECK int state_save(const char *path, struct span content, struct error *error);

/* A random one, for a change and all that it creates. */
const char *state_new_id(struct arena *arena);

/* SHA-256, in hexadecimal. */
const char *state_digest(struct arena *arena, struct span bytes);

/* These two set errno. Some file systems cannot sync a folder, which is no failure. */
MUST_CHECK int lock_within_a_minute(int fd);
MUST_CHECK int folder_sync(int fd);
