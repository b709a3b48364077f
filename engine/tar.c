#include "engine/tar.h"

#include "base/file.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* An entry of a POSIX ustar archive. */
static int write_entry(int fd, const struct tar_file *file, struct error *error)
{
    enum { MODE = 100, UID = 108, GID = 116, SIZE = 124, TIME = 136, SUM = 148, MAGIC = 257 };
    static const char padding[TAR_BLOCK];
    char header[TAR_BLOCK] = {0};
    snprintf(header, MODE, "%s", file->name);
    snprintf(header + MODE, UID - MODE, "%07o", file->mode & 0777);
    snprintf(header + SIZE, TIME - SIZE, "%011o", (unsigned)file->content.size);
    snprintf(header + SUM, MAGIC - SUM, "        0"); /* the sum counts as blanks; a regular file */
    snprintf(header + MAGIC, TAR_BLOCK - MAGIC, "ustar%c00", '\0');
    unsigned sum = 0;
    FOR_EACH_IN_TABLE (byte, header)
        sum += (unsigned char)*byte;
    snprintf(header + SUM, 7, "%06o", sum & 0777777);
    if (file_write_fd(fd, (struct span){header, sizeof header}, error) < 0 ||
        file_write_fd(fd, file->content, error) < 0)
        return -1;
    return file_write_fd(fd, (struct span){padding, -file->content.size % TAR_BLOCK}, error);
}

int tar_pack(const struct tar_file *files, size_t count, struct error *error)
{
    static const char end[2 * TAR_BLOCK];
    AUTO_CLOSE int fd = memfd_create("tar", MFD_CLOEXEC);
    if (fd < 0)
        return error_errno(error, "cannot make a file in memory");
    for (size_t i = 0; i < count; i++)
        if (write_entry(fd, &files[i], error) < 0)
            return -1;
    if (file_write_fd(fd, (struct span){end, sizeof end}, error) < 0)
        return -1;
    return lseek(fd, 0, SEEK_SET) < 0 ? error_errno(error, "cannot read a file in memory")
                                      : take_fd(&fd);
}
