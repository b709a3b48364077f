#include "base/confine.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { NOBODY = 65534 };

static int close_other_descriptors(int kept_fd, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct strings names;
    if (file_list(&arena, AT_FDCWD, "/proc/self/fd", SIZE_MAX, &names, error) < 0)
        return error_wrap(error, "/proc/self/fd");
    FOR_EACH (name, names) {
        uint64_t fd = 0;
        if (text_to_number(*name, 10, &fd) && (int)fd != kept_fd)
            close((int)fd);
    }
    return 0;
}

static int drop_privileges(struct error *error)
{
    /* Root without SETUID, or in a user namespace with one id, stays what it is. It still loses
     * every capability, and the filter leaves it no call in which the uid matters. */
    if (geteuid() == 0 && setgroups(0, NULL) == 0 && setresgid(NOBODY, NOBODY, NOBODY) == 0 &&
        setresuid(NOBODY, NOBODY, NOBODY) < 0 && errno != EPERM && errno != EINVAL)
        return error_errno(error, "cannot leave uid 0");

    cap_t none = must_have(cap_init());
    int result = cap_set_proc(none) < 0 ? error_errno(error, "cannot drop capabilities") : 0;
    cap_free(none);
    /* A change of uid clears the parent-death signal. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0);
    return result;
}

/* Root reads other users' files through one of these. */
static int keep_only_reading_capabilities(struct error *error)
{
    static const cap_value_t reading[] = {CAP_DAC_READ_SEARCH, CAP_DAC_OVERRIDE};
    cap_t held = must_have(cap_get_proc());
    cap_t kept = must_have(cap_init());
    FOR_EACH_IN_TABLE (capability, reading) {
        cap_flag_value_t value = CAP_CLEAR;
        cap_get_flag(held, *capability, CAP_EFFECTIVE, &value);
        cap_set_flag(kept, CAP_PERMITTED, 1, capability, value);
        cap_set_flag(kept, CAP_EFFECTIVE, 1, capability, value);
    }
    int result = cap_set_proc(kept) < 0 ? error_errno(error, "cannot drop capabilities") : 0;
    cap_free(held);
    cap_free(kept);
    return result;
}

static int allow_reading(scmp_filter_ctx filter)
{
    static const int allowed[] = {
        SCMP_SYS(newfstatat),
        SCMP_SYS(fstat),
        SCMP_SYS(stat),
        SCMP_SYS(lstat),
        SCMP_SYS(statx),
        SCMP_SYS(fstatfs),
        SCMP_SYS(readlink),
        SCMP_SYS(readlinkat),
        SCMP_SYS(access),
        SCMP_SYS(faccessat),
        SCMP_SYS(faccessat2),
        SCMP_SYS(getdents64),
        SCMP_SYS(getcwd),
        SCMP_SYS(lseek),
        SCMP_SYS(pread64),
        SCMP_SYS(getuid),
        SCMP_SYS(geteuid),
        SCMP_SYS(getgid),
        SCMP_SYS(getegid),
        SCMP_SYS(getpid),
        SCMP_SYS(uname),
        SCMP_SYS(sysinfo),
        SCMP_SYS(sched_getaffinity),
    };
    static const int commands[] = {F_GETFD, F_SETFD, F_GETFL, F_DUPFD_CLOEXEC};
    int result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), 1,
                                  SCMP_A2(SCMP_CMP_MASKED_EQ, O_ACCMODE | O_CREAT | O_TRUNC, 0));
    FOR_EACH_IN_TABLE (command, commands)
        if (result == 0)
            result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(fcntl), 1,
                                      SCMP_A1(SCMP_CMP_EQ, (scmp_datum_t)*command, 0));
    FOR_EACH_IN_TABLE (call, allowed)
        if (result == 0)
            result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, *call, 0);
    return result;
}

static int load_filter(bool may_read, struct error *error)
{
    static const int allowed[] = {
        SCMP_SYS(read),        SCMP_SYS(write),        SCMP_SYS(recvmsg),
        SCMP_SYS(close),       SCMP_SYS(brk),          SCMP_SYS(mmap),
        SCMP_SYS(munmap),      SCMP_SYS(mremap),       SCMP_SYS(mprotect),
        SCMP_SYS(madvise),     SCMP_SYS(futex),        SCMP_SYS(getrandom),
        SCMP_SYS(exit_group),  SCMP_SYS(rt_sigreturn), SCMP_SYS(clock_gettime),
        SCMP_SYS(sigaltstack), SCMP_SYS(poll),         SCMP_SYS(ppoll),
    };
    scmp_filter_ctx filter = must_have(seccomp_init(SCMP_ACT_ERRNO(EPERM)));
    int result = may_read ? allow_reading(filter) : 0;
    FOR_EACH_IN_TABLE (call, allowed)
        if (result == 0)
            result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, *call, 0);
    if (result == 0)
        result = seccomp_load(filter); /* sets no_new_privs too */
    seccomp_release(filter);
    errno = -result;
    return result < 0 ? error_errno(error, "cannot load a seccomp filter") : 0;
}

int confine_self(int kept_fd, struct error *error)
{
    if (close_other_descriptors(kept_fd, error) < 0 || drop_privileges(error) < 0)
        return -1;
    return load_filter(false, error);
}

int confine_to_reading(int kept_fd, struct error *error)
{
    if (close_other_descriptors(kept_fd, error) < 0 || keep_only_reading_capabilities(error) < 0)
        return -1;
    return load_filter(true, error);
}
