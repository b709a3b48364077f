/* The tracer is a child that is killed at a deadline. That is safe at any moment: PTRACE_SEIZE and
 * PTRACE_INTERRUPT send no signal, and the kernel lets a tracee go on when its tracer dies. */
#include "scanner/seccomp/loaded.h"

#include "base/file.h"
#include "formats/json_values.h"
#include "scanner/seccomp/model.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_THREADS = 20000, MAX_STACKS = 64, STOP_MS = 3000, TOTAL_MS = 10000 };

/* Never a valid instruction, so it can end each filter of a message. */
static const struct sock_filter separator = {.code = UINT16_MAX};

struct thread {
    const struct process *process;
    int id;
};

struct threads {
    struct thread *items;
    size_t count;
};

/* In the child. */

/* The process's pinned directory lists only its own threads, whoever has that number by now. */
static bool is_alive(struct thread thread)
{
    CLEANUP(arena_free) struct arena arena = {0};
    AUTO_CLOSE int fd = openat(thread.process->fd, arena_printf(&arena, "task/%d", thread.id),
                               O_PATH | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && !process_has_exited(&(struct process){.fd = fd});
}

static int copy_filters(struct thread thread, struct sock_filter *stack, size_t *count,
                        struct error *error)
{
    for (uintptr_t index = 0;; index++) {
        if (*count + BPF_MAXINSNS >= BPF_MAX_STACKED)
            return error_set(error, "they are larger than the kernel allows");
        long length = ptrace(PTRACE_SECCOMP_GET_FILTER, thread.id, index, stack + *count);
        if (length < 0 && errno == ENOENT && index > 0)
            return 0;
        if (length < 0 && errno == EACCES)
            return error_set(error, "that takes SYS_ADMIN on the host");
        if (length < 0)
            return error_errno(error, "the kernel does not give them out");
        *count += (size_t)length;
        stack[(*count)++] = separator;
    }
}

/* A thread that has ended has no filters, and that is no error. */
static int read_stack(struct thread thread, struct sock_filter *stack, size_t *count,
                      struct error *error)
{
    siginfo_t stop = {0};
    if (!is_alive(thread))
        return 0;
    /* WNOWAIT leaves a signal with the thread, which so gets it even if we are killed now. */
    if (ptrace(PTRACE_SEIZE, thread.id, NULL, NULL) < 0 ||
        ptrace(PTRACE_INTERRUPT, thread.id, NULL, NULL) < 0 ||
        TEMP_FAILURE_RETRY(
            waitid(P_PID, (id_t)thread.id, &stop, WSTOPPED | WEXITED | WNOWAIT | __WALL)) < 0) {
        error_errno(error, "it has a tracer already, or mcpaudit may not trace it");
        return is_alive(thread) ? -1 : 0;
    }
    int result = copy_filters(thread, stack, count, error);
    /* It may have stopped for a signal first. Our own stop, and a group's, come with an event. */
    bool for_signal = stop.si_code == CLD_TRAPPED && stop.si_status >> 8 == 0;
    ptrace(PTRACE_DETACH, thread.id, NULL, (uintptr_t)(for_signal ? stop.si_status : 0));
    if (is_alive(thread))
        return result;
    *count = 0;
    return 0;
}

static void trace_threads(int socket, void *context)
{
    const struct threads *threads = context;
    CLEANUP(arena_free) struct arena arena = {0};
    struct sock_filter *stack = arena_alloc(&arena, BPF_MAX_STACKED * sizeof *stack);
    /* Ctrl-Z must not stop the tracer, and with it a thread. */
    signal(SIGTSTP, SIG_IGN);
    FOR_EACH (thread, *threads) {
        struct error error;
        size_t count = 0;
        int result = read_stack(*thread, stack, &count, &error);
        child_answer(socket, (struct span){(const char *)stack, count * sizeof *stack},
                     result < 0 ? &error : NULL);
    }
}

/* In the parent. */

struct reading {
    struct scan *scan;
    struct call_verdicts verdicts;
    ARRAY_OF(struct span) judged;
    const char *missed; /* why some thread's filters are not known, or NULL */
};

static void miss(struct reading *reading, const struct process *process, const char *why)
{
    if (!reading->missed)
        reading->missed = arena_printf(reading->scan->arena, "cannot read the filters of %s: %s",
                                       process->label, why);
}

static struct threads list_threads(struct reading *reading)
{
    struct scan *scan = reading->scan;
    struct threads threads = {0};
    FOR_EACH (process, scan->processes) {
        CLEANUP(arena_free) struct arena arena = {0};
        struct strings names = {0};
        struct error error;
        uint64_t id = 0;
        if (!process->member || process->seccomp_mode == SECCOMP_MODE_STRICT)
            continue;
        if (file_list(&arena, process->fd, "task", MAX_THREADS - threads.count, &names, &error) <
                0 &&
            !process_has_exited(process))
            miss(reading, process, error.message);
        FOR_EACH (name, names)
            if (text_to_number(*name, 10, &id))
                APPEND(scan->arena, threads, {process, (int)id});
    }
    return threads;
}

static struct bpf_stack split_stack(struct arena *arena, struct span bytes)
{
    const struct sock_filter *all = memcpy(arena_alloc(arena, bytes.size), bytes.data, bytes.size);
    struct bpf_stack stack = {0};
    for (size_t i = 0, start = 0; i < bytes.size / sizeof *all; i++) {
        if (all[i].code == separator.code) {
            APPEND(arena, stack, {all + start, i - start});
            start = i + 1;
        }
    }
    return stack;
}

static void judge_if_new(struct reading *reading, const struct process *process, struct span bytes)
{
    struct arena *lasting = reading->scan->arena;
    FOR_EACH (earlier, reading->judged)
        if (earlier->size == bytes.size && memcmp(earlier->data, bytes.data, bytes.size) == 0)
            return;
    if (reading->judged.count == MAX_STACKS) {
        miss(reading, process,
             arena_printf(lasting, "there are more than %d different ones", MAX_STACKS));
        return;
    }
    APPEND(lasting, reading->judged, {arena_copy(lasting, bytes.data, bytes.size), bytes.size});

    CLEANUP(arena_free) struct arena arena = {0};
    struct call_verdicts own = call_verdicts_new(&arena);
    judge_stack(split_stack(&arena, bytes), own);
    for (size_t i = 0; i < own.count; i++) {
        struct call_verdict *verdict = &reading->verdicts.items[i];
        if (either(verdict->allowed, own.items[i].allowed) != verdict->allowed)
            *verdict = own.items[i];
    }
}

static void read_threads(struct reading *reading)
{
    struct threads threads = list_threads(reading);
    CLEANUP(child_stop) struct child tracer = {0};
    struct error error;
    if (child_start(&tracer, trace_threads, &threads, &error) < 0) {
        miss(reading, reading->scan->main, error.message);
        return;
    }
    int64_t deadline = monotonic_ms() + TOTAL_MS;
    FOR_EACH (thread, threads) {
        CLEANUP(arena_free) struct arena arena = {0};
        struct span bytes;
        int64_t left = deadline - monotonic_ms();
        if (child_receive(&tracer, &arena, left < STOP_MS ? (int)left : STOP_MS, MIB, &bytes,
                          &error) < 0)
            miss(reading, thread->process,
                 error.code == ETIMEDOUT ? "it did not stop in time; is it paused?"
                                         : error.message);
        else if (bytes.size > 0)
            judge_if_new(reading, thread->process, bytes);
        if (tracer.pid == 0)
            return;
    }
}

/* Why no thread need be disturbed, or NULL. */
static const char *find_hindrance(const struct scan *scan)
{
    if (scan->main->fd < 0)
        return "its processes are out of sight; run mcpaudit as root on the engine's machine";
    if (text_equal(json_text_at(scan->inspect, "State.Status"), "paused"))
        return "the container is paused";
    if (prctl(PR_GET_SECCOMP) != 0)
        return "the kernel gives them only to a process that has no filter itself";
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(process_close) struct process self = {.fd = -1};
    struct error ignored;
    if (process_open(&arena, getpid(), &self, &ignored) == 0 &&
        !capability_in(self.identity.capabilities.effective, CAP_SYS_ADMIN))
        return "that takes SYS_ADMIN on the host";
    return NULL;
}

void judge_loaded_filters(struct scan *scan, struct call_verdicts verdicts)
{
    struct reading reading = {scan, verdicts, .missed = NULL};
    FOR_EACH (verdict, verdicts)
        verdict->allowed = NO;
    const char *hindrance = find_hindrance(scan);
    if (hindrance)
        reading.missed = arena_printf(scan->arena, "cannot read the loaded filters: %s", hindrance);
    else
        read_threads(&reading);
    if (reading.judged.count == 0)
        miss(&reading, scan->main, "it has ended");
    FOR_EACH (verdict, verdicts) {
        if (reading.missed && verdict->allowed == NO) {
            verdict->allowed = UNKNOWN;
            verdict->reason = reading.missed;
        }
    }
}
