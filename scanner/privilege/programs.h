/* The setuid-root and file-capability programs in a container's program folders, or anywhere in an
 * image. */
#pragma once

#include "scanner/scan.h"

struct privileged_program {
    struct root_path file;
    bool setuid;
    capability_set permitted, inheritable;
    bool nosuid; /* its mount takes both away */
};

struct privileged_programs {
    struct privileged_program *items;
    size_t count;
};

/* What cannot be listed puts the source "escalations" in doubt. */
struct privileged_programs privileged_programs_find(struct scan *scan);
