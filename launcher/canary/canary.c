#include "launcher/canary/canary.h"

#include "launcher/canary/trial.h"
#include "launcher/orphans.h"
#include "launcher/plan/plan.h"
#include "launcher/status.h"
#include "launcher/supervisor.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

static json_t *escaped(struct arena *arena, const char *text)
{
    return must_have(json_string(text_escape(arena, span_of(text))));
}

static bool is_accepted(const struct sandbox *sandbox, struct gaps gaps, const char *name)
{
    return gaps_contain(gaps, name) && strings_contain(sandbox->accepted, name);
}

static const char *result_of(bool outside, bool inside, bool accepted)
{
    if (inside)
        return accepted ? "accepted" : "open";
    return outside ? "blocked" : "moot";
}

static json_t *judge(struct arena *arena, const struct sandbox *sandbox, struct gaps gaps,
                     const struct baits *baits, struct error *error)
{
    const bool *outside = trial_run(arena, baits, NULL, error);
    const bool *inside = outside ? trial_run(arena, baits, sandbox, error) : NULL;
    if (!inside)
        return NULL;
    json_t *names = must_have(json_array());
    FOR_EACH (gap, gaps)
        json_array_append_new(names, json_string(gap->name));
    json_t *probes = must_have(json_array());
    bool open = false;
    for (size_t i = 0; i < baits->probes.count; i++) {
        const struct probe *probe = &baits->probes.items[i];
        const char *result = result_of(outside[i], inside[i],
                                       probe->granted || is_accepted(sandbox, gaps, probe->gap));
        open = open || text_equal(result, "open");
        json_array_append_new(probes, json_pack("{ss so ss}", "name", probe->name, "what",
                                                escaped(arena, probe->what), "result", result));
    }
    return must_have(json_pack("{ss ss so so}", "status", open ? "open" : "contained", "backend",
                               sandbox->backend, "gaps", names, "probes", probes));
}

static json_t *try_sandbox(struct arena *arena, const struct launcher_options *options,
                           struct plan *plan, struct error *error)
{
    struct sandbox *sandbox = &plan->sandbox;
    struct gaps gaps;
    const struct backend *backend = supervisor_backend(arena, sandbox, &gaps, error);
    CLEANUP(baits_remove) struct baits baits = {0};
    if (!backend || baits_plant(arena, options, sandbox, &baits, error) < 0)
        return NULL;
    sandbox->backend = backend->name;
    FOR_EACH (gap, plan->gaps)
        APPEND(arena, gaps, *gap);
    json_t *report = judge(arena, sandbox, gaps, &baits, error);
    if (!report)
        return NULL;
    json_t *notes = must_have(json_array());
    FOR_EACH (note, plan->notes)
        json_array_append_new(notes, escaped(arena, *note));
    json_object_set_new(report, "notes", notes);
    return report;
}

static json_t *describe_unsandboxed(struct arena *arena, const struct plan *plan)
{
    if (plan->kind == PLAN_CONTAINER)
        return must_have(json_pack("{ss}", "status", "engine"));
    return must_have(
        json_pack("{ss so}", "status", "off", "reason", escaped(arena, plan->off_reason)));
}

int canary_run(struct arena *arena, const struct launcher_options *options, struct error *error)
{
    struct plan plan;
    if (setenv(CANARY_VARIABLE, "planted", true) < 0)
        return error_errno(error, "cannot plant the canary's variable");
    if (plan_make(arena, options, &plan, error) < 0)
        return -1;
    json_auto_t *report = plan.kind == PLAN_SANDBOX ? try_sandbox(arena, options, &plan, error)
                                                    : describe_unsandboxed(arena, &plan);
    struct error left;
    if (plan.sandbox.temporary && orphans_remove_folder(plan.sandbox.temporary, &left) < 0)
        status_note(arena, left.message);
    if (!report)
        return -1;
    if (json_dumpf(report, stdout, JSON_INDENT(2)) < 0 || puts("") < 0 || fflush(stdout) != 0)
        return error_errno(error, "cannot print the canary's report");
    return !text_equal(json_string_value(json_object_get(report, "status")), "contained");
}
