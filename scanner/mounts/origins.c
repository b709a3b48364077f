/* Where each mount comes from. */
#include "scanner/mounts/mounts.h"

#include "base/file.h"
#include "scanner/host/shared.h"

#include <fcntl.h>
#include <jansson.h>
#include <string.h>

static const char kernel_types[] = "proc sysfs devpts devtmpfs mqueue cgroup cgroup2 securityfs "
                                   "debugfs tracefs bpf selinuxfs binfmt_misc hugetlbfs";
static const char engine_files[] = "/etc/hosts /etc/hostname /etc/resolv.conf /run/.containerenv "
                                   "/dev/termination-log";
static const char volume_paths[] = "*/volumes/*/_data */volumes/*/_data/* */kubernetes.io~*";

bool mounts_are_in_view(const struct scan *scan)
{
    return scan->main->fd >= 0 && scan->root.fd >= 0;
}

/* The kernel's files in their usual places, and what engines put over them. The place alone proves
 * nothing, since anything can be mounted there. */
static bool is_kernel_mount(const struct mount *mount)
{
    static const char nodes[] = "null zero full random urandom tty console ptmx";
    const struct mount_entry *entry = &mount->entry;
    const char *in_dev = path_beneath(entry->mount_point, "/dev");
    if (text_matches(in_dev, nodes) || text_matches(in_dev, "pts mqueue"))
        return text_matches(entry->type, "devpts mqueue") ||
               text_matches(path_basename(entry->root), nodes);
    const char *top = path_beneath(entry->mount_point, "/proc") ? "/proc" : "/sys";
    bool misplaced = text_matches(entry->type, "tmpfs proc sysfs devtmpfs") &&
                     is_host_system_path(mount->host_path, true) &&
                     !path_beneath(mount->host_path, top);
    return path_beneath(entry->mount_point, top) && !misplaced &&
           (text_matches(entry->type, kernel_types) || text_matches(entry->type, "tmpfs *lxcfs"));
}

bool origins_are_hidden(const struct scan *scan)
{
    return scan->from_inside && scan->runtime != RUNTIME_NATIVE;
}

static bool is_shared_memory(const struct scan *scan, const struct mount *mount)
{
    return text_equal(mount->entry.mount_point, "/dev/shm") &&
           (origins_are_hidden(scan) || text_ends_with(mount->host_path, "/shm"));
}

static bool is_engines_file(const struct scan *scan, const struct mount *mount)
{
    const char *source = mount->host_path;
    if (!text_matches(mount->entry.mount_point, engine_files))
        return false;
    if (origins_are_hidden(scan))
        return true;
    return !path_beneath(source, "/etc") && !is_host_system_path(source, mount->read_only) &&
           !is_host_credential_path(source);
}

/* From inside, the path within its filesystem is the best guess at a mount's path on the host. */
static const char *guess_host_path(struct arena *arena, const struct mount_entry *entry)
{
    static const struct {
        const char *type, *place;
    } usual[] = {{"proc", "/proc"}, {"sysfs", "/sys"}, {"devtmpfs", "/dev"}};
    FOR_EACH_IN_TABLE (filesystem, usual)
        if (text_equal(entry->type, filesystem->type))
            return path_join(arena, filesystem->place, entry->root);
    const char *subvolume = strstr(entry->filesystem_options, "subvol=");
    if (subvolume) {
        subvolume += strlen("subvol=");
        const char *rest =
            path_beneath(entry->root, arena_copy(arena, subvolume, strcspn(subvolume, ",")));
        if (rest)
            return path_join(arena, "/", rest);
    }
    bool own = text_matches(entry->type, "tmpfs ramfs") && text_equal(entry->root, "/");
    return own ? NULL : entry->root;
}

static enum mount_kind classify(const struct scan *scan, const struct mount *mount)
{
    const char *point = mount->entry.mount_point;
    if (text_equal(point, "/"))
        return MOUNT_ROOT;
    if (is_kernel_mount(mount))
        return MOUNT_KERNEL;
    if (!mount->host_path || is_shared_memory(scan, mount))
        return text_matches(mount->entry.type, "tmpfs ramfs") ? MOUNT_TMPFS : MOUNT_OTHER;
    if (is_engines_file(scan, mount))
        return MOUNT_ENGINE;
    return text_matches(mount->host_path, volume_paths) ? MOUNT_VOLUME : MOUNT_BIND;
}

static bool has_peer(struct mount_table host, const char *peer_group)
{
    FOR_EACH (entry, host)
        if (text_equal(entry->peer_group, peer_group))
            return true;
    return false;
}

static struct mount trace(const struct scan *scan, struct mount_table host,
                          const struct mount_entry *root, const struct mount_entry *entry)
{
    struct mount mount = {.entry = *entry, .part_of = entry->mount_point, .basis = "observed"};
    mount.read_only =
        has_option(entry->options, "ro") || has_option(entry->filesystem_options, "ro");
    bool of_own_root = root && entry != root && text_equal(entry->device, root->device) &&
                       path_beneath(entry->root, root->root);
    if (!of_own_root)
        mount.host_path = scan->from_inside ? guess_host_path(scan->arena, entry)
                                            : mount_path_in(scan->arena, host, entry);
    mount.kind = classify(scan, &mount);
    bool brought_in = mount.kind == MOUNT_BIND || mount.kind == MOUNT_VOLUME;
    if (!brought_in && (mount.kind != MOUNT_ROOT || scan->from_inside))
        mount.host_path = NULL;
    if (brought_in && scan->from_inside)
        mount.basis = "inferred";
    mount.shared =
        entry->peer_group && (scan->from_inside ? brought_in : has_peer(host, entry->peer_group));
    return mount;
}

/* A recursive bind of the host's / brings dozens of mounts, which are one finding. */
static void join_submounts(struct mounts mounts)
{
    json_auto_t *binds = must_have(json_object());
    FOR_EACH (mount, mounts)
        if (mount->kind == MOUNT_BIND)
            json_object_set_new_nocheck(binds, mount->entry.mount_point,
                                        json_integer(mount - mounts.items));
    FOR_EACH (mount, mounts) {
        CLEANUP(arena_free) struct arena arena = {0};
        const char *point = mount->entry.mount_point;
        for (const char *above = point; strlen(above) > 1;) {
            above = path_dirname(&arena, above);
            const json_t *index = json_object_get(binds, above);
            const struct mount *top = index ? &mounts.items[json_integer_value(index)] : NULL;
            if (top && text_equal(path_beneath(mount->host_path, top->host_path),
                                  path_beneath(point, above)))
                mount->part_of = top->entry.mount_point;
        }
    }
}

static int read_observed(struct scan *scan, struct mounts *mounts, struct error *error)
{
    struct mount_table inside;
    struct mount_table host = {0};
    AUTO_CLOSE int own_fd = process_open_own_directory();
    if (mountinfo_read(scan->arena, scan->main->fd, &inside, error) < 0 ||
        (!scan->from_inside &&
         scan_outer_mounts(scan, scan->supervisor_fd >= 0 ? scan->supervisor_fd : own_fd, &host,
                           error) < 0))
        return -1;
    const struct mount_entry *root = NULL;
    FOR_EACH (entry, inside)
        if (text_equal(entry->mount_point, "/") && !entry->is_covered)
            root = entry;
    if (!root)
        scan_doubt(scan, "mounts", "The root is a chroot into a folder, and not a mount");
    FOR_EACH (entry, inside)
        if (!entry->is_covered)
            APPEND(scan->arena, *mounts, trace(scan, host, root, entry));
    join_submounts(*mounts);
    return 0;
}

static struct mount declared_mount(struct arena *arena, const struct setting *setting)
{
    const char *point = setting->name ? setting->name : "a path that is not known";
    const char *options = setting->options ? setting->options : "bind";
    struct mount mount = {.entry = {.mount_point = point, .options = options},
                          .kind = has_option(options, "volume") ? MOUNT_VOLUME : MOUNT_BIND,
                          .host_path = setting->value,
                          .part_of = point,
                          .read_only = has_option(options, "ro"),
                          .shared = has_option(options, "shared"),
                          .doubt = setting->doubt,
                          .file_name = setting->written,
                          .basis = "declared"};
    if (has_option(options, "tmpfs"))
        mount.kind = MOUNT_TMPFS;
    if (mount.host_path)
        mount.host_path = path_normalise(arena, mount.host_path);
    if (path_beneath(mount.host_path, "/var/run"))
        mount.host_path += strlen("/var");
    return mount;
}

static void read_declared(struct scan *scan, struct mounts *mounts)
{
    const struct setting *read_only = workload_find(&scan->workload, SETTING_READ_ONLY, NULL);
    APPEND(scan->arena, *mounts,
           {.entry = {.mount_point = "/", .options = ""},
            .kind = MOUNT_ROOT,
            .part_of = "/",
            .read_only = workload_flag(&scan->workload, SETTING_READ_ONLY) == YES,
            .doubt = read_only ? read_only->doubt : NULL,
            .basis = "declared"});
    FOR_EACH_SETTING (setting, &scan->workload, SETTING_MOUNT)
        APPEND(scan->arena, *mounts, declared_mount(scan->arena, setting));
}

struct mounts mounts_read(struct scan *scan)
{
    struct mounts mounts = {0};
    struct error error;
    snapshot_set_source(scan->snapshot, "mounts", SOURCE_READ, NULL);
    if (scan->main->fd < 0)
        read_declared(scan, &mounts);
    else if (read_observed(scan, &mounts, &error) < 0)
        snapshot_set_source(scan->snapshot, "mounts", SOURCE_FAILED, error.message);
    return mounts;
}

const struct mount_entry *mount_holding(struct mounts mounts, const char *path)
{
    const struct mount_entry *home = NULL;
    FOR_EACH (mount, mounts)
        if (path_beneath(path, mount->entry.mount_point) &&
            (!home || strlen(mount->entry.mount_point) >= strlen(home->mount_point)))
            home = &mount->entry;
    return home;
}
