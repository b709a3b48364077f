#include "hardening/verify/job.h"

#include "base/child.h"

#include <errno.h>
#include <string.h>

struct verify_job job_grace(const struct verify_job *job, int milliseconds)
{
    struct verify_job grace = *job;
    grace.timeout_ms = milliseconds;
    grace.deadline = monotonic_ms() + milliseconds;
    grace.stop_fd = -1;
    return grace;
}

int job_time_left(const struct verify_job *job, struct error *error)
{
    if (poll(&(struct pollfd){.fd = job->stop_fd, .events = POLLIN}, 1, 0) > 0)
        return error_set(error, "interrupted");
    int64_t left = job->deadline - monotonic_ms();
    if (left > 0)
        return (int)left;
    error_set(error, "timed out after %g s", job->timeout_ms / 1000.0);
    error->code = ETIMEDOUT;
    return -1;
}

int job_wait(const struct verify_job *job, struct pollfd *fds, size_t count, struct error *error)
{
    int left = job_time_left(job, error);
    if (left < 0)
        return -1;
    struct pollfd all[JOB_MAX_FDS + 1] = {{.fd = job->stop_fd, .events = POLLIN}};
    memcpy(all + 1, fds, count * sizeof *fds);
    if (poll(all, count + 1, left) < 0 && errno != EINTR)
        return error_errno(error, "cannot wait");
    memcpy(fds, all + 1, count * sizeof *fds);
    return 0;
}

void job_pause(const struct verify_job *job, int milliseconds)
{
    int64_t left = job->deadline - monotonic_ms();
    if (left > 0)
        poll(&(struct pollfd){.fd = job->stop_fd, .events = POLLIN}, 1,
             left < milliseconds ? (int)left : milliseconds);
}
