/* Landlock has no say over a file's mode, owner or times. So seccomp hands those calls to the
 * supervisor, which finds the file itself and changes it only where the server may write. */
#pragma once

#include "launcher/egress/call.h"
#include "launcher/sandbox.h"

struct metadata_guard {
    const struct sandbox *sandbox;
    struct strings writable; /* free of links */
};

/* Before the server starts: later it could put a link in the place of a granted folder. */
struct metadata_guard metadata_guard_of(struct arena *arena, const struct sandbox *sandbox);

struct call_numbers {
    int *items;
    size_t count;
};

/* The calls for which the server's filter must notify the supervisor. */
struct call_numbers metadata_calls(struct arena *arena);

/* Carries out and answers a request for one of those, and returns false for any other. It acts
 * with the caller's rights, which must be no more than the server's. */
bool metadata_answer(const struct metadata_guard *guard, const struct call *call);
