/* The kernel's files that engines hide or make read-only, and the device nodes. */
#include "scanner/mounts/mounts.h"

#include "formats/json_values.h"
#include "scanner/cgroup.h"
#include "scanner/mounts/walk.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

/* Those that Docker, Podman and Kubernetes all guard. */
static const struct guarded_file {
    const char *path;
    bool hidden; /* otherwise read-only */
} guarded_files[] = {
    {"/proc/sys/kernel/core_pattern", false},
    {"/proc/sysrq-trigger", false},
    {"/proc/sys", false},
    {"/proc/irq", false},
    {"/proc/bus", false},
    {"/proc/fs", false},
    {"/sys", false},
    {"/proc/kcore", true},
    {"/proc/keys", true},
    {"/proc/timer_list", true},
    {"/proc/sched_debug", true},
    {"/proc/latency_stats", true},
    {"/proc/acpi", true},
    {"/proc/scsi", true},
    {"/sys/firmware", true},
};

/* False if there is nothing to examine. */
static bool begin(struct scan *scan, const char *source)
{
    if (scan->runtime == RUNTIME_NATIVE)
        return scan_begin_files(scan, source);
    snapshot_set_source(scan->snapshot, source, SOURCE_NOT_APPLICABLE,
                        "The sandbox has a kernel of its own");
    return false;
}

static void record_kernel_file(struct scan *scan, const char *path, bool unmasked, bool writable)
{
    ADD_ROW(scan->snapshot, "kernel_files", text_column("name", path),
            bool_column("unmasked", unmasked), bool_column("writable", writable),
            text_column("basis", "observed"));
}

static void examine(struct scan *scan, const struct guarded_file *guarded)
{
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    struct error error;
    struct statfs filesystem;
    if (root_resolve(scan->arena, scan->root, guarded->path, &file, &error) < 0) {
        if (!root_is_absent(&error))
            scan_doubt(scan, "kernel-files", "%s", error.message);
    } else if (fstatfs(file.fd, &filesystem) < 0) {
        scan_doubt(scan, "kernel-files", "%s cannot be examined", guarded->path);
    } else {
        bool real = filesystem.f_type == PROC_SUPER_MAGIC || filesystem.f_type == SYSFS_MAGIC;
        record_kernel_file(scan, guarded->path, real && guarded->hidden,
                           real && !guarded->hidden && !(filesystem.f_flags & ST_RDONLY));
    }
}

static void record_declared_files(struct scan *scan)
{
    enum tristate open = either(workload_flag(&scan->workload, SETTING_PRIVILEGED),
                                workload_flag(&scan->workload, SETTING_UNMASKED));
    snapshot_set_source(scan->snapshot, "kernel-files", SOURCE_READ, NULL);
    ADD_ROW(scan->snapshot, "kernel_files", text_column("name", "/proc/sys"),
            bool_column("unmasked", false), tristate_column("writable", open),
            text_column("basis", "declared"));
}

/* With a user namespace, Docker mounts the cgroups writable, though no uid in there owns them. */
static bool is_owned_outside(const struct scan *scan, const struct mount_entry *mount)
{
    enum { OVERFLOW_UID = 65534 };
    CLEANUP(root_path_close) struct root_path top = ROOT_PATH_INIT;
    struct error ignored;
    if (root_resolve(scan->arena, scan->root, mount->mount_point, &top, &ignored) < 0)
        return false;
    return scan->from_inside ? top.stat.st_uid == OVERFLOW_UID
                             : id_to_inside(scan->first->identity.uid_map, top.stat.st_uid) < 0;
}

/* With nsdelegate, the kernel keeps a cgroup namespace from changing the limits at its own top. */
static bool is_delegated(const struct scan *scan, const struct mount_entry *mount)
{
    const char *own = cgroup_path(scan->arena, scan->cgroup_fd, "");
    const char *id = cgroup_container_id(scan->arena, scan->cgroup_fd);
    if (!has_option(mount->filesystem_options, "nsdelegate"))
        return false;
    if (scan->from_inside)
        return !id && text_equal(mount->root, "/");
    return id ? strstr(mount->root, id) != NULL : text_equal(mount->root, own);
}

/* A cgroup v1 hierarchy can name a program for the host to run. In v2 the container can lift its
 * limits, and with the host's hierarchy leave its device rules and kill any process. */
static bool controls_the_kernel(const struct scan *scan, const struct mount_entry *mount)
{
    if (text_equal(mount->type, "cgroup2") && is_delegated(scan, mount))
        return false;
    if (text_matches(mount->type, "cgroup cgroup2"))
        return !is_owned_outside(scan, mount);
    return text_matches(mount->type, "debugfs tracefs securityfs binfmt_misc selinuxfs");
}

void record_kernel_files(struct scan *scan, struct mounts mounts)
{
    if (!scan->running && scan->runtime == RUNTIME_NATIVE) {
        record_declared_files(scan);
        return;
    }
    if (!begin(scan, "kernel-files"))
        return;
    FOR_EACH_IN_TABLE (guarded, guarded_files)
        examine(scan, guarded);
    FOR_EACH (mount, mounts)
        if (mount->kind == MOUNT_KERNEL && !mount->read_only &&
            controls_the_kernel(scan, &mount->entry))
            record_kernel_file(scan, mount->entry.mount_point, false, true);
}

bool device_is_harmless(const struct stat *node)
{
    unsigned kind = major(node->st_rdev);
    unsigned number = minor(node->st_rdev);
    return S_ISCHR(node->st_mode) &&
           ((kind == 1 && (number == 3 || number == 5 || (number >= 7 && number <= 9))) ||
            (kind == 5 && number <= 2) || (kind >= 136 && kind <= 143));
}

static bool record_nodes(struct scan *scan, const char *path, int depth, json_t *seen)
{
    struct special_files files = find_special_files(scan->arena, scan->root, path, depth);
    FOR_EACH (file, files) {
        if (S_ISSOCK(file->stat.st_mode) || device_is_harmless(&file->stat) ||
            !json_set_add(seen, file->path))
            continue;
        ADD_ROW(scan->snapshot, "devices", text_column("name", file->path),
                text_column("type", S_ISBLK(file->stat.st_mode) ? "block" : "character"),
                number_column("major", major(file->stat.st_rdev)),
                number_column("minor", minor(file->stat.st_rdev)),
                text_column("basis", "observed"));
    }
    return !files.incomplete;
}

static void record_declared(struct scan *scan, const char *name)
{
    ADD_ROW(scan->snapshot, "devices", text_column("name", name), text_column("basis", "declared"));
}

/* With a cgroup's rule and MKNOD, the workload makes the node itself. */
static void record_declared_devices(struct scan *scan, bool only_rules)
{
    FOR_EACH_SETTING (device, &scan->workload, SETTING_DEVICE) {
        if (!device->name)
            scan_doubt(scan, "devices", "%s", device->doubt);
        else if (text_equal(device->options, "rule"))
            record_declared(scan,
                            arena_printf(scan->arena, "the devices that match '%s'", device->name));
        else if (!only_rules)
            record_declared(scan, device->name);
    }
}

void record_devices(struct scan *scan, struct mounts mounts)
{
    json_auto_t *seen = must_have(json_object());
    snapshot_set_source(scan->snapshot, "devices", SOURCE_READ, NULL);
    bool in_view = mounts_are_in_view(scan) && scan->runtime == RUNTIME_NATIVE;
    enum tristate privileged = scan->workload.kind || scan->from_inside
                                   ? workload_flag(&scan->workload, SETTING_PRIVILEGED)
                                   : UNKNOWN;
    if (in_view) {
        if (!record_nodes(scan, "/dev", 8, seen))
            scan_doubt(scan, "devices", "Not all of /dev could be listed");
        FOR_EACH (mount, mounts)
            if (mount->kind == MOUNT_BIND)
                record_nodes(scan, mount->entry.mount_point, 0, seen);
        size_t index = 0;
        json_t *device = NULL;
        json_array_foreach (json_at(scan->bundle, "linux.devices"), index, device)
            if (json_text_at(device, "path"))
                record_nodes(scan, json_text_at(device, "path"), 0, seen);
    } else if (!scan->running && privileged == YES) {
        record_declared(scan, "every device of the host");
    } else if (privileged != NO) {
        scan_doubt(scan, "devices", "%s",
                   scan->running ? scan->files_doubt : "The container may be privileged");
    }
    record_declared_devices(scan, in_view);
}
