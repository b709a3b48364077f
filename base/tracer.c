#include "base/tracer.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CALL_STOP = SIGTRAP | 0x80, KILLED = 128 };

struct tracer {
    struct tracing orders;
    struct arena arena;
    ARRAY_OF(struct traced_call) under_way; /* the kernel tells a call's arguments only at entry */
};

/* A word at a time: some versions of Docker's default profile refuse process_vm_readv, and
 * /proc/PID/mem is root's while a process is not dumpable. An aligned word is on one page. */
bool tracer_read(pid_t task, uint64_t address, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t skipped = (address + done) % sizeof(long);
        size_t step = sizeof(long) - skipped < size - done ? sizeof(long) - skipped : size - done;
        errno = 0;
        long word = ptrace(PTRACE_PEEKDATA, task, (long)(address + done - skipped), 0L);
        if (errno)
            return false;
        memcpy((char *)bytes + done, (const char *)&word + skipped, step);
        done += step;
    }
    return true;
}

const char *tracer_read_text(struct arena *arena, pid_t task, uint64_t address)
{
    char text[PATH_MAX + sizeof(long)];
    for (size_t size = 0; size < PATH_MAX;) {
        size_t step = sizeof(long) - (address + size) % sizeof(long);
        if (!tracer_read(task, address + size, text + size, step))
            return NULL;
        if (memchr(text + size, '\0', step))
            return arena_strdup(arena, text);
        size += step;
    }
    return NULL;
}

static bool take_call(struct tracer *tracer, pid_t task, struct traced_call *taken)
{
    FOR_EACH (call, tracer->under_way) {
        if (call->task != task)
            continue;
        *taken = *call;
        call->task = 0;
        return true;
    }
    return false;
}

static void keep_call(struct tracer *tracer, const struct traced_call *call)
{
    FOR_EACH (place, tracer->under_way) {
        if (place->task == 0) {
            *place = *call;
            return;
        }
    }
    APPEND(&tracer->arena, tracer->under_way, *call);
}

/* A task stops before seccomp judges its call, and after a refusal too. */
static void at_call(struct tracer *tracer, pid_t task)
{
    struct __ptrace_syscall_info stop;
    struct traced_call call;
    bool entered = take_call(tracer, task, &call);
    if (ptrace(PTRACE_GET_SYSCALL_INFO, task, sizeof stop, &stop) < 0)
        return;
    if (stop.op == PTRACE_SYSCALL_INFO_ENTRY) {
        call = (struct traced_call){.task = task,
                                    .made = {.nr = (int)stop.entry.nr, .arch = stop.arch}};
        memcpy(call.made.args, stop.entry.args, sizeof call.made.args);
        keep_call(tracer, &call);
        if (tracer->orders.entered)
            tracer->orders.entered(tracer->orders.context, &call);
    } else if (stop.op == PTRACE_SYSCALL_INFO_EXIT && entered) {
        call.failure = stop.exit.is_error ? (int)-stop.exit.rval : 0;
        tracer->orders.returned(tracer->orders.context, &call);
    }
}

static bool has_become(pid_t task, const char *name)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *program =
        file_read_link(&arena, AT_FDCWD, arena_printf(&arena, "/proc/%d/exe", task));
    return program && text_equal(path_basename(program), name);
}

static void at_stop(struct tracer *tracer, pid_t task, int status)
{
    int signal = WSTOPSIG(status);
    int event = status >> 16;
    if (signal == CALL_STOP)
        at_call(tracer, task);
    if (event == PTRACE_EVENT_EXEC && has_become(task, tracer->orders.let_go)) {
        take_call(tracer, task, &(struct traced_call){0});
        ptrace(PTRACE_DETACH, task, 0L, 0L);
        return;
    }
    bool stopped_as_a_job = event == PTRACE_EVENT_STOP && signal != SIGTRAP;
    long passed_on = event == 0 && signal != CALL_STOP ? signal : 0;
    ptrace(stopped_as_a_job ? PTRACE_LISTEN : PTRACE_SYSCALL, task, 0L, passed_on);
}

static _Noreturn void follow(struct tracer *tracer, pid_t child)
{
    int exit_status = 0;
    int status = 0;
    for (pid_t task; (task = waitpid(-1, &status, __WALL)) > 0;) {
        if (WIFSTOPPED(status)) {
            at_stop(tracer, task, status);
            continue;
        }
        take_call(tracer, task, &(struct traced_call){0});
        if (task == child)
            exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : KILLED + WTERMSIG(status);
    }
    _exit(exit_status);
}

static int seize(pid_t child)
{
    long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                   PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC;
    return ptrace(PTRACE_SEIZE, child, 0L, options) < 0 ||
                   ptrace(PTRACE_INTERRUPT, child, 0L, 0L) < 0
               ? errno
               : 0;
}

int tracer_fork(const struct tracing *tracing)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return errno;
    AUTO_CLOSE int from_tracer = ends[0];
    AUTO_CLOSE int to_child = ends[1];
    pid_t child = fork();
    if (child < 0)
        return errno;
    int failure = 0;
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close_fd(&to_child);
        if (read(from_tracer, &failure, sizeof failure) != sizeof failure)
            _exit(KILLED + SIGKILL);
        return failure;
    }

    /* What is sent to the process group is meant for the child. */
    signal(SIGTERM, SIG_IGN);
    failure = seize(child);
    if (write(to_child, &failure, sizeof failure) < 0)
        kill(child, SIGKILL);
    closefrom(0);
    follow(&(struct tracer){.orders = *tracing}, child);
}

int tracer_attach(const struct tracing *tracing)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return errno;
    AUTO_CLOSE int from_tracer = ends[0];
    AUTO_CLOSE int to_parent = ends[1];
    pid_t parent = getpid();
    /* Yama lets only ancestors trace, unless they are named. This names all descendants. */
    prctl(PR_SET_PTRACER, parent);
    long tracer = syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L); /* a fork with no exit signal */
    int failure = tracer < 0 ? errno : 0;
    if (tracer == 0) {
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_BLOCK, &all, NULL);
        failure = seize(parent);
        if (write(to_parent, &failure, sizeof failure) < 0)
            _exit(KILLED + SIGPIPE);
        closefrom(0);
        follow(&(struct tracer){.orders = *tracing}, parent);
    }
    close_fd(&to_parent);
    if (tracer > 0 && read(from_tracer, &failure, sizeof failure) != sizeof failure)
        failure = ECHILD;
    prctl(PR_SET_PTRACER, 0);
    return failure;
}
