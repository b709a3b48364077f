#include "scanner/limits.h"

#include "base/file.h"
#include "formats/run_options.h"
#include "scanner/cgroup.h"
#include "scanner/host/shared.h"
#include "scanner/machine.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Cgroup v1 writes "no limit" as the largest multiple of the page size. */
#define UNLIMITED ((int64_t)1 << 62)

/* Cgroups that hold a whole machine's containers. */
static const char node_wide[] = "kubepods kubepods.slice burstable besteffort *-burstable.slice "
                                "*-besteffort.slice system.slice machine.slice user.slice "
                                "user-*.slice user@*.service docker libpod_parent";

/* Reads the limit that one cgroup sets. */
typedef int64_t limit_reader(struct arena *arena, const char *directory);

static const char *read_value(struct arena *arena, const char *directory, const char *v2_file,
                              const char *v1_file)
{
    const char *text = file_read_line(arena, AT_FDCWD, path_join(arena, directory, v2_file));
    return text ? text : file_read_line(arena, AT_FDCWD, path_join(arena, directory, v1_file));
}

/* "max", -1 and a missing file all mean no limit. */
static int64_t to_limit(const char *text)
{
    uint64_t number = 0;
    return text_to_number(text, 10, &number) && number < UNLIMITED ? (int64_t)number : UNLIMITED;
}

static int64_t read_memory(struct arena *arena, const char *directory)
{
    return to_limit(read_value(arena, directory, "memory.max", "memory.limit_in_bytes"));
}

static int64_t read_pids(struct arena *arena, const char *directory)
{
    return to_limit(read_value(arena, directory, "pids.max", "pids.max"));
}

/* A weight is no limit: an idle host lets the container have every CPU. */
static int64_t read_quota(struct arena *arena, const char *directory)
{
    struct strings words = text_split(
        arena, span_of(read_value(arena, directory, "cpu.max", "cpu.cfs_quota_us")), " ");
    int64_t quota = to_limit(words.count > 0 ? words.items[0] : NULL);
    int64_t period =
        to_limit(words.count > 1 ? words.items[1]
                                 : read_value(arena, directory, "cpu.cfs_period_us", "cpu.max"));
    return quota < UNLIMITED / 1000 && period > 0 ? quota * 1000 / period : UNLIMITED;
}

static int64_t read_cpuset(struct arena *arena, const char *directory)
{
    static const char *const files[] = {"cpuset.cpus.effective", "cpuset.effective_cpus"};
    const char *above = read_value(arena, path_dirname(arena, directory), files[0], files[1]);
    if (!above)
        above = file_read_line(arena, AT_FDCWD, "/sys/devices/system/cpu/online");
    int64_t own = cpu_list_count(read_value(arena, directory, files[0], files[1]));
    return own > 0 && own < cpu_list_count(above) ? own * 1000 : UNLIMITED;
}

static const struct controller {
    enum resource resource;
    const char *name;
    limit_reader *read;
} controllers[] = {
    {RESOURCE_MEMORY, "memory", read_memory},
    {RESOURCE_CPU, "cpu", read_quota},
    {RESOURCE_CPU, "cpuset", read_cpuset},
    {RESOURCE_PIDS, "pids", read_pids},
};

/* The mount through which `path` can be reached. `hierarchy` is a v1 controller, or "" for v2. */
static const struct mount_entry *find_mount(struct arena *arena, struct mount_table mounts,
                                            const char *hierarchy, const char *path)
{
    FOR_EACH (mount, mounts) {
        bool serves = *hierarchy ? text_equal(mount->type, "cgroup") &&
                                       has_option(mount->filesystem_options, hierarchy)
                                 : text_equal(mount->type, "cgroup2");
        const char *rest = serves ? path_beneath(path, mount->root) : NULL;
        if (rest && !text_starts_with(rest, "..") &&
            file_exists_in(arena, mount->mount_point, rest))
            return mount;
    }
    return NULL;
}

static struct limit read_controller(struct mount_table mounts, int process_fd, int outside_fd,
                                    const struct controller *controller)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *hierarchy =
        cgroup_path(&arena, process_fd, controller->name) ? controller->name : "";
    const char *path = cgroup_path(&arena, process_fd, hierarchy);
    const char *outside = outside_fd < 0 ? NULL : cgroup_path(&arena, outside_fd, hierarchy);
    if (path && path_beneath(outside, path))
        return (struct limit){NO, UNLIMITED};
    const struct mount_entry *mount = path ? find_mount(&arena, mounts, hierarchy, path) : NULL;
    if (!mount)
        return (struct limit){UNKNOWN, UNLIMITED};

    int64_t tightest = UNLIMITED;
    while (!path_beneath(outside, path) && !text_matches(path_basename(path), node_wide)) {
        const char *rest = path_beneath(path, mount->root);
        int64_t value = controller->read(&arena, path_join(&arena, mount->mount_point, rest));
        tightest = value < tightest ? value : tightest;
        if (!*rest)
            break;
        path = path_dirname(&arena, path);
    }
    return (struct limit){known(tightest < UNLIMITED), tightest};
}

struct limit limit_read(struct mount_table mounts, int process_fd, int outside_fd,
                        enum resource resource)
{
    struct limit limit = {NO, UNLIMITED};
    FOR_EACH_IN_TABLE (controller, controllers) {
        if (controller->resource != resource)
            continue;
        struct limit found = read_controller(mounts, process_fd, outside_fd, controller);
        if (found.limited != UNKNOWN || controller->read != read_cpuset)
            limit.limited = either(limit.limited, found.limited);
        limit.value = found.value < limit.value ? found.value : limit.value;
    }
    return limit;
}

static struct limit declared_limit(const struct setting *setting)
{
    if (setting && !setting->value)
        return (struct limit){UNKNOWN, 0};
    int64_t value = to_limit(setting ? setting->value : NULL);
    return (struct limit){known(value > 0 && value < UNLIMITED), value};
}

/* The mounts of the process at `fd`, at the paths where the auditor finds them. */
static bool read_mounts(const struct scan *scan, int fd, struct mount_table *mounts)
{
    struct error ignored;
    if (scan_outer_mounts(scan, fd, mounts, &ignored) < 0)
        return false;
    FOR_EACH (mount, *mounts)
        if (!scan->from_inside && text_starts_with(mount->type, "cgroup"))
            mount->mount_point = machine_path(scan->arena, mount->mount_point);
    return true;
}

void record_limits(struct scan *scan)
{
    static const char *const names[] = {"memory", "cpu", "pids"};
    AUTO_CLOSE int own_fd =
        scan->from_inside ? process_open_own_directory() : machine_open_process();
    struct mount_table mounts = {0};
    bool readable =
        scan->cgroup_fd >= 0 && read_mounts(scan, own_fd, &mounts) &&
        !(scan->from_inside && scan->runtime != RUNTIME_NATIVE); /* they are set on the sandbox */
    for (enum resource resource = RESOURCE_MEMORY; resource <= RESOURCE_PIDS; resource++) {
        struct limit limit = {UNKNOWN, 0};
        if (readable)
            limit = limit_read(mounts, scan->cgroup_fd, scan->from_inside ? -1 : own_fd, resource);
        bool declared = limit.limited == UNKNOWN && scan->workload.kind;
        const struct setting *setting =
            workload_find(&scan->workload, SETTING_LIMIT, names[resource]);
        if (declared)
            limit = declared_limit(setting);
        const char *reason =
            setting ? setting->doubt : "The container's cgroup is not mounted here";
        ADD_ROW(scan->snapshot, "limits", text_column("resource", names[resource]),
                tristate_column("limited", limit.limited),
                optional_column("value", limit.limited == YES ? limit.value : -1),
                text_column("reason", limit.limited == UNKNOWN ? reason : NULL),
                text_column("basis", declared ? "declared" : "observed"));
    }
    snapshot_set_source(scan->snapshot, "limits", SOURCE_READ, NULL);
}
