/* Where a workload is recorded and verified: this machine, or copies of a container. */
#pragma once

#include "formats/seccomp_profile.h"
#include "hardening/container/job.h"

/* What differs between the two places. */
struct stage {
    struct job *job;
    const char *launcher;           /* this installation's own harden-run */
    const char *folder;             /* for this run's files, and this user alone */
    struct seccomp_profile ceiling; /* that the workload runs under now */

    /* Each runs the workload once, and says what works in the baseline and did not. */
    int (*record)(struct stage *, const char *record_path, struct regressions *, struct error *);
    int (*verify)(struct stage *, const json_t *profile, struct regressions *, struct error *);
    void *context;
};

enum outcome recording_perform(struct stage *stage, const char *path, struct error *error);
enum outcome recording_in_container(struct stage *stage, const char *path, struct error *error);

/* A file in the stage's folder. Returns its path. */
const char *stage_write(const struct stage *stage, const char *name, struct span content,
                        struct error *error);
