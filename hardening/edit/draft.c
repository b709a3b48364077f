#include "hardening/edit/draft.h"

#include "base/file.h"
#include "hardening/edit/links.h"
#include "hardening/edit/state.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

static const char ACCESS_LIST[] = "system.posix_acl_access";

bool spans_equal(struct span a, struct span b)
{
    return a.size == b.size && (!a.data || !b.data || memcmp(a.data, b.data, a.size) == 0);
}

static const char *draft_name(struct arena *arena, const char *path, const char *id)
{
    return arena_printf(arena, "%.200s.%s", path_basename(path), id);
}

static int open_current(int folder, const char *path, struct stat *status, struct error *error)
{
    const char *name = path_basename(path);
    if (fstatat(folder, name, status, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISREG(status->st_mode))
        return error_set(error, "%s: not a regular file", path);
    AUTO_CLOSE int fd =
        openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return fd < 0 || fstat(fd, status) < 0 ? error_errno(error, "%s", path) : take_fd(&fd);
}

int draft_read_current(struct arena *arena, const char *path, struct span *text,
                       struct stat *status, struct error *error)
{
    *text = (struct span){0};
    AUTO_CLOSE int folder = links_open_folder(path_dirname(arena, path), error);
    AUTO_CLOSE int fd = folder < 0 ? -1 : open_current(folder, path, status, error);
    if (fd < 0)
        return error->code == ENOENT ? 0 : -1;
    if (file_read_fd(arena, fd, LARGEST_EDITED_FILE, text, error) < 0)
        return error_wrap(error, "%s", path);
    return 0;
}

/* Without its access list, a file's group would get the most that anyone on the list had. Of the
 * other attributes, those that vouch for the old content stay behind. */
static int copy_attributes(struct arena *arena, int from, int to)
{
    char *names = arena_alloc(arena, XATTR_LIST_MAX);
    char *value = arena_alloc(arena, XATTR_SIZE_MAX);
    ssize_t total = flistxattr(from, names, XATTR_LIST_MAX);
    if (total < 0)
        return errno == ENOTSUP ? 0 : -1;
    if (fremovexattr(to, ACCESS_LIST) < 0 && errno != ENODATA && errno != ENOTSUP)
        return -1;
    for (const char *name = names; name < names + total; name += strlen(name) + 1) {
        if (!text_matches(name, "system.*acl* user.* security.selinux"))
            continue;
        ssize_t size = fgetxattr(from, name, value, XATTR_SIZE_MAX);
        if ((size < 0 || fsetxattr(to, name, value, (size_t)size, 0) < 0) &&
            (text_equal(name, ACCESS_LIST) || errno == ENOSPC))
            return -1;
    }
    return 0;
}

static int take_after(struct arena *arena, int old, const struct stat *status, int fd,
                      struct error *error)
{
    struct stat made;
    if (fstat(fd, &made) < 0 || ((made.st_uid != status->st_uid || made.st_gid != status->st_gid) &&
                                 fchown(fd, status->st_uid, status->st_gid) < 0))
        return error_errno(error, "cannot keep its owner and group");
    if (copy_attributes(arena, old, fd) < 0 || fchmod(fd, status->st_mode & ALLPERMS) < 0)
        return error_errno(error, "cannot keep its permissions");
    return 0;
}

static int set_up(const struct draft *draft, int fd, struct error *error)
{
    /* In a user namespace, not every id can be given. */
    if ((fchown(fd, draft->uid, draft->gid) < 0 && errno != EINVAL) || fchmod(fd, draft->mode) < 0)
        return error_errno(error, "cannot be given its owner and mode");
    return 0;
}

int draft_write(const struct draft *draft, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct stat status = {0};
    AUTO_CLOSE int folder = links_open_folder(path_dirname(&arena, draft->path), error);
    if (folder < 0)
        return -1;
    AUTO_CLOSE int old = draft->old.data ? open_current(folder, draft->path, &status, error) : -1;
    if (draft->old.data && old < 0)
        return -1;
    const char *name = draft_name(&arena, draft->path, draft->id);
    AUTO_CLOSE int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(error, "%s: its folder cannot be written", draft->path);
    if (file_write_fd(fd, draft->text, error) == 0 &&
        (old < 0 ? set_up(draft, fd, error) : take_after(&arena, old, &status, fd, error)) == 0 &&
        (fsync(fd) == 0 || error_errno(error, "cannot be written") == 0))
        return 0;
    unlinkat(folder, name, 0);
    return error_wrap(error, "%s", draft->path);
}

/* Not every file system has RENAME_NOREPLACE. */
static int rename_to_new(int folder, const char *from, const char *to)
{
    if (renameat2(folder, from, folder, to, RENAME_NOREPLACE) == 0)
        return 0;
    if ((errno != EINVAL && errno != ENOSYS) || linkat(folder, from, folder, to, 0) < 0)
        return -1;
    return unlinkat(folder, from, 0);
}

int draft_install(const struct draft *draft, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *path = draft->path;
    AUTO_CLOSE int folder = links_open_folder(path_dirname(&arena, path), error);
    if (folder < 0)
        return -1;
    /* Against another user's run. NFS cannot lock a folder. */
    if (lock_within_a_minute(folder) < 0 && errno == EWOULDBLOCK)
        return error_set(error, "%s: another program keeps its folder locked", path);
    /* Some clients rewrite their config while they run. */
    struct span now;
    struct stat status;
    if (draft_read_current(&arena, path, &now, &status, error) < 0)
        return -1;
    if (!now.data != !draft->old.data || !spans_equal(now, draft->old))
        return error_set(error, "%s: it has changed meanwhile; try again", path);
    const char *name = draft_name(&arena, path, draft->id);
    if ((now.data ? renameat(folder, name, folder, path_basename(path))
                  : rename_to_new(folder, name, path_basename(path))) == 0 &&
        folder_sync(folder) == 0)
        return 0;
    if (errno == EBUSY)
        return error_set(error, "%s: it is a mount point; edit the file that is mounted there",
                         path);
    return error_errno(error, "%s: cannot be %s", path, now.data ? "replaced" : "created");
}

void draft_discard(const char *path, const char *id)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct error gone;
    AUTO_CLOSE int folder = links_open_folder(path_dirname(&arena, path), &gone);
    if (folder >= 0)
        unlinkat(folder, draft_name(&arena, path, id), 0);
}
