/* Work in a child process, under a deadline: whatever hangs or crashes there costs one answer.
 * Parent and child exchange messages, each a run of bytes or an error, over a socket. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <sys/types.h>

struct child {
    pid_t pid; /* 0 when none runs */
    int socket;
};

/* The child runs `body` and exits. It is killed if the parent dies. */
MUST_CHECK int child_start(struct child *child, void (*body)(int socket, void *context),
                           void *context, struct error *error);

/* Kills the child and goes on while it dies, which takes a millisecond. child_stop must follow. */
void child_dismiss(struct child *child);

/* Kills the child and waits for its end. Does nothing if none runs. */
void child_stop(struct child *child);

/* In a child that must clean up after its parent: gets out of reach of what ends that, which is its
 * death, its terminal, its process group and its name. */
void child_step_aside(const char *name);

/* Before a program is run, which would inherit the signals that are ignored or blocked. */
void child_reset_signals(void);

/* In the child: sends `answer`, or `failure` if that is not NULL. If nobody listens, the first ends
 * the child and the second returns false. */
void child_answer(int socket, struct span answer, const struct error *failure);
MUST_CHECK bool child_try_answer(int socket, struct span answer, const struct error *failure);

/* Waits for one answer. A child that died, ran late or said too much is stopped. */
MUST_CHECK int child_receive(struct child *child, struct arena *arena, int timeout_ms, size_t limit,
                             struct span *answer, struct error *error);

/* Milliseconds on a clock that only goes forward. */
int64_t monotonic_ms(void);
