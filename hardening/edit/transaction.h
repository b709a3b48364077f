/* Makes edits to several files as one change, which `harden undo` takes back.
 *
 * The undo record is on disk first, then each secret's file, then each new file; the files that
 * were there are replaced last, each in one step. So wherever a kill or a power cut falls, no value
 * is lost and no file names one that is missing. After an error, what was done is taken back. */
#pragma once

#include "hardening/edit/edits.h"

/* Fails if the edits could not be made, as far as that shows without writing. */
MUST_CHECK int transaction_check(struct edits edits, struct error *error);

/* A new file that is there already with the same bytes is no error. `notes` gets sentences for the
 * user. Commits with one `id`, which is from state_new_id(), are undone together. */
MUST_CHECK int transaction_commit(struct arena *arena, struct edits edits, const char *id,
                                  struct strings *notes, struct error *error);
