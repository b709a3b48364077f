#include "hardening/verify/outcome.h"

#include "formats/json_values.h"
#include "hardening/verify/diagnosis.h"
#include "hardening/verify/program.h"

#include <string.h>

json_t *outcome_of_server(const struct listed_server *server)
{
    return must_have(json_pack("{so ss sn s[] ss so si si si s{}}", "name",
                               json_text(server->label), "status", "failed", "protocol", "tools",
                               "message", "", "transport", json_text(server->launch->transport),
                               "resources", 0, "prompts", 0, "calls", 0, "definitions"));
}

json_t *outcome_of_command(struct arena *arena, const struct policy_command *command)
{
    return must_have(json_pack("{ss ss ss}", "name", text_escape(arena, span_of(command->name)),
                               "status", "failed", "message", ""));
}

void outcome_set(json_t *outcome, const char *status, const char *message)
{
    json_object_set_new(outcome, "status", json_text(status));
    json_object_set_new(outcome, "message", json_text(message));
}

void outcome_add_line(json_t *outcome, const char *line)
{
    json_object_set_new(outcome, "message",
                        json_sprintf("%s\n%s", json_text_at(outcome, "message"), line));
}

static const char *describe_end(struct arena *arena, int status)
{
    const char *signal = status > KILLED ? sigabbrev_np(status - KILLED) : NULL;
    return signal ? arena_printf(arena, "exit status %d, SIG%s", status, signal)
                  : arena_printf(arena, "exit status %d", status);
}

static void add_excerpt(json_t *outcome, struct arena *arena, const char *stream,
                        struct strings lines)
{
    FOR_EACH (line, lines)
        outcome_add_line(outcome, arena_printf(arena, "%s: %s", stream, *line));
}

void outcome_fail(json_t *outcome, const struct verify_job *job, const struct failure *failure)
{
    struct arena *arena = job->arena;
    const char *what = arena_printf(arena, "%s: %s", failure->step, failure->error.message);
    if (failure->ended) {
        what = arena_printf(arena, "%s (%s)", what, describe_end(arena, failure->status));
        json_object_set_new(outcome, "exit_status", json_integer(failure->status));
    }
    outcome_set(outcome, "failed", mask_quote(&job->mask, span_of(what), KIB));
    json_object_set_new(outcome, "step",
                        json_text(mask_quote(&job->mask, span_of(failure->step), KIB)));

    const char *cause = likely_cause(arena, failure);
    if (cause)
        outcome_add_line(outcome, arena_printf(arena, "likely cause: %s",
                                               mask_quote(&job->mask, span_of(cause), KIB)));
    add_excerpt(outcome, arena, "stdout", mask_last_lines(&job->mask, failure->output));
    add_excerpt(outcome, arena, "stderr", mask_last_lines(&job->mask, failure->errors));
}

void outcome_note_survivor(json_t *outcome)
{
    outcome_add_line(outcome, "warning: it could not be ended, and may still be running");
}
