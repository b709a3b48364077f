#include "scanner/host/host.h"

#include <errno.h>

int host_open_first(struct arena *arena, const struct host_container *container,
                    struct process *process, struct error *error)
{
    if (process_open(arena, container->pid, process, error) < 0)
        return -1;
    if (process_start_time(process) == container->started)
        return 0;
    process_close(process);
    error_set(error, "its first process has ended");
    error->code = ESRCH;
    return -1;
}
