#include "scanner/namespaces.h"

#include "base/file.h"
#include "scanner/cgroup.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* They join a container's namespaces to hold them open or to carry its packets. */
static const char plumbing[] = "pause catatonit slirp4netns pasta* rootlessport*";

bool namespace_is_initial(enum namespace_kind kind, uint64_t id)
{
    /* The kernel's fixed inode numbers. The network's is fixed only since Linux 6.18. */
    static const uint64_t initial[NS_KIND_COUNT] = {
        [NS_IPC] = 0xefffffff, [NS_UTS] = 0xeffffffe,     [NS_USER] = 0xeffffffd,
        [NS_PID] = 0xeffffffc, [NS_NETWORK] = 0xeffffff9, [NS_MOUNT] = 0xeffffff8,
    };
    return id == initial[kind];
}

/* For an engine that itself runs in a container, "the host" is where the engine is. */
static bool sees_the_engine(const struct scan *scan, enum namespace_kind kind)
{
    if (kind == NS_PID)
        FOR_EACH (process, scan->processes)
            if (!process->member && text_matches(process->name, "dockerd containerd* conmon"))
                return true;
    if (kind != NS_NETWORK)
        return false;
    CLEANUP(arena_free) struct arena arena = {0};
    struct span devices = {0};
    struct error ignored;
    return access("/proc/sys/net/core/netdev_max_backlog", F_OK) == 0 || /* the first one's only */
           (file_read(&arena, AT_FDCWD, "/proc/self/net/dev", MIB, &devices, &ignored) == 0 &&
            (strstr(devices.data, "docker0:") || strstr(devices.data, "podman0:")));
}

static bool is_outside_namespace(const struct scan *scan, enum namespace_kind kind, uint64_t id)
{
    AUTO_CLOSE int init_fd = open("/proc/1", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (process_namespace(init_fd, kind) == 0) {
        close_fd(&init_fd);
        init_fd = process_open_own_directory();
    }
    bool rootless =
        process_namespace(scan->supervisor_fd, NS_USER) != process_namespace(init_fd, NS_USER);
    return id == process_namespace(init_fd, kind) ||
           (rootless && id == process_namespace(scan->supervisor_fd, kind));
}

static const struct setting *declared_mode(const struct scan *scan, enum namespace_kind kind)
{
    static const struct setting by_default = {SETTING_NAMESPACE, .value = "private"};
    static const struct setting unseen = {.kind = SETTING_NAMESPACE};
    const struct setting *mode =
        workload_find(&scan->workload, SETTING_NAMESPACE, namespace_names[kind]);
    if (mode)
        return mode;
    return scan->workload.kind ? &by_default : &unseen;
}

/* A container that is joined by name may itself be in the host's. A service of the same file, or
 * the pod, is audited along with this one. */
static bool is_declared_apart(const struct setting *mode)
{
    return text_equal(mode->value, "private") ||
           (text_equal(mode->value, "shared") && mode->options &&
            !text_matches(mode->options, "container?* the?container?*"));
}

enum tristate namespace_is_hosts(const struct scan *scan, enum namespace_kind kind)
{
    const struct setting *mode = declared_mode(scan, kind);
    uint64_t id = scan->main->namespaces[kind];
    /* A sandbox has namespaces of its own kernel, though gVisor can use the host's network. */
    if (scan->runtime != RUNTIME_NATIVE)
        return known(kind == NS_NETWORK && text_equal(mode->value, "host"));
    if (text_equal(mode->value, "host") || namespace_is_initial(kind, id))
        return YES;
    if (id == 0)
        return is_declared_apart(mode) ? NO : UNKNOWN;
    return known(scan->from_inside ? sees_the_engine(scan, kind)
                                   : is_outside_namespace(scan, kind, id));
}

static const char *describe_outsider(const struct scan *scan, int pid)
{
    struct arena *arena = scan->arena;
    const struct process *adopted = scan_find_process(scan, pid);
    CLEANUP(process_close) struct process process = {.fd = -1};
    struct error ignored;
    if ((adopted && adopted->member) || process_open(arena, pid, &process, &ignored) < 0 ||
        text_matches(process.name, plumbing))
        return NULL;
    const char *id = cgroup_container_id(arena, process.fd);
    if (id && !text_equal(id, scan->id))
        return arena_printf(arena, "container %.12s (%s)", id, process.name);
    return id ? NULL : process.name;
}

static const char *find_sharer(const struct scan *scan, enum namespace_kind kind)
{
    uint64_t id = scan->main->namespaces[kind];
    FOR_EACH (outsider, scan->outsiders) {
        bool shares =
            (id != 0 && outsider->namespaces[kind] == id) || (scan->from_inside && kind == NS_PID);
        if (!shares || (outsider->namespaces[NS_MOUNT] == scan->main->namespaces[NS_MOUNT]))
            continue;
        const char *description = describe_outsider(scan, outsider->pid);
        if (description)
            return description;
    }
    const struct setting *mode = declared_mode(scan, kind);
    return id == 0 && text_equal(mode->value, "shared") ? mode->options : NULL;
}

static void record_namespace(struct scan *scan, enum namespace_kind kind)
{
    enum tristate host = namespace_is_hosts(scan, kind);
    const char *sharer = host == YES ? NULL : find_sharer(scan, kind);
    bool observed = scan->main->namespaces[kind] != 0 && scan->runtime == RUNTIME_NATIVE;
    enum tristate shared = known(sharer != NULL);
    const char *reason = scan->files_doubt;
    if (!scan->running) {
        const struct setting *mode = declared_mode(scan, kind);
        shared = mode->value ? shared : UNKNOWN;
        reason = mode->value ? "It joins a container that is not declared here" : mode->doubt;
    } else if (!sharer && host != YES && scan->from_inside && kind != NS_PID) {
        shared = UNKNOWN;
        reason = "Other containers cannot be seen from inside";
    } else if (!sharer && host != YES && !observed && !scan->from_inside) {
        shared = UNKNOWN;
    }
    ADD_ROW(scan->snapshot, "namespaces", text_column("kind", namespace_names[kind]),
            tristate_column("host", host), tristate_column("shared", shared),
            text_column("shared_with", sharer), text_column("reason", reason),
            text_column("basis", observed || scan->from_inside ? "observed" : "declared"));
}

void record_namespaces(struct scan *scan)
{
    for (enum namespace_kind kind = NS_PID; kind <= NS_UTS; kind++)
        record_namespace(scan, kind);
    snapshot_set_source(scan->snapshot, "namespaces", SOURCE_READ, NULL);
}
