/* What the fixes of an image and of a build in progress have in common. */
#pragma once

#include "hardening/fix/fix.h"

/* A blank one, which nobody sees, if no rule of this audit has that remedy. */
struct repair *repair_for(struct arena *arena, struct repairs *repairs, const char *remedy);

/* The files that its failures are in. */
struct strings repair_failing_paths(struct arena *arena, const struct repair *repair);

/* `unusual` are the programs that no distribution gives those privileges to. */
void answer_setuid(struct arena *arena, struct repair *repair, size_t count,
                   struct strings unusual);

void answer_sudo(struct repair *repair);

/* Whether an edit of sudo, and not of setuid programs at large, takes this one's bit off. */
bool is_sudo(const char *path);

#define RISK_OF_WRAPPING "A wrapped server gets no file or host that harden.yaml does not grant"
