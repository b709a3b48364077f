#include "scanner/host/shared.h"

#include "base/file.h"
#include "scanner/host/host.h"

#include <string.h>

bool scan_may_share(const struct scan *scan)
{
    return scan->host && scan->listed->pid == scan->first->pid &&
           scan->listed->started == process_start_time(scan->first);
}

/* The table depends on the mount namespace, and on the root within it. */
static bool sees_as_pid_1(const struct host *host, int process_fd)
{
    const struct roster_entry *first = roster_find(&host->roster, 1);
    uint64_t mounts = process_namespace(process_fd, NS_MOUNT);
    struct stat its;
    struct stat hosts;
    return first && mounts != 0 && mounts == first->namespaces[NS_MOUNT] &&
           fstatat(process_fd, "root", &its, 0) == 0 && stat("/proc/1/root", &hosts) == 0 &&
           file_is_same(&its, &hosts);
}

int scan_outer_mounts(const struct scan *scan, int process_fd, struct mount_table *table,
                      struct error *error)
{
    if (!scan_may_share(scan) || scan->host->mounts.count == 0 ||
        !sees_as_pid_1(scan->host, process_fd))
        return mountinfo_read(scan->arena, process_fd, table, error);
    size_t size = scan->host->mounts.count * sizeof *table->items;
    table->items = memcpy(arena_alloc(scan->arena, size), scan->host->mounts.items, size);
    table->count = scan->host->mounts.count;
    return 0;
}
