#include "launcher/egress/local.h"

#include "base/file.h"
#include "base/root.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

static void keep_place(struct arena *arena, struct local_places *places, const char *path,
                       mode_t type)
{
    struct stat status;
    if (!path || stat(path, &status) < 0 || (status.st_mode & S_IFMT) != type)
        return;
    APPEND(arena, *places, open(path, O_PATH | O_CLOEXEC));
}

struct local_places local_places_open(struct arena *arena, const struct sandbox *sandbox)
{
    struct local_places places = {0};
    keep_place(arena, &places, sandbox->home, S_IFDIR);
    keep_place(arena, &places, sandbox->temporary, S_IFDIR);
    FOR_EACH (grant, sandbox->grants)
        if (grant->writable)
            keep_place(arena, &places, grant->path, S_IFSOCK);
    return places;
}

void local_places_close(struct local_places *places)
{
    FOR_EACH (fd, *places)
        close_fd(fd);
}

static bool is_at(const struct stat *file, int folder, const char *name)
{
    struct stat other;
    return fstatat(folder, name, &other, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW) == 0 &&
           file_is_same(&other, file);
}

static bool is_a_place(struct local_places places, const struct stat *file)
{
    FOR_EACH (fd, places)
        if (is_at(file, *fd, ""))
            return true;
    return false;
}

static bool is_beneath_a_place(struct arena *arena, struct local_places places, int root,
                               const struct root_path *socket)
{
    struct error ignored;
    CLEANUP(root_path_close) struct root_path folder = ROOT_PATH_INIT;
    if (root_resolve(arena, root_at(root), path_dirname(arena, socket->path), &folder, &ignored) <
            0 ||
        !is_at(&socket->stat, folder.fd, path_basename(socket->path)))
        return false;
    for (size_t depth = path_depth(socket->path); depth > 0; depth--) {
        if (is_a_place(places, &folder.stat))
            return true;
        int parent = openat(folder.fd, "..", O_PATH | O_DIRECTORY | O_CLOEXEC);
        close_fd(&folder.fd);
        folder.fd = parent;
        if (fstat(folder.fd, &folder.stat) < 0)
            break;
    }
    return false;
}

/* Through the descriptor, so that it is the very file that was judged. */
static int connect_to_file(const struct call *call, int file, int type)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", file);
    AUTO_CLOSE int made = socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (made < 0 || connect(made, (const struct sockaddr *)&address, sizeof address) < 0)
        return -errno;
    return call_replace_socket(call, made);
}

/* The C library tries these by itself, and does without. They would look up names for the server.
 */
static bool is_name_service(const char *path)
{
    return text_matches(path, "*/run/nscd/socket /run/systemd/resolve/* /run/systemd/userdb/*");
}

static const char *absolute_path(struct arena *arena, const struct call *call, const char *path)
{
    if (*path == '/')
        return path;
    const char *folder =
        file_read_link(arena, AT_FDCWD, arena_printf(arena, "/proc/%d/cwd", call->thread));
    return path_join(arena, folder ? folder : "/", path);
}

long local_connect(struct gate *gate, struct local_places places, const struct call *call,
                   const struct sockaddr_un *address)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *given = arena_copy(&arena, address->sun_path, sizeof address->sun_path);
    if (!*given) {
        refusal_log_add(&gate->log, arena_printf(&arena, "@%s", given + 1),
                        "abstract sockets are never allowed");
        return -EACCES;
    }

    struct error error;
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    AUTO_CLOSE int root =
        open(arena_printf(&arena, "/proc/%d/root", call->thread), O_PATH | O_CLOEXEC);
    if (root < 0)
        return -errno;
    if (root_resolve(&arena, root_at(root), absolute_path(&arena, call, given), &file, &error) < 0)
        return root_is_absent(&error) ? -ENOENT : -EACCES;
    if (!S_ISSOCK(file.stat.st_mode))
        return -ECONNREFUSED;
    if (!is_a_place(places, &file.stat) && !is_beneath_a_place(&arena, places, root, &file)) {
        if (!is_name_service(file.path))
            refusal_log_add(&gate->log, file.path, "this socket is not listed under `write`");
        return -EACCES;
    }
    int result = connect_to_file(call, file.fd, SOCK_STREAM);
    return result == -EPROTOTYPE ? connect_to_file(call, file.fd, SOCK_SEQPACKET) : result;
}
