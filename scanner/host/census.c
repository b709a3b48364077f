#include "scanner/host/census.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static uint64_t find_family(const struct census *census, int fd, uint64_t pid_namespace)
{
    uint64_t ours = census->own.namespaces[NS_PID];
    if (pid_namespace == 0 || pid_namespace == ours)
        return pid_namespace;
    CLEANUP(arena_free) struct arena arena = {0};
    struct namespace_chain chain = namespace_chain_at(&arena, fd, "ns/pid");
    int distance = namespace_distance(chain, ours);
    return distance > 0 ? chain.items[distance - 1].id : 0;
}

static struct census_entry describe(const struct census *census, int pid, int fd,
                                    const struct process_stat *stat)
{
    struct census_entry entry = {.pid = pid, .parent = stat->parent};
    memcpy(entry.name, stat->name, sizeof entry.name);
    for (enum namespace_kind kind = 0; kind < NS_USER; kind++)
        entry.namespaces[kind] = process_namespace(fd, kind);
    entry.family = find_family(census, fd, entry.namespaces[NS_PID]);
    return entry;
}

/* The index of the first entry that is not below `pid`. */
static size_t position_of(const struct census *census, int pid)
{
    size_t low = 0;
    for (size_t high = census->entries.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (census->entries.items[middle].pid < pid)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct census_entry *census_find(const struct census *census, int pid)
{
    size_t at = position_of(census, pid);
    bool found = at < census->entries.count && census->entries.items[at].pid == pid;
    return found ? &census->entries.items[at] : NULL;
}

static int enter(struct arena *arena, struct census *census, int pid, struct error *error)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    AUTO_CLOSE int fd = process_open_directory(&scratch, pid);
    if (fd < 0)
        return errno == ENOENT || errno == ESRCH ? 0 : error_errno(error, "/proc/%d", pid);
    struct process_stat stat = process_stat(fd);
    if (stat.is_kernels)
        return 0;
    struct census_entry entry = describe(census, pid, fd, &stat);
    size_t at = position_of(census, pid);
    if (!census_find(census, pid)) {
        APPEND(arena, census->entries, entry);
        struct census_entry *place = &census->entries.items[at];
        memmove(place + 1, place, (census->entries.count - 1 - at) * sizeof entry);
    }
    census->entries.items[at] = entry;
    return 0;
}

static int read_last_pid(void)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *line = file_read_line(&arena, AT_FDCWD, "/proc/loadavg");
    const char *last = line ? strrchr(line, ' ') : NULL;
    return last ? (int)strtol(last, NULL, 10) : 0;
}

int census_take(struct arena *arena, struct census *census, struct error *error)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    AUTO_CLOSE int own_fd = open("/proc/self", O_PATH | O_DIRECTORY | O_CLOEXEC);
    census->own.namespaces[NS_PID] = process_namespace(own_fd, NS_PID);
    census->own = describe(census, getpid(), own_fd, &(struct process_stat){0});
    census->last_pid = read_last_pid();
    census->entries.count = 0;
    struct pids pids;
    if (process_list(&scratch, &pids, error) < 0)
        return -1;
    FOR_EACH (pid, pids)
        if (enter(arena, census, *pid, error) < 0)
            return -1;
    return 0;
}

int census_update(struct arena *arena, struct census *census, struct error *error)
{
    /* Pids are given out in rising order, until they wrap. */
    int last = read_last_pid();
    if (last == 0 || last < census->last_pid)
        return census_take(arena, census, error);
    while (census->last_pid < last) {
        int pid = ++census->last_pid;
        /* Threads have numbers of the same series. This sends no signal. */
        bool is_process = tgkill(pid, pid, 0) == 0 || errno != ESRCH;
        if (is_process && enter(arena, census, pid, error) < 0)
            return -1;
    }
    return 0;
}

bool census_has(const struct census *census, const char *patterns)
{
    FOR_EACH (entry, census->entries)
        if (text_matches(entry->name, patterns))
            return true;
    return false;
}

static bool is_around(const struct census_entry *entry, const struct census_entry *anchor,
                      const struct census_entry *host)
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

struct pids census_around(struct arena *arena, const struct census *census,
                          const struct process *anchor)
{
    const struct census_entry *first = census_find(census, 1);
    const struct census_entry *host = first && first->family != 0 ? first : &census->own;
    struct census_entry inside =
        describe(census, anchor->pid, anchor->fd, &(struct process_stat){0});
    struct pids pids = {0};
    APPEND(arena, pids, anchor->pid);
    FOR_EACH (entry, census->entries)
        if (entry->pid != anchor->pid && is_around(entry, &inside, host))
            APPEND(arena, pids, entry->pid);
    return pids;
}
