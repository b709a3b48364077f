/* The scan of one container among many, in a child that gives one answer. */
#pragma once

#include "scanner/host/host.h"
#include "scanner/target.h"

/* The answer's first byte. A packed snapshot follows the first. */
enum worker_answer { WORKER_SNAPSHOT = 's', WORKER_ENDED = 'e', WORKER_NO_AGENT = 'n' };

struct worker_job {
    const struct target *target;
    const struct host *host;
    const struct host_container *container;
    struct snapshot *empty;
    struct child *describer; /* runs describe_containers(), if the container has an endpoint */
};

/* Both are bodies for child_start(), and take a job. The second outlives it, so that libcurl is
 * loaded once for many containers, and never in a process that scans. */
void work_on_container(int socket, void *context);
void describe_containers(int socket, void *context);
