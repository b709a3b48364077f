#include "hardening/container/secret_files.h"

#include "base/child.h"
#include "base/file.h"
#include "base/root.h"
#include "formats/json_values.h"
#include "hardening/edit/state.h"
#include "hardening/paths.h"
#include "hardening/verify/census.h"
#include "scanner/cgroup.h"
#include "scanner/members.h"
#include "scanner/process.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { CHOWN_TIMEOUT_MS = 60000, MOST_FILES = 100000 };

/* The uid that reads the files, in the container and on this machine. */
struct owner {
    uid_t inside, outside;
    int user_namespace; /* the container's, if harden must join it to give a file away; or -1 */
};

static void owner_close(struct owner *owner)
{
    close_fd(&owner->user_namespace);
}

/* A socket may lead to another machine, as Docker Desktop's does. */
static int open_first_process(struct arena *arena, const struct container *container,
                              struct process *process, struct error *error)
{
    int pid = (int)json_integer_at(container->inspect, "State.Pid");
    if (container->engine.socket && process_open(arena, pid, process, error) == 0 &&
        process_is_of_container(process->fd, container->id))
        return process_read(arena, process, error);
    return error_set(error,
                     "a secret moves to a file on the engine's machine, and the engine at %s "
                     "cannot be seen to be on this one; run harden there",
                     container->engine.name);
}

static int find_owner(const struct container *container, uid_t uid, struct owner *owner,
                      struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(process_close) struct process process = {.fd = -1};
    if (open_first_process(&arena, container, &process, error) < 0)
        return -1;
    struct stat socket;
    if (stat(container->engine.socket, &socket) == 0 && socket.st_uid != 0 &&
        socket.st_uid != geteuid())
        return error_set(error,
                         "its engine is rootless and could not reach this user's files; to move "
                         "a secret, run harden as uid %u, without sudo",
                         socket.st_uid);
    int64_t outside = id_to_outside(process.identity.uid_map, uid);
    if (outside < 0)
        return error_set(error, "its user namespace has no uid %u", uid);
    *owner = (struct owner){uid, (uid_t)outside, -1};
    if (geteuid() == 0 || geteuid() == owner->outside)
        return 0;
    if (id_to_inside(process.identity.uid_map, geteuid()) == 0)
        owner->user_namespace = openat(process.fd, "ns/user", O_RDONLY | O_CLOEXEC);
    return owner->user_namespace >= 0
               ? 0
               : error_set(error, "only root can give a secret's file to uid %u; use sudo", uid);
}

/* The container would have a second way to the files. It might also put a link in the place of
 * one, and have the engine mount any file of the host at its next start. */
static int check_outside_mounts(struct arena *arena, const struct container *container,
                                const char *folder, struct error *error)
{
    const char *real = path_existing_part(arena, folder);
    size_t index = 0;
    json_t *mount = NULL;
    json_array_foreach (json_at(container->inspect, "Mounts"), index, mount) {
        const char *source = json_text_at(mount, "Source");
        AUTO_FREE char *shared = text_starts_with(source, "/") ? realpath(source, NULL) : NULL;
        if (shared && (path_beneath(real, shared) || path_beneath(folder, source)))
            return error_set(error, "secrets would be kept in %s, which it has mounted; %s", source,
                             STATE_CHOOSE_ANOTHER);
    }
    return 0;
}

int secret_files_check_possible(const struct container *container, struct moved_secrets secrets,
                                const char *folder, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(owner_close) struct owner owner = {.user_namespace = -1};
    if (find_owner(container, secrets.uid, &owner, error) < 0)
        return -1;
    if (strpbrk(folder, ":,\"") || !text_equal(folder, text_escape(&arena, span_of(folder))))
        return error_set(error, "a mount cannot name %s; %s", folder, STATE_CHOOSE_ANOTHER);
    if (check_outside_mounts(&arena, container, folder, error) < 0)
        return -1;
    return state_check_private(folder, error);
}

bool secret_files_are_in_memory(const char *folder)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct statfs filesystem;
    return statfs(path_existing_part(&arena, folder), &filesystem) == 0 &&
           (filesystem.f_type == TMPFS_MAGIC || filesystem.f_type == RAMFS_MAGIC);
}

struct gift {
    int fd;
    const struct owner *owner;
};

/* The user of a rootless engine has every capability in that engine's user namespace. */
static void give_from_inside(int socket, void *context)
{
    const struct gift *gift = context;
    struct error error;
    bool given = setns(gift->owner->user_namespace, CLONE_NEWUSER) == 0 &&
                 fchown(gift->fd, gift->owner->inside, (gid_t)-1) == 0;
    if (!given)
        error_errno(&error, "cannot give it to uid %u", gift->owner->inside);
    child_answer(socket, span_of(NULL), given ? NULL : &error);
}

static int give(int fd, const struct owner *owner, struct error *error)
{
    if (owner->user_namespace < 0)
        return fchown(fd, owner->outside, (gid_t)-1) < 0
                   ? error_errno(error, "cannot give it to uid %u", owner->outside)
                   : 0;
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(child_stop) struct child child = {0};
    struct span nothing;
    if (child_start(&child, give_from_inside, &(struct gift){fd, owner}, error) < 0)
        return -1;
    return child_receive(&child, &arena, CHOWN_TIMEOUT_MS, KIB, &nothing, error);
}

/* As the mount option "z" does: the container's label, without the categories that are its own. */
static int label_for_selinux(int fd, const struct container *container, struct error *error)
{
    const char *label = json_text_at(container->inspect, "MountLabel");
    if (!label || !*label)
        return 0;
    size_t size =
        text_matches(label, "*:*:*:*:*") ? (size_t)(strrchr(label, ':') - label) : strlen(label);
    return fsetxattr(fd, "security.selinux", label, size, 0) < 0
               ? error_errno(error, "cannot label it for SELinux")
               : 0;
}

static int write_file(int folder, const struct moved_secret *secret,
                      const struct container *original, const struct owner *owner,
                      struct error *error)
{
    AUTO_CLOSE int fd = openat(folder, secret->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400);
    if (fd < 0)
        return error_errno(error, "cannot be created");
    if (file_write_fd(fd, span_of(secret->value), error) < 0 ||
        label_for_selinux(fd, original, error) < 0 || give(fd, owner, error) < 0)
        return -1;
    return fsync(fd) < 0 || fsync(folder) < 0 ? error_errno(error, "cannot be written") : 0;
}

int secret_files_write(const struct container *original, struct moved_secrets secrets,
                       const char *folder, struct error *error)
{
    if (secrets.count == 0)
        return 0;
    CLEANUP(owner_close) struct owner owner = {.user_namespace = -1};
    if (find_owner(original, secrets.uid, &owner, error) < 0 ||
        state_make_folders(folder, error) < 0 || state_check_private(folder, error) < 0)
        return -1;
    AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return error_errno(error, "%s", folder);
    FOR_EACH (secret, secrets)
        if (write_file(fd, secret, original, &owner, error) < 0)
            return error_wrap(error, "%s/%s", folder, secret->name);
    return 0;
}

int secret_files_remove(const char *folder, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? 0 : error_errno(error, "%s", folder);
    struct strings names = {0};
    if (file_list(&arena, fd, ".", MOST_FILES, &names, error) < 0)
        return error_wrap(error, "%s", folder);
    /* An engine leaves an empty folder where it was to mount a file that had gone. */
    FOR_EACH (name, names)
        if (unlinkat(fd, *name, 0) < 0 &&
            (errno != EISDIR || unlinkat(fd, *name, AT_REMOVEDIR) < 0))
            return error_errno(error, "cannot remove %s/%s", folder, *name);
    return rmdir(folder) < 0 ? error_errno(error, "cannot remove %s", folder) : 0;
}

static bool lets_through(const struct stat *folder, const struct identity *agent, uid_t uid)
{
    if (folder->st_uid == uid)
        return folder->st_mode & S_IXUSR;
    return folder->st_mode & (identity_in_group(agent, folder->st_gid) ? S_IXGRP : S_IXOTH);
}

static int check_reachable(struct arena *arena, const struct process *first, struct root root,
                           const char *path, uid_t uid, struct error *error)
{
    uid_t outside = (uid_t)id_to_outside(first->identity.uid_map, uid);
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    if (root_resolve(arena, root, path, &file, error) < 0 || !S_ISREG(file.stat.st_mode) ||
        file.stat.st_uid != outside)
        return error_set(error,
                         "the new container does not have %s as a file of uid %u; does its "
                         "entrypoint mount something there?",
                         path, uid);
    FOR_EACH (name, file.searched) {
        CLEANUP(root_path_close) struct root_path folder = ROOT_PATH_INIT;
        if (root_resolve(arena, root, *name, &folder, error) < 0)
            return -1;
        if (!lets_through(&folder.stat, &first->identity, outside))
            return error_set(error, "uid %u cannot reach %s, since it may not enter %s", uid, path,
                             *name);
    }
    return 0;
}

static void search_process(struct arena *arena, const struct process *process,
                           struct moved_secrets secrets, struct strings *warnings)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    const char *name = text_escape(&scratch, span_of(process->name));
    struct strings variables = {0};
    struct error error;
    if (process_read_strings(&scratch, process, "environ", &variables, &error) < 0 &&
        error.code != ESRCH)
        strings_add_once(arena, warnings,
                         arena_printf(arena, "the environment of '%s' could not be read.", name));
    FOR_EACH (secret, secrets) {
        const char *whole = arena_printf(&scratch, "%s=%s", secret->name, secret->value);
        FOR_EACH (variable, variables)
            if (secret->trace ? strstr(*variable, secret->trace) != NULL
                              : text_equal(*variable, whole))
                strings_add_once(arena, warnings,
                                 arena_printf(arena,
                                              "'%s' has the value of %s in its environment again, "
                                              "put there from inside the container.",
                                              name, secret->name));
    }
}

/* Beside a process of root's, the agent cannot be told from a helper. */
static void note_other_user(struct arena *arena, const struct process *first,
                            const struct process *process, struct strings *warnings)
{
    long long uid = id_to_inside(first->identity.uid_map, process->identity.uid.effective);
    if (uid != 0)
        strings_add_once(arena, warnings,
                         arena_printf(arena,
                                      "'%s' runs as uid %lld and cannot read root's files. If that "
                                      "is the agent, undo this and give --user %lld.",
                                      text_escape(arena, span_of(process->name)), uid, uid));
}

static void search_processes(struct arena *arena, const struct container *container,
                             const struct process *first, struct moved_secrets secrets,
                             struct strings *warnings)
{
    uint64_t mounts = first->namespaces[NS_MOUNT];
    struct census census = census_take(arena);
    FOR_EACH (entry, census) {
        CLEANUP(arena_free) struct arena scratch = {0};
        CLEANUP(process_close) struct process process = {.fd = -1};
        struct error gone;
        if (process_open(&scratch, entry->pid, &process, &gone) < 0 ||
            !(cgroup_of_container(&scratch, process.fd, container->id) ||
              (mounts && process_namespace(process.fd, NS_MOUNT) == mounts)))
            continue;
        search_process(arena, &process, secrets, warnings);
        if (secrets.uid == 0)
            note_other_user(arena, first, &process, warnings);
    }
}

int secret_files_check_in_use(struct arena *arena, const struct container *container,
                              struct moved_secrets secrets, struct strings *warnings,
                              struct error *error)
{
    if (secrets.count == 0)
        return 0;
    CLEANUP(process_close) struct process first = {.fd = -1};
    if (open_first_process(arena, container, &first, error) < 0)
        return -1;
    search_processes(arena, container, &first, secrets, warnings);
    AUTO_CLOSE int root = openat(first.fd, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0) {
        APPEND(arena, *warnings, "only root could have checked that the agent finds the files.");
        return 0;
    }
    FOR_EACH (secret, secrets)
        if (check_reachable(arena, &first, root_at(root), moved_secret_path(arena, secret->name),
                            secrets.uid, error) < 0)
            return -1;
    return 0;
}
