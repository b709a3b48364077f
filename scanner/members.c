#include "scanner/members.h"

#include "base/file.h"
#include "scanner/cgroup.h"
#include "scanner/host/host.h"
#include "scanner/mounts/mountinfo.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_PROCESSES = 20000, SETTLE_MS = 1000 };

struct search {
    struct scan *scan;
    const struct process *anchor;
    uint64_t pid_namespace; /* the anchor's; 0 without the right to see it */
    uint64_t own_pid_namespace;
    int64_t settle_deadline;
};

bool same_mounts(int a_fd, int b_fd)
{
    uint64_t a = process_namespace(a_fd, NS_MOUNT);
    uint64_t b = process_namespace(b_fd, NS_MOUNT);
    if (a != 0 && b != 0)
        return a == b;
    /* Anyone may read mountinfo, and no two namespaces have a mount id in common. */
    CLEANUP(arena_free) struct arena arena = {0};
    return text_equal(file_read_line(&arena, a_fd, "mountinfo"),
                      file_read_line(&arena, b_fd, "mountinfo"));
}

bool process_is_of_container(int process_fd, const char *id)
{
    CLEANUP(arena_free) struct arena arena = {0};
    if (cgroup_of_container(&arena, process_fd, id))
        return true;
    struct mount_table mounts;
    struct error ignored;
    if (!is_container_id(id) || mountinfo_read(&arena, process_fd, &mounts, &ignored) < 0)
        return false;
    const char *own_files = arena_printf(&arena, "*/%s/hostname */%s/userdata/*", id, id);
    FOR_EACH (mount, mounts)
        if (text_matches(mount->mount_point, "/etc/hostname /run/.containerenv") &&
            text_matches(mount->root, own_files))
            return true;
    return false;
}

/* No process can leave its PID namespace, except for one further down. */
static bool is_in_sight(const struct search *search, int fd)
{
    uint64_t theirs = process_namespace(fd, NS_PID);
    if (search->scan->from_inside || (theirs != 0 && theirs == search->pid_namespace))
        return true;
    if (theirs == 0 || theirs == search->own_pid_namespace)
        return false;
    CLEANUP(arena_free) struct arena arena = {0};
    return namespace_distance(namespace_chain_at(&arena, fd, "ns/pid"), search->pid_namespace) > 0;
}

/* By cgroup or by mount namespace, since a process may get out of either one. */
static bool is_member(const struct search *search, int fd)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *id = search->scan->id;
    return (id && cgroup_of_container(&arena, fd, id)) || same_mounts(fd, search->anchor->fd);
}

static void note_outsider(struct scan *scan, int pid, int fd)
{
    struct outsider outsider = {pid, {[NS_MOUNT] = process_namespace(fd, NS_MOUNT)}};
    FOR_EACH (other, scan->outsiders)
        if (other->namespaces[NS_MOUNT] == outsider.namespaces[NS_MOUNT])
            return;
    for (enum namespace_kind kind = NS_PID; kind < NS_KIND_COUNT; kind++)
        outsider.namespaces[kind] = process_namespace(fd, kind);
    APPEND(scan->arena, scan->outsiders, outsider);
}

/* For `docker exec` and each health check the runtime enters with all of its own privileges, and
 * drops them just before it runs the command. Waiting, unlike skipping, cannot be abused. */
static bool is_runtime_entering(const struct search *search, const struct process *process)
{
    if (!process->member || process->pid == search->anchor->pid ||
        !(process_is_before_exec(process) || text_starts_with(process->name, "runc:[")))
        return false;
    CLEANUP(arena_free) struct arena arena = {0};
    AUTO_CLOSE int parent_fd = process_open_directory(&arena, process->parent);
    return !is_member(search, parent_fd) || text_starts_with(process->name, "runc:[");
}

static int read_settled(const struct search *search, int pid, bool member, struct process *process,
                        struct error *error)
{
    /* Its status must be read after it was last seen entering, not before. */
    for (bool settled = !member;; process_close(process)) {
        if (process_open(search->scan->arena, pid, process, error) < 0)
            return -1;
        process->member = member;
        if (settled)
            return process_read(search->scan->arena, process, error);
        settled = monotonic_ms() > search->settle_deadline || !is_runtime_entering(search, process);
        if (!settled)
            nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    }
}

static int consider(const struct search *search, int pid, struct error *error)
{
    struct scan *scan = search->scan;
    CLEANUP(arena_free) struct arena arena = {0};
    AUTO_CLOSE int fd = process_open_directory(&arena, pid);
    if (fd < 0)
        return errno == ENOENT || errno == ESRCH ? 0 : error_errno(error, "/proc/%d", pid);
    bool in_sight = is_in_sight(search, fd);
    bool may_be_member = in_sight || process_namespace(fd, NS_PID) == 0;
    bool member = may_be_member && is_member(search, fd);
    if (!member)
        note_outsider(scan, pid, fd);
    if (!member && !in_sight)
        return 0;

    struct process process;
    if (read_settled(search, pid, member, &process, error) < 0) {
        process_close(&process);
        return error->code == ESRCH ? 0 : -1;
    }
    APPEND(scan->arena, scan->processes, process);
    if (scan->processes.count > MAX_PROCESSES)
        return error_set(error, "it has more than the limit of %d processes", MAX_PROCESSES);
    return 0;
}

static int compare_pids(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* A sandbox that a member made is part of the container. Pids wrap, hence the repetition. */
static void adopt_descendants(struct scan *scan)
{
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH (process, scan->processes)
            if (!process->member && scan_parent(scan, process))
                changed = process->member = true;
    }
}

/* The first process has no parent inside, and is pid 1 unless it shares its PID namespace. */
static const struct process *find_first(const struct scan *scan, const struct process *anchor)
{
    const struct process *first = NULL;
    bool engine_says = scan->inspect || (scan->listed && scan->listed->id);
    FOR_EACH (process, scan->processes) {
        if (!process->member || scan_parent(scan, process))
            continue;
        if (engine_says ? process->pid == anchor->pid : process_pid_for(process, anchor) == 1)
            return process;
        first = first ? first : process;
    }
    return engine_says ? NULL : first;
}

/* From inside, the auditor is part of the workload only where it is all that there is to see. */
static bool has_member(const struct scan *scan)
{
    FOR_EACH (process, scan->processes)
        if (process->member)
            return true;
    return false;
}

static int collect(const struct search *search, struct error *error)
{
    struct scan *scan = search->scan;
    struct pids pids;
    if (scan->host)
        pids = roster_around(scan->arena, &scan->host->roster, search->anchor);
    else if (process_list(scan->arena, &pids, error) < 0)
        return -1;
    qsort(pids.items, pids.count, sizeof *pids.items, compare_pids);
    bool counting_auditor = scan->from_inside && scan->auditor.pid == 1;
    for (;; counting_auditor = true) {
        FOR_EACH (pid, pids) {
            bool ours = *pid == getpid() || *pid == scan->jail.child.pid ||
                        (*pid == getppid() && !counting_auditor);
            if (!ours && consider(search, *pid, error) < 0)
                return -1;
        }
        if (has_member(scan) || !scan->from_inside || counting_auditor)
            return 0;
        FOR_EACH (process, scan->processes)
            process_close(process);
        scan->processes.count = 0;
    }
}

int members_find(struct scan *scan, const struct process *anchor, struct error *error)
{
    AUTO_CLOSE int own_fd = process_open_own_directory();
    struct search search = {scan, anchor, process_namespace(anchor->fd, NS_PID),
                            process_namespace(own_fd, NS_PID), monotonic_ms() + SETTLE_MS};
    if (collect(&search, error) < 0)
        return -1;
    adopt_descendants(scan);
    scan->first = scan->main = find_first(scan, anchor);
    if (!scan->first)
        return error_set(error, "it stopped during the scan");
    if (scan->from_inside && scan->first->namespaces[NS_PID] == 0)
        scan->main = &scan->auditor;

    scan->auditor.label = "mcpaudit";
    FOR_EACH (process, scan->processes)
        process->label = arena_printf(scan->arena, "%s (pid %d%s)", process->name,
                                      process_pid_for(process, scan->first),
                                      process->member ? "" : ", outside this container");
    snapshot_set_source(scan->snapshot, "processes", SOURCE_READ, NULL);
    return 0;
}
