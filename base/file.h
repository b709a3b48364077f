/* Bounded reads and whole writes of the auditor's own files and the kernel's.
 * A path that a target controls goes through base/root.h instead. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <sys/stat.h>

/* Closes `*fd` unless it is negative, and leaves it at -1. Keeps errno. */
void close_fd(int *fd);
#define AUTO_CLOSE CLEANUP(close_fd)

/* Takes a descriptor out of an AUTO_CLOSE variable. */
int take_fd(int *fd);

/* Both ends are included. */
void close_between(unsigned first, unsigned last);

/* These follow links, and are false for whatever cannot be examined. */
bool file_is_folder(const char *path);
bool file_is_regular(const char *path);
bool file_exists_in(struct arena *arena, const char *folder, const char *name);
bool file_is_at(const struct stat *file, const char *path);

bool file_is_same(const struct stat *one, const struct stat *other);

/* Reads to the end; more than `limit` bytes is an error (EFBIG). The data ends in a NUL. */
MUST_CHECK int file_read_fd(struct arena *arena, int fd, size_t limit, struct span *content,
                            struct error *error);

/* The same for `path` relative to `directory_fd`, with the path in the error. */
MUST_CHECK int file_read(struct arena *arena, int directory_fd, const char *path, size_t limit,
                         struct span *content, struct error *error);

/* The first line of a small kernel file, or NULL with errno set. */
const char *file_read_line(struct arena *arena, int directory_fd, const char *path);

/* The target of a symbolic link, or NULL with errno set. */
const char *file_read_link(struct arena *arena, int directory_fd, const char *path);

/* The path that `name` has in the running program's own folder, or NULL with errno set. */
const char *file_beside_self(struct arena *arena, const char *name);

/* The sorted names in a directory, without "." and "..". More than `limit` is an error. */
MUST_CHECK int file_list(struct arena *arena, int directory_fd, const char *path, size_t limit,
                         struct strings *names, struct error *error);

/* To append to, and the user's alone if it is new. It follows no link and never waits. */
int file_open_log(const char *path);

MUST_CHECK int file_write_fd(int fd, struct span content, struct error *error);

/* Readers see the old content or the new, never a part. */
MUST_CHECK int file_replace(const char *path, struct span content, struct error *error);
