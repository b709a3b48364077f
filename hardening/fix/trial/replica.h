/* A private stand-in for this machine's files, in which /a/b is ROOT/a/b. It is made of links to
 * the real files, so that every relative path holds, but for what is edited or copied into it.
 * Paths are the real ones: absolute, and free of links. */
#pragma once

#include "hardening/edit/edits.h"

struct replica {
    struct arena *arena;
    const char *root;
    size_t files, bytes; /* copied so far */
};

const char *replica_path(const struct replica *replica, const char *path);

/* The real path for any that this machine or the replica knows it by. It need not exist. */
const char *replica_origin(const struct replica *replica, const char *path);

/* Makes `folder` and those above it folders of the replica's own, full of links. */
MUST_CHECK int replica_open(struct replica *replica, const char *folder, struct error *error);

MUST_CHECK int replica_apply(struct replica *replica, struct edits edits, struct error *error);

/* Copies all that is at `path` and was not edited, but for sockets, pipes and devices. With
 * `same_owners` it is an error if this user cannot give a copy the owner of its original. */
MUST_CHECK int replica_copy(struct replica *replica, const char *path, bool same_owners,
                            struct error *error);

/* Follows no link. A folder that is not there is no error. */
MUST_CHECK int folder_remove(const char *path, struct error *error);
