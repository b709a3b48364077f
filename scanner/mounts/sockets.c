/* Container engines' sockets that can be named from inside. A socket is known by its inode, so a
 * new name or a hard link hides nothing; a file that only has the name is none. */
#include "scanner/mounts/mounts.h"

#include "base/file.h"
#include "scanner/mounts/walk.h"

#include <fcntl.h>
#include <string.h>
#include <sys/sysmacros.h>

enum { DEEPEST_SEARCH = 32 };

static const char usual_sockets[] =
    "/run/docker.sock /run/podman/podman.sock /run/containerd/containerd.sock /run/crio/crio.sock "
    "/run/docker/containerd/containerd.sock /run/k3s/containerd/containerd.sock "
    "/run/buildkit/buildkitd.sock /run/cri-dockerd.sock /run/user/1000/docker.sock "
    "/run/user/1000/podman/podman.sock";
static const char socket_names[] =
    "docker.sock docker.*.sock podman.sock containerd.sock crio.sock "
    "buildkitd.sock cri-dockerd.sock dockershim.sock";

struct search {
    struct scan *scan;
    struct strings host_paths;
    struct special_files on_host;
    struct strings recorded;
};

static void record(struct search *search, const char *path, const char *host_path,
                   const char *doubt, const char *basis)
{
    if (strings_contain(search->recorded, path))
        return;
    APPEND(search->scan->arena, search->recorded, path);
    ADD_ROW(search->scan->snapshot, "runtime_sockets", text_column("socket", path),
            text_column("host_path", host_path),
            tristate_column("reachable", doubt ? UNKNOWN : YES), text_column("reason", doubt),
            text_column("basis", basis));
}

/* The last field of each line is the path that the socket was bound to. */
static void add_bound_sockets(struct search *search, int process_fd)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct span text;
    struct error ignored;
    if (file_read(&arena, process_fd, "net/unix", 64 * MIB, &text, &ignored) < 0)
        return;
    struct strings lines = text_split(&arena, text, "\n");
    FOR_EACH (line, lines) {
        const char *path = strstr(*line, " /");
        if (path && text_ends_with(path, ".sock") &&
            text_matches(path_basename(path), socket_names))
            strings_add_once(search->scan->arena, &search->host_paths,
                             arena_strdup(search->scan->arena, path + 1));
    }
}

static void find_on_host(struct search *search)
{
    struct scan *scan = search->scan;
    AUTO_CLOSE int own_fd = process_open_own_directory();
    int host_fd = scan->supervisor_fd >= 0 ? scan->supervisor_fd : own_fd;
    add_bound_sockets(search, host_fd);
    AUTO_CLOSE int root_fd = openat(host_fd, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
    FOR_EACH (path, search->host_paths) {
        CLEANUP(root_path_close) struct root_path socket = ROOT_PATH_INIT;
        struct error ignored;
        if (root_resolve(scan->arena, root_at(root_fd), *path, &socket, &ignored) == 0 &&
            S_ISSOCK(socket.stat.st_mode))
            APPEND(scan->arena, search->on_host, {socket.path, socket.stat});
    }
}

static void judge(struct search *search, const struct mount *mount, const struct special_file *file)
{
    if (!S_ISSOCK(file->stat.st_mode))
        return;
    FOR_EACH (socket, search->on_host)
        if (file_is_same(&socket->stat, &file->stat))
            record(search, file->path, socket->path, NULL, "observed");
    bool is_the_mount = text_equal(file->path, mount->entry.mount_point);
    if (text_matches(path_basename(file->path), socket_names) ||
        (is_the_mount && text_matches(path_basename(mount->entry.root), socket_names)))
        record(search, file->path, NULL, NULL, "inferred");
    else if (search->scan->from_inside && file->stat.st_nlink > 1)
        record(search, file->path, NULL,
               arena_printf(search->scan->arena,
                            "The socket %s has a second name, which only the host can see",
                            file->path),
               "inferred");
}

static bool look_at(struct search *search, const struct mount *mount, const char *path, int depth)
{
    struct scan *scan = search->scan;
    struct special_files files = find_special_files(scan->arena, scan->root, path, depth);
    FOR_EACH (file, files)
        judge(search, mount, file);
    return !files.incomplete;
}

/* Only a socket that has a hard link somewhere is worth searching a whole mount for. */
static bool may_hold_link(const struct search *search, const struct mount *mount)
{
    FOR_EACH (socket, search->on_host) {
        dev_t device = socket->stat.st_dev;
        if (socket->stat.st_nlink > 1 &&
            text_equal(mount->entry.device,
                       arena_printf(search->scan->arena, "%u:%u", major(device), minor(device))))
            return true;
    }
    return false;
}

static void search_mount(struct search *search, const struct mount *mount)
{
    struct arena *arena = search->scan->arena;
    const char *point = mount->entry.mount_point;
    if (may_hold_link(search, mount) && !look_at(search, mount, point, DEEPEST_SEARCH))
        scan_doubt(search->scan, "sockets",
                   "An engine's socket has a hard link, and %s is too large to search", point);
    if ((mount->kind == MOUNT_KERNEL && !text_equal(mount->entry.type, "tmpfs")) ||
        (mount->kind == MOUNT_ROOT && !mount->host_path))
        return;
    look_at(search, mount, point, 1);
    if (mount->kind == MOUNT_KERNEL || mount->kind == MOUNT_ENGINE)
        return;
    FOR_EACH (socket, search->on_host)
        if (path_beneath(socket->path, mount->host_path))
            look_at(search, mount,
                    path_join(arena, point, path_beneath(socket->path, mount->host_path)), 0);
    /* From inside, the mount could be any folder on the way to a socket. */
    if (search->scan->from_inside)
        FOR_EACH (path, search->host_paths)
            for (const char *tail = *path; tail; tail = strchr(tail + 1, '/'))
                look_at(search, mount, path_join(arena, point, tail), 0);
}

/* With no view of the files, by the host paths alone. */
static void compare_paths(struct search *search, const struct mount *mount)
{
    if (mount->kind != MOUNT_BIND)
        return;
    if (text_matches(path_basename(mount->host_path), socket_names))
        record(search, mount->entry.mount_point, mount->host_path, NULL, "declared");
    if (mount->doubt) {
        bool named = text_matches(path_basename(mount->entry.mount_point), socket_names) ||
                     text_matches(mount->file_name, socket_names);
        record(search, mount->entry.mount_point, NULL, named ? NULL : mount->doubt, "inferred");
    }
    FOR_EACH (path, search->host_paths) {
        const char *rest = path_beneath(*path, mount->host_path);
        if (rest) {
            record(search, path_join(search->scan->arena, mount->entry.mount_point, rest), *path,
                   NULL, "inferred");
            return;
        }
    }
}

void record_runtime_sockets(struct scan *scan, struct mounts mounts)
{
    struct search search = {.scan = scan,
                            .host_paths = text_split(scan->arena, span_of(usual_sockets), " ")};
    strings_add_once(scan->arena, &search.host_paths, scan->engine_socket);
    snapshot_set_source(scan->snapshot, "sockets", SOURCE_READ, NULL);
    bool in_view = mounts_are_in_view(scan);
    if (in_view && !scan->from_inside)
        find_on_host(&search);
    FOR_EACH (mount, mounts) {
        (in_view ? search_mount : compare_paths)(&search, mount);
        if (scan->running && !in_view && mount->kind == MOUNT_BIND)
            scan_doubt(scan, "sockets", "%s", scan->files_doubt);
    }
}
