/* The commands of `harden`. Each takes the arguments after its name, and returns the exit status
 * or, with an error, -1. */
#pragma once

#include "base/arguments.h"

enum { HARDEN_DONE, HARDEN_BROKEN, HARDEN_ERROR };

typedef int harden_command(struct arena *arena, char **arguments, struct error *error);
harden_command harden_verify, harden_container, harden_minimize, harden_undo;
harden_command harden_egress;
harden_command harden_wrap, harden_unwrap, harden_learn, harden_doctor, harden_proxy;

int harden_undo_container(struct arena *arena, const char *name, struct error *error);

/* A line of progress on standard output, at once. */
void harden_say(const char *text);

/* An error if something that was printed is lost, unless its reader has merely left. */
MUST_CHECK int harden_check_output(struct error *error);
