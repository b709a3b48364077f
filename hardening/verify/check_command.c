/* One command of the policy: it must exit with 0, and print what is expected. */
#include "hardening/verify/checks.h"

#include <string.h>

static bool holds(const struct buffer *buffer, const char *text)
{
    return span_contains((struct span){buffer_text(buffer), buffer->size}, text);
}

static int run(struct program *program, const struct verify_job *job,
               const struct policy_command *command, struct strings environment,
               struct failure *failure)
{
    struct error *error = &failure->error;
    struct exec_spec spec = {.command = command->run,
                             .variables = environment,
                             .terminal = command->terminal,
                             .takes_input = command->terminal};
    failure->step = "start";
    if (program_start(program, job, &spec, error) < 0)
        return -1;
    failure->step = "run";
    if (program_finish(program, job, error) < 0)
        return -1;
    if (program->status != 0)
        return error_set(error, "it failed");
    if (command->expect && !holds(&program->output.text, command->expect) &&
        !holds(&program->errors, command->expect))
        return error_set(error, "its output lacks \"%s\"",
                         mask_quote(&job->mask, span_of(command->expect), 200));
    return 0;
}

json_t *check_command(const struct verify_job *job, const struct policy_command *command,
                      struct strings environment)
{
    json_t *outcome = outcome_of_command(job->arena, command);
    CLEANUP(program_free) struct program program = {0};
    struct failure failure = {0};
    bool passed = run(&program, job, command, environment, &failure) == 0;
    failure.ended = program.ended;
    failure.status = program.status;
    bool stopped = program_stop(&program, job, 0);

    failure.output = (struct span){buffer_text(&program.output.text), program.output.text.size};
    failure.errors = (struct span){buffer_text(&program.errors), program.errors.size};
    if (passed)
        outcome_set(outcome, "ok", command->terminal ? "ran on a terminal" : "ran");
    else
        outcome_fail(outcome, job, &failure);
    if (!stopped)
        outcome_note_survivor(outcome);
    return outcome;
}
