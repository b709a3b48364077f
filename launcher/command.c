#include "launcher/command.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char DEFAULT_PATH[] = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/* 0, or why it is none. Whether this user may run it is left to execve(2). */
static int check_program(const char *path)
{
    struct stat file;
    if (stat(path, &file) < 0)
        return errno;
    return S_ISREG(file.st_mode) && (file.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) ? 0 : EACCES;
}

static const char *search_path(struct arena *arena, const char *name, struct error *error)
{
    const char *variable = getenv("PATH");
    struct strings folders = text_split(arena, span_of(variable ? variable : DEFAULT_PATH), ":");
    int cause = ENOENT;
    FOR_EACH (folder, folders) {
        const char *path = path_join(arena, *folder, name);
        struct stat file;
        if (check_program(path) == 0)
            return path;
        if (stat(path, &file) == 0 && S_ISREG(file.st_mode))
            cause = EACCES;
    }
    errno = cause;
    error_errno(error, "cannot run '%s' from PATH", name);
    return NULL;
}

const char *command_find(struct arena *arena, const char *name, struct error *error)
{
    if (!strchr(name, '/'))
        return search_path(arena, name, error);
    errno = check_program(name);
    if (errno == 0)
        return name;
    error_errno(error, "cannot run '%s'", name);
    return NULL;
}

enum launch_status command_failure(const struct error *error)
{
    return error->code == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

static bool read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    return pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

static const char *elf_loader(struct arena *arena, int fd)
{
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    if (!read_at(fd, &header, sizeof header, 0) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_phentsize != sizeof segment)
        return NULL;
    for (size_t i = 0; i < header.e_phnum; i++) {
        if (!read_at(fd, &segment, sizeof segment, header.e_phoff + i * sizeof segment))
            return NULL;
        if (segment.p_type != PT_INTERP || segment.p_filesz > PATH_MAX)
            continue;
        char *loader = arena_alloc(arena, segment.p_filesz + 1);
        return read_at(fd, loader, segment.p_filesz, segment.p_offset) ? loader : NULL;
    }
    return NULL;
}

const char *command_loader(struct arena *arena, const char *path)
{
    for (int depth = 0; depth <= MAX_INTERPRETERS && check_program(path) == 0; depth++) {
        AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
        char start[SHEBANG_SIZE + 1] = {0};
        if (fd < 0 || read(fd, start, SHEBANG_SIZE) < 0)
            return NULL;
        if (!text_starts_with(start, "#!"))
            return elf_loader(arena, fd);
        const char *interpreter = start + 2 + strspn(start + 2, " \t");
        path = arena_copy(arena, interpreter, strcspn(interpreter, " \t\n"));
    }
    return NULL;
}

enum launch_status command_run(const char *path, char **arguments, struct error *error)
{
    execv(path, arguments);
    if (errno == ENOENT) {
        error_set(error, "cannot run '%s': its interpreter or dynamic loader is missing", path);
        return STATUS_NOT_FOUND;
    }
    error_errno(error, "cannot run '%s'", path);
    return STATUS_CANNOT_RUN;
}
