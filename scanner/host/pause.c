/* Whoever starts a container can give it the name, label or annotation of a pause container. */
#include "scanner/host/listing.h"

#include "base/file.h"
#include "scanner/cgroup.h"
#include "scanner/mounts/mounts.h"
#include "scanner/mounts/walk.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* `pause` and catatonit have a few hundred KiB; an interpreter, or one more thread, takes more. */
#define MAX_DATA_SIZE (2 * MIB)

static bool is_small(struct arena *arena, const struct process *process)
{
    enum { DATA_AND_STACK = 5 };
    struct strings fields =
        text_split(arena, span_of(file_read_line(arena, process->fd, "statm")), " ");
    uint64_t pages = 0;
    return fields.count > DATA_AND_STACK &&
           text_to_number(fields.items[DATA_AND_STACK], 10, &pages) &&
           pages * (uint64_t)getpagesize() <= MAX_DATA_SIZE;
}

static bool has_no_socket(struct arena *arena, const struct process *process)
{
    struct strings descriptors = {0};
    if (!process_read_descriptors(arena, process, &descriptors))
        return false;
    FOR_EACH (target, descriptors)
        if (text_starts_with(*target, "socket:"))
            return false;
    return true;
}

/* In a pod that shares its PID namespace, the pause process adopts the others' orphans. */
static bool is_anothers_orphan(int pid, const char *own_id)
{
    CLEANUP(arena_free) struct arena arena = {0};
    AUTO_CLOSE int fd = process_open_directory(&arena, pid);
    return fd < 0 || (cgroup_container_id(&arena, fd) && !cgroup_of_container(&arena, fd, own_id));
}

static bool is_alone(const struct roster *roster, const struct process *first, const char *id)
{
    uint64_t mounts = process_namespace(first->fd, NS_MOUNT);
    FOR_EACH (entry, roster->entries)
        if (entry->pid != first->pid && entry->pid != first->parent &&
            (entry->namespaces[NS_MOUNT] == mounts ||
             (entry->parent == first->pid && !is_anothers_orphan(entry->pid, id))))
            return false;
    return mounts != 0;
}

static bool holds_no_socket_or_device(struct arena *arena, struct root root, const char *path)
{
    enum { DEPTH = 3 };
    struct special_files files = find_special_files(arena, root, path, DEPTH);
    FOR_EACH (file, files)
        if (!device_is_harmless(&file->stat))
            return false;
    return !files.incomplete;
}

static bool is_usual_mount(struct arena *arena, struct root root, const struct mount_entry *entry)
{
    const char *point = entry->mount_point;
    if (text_matches(point, "/etc/hosts /etc/hostname /etc/resolv.conf /run/.containerenv"))
        return text_equal(path_basename(entry->root), path_basename(point)) &&
               !path_beneath(entry->root, "/etc") && holds_no_socket_or_device(arena, root, point);
    if (text_matches(entry->type, "tmpfs devtmpfs") &&
        text_matches(point, "/proc/* /sys/* /dev /dev/*"))
        return holds_no_socket_or_device(arena, root, point);
    return text_equal(point, "/") ||
           (path_beneath(point, "/proc") && text_equal(entry->type, "proc")) ||
           (path_beneath(point, "/sys") && text_matches(entry->type, "sysfs cgroup*")) ||
           (path_beneath(point, "/dev") && text_matches(entry->type, "devpts mqueue"));
}

static bool has_only_usual_mounts(struct arena *arena, const struct process *process)
{
    struct mount_table table;
    struct error ignored;
    AUTO_CLOSE int root_fd = openat(process->fd, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root_fd < 0 || mountinfo_read(arena, process->fd, &table, &ignored) < 0)
        return false;
    FOR_EACH (entry, table)
        if (!is_usual_mount(arena, root_at(root_fd), entry))
            return false;
    return true;
}

/* Any small program can be idle for a moment, so the pose must be worth nothing. */
static bool is_given_nothing(struct arena *arena, const struct process *process)
{
    struct capability_sets sets = process->identity.capabilities;
    return !((sets.bounding | sets.permitted | sets.inheritable) & ~DOCKER_DEFAULT_CAPABILITIES) &&
           has_only_usual_mounts(arena, process);
}

bool looks_like_pause(const struct roster *roster, const struct host_container *container)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(process_close) struct process first = {.fd = -1};
    struct error error;
    if (container->pid == 0)
        return false;
    if (host_open_first(&arena, container, &first, &error) < 0)
        return error.code == ESRCH;
    return is_small(&arena, &first) && has_no_socket(&arena, &first) &&
           is_alone(roster, &first, container->id) && is_given_nothing(&arena, &first);
}
