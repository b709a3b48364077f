/* What a list of edits comes to for each file, given what is on disk now. */
#pragma once

#include "hardening/edit/edits.h"

#include <sys/stat.h>

struct revision {
    struct edit edit; /* all of those for this file, in one */
    const char *path; /* absolute, and free of links */
    struct span now;  /* `data` is NULL if there is no such file */
    struct stat status;
    struct span next;
    mode_t mode; /* for a new file */
};

struct revisions {
    struct revision *items;
    size_t count;
};

/* Secrets come first, then other new files, then changes. It writes nothing, and fails for a file
 * that is not what its edit takes it for. */
MUST_CHECK int revisions_of(struct arena *arena, struct edits edits, struct revisions *revisions,
                            struct error *error);

/* The file is as it should be already. */
bool revision_is_idle(const struct revision *revision);
