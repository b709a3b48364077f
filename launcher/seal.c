#include "launcher/seal.h"

#include "launcher/command.h"
#include "launcher/privileges.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static int enter_directory(const struct sandbox *sandbox, struct error *error)
{
    if (sandbox->directory && chdir(sandbox->directory) < 0)
        return error_errno(error, "cannot start in %s", sandbox->directory);
    return 0;
}

static int set_limits(const struct resource_limits *limits, struct error *error)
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

int seal_further_and_run(struct arena *arena, const struct sandbox *sandbox, enum egress_mode mode,
                         int egress_socket, struct refusals more, struct error *error)
{
    /* Under no_new_privs, what stays in the bounding set cannot be had. */
    capability_set left_in_bounding_set = 0;
    environ = strings_to_vector(arena, sandbox->environment);
    if (enter_directory(sandbox, error) < 0 ||
        privileges_drop(arena, &(struct privileges){0}, &left_in_bounding_set, error) < 0 ||
        egress_confine(mode, sandbox->duties, egress_socket, error) < 0 ||
        calls_refuse(arena, sandbox->extra_calls, more, error) < 0 ||
        set_limits(&sandbox->limits, error) < 0)
        return -1;

    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    _exit(status_report(arena, command_run(sandbox->program, sandbox->command, error), error));
}

int seal_and_run(struct arena *arena, const struct sandbox *sandbox, enum egress_mode mode,
                 int egress_socket, struct error *error)
{
    return seal_further_and_run(arena, sandbox, mode, egress_socket, (struct refusals){0}, error);
}
