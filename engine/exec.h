/* One more process in a running container, with its input and output, as `docker exec -i` gives.
 * The API has no way to signal such a process. */
#pragma once

#include "base/buffer.h"
#include "engine/container.h"
#include "engine/request.h"

#include <sys/types.h>

struct exec_spec {
    struct strings command;
    struct strings variables; /* NAME=value, on top of the container's own */
    const char *user;         /* NULL for the container's own */
    const char *directory;    /* likewise */
    bool takes_input;
    bool terminal;
};

struct exec {
    struct engine_request request;
    char id[65];
    int socket; /* to poll */
    bool terminal;
    bool closed;           /* all output has been received */
    struct buffer pending; /* received, but not yet a whole frame */
};

struct exec_state {
    bool ended;
    int status; /* once it has ended; 128 + N after signal N */
    pid_t pid;  /* on the engine's machine; 0 until it has started */
};

/* Start with {0}. */
MUST_CHECK int exec_start(struct exec *exec, const struct container *container,
                          const struct exec_spec *spec, struct error *error);
/* The same streams of a container's first process, which has no terminal. Not for exec_inspect. */
MUST_CHECK int exec_attach(struct exec *exec, const struct endpoint *engine, const char *container,
                           struct error *error);
void exec_close(struct exec *exec);

/* Sends what can be sent at once, and takes that off `input`; all of it, if nobody listens. */
void exec_send(struct exec *exec, struct span *input);
void exec_close_input(struct exec *exec);

/* Appends what has arrived, without waiting. A terminal has only `output`. Returns 1 if there
 * was news, and 0 if it is time to poll. */
MUST_CHECK int exec_receive(struct exec *exec, struct buffer *output, struct buffer *errors,
                            struct error *error);

MUST_CHECK int exec_inspect(const struct exec *exec, struct exec_state *state, struct error *error);
