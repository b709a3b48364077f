/* What Landlock leaves open: closed by seccomp where that can be done, and otherwise stated. */
#include "launcher/backends/landlock.h"

#include <errno.h>
#include <limits.h>
#include <linux/fs.h>
#include <linux/fscrypt.h>
#include <linux/fsverity.h>
#include <linux/ioprio.h>
#include <stdlib.h>
#include <sys/resource.h>

static const struct {
    int closed_by; /* the ABI */
    struct gap gap;
} known_gaps[] = {
    {INT_MAX,
     {"file-names", .what = "a server can see that a file or process exists, and its size, owner "
                            "and times"}},
    {INT_MAX,
     {"orphans", .what = "what a server started lives on, still confined, if both of the "
                         "supervisor's processes are killed at once"}},
    {ABI_REFER,
     {"rename", "before Linux 5.19 a server cannot move a file to another folder", .warns = true}},
    {ABI_TRUNCATE,
     {"truncate", "before Linux 6.2 a server can empty any file that its user can write",
      .refuses = true}},
    {ABI_SCOPES,
     {"signals",
      "before Linux 6.12 a server can signal its user's other processes, and outlive the "
      "supervisor by killing it",
      .warns = true}},
};

static const struct call_rule always_refused[] = {
    /* These act on any process of the same uid. Pid 0 is the caller. */
    RULE(prlimit64, FAIL(EPERM), {IS_ABOVE(0, 0)}),
    RULE(sched_setaffinity, FAIL(EPERM), {IS_ABOVE(0, 0)}),
    RULE(sched_setattr, FAIL(EPERM), {IS_ABOVE(0, 0)}),
    RULE(sched_setparam, FAIL(EPERM), {IS_ABOVE(0, 0)}),
    RULE(sched_setscheduler, FAIL(EPERM), {IS_ABOVE(0, 0)}),
    RULE(setpriority, FAIL(EPERM), {IS_ABOVE(1, 0)}),
    RULE(setpriority, FAIL(EPERM), {IS(0, PRIO_USER)}),
    RULE(ioprio_set, FAIL(EPERM), {IS_ABOVE(1, 0)}),
    RULE(ioprio_set, FAIL(EPERM), {IS(0, IOPRIO_WHO_USER)}),

    /* System V objects and message queues have no path. */
    RULE(ipc, FAIL(ENOSYS)),
    RULE(msgctl, FAIL(ENOSYS)),
    RULE(msgget, FAIL(ENOSYS)),
    RULE(msgrcv, FAIL(ENOSYS)),
    RULE(msgsnd, FAIL(ENOSYS)),
    RULE(semctl, FAIL(ENOSYS)),
    RULE(semget, FAIL(ENOSYS)),
    RULE(semop, FAIL(ENOSYS)),
    RULE(semtimedop, FAIL(ENOSYS)),
    RULE(semtimedop_time64, FAIL(ENOSYS)),
    RULE(shmat, FAIL(ENOSYS)),
    RULE(shmctl, FAIL(ENOSYS)),
    RULE(shmget, FAIL(ENOSYS)),
    RULE(mq_open, FAIL(ENOSYS)),
    RULE(mq_unlink, FAIL(ENOSYS)),

    /* Older and 32-bit forms of the calls in landlock_metadata.c */
    RULE(utime, FAIL(ENOSYS)),
    RULE(utimes, FAIL(ENOSYS)),
    RULE(futimesat, FAIL(ENOSYS)),
    RULE(utimensat_time64, FAIL(ENOSYS)),
    RULE(chown32, FAIL(ENOSYS)),
    RULE(fchown32, FAIL(ENOSYS)),
    RULE(lchown32, FAIL(ENOSYS)),

    /* Attributes are beyond Landlock. Programs go on where a file system has none. */
    RULE(setxattr, FAIL(ENOTSUP)),
    RULE(lsetxattr, FAIL(ENOTSUP)),
    RULE(fsetxattr, FAIL(ENOTSUP)),
    RULE(getxattr, FAIL(ENOTSUP)),
    RULE(lgetxattr, FAIL(ENOTSUP)),
    RULE(removexattr, FAIL(ENOTSUP)),
    RULE(lremovexattr, FAIL(ENOTSUP)),
    RULE(fremovexattr, FAIL(ENOTSUP)),
    {"setxattrat", CALL_SETXATTRAT, .action = FAIL(ENOSYS)},
    {"getxattrat", CALL_GETXATTRAT, .action = FAIL(ENOSYS)},
    {"removexattrat", CALL_REMOVEXATTRAT, .action = FAIL(ENOSYS)},
    {"file_setattr", CALL_FILE_SETATTR, .action = FAIL(ENOSYS)},
    RULE(ioctl, FAIL(ENOTTY), {IS(1, FS_IOC_SETFLAGS)}),
    RULE(ioctl, FAIL(ENOTTY), {IS(1, FS_IOC_SETVERSION)}),
    RULE(ioctl, FAIL(ENOTTY), {IS(1, FS_IOC_FSSETXATTR)}),
    RULE(ioctl, FAIL(ENOTTY), {IS(1, FS_IOC_ENABLE_VERITY)}),
    RULE(ioctl, FAIL(ENOTTY), {IS(1, FS_IOC_SET_ENCRYPTION_POLICY)}),

    /* It would pass by all of these, so no profile may allow it. */
    RULE(io_uring_setup, FAIL(ENOSYS)),
};

struct call_rules landlock_refusals(void)
{
    return (struct call_rules){always_refused, COUNT_OF(always_refused)};
}

static void find_split_folders(struct arena *arena, const struct sandbox *sandbox,
                               struct gaps *gaps)
{
    if (sandbox->hidden.count + sandbox->frozen.count == 0)
        return;
    FOR_EACH (grant, sandbox->grants) {
        AUTO_FREE char *top = grant->writable ? realpath(grant->path, NULL) : NULL;
        const char *obstacle = top && landlock_reach(sandbox, top, REACH_WRITE, top) == REACH_WRITE
                                   ? landlock_obstacle(sandbox, top, REACH_WRITE)
                                   : NULL;
        if (!obstacle)
            continue;
        const char *what = arena_printf(
            arena,
            "to protect %s, the supervisor makes new files in %s, and they may not run until the "
            "next start",
            obstacle, top);
        APPEND(arena, *gaps, (struct gap){"new-files", .what = what});
    }
}

void landlock_find_gaps(struct arena *arena, int abi, const struct sandbox *sandbox,
                        struct gaps *gaps)
{
    FOR_EACH_IN_TABLE (known, known_gaps)
        if (abi < known->closed_by)
            APPEND(arena, *gaps, known->gap);
    if (strings_contain(sandbox->accepted, GAP_COMMAND_LINES) ||
        strings_contain(sandbox->needed, GAP_COMMAND_LINES))
        APPEND(arena, *gaps,
               (struct gap){GAP_COMMAND_LINES, "a server can read other processes' command lines",
                            .refuses = true});
    if (strings_contain(sandbox->needed, GAP_FOLDER_LISTS))
        APPEND(arena, *gaps,
               (struct gap){GAP_FOLDER_LISTS, "this runtime must be able to list every folder",
                            .warns = true});
    find_split_folders(arena, sandbox, gaps);
}
