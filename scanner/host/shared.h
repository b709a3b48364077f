/* What is the same for every container of a host is read once, after they have all been found. */
#pragma once

#include "scanner/mounts/mountinfo.h"
#include "scanner/scan.h"

/* False for a container that has restarted since: it has links, rules and mounts of a later time.
 */
bool scan_may_share(const struct scan *scan);

/* mountinfo_read() for a process outside the container. That table grows with every container. */
MUST_CHECK int scan_outer_mounts(const struct scan *scan, int process_fd, struct mount_table *table,
                                 struct error *error);
