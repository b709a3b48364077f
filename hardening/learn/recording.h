/* `harden learn --seccomp`: records the system calls of a workload while it is verified, and writes
 * a profile for them if the workload then passes under that. */
#pragma once

#include "hardening/verify/verify.h"

struct recording_request {
    const char *path;      /* of the profile */
    const char *container; /* NULL for the servers and checks of this machine */
    struct verify_options verify;
    void (*say)(const char *text); /* escaped lines, with no final line break */
};

/* Sets `*written` unless the workload fails. */
MUST_CHECK int recording_learn(struct arena *arena, const struct recording_request *request,
                               bool *written, struct error *error);
