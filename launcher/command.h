/* The program that harden-run becomes: where it is, what loads it, and the exec itself. */
#pragma once

#include "launcher/status.h"

/* The kernel's own limits on scripts. */
enum { SHEBANG_SIZE = 256, MAX_INTERPRETERS = 4 };

/* Searches PATH for a name without a slash. An error's code is ENOENT if there is no such file. */
const char *command_find(struct arena *arena, const char *name, struct error *error);

/* The exit status for an error of command_find(). */
enum launch_status command_failure(const struct error *error);

/* The dynamic loader that the program, or a script's interpreter, asks for. NULL for a static
 * program, and for one that cannot be read. */
const char *command_loader(struct arena *arena, const char *path);

/* Returns only if the kernel refuses. */
enum launch_status command_run(const char *path, char **arguments, struct error *error);
