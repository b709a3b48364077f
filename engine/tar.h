/* Small tar archives for an engine, held in memory since a file in one may hold a secret. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <sys/types.h>

enum { TAR_BLOCK = 512 };

struct tar_file {
    const char *name;
    struct span content;
    mode_t mode;
};

/* A descriptor to read the archive from. Its files are root's, and as old as the epoch. */
MUST_CHECK int tar_pack(const struct tar_file *files, size_t count, struct error *error);
