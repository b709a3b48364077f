#include "hardening/fix/trial/tool.h"

#include "base/child.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_MINUTES = 30, POLL_MS = 10, GRACE_MS = 5000, NOT_FOUND = 127, LINES_QUOTED = 2 };
#define LARGEST_OUTPUT (64 * MIB)

/* It inherits the guard's pipe, so that the guard sweeps only once nothing can create more. */
static _Noreturn void become(const struct testbed *testbed, const struct tool_call *call,
                             int output, int errors)
{
    struct arena *arena = testbed->arena;
    struct strings words = text_split(arena, span_of(call->program), " ");
    FOR_EACH (argument, call->arguments)
        APPEND(arena, words, *argument);
    APPEND(arena, words, NULL);
    FOR_EACH (variable, call->variables)
        putenv(arena_strdup(arena, *variable));
    setenv("DOCKER_HOST", arena_printf(arena, "unix://%s", testbed->engine.socket), 1);
    unsetenv("DOCKER_CONTEXT");
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(errors, STDERR_FILENO) >= 0 && fcntl(testbed->guard.fd, F_SETFD, 0) == 0 &&
        (!call->directory || chdir(call->directory) == 0))
        execvp(words.items[0], (char *const *)words.items);
    _exit(NOT_FOUND);
}

/* False if it ran late. */
static bool await_end(pid_t pid, int *status)
{
    int64_t deadline = monotonic_ms() + (int64_t)LONGEST_MINUTES * 60000;
    bool late = false;
    while (waitpid(pid, status, WNOHANG) == 0) {
        if (monotonic_ms() > deadline) {
            kill(pid, late ? SIGKILL : SIGTERM);
            deadline += GRACE_MS;
            late = true;
        }
        poll(NULL, 0, POLL_MS);
    }
    return !late;
}

static int read_from(struct arena *arena, int fd, off_t start, struct span *text,
                     struct error *error)
{
    if (lseek(fd, start, SEEK_SET) < 0)
        return error_errno(error, "cannot read a program's output");
    return file_read_fd(arena, fd, LARGEST_OUTPUT, text, error);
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
    off_t start = lseek(log, 0, SEEK_END);
    pid_t pid = fork();
    if (pid < 0)
        return error_errno(error, "cannot start %s", call.program);
    if (pid == 0)
        become(testbed, &call, call.output ? output : log, log);
    int status = -1;
    if (!await_end(pid, &status))
        return error_set(error, "%s took more than %d minutes", call.program, LONGEST_MINUTES);
    if (status == 0)
        return call.output ? read_from(testbed->arena, output, 0, call.output, error) : 0;
    struct span said = {0};
    if (read_from(testbed->arena, log, start, &said, error) < 0)
        return -1;
    if (said.size > 0 || WEXITSTATUS(status) != NOT_FOUND)
        return quote_failure(testbed, call.program, said, error);
    errno = ENOENT;
    return error_errno(error, "cannot run %s", call.program);
}
