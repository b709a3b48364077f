#include "base/child.h"

#include "base/file.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct header {
    uint64_t size;
    int32_t failed;
    int32_t code;
};

int64_t monotonic_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int child_start(struct child *child, void (*body)(int socket, void *context), void *context,
                struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(error, "cannot create a socket pair");
    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];

    pid_t pid = fork();
    if (pid < 0)
        return error_errno(error, "cannot start a child process");
    if (pid == 0) {
        close_fd(&ours);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        body(theirs, context);
        _exit(0);
    }
    *child = (struct child){pid, take_fd(&ours)};
    return 0;
}

void child_dismiss(struct child *child)
{
    if (child->pid <= 0)
        return;
    kill(child->pid, SIGKILL);
    close_fd(&child->socket);
}

/* Gives its wait status, or 0 where there is none. */
static int stop_and_reap(struct child *child)
{
    int status = 0;
    if (child->pid <= 0)
        return status;
    child_dismiss(child);
    /* A process stuck inside the kernel ignores even SIGKILL, so the wait is bounded too. */
    int64_t deadline = monotonic_ms() + 1000;
    while (waitpid(child->pid, &status, WNOHANG) == 0 && monotonic_ms() < deadline)
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    child->pid = 0;
    return status;
}

void child_stop(struct child *child)
{
    stop_and_reap(child);
}

void child_step_aside(const char *name)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM};
    FOR_EACH_IN_TABLE (number, signals)
        signal(*number, SIG_IGN);
    setsid();
    prctl(PR_SET_PDEATHSIG, 0);
    prctl(PR_SET_NAME, name);
}

void child_reset_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
}

bool child_try_answer(int socket, struct span answer, const struct error *failure)
{
    if (failure)
        answer = span_of(failure->message);
    struct header header = {answer.size, failure != NULL, failure ? failure->code : 0};
    struct error error;
    return file_write_fd(socket, (struct span){(const char *)&header, sizeof header}, &error) ==
               0 &&
           file_write_fd(socket, answer, &error) == 0;
}

void child_answer(int socket, struct span answer, const struct error *failure)
{
    if (!child_try_answer(socket, answer, failure))
        _exit(1);
}

static int read_exactly(int socket, void *bytes, size_t size, int64_t deadline, struct error *error)
{
    for (size_t done = 0; done < size;) {
        int64_t left = deadline - monotonic_ms();
        struct pollfd readable = {.fd = socket, .events = POLLIN};
        if (left <= 0 || TEMP_FAILURE_RETRY(poll(&readable, 1, (int)left)) == 0) {
            error_set(error, "it took too long");
            error->code = ETIMEDOUT;
            return -1;
        }
        ssize_t got = TEMP_FAILURE_RETRY(read(socket, (char *)bytes + done, size - done));
        if (got <= 0)
            return error_set(error, "the child process that worked on it ended unexpectedly");
        done += (size_t)got;
    }
    return 0;
}

static int read_message(int socket, struct arena *arena, int64_t deadline, size_t limit,
                        struct header *header, struct span *body, struct error *error)
{
    if (read_exactly(socket, header, sizeof *header, deadline, error) < 0)
        return -1;
    if (header->size > limit)
        return error_set(error, "the result is larger than the limit of %zu KiB", limit / KIB);
    char *bytes = arena_alloc(arena, header->size + 1);
    *body = (struct span){bytes, header->size};
    return read_exactly(socket, bytes, header->size, deadline, error);
}

int child_receive(struct child *child, struct arena *arena, int timeout_ms, size_t limit,
                  struct span *answer, struct error *error)
{
    struct header header = {0};
    int64_t deadline = monotonic_ms() + timeout_ms;
    if (read_message(child->socket, arena, deadline, limit, &header, answer, error) < 0) {
        int status = stop_and_reap(child);
        if (WIFEXITED(status) && WEXITSTATUS(status) == OUT_OF_MEMORY_STATUS) {
            error_set(error, "the child process that worked on it ran out of memory");
            error->code = ENOMEM;
        }
        return -1;
    }
    if (!header.failed)
        return 0;
    error_set(error, "%s", answer->data);
    error->code = header.code;
    return -1;
}
