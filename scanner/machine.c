#include "scanner/machine.h"

#include "base/file.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>

#define INIT "/proc/1"

bool machine_is_apart(void)
{
    struct stat ours;
    struct stat theirs;
    return stat("/", &ours) == 0 && stat(INIT "/root", &theirs) == 0 &&
           !file_is_same(&ours, &theirs);
}

const char *machine_path(struct arena *arena, const char *path)
{
    return path && machine_is_apart() ? arena_printf(arena, INIT "/root%s", path) : path;
}

int machine_open_process(void)
{
    return open(machine_is_apart() ? INIT : "/proc/self", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

void machine_join_cgroup_namespace(void)
{
    AUTO_CLOSE int fd = machine_is_apart() ? open(INIT "/ns/cgroup", O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0)
        setns(fd, CLONE_NEWCGROUP);
}
