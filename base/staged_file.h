/* A file that is written under a temporary name, and then takes another's place in one step. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

struct staged_file {
    int fd;
    const char *path, *temporary;
};

#define STAGED_FILE_INIT ((struct staged_file){.fd = -1})

/* It is never open to more users than the file that it is to replace. */
MUST_CHECK int staged_file_open(struct arena *arena, const char *path, struct staged_file *file,
                                struct error *error);

/* It gets the permissions of the file that it replaces. */
MUST_CHECK int staged_file_commit(struct staged_file *file, struct error *error);

/* Removes one that was not committed. */
void staged_file_close(struct staged_file *file);
