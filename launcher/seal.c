#include "launcher/seal.h"

#include "launcher/command.h"
#include "launcher/limits.h"
#include "launcher/privileges.h"

#include <signal.h>
#include <unistd.h>

static int enter_directory(const struct sandbox *sandbox, struct error *error)
{
    if (sandbox->directory && chdir(sandbox->directory) < 0)
        return error_errno(error, "cannot start in %s", sandbox->directory);
    return 0;
}

int seal_further_and_run(struct arena *arena, const struct sandbox *sandbox, enum egress_mode mode,
                         int egress_socket, struct call_rules more, struct error *error)
{
    environ = strings_to_vector(arena, sandbox->environment);
    if (enter_directory(sandbox, error) < 0 || privileges_drop_all(arena, error) < 0 ||
        egress_confine(mode, sandbox->duties, egress_socket, error) < 0 ||
        calls_refuse(arena, sandbox->extra_calls, more, error) < 0 ||
        limits_set(&sandbox->limits, error) < 0)
        return -1;

    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    _exit(status_report(arena, command_run(sandbox->program, sandbox->command, error), error));
}

int seal_and_run(struct arena *arena, const struct sandbox *sandbox, enum egress_mode mode,
                 int egress_socket, struct error *error)
{
    return seal_further_and_run(arena, sandbox, mode, egress_socket, (struct call_rules){0}, error);
}
