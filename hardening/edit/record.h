/* The undo records of changes to files: one file each, in the state folder. A record has the old
 * bytes of each changed file, and so any secret that they held. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum step_kind { STEP_FOLDER, STEP_CREATE, STEP_CHANGE };

struct step {
    enum step_kind kind;
    const char *path;   /* absolute, and free of links */
    struct span before; /* of a changed file */
    const char *after;  /* a file's state_digest() */
};

struct record {
    const char *path;
    const char *id;              /* of its drafts; the records of one change share it */
    ARRAY_OF(struct step) steps; /* in the order in which they are made */
};

struct records {
    struct arena *arena;
    const char *folder;
    int lock_fd;
    struct strings names; /* the oldest first */
};

/* Where they are kept. It need not exist yet. */
const char *records_folder(struct arena *arena, struct error *error);

/* Takes the lock that all of this user's changes to files share. */
MUST_CHECK int records_open(struct arena *arena, struct records *records, struct error *error);
void records_close(struct records *records);

MUST_CHECK int records_read(const struct records *records, size_t index, struct record *record,
                            struct error *error);

/* Sets the record's path. */
MUST_CHECK int records_add(struct records *records, struct record *record, struct error *error);

/* The files that records other than `except`, which may be NULL, say they created. */
MUST_CHECK int records_created(const struct records *records, const struct record *except,
                               struct strings *paths, struct error *error);

void record_discard_drafts(const struct record *record);
