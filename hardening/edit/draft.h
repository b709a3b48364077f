/* A file's next content, written beside it and then put in its place in one step. All that takes
 * room on the disk is in the first half. No link is followed. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <sys/stat.h>

#define LARGEST_EDITED_FILE (128 * MIB)

struct draft {
    const char *path; /* absolute, and free of links */
    const char *id;   /* sets the draft's name apart from that of another run's */
    struct span text;

    /* What is there now, whose owner, mode and attributes stay. For a new file `data` is NULL. */
    struct span old;
    mode_t mode; /* these are for a new file; -1 leaves an id as it comes */
    uid_t uid;
    gid_t gid;
};

/* Errors name the file. */

MUST_CHECK int draft_write(const struct draft *draft, struct error *error);

/* Fails, and leaves the file alone, if it is not `old` any more. */
MUST_CHECK int draft_install(const struct draft *draft, struct error *error);

void draft_discard(const char *path, const char *id);

/* Reads a regular file at such a path. If there is none, `text->data` is NULL. */
MUST_CHECK int draft_read_current(struct arena *arena, const char *path, struct span *text,
                                  struct stat *status, struct error *error);

bool spans_equal(struct span a, struct span b);
