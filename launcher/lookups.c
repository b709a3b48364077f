/* What is to be hidden from a server is found by looking, and a file that is not found needs no
 * hiding. So a lookup that the kernel lacks the memory for must not return: cmake/allocator.cmake
 * puts these in the place of the C library's functions. */
#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <sys/types.h>

// NOLINTBEGIN(bugprone-macro-parentheses): these are declarations
#define GUARD(type, name, parameters, arguments, failure)                                          \
    type real_##name parameters __asm__("__real_" #name);                                          \
    type guarded_##name parameters __asm__("__wrap_" #name);                                       \
    type guarded_##name parameters                                                                 \
    {                                                                                              \
        type result = real_##name arguments;                                                       \
        if (result == (failure) && errno == ENOMEM)                                                \
            out_of_memory();                                                                       \
        return result;                                                                             \
    }
// NOLINTEND(bugprone-macro-parentheses)

GUARD(int, access, (const char *path, int mode), (path, mode), -1)
GUARD(int, stat, (const char *path, struct stat *file), (path, file), -1)
GUARD(int, lstat, (const char *path, struct stat *file), (path, file), -1)
GUARD(int, fstat, (int fd, struct stat *file), (fd, file), -1)
GUARD(int, fstatat, (int folder, const char *path, struct stat *file, int flags),
      (folder, path, file, flags), -1)
GUARD(ssize_t, readlinkat, (int folder, const char *path, char *target, size_t size),
      (folder, path, target, size), -1)
GUARD(char *, realpath, (const char *path, char *real), (path, real), NULL)
GUARD(DIR *, opendir, (const char *path), (path), NULL)
