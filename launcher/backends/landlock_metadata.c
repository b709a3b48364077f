#include "launcher/backends/landlock_metadata.h"

#include "base/file.h"
#include "launcher/backends/landlock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The place of an argument, counted from 1 so that one that a call lacks can be left out. */
enum place { ABSENT, FIRST, SECOND, THIRD, FOURTH, FIFTH };

static const struct metadata_call {
    int number; /* negative where the architecture has no such call */
    enum { MODE, OWNER, TIMES } changes;
    enum place descriptor, path, value, flags;
    int implied_flags;
} forms[] = {
    {SCMP_SYS(chmod), MODE, .path = FIRST, .value = SECOND},
    {SCMP_SYS(fchmod), MODE, .descriptor = FIRST, .value = SECOND},
    {SCMP_SYS(fchmodat), MODE, .descriptor = FIRST, .path = SECOND, .value = THIRD},
    {CALL_FCHMODAT2, MODE, .descriptor = FIRST, .path = SECOND, .value = THIRD, .flags = FOURTH},
    {SCMP_SYS(chown), OWNER, .path = FIRST, .value = SECOND},
    {SCMP_SYS(lchown), OWNER, .path = FIRST, .value = SECOND, .implied_flags = AT_SYMLINK_NOFOLLOW},
    {SCMP_SYS(fchown), OWNER, .descriptor = FIRST, .value = SECOND},
    {SCMP_SYS(fchownat), OWNER, .descriptor = FIRST, .path = SECOND, .value = THIRD,
     .flags = FIFTH},
    {SCMP_SYS(utimensat), TIMES, .descriptor = FIRST, .path = SECOND, .value = THIRD,
     .flags = FOURTH},
};

/* Its functions return -1 with errno set, which is then the server's answer. */
struct change {
    struct arena *arena;
    const struct metadata_call *form;
    const struct call *call;
    char path[PATH_MAX];
    struct timespec times[2];
};

static int fail_with(int code)
{
    errno = code;
    return -1;
}

static uint64_t argument(const struct change *change, enum place place)
{
    return place == ABSENT ? 0 : change->call->arguments[place - FIRST];
}

/* A NULL path makes futimens(3) of utimensat(2). */
static bool has_path(const struct change *change)
{
    return change->form->path &&
           (argument(change, change->form->path) || change->form->changes != TIMES);
}

static int open_callers(const struct change *change, const char *name, int flags)
{
    return open(arena_printf(change->arena, "/proc/%d/%s", change->call->thread, name),
                flags | O_CLOEXEC);
}

/* Once, since the server can change its memory at any time. */
static int copy_arguments(struct change *change)
{
    uint64_t times = change->form->changes == TIMES ? argument(change, change->form->value) : 0;
    change->times[0] = change->times[1] = (struct timespec){.tv_nsec = UTIME_NOW};
    if (!times && !has_path(change))
        return 0;
    AUTO_CLOSE int memory = open_callers(change, "mem", O_RDONLY);
    if (memory < 0)
        return fail_with(EPERM);
    if (times &&
        pread(memory, change->times, sizeof change->times, (off_t)times) != sizeof change->times)
        return fail_with(EFAULT);
    if (!has_path(change))
        return 0;
    off_t path = (off_t)argument(change, change->form->path);
    ssize_t size = pread(memory, change->path, sizeof change->path, path);
    if (size > 0 && memchr(change->path, '\0', (size_t)size))
        return 0;
    return fail_with(size == sizeof change->path ? ENAMETOOLONG : EFAULT);
}

static int open_descriptor(const struct change *change)
{
    int number =
        change->form->descriptor ? (int)argument(change, change->form->descriptor) : AT_FDCWD;
    const char *name = number == AT_FDCWD ? "cwd" : arena_printf(change->arena, "fd/%d", number);
    int fd = open_callers(change, name, O_PATH);
    return fd < 0 && errno == ENOENT ? fail_with(EBADF) : fd;
}

/* Wherever this leads, it is the file that was found that is judged. */
static int find_file(const struct change *change)
{
    int flags = (int)argument(change, change->form->flags) | change->form->implied_flags;
    if (flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
        return fail_with(EINVAL);
    if (!has_path(change) || (!*change->path && (flags & AT_EMPTY_PATH)))
        return open_descriptor(change);

    int how = O_PATH | O_CLOEXEC | (flags & AT_SYMLINK_NOFOLLOW ? O_NOFOLLOW : 0);
    /* C libraries make lchmod(3) of a chmod of /proc/self/fd/N. */
    static const char OWN[] = "/proc/self/";
    if (text_starts_with(change->path, OWN))
        return open_callers(change, change->path + strlen(OWN), how);
    if (*change->path == '/')
        return open(change->path, how);
    AUTO_CLOSE int folder = open_descriptor(change);
    return folder < 0 ? -1 : openat(folder, change->path, how);
}

static bool is_writable(const struct metadata_guard *guard, const char *path)
{
    if (!text_starts_with(path, "/") || landlock_obstacle(guard->sandbox, path, REACH_WRITE))
        return false;
    FOR_EACH (top, guard->writable)
        if (path_beneath(path, *top) &&
            landlock_reach(guard->sandbox, *top, REACH_WRITE, path) == REACH_WRITE)
            return true;
    return false;
}

static int apply(const struct metadata_guard *guard, const struct change *change, int fd)
{
    const char *link = arena_printf(change->arena, "/proc/self/fd/%d", fd);
    struct stat file;
    if (fstat(fd, &file) < 0 || !is_writable(guard, file_read_link(change->arena, AT_FDCWD, link)))
        return fail_with(EPERM);
    enum place value = change->form->value;
    if (change->form->changes == TIMES)
        return utimensat(AT_FDCWD, link, change->times, 0);
    if (change->form->changes == OWNER)
        return fchownat(fd, "", (uid_t)argument(change, value), (gid_t)argument(change, value + 1),
                        AT_EMPTY_PATH);
    return S_ISLNK(file.st_mode) ? fail_with(ENOTSUP)
                                 : chmod(link, (mode_t)argument(change, value));
}

static int carry_out(const struct metadata_guard *guard, struct change *change)
{
    AUTO_CLOSE int fd = copy_arguments(change) < 0 ? -1 : find_file(change);
    /* Had the caller died, its pid could have been another process's by now. */
    return fd < 0 || !call_is_waiting(change->call) ? -1 : apply(guard, change, fd);
}

bool metadata_answer(const struct metadata_guard *guard, const struct call *call)
{
    FOR_EACH_IN_TABLE (form, forms) {
        if (form->number != call->number)
            continue;
        CLEANUP(arena_free) struct arena arena = {0};
        struct change change = {.arena = &arena, .form = form, .call = call};
        call_answer(call, carry_out(guard, &change) < 0 ? -errno : 0);
        return true;
    }
    return false;
}

struct call_numbers metadata_calls(struct arena *arena)
{
    struct call_numbers numbers = {0};
    FOR_EACH_IN_TABLE (form, forms)
        if (form->number >= 0)
            APPEND(arena, numbers, form->number);
    return numbers;
}

struct metadata_guard metadata_guard_of(struct arena *arena, const struct sandbox *sandbox)
{
    struct metadata_guard guard = {.sandbox = sandbox};
    FOR_EACH (grant, sandbox->grants) {
        AUTO_FREE char *top = grant->writable ? realpath(grant->path, NULL) : NULL;
        if (top)
            APPEND(arena, guard.writable, arena_strdup(arena, top));
    }
    return guard;
}
