/* From the workloads that a file declares to their snapshots. */
#pragma once

#include "formats/reading.h"
#include "scanner/scan.h"
#include "scanner/target.h"

struct path_scan {
    const struct target *target;
    int socket;                /* to the parent; see scanner/outcome.h */
    struct snapshot *snapshot; /* serves each workload in turn, since making one takes long */
    struct parsed_profile last_profile;
};

void path_scan_close(struct path_scan *path_scan);

/* One spelling for one file, so that reports and fingerprints do not depend on how it was named. */
const char *shown_path(struct arena *arena, const char *path);

/* Says that a template or a patch is not audited: in a note or, under --strict, as a failure. */
void pass_over(const struct path_scan *path_scan, const char *path, const char *why);

/* Sends a snapshot of each. */
MUST_CHECK int scan_workloads(struct path_scan *path_scan, struct reading *reading,
                              struct error *error);
