/* A GET from an engine's Unix socket. That is all that an audit of a container asks, and it takes a
 * tenth of the time that libcurl needs to load. */
#pragma once

#include "base/buffer.h"
#include "engine/endpoint.h"

struct local_answer {
    size_t limit; /* on all that is received; the caller sets it */
    long status;
    struct buffer body;
};

void local_answer_free(struct local_answer *answer);

MUST_CHECK int engine_get_local(const struct endpoint *endpoint, const char *path, int timeout_ms,
                                struct local_answer *answer, struct error *error);
