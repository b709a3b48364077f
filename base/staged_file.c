#include "base/staged_file.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int staged_file_open(struct arena *arena, const char *path, struct staged_file *file,
                     struct error *error)
{
    if (!*path)
        return error_set(error, "a file with an empty name: cannot be written");
    /* As root, the rename would put a file in the place of /dev/null or of the link /dev/stdout. */
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if ((exists && !S_ISREG(old.st_mode)) || text_matches(path, "/dev/std* /dev/fd/*"))
        return error_set(error, "%s: cannot be replaced, since it is not a regular file; name one",
                         path);
    file->path = path;
    file->temporary = arena_printf(arena, "%s.%d.tmp", path, getpid());
    /* In a container each run has the same pid, so one that was killed here would stop the rest. */
    unlink(file->temporary);
    file->fd = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                    exists ? old.st_mode & 0666 : 0666);
    return file->fd < 0 ? error_errno(error, "%s: cannot be written", path) : 0;
}

int staged_file_commit(struct staged_file *file, struct error *error)
{
    struct stat old;
    if (stat(file->path, &old) == 0 && fchmod(file->fd, old.st_mode & 0777) < 0)
        return error_errno(error, "%s: cannot keep its permissions", file->path);
    /* A network file system may tell of a full disk only now. */
    if (fdatasync(file->fd) < 0 && errno != EINVAL)
        return error_errno(error, "%s: cannot be written", file->path);
    if (rename(file->temporary, file->path) < 0)
        return error_errno(error, "%s: cannot be replaced", file->path);
    close_fd(&file->fd);
    return 0;
}

void staged_file_close(struct staged_file *file)
{
    if (file->fd >= 0)
        unlink(file->temporary);
    close_fd(&file->fd);
}
