#include "hardening/fix/image/own_files.h"

#include "base/file.h"
#include "scanner/mounts/mountinfo.h"
#include "scanner/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define CAPABILITY_ATTRIBUTE "security.capability"
#define INITIAL_PID_NAMESPACE 0xEFFFFFFCU /* PROC_PID_INIT_INO */

enum { MAX_ENTRIES = 1000000 };

static bool look(int fd, const char *path, int flags, struct statx *status)
{
    return statx(fd, path, flags | AT_NO_AUTOMOUNT, STATX_TYPE | STATX_MODE | STATX_MNT_ID,
                 status) == 0 &&
           (status->stx_mask & STATX_MNT_ID);
}

static const struct mount_entry *mount_at(struct mount_table table, const char *point)
{
    const struct mount_entry *top = NULL;
    FOR_EACH (mount, table)
        top = text_equal(mount->mount_point, point) ? mount : top;
    return top;
}

/* A host can have any one of these signs: a live system's root is an overlay, a service has a pid
 * namespace, and a system that was made from an image may keep /.dockerenv. Engines and builders
 * all mount /etc/hosts. */
static const char *missing_sign(struct mount_table table)
{
    struct stat pids;
    const struct mount_entry *root = mount_at(table, "/");
    if (stat("/proc/self/ns/pid", &pids) < 0 || pids.st_ino == INITIAL_PID_NAMESPACE)
        return "it shares the host's processes";
    if (!mount_at(table, "/etc/hosts") && !mount_at(table, "/run/.containerenv"))
        return "no engine has mounted /etc/hosts";
    if (!root || !text_matches(root->type, "overlay fuse.fuse-overlayfs") ||
        !text_equal(root->root, "/"))
        return "its root is not an overlay of layers";
    return NULL;
}

int own_files_open(struct own_files *files, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct mount_table table;
    AUTO_CLOSE int self = process_open_own_directory();
    const char *missing = self < 0 || mountinfo_read(&arena, self, &table, error) < 0
                              ? "its mounts cannot be read"
                              : missing_sign(table);
    if (missing)
        return error_set(error,
                         "--fix self changes system files, and works only in a container or a "
                         "build. This does not look like one: %s",
                         missing);
    struct statx root;
    if (!look(AT_FDCWD, "/", 0, &root))
        return error_set(error, "--fix self needs Linux 5.8, to tell a volume from the image");
    files->mount_id = root.stx_mnt_id;
    return 0;
}

bool own_files_have(const struct own_files *files, const char *path)
{
    struct statx status;
    return look(AT_FDCWD, path, 0, &status) && status.stx_mnt_id == files->mount_id;
}

int own_files_find_privileged(struct arena *arena, const struct own_files *files,
                              struct privileged_files *found, struct error *error)
{
    struct strings folders = {0};
    APPEND(arena, folders, "/");
    while (folders.count > 0) {
        CLEANUP(arena_free) struct arena scratch = {0};
        const char *folder = folders.items[--folders.count];
        struct strings names;
        if (file_list(&scratch, AT_FDCWD, folder, MAX_ENTRIES, &names, error) < 0)
            return -1;
        FOR_EACH (name, names) {
            const char *path = path_join(&scratch, folder, *name);
            struct statx status;
            if (!look(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, &status) ||
                status.stx_mnt_id != files->mount_id)
                continue;
            if (S_ISDIR(status.stx_mode))
                APPEND(arena, folders, arena_strdup(arena, path));
            if (!S_ISREG(status.stx_mode) || !(status.stx_mode & 0111))
                continue;
            bool capable = lgetxattr(path, CAPABILITY_ATTRIBUTE, NULL, 0) > 0;
            if (capable || (status.stx_mode & (S_ISUID | S_ISGID)))
                APPEND(arena, *found, {arena_strdup(arena, path), status.stx_mode, capable});
        }
    }
    return 0;
}

int own_files_disarm(const struct own_files *files, const char *path, struct error *error)
{
    struct statx status;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 || !look(fd, "", AT_EMPTY_PATH, &status))
        return error_errno(error, "%s", path);
    if (status.stx_mnt_id != files->mount_id)
        return error_set(error, "%s is on a mount now", path);
    if (fchmod(fd, status.stx_mode & 01777) < 0 ||
        (fgetxattr(fd, CAPABILITY_ATTRIBUTE, NULL, 0) > 0 &&
         fremovexattr(fd, CAPABILITY_ATTRIBUTE) < 0))
        return error_errno(error, "%s", path);
    return 0;
}
