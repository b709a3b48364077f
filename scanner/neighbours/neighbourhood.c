#include "scanner/neighbours/neighbourhood.h"

#include "base/file.h"
#include "scanner/cgroup.h"
#include "scanner/runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>

/* Every container has these in common with others, and none stores a file. */
static const char kernel_types[] = "proc sysfs cgroup cgroup2 devpts devtmpfs mqueue";

static bool is_in_cgroup(const struct neighbour *neighbour, int process_fd)
{
    CLEANUP(arena_free) struct arena arena = {0};
    return !neighbour->id || cgroup_of_container(&arena, process_fd, neighbour->id);
}

static const char *mounts_key(struct arena *arena, int process_fd)
{
    return arena_printf(arena, "mnt %" PRIu64, process_namespace(process_fd, NS_MOUNT));
}

static const char *file_key(struct arena *arena, const char *device, const char *path)
{
    return arena_printf(arena, "%s %s", device, path);
}

static const char *namespace_key(struct arena *arena, uint64_t id)
{
    return arena_printf(arena, "pid %" PRIu64, id);
}

static void add_window(struct arena *arena, struct neighbourhood *all, const char *key,
                       struct window window)
{
    if (!json_object_get(all->index, key))
        json_object_set_new_nocheck(all->index, key, must_have(json_array()));
    json_array_append_new(json_object_get(all->index, key),
                          json_integer((json_int_t)all->windows.count));
    APPEND(arena, all->windows, window);
}

static struct window window_at(const struct neighbourhood *all, const json_t *positions, size_t i)
{
    return all->windows.items[json_integer_value(json_array_get(positions, i))];
}

static void collect(struct arena *arena, const struct neighbourhood *all, const char *key,
                    struct windows *windows)
{
    const json_t *positions = json_object_get(all->index, key);
    for (size_t i = 0; i < json_array_size(positions); i++)
        APPEND(arena, *windows, window_at(all, positions, i));
}

static struct strings keys_of_file(struct arena *arena, const char *device, const char *path)
{
    struct strings keys = {0};
    for (; path[0] == '/' && path[1]; path = path_dirname(arena, path))
        APPEND(arena, keys, file_key(arena, device, path));
    APPEND(arena, keys, file_key(arena, device, path));
    return keys;
}

static struct strings keys_of_namespaces(struct arena *arena, struct namespace_chain chain)
{
    struct strings keys = {0};
    FOR_EACH (level, chain)
        APPEND(arena, keys, namespace_key(arena, level->id));
    return keys;
}

static struct windows windows_on(struct arena *arena, const struct neighbourhood *all,
                                 struct strings keys)
{
    struct windows windows = {0};
    FOR_EACH (key, keys)
        collect(arena, all, *key, &windows);
    return windows;
}

struct windows windows_on_file(struct arena *arena, const struct neighbourhood *neighbourhood,
                               const char *device, const char *path)
{
    return windows_on(arena, neighbourhood, keys_of_file(arena, device, path));
}

struct windows windows_on_process(struct arena *arena, const struct neighbourhood *neighbourhood,
                                  const struct process *process)
{
    return windows_on(arena, neighbourhood, keys_of_namespaces(arena, process->pid_namespace));
}

struct survey {
    struct arena *arena, scratch;
    struct neighbourhood *all;
    const char *host_proc, *host_key; /* the device of our own /proc, and its namespace's key */
    json_t *wanted;                   /* from a key to the container with something below it */
    int64_t settle_deadline;
};

static void survey_close(struct survey *survey)
{
    json_decref(survey->wanted);
    arena_free(&survey->scratch);
}

enum { SEVERAL = -1 };

static void want(struct survey *survey, const struct neighbour *neighbour, struct strings keys)
{
    json_int_t position = neighbour - survey->all->neighbours.items;
    FOR_EACH (key, keys) {
        const json_t *earlier = json_object_get(survey->wanted, *key);
        bool alone = !earlier || json_integer_value(earlier) == position;
        json_object_set_new_nocheck(survey->wanted, *key, json_integer(alone ? position : SEVERAL));
    }
}

static void miss(struct survey *survey, const struct neighbour *neighbour, const char *why)
{
    if (!survey->all->unseen)
        survey->all->unseen = arena_printf(
            survey->arena, "The container '%s' could not be examined: %s", neighbour->name, why);
}

static void index_mounts(struct survey *survey, struct neighbour *neighbour,
                         struct mount_table table)
{
    struct arena *arena = survey->arena;
    CLEANUP(arena_free) struct arena scratch = {0};
    FOR_EACH (entry, table) {
        if (text_equal(entry->device, survey->host_proc))
            add_window(arena, survey->all, survey->host_key, (struct window){neighbour, NULL});
        if (text_matches(entry->type, kernel_types))
            continue;
        struct mount_entry *kept = arena_alloc(arena, sizeof *kept);
        kept->device = arena_strdup(arena, entry->device);
        kept->root = arena_strdup(arena, entry->root);
        kept->mount_point = arena_strdup(arena, entry->mount_point);
        kept->options = arena_strdup(arena, entry->options);
        add_window(arena, survey->all, file_key(&scratch, entry->device, entry->root),
                   (struct window){neighbour, kept});
        want(survey, neighbour, keys_of_file(&scratch, entry->device, entry->root));
    }
}

static void index_neighbour(struct survey *survey, const struct host_container *container,
                            struct neighbour *neighbour)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(process_close) struct process first = {.fd = -1};
    struct mount_table table;
    struct error error;
    if (host_open_first(&arena, container, &first, &error) < 0) {
        if (error.code != ESRCH)
            miss(survey, neighbour, error.message);
        return;
    }
    if (!is_in_cgroup(neighbour, first.fd))
        neighbour->id = NULL;
    if (runtime_of_process(&first) != RUNTIME_NATIVE) {
        survey->all->sandboxed = neighbour->name;
        return;
    }
    struct namespace_chain chain = namespace_chain_at(&arena, first.fd, "ns/pid");
    if (chain.count == 0 || mountinfo_read(&arena, first.fd, &table, &error) < 0) {
        if (!process_has_exited(&first))
            miss(survey, neighbour, chain.count == 0 ? "run as root" : error.message);
        return;
    }
    add_window(survey->arena, survey->all, namespace_key(&arena, namespace_id(chain)),
               (struct window){neighbour, NULL});
    want(survey, neighbour, keys_of_namespaces(&arena, chain));
    index_mounts(survey, neighbour, table);
}

/* A mount shares if another container has something at or below its top, or above it. */
static bool is_shared(const struct survey *survey, const char *key, struct window window)
{
    const struct neighbourhood *all = survey->all;
    const json_t *wanter = json_object_get(survey->wanted, key);
    if (wanter && json_integer_value(wanter) != window.neighbour - all->neighbours.items)
        return true;
    CLEANUP(arena_free) struct arena arena = {0};
    struct strings keys = {0};
    if (window.mount)
        keys = keys_of_file(&arena, window.mount->device, window.mount->root);
    FOR_EACH (above, keys) {
        const json_t *positions = json_object_get(all->index, *above);
        for (size_t i = 0; i < json_array_size(positions); i++)
            if (window_at(all, positions, i).neighbour != window.neighbour)
                return true;
    }
    return false;
}

/* A container that exists to run this very scan reads everything, as root on the host would. One
 * that mcpaudit merely visits has another first process, and still counts as a reader. */
static bool is_the_auditors(const struct neighbour *neighbour)
{
    CLEANUP(arena_free) struct arena arena = {0};
    AUTO_CLOSE int own_fd = process_open_own_directory();
    AUTO_CLOSE int fd = process_open_directory(&arena, neighbour->pid);
    return process_namespace(fd, NS_MOUNT) == process_namespace(own_fd, NS_MOUNT) &&
           text_matches(file_read_line(&arena, fd, "comm"), "scan-node mcpaudit");
}

/* Those that share, by id and by mount namespace, since a process may get out of either one. */
static json_t *find_sharers(struct survey *survey)
{
    struct neighbourhood *all = survey->all;
    json_t *sharers = must_have(json_object());
    const char *key = NULL;
    json_t *positions = NULL;
    json_object_foreach (all->index, key, positions)
        for (size_t i = 0; i < json_array_size(positions); i++) {
            struct window window = window_at(all, positions, i);
            window.neighbour->shares = window.neighbour->shares || is_shared(survey, key, window);
        }
    FOR_EACH (neighbour, all->neighbours) {
        if (!neighbour->shares || is_the_auditors(neighbour))
            continue;
        json_auto_t *position = json_integer(neighbour - all->neighbours.items);
        AUTO_CLOSE int fd = process_open_directory(&survey->scratch, neighbour->pid);
        if (neighbour->id)
            json_object_set_nocheck(sharers, neighbour->id, position);
        if (process_namespace(fd, NS_MOUNT) != 0 && is_in_cgroup(neighbour, fd))
            json_object_set_nocheck(sharers, mounts_key(&survey->scratch, fd), position);
    }
    return sharers;
}

static bool is_like(const struct visitor *visitor, const struct process *process, const char *kind)
{
    const struct process *known = &visitor->process;
    return text_equal(visitor->kind, kind) && known->seccomp_mode == process->seccomp_mode &&
           known->namespaces[NS_MOUNT] == process->namespaces[NS_MOUNT] &&
           known->namespaces[NS_PID] == process->namespaces[NS_PID] &&
           (known->security_label == process->security_label ||
            text_equal(known->security_label, process->security_label));
}

/* For a `docker exec` or a health check the runtime enters with all of its own privileges. Any
 * process can take on its name, so it is waited for and never skipped. */
static void await_runtime(struct survey *survey, int pid)
{
    enum { SETTLE_MS = 1000 };
    CLEANUP(arena_free) struct arena arena = {0};
    AUTO_CLOSE int fd = process_open_directory(&arena, pid);
    while (text_starts_with(process_stat(fd).name, "runc:[")) {
        if (survey->settle_deadline == 0)
            survey->settle_deadline = monotonic_ms() + SETTLE_MS;
        if (monotonic_ms() > survey->settle_deadline)
            return;
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    }
}

static void add_visitor(struct survey *survey, struct neighbour *neighbour, int pid)
{
    struct arena *arena = survey->arena;
    struct process process;
    struct error error;
    await_runtime(survey, pid);
    bool failed =
        process_open(arena, pid, &process, &error) < 0 || process_read(arena, &process, &error) < 0;
    process_close(&process);
    if (failed && error.code != ESRCH)
        miss(survey, neighbour, error.message);
    if (failed)
        return;
    const char *kind = identity_key(arena, &process.identity);
    FOR_EACH (visitor, neighbour->visitors) {
        if (is_like(visitor, &process, kind)) {
            APPEND(arena, visitor->pids, pid);
            return;
        }
    }
    struct visitor visitor = {.process = process, .kind = kind};
    visitor.process.label =
        arena_printf(arena, "%s (pid %d)", process.name, process_pid_for(&process, &process));
    APPEND(arena, visitor.pids, pid);
    APPEND(arena, neighbour->visitors, visitor);
    survey->all->promotion_count++;
}

static void find_visitors(struct survey *survey, const json_t *sharers)
{
    struct pids pids;
    struct error error;
    if (process_list(&survey->scratch, &pids, &error) < 0)
        survey->all->unseen = arena_strdup(survey->arena, error.message);
    FOR_EACH (pid, pids) {
        CLEANUP(arena_free) struct arena arena = {0};
        AUTO_CLOSE int fd = process_open_directory(&arena, *pid);
        const char *id = fd < 0 ? NULL : cgroup_container_id(&arena, fd);
        const json_t *position = id ? json_object_get(sharers, id) : NULL;
        if (!position)
            position = json_object_get(sharers, mounts_key(&arena, fd));
        if (position)
            add_visitor(survey, &survey->all->neighbours.items[json_integer_value(position)], *pid);
    }
}

static void share_promotions(struct neighbourhood *all)
{
    void *memory = mmap(NULL, all->promotion_count * sizeof *all->promotions,
                        PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct promotion *next = all->promotions = must_have(memory == MAP_FAILED ? NULL : memory);
    FOR_EACH (neighbour, all->neighbours)
        FOR_EACH (visitor, neighbour->visitors)
            visitor->promotion = next++;
}

static void note_own_proc(struct survey *survey)
{
    AUTO_CLOSE int fd = process_open_own_directory();
    struct mount_table table;
    struct error ignored;
    survey->host_key = namespace_key(&survey->scratch, process_namespace(fd, NS_PID));
    if (mountinfo_read(&survey->scratch, fd, &table, &ignored) == 0)
        FOR_EACH (entry, table)
            if (text_equal(entry->mount_point, "/proc"))
                survey->host_proc = entry->device;
}

void neighbourhood_survey(struct arena *arena, const struct host *host,
                          struct neighbourhood *neighbourhood)
{
    CLEANUP(survey_close)
    struct survey survey = {arena, .all = neighbourhood, .wanted = must_have(json_object())};
    neighbourhood->index = must_have(json_object());
    note_own_proc(&survey);
    if (host->problems.count > 0)
        neighbourhood->unseen =
            arena_printf(arena, "Some containers may be missing: %s", host->problems.items[0]);
    FOR_EACH (container, host->containers)
        APPEND(arena, neighbourhood->neighbours,
               {container->name, container->id, .pid = container->pid});
    for (size_t i = 0; i < host->containers.count; i++) {
        const struct host_container *container = &host->containers.items[i];
        if (container->pid > 0 && !container->is_pause && !container->is_starting)
            index_neighbour(&survey, container, &neighbourhood->neighbours.items[i]);
    }
    json_auto_t *sharers = find_sharers(&survey);
    if (json_object_size(sharers) > 0)
        find_visitors(&survey, sharers);
    if (neighbourhood->promotion_count > 0)
        share_promotions(neighbourhood);
}

void neighbourhood_close(struct neighbourhood *neighbourhood)
{
    json_decref(neighbourhood->index);
    if (neighbourhood->promotions)
        munmap(neighbourhood->promotions,
               neighbourhood->promotion_count * sizeof *neighbourhood->promotions);
    *neighbourhood = (struct neighbourhood){0};
}

/* A namespace's number is used again once it has ended, so it proves nothing alone. */
static bool shares_first_mounts(const struct neighbour *neighbour, const struct process *process)
{
    CLEANUP(arena_free) struct arena arena = {0};
    AUTO_CLOSE int fd = process_open_directory(&arena, neighbour->pid);
    return is_in_cgroup(neighbour, fd) &&
           process_namespace(fd, NS_MOUNT) == process->namespaces[NS_MOUNT];
}

bool visitor_open(const struct neighbour *neighbour, const struct visitor *visitor,
                  struct process *process)
{
    *process = visitor->process;
    FOR_EACH (pid, visitor->pids) {
        CLEANUP(arena_free) struct arena arena = {0};
        process->fd = process_open_directory(&arena, *pid);
        if (process->fd >= 0 &&
            process_namespace(process->fd, NS_MOUNT) == process->namespaces[NS_MOUNT] &&
            (is_in_cgroup(neighbour, process->fd) || shares_first_mounts(neighbour, process)))
            return true;
        process_close(process);
    }
    return false;
}
