/* A program on this machine. The job's process is a subreaper: whatever the program starts comes
 * back to it as a child, however it detaches, so that nothing can be left behind. */
#include "hardening/verify/program.h"

#include "base/child.h"
#include "base/file.h"
#include "hardening/verify/census.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAMS = 3, CANNOT_RUN = 126, NOT_FOUND = 127, LAST_READS = 32 };

struct local {
    pid_t pid;
    int streams[STREAMS]; /* our ends of its standard input, output and error */
    int child_signals;
};

static void close_streams(int (*streams)[STREAMS])
{
    for (int i = 0; i < STREAMS; i++)
        close_fd(&(*streams)[i]);
}

static int open_pipes(int ours[STREAMS], int theirs[STREAMS])
{
    for (int i = 0; i < STREAMS; i++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) < 0)
            return -1;
        ours[i] = ends[i == STDIN_FILENO];
        theirs[i] = ends[i != STDIN_FILENO];
        fcntl(ours[i], F_SETFL, O_NONBLOCK);
    }
    return 0;
}

static int open_terminal(int ours[STREAMS], int theirs[STREAMS])
{
    int master = ours[STDOUT_FILENO] = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    const char *name = master < 0 || unlockpt(master) < 0 ? NULL : ptsname(master);
    for (int i = 0; i < STREAMS; i++)
        if (!name || (theirs[i] = open(name, O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0)
            return -1;
    return ioctl(master, TIOCSWINSZ, &(struct winsize){.ws_row = 24, .ws_col = 80});
}

static _Noreturn void give_up(const char *what, const char *name)
{
    int cause = errno;
    dprintf(STDERR_FILENO, "cannot %s %s: %s\n", what, name, strerror(cause));
    _exit(cause == ENOENT ? NOT_FOUND : CANNOT_RUN);
}

static _Noreturn void become(const struct verify_job *job, const struct exec_spec *spec,
                             const int streams[STREAMS])
{
    struct arena *arena = job->arena;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setsid();
    child_reset_signals();
    for (int i = 0; i < STREAMS; i++)
        dup2(streams[i], i);
    closefrom(STREAMS);
    if (spec->terminal)
        ioctl(STDIN_FILENO, TIOCSCTTY, 0);

    clearenv();
    FOR_EACH (variable, spec->variables)
        putenv(arena_strdup(arena, *variable));
    if (spec->directory && chdir(spec->directory) < 0)
        give_up("enter", spec->directory);
    char **arguments = arena_alloc(arena, (spec->command.count + 1) * sizeof *arguments);
    memcpy(arguments, spec->command.items, spec->command.count * sizeof *arguments);
    if (job->onlooker)
        job->onlooker->before_exec(job->onlooker->context);
    execvp(arguments[0], arguments);
    give_up("run", arguments[0]);
}

static int watch_children(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return -1;
    return signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
}

static int start(struct program *program, const struct verify_job *job,
                 const struct exec_spec *spec, struct error *error)
{
    struct local *local = program->state = arena_alloc(job->arena, sizeof *local);
    *local = (struct local){.streams = {-1, -1, -1}, .child_signals = watch_children()};
    CLEANUP(close_streams) int theirs[STREAMS] = {-1, -1, -1};
    if (local->child_signals < 0 ||
        (spec->terminal ? open_terminal : open_pipes)(local->streams, theirs) < 0 ||
        (local->pid = fork()) < 0)
        return error_errno(error, "cannot start a process");
    if (local->pid == 0)
        become(job, spec, theirs);
    if (!spec->takes_input)
        close_fd(&local->streams[STDIN_FILENO]);
    return 0;
}

/* Whether it gave any bytes. A terminal says EIO where a pipe says that it has ended. */
static bool read_some(int *fd, struct buffer *into)
{
    char chunk[64 * KIB];
    ssize_t got = *fd < 0 ? 0 : TEMP_FAILURE_RETRY(read(*fd, chunk, sizeof chunk));
    if (got > 0)
        buffer_append(into, chunk, (size_t)got);
    else if (got == 0 || errno != EAGAIN)
        close_fd(fd);
    return got > 0;
}

static bool read_output(struct program *program)
{
    struct local *local = program->state;
    bool output = read_some(&local->streams[STDOUT_FILENO], &program->output.text);
    bool errors = read_some(&local->streams[STDERR_FILENO], &program->errors);
    program->output_closed = local->streams[STDOUT_FILENO] < 0;
    return output || errors;
}

static void write_some(int fd, struct span *input)
{
    ssize_t written = write(fd, input->data, input->size);
    size_t taken = written >= 0 ? (size_t)written : errno == EAGAIN ? 0 : input->size;
    *input = (struct span){input->data + taken, input->size - taken};
}

/* It is left a zombie, so that its pid names its process group and no other until kill_all. */
static void notice_end(struct program *program)
{
    const struct local *local = program->state;
    struct signalfd_siginfo notice;
    siginfo_t end = {0};
    if (read(local->child_signals, &notice, sizeof notice) < 0 ||
        waitid(P_PID, (id_t)local->pid, &end, WEXITED | WNOHANG | WNOWAIT) < 0 || end.si_pid == 0)
        return;
    program->ended = true;
    program->status = end.si_status + (end.si_code == CLD_EXITED ? 0 : KILLED);
    /* Its children may hold the pipes open, and keep writing. */
    for (int i = 0; i < LAST_READS && read_output(program); i++)
        continue;
}

static int exchange(struct program *program, const struct verify_job *job, struct span *input,
                    struct error *error)
{
    const struct local *local = program->state;
    struct pollfd fds[] = {
        {.fd = input->size > 0 ? local->streams[STDIN_FILENO] : -1, .events = POLLOUT},
        {.fd = local->streams[STDOUT_FILENO], .events = POLLIN},
        {.fd = local->streams[STDERR_FILENO], .events = POLLIN},
        {.fd = local->child_signals, .events = POLLIN},
    };
    if (job_wait(job, fds, COUNT_OF(fds), error) < 0)
        return -1;
    if (fds[STDIN_FILENO].revents)
        write_some(local->streams[STDIN_FILENO], input);
    read_output(program);
    notice_end(program);
    return 0;
}

static void close_input(struct program *program, const struct verify_job *job)
{
    (void)job;
    struct local *local = program->state;
    close_fd(&local->streams[STDIN_FILENO]);
}

static void terminate(struct program *program, const struct verify_job *job)
{
    (void)job;
    const struct local *local = program->state;
    kill(-local->pid, SIGTERM);
}

static bool has_children(void)
{
    pid_t reaped = 0;
    while ((reaped = waitpid(-1, NULL, WNOHANG)) > 0)
        continue;
    return reaped == 0;
}

/* Only we can reap our children, so none of these pids can pass to another process meanwhile. */
static void kill_children(void)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct census census = census_take(&arena);
    FOR_EACH (process, census) {
        if (process->parent != getpid())
            continue;
        kill(-process->pid, SIGKILL);
        kill(process->pid, SIGKILL);
    }
}

static bool kill_all(struct program *program, const struct verify_job *job)
{
    struct local *local = program->state;
    struct error ignored;
    kill(-local->pid, SIGKILL);
    close_streams(&local->streams);
    close_fd(&local->child_signals);
    while (has_children()) {
        if (job_time_left(job, &ignored) < 0)
            return false;
        kill_children();
        job_pause(job, 1);
    }
    return true;
}

const struct program_kind local_program = {start, exchange, close_input, terminate, kill_all};
