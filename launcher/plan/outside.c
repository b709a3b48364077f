#include "launcher/plan/outside.h"

#include "base/child.h"
#include "base/file.h"
#include "base/timestamp.h"
#include "formats/json_values.h"
#include "launcher/command.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Without the command's arguments, which may hold a secret. */
static const char *audit_line(struct arena *arena, const struct plan *plan)
{
    const char *now = timestamp_of_clock(arena);
    json_auto_t *entry = must_have(
        json_pack("{ss ss so so so so so si}", "time", now, "event", "sandbox-off", "server",
                  json_text(plan->sandbox.name), "reason", json_text(plan->off_reason), "policy",
                  json_text(plan->policy_path), "program", json_text(plan->sandbox.program),
                  "directory", json_text(plan->sandbox.directory), "pid", (int)getpid()));
    AUTO_FREE char *text = must_have(json_dumps(entry, JSON_COMPACT | JSON_ENSURE_ASCII));
    return arena_printf(arena, "%s\n", text);
}

static int write_audit_log(struct arena *arena, const struct plan *plan, struct error *error)
{
    struct stat file;
    AUTO_CLOSE int fd = file_open_log(plan->audit_log);
    if (fd < 0 || fstat(fd, &file) < 0)
        return error_errno(error, "cannot open it");
    if (!S_ISREG(file.st_mode))
        return error_set(error, "it is not a regular file");
    return file_write_fd(fd, span_of(audit_line(arena, plan)), error);
}

enum launch_status outside_run_unconfined(struct arena *arena, const struct plan *plan,
                                          struct error *error)
{
    if (write_audit_log(arena, plan, error) < 0) {
        error_wrap(error, "`sandbox: off` must be written to the audit log %s", plan->audit_log);
        return STATUS_REFUSED;
    }
    status_note(arena, arena_printf(arena, "%s: runs with no sandbox: %s", plan->sandbox.name,
                                    plan->off_reason));
    return command_run(plan->sandbox.program, plan->sandbox.command, error);
}

/* A container outlives a `docker run` that is killed, since the engine is its parent. */
static _Noreturn void remove_container_later(struct arena *arena, const struct plan *plan,
                                             int lifeline)
{
    child_step_aside("sandbox-keeper");
    int nothing = open("/dev/null", O_RDWR);
    dup2(lifeline, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    dup2(nothing, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    while (read(STDIN_FILENO, &(char){0}, 1) < 0 && errno == EINTR)
        continue;

    const char *id = file_read_line(arena, AT_FDCWD, plan->id_file);
    unlink(plan->id_file);
    rmdir(plan->sandbox.temporary);
    if (id && *id)
        execl(plan->sandbox.program, plan->sandbox.command[0], "rm", "--force", id, NULL);
    _exit(0);
}

enum launch_status outside_run_container(struct arena *arena, const struct plan *plan,
                                         struct error *error)
{
    environ = strings_to_vector(arena, plan->sandbox.environment);

    int ends[2];
    pid_t keeper = pipe(ends) < 0 ? -1 : fork();
    if (keeper < 0) {
        error_errno(error, "cannot start a process to remove the container");
        return STATUS_REFUSED;
    }
    if (keeper == 0)
        remove_container_later(arena, plan, ends[0]);
    close(ends[0]);
    return command_run(plan->sandbox.program, plan->sandbox.command, error);
}
