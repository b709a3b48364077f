#include "launcher/handout/place.h"

#include "base/file.h"
#include "launcher/status.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define SHARED_MEMORY "/dev/shm"
#define PRIVATE_FOLDER SHARED_MEMORY "/harden-secret."

struct placing {
    struct arena *arena;
    struct handout *handout;
    struct owner owner, starter;
    struct error *error;
};

/* Files are read and made with the owner's rights. That needs no CHOWN, and a link that the owner
 * left before a restart leads root nowhere. */
static bool act_as(struct owner user)
{
    /* The real uid is always allowed, and brings back root's capabilities. */
    return seteuid(getuid()) == 0 && setegid(user.gid) == 0 && seteuid(user.uid) == 0;
}

static bool is_in_memory(const char *path)
{
    struct statfs system;
    return statfs(path, &system) == 0 &&
           (system.f_type == TMPFS_MAGIC || (uint32_t)system.f_type == RAMFS_MAGIC);
}

static int refuse_place(const struct placing *placing)
{
    struct error cause = *placing->error;
    return error_set(placing->error,
                     "%s; start the container with --tmpfs " SECRETS_FOLDER
                     ":uid=%u,gid=%u,mode=0700",
                     cause.message, placing->owner.uid, placing->owner.gid);
}

/* Where the path leads, if it is a link that an earlier start made. */
static const char *earlier_target(const struct placing *placing)
{
    const char *target = file_read_link(placing->arena, AT_FDCWD, placing->handout->path);
    const char *pattern =
        arena_printf(placing->arena, PRIVATE_FOLDER "%s/%s", "??????", placing->handout->name);
    return target && text_matches(target, pattern) ? target : NULL;
}

/* Anything else is the user's, and is never replaced. */
static bool is_from_earlier_start(const struct placing *placing, const struct stat *entry)
{
    struct stat folder;
    if (S_ISLNK(entry->st_mode))
        return earlier_target(placing) != NULL;
    return (S_ISSOCK(entry->st_mode) || entry->st_mode == (S_IFREG | S_IRUSR)) &&
           entry->st_uid == placing->owner.uid && is_in_memory(SECRETS_FOLDER) &&
           stat(SECRETS_FOLDER, &folder) == 0 && folder.st_dev == entry->st_dev;
}

static int remove_earlier(const struct placing *placing)
{
    const char *path = placing->handout->path, *target = earlier_target(placing);
    if (target && unlink(target) == 0)
        rmdir(path_dirname(placing->arena, target));
    if (unlink(path) == 0 || (act_as(placing->starter) && unlink(path) == 0))
        return act_as(placing->owner) ? 0 : error_set(placing->error, "cannot switch users");
    error_errno(placing->error, "cannot replace %s", path);
    return refuse_place(placing);
}

static bool has_same_file(const struct placing *placing)
{
    struct handout *handout = placing->handout;
    return handout->form == HANDOUT_FILE && file_is_regular(handout->path) &&
           text_equal(handout->value,
                      handout_read(&handout->memory, handout->path, placing->error));
}

static int keep_file(const struct placing *placing)
{
    struct arena *arena = placing->arena;
    struct handout *handout = placing->handout;
    const char *path = handout->path;
    struct stat file;
    if (stat(path, &file) < 0)
        return error_errno(placing->error, "%s is there already, and leads to no file", path);
    if (!S_ISREG(file.st_mode))
        return error_set(placing->error, "%s is there already, and is not a file", path);
    if (handout->form != HANDOUT_FILE)
        return error_set(placing->error,
                         "%s is a file already, which a socket would not hide; give the name alone",
                         path);
    const char *value = handout_read(&handout->memory, path, placing->error);
    if (!value)
        return error_wrap(placing->error, "as uid %u", placing->owner.uid);
    if (handout->value && !text_equal(handout->value, value))
        return error_set(placing->error, "the variable and %s differ; give only one", path);
    handout->value = value;
    if (file.st_mode & S_IROTH)
        status_note(arena,
                    arena_printf(arena, "%s was there already, and any user may read it", path));
    if (!is_in_memory(path))
        status_note(arena, arena_printf(arena, "%s was there already, and is on disk", path));
    return 0;
}

static int create_at(const struct placing *placing, const char *path)
{
    struct handout *handout = placing->handout;
    if (handout->form != HANDOUT_FILE) {
        handout->listener = handout_socket(path, SOCKET_LISTENS);
        return handout->listener < 0 ? error_errno(placing->error, "cannot listen at %s", path) : 0;
    }
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);
    if (fd < 0)
        return error_errno(placing->error, "cannot create %s", path);
    if (file_write_fd(fd, span_of(handout->value), placing->error) == 0)
        return 0;
    unlink(path);
    return error_wrap(placing->error, "%s", path);
}

static int link_to(const struct placing *placing, const char *target)
{
    const char *path = placing->handout->path;
    if (symlink(target, path) == 0 || (act_as(placing->starter) && symlink(target, path) == 0))
        return 0;
    return error_errno(placing->error, "cannot create %s", path);
}

static int create_behind_link(const struct placing *placing)
{
    if (!is_in_memory(SHARED_MEMORY))
        return error_set(placing->error,
                         "uid %u can write to memory neither in " SECRETS_FOLDER
                         " nor in " SHARED_MEMORY,
                         placing->owner.uid);
    char *folder = arena_strdup(placing->arena, PRIVATE_FOLDER "XXXXXX");
    umask(S_IRWXG | S_IRWXO);
    if (!mkdtemp(folder))
        return error_errno(placing->error, "cannot create a folder in " SHARED_MEMORY);
    umask(S_IXUSR | S_IRWXG | S_IRWXO);
    const char *target = path_join(placing->arena, folder, placing->handout->name);
    if (create_at(placing, target) == 0 && link_to(placing, target) == 0)
        return 0;
    act_as(placing->owner);
    unlink(target);
    rmdir(folder);
    return -1;
}

static int create(const struct placing *placing)
{
    umask(S_IXUSR | S_IRWXG | S_IRWXO);
    if (is_in_memory(SECRETS_FOLDER) && create_at(placing, placing->handout->path) == 0)
        return 0;
    return create_behind_link(placing) < 0 ? refuse_place(placing) : 0;
}

static int refuse_missing(const struct placing *placing)
{
    return error_set(placing->error,
                     "the variable is empty or not set, and there is no file %s; give one, as with "
                     "`docker run -e %s`",
                     placing->handout->path, placing->handout->name);
}

static int place_as_owner(const struct placing *placing)
{
    const struct handout *handout = placing->handout;
    struct stat entry;
    if (lstat(handout->path, &entry) < 0) {
        if (errno == ENOENT)
            return handout->value ? create(placing) : refuse_missing(placing);
        error_errno(placing->error, "uid %u cannot enter " SECRETS_FOLDER, placing->owner.uid);
        return refuse_place(placing);
    }
    if (!is_from_earlier_start(placing, &entry) || has_same_file(placing))
        return keep_file(placing);
    if (!handout->value)
        return file_is_regular(handout->path) ? keep_file(placing) : refuse_missing(placing);
    if (handout_is_served(handout->path)) {
        status_note(placing->arena,
                    arena_printf(placing->arena, "%s is served already, and stays as it is",
                                 handout->path));
        return 0;
    }
    return remove_earlier(placing) < 0 ? -1 : create(placing);
}

int place_handout(struct arena *arena, struct handout *handout, struct owner owner,
                  struct error *error)
{
    const struct placing placing = {arena, handout, owner, {geteuid(), getegid()}, error};
    const mode_t open_folder = S_IRWXU | S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH;
    mode_t mask = umask(0);
    /* If these fail, so does a later step, which can say more. */
    mkdir(path_dirname(arena, SECRETS_FOLDER), open_folder);
    mkdir(SECRETS_FOLDER, open_folder);
    int result = act_as(owner)
                     ? place_as_owner(&placing)
                     : error_set(error,
                                 "cannot switch to %u:%u, which takes root with SETUID and "
                                 "SETGID",
                                 owner.uid, owner.gid);
    if (!act_as(placing.starter))
        result = error_errno(error, "cannot switch back to uid %u", placing.starter.uid);
    umask(mask);
    return result;
}
