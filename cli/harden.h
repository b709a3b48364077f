/* The commands of `harden`. Each takes the arguments after its name, and returns the exit status
 * or, with an error, -1. */
#pragma once

#include "base/arguments.h"

enum { HARDEN_DONE, HARDEN_BROKEN, HARDEN_ERROR };

typedef int harden_command(struct arena *arena, char **arguments, struct error *error);
harden_command harden_verify, harden_container, harden_minimize, harden_undo, harden_undo_container;
harden_command harden_egress;
harden_command harden_wrap, harden_unwrap, harden_learn, harden_doctor, harden_proxy;
