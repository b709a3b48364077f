/* Turns grants into a Landlock ruleset. A rule holds for all that is beneath it, and nothing can be
 * taken out again. So a folder with something to protect in it can only be listed (or read, if
 * nothing in it is hidden), and each of its other entries gets a rule of its own. Nothing can then
 * be created, removed, renamed or linked in that folder, which also protects a path that does not
 * exist yet. */
#include "launcher/backends/landlock.h"

#include "base/file.h"
#include "launcher/sorted_paths.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Newer than the headers may be. */
enum {
    FS_REFER = 1 << 13,
    FS_TRUNCATE = 1 << 14,
    FS_DEVICE_IOCTL = 1 << 15,
    FS_NAMED_SOCKET = 1 << 16,
    NET_BIND_TCP = 1 << 0,
    NET_CONNECT_TCP = 1 << 1,
    SCOPE_ABSTRACT_SOCKET = 1 << 0,
    SCOPE_SIGNAL = 1 << 1,
};

struct handled {
    uint64_t files, network, scopes;
};

enum {
    FS_FIRST_ABI = FS_REFER - 1,
    FS_LIST = LANDLOCK_ACCESS_FS_READ_DIR,
    FS_READ = FS_LIST | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_EXECUTE,
    FS_DEVICES = LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK,
    FS_WRITE = (FS_FIRST_ABI & ~FS_DEVICES) | FS_REFER | FS_TRUNCATE | FS_NAMED_SOCKET,
    FS_ON_A_FILE = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE |
                   LANDLOCK_ACCESS_FS_WRITE_FILE | FS_TRUNCATE | FS_DEVICE_IOCTL | FS_NAMED_SOCKET,
};

enum { MAX_ENTRIES = 10000 };

static const struct {
    int abi;
    struct handled adds;
} versions[] = {
    {1, {.files = FS_FIRST_ABI}},
    {ABI_REFER, {.files = FS_REFER}},
    {ABI_TRUNCATE, {.files = FS_TRUNCATE}},
    {ABI_TCP, {.network = NET_BIND_TCP | NET_CONNECT_TCP}},
    {ABI_DEVICE_IOCTL, {.files = FS_DEVICE_IOCTL}},
    {ABI_SCOPES, {.scopes = SCOPE_ABSTRACT_SOCKET | SCOPE_SIGNAL}},
    {ABI_NAMED_SOCKETS, {.files = FS_NAMED_SOCKET}},
};

/* Not /dev/shm or /dev/pts, where other processes' memory and terminals are. */
static const struct {
    const char *path;
    uint64_t access;
} kernel_files[] = {
    {"/dev/null", FS_WRITE | FS_DEVICE_IOCTL},
    {"/dev/zero", FS_WRITE},
    {"/dev/full", FS_WRITE},
    {"/dev/random", FS_READ},
    {"/dev/urandom", FS_READ},
    {"/proc", FS_LIST}, /* each of Chromium's processes counts its threads and descriptors */
    {"/proc/self", FS_READ},
    {"/proc/cpuinfo", FS_READ},
    {"/proc/loadavg", FS_READ},
    {"/proc/meminfo", FS_READ},
    {"/proc/stat", FS_READ},
    {"/proc/uptime", FS_READ},
    {"/proc/version", FS_READ},
    {"/proc/sys/vm/overcommit_memory", FS_READ},
    {"/sys/devices/system/cpu", FS_READ},
    {"/sys/fs/cgroup/cpu.max", FS_READ},
    {"/sys/fs/cgroup/memory.high", FS_READ},
    {"/sys/fs/cgroup/memory.max", FS_READ},
    {"/sys/kernel/mm/transparent_hugepage", FS_READ},
};

struct ruleset {
    struct arena *arena;
    const struct sandbox *sandbox;
    int fd;
    uint64_t handled;
};

enum reach landlock_reach(const struct sandbox *sandbox, const char *top, enum reach granted,
                          const char *path)
{
    if (path_beneath(sorted_paths_above(sandbox->hidden, path), top))
        return REACH_NONE;
    return granted == REACH_WRITE && sorted_paths_above(sandbox->frozen, path) ? REACH_READ
                                                                               : granted;
}

const char *landlock_obstacle(const struct sandbox *sandbox, const char *folder, enum reach reach)
{
    const char *hidden = sorted_paths_beneath(sandbox->hidden, folder);
    return hidden || reach != REACH_WRITE ? hidden : sorted_paths_beneath(sandbox->frozen, folder);
}

static bool is_one_of(const struct stat *file, struct strings paths)
{
    FOR_EACH (path, paths)
        if (file_is_at(file, *path))
            return true;
    return false;
}

/* A rule is on the inode, so one on a hard link would hold under the protected name too. */
static uint64_t access_to_file(const struct sandbox *sandbox, const struct stat *file,
                               uint64_t access)
{
    if (S_ISLNK(file->st_mode) || (file->st_nlink > 1 && is_one_of(file, sandbox->hidden)))
        return 0;
    if (file->st_nlink > 1 && is_one_of(file, sandbox->frozen))
        access &= FS_READ;
    return access & FS_ON_A_FILE;
}

static int add_rule(const struct ruleset *ruleset, int fd, uint64_t access)
{
    struct stat file;
    if (fstat(fd, &file) < 0)
        return -1;
    if (!S_ISDIR(file.st_mode))
        access = access_to_file(ruleset->sandbox, &file, access);
    struct landlock_path_beneath_attr rule = {access & ruleset->handled, fd};
    if (rule.allowed_access == 0)
        return 0;
    return (int)syscall(SYS_landlock_add_rule, ruleset->fd, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

/* It goes only as deep as a protected path, and follows no link. */
// NOLINTNEXTLINE(misc-no-recursion)
static int allow_tree(const struct ruleset *ruleset, int fd, const char *path, enum reach reach,
                      struct error *error)
{
    if (reach == REACH_NONE)
        return 0;
    struct stat file;
    const char *obstacle = landlock_obstacle(ruleset->sandbox, path, reach);
    bool split = obstacle && (fstat(fd, &file) < 0 || S_ISDIR(file.st_mode));
    uint64_t access = reach == REACH_WRITE ? FS_WRITE : FS_READ;
    if (split)
        access = landlock_obstacle(ruleset->sandbox, path, REACH_READ) ? FS_LIST : FS_READ;
    if (add_rule(ruleset, fd, access) < 0)
        return error_errno(error, "cannot grant %s", path);
    if (!split)
        return 0;

    struct strings names;
    if (file_list(ruleset->arena, fd, ".", MAX_ENTRIES, &names, error) < 0)
        return error->code == EACCES
                   ? 0
                   : error_wrap(error, "cannot protect %s; grant less than %s", obstacle, path);
    FOR_EACH (name, names) {
        const char *below = path_join(ruleset->arena, path, *name);
        AUTO_CLOSE int entry = openat(fd, *name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        enum reach left = landlock_reach(ruleset->sandbox, path, reach, below);
        if (entry >= 0 && allow_tree(ruleset, entry, below, left, error) < 0)
            return -1;
    }
    return 0;
}

static int allow_grant(const struct ruleset *ruleset, const struct grant *grant,
                       struct error *error)
{
    const struct sandbox *sandbox = ruleset->sandbox;
    AUTO_FREE char *top = realpath(grant->path, NULL);
    AUTO_CLOSE int fd = top ? open(top, O_PATH | O_NOFOLLOW | O_CLOEXEC) : -1;
    if (fd < 0)
        return error_errno(error, "cannot grant %s", grant->path);
    enum reach reach = grant->writable ? REACH_WRITE : REACH_READ;
    return allow_tree(ruleset, fd, top, landlock_reach(sandbox, top, reach, top), error);
}

/* One that this kernel or container lacks is left out. */
static void allow_kernel_file(const struct ruleset *ruleset, const char *path, uint64_t access)
{
    AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd >= 0)
        add_rule(ruleset, fd, access);
}

void landlock_pin_kernel_files(struct arena *arena, pid_t server)
{
    const char *own = arena_printf(arena, "/proc/%d", server);
    FOR_EACH_IN_TABLE (file, kernel_files)
        if (path_beneath(file->path, "/proc"))
            open(text_equal(file->path, "/proc/self") ? own : file->path, O_PATH | O_CLOEXEC);
}

static struct handled handled_by(int abi)
{
    struct handled handled = {0};
    FOR_EACH_IN_TABLE (version, versions) {
        if (version->abi > abi)
            break;
        handled.files |= version->adds.files;
        handled.network |= version->adds.network;
        handled.scopes |= version->adds.scopes;
    }
    return handled;
}

/* No TCP port gets a rule: the supervisor makes each connection, and hands it in. */
int landlock_restrict(struct arena *arena, int abi, const struct sandbox *sandbox,
                      struct error *error)
{
    struct handled handled = handled_by(abi);
    AUTO_CLOSE int fd = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (fd < 0)
        return error_errno(error, "cannot create a Landlock ruleset");
    const struct ruleset ruleset = {arena, sandbox, fd, handled.files};

    FOR_EACH_IN_TABLE (file, kernel_files)
        allow_kernel_file(&ruleset, file->path, file->access);
    if (strings_contain(sandbox->accepted, GAP_COMMAND_LINES))
        allow_kernel_file(&ruleset, "/proc", FS_READ);
    if (strings_contain(sandbox->needed, GAP_FOLDER_LISTS))
        allow_kernel_file(&ruleset, "/", FS_LIST);
    FOR_EACH (grant, sandbox->grants)
        if (allow_grant(&ruleset, grant, error) < 0)
            return -1;
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        syscall(SYS_landlock_restrict_self, fd, 0) < 0)
        return error_errno(error, "cannot enforce the Landlock ruleset");
    return 0;
}
