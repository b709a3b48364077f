#include "scanner/secrets/view.h"

#include "base/file.h"
#include "scanner/members.h"
#include "scanner/permission.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int open_root(const struct scan *scan, const struct process *viewer)
{
    int fd = viewer->fd < 0 ? -1 : openat(viewer->fd, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 && (viewer->fd < 0 || same_mounts(viewer->fd, scan->main->fd)))
        fd = fcntl(scan->root.fd, F_DUPFD_CLOEXEC, 0);
    return fd;
}

/* A /proc lists the processes of one PID namespace, and of those below it. */
static enum tristate proc_lists(int root_fd, const char *mount_point, const struct process *viewer,
                                const struct process *holder)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(root_path_close) struct root_path init = ROOT_PATH_INIT;
    struct error ignored;
    uint64_t listed = 0;
    if (root_resolve(&arena, root_at(root_fd), path_join(&arena, mount_point, "1"), &init,
                     &ignored) == 0)
        listed = process_namespace(init.fd, NS_PID);
    if (listed != 0 && holder->pid_namespace.count > 0)
        return known(namespace_distance(holder->pid_namespace, listed) >= 0);
    return same_mounts(viewer->fd, holder->fd) ? YES : UNKNOWN;
}

static bool hides_processes(const struct mount_entry *proc, const struct identity *reader)
{
    const char *gid = strstr(proc->filesystem_options, "gid=");
    uint32_t exempt = gid ? (uint32_t)strtoul(gid + strlen("gid="), NULL, 10) : 0;
    if (!strstr(proc->filesystem_options, "hidepid="))
        return false;
    return has_option(proc->filesystem_options, "hidepid=ptraceable") ||
           !(identity_in_group(reader, exempt) || identity_can_take_gid(reader, exempt));
}

static enum tristate has_pid_for(const struct process *holder, const struct process *viewer)
{
    if (viewer->namespaces[NS_PID] != 0 && holder->pid_namespace.count > 0)
        return known(namespace_distance(holder->pid_namespace, viewer->namespaces[NS_PID]) >= 0);
    return viewer->nested_pids.count > holder->nested_pids.count ? NO : YES;
}

void view_of_process(const struct scan *scan, const struct process *viewer,
                     struct access_request *request)
{
    const struct identity *reader = request->reader;
    request->by_pid = has_pid_for(request->holder, viewer);
    request->hidepid = false;
    request->in_proc = YES;
    /* With SYS_ADMIN it can mount a new /proc, or uncover an old one. */
    if (viewer->fd < 0 || (capability_in(reader->capabilities.permitted, CAP_SYS_ADMIN) &&
                           in_container_user_namespace(scan, reader)))
        return;

    CLEANUP(arena_free) struct arena arena = {0};
    AUTO_CLOSE int root_fd = open_root(scan, viewer);
    struct mount_table table = {0};
    struct error ignored;
    request->in_proc = mountinfo_read(&arena, viewer->fd, &table, &ignored) < 0 ? UNKNOWN : NO;
    request->hidepid = request->in_proc == NO;
    FOR_EACH (entry, table) {
        if (!text_equal(entry->type, "proc") || !text_equal(entry->root, "/") ||
            mount_is_covered(table, entry))
            continue;
        enum tristate lists = proc_lists(root_fd, entry->mount_point, viewer, request->holder);
        request->in_proc = either(request->in_proc, lists);
        request->hidepid &= lists == NO || hides_processes(entry, reader);
    }
    request->hidepid &= request->in_proc != NO;
}

/* Where the viewer's mounts show the container's `path`, or NULL. */
static const char *translate(struct arena *arena, struct mounts mounts,
                             const struct process *viewer, const char *path)
{
    const struct mount_entry *home = mount_holding(mounts, path);
    struct mount_table table;
    struct error ignored;
    if (!home || !home->root || mountinfo_read(arena, viewer->fd, &table, &ignored) < 0)
        return NULL;
    struct mount_entry file = *home;
    const char *rest = path_beneath(path, home->mount_point);
    file.root = *rest ? path_join(arena, home->root, rest) : home->root;
    return mount_path_in(arena, table, &file);
}

static bool can_read_at(int root_fd, const char *path, const struct stat *wanted,
                        const struct identity *identity)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    struct error ignored;
    return path && root_resolve(&arena, root_at(root_fd), path, &file, &ignored) == 0 &&
           file_is_same(&file.stat, wanted) &&
           may_reach_file(identity, root_at(root_fd), &file,
                          S_ISSOCK(file.stat.st_mode) ? W_OK : R_OK);
}

enum tristate view_can_read(const struct scan *scan, struct mounts mounts,
                            const struct process *viewer, const struct identity *identity,
                            const char *path)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    AUTO_CLOSE int root_fd = open_root(scan, viewer);
    struct error ignored;
    if (root_fd < 0 || root_resolve(&arena, scan->root, path, &file, &ignored) < 0)
        return UNKNOWN;
    return known(
        can_read_at(root_fd, path, &file.stat, identity) ||
        can_read_at(root_fd, translate(&arena, mounts, viewer, path), &file.stat, identity));
}

static bool is_same_file(struct root a, const char *in, struct root b, const char *path)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(root_path_close) struct root_path in_a = ROOT_PATH_INIT;
    CLEANUP(root_path_close) struct root_path in_b = ROOT_PATH_INIT;
    struct error ignored;
    return in && root_resolve(&arena, a, in, &in_a, &ignored) == 0 &&
           root_resolve(&arena, b, path, &in_b, &ignored) == 0 &&
           file_is_same(&in_a.stat, &in_b.stat);
}

/* A mount point cannot be renamed, even where its folder can be written. */
static bool is_pinned(struct arena *arena, const struct process *viewer, const char *folder,
                      const char *path)
{
    const char *rest = path_beneath(path, folder);
    struct mount_table table;
    struct error ignored;
    if (!rest || !*rest || viewer->fd < 0 ||
        mountinfo_read(arena, viewer->fd, &table, &ignored) < 0)
        return false;
    const char *next = path_join(arena, folder, arena_copy(arena, rest, strcspn(rest, "/")));
    FOR_EACH (entry, table)
        if (text_equal(entry->mount_point, next))
            return true;
    return false;
}

enum tristate view_can_rewrite(const struct scan *scan, struct mounts mounts,
                               const struct process *viewer, const struct identity *identity,
                               const char *path, const char **way)
{
    CLEANUP(arena_free) struct arena arena = {0};
    AUTO_CLOSE int root_fd = open_root(scan, viewer);
    struct root view = viewer->fd < 0 ? scan->root : root_at(root_fd);
    if (!root_is_open(view))
        return UNKNOWN;
    /* It may be mounted elsewhere, and something else in its place. */
    const char *seen = path;
    if (viewer->fd >= 0 && !is_same_file(view, seen, scan->root, path))
        seen = translate(&arena, mounts, viewer, path);
    if (viewer->fd >= 0 && !is_same_file(view, seen, scan->root, path))
        return NO;
    *way = way_to_rewrite(scan->arena, identity, view, seen);
    if (!*way)
        return NO;
    bool real =
        viewer->fd < 0 || text_equal(*way, seen) || is_same_file(view, *way, scan->root, *way);
    return real && !is_pinned(&arena, viewer, *way, seen) ? YES : UNKNOWN;
}
