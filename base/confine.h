/* Turns the calling process into one that can only compute: no capabilities, not root, no
 * descriptor but one, and no system call that opens a file or a socket. */
#pragma once

#include "base/error.h"

/* On failure the process is half confined, and must exit without reading any input. */
MUST_CHECK int confine_self(int kept_fd, struct error *error);

/* The same for a process that must follow a file to its neighbours: it keeps its user, and can open
 * files and folders for reading. It still cannot write, run a program or open a socket. */
MUST_CHECK int confine_to_reading(int kept_fd, struct error *error);
