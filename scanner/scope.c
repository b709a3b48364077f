#include "scanner/scope.h"

#include "base/file.h"
#include "formats/engine_types.h"
#include "formats/inspect.h"
#include "formats/json_values.h"
#include "scanner/cgroup.h"
#include "scanner/declared.h"
#include "scanner/host/host.h"
#include "scanner/machine.h"
#include "scanner/members.h"
#include "scanner/namespaces.h"
#include "scanner/runtime.h"

#include <errno.h>
#include <fcntl.h>

enum { MAX_ANCESTORS = 4096 };

/* Replaces `*process` by its parent, unless that cannot be opened. */
static bool climb(struct scan *scan, struct process *process)
{
    struct process parent;
    struct error ignored;
    if (process->parent <= 0 || process_open(scan->arena, process->parent, &parent, &ignored) < 0)
        return false;
    process_close(process);
    *process = parent;
    return true;
}

/* The nearest ancestor that does not see the container's files. */
static void find_supervisor(struct scan *scan, const struct process *inside)
{
    CLEANUP(process_close) struct process ancestor = {.fd = -1, .parent = inside->parent};
    for (int i = 0; i < MAX_ANCESTORS && climb(scan, &ancestor); i++) {
        if (!same_mounts(ancestor.fd, inside->fd)) {
            scan->supervisor_fd = take_fd(&ancestor.fd);
            break;
        }
    }
    if (scan->supervisor_fd >= 0 && scan->id)
        scan->bundle = bundle_read(scan->arena, scan->supervisor_fd, scan->id);
    if (!scan->bundle && scan->listed) {
        AUTO_CLOSE int root_fd = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
        scan->bundle = state_read(root_at(root_fd), scan->listed->bundle, "config.json");
    }
}

static void open_root(struct scan *scan)
{
    scan->root.fd = openat(scan->main->fd, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (scan->root.fd < 0)
        scan->files_doubt = scan->incomplete =
            arena_printf(scan->arena, "permission denied on /proc/%d; run as root or with --helper",
                         scan->main->pid);
}

/* The host sees only the sandbox's own processes, which say nothing about the workload. */
static void describe_sandbox(struct scan *scan)
{
    const char *name = scan->runtime == RUNTIME_GVISOR ? "gVisor" : "Kata";
    declare_process(scan);
    snapshot_set_source(scan->snapshot, "processes", SOURCE_READ, NULL);
    scan->files_doubt = arena_printf(
        scan->arena, "%s hides the workload from the host; run 'mcpaudit self' inside", name);
    const char *root = json_text_at(scan->bundle, "root.path");
    if (text_starts_with(root, "/"))
        scan->root.fd = openat(scan->supervisor_fd, path_join(scan->arena, "root", root),
                               O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* A process that is closed to the auditor shows only its title, which any workload can take. */
static bool must_trust_the_engine(const struct scan *scan, const struct process *anchor)
{
    return process_namespace(anchor->fd, NS_PID) == 0 &&
           text_matches(workload_value(&scan->workload, SETTING_RUNTIME, NULL),
                        "runc crun io.containerd.runc.*");
}

static int scope_from_process(struct scan *scan, const struct process *anchor, struct error *error)
{
    machine_join_cgroup_namespace();
    scan->cgroup_fd = fcntl(anchor->fd, F_DUPFD_CLOEXEC, 0);
    if (scan->runtime == RUNTIME_NATIVE && !must_trust_the_engine(scan, anchor))
        scan->runtime = runtime_of_process(anchor);
    if (scan->runtime != RUNTIME_NATIVE) {
        find_supervisor(scan, anchor);
        if (!scan->inspect)
            return error_set(error,
                             "it is a gVisor or Kata sandbox, whose workload the host "
                             "cannot see; %srun 'mcpaudit self' in it",
                             scan->listed ? "" : "name the container, or ");
        describe_sandbox(scan);
        return 0;
    }
    if (members_find(scan, anchor, error) < 0)
        return -1;
    find_supervisor(scan, scan->main);
    open_root(scan);
    return 0;
}

/* A container's runtime vouches for its pid. An engine may be on another machine. */
static bool open_anchor(const struct scan *scan, int pid, struct process *anchor)
{
    struct error ignored;
    if (pid <= 0)
        return false;
    if (scan->listed && scan->listed->pid == pid &&
        host_open_first(scan->arena, scan->listed, anchor, &ignored) == 0)
        return true;
    return process_open(scan->arena, pid, anchor, &ignored) == 0 &&
           process_is_of_container(anchor->fd, scan->id);
}

int scope_from_engine(struct scan *scan, json_t *inspect, const char *socket, struct error *error)
{
    scan->kind = "container";
    scan->inspect = json_incref(inspect);
    scan->workload = inspect_workload(scan->arena, inspect);
    scan->engine_socket = arena_strdup(scan->arena, socket);
    scan->id = json_text_at(inspect, "Id");
    scan->name = path_basename(json_text_at(inspect, "Name"));
    const char *mistyped = mistyped_in_description(inspect);
    if (mistyped)
        return error_set(error, "the engine's %s is not of the type that the Docker API gives it",
                         mistyped);
    const char *status = json_text_at(inspect, "State.Status");
    if (!text_matches(status, "running paused"))
        return error_set(error, "it is not running (its status is %.32s); start it first",
                         status ? status : "unknown");

    scan->runtime = runtime_named(workload_value(&scan->workload, SETTING_RUNTIME, NULL));
    CLEANUP(process_close) struct process anchor = {.fd = -1};
    if (open_anchor(scan, (int)json_integer_at(inspect, "State.Pid"), &anchor))
        return scope_from_process(scan, &anchor, error);

    if (scan->runtime != RUNTIME_NATIVE) {
        describe_sandbox(scan);
        return 0;
    }
    declare_process(scan);
    snapshot_set_source(scan->snapshot, "processes", SOURCE_READ, NULL);
    scan->files_doubt = scan->incomplete =
        "the engine's pid is not in the container's cgroup here, so only its config was read; "
        "run mcpaudit as root on the engine's machine, or with --helper";
    return 0;
}

int scope_from_pid(struct scan *scan, int pid, struct error *error)
{
    CLEANUP(process_close) struct process anchor = {.fd = -1};
    if (process_open(scan->arena, pid, &anchor, error) < 0)
        return -1;
    AUTO_CLOSE int own_fd = process_open_own_directory();
    if (same_mounts(anchor.fd, own_fd))
        return error_set(error, "that process shares mcpaudit's own files, so it is in no other "
                                "container; from inside one, use 'self'");

    /* An id that the auditor is under too is that of a container around both. */
    scan->id = cgroup_container_id(scan->arena, anchor.fd);
    if (scan->id && cgroup_of_container(scan->arena, own_fd, scan->id))
        scan->id = NULL;

    /* The pid may be that of a sandbox within the container. */
    CLEANUP(process_close) struct process ancestor = {.fd = -1, .parent = anchor.parent};
    for (int i = 0; scan->id && i < MAX_ANCESTORS && climb(scan, &ancestor) &&
                    cgroup_of_container(scan->arena, ancestor.fd, scan->id);
         i++) {
        process_close(&anchor);
        anchor = ancestor;
        ancestor.fd = -1;
    }
    return scope_from_process(scan, &anchor, error);
}

int scope_from_listing(struct scan *scan, struct error *error)
{
    const struct host_container *listed = scan->listed;
    CLEANUP(process_close) struct process first = {.fd = -1};
    scan->kind = listed->id ? "container" : "pid";
    scan->name = listed->name;
    scan->id = listed->id;
    if (host_open_first(scan->arena, listed, &first, error) < 0)
        return -1;
    int result = listed->id ? scope_from_process(scan, &first, error)
                            : scope_from_pid(scan, listed->pid, error);
    return process_has_exited(&first) ? error_set(error, "it stopped during the scan") : result;
}

int scope_from_inside(struct scan *scan, int auditor_pid, struct error *error)
{
    scan->from_inside = true;
    if (process_open(scan->arena, auditor_pid, &scan->auditor, error) < 0 ||
        process_read(scan->arena, &scan->auditor, error) < 0)
        return error_wrap(error, "/proc must be mounted");
    AUTO_CLOSE int init_fd = open("/proc/1", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (namespace_is_initial(NS_PID, scan->auditor.namespaces[NS_PID]) &&
        same_mounts(scan->auditor.fd, init_fd))
        return error_set(error, "mcpaudit is not running in a container; name one, or use pid:N");

    scan->runtime = runtime_around_us();
    scan->cgroup_fd = fcntl(scan->auditor.fd, F_DUPFD_CLOEXEC, 0);
    scan->root.fd = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (members_find(scan, &scan->auditor, error) < 0)
        return -1;
    static const char *const sources[] = {"processes", "environments", "arguments"};
    if (init_fd < 0)
        FOR_EACH_IN_TABLE (source, sources)
            scan_doubt(scan, *source, "/proc hides other users' processes; audit from the host");
    return 0;
}
