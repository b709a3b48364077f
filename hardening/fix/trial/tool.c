#include "hardening/fix/trial/tool.h"

#include "base/child.h"
#include "base/file.h"
#include "hardening/fix/trial/builds.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_MINUTES = 30, POLL_MS = 10, NOT_FOUND = 127, LINES_QUOTED = 2 };
enum { GRACE_MS = 5000, CLASSIC_GRACE_MS = 60000, KILL_PAUSE_MS = 100 };
#define LARGEST_OUTPUT (64 * MIB)

struct run {
    const struct testbed *testbed;
    const struct tool_call *call;
    int output, log;
    off_t start; /* of its part of the log */
    pid_t pid;
    int status;
};

/* It inherits the guard's pipe, so that the guard sweeps only once nothing can create more. */
static _Noreturn void become(const struct run *run)
{
    const struct testbed *testbed = run->testbed;
    const struct tool_call *call = run->call;
    struct arena *arena = testbed->arena;
    struct strings words = text_split(arena, span_of(call->program), " ");
    FOR_EACH (argument, call->arguments)
        APPEND(arena, words, *argument);
    FOR_EACH (variable, call->variables)
        putenv(arena_strdup(arena, *variable));
    setenv("DOCKER_HOST", arena_printf(arena, "unix://%s", testbed->engine.socket), 1);
    unsetenv("DOCKER_CONTEXT");
    setpgid(0, 0);
    child_reset_signals();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 && dup2(run->output, STDOUT_FILENO) >= 0 &&
        dup2(run->log, STDERR_FILENO) >= 0 && fcntl(testbed->guard.fd, F_SETFD, 0) == 0 &&
        (!call->directory || chdir(call->directory) == 0))
        execvp(words.items[0], strings_to_vector(arena, words));
    _exit(NOT_FOUND);
}

static int read_from(struct arena *arena, int fd, off_t start, struct span *text,
                     struct error *error)
{
    if (lseek(fd, start, SEEK_SET) < 0)
        return error_errno(error, "cannot read a program's output");
    return file_read_fd(arena, fd, LARGEST_OUTPUT, text, error);
}

/* Whether the program ends within that time, and before `socket`, if it is one, is closed. */
static bool await_end(struct run *run, int64_t patience_ms, int socket)
{
    int64_t deadline = monotonic_ms() + patience_ms;
    while (waitpid(run->pid, &run->status, WNOHANG) == 0)
        if (monotonic_ms() > deadline ||
            poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, POLL_MS) > 0)
            return false;
    return true;
}

/* The classic builder finishes its step even if the client is gone, and then nothing names that
 * layer. So the build is made to fail in the engine, and the client is signalled only as a last
 * resort. */
static void wind_down(struct run *run)
{
    int64_t began = monotonic_ms();
    for (int64_t grace = GRACE_MS; monotonic_ms() - began < grace;) {
        CLEANUP(arena_free) struct arena arena = {0};
        struct span said = {0};
        struct error ignored;
        if (read_from(&arena, run->log, run->start, &said, &ignored) == 0 &&
            builds_are_classic(said)) {
            grace = CLASSIC_GRACE_MS;
            builds_fail(run->testbed, said);
        }
        if (await_end(run, KILL_PAUSE_MS, -1))
            return;
    }
    kill(-run->pid, SIGTERM);
    if (!await_end(run, GRACE_MS, -1))
        kill(-run->pid, SIGKILL);
}

/* The program's parent, which keeps it out of reach of Ctrl-C. Answers with its wait status. */
static void mind(int socket, void *context)
{
    struct run *run = context;
    struct error error;
    child_step_aside("trial-minder");
    run->pid = fork();
    if (run->pid == 0)
        become(run);
    if (run->pid < 0) {
        error_errno(&error, "cannot start %s", run->call->program);
    } else if (await_end(run, (int64_t)LONGEST_MINUTES * 60000, socket)) {
        child_answer(socket, (struct span){(const char *)&run->status, sizeof run->status}, NULL);
        return;
    } else {
        wind_down(run);
        error_set(&error, "%s took more than %d minutes", run->call->program, LONGEST_MINUTES);
    }
    child_answer(socket, span_of(NULL), &error);
}

static int run_minded(struct run *run, struct error *error)
{
    CLEANUP(child_stop) struct child minder = {0};
    struct span status;
    if (child_start(&minder, mind, run, error) < 0 ||
        child_receive(&minder, run->testbed->arena, 2 * LONGEST_MINUTES * 60000, KIB, &status,
                      error) < 0)
        return -1;
    memcpy(&run->status, status.data, sizeof run->status);
    return 0;
}

static int quote_failure(const struct testbed *testbed, const char *program, struct span log,
                         struct error *error)
{
    struct strings lines = mask_last_lines(&testbed->mask, log);
    if (lines.count > LINES_QUOTED)
        lines = (struct strings){lines.items + lines.count - LINES_QUOTED, LINES_QUOTED};
    const char *words = text_join(testbed->arena, lines, " ");
    words = text_replace(testbed->arena, words, testbed->replica.root, "");
    return error_set(error, "%s failed: %s", program, words);
}

int tool_run(const struct testbed *testbed, struct tool_call call, struct error *error)
{
    AUTO_CLOSE int log =
        open(testbed_log_path(testbed), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    AUTO_CLOSE int output = memfd_create("output", MFD_CLOEXEC);
    if (log < 0 || output < 0)
        return error_errno(error, "cannot keep the output of %s", call.program);
    struct run run = {.testbed = testbed,
                      .call = &call,
                      .output = call.output ? output : log,
                      .log = log,
                      .start = lseek(log, 0, SEEK_END),
                      .status = -1};
    if (run_minded(&run, error) < 0)
        return -1;
    if (run.status == 0)
        return call.output ? read_from(testbed->arena, output, 0, call.output, error) : 0;
    struct span said = {0};
    if (read_from(testbed->arena, log, run.start, &said, error) < 0)
        return -1;
    if (said.size > 0 || WEXITSTATUS(run.status) != NOT_FOUND)
        return quote_failure(testbed, call.program, said, error);
    errno = ENOENT;
    return error_errno(error, "cannot run %s", call.program);
}
