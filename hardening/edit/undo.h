/* Takes back a change to files, whether it was finished or cut short. */
#pragma once

#include "hardening/edit/record.h"

/* Takes back the last change that touched `path` or a file beneath it, with all of its files.
 * `done` gets a sentence for each. The error's code is ENOENT if there is no such change. */
MUST_CHECK int undo_files(struct arena *arena, const char *path, struct strings *done,
                          struct error *error);

/* Touches nothing if a file is neither as the change found it nor as it left it. With `leniently`,
 * such a file is passed over instead. */
MUST_CHECK int undo_record(const struct records *records, const struct record *record,
                           bool leniently, struct strings *done, struct error *error);
