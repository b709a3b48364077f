/* Containers that no engine owns up to: one that runc or systemd-nspawn started by hand, or whose
 * engine's state is lost or out of reach. */
#include "scanner/host/listing.h"

#include "base/file.h"
#include "formats/json_values.h"
#include "scanner/cgroup.h"
#include "scanner/members.h"
#include "scanner/runtime.h"

#include <fcntl.h>

enum { MAX_ANCESTORS = 4096 };

struct search {
    struct arena *arena;
    const struct roster *roster;
    json_t *known; /* its keys are the ids, pids and mount namespaces of the containers so far */
    const char *around_all; /* the id of a container that the whole host is in, or NULL */
    int init_fd;
};

static const char *key_of(struct arena *arena, const char *kind, uint64_t number)
{
    return arena_printf(arena, "%s/%ju", kind, (uintmax_t)number);
}

static void remember(const struct search *search, const char *id, int pid)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const struct roster_entry *entry = roster_find(search->roster, pid);
    if (id)
        json_set_add(search->known, id);
    json_set_add(search->known, key_of(&arena, "pid", (uint64_t)pid));
    /* One that has entered the host's mounts must not account for all that the host starts. */
    if (entry && entry->namespaces[NS_MOUNT] != 0 &&
        entry->namespaces[NS_MOUNT] != process_namespace(search->init_fd, NS_MOUNT))
        json_set_add(search->known, key_of(&arena, "mnt", entry->namespaces[NS_MOUNT]));
}

static bool is_accounted_for(const struct search *search, const struct roster_entry *entry)
{
    CLEANUP(arena_free) struct arena arena = {0};
    for (int i = 0; entry && i < MAX_ANCESTORS; i++) {
        if (json_object_get(search->known, key_of(&arena, "pid", (uint64_t)entry->pid)) ||
            json_object_get(search->known, key_of(&arena, "mnt", entry->namespaces[NS_MOUNT])))
            return true;
        entry = roster_find(search->roster, entry->parent);
    }
    return false;
}

/* Many a service has mounts of its own, so that is not enough. */
static bool is_container(const struct search *search, const struct process *process, const char *id)
{
    const struct roster_entry *parent = roster_find(search->roster, process->parent);
    return (id || process->nested_pids.count > 1 ||
            (parent && text_matches(parent->name, SUPERVISORS))) &&
           !same_mounts(process->fd, search->init_fd) && !runtime_is_starting(process);
}

static bool may_be_stray(const struct search *search, const struct roster_entry *entry)
{
    const struct roster_entry *parent = roster_find(search->roster, entry->parent);
    uint64_t mounts = entry->namespaces[NS_MOUNT];
    bool as_its_parent = parent && mounts != 0 && parent->namespaces[NS_MOUNT] == mounts &&
                         parent->family == entry->family;
    return entry->pid != 1 && !as_its_parent && !is_accounted_for(search, entry);
}

static void consider(const struct search *search, int pid, const struct host_filter *filter,
                     struct host *host)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(process_close) struct process process = {.fd = -1};
    struct error ignored;
    if (process_open(&arena, pid, &process, &ignored) < 0)
        return;
    const char *id = cgroup_container_id(&arena, process.fd);
    id = text_equal(id, search->around_all) ? NULL : id;
    if ((id && json_object_get(search->known, id)) || !is_container(search, &process, id))
        return;
    const char *name = arena_printf(search->arena, "pid:%d", pid);
    APPEND(search->arena, host->containers,
           {name, .pid = pid, .started = process_start_time(&process),
            .selected = filter_selects(filter, name, NULL, false) == YES ? YES : UNKNOWN});
    remember(search, id, pid);
}

void add_strays(struct arena *arena, const struct host_filter *filter, struct host *host)
{
    AUTO_CLOSE int init_fd = open("/proc/1", O_PATH | O_DIRECTORY | O_CLOEXEC);
    json_auto_t *accounted = must_have(json_object());
    struct search search = {arena, &host->roster, accounted, cgroup_container_id(arena, init_fd),
                            init_fd};
    if (init_fd < 0)
        return; /* list_runtimes() has said so */
    FOR_EACH (container, host->containers)
        remember(&search, container->id, container->pid);
    FOR_EACH (entry, host->roster.entries)
        if (may_be_stray(&search, entry))
            consider(&search, entry->pid, filter, host);
}
