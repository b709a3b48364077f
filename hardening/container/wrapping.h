/* `harden wrap` for the configs in a running container. They are read and written by commands in
 * there, with the rights of the agent's user, and parsed in a confined child. */
#pragma once

#include "formats/launcher_note.h"
#include "hardening/container/journal.h"

/* Finds which of `configs` have servers to wrap, and a launcher, and changes nothing. `notes` gets
 * a line for each config that is left alone. */
MUST_CHECK int wrapping_plan(struct arena *arena, const struct container *container,
                             const char *user, struct strings configs, struct wrapping *wrapping,
                             struct strings *notes, struct error *error);

/* `launcher` is this machine's harden-run. */
MUST_CHECK int wrapping_apply(struct arena *arena, const struct container *container,
                              const struct wrapping *wrapping, const char *launcher,
                              struct error *error);

/* Takes back the latest change, which is a wrapping, and leaves it in the journal. */
MUST_CHECK int wrapping_take_back(const struct journal *journal, struct error *error);
