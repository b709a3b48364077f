#include "launcher/limits.h"

#include "launcher/privileges.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int limits_set(const struct resource_limits *limits, struct error *error)
{
    /* RLIMIT_AS would count the terabytes that JavaScript engines reserve and never use. */
    const struct {
        const char *name;
        __rlimit_resource_t resource;
        rlim_t value;
    } wanted[] = {
        {"memory", RLIMIT_DATA, limits->memory},
        {"processes", RLIMIT_NPROC, limits->processes},
        {"open files", RLIMIT_NOFILE, limits->open_files},
        {"CPU time", RLIMIT_CPU, limits->cpu_seconds},
    };
    FOR_EACH_IN_TABLE (limit, wanted) {
        struct rlimit now;
        if (limit->value == 0 ||
            (getrlimit(limit->resource, &now) == 0 && now.rlim_max < limit->value))
            continue;
        if (setrlimit(limit->resource, &(struct rlimit){limit->value, limit->value}) < 0)
            return error_errno(error, "cannot limit the server's %s", limit->name);
    }
    return 0;
}

static bool is_refused_a_child(struct arena *arena)
{
    struct error ignored;
    if (privileges_drop_all(arena, &ignored) < 0 ||
        limits_set(&(struct resource_limits){.processes = 1}, &ignored) < 0)
        return false;
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return child < 0;
}

/* The kernel exempts the machine's own root, even with no capability. In a user namespace the uid
 * does not tell who that is, so it is tried. */
bool limits_bind_processes(struct arena *arena)
{
    pid_t trial = fork();
    if (trial == 0)
        _exit(!is_refused_a_child(arena));
    int status = 0;
    return trial > 0 && TEMP_FAILURE_RETRY(waitpid(trial, &status, 0)) == trial && status == 0;
}
