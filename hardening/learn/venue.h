/* Where a workload is recorded and verified: this machine, or copies of a container. */
#pragma once

#include "formats/seccomp_profile.h"
#include "hardening/container/job.h"

/* What differs between the two places. */
struct venue {
    struct container_job *job;
    const char *launcher;           /* this installation's own harden-run */
    const char *folder;             /* for this run's files, and this user alone */
    struct seccomp_profile ceiling; /* that the workload runs under now */

    /* Each runs the workload once, and says what works in the baseline and did not. */
    int (*record)(struct venue *, const char *record_path, struct regressions *, struct error *);
    int (*verify)(struct venue *, const json_t *profile, struct regressions *, struct error *);
    void *context;
};

enum outcome recording_perform(struct venue *venue, const char *path, struct error *error);
enum outcome recording_in_container(struct venue *venue, const char *path, struct error *error);

/* A file in the venue's folder. Returns its path. */
const char *venue_write(const struct venue *venue, const char *name, struct span content,
                        struct error *error);
