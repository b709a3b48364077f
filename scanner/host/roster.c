#include "scanner/host/roster.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static uint64_t find_family(const struct roster *roster, int fd, uint64_t pid_namespace)
{
    uint64_t ours = roster->own.namespaces[NS_PID];
    if (pid_namespace == 0 || pid_namespace == ours)
        return pid_namespace;
    CLEANUP(arena_free) struct arena arena = {0};
    struct namespace_chain chain = namespace_chain_at(&arena, fd, "ns/pid");
    int distance = namespace_distance(chain, ours);
    return distance > 0 ? chain.items[distance - 1].id : 0;
}

static struct roster_entry describe(const struct roster *roster, int pid, int fd,
                                    const struct process_stat *stat)
{
    struct roster_entry entry = {.pid = pid, .parent = stat->parent};
    memcpy(entry.name, stat->name, sizeof entry.name);
    for (enum namespace_kind kind = 0; kind < NS_USER; kind++)
        entry.namespaces[kind] = process_namespace(fd, kind);
    entry.family = find_family(roster, fd, entry.namespaces[NS_PID]);
    return entry;
}

/* The index of the first entry that is not below `pid`. */
static size_t position_of(const struct roster *roster, int pid)
{
    size_t low = 0;
    for (size_t high = roster->entries.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (roster->entries.items[middle].pid < pid)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct roster_entry *roster_find(const struct roster *roster, int pid)
{
    size_t at = position_of(roster, pid);
    bool found = at < roster->entries.count && roster->entries.items[at].pid == pid;
    return found ? &roster->entries.items[at] : NULL;
}

static int enter(struct arena *arena, struct roster *roster, int pid, struct error *error)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    AUTO_CLOSE int fd = process_open_directory(&scratch, pid);
    if (fd < 0)
        return errno == ENOENT || errno == ESRCH ? 0 : error_errno(error, "/proc/%d", pid);
    struct process_stat stat = process_stat(fd);
    if (stat.is_kernels)
        return 0;
    struct roster_entry entry = describe(roster, pid, fd, &stat);
    size_t at = position_of(roster, pid);
    if (!roster_find(roster, pid)) {
        APPEND(arena, roster->entries, entry);
        struct roster_entry *place = &roster->entries.items[at];
        memmove(place + 1, place, (roster->entries.count - 1 - at) * sizeof entry);
    }
    roster->entries.items[at] = entry;
    return 0;
}

static int read_last_pid(void)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *line = file_read_line(&arena, AT_FDCWD, "/proc/loadavg");
    const char *last = line ? strrchr(line, ' ') : NULL;
    return last ? (int)strtol(last, NULL, 10) : 0;
}

int roster_take(struct arena *arena, struct roster *roster, struct error *error)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    AUTO_CLOSE int own_fd = process_open_own_directory();
    roster->own.namespaces[NS_PID] = process_namespace(own_fd, NS_PID);
    roster->own = describe(roster, getpid(), own_fd, &(struct process_stat){0});
    roster->last_pid = read_last_pid();
    roster->entries.count = 0;
    struct pids pids;
    if (process_list(&scratch, &pids, error) < 0)
        return -1;
    FOR_EACH (pid, pids)
        if (enter(arena, roster, *pid, error) < 0)
            return -1;
    return 0;
}

int roster_update(struct arena *arena, struct roster *roster, struct error *error)
{
    /* Pids are given out in rising order, until they wrap. */
    int last = read_last_pid();
    if (last == 0 || last < roster->last_pid)
        return roster_take(arena, roster, error);
    while (roster->last_pid < last) {
        int pid = ++roster->last_pid;
        /* Threads have numbers of the same series. This sends no signal. */
        bool is_process = tgkill(pid, pid, 0) == 0 || errno != ESRCH;
        if (is_process && enter(arena, roster, pid, error) < 0)
            return -1;
    }
    return 0;
}

bool roster_has(const struct roster *roster, const char *patterns)
{
    FOR_EACH (entry, roster->entries)
        if (text_matches(entry->name, patterns))
            return true;
    return false;
}

static bool is_around(const struct roster_entry *entry, const struct roster_entry *anchor,
                      const struct roster_entry *host)
{
    if (entry->family == anchor->family || entry->family == 0 || anchor->family == 0 ||
        anchor->family == host->family)
        return true;
    for (enum namespace_kind kind = 0; kind < NS_USER; kind++)
        if (entry->namespaces[kind] == anchor->namespaces[kind] &&
            entry->namespaces[kind] != host->namespaces[kind])
            return true;
    return false;
}

struct pids roster_around(struct arena *arena, const struct roster *roster,
                          const struct process *anchor)
{
    const struct roster_entry *first = roster_find(roster, 1);
    const struct roster_entry *host = first && first->family != 0 ? first : &roster->own;
    struct roster_entry inside =
        describe(roster, anchor->pid, anchor->fd, &(struct process_stat){0});
    struct pids pids = {0};
    APPEND(arena, pids, anchor->pid);
    FOR_EACH (entry, roster->entries)
        if (entry->pid != anchor->pid && is_around(entry, &inside, host))
            APPEND(arena, pids, entry->pid);
    return pids;
}
