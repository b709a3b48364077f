#include "scanner/process.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libproc2/pids.h>
#include <linux/nsfs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/capability.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

const char *const namespace_names[NS_KIND_COUNT] = {"mnt", "pid", "net", "ipc", "uts", "user"};

/* The kernel allows arguments and environment 6 MiB together. */
#define MAX_STRINGS_SIZE (8 * MIB)
enum { MAX_THREADS = 100000 };

/* Flags in /proc/PID/stat, from the kernel's include/linux/sched.h. */
enum { PF_EXITING = 0x4, PF_FORKNOEXEC = 0x40, PF_KTHREAD = 0x200000 };

struct numbers {
    uint64_t *items;
    size_t count;
};

/* The kernel escapes line breaks in the name, so a process cannot forge a field. */
static const char *status_field(struct arena *arena, struct span status, const char *key)
{
    const char *heading = arena_printf(arena, "\n%s:", key);
    const char *value = strstr(status.data, heading);
    if (!value)
        return NULL;
    value += strlen(heading);
    return arena_copy(arena, value, strcspn(value, "\n"));
}

static struct numbers parse_numbers(struct arena *arena, const char *text, int base)
{
    struct numbers numbers = {0};
    struct strings words = text_split(arena, span_of(text), " \t\n");
    uint64_t number = 0;
    FOR_EACH (word, words)
        if (text_to_number(*word, base, &number))
            APPEND(arena, numbers, number);
    return numbers;
}

static int64_t status_number(struct arena *arena, struct span status, const char *key, int base,
                             int64_t otherwise)
{
    struct numbers numbers = parse_numbers(arena, status_field(arena, status, key), base);
    return numbers.count > 0 ? (int64_t)numbers.items[0] : otherwise;
}

static bool parse_ids(struct arena *arena, struct span status, const char *key, struct ids *ids)
{
    struct numbers n = parse_numbers(arena, status_field(arena, status, key), 10);
    if (n.count == 4)
        *ids = (struct ids){(uint32_t)n.items[0], (uint32_t)n.items[1], (uint32_t)n.items[2],
                            (uint32_t)n.items[3]};
    return n.count == 4;
}

/* Privileges belong to threads, and threads share memory: the process has those of all. */
static void add_thread(struct arena *arena, struct span status, struct process *process)
{
    struct identity *identity = &process->identity;
    struct capability_sets *sets = &identity->capabilities;
    sets->inheritable |= (capability_set)status_number(arena, status, "CapInh", 16, 0);
    sets->permitted |= (capability_set)status_number(arena, status, "CapPrm", 16, 0);
    sets->effective |= (capability_set)status_number(arena, status, "CapEff", 16, 0);
    sets->bounding |= (capability_set)status_number(arena, status, "CapBnd", 16, 0);
    sets->ambient |= (capability_set)status_number(arena, status, "CapAmb", 16, 0);

    int64_t no_new_privs = status_number(arena, status, "NoNewPrivs", 10, -1);
    identity->no_new_privs =
        both(identity->no_new_privs, no_new_privs < 0 ? UNKNOWN : known(no_new_privs != 0));
    int mode = (int)status_number(arena, status, "Seccomp", 10, -1);
    int filters = (int)status_number(arena, status, "Seccomp_filters", 10, -1);
    process->seccomp_mode = mode <= 0 ? mode : process->seccomp_mode;
    if (filters < process->seccomp_filters)
        process->seccomp_filters = filters;

    struct identity thread = *identity;
    if (parse_ids(arena, status, "Uid", &thread.uid) && identity_is_root(&thread))
        identity->uid = thread.uid;
}

int process_parse_status(struct arena *arena, struct span status, struct process *process,
                         struct error *error)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct identity *identity = &process->identity;
    if (!text_starts_with(status.data, "Name:\t") || !status_field(&scratch, status, "CapBnd") ||
        !parse_ids(&scratch, status, "Uid", &identity->uid) ||
        !parse_ids(&scratch, status, "Gid", &identity->gid))
        return error_set(error, "/proc/%d/status has an unknown layout", process->pid);
    const char *name = status.data + strlen("Name:\t");
    process->name = arena_copy(arena, name, strcspn(name, "\n"));
    process->parent = (int)status_number(&scratch, status, "PPid", 10, 0);
    process->seccomp_mode = (int)status_number(&scratch, status, "Seccomp", 10, -1);
    process->seccomp_filters = (int)status_number(&scratch, status, "Seccomp_filters", 10, -1);
    identity->no_new_privs = YES;
    add_thread(&scratch, status, process);

    struct numbers groups = parse_numbers(&scratch, status_field(&scratch, status, "Groups"), 10);
    FOR_EACH (group, groups)
        APPEND(arena, identity->groups, (uint32_t)*group);
    struct numbers pids = parse_numbers(&scratch, status_field(&scratch, status, "NStgid"), 10);
    FOR_EACH (pid, pids)
        APPEND(arena, process->nested_pids, (int)*pid);
    if (pids.count == 0)
        APPEND(arena, process->nested_pids, process->pid);
    return 0;
}

static int gone(const struct process *process, struct error *error)
{
    error_set(error, "no process has the pid %d", process->pid);
    error->code = ESRCH;
    return -1;
}

int process_open_directory(struct arena *arena, int pid)
{
    return open(arena_printf(arena, "/proc/%d", pid), O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int process_open_own_directory(void)
{
    return open("/proc/self", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* A process whose first thread has ended looks like a zombie, yet its other threads run on. */
static bool switch_to_live_thread(struct arena *arena, struct process *process)
{
    struct strings threads;
    struct error ignored;
    if (file_list(arena, process->fd, "task", MAX_THREADS, &threads, &ignored) < 0)
        return false;
    FOR_EACH (thread, threads) {
        uint64_t id = 0;
        struct process candidate = {
            .fd = text_to_number(*thread, 10, &id) ? process_open_directory(arena, (int)id) : -1};
        if (candidate.fd >= 0 && !process_has_exited(&candidate)) {
            close_fd(&process->fd);
            process->fd = candidate.fd;
            return true;
        }
        close_fd(&candidate.fd);
    }
    return false;
}

int process_open(struct arena *arena, int pid, struct process *process, struct error *error)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    *process = (struct process){.fd = process_open_directory(&scratch, pid), .pid = pid};
    if (process->fd < 0)
        return errno == ENOENT || errno == ESRCH ? gone(process, error)
                                                 : error_errno(error, "/proc/%d", pid);
    struct span status;
    int result = 0;
    if (process_has_exited(process) && !switch_to_live_thread(&scratch, process))
        result = gone(process, error);
    else if (file_read(&scratch, process->fd, "status", MIB, &status, error) < 0)
        result =
            process_has_exited(process) ? gone(process, error) : error_wrap(error, "/proc/%d", pid);
    else
        result = process_parse_status(arena, status, process, error);
    if (result < 0)
        process_close(process);
    return result;
}

static int add_other_threads(struct process *process, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct strings threads;
    if (file_list(&arena, process->fd, "task", MAX_THREADS, &threads, error) < 0)
        return error_wrap(error, "/proc/%d/task", process->pid);
    for (size_t i = 0; threads.count > 1 && i < threads.count; i++) {
        CLEANUP(arena_free) struct arena scratch = {0};
        struct span status;
        const char *path = arena_printf(&scratch, "task/%s/status", threads.items[i]);
        if (file_read(&scratch, process->fd, path, MIB, &status, error) == 0)
            add_thread(&scratch, status, process);
    }
    return 0;
}

struct namespace_chain namespace_chain_at(struct arena *arena, int directory_fd, const char *path)
{
    struct namespace_chain chain = {0};
    AUTO_CLOSE int fd = openat(directory_fd, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    for (struct stat status; fd >= 0 && fstat(fd, &status) == 0;) {
        uid_t owner = (uid_t)-1;
        ioctl(fd, NS_GET_OWNER_UID, &owner);
        APPEND(arena, chain, {status.st_ino, owner});
        AUTO_CLOSE int child = fd;
        fd = ioctl(child, NS_GET_PARENT);
    }
    return chain;
}

/* In the auditor's own user namespace the file shows the parent's ids, which we never meet. */
static struct id_map read_id_map(struct arena *arena, const struct process *process,
                                 const char *file)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct id_map map = {0};
    struct span theirs;
    struct span ours;
    struct error ignored;
    if (file_read(&scratch, process->fd, file, MIB, &theirs, &ignored) < 0 ||
        file_read(&scratch, AT_FDCWD, path_join(&scratch, "/proc/self", file), MIB, &ours,
                  &ignored) < 0 ||
        text_equal(theirs.data, ours.data))
        return map;
    struct numbers n = parse_numbers(&scratch, theirs.data, 10);
    for (size_t i = 0; i + 2 < n.count; i += 3)
        APPEND(arena, map,
               {(uint32_t)n.items[i], (uint32_t)n.items[i + 1], (uint32_t)n.items[i + 2]});
    if (map.count == 0)
        APPEND(arena, map, {0, 0, 0}); /* not written yet: it maps nothing */
    return map;
}

static bool is_effective(cap_t held, capability_set wanted)
{
    for (cap_value_t number = 0; wanted != 0; number++, wanted >>= 1) {
        cap_flag_value_t value = CAP_CLEAR;
        cap_get_flag(held, number, CAP_EFFECTIVE, &value);
        if ((wanted & 1) && value == CAP_CLEAR)
            return false;
    }
    return true;
}

/* The kernel opens a dumpable process to its equals, and any other only to SYS_PTRACE. An auditor
 * that lacks one of its capabilities is no equal, and is refused either way. */
static enum tristate opens_without_sys_ptrace(const struct process *process)
{
    static const cap_value_t sys_ptrace = CAP_SYS_PTRACE;
    enum tristate opens = UNKNOWN;
    cap_t before = must_have(cap_get_proc());
    cap_t lowered = must_have(cap_dup(before));
    if (is_effective(before, process->identity.capabilities.permitted) &&
        cap_set_flag(lowered, CAP_EFFECTIVE, 1, &sys_ptrace, CAP_CLEAR) == 0 &&
        cap_set_proc(lowered) == 0) {
        opens = known(process_namespace(process->fd, NS_PID) != 0);
        if (cap_set_proc(before) < 0)
            abort();
    }
    cap_free(before);
    cap_free(lowered);
    return opens;
}

/* The files of a process that is not dumpable belong to root, which tells nothing about root. */
static enum tristate read_dumpable(const struct process *process)
{
    const struct identity *identity = &process->identity;
    struct stat status;
    if (fstatat(process->fd, "environ", &status, 0) < 0)
        return UNKNOWN;
    if (status.st_uid != identity->uid.effective || status.st_gid != identity->gid.effective)
        return NO;
    if (id_to_inside(identity->uid_map, status.st_uid) != 0 ||
        id_to_inside(identity->gid_map, status.st_gid) != 0)
        return YES;
    bool our_equal = process->namespaces[NS_PID] != 0 && identity->uid_map.count == 0 &&
                     geteuid() == 0 && getegid() == 0 && identity->uid.real == 0 &&
                     identity->uid.saved == 0 && identity->gid.real == 0 &&
                     identity->gid.saved == 0 &&
                     !capability_in(identity->capabilities.permitted, CAP_SYS_PTRACE);
    return our_equal ? opens_without_sys_ptrace(process) : UNKNOWN;
}

int process_read(struct arena *arena, struct process *process, struct error *error)
{
    struct identity *identity = &process->identity;
    for (enum namespace_kind kind = 0; kind < NS_KIND_COUNT; kind++)
        process->namespaces[kind] = process_namespace(process->fd, kind);
    process->pid_namespace = namespace_chain_at(arena, process->fd, "ns/pid");
    identity->user_namespace = namespace_chain_at(arena, process->fd, "ns/user");
    identity->uid_map = read_id_map(arena, process, "uid_map");
    identity->gid_map = read_id_map(arena, process, "gid_map");
    process->directory = file_read_link(arena, process->fd, "cwd");
    process->dumpable = read_dumpable(process);
    process->security_label = file_read_line(arena, process->fd, "attr/apparmor/current");
    if (!process->security_label)
        process->security_label = file_read_line(arena, process->fd, "attr/current");
    int result = add_other_threads(process, error);
    return process_has_exited(process) ? gone(process, error) : result;
}

int process_read_strings(struct arena *arena, const struct process *process, const char *file,
                         struct strings *strings, struct error *error)
{
    struct span content;
    *strings = (struct strings){0};
    if (file_read(arena, process->fd, file, MAX_STRINGS_SIZE, &content, error) < 0)
        return process_has_exited(process) ? gone(process, error) : -1;
    for (size_t at = 0; at < content.size; at += strlen(content.data + at) + 1)
        if (content.data[at])
            APPEND(arena, *strings, content.data + at);
    return 0;
}

void process_close(struct process *process)
{
    close_fd(&process->fd);
}

struct process_stat process_stat(int process_fd)
{
    enum { STATE = 1, PARENT = 2, FLAGS = 7, STARTED = 20 }; /* after the name */
    CLEANUP(arena_free) struct arena arena = {0};
    struct process_stat stat = {0};
    struct span text;
    struct error error;
    if (file_read(&arena, process_fd, "stat", MIB, &text, &error) < 0) {
        stat.flags = error.code == ENOENT || error.code == ESRCH ? PF_EXITING : 0;
        return stat;
    }
    /* The name may hold anything. */
    const char *name = strchr(text.data, '(');
    const char *field = strrchr(text.data, ')');
    if (name && field)
        snprintf(stat.name, sizeof stat.name, "%.*s", (int)(field - name - 1), name + 1);
    for (int i = STATE; field && i <= STARTED && (field = strchr(field, ' ')); i++) {
        field++;
        if (i == STATE && (*field == 'Z' || *field == 'X'))
            stat.flags = PF_EXITING;
        else if (i == PARENT)
            stat.parent = (int)strtol(field, NULL, 10);
        else if (i == FLAGS)
            stat.flags |= strtoull(field, NULL, 10);
        else if (i == STARTED)
            stat.started = strtoull(field, NULL, 10);
    }
    stat.is_kernels = (stat.flags & PF_KTHREAD) != 0;
    return stat;
}

int process_count_filters(int process_fd)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct span status;
    struct error ignored;
    if (file_read(&arena, process_fd, "status", MIB, &status, &ignored) < 0)
        return -1;
    return (int)status_number(&arena, status, "Seccomp_filters", 10, -1);
}

uint64_t process_start_time(const struct process *process)
{
    CLEANUP(arena_free) struct arena arena = {0};
    AUTO_CLOSE int leader_fd = process_open_directory(&arena, process->pid);
    uint64_t started = process_stat(leader_fd).started;
    /* The pid was not given to another while the pinned thread lived. */
    return process_stat(process->fd).started != 0 ? started : 0;
}

static double seconds_of(struct timespec time)
{
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

enum tristate process_predates(const struct process *process, struct timespec moment)
{
    uint64_t ticks = process_stat(process->fd).started;
    struct timespec now;
    struct timespec uptime;
    if (ticks == 0 || clock_gettime(CLOCK_REALTIME, &now) < 0 ||
        clock_gettime(CLOCK_BOOTTIME, &uptime) < 0)
        return UNKNOWN;
    double started = (double)(ticks + 1) / (double)sysconf(_SC_CLK_TCK);
    return known(started < seconds_of(moment) - seconds_of(now) + seconds_of(uptime));
}

bool process_has_exited(const struct process *process)
{
    return (process_stat(process->fd).flags & (PF_EXITING | PF_KTHREAD)) != 0;
}

bool process_is_before_exec(const struct process *process)
{
    return (process_stat(process->fd).flags & (PF_FORKNOEXEC | PF_EXITING)) == PF_FORKNOEXEC;
}

int process_pid_for(const struct process *process, const struct process *viewer)
{
    size_t depth = viewer->nested_pids.count;
    return depth > 0 && depth <= process->nested_pids.count ? process->nested_pids.items[depth - 1]
                                                            : process->pid;
}

bool process_read_descriptors(struct arena *arena, const struct process *process,
                              struct strings *targets)
{
    enum { DESCRIPTOR_LIMIT = 65536 };
    struct strings names;
    struct error ignored;
    *targets = (struct strings){0};
    if (file_list(arena, process->fd, "fd", DESCRIPTOR_LIMIT, &names, &ignored) < 0)
        return process_has_exited(process);
    FOR_EACH (name, names) {
        const char *target = file_read_link(arena, process->fd, path_join(arena, "fd", *name));
        if (target)
            APPEND(arena, *targets, target);
        else if (errno == EACCES)
            return process_has_exited(process);
    }
    return true;
}

const char *process_variable(const struct process *process, const char *name)
{
    FOR_EACH (entry, process->environment)
        if (text_starts_with(*entry, name) && (*entry)[strlen(name)] == '=')
            return *entry + strlen(name) + 1;
    return NULL;
}

uint64_t process_namespace(int process_fd, enum namespace_kind kind)
{
    static const char *const paths[] = {"ns/mnt", "ns/pid", "ns/net",
                                        "ns/ipc", "ns/uts", "ns/user"};
    char link[64] = {0};
    if (readlinkat(process_fd, paths[kind], link, sizeof link - 1) < 0 || !strchr(link, '['))
        return 0;
    return strtoull(strchr(link, '[') + 1, NULL, 10);
}

int process_list(struct arena *arena, struct pids *pids, struct error *error)
{
    enum pids_item item = PIDS_ID_PID;
    struct pids_info *info = NULL;
    *pids = (struct pids){0};
    if (procps_pids_new(&info, &item, 1) < 0)
        return error_set(error, "cannot list processes; is /proc mounted?");
    /* Not PIDS_VAL, whose arguments differ between versions of the library. */
    for (const struct pids_stack *stack; (stack = procps_pids_get(info, PIDS_FETCH_TASKS_ONLY));)
        APPEND(arena, *pids, stack->head[0].result.s_int);
    procps_pids_unref(&info);
    return pids->count > 0 ? 0 : error_set(error, "cannot list processes; is /proc mounted?");
}
