#include "scanner/egress/socket_programs.h"

#include "base/file.h"
#include "scanner/cgroup.h"
#include "scanner/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/bpf.h>
#include <linux/magic.h>

/* The more powerful come first. */
static const struct hook {
    enum bpf_attach_type type;
    enum socket_programs power;
} hooks[] = {
    {BPF_CGROUP_INET4_CONNECT, PROGRAMS_MAY_REDIRECT},
    {BPF_CGROUP_INET6_CONNECT, PROGRAMS_MAY_REDIRECT},
    {BPF_CGROUP_UDP4_SENDMSG, PROGRAMS_MAY_REDIRECT},
    {BPF_CGROUP_UDP6_SENDMSG, PROGRAMS_MAY_REDIRECT},
    {BPF_CGROUP_INET_EGRESS, PROGRAMS_MAY_DROP},
};

static int open_cgroup(struct arena *arena, const char *path)
{
    static const char *const mount_points[] = {"/sys/fs/cgroup", "/sys/fs/cgroup/unified"};
    FOR_EACH_IN_TABLE (mount_point, mount_points) {
        struct statfs filesystem;
        AUTO_CLOSE int fd =
            open(machine_path(arena, arena_printf(arena, "%s%s", *mount_point, path)),
                 O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (fstatfs(fd, &filesystem) == 0 && filesystem.f_type == CGROUP2_SUPER_MAGIC)
            return take_fd(&fd);
    }
    return -1;
}

static bool may_have_program(int cgroup_fd, enum bpf_attach_type type)
{
    union bpf_attr query;
    memset(&query, 0, sizeof query);
    query.query.target_fd = (uint32_t)cgroup_fd;
    query.query.attach_type = type;
    query.query.query_flags = BPF_F_QUERY_EFFECTIVE; /* with those of the cgroups above */
    if (syscall(SYS_bpf, BPF_PROG_QUERY, &query, sizeof query) == 0)
        return query.query.prog_cnt > 0;
    /* These two mean that the kernel has no such hook. */
    return errno != ENOSYS && errno != EINVAL;
}

enum socket_programs socket_programs_find(struct arena *arena, int process_fd)
{
    const char *path = cgroup_path(arena, process_fd, "");
    if (path_beneath(path, "/..")) /* outside the auditor's cgroup namespace */
        return PROGRAMS_MAY_REDIRECT;
    AUTO_CLOSE int fd = path ? open_cgroup(arena, path) : -1;
    FOR_EACH_IN_TABLE (hook, hooks)
        if (fd >= 0 && may_have_program(fd, hook->type))
            return hook->power;
    return PROGRAMS_NONE;
}
