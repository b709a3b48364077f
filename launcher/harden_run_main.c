/* harden-run: runs a server in a sandbox, or stands at the front of a container. */
#include "base/file.h"
#include "launcher/backends/bwrap_stage.h"
#include "launcher/canary/canary.h"
#include "launcher/canary/probes.h"
#include "launcher/entrypoint.h"
#include "launcher/handout/print.h"
#include "launcher/plan/explain.h"
#include "launcher/plan/outside.h"
#include "launcher/recorder.h"
#include "launcher/status.h"
#include "launcher/stored_values.h"
#include "launcher/supervisor.h"

#include <stdio.h>
#include <unistd.h>

static int print(struct arena *arena, const char *text)
{
    struct error error;
    if (file_write_fd(STDOUT_FILENO, span_of(text), &error) == 0)
        return 0;
    error_wrap(&error, "standard output");
    return status_report(arena, STATUS_REFUSED, &error);
}

/* Where no back end works, the plan is printed all the same, and the refusal too. */
static int explain(struct arena *arena, const struct plan *plan)
{
    struct gaps gaps = {0};
    struct error error;
    const char *name = plan->kind == PLAN_CONTAINER ? "container" : NULL;
    if (plan->kind == PLAN_SANDBOX) {
        const struct backend *backend = supervisor_backend(arena, &plan->sandbox, &gaps, &error);
        name = backend ? backend->name : NULL;
    }
    if (plan->sandbox.temporary)
        rmdir(plan->sandbox.temporary);
    int status = print(arena, plan_explain(arena, plan, name, gaps));
    return name || plan->kind == PLAN_OFF ? status : status_report(arena, STATUS_REFUSED, &error);
}

static int run_server(struct arena *arena, const struct launcher_options *options)
{
    struct plan plan;
    struct error error;
    if (plan_make(arena, options, &plan, &error) < 0)
        return status_report(arena, plan.failure, &error);
    if (options->explain)
        return explain(arena, &plan);
    FOR_EACH (note, plan.notes)
        status_note(arena, *note);
    if (plan.kind == PLAN_OFF)
        return status_report(arena, outside_run_unconfined(arena, &plan, &error), &error);
    if (plan.kind == PLAN_CONTAINER)
        return status_report(arena, outside_run_container(arena, &plan, &error), &error);
    int status = supervise(arena, &plan.sandbox, &error);
    return status < 0 ? status_report(arena, STATUS_REFUSED, &error) : status;
}

static int run_canary(struct arena *arena, const struct launcher_options *options)
{
    struct error error;
    int status = canary_run(arena, options, &error);
    return status < 0 ? status_report(arena, STATUS_REFUSED, &error) : status;
}

int main(int argc, char **argv)
{
    struct arena arena = {0};
    if (argc == 2 && text_starts_with(argv[1], STAGE_OPTION))
        return stage_main(&arena, argv[1]);
    struct launcher_options options;
    struct error error;
    if (argc > 1 && text_equal(argv[1], PROBES_OPTION))
        return probes_main(&arena, argv + 2);
    if (argc > 1 && text_equal(argv[1], RECORD_OPTION))
        return status_report(&arena, recorder_run(&arena, argv + 2, &error), &error);
    if (argc <= 1)
        fprintf(stderr, "%s\n", launcher_usage);
    if (launcher_options_parse(&arena, argv + (argc > 0), &options, &error) < 0)
        return status_report(&arena, STATUS_REFUSED, &error);
    if (options.help)
        return print(&arena, launcher_usage);
    if (options.version)
        return print(&arena, "harden-run " MCPAUDIT_VERSION "\n");
    if (options.printed_secret)
        return print_secret(&options, &error) < 0 ? status_report(&arena, STATUS_REFUSED, &error)
                                                  : 0;
    if (options.entrypoint)
        return status_report(&arena, entrypoint_run(&arena, &options, &error), &error);
    if (stored_values_load(&arena, &options, &error) < 0)
        return status_report(&arena, STATUS_REFUSED, &error);
    return options.canary ? run_canary(&arena, &options) : run_server(&arena, &options);
}
