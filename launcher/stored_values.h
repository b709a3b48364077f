/* --env-from NAME=FILE: a variable whose value is kept out of the client's config. */
#pragma once

#include "launcher/options.h"

/* Sets each in this process, as the client would have, and adds it to those that are passed on and
 * its file to `stored_files`. An error quotes no value. */
MUST_CHECK int stored_values_load(struct arena *arena, struct launcher_options *options,
                                  struct error *error);
