/* The work on one server or one command. Each job has a process of its own, so that it can be
 * plain blocking code under one deadline. */
#pragma once

#include "engine/container.h"
#include "hardening/verify/mask.h"

#include <poll.h>

/* Looks on while a server on this machine is checked. Neither runs in the process that asked. */
struct onlooker {
    void (*before_exec)(void *context); /* in the one that is about to become the server */
    void (*after_end)(void *context, struct span errors);
    void *context;
};

struct verify_job {
    struct arena *arena;
    const struct container *container; /* NULL for this machine */
    const char *user;                  /* in the container; NULL for its own */
    struct mask mask;
    int timeout_ms;
    int64_t deadline; /* by monotonic_ms() */
    int stop_fd;      /* readable once the job must end, as when harden was killed; or -1 */
    const struct onlooker *onlooker; /* or NULL */
    struct strings prefix;           /* goes in front of every command */
};

/* The same job with a short deadline of its own that nothing cuts short, for tidying up. */
struct verify_job job_grace(const struct verify_job *job, int milliseconds);

/* The milliseconds that are left, or an error if the job must end. */
MUST_CHECK int job_time_left(const struct verify_job *job, struct error *error);

enum { JOB_MAX_FDS = 4 };

/* poll(2) while there is time left. It may return with no descriptor ready. */
MUST_CHECK int job_wait(const struct verify_job *job, struct pollfd *fds, size_t count,
                        struct error *error);

/* Sleeps, but not past the job's end. */
void job_pause(const struct verify_job *job, int milliseconds);
