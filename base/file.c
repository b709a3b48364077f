#include "base/file.h"

#include "base/buffer.h"
#include "base/staged_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void close_fd(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

int take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

/* close_range(2) came with Linux 5.9, and an older seccomp profile refuses it. */
void close_between(unsigned first, unsigned last)
{
    if (first > last || close_range(first, last, 0) == 0)
        return;
    for (long fd = first, limit = sysconf(_SC_OPEN_MAX); fd <= (long)last && fd < limit; fd++)
        close((int)fd);
}

bool file_is_folder(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISDIR(file.st_mode);
}

bool file_is_regular(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

bool file_exists_in(struct arena *arena, const char *folder, const char *name)
{
    return access(path_join(arena, folder, name), F_OK) == 0;
}

bool file_is_at(const struct stat *file, const char *path)
{
    struct stat other;
    return stat(path, &other) == 0 && file_is_same(file, &other);
}

bool file_is_same(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

int file_read_fd(struct arena *arena, int fd, size_t limit, struct span *content,
                 struct error *error)
{
    CLEANUP(buffer_free) struct buffer buffer = {0};
    for (;;) {
        char chunk[16 * KIB];
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk));
        if (got < 0)
            return error_errno(error, "cannot be read");
        if (got == 0)
            break;
        if ((size_t)got > limit - buffer.size) {
            error_set(error, "larger than the limit of %zu KiB", limit / KIB);
            error->code = EFBIG;
            return -1;
        }
        buffer_append(&buffer, chunk, (size_t)got);
        explicit_bzero(chunk, (size_t)got);
    }
    *content = (struct span){arena_copy(arena, buffer.data, buffer.size), buffer.size};
    return 0;
}

int file_read(struct arena *arena, int directory_fd, const char *path, size_t limit,
              struct span *content, struct error *error)
{
    AUTO_CLOSE int fd = openat(directory_fd, path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return error_errno(error, "%s", *path ? path : "a file with an empty name");
    if (file_read_fd(arena, fd, limit, content, error) < 0)
        return error_wrap(error, "%s", path);
    return 0;
}

const char *file_read_line(struct arena *arena, int directory_fd, const char *path)
{
    AUTO_CLOSE int fd = openat(directory_fd, path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    char text[4 * KIB];
    size_t size = 0;
    ssize_t got = 0;
    do {
        got = TEMP_FAILURE_RETRY(read(fd, text + size, sizeof text - 1 - size));
        if (got < 0)
            return NULL;
        size += (size_t)got;
    } while (got > 0 && size < sizeof text - 1 && !memchr(text, '\n', size));
    text[size] = '\0';
    return arena_copy(arena, text, strcspn(text, "\n"));
}

const char *file_read_link(struct arena *arena, int directory_fd, const char *path)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(directory_fd, path, target, sizeof target);
    return length < 0 ? NULL : arena_copy(arena, target, (size_t)length);
}

const char *file_beside_self(struct arena *arena, const char *name)
{
    const char *self = file_read_link(arena, AT_FDCWD, "/proc/self/exe");
    return self ? path_join(arena, path_dirname(arena, self), name) : NULL;
}

static void close_directory(DIR **directory)
{
    if (*directory)
        closedir(*directory);
}

int file_list(struct arena *arena, int directory_fd, const char *path, size_t limit,
              struct strings *names, struct error *error)
{
    *names = (struct strings){0};
    AUTO_CLOSE int fd = openat(directory_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    CLEANUP(close_directory) DIR *directory = fd < 0 ? NULL : fdopendir(fd);
    if (!directory)
        return error_errno(error, "cannot be listed");
    take_fd(&fd);

    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(directory);
        if (!entry && errno != 0)
            return error_errno(error, "cannot be listed");
        if (!entry)
            break;
        if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, ".."))
            continue;
        if (names->count == limit)
            return error_set(error, "has more than the limit of %zu entries", limit);
        APPEND(arena, *names, arena_strdup(arena, entry->d_name));
    }
    strings_sort(*names);
    return 0;
}

int file_open_log(const char *path)
{
    return open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
}

int file_write_fd(int fd, struct span content, struct error *error)
{
    for (size_t done = 0; done < content.size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, content.data + done, content.size - done));
        if (written < 0)
            return error_errno(error, "cannot be written");
        done += (size_t)written;
    }
    return 0;
}

int file_replace(const char *path, struct span content, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(staged_file_close) struct staged_file file = STAGED_FILE_INIT;
    if (staged_file_open(&arena, path, &file, error) < 0)
        return -1;
    if (file_write_fd(file.fd, content, error) < 0)
        return error_wrap(error, "%s", path);
    return staged_file_commit(&file, error);
}
