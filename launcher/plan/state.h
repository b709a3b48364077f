/* The folder in which harden-run keeps each server's home and temporary folder, and the audit log.
 * It is the user's alone. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Every place where that folder may be, the best first. */
struct strings state_places(struct arena *arena);

/* Where `mcpaudit --fix` keeps the secrets that it has moved, and the old files that had them. */
struct strings state_places_of_fixes(struct arena *arena);

/* Makes it if need be, in the first place that will do. The path is free of links. */
const char *state_folder(struct arena *arena, struct error *error);

/* The same name and `identity` give the same home on every start. */
const char *state_home(struct arena *arena, const char *state, const char *name,
                       struct strings identity, struct error *error);

/* The path of a file in which to remember something. */
const char *state_memo(struct arena *arena, const char *state, const char *name,
                       struct strings identity);

/* A new one each time. */
const char *state_temporary(struct arena *arena, const char *state, struct error *error);
