/* The last steps before a server's exec, the same under every back end. */
#pragma once

#include "launcher/calls.h"
#include "launcher/egress/egress.h"

/* Enters its directory, drops every capability, sets no_new_privs, confines its egress, loads the
 * system call filter, sets its limits, unblocks signals and becomes the server. Returns only with
 * an error. If the exec itself fails, it says why and exits with status 126 or 127. */
MUST_CHECK int seal_and_run(struct arena *arena, const struct sandbox *sandbox,
                            enum egress_mode mode, int egress_socket, struct error *error);

/* The same, for a back end that needs `more` calls refused. */
MUST_CHECK int seal_further_and_run(struct arena *arena, const struct sandbox *sandbox,
                                    enum egress_mode mode, int egress_socket,
                                    struct call_rules more, struct error *error);
