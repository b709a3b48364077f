#include "hardening/edit/state.h"

#include "base/child.h"
#include "base/file.h"
#include "hardening/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sha2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOCK_WAIT_MS = 60000, LOCK_POLL_MS = 50 };

const char *state_folder(struct arena *arena, struct error *error)
{
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    if (text_starts_with(state, "/"))
        return path_join(arena, state, "mcpaudit");
    if (text_starts_with(home, "/"))
        return path_join(arena, home, ".local/state/mcpaudit");
    error_set(error, "set HOME or XDG_STATE_HOME, for the undo record");
    return NULL;
}

const char *state_new_id(struct arena *arena)
{
    return arena_printf(arena, "%08x", arc4random());
}

const char *state_digest(struct arena *arena, struct span bytes)
{
    return SHA256Data((const uint8_t *)bytes.data, bytes.size,
                      arena_alloc(arena, SHA256_DIGEST_STRING_LENGTH));
}

const char *state_secrets_folder(struct arena *arena, const char *project, struct error *error)
{
    const char *state = state_folder(arena, error);
    AUTO_FREE char *real = state ? realpath(project, NULL) : NULL;
    if (state && !real)
        error_errno(error, "%s", project);
    if (!real)
        return NULL;
    char *name = arena_printf(arena, "%.40s", path_basename(real));
    for (char *at = name; *at; at++)
        if (!text_matches((char[]){*at, '\0'}, "[-A-Za-z0-9]"))
            *at = '_';
    return arena_printf(arena, "%s/secrets/%s-%.12s", state, name,
                        state_digest(arena, span_of(real)));
}

static int sync_folder(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd < 0 ? -1 : folder_sync(fd);
}

int state_make_folders(const char *path, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *made = "/";
    struct strings names = text_split(&arena, span_of(path), "/");
    FOR_EACH (name, names) {
        const char *above = made;
        made = path_join(&arena, above, *name);
        if (mkdir(made, 0700) < 0 ? errno != EEXIST : sync_folder(above) < 0)
            return error_errno(error, "cannot create %s", made);
    }
    return 0;
}

static bool others_can_change(const struct stat *entry)
{
    bool is_shared =
        entry->st_mode & S_IWOTH || (entry->st_mode & S_IWGRP && entry->st_gid != getegid());
    return (entry->st_uid != 0 && entry->st_uid != geteuid()) ||
           (S_ISDIR(entry->st_mode) && is_shared && !(entry->st_mode & S_ISVTX));
}

int state_check_private(const char *folder, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *repository = path_repository(&arena, folder);
    if (repository)
        return error_set(error, "secrets would be kept in the repository %s; %s", repository,
                         STATE_CHOOSE_ANOTHER);
    /* Another user could put a link in the place of a file, as when sudo has kept their HOME. */
    const char *const ways[] = {folder, path_existing_part(&arena, folder)};
    struct stat entry;
    FOR_EACH_IN_TABLE (way, ways)
        for (const char *above = *way; !text_equal(above, "/"); above = path_dirname(&arena, above))
            if (lstat(above, &entry) == 0 && others_can_change(&entry))
                return error_set(error,
                                 "secrets would be kept beneath %s, which another user can "
                                 "change; use sudo -H, or %s",
                                 above, STATE_CHOOSE_ANOTHER);
    return 0;
}

int lock_within_a_minute(int fd)
{
    int64_t deadline = monotonic_ms() + LOCK_WAIT_MS;
    while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
        if (errno != EWOULDBLOCK || monotonic_ms() > deadline)
            return -1;
        poll(NULL, 0, LOCK_POLL_MS);
    }
    return 0;
}

int state_lock(const char *path, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0 && lock_within_a_minute(fd) == 0)
        return take_fd(&fd);
    return errno == EWOULDBLOCK ? error_set(error, "another harden is still working on it")
                                : error_errno(error, "%s", path);
}

int folder_sync(int fd)
{
    return fsync(fd) < 0 && errno != EINVAL ? -1 : 0;
}

int state_save(const char *path, struct span content, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *temporary = arena_printf(&arena, "%s.new", path);
    AUTO_CLOSE int fd =
        open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd >= 0 && file_write_fd(fd, content, error) == 0 && fsync(fd) == 0 &&
        rename(temporary, path) == 0 && sync_folder(path_dirname(&arena, path)) == 0)
        return 0;
    error_errno(error, "%s: cannot be written", path);
    unlink(temporary);
    return -1;
}
