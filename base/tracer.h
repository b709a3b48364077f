/* Follows a process and all that it starts with ptrace, and reports each system call.
 * It takes no capability, so it works in a default Docker container. It changes no call. */
#pragma once

#include "base/text.h"

#include <linux/seccomp.h>
#include <sys/types.h>

struct traced_call {
    pid_t task;               /* which stands still while the observer runs */
    struct seccomp_data made; /* as a filter sees it */
    int failure;              /* an errno value, or 0 */
};

typedef void call_observer(void *context, const struct traced_call *call);

struct tracing {
    call_observer *entered; /* or NULL */
    call_observer *returned;
    void *context;
    const char *let_go; /* a task that becomes the program of this name is left alone; or NULL */
};

/* Forks, and returns 0 in the child. The calling process becomes its tracer, holds no descriptor,
 * and exits with the child's status once no task is left. If the child cannot be traced it runs all
 * the same, and gets an errno value from here. */
int tracer_fork(const struct tracing *tracing);

/* The other way round, so that the caller keeps its pid: a child that wait(2) overlooks becomes its
 * tracer. Returns 0 or an errno value. */
int tracer_attach(const struct tracing *tracing);

MUST_CHECK bool tracer_read(pid_t task, uint64_t address, void *bytes, size_t size);

/* NULL if it cannot be read, or is longer than a path can be. */
const char *tracer_read_text(struct arena *arena, pid_t task, uint64_t address);
