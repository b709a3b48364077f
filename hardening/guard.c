#include "hardening/guard.h"

#include "base/child.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

int guard_start(struct guard *guard, const char *name, void (*clear_up)(void *context),
                void *context, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(error, "cannot create a pipe");
    AUTO_CLOSE int reading = ends[0];
    AUTO_CLOSE int writing = ends[1];
    pid_t pid = fork();
    if (pid < 0)
        return error_errno(error, "cannot start a child process");
    if (pid == 0) {
        char byte = 0;
        close_fd(&writing);
        child_step_aside(name);
        if (TEMP_FAILURE_RETRY(read(reading, &byte, 1)) == 0)
            clear_up(context);
        _exit(0);
    }
    *guard = (struct guard){pid, take_fd(&writing)};
    return 0;
}

void guard_stop(struct guard *guard)
{
    if (guard->pid == 0)
        return;
    kill(guard->pid, SIGKILL);
    waitpid(guard->pid, NULL, 0);
    close_fd(&guard->fd);
    guard->pid = 0;
}
