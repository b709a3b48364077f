/* What harden-run says of its own, and how it exits. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

/* The same as env(1) and `docker run`. */
enum launch_status { STATUS_REFUSED = 125, STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

/* One line on standard error: standard output belongs to the command. */
void status_note(struct arena *arena, const char *text);

/* Prints the error and returns `status`. */
int status_report(struct arena *arena, enum launch_status status, const struct error *error);

/* Takes a child's wait status. Raises the signal that ended it, or returns the status to exit with.
 */
int status_end_likewise(int status);
