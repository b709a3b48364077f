#include "hardening/learn/denials.h"

#include "base/file.h"
#include "base/tracer.h"
#include "formats/proxy_orders.h"
#include "scanner/seccomp/bpf.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { NONE = -1, RECORD_HEAD = 2 };

struct denial_log {
    int untraced;
    bool started, overflowed;
    size_t errors_size, size;
    char errors[128 * KIB];
    char records[8 * MIB]; /* each is a need, an errno value and a text */
};

/* The tracer's own. */
struct notebook {
    struct denial_log *log;
    struct arena arena;
    ARRAY_OF(struct bpf_filter) filters;
};

/* The numbers are those of arguments. A call with two paths has two rows. */
static const struct path_call {
    int number;
    int folder, path;
    enum need need;
    enum {
        PLAIN,
        OPEN_FLAGS,
        OPEN_HOW,
        ACCESS_MODE
    } next; /* what the argument after the path is */
} path_calls[] = {
    {SCMP_SYS(open), NONE, 0, NEED_READ, OPEN_FLAGS},
    {SCMP_SYS(openat), 0, 1, NEED_READ, OPEN_FLAGS},
    {SCMP_SYS(openat2), 0, 1, NEED_READ, OPEN_HOW},
    {SCMP_SYS(creat), NONE, 0, NEED_CREATE, PLAIN},
    {SCMP_SYS(truncate), NONE, 0, NEED_WRITE, PLAIN},
    {SCMP_SYS(execve), NONE, 0, NEED_RUN, PLAIN},
    {SCMP_SYS(execveat), 0, 1, NEED_RUN, PLAIN},
    {SCMP_SYS(access), NONE, 0, NEED_LOOK, ACCESS_MODE},
    {SCMP_SYS(faccessat), 0, 1, NEED_LOOK, ACCESS_MODE},
    {SCMP_SYS(faccessat2), 0, 1, NEED_LOOK, ACCESS_MODE},
    {SCMP_SYS(stat), NONE, 0, NEED_LOOK, PLAIN},
    {SCMP_SYS(lstat), NONE, 0, NEED_LOOK, PLAIN},
    {SCMP_SYS(newfstatat), 0, 1, NEED_LOOK, PLAIN},
    {SCMP_SYS(statx), 0, 1, NEED_LOOK, PLAIN},
    {SCMP_SYS(chdir), NONE, 0, NEED_LOOK, PLAIN},
    {SCMP_SYS(readlink), NONE, 0, NEED_LOOK, PLAIN},
    {SCMP_SYS(readlinkat), 0, 1, NEED_LOOK, PLAIN},
    {SCMP_SYS(inotify_add_watch), NONE, 1, NEED_LOOK, PLAIN},
    {SCMP_SYS(chmod), NONE, 0, NEED_WRITE, PLAIN},
    {SCMP_SYS(fchmodat), 0, 1, NEED_WRITE, PLAIN},
    {SCMP_SYS(utimensat), 0, 1, NEED_WRITE, PLAIN},
    {SCMP_SYS(mkdir), NONE, 0, NEED_FOLDER, PLAIN},
    {SCMP_SYS(mkdirat), 0, 1, NEED_FOLDER, PLAIN},
    {SCMP_SYS(mknod), NONE, 0, NEED_ENTRY, PLAIN},
    {SCMP_SYS(mknodat), 0, 1, NEED_ENTRY, PLAIN},
    {SCMP_SYS(rmdir), NONE, 0, NEED_REMOVE, PLAIN},
    {SCMP_SYS(unlink), NONE, 0, NEED_REMOVE, PLAIN},
    {SCMP_SYS(unlinkat), 0, 1, NEED_REMOVE, PLAIN},
    {SCMP_SYS(symlink), NONE, 1, NEED_ENTRY, PLAIN},
    {SCMP_SYS(symlinkat), 1, 2, NEED_ENTRY, PLAIN},
    {SCMP_SYS(link), NONE, 1, NEED_ENTRY, PLAIN},
    {SCMP_SYS(linkat), 2, 3, NEED_ENTRY, PLAIN},
    {SCMP_SYS(rename), NONE, 0, NEED_REMOVE, PLAIN},
    {SCMP_SYS(rename), NONE, 1, NEED_ENTRY, PLAIN},
    {SCMP_SYS(renameat), 0, 1, NEED_REMOVE, PLAIN},
    {SCMP_SYS(renameat), 2, 3, NEED_ENTRY, PLAIN},
    {SCMP_SYS(renameat2), 0, 1, NEED_REMOVE, PLAIN},
    {SCMP_SYS(renameat2), 2, 3, NEED_ENTRY, PLAIN},
};

static void note(struct denial_log *log, enum need need, int failure, const char *what)
{
    size_t size = what ? RECORD_HEAD + strlen(what) + 1 : 0;
    if (size > sizeof log->records - log->size) {
        log->overflowed = true;
    } else if (what) {
        char *record = log->records + log->size;
        record[0] = (char)need;
        record[1] = (char)failure;
        memcpy(record + RECORD_HEAD, what, size - RECORD_HEAD);
        log->size += size;
    }
}

/* A sandbox shows each file under the path that it has outside. */
static const char *make_absolute(struct arena *arena, pid_t task, int folder, const char *path)
{
    if (!path || !*path || *path == '/')
        return text_starts_with(path, "/") ? path : NULL;
    const char *link = folder == AT_FDCWD ? arena_printf(arena, "/proc/%d/cwd", task)
                                          : arena_printf(arena, "/proc/%d/fd/%d", task, folder);
    const char *start = file_read_link(arena, AT_FDCWD, link);
    return text_starts_with(start, "/") ? path_join(arena, start, path) : NULL;
}

static enum need need_of(const struct path_call *kind, const struct traced_call *call)
{
    uint64_t flags = call->made.args[kind->path + 1];
    if (kind->next == PLAIN ||
        (kind->next == OPEN_HOW && !tracer_read(call->task, flags, &flags, sizeof flags)))
        return kind->need;
    if (kind->next == ACCESS_MODE)
        return flags & W_OK ? NEED_WRITE : NEED_LOOK;
    if (flags & O_PATH)
        return NEED_LOOK;
    if (flags & O_CREAT)
        return NEED_CREATE;
    return (flags & O_ACCMODE) == O_RDONLY ? NEED_READ : NEED_WRITE;
}

static const char *socket_path(struct arena *arena, const struct traced_call *call)
{
    struct sockaddr_un address = {0};
    size_t size = call->made.args[2] < sizeof address ? call->made.args[2] : sizeof address;
    if (!tracer_read(call->task, call->made.args[1], &address, size) ||
        address.sun_family != AF_UNIX)
        return NULL;
    return make_absolute(arena, call->task, AT_FDCWD,
                         arena_copy(arena, address.sun_path, sizeof address.sun_path));
}

static void note_paths(struct denial_log *log, const struct traced_call *call)
{
    CLEANUP(arena_free) struct arena arena = {0};
    FOR_EACH_IN_TABLE (kind, path_calls) {
        if (kind->number != call->made.nr)
            continue;
        int folder = kind->folder == NONE ? AT_FDCWD : (int)call->made.args[kind->folder];
        const char *path = tracer_read_text(&arena, call->task, call->made.args[kind->path]);
        note(log, need_of(kind, call), call->failure,
             make_absolute(&arena, call->task, folder, path));
    }
    if (call->made.nr == SCMP_SYS(connect))
        note(log, NEED_SOCKET, call->failure, socket_path(&arena, call));
    if (call->made.nr == SCMP_SYS(bind))
        note(log, NEED_ENTRY, call->failure, socket_path(&arena, call));
}

/* Under bubblewrap a folder on the way to a grant opens, and lists as nearly empty. */
static void note_listing(struct denial_log *log, const struct traced_call *call)
{
    struct traced_call doubtful = *call;
    doubtful.failure = ENODATA;
    if ((call->made.nr == SCMP_SYS(openat) && (call->made.args[2] & O_DIRECTORY)) ||
        (call->made.nr == SCMP_SYS(open) && (call->made.args[1] & O_DIRECTORY)))
        note_paths(log, &doubtful);
}

/* Under bubblewrap a file that is granted by itself is a mount: it cannot be replaced (EBUSY). */
static bool can_be_a_denial(int failure)
{
    return failure == EACCES || failure == EPERM || failure == ENOENT || failure == EROFS ||
           failure == EBUSY;
}

/* The sandbox's filters are copied as they are loaded, so that none is described a second time. */
static void copy_filter(struct notebook *notebook, const struct traced_call *call)
{
    const struct seccomp_data *made = &call->made;
    bool loads = (made->nr == SCMP_SYS(prctl) && made->args[0] == PR_SET_SECCOMP) ||
                 (made->nr == SCMP_SYS(seccomp) && made->args[0] == SECCOMP_SET_MODE_FILTER);
    struct sock_fprog program;
    if (!loads || !tracer_read(call->task, made->args[2], &program, sizeof program))
        return;
    size_t size = program.len * sizeof *program.filter;
    struct sock_filter *instructions = arena_alloc(&notebook->arena, size);
    if (tracer_read(call->task, (uintptr_t)program.filter, instructions, size))
        APPEND(&notebook->arena, notebook->filters, (struct bpf_filter){instructions, program.len});
}

static bool is_refusal(uint32_t action)
{
    return action == SECCOMP_RET_ERRNO;
}

static bool was_filtered(const struct notebook *notebook, const struct traced_call *call)
{
    FOR_EACH (filter, notebook->filters) {
        struct partial_call whole = {.value = call->made};
        memset(&whole.fixed, 0xff, sizeof whole.fixed);
        if (bpf_search(*filter, is_refusal, &whole) == YES)
            return true;
    }
    return false;
}

static void observe(void *context, const struct traced_call *call)
{
    struct notebook *notebook = context;
    if (call->made.arch != seccomp_arch_native())
        return;
    if (!call->failure && !notebook->log->started) {
        copy_filter(notebook, call);
        notebook->log->started = notebook->filters.count > 0 && call->made.nr == SCMP_SYS(execve);
    }
    /* All that comes before the first filter is the making of the sandbox. */
    if (notebook->filters.count == 0)
        return;
    if (!call->failure) {
        note_listing(notebook->log, call);
    } else if (was_filtered(notebook, call)) {
        AUTO_FREE char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, call->made.nr);
        note(notebook->log, NEED_CALL, call->failure, name);
    } else if (can_be_a_denial(call->failure)) {
        note_paths(notebook->log, call);
    }
}

static void start_tracer(void *context)
{
    struct notebook notebook = {.log = context};
    /* The proxy and its commands are outside the sandbox: what they ask for, no server needs. */
    notebook.log->untraced = tracer_fork(
        &(struct tracing){.returned = observe, .context = &notebook, .let_go = PROXY_PROGRAM});
}

static void keep_errors(void *context, struct span errors)
{
    struct denial_log *log = context;
    log->errors_size = errors.size < sizeof log->errors ? errors.size : sizeof log->errors;
    memcpy(log->errors, errors.data + errors.size - log->errors_size, log->errors_size);
}

struct onlooker denial_log_onlooker(struct denial_log *log)
{
    return (struct onlooker){start_tracer, keep_errors, log};
}

struct denial_log *denial_log_new(struct error *error)
{
    struct denial_log *log =
        mmap(NULL, sizeof *log, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (log != MAP_FAILED)
        return log;
    error_errno(error, "cannot share memory with a tracer");
    return NULL;
}

void denial_log_free(struct denial_log **log)
{
    if (*log)
        munmap(*log, sizeof **log);
    *log = NULL;
}

struct denials denial_log_read(struct arena *arena, const struct denial_log *log)
{
    struct denials denials = {
        .errors = {arena_copy(arena, log->errors, log->errors_size), log->errors_size},
        .untraced = log->untraced,
        .started = log->started,
        .overflowed = log->overflowed,
    };
    struct strings records = text_split(arena, (struct span){log->records, log->size}, "");
    strings_sort(records);
    FOR_EACH (record, records)
        if (record == records.items || !text_equal(record[-1], *record))
            APPEND(arena, denials.list,
                   {(enum need)(*record)[0], (unsigned char)(*record)[1], *record + RECORD_HEAD});
    return denials;
}
