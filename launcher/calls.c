#include "launcher/calls.h"

#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>

/* Later calls have not been judged, so they look as they do on an older kernel. x32's are later. */
enum { LAST_JUDGED_CALL = CALL_FILE_SETATTR };

enum {
    NEW_NAMESPACES = CLONE_NEWCGROUP | CLONE_NEWIPC | CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWPID |
                     CLONE_NEWUSER | CLONE_NEWUTS,
};

static const struct call_rule general[] = {
    /* Other processes */
    RULE(ptrace, FAIL(EPERM)),
    RULE(process_vm_readv, FAIL(EPERM)),
    RULE(process_vm_writev, FAIL(EPERM)),
    RULE(process_madvise, FAIL(EPERM)),
    RULE(pidfd_getfd, FAIL(EPERM)),
    RULE(kcmp, FAIL(EPERM)),
    RULE(migrate_pages, FAIL(EPERM)),
    RULE(move_pages, FAIL(EPERM)),
    RULE(perf_event_open, FAIL(EPERM)),

    /* Namespaces. A filter cannot read clone3's flags; on ENOSYS, C libraries use clone. */
    RULE(clone, FAIL(EPERM), {HAS_ANY(0, NEW_NAMESPACES)}),
    RULE(clone3, FAIL(ENOSYS)),
    RULE(unshare, FAIL(EPERM), {HAS_ANY(0, NEW_NAMESPACES | CLONE_NEWTIME)}),
    RULE(setns, FAIL(EPERM)),

    /* Mounts, and ways around them */
    RULE(mount, FAIL(EPERM)),
    RULE(umount, FAIL(EPERM)),
    RULE(umount2, FAIL(EPERM)),
    RULE(pivot_root, FAIL(EPERM)),
    RULE(chroot, FAIL(EPERM)),
    RULE(fsopen, FAIL(EPERM)),
    RULE(fsconfig, FAIL(EPERM)),
    RULE(fsmount, FAIL(EPERM)),
    RULE(fspick, FAIL(EPERM)),
    RULE(move_mount, FAIL(EPERM)),
    RULE(mount_setattr, FAIL(EPERM)),
    RULE(open_tree, FAIL(EPERM)),
    {"open_tree_attr", CALL_OPEN_TREE_ATTR, .action = FAIL(EPERM)},
    RULE(open_by_handle_at, FAIL(EPERM)),
    RULE(fanotify_init, FAIL(EPERM)),

    /* What is shared in spite of namespaces: keyrings, the kernel's log, the client's terminal, and
     * the socket families after netlink, of which vsock leads to the hypervisor. */
    RULE(add_key, FAIL(EPERM)),
    RULE(keyctl, FAIL(EPERM)),
    RULE(request_key, FAIL(EPERM)),
    RULE(syslog, FAIL(EPERM)),
    RULE(ioctl, FAIL(EPERM), {IS(1, TIOCSTI)}),
    RULE(ioctl, FAIL(EPERM), {IS(1, TIOCLINUX)}),
    RULE(socket, FAIL(EAFNOSUPPORT), {IS_ABOVE(0, AF_NETLINK)}),

    /* What a ring does, no filter sees. */
    RULE(io_uring_setup, FAIL(ENOSYS)),
    RULE(io_uring_enter, FAIL(ENOSYS)),
    RULE(io_uring_register, FAIL(ENOSYS)),

    /* Common first steps of attacks on the kernel */
    RULE(bpf, FAIL(EPERM)),
    RULE(userfaultfd, FAIL(EPERM)),
    RULE(modify_ldt, FAIL(EPERM)),
    RULE(uselib, FAIL(EPERM)),
    RULE(quotactl, FAIL(EPERM)),
    RULE(quotactl_fd, FAIL(EPERM)),
};

int calls_check_extra(struct strings extra_calls, struct error *error)
{
    FOR_EACH (name, extra_calls) {
        bool refused = false;
        FOR_EACH_IN_TABLE (call, general)
            refused = refused || text_equal(call->name, *name);
        if (!refused)
            return error_set(error, "cannot allow '%.64s': the filter refuses no such call", *name);
    }
    return 0;
}

int calls_refuse(struct arena *arena, struct strings extra_calls, struct call_rules more,
                 struct error *error)
{
    struct bpf_filter filter = bpf_start(arena);
    bpf_add_calls_after(&filter, LAST_JUDGED_CALL, FAIL(ENOSYS));
    FOR_EACH_IN_TABLE (rule, general)
        if (!strings_contain(extra_calls, rule->name))
            bpf_add(&filter, rule);
    FOR_EACH (rule, more)
        bpf_add(&filter, rule);

    struct sock_fprog program = bpf_finish(&filter);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) < 0)
        return error_errno(error, "cannot load the seccomp filter");
    return 0;
}
