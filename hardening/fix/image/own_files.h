/* The files of the container that this process is in, as opposed to those mounted into it. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <sys/types.h>

struct own_files {
    uint64_t mount_id; /* of the root */
};

/* Fails unless everything shows that this is a container with a root of its own layers. */
MUST_CHECK int own_files_open(struct own_files *files, struct error *error);

/* Whether `path` leads to a file or folder of the root's mount. */
bool own_files_have(const struct own_files *files, const char *path);

struct privileged_file {
    const char *path;
    mode_t mode;
    bool has_capabilities;
};

struct privileged_files {
    struct privileged_file *items;
    size_t count;
};

/* Those with a setuid or setgid bit, or capabilities. No other mount is entered. */
MUST_CHECK int own_files_find_privileged(struct arena *arena, const struct own_files *files,
                                         struct privileged_files *found, struct error *error);

/* Takes all three away. */
MUST_CHECK int own_files_disarm(const struct own_files *files, const char *path,
                                struct error *error);
