#include "hardening/fix/trial/replica.h"

#include "base/file.h"
#include "hardening/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_FILES = 200000, MOST_MIB = 2048, PERMISSIONS = 07777 };

const char *replica_path(const struct replica *replica, const char *path)
{
    return arena_printf(replica->arena, "%s%s", replica->root, path);
}

const char *replica_origin(const struct replica *replica, const char *path)
{
    const char *rest = path_beneath(path, replica->root);
    return path_resolved(replica->arena, rest ? path_join(replica->arena, "/", rest) : path);
}

/* Returns 1 if it had to be made. */
static int make_own_folder(const char *copy, struct error *error)
{
    struct stat status;
    if (lstat(copy, &status) == 0 && S_ISDIR(status.st_mode))
        return 0;
    if ((unlink(copy) < 0 && errno != ENOENT) || mkdir(copy, 0755) < 0)
        return error_errno(error, "cannot create %s", copy);
    return 1;
}

// NOLINTNEXTLINE(misc-no-recursion): one level for each part of the path
int replica_open(struct replica *replica, const char *folder, struct error *error)
{
    struct arena *arena = replica->arena;
    if (!text_equal(folder, "/") && replica_open(replica, path_dirname(arena, folder), error) < 0)
        return -1;
    int made = make_own_folder(replica_path(replica, folder), error);
    struct strings names;
    struct error unlisted;
    if (made <= 0 || file_list(arena, AT_FDCWD, folder, MOST_FILES, &names, &unlisted) < 0)
        return made < 0 ? -1 : 0;
    FOR_EACH (name, names) {
        const char *path = path_join(arena, folder, *name);
        if (symlink(path, replica_path(replica, path)) < 0)
            return error_errno(error, "cannot create a link in %s", replica->root);
    }
    return 0;
}

/* Never through a link, which would lead to the user's own file. */
static int create_file(const char *copy, struct error *error)
{
    unlink(copy);
    int fd = open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return fd < 0 ? error_errno(error, "cannot create %s", copy) : fd;
}

static int copy_bytes(const char *path, const char *copy, struct error *error)
{
    AUTO_CLOSE int from = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (from < 0)
        return error_errno(error, "cannot read %s", path);
    AUTO_CLOSE int to = create_file(copy, error);
    if (to < 0)
        return -1;
    ssize_t sent = 1;
    while (sent > 0)
        sent = TEMP_FAILURE_RETRY(sendfile(to, from, NULL, 64 * MIB));
    return sent < 0 ? error_errno(error, "cannot copy %s", path) : 0;
}

/* False if the owner stays this user. */
static bool copy_attributes(const char *copy, const struct stat *status)
{
    bool owned = lchown(copy, status->st_uid, status->st_gid) == 0 || status->st_uid == geteuid();
    if (!S_ISLNK(status->st_mode))
        chmod(copy, status->st_mode & PERMISSIONS);
    utimensat(AT_FDCWD, copy, (struct timespec[]){status->st_atim, status->st_mtim},
              AT_SYMLINK_NOFOLLOW);
    return owned;
}

static int write_text(struct arena *arena, const struct edit *edit, const char *copy,
                      struct error *error)
{
    struct span text;
    if (splices_apply(arena, edit->before, edit->splices, &text, error) < 0)
        return -1;
    AUTO_CLOSE int fd = create_file(copy, error);
    return fd < 0 ? -1 : file_write_fd(fd, text, error);
}

static int apply_edit(struct replica *replica, const struct edit *edit, struct error *error)
{
    const char *path = replica_origin(replica, edit->path);
    const char *copy = replica_path(replica, path);
    if (replica_open(replica, path_dirname(replica->arena, path), error) < 0 ||
        (edit->kind == EDIT_COPY ? copy_bytes(edit->source, copy, error)
                                 : write_text(replica->arena, edit, copy, error)) < 0)
        return -1;
    struct stat status = {.st_mode = edit->kind == EDIT_SECRET ? 0600 : 0644,
                          .st_uid = edit->has_reader ? edit->reader : geteuid(),
                          .st_gid = getegid()};
    if (edit->kind == EDIT_CHANGE && stat(path, &status) < 0)
        return error_errno(error, "cannot read %s", path);
    if (edit->kind == EDIT_COPY)
        status.st_mode = 0755;
    /* A builder takes a file with the size and time that it had before for the same. */
    status.st_atim.tv_nsec = status.st_mtim.tv_nsec = UTIME_NOW;
    bool given = copy_attributes(copy, &status) && status.st_uid != (uid_t)-1;
    /* As the transaction does with a secret that it cannot give to its reader. */
    if (edit->has_reader && !given && chmod(copy, 0644) < 0)
        return error_errno(error, "cannot open %s to its reader", copy);
    return 0;
}

int replica_apply(struct replica *replica, struct edits edits, struct error *error)
{
    FOR_EACH (edit, edits)
        if (apply_edit(replica, edit, error) < 0)
            return -1;
    return 0;
}

static int copy_entry(struct replica *replica, const char *path, bool same_owners,
                      struct error *error);

// NOLINTNEXTLINE(misc-no-recursion): no deeper than a path can be long
static int copy_folder(struct replica *replica, const char *path, bool same_owners,
                       struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct strings names;
    if (make_own_folder(replica_path(replica, path), error) < 0 ||
        file_list(&arena, AT_FDCWD, path, MOST_FILES, &names, error) < 0)
        return -1;
    FOR_EACH (name, names)
        if (copy_entry(replica, path_join(&arena, path, *name), same_owners, error) < 0)
            return -1;
    return 0;
}

static int copy_link(struct arena *arena, const char *path, const char *copy, struct error *error)
{
    const char *target = file_read_link(arena, AT_FDCWD, path);
    return target && symlink(target, copy) == 0 ? 0 : error_errno(error, "cannot copy %s", path);
}

// NOLINTNEXTLINE(misc-no-recursion): see copy_folder()
static int copy_entry(struct replica *replica, const char *path, bool same_owners,
                      struct error *error)
{
    const char *copy = replica_path(replica, path);
    struct stat status;
    if (lstat(copy, &status) == 0 && S_ISREG(status.st_mode))
        return 0;
    unlink(copy);
    if (lstat(path, &status) < 0)
        return errno == ENOENT ? 0 : error_errno(error, "cannot read %s", path);
    if (text_equal(path, path_dirname(replica->arena, replica->root)))
        return 0;
    replica->bytes += (size_t)status.st_size;
    if (++replica->files > MOST_FILES || replica->bytes > MOST_MIB * MIB)
        return error_set(error, "a private copy would have more than %d files or %d MiB",
                         MOST_FILES, MOST_MIB);
    int result = 0;
    if (S_ISDIR(status.st_mode))
        result = copy_folder(replica, path, same_owners, error);
    else if (S_ISREG(status.st_mode))
        result = copy_bytes(path, copy, error);
    else if (S_ISLNK(status.st_mode))
        result = copy_link(replica->arena, path, copy, error);
    else
        return 0;
    if (result == 0 && !copy_attributes(copy, &status) && same_owners)
        return error_set(error, "only root can make a true copy of %s, which is uid %u's", path,
                         status.st_uid);
    return result;
}

int replica_copy(struct replica *replica, const char *path, bool same_owners, struct error *error)
{
    if (replica_open(replica, path_dirname(replica->arena, path), error) < 0)
        return -1;
    return copy_entry(replica, path, same_owners, error);
}

/* By descriptors, so that no depth is too great and no link that a container made is followed. */
// NOLINTNEXTLINE(misc-no-recursion): one level for each folder
static int remove_at(int above, const char *name, struct error *error)
{
    if (unlinkat(above, name, 0) == 0 || errno == ENOENT)
        return 0;
    AUTO_CLOSE int fd = openat(above, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return error_errno(error, "cannot open a folder");
    fchmod(fd, 0700);
    CLEANUP(arena_free) struct arena arena = {0};
    struct strings names;
    if (file_list(&arena, fd, ".", SIZE_MAX, &names, error) < 0)
        return -1;
    FOR_EACH (entry, names)
        if (remove_at(fd, *entry, error) < 0)
            return -1;
    return unlinkat(above, name, AT_REMOVEDIR) < 0 ? error_errno(error, "cannot remove a folder")
                                                   : 0;
}

int folder_remove(const char *path, struct error *error)
{
    return remove_at(AT_FDCWD, path, error) < 0 ? error_wrap(error, "cannot remove %s", path) : 0;
}
