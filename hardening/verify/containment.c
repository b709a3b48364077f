#include "hardening/verify/containment.h"

#include "base/child.h"
#include "formats/json_values.h"
#include "formats/placeholder.h"
#include "formats/wrapped_command.h"
#include "hardening/verify/outcome.h"

/* The canary has a deadline of its own, since the server may have used up the job's. */
enum { CANARY_MS = 30000, MAX_ITEMS = 256, NAME_WIDTH = 64 };

static struct strings canary_command(struct arena *arena, const struct launch *launch)
{
    struct strings words = {0};
    APPEND(arena, words, launch->command.items[0]);
    APPEND(arena, words, "--canary");
    APPEND(arena, words, "--canary-config");
    APPEND(arena, words, launch->config);
    for (size_t i = 1; i < launch->command.count; i++)
        APPEND(arena, words, launch->command.items[i]);
    return words;
}

static json_t *run_canary(const struct verify_job *job, const struct launch *launch,
                          struct error *error)
{
    struct verify_job own = *job;
    own.timeout_ms = job->timeout_ms < CANARY_MS ? job->timeout_ms : CANARY_MS;
    own.deadline = monotonic_ms() + own.timeout_ms;
    const struct exec_spec spec = {.command = canary_command(job->arena, launch),
                                   .variables = launch->variables,
                                   .directory = launch->directory};
    CLEANUP(program_free) struct program program = {0};
    bool finished = program_start(&program, &own, &spec, error) == 0 &&
                    program_finish(&program, &own, error) == 0;
    program_stop(&program, &own, 0);
    if (!finished)
        return NULL;
    const struct buffer *output = &program.output.text;
    json_t *report =
        program.status > 1 ? NULL : json_loadb(buffer_text(output), output->size, 0, NULL);
    if (report)
        return report;
    struct strings said = mask_last_lines(
        &job->mask, (struct span){buffer_text(&program.errors), program.errors.size});
    error_set(error, "its " LAUNCHER_NAME " gave no canary's report (exit status %d)%s%s",
              program.status, said.count ? ": " : "", text_join(job->arena, said, "; "));
    return NULL;
}

static json_t *quoted(const struct verify_job *job, const char *text, size_t width)
{
    return json_text(mask_quote(&job->mask, span_of(text), width));
}

/* What each probe with that result tried. */
static struct strings tried(struct arena *arena, const json_t *containment, const char *result)
{
    struct strings attempts = {0};
    size_t index = 0;
    const json_t *probe = NULL;
    json_array_foreach (json_at(containment, "probes"), index, probe)
        if (text_equal(json_text_at(probe, "result"), result))
            APPEND(arena, attempts, json_text_at(probe, "what"));
    return attempts;
}

/* The program is the config's choice, so nothing of its report is passed on as it came. */
static bool copy_probes(const struct verify_job *job, const json_t *report, json_t *containment)
{
    const json_t *probes = json_at(report, "probes");
    struct strings gaps = json_strings_at(job->arena, report, "gaps");
    struct strings notes = json_strings_at(job->arena, report, "notes");
    for (size_t i = 0; i < notes.count && i < MAX_ITEMS; i++)
        json_array_append_new(json_at(containment, "notes"), quoted(job, notes.items[i], KIB));
    if (!text_matches(json_text_at(report, "backend"), "bwrap landlock") ||
        json_array_size(probes) > MAX_ITEMS || gaps.count > MAX_ITEMS)
        return false;
    json_object_set(containment, "backend", json_at(report, "backend"));
    FOR_EACH (gap, gaps)
        json_array_append_new(json_at(containment, "gaps"), quoted(job, *gap, NAME_WIDTH));
    size_t index = 0;
    const json_t *probe = NULL;
    json_array_foreach (probes, index, probe) {
        const char *result = json_text_at(probe, "result");
        if (!text_matches(result, "blocked moot accepted open"))
            return false;
        json_array_append_new(
            json_at(containment, "probes"),
            json_pack("{so so ss}", "name", quoted(job, json_text_at(probe, "name"), NAME_WIDTH),
                      "what", quoted(job, json_text_at(probe, "what"), KIB), "result", result));
    }
    return true;
}

static const char *describe_contained(struct arena *arena, const json_t *containment)
{
    struct strings accepted = tried(arena, containment, "accepted");
    const char *text = arena_printf(arena, "contained by %s: %zu probes blocked",
                                    json_text_at(containment, "backend"),
                                    tried(arena, containment, "blocked").count);
    if (accepted.count == 0)
        return text;
    return arena_printf(arena, "%s; its policy accepts that it can %s", text,
                        text_join(arena, accepted, ", "));
}

struct verdict {
    const char *status, *message;
};

static struct verdict unproven(struct arena *arena, const char *why)
{
    return (struct verdict){"unproven", arena_printf(arena, "NOT SHOWN TO BE CONTAINED: %s", why)};
}

static struct verdict judge(const struct verify_job *job, const struct launch *launch,
                            json_t *containment)
{
    struct arena *arena = job->arena;
    struct error error;
    json_auto_t *report = run_canary(job, launch, &error);
    if (!report)
        return unproven(arena, mask_quote(&job->mask, span_of(error.message), KIB));

    const char *status = json_text_at(report, "status");
    const char *reason = mask_quote(&job->mask, span_of(json_text_at(report, "reason")), KIB);
    if (text_equal(status, "off"))
        return (struct verdict){
            "off", arena_printf(arena, "not contained: its sandbox is off: %s", reason)};
    if (text_equal(status, "engine"))
        return (struct verdict){"engine",
                                "containment not tested: it runs in a container of its own"};

    bool well_formed = copy_probes(job, report, containment);
    struct strings open = tried(arena, containment, "open");
    if (open.count > 0)
        return (struct verdict){
            "open", arena_printf(arena, "NOT CONTAINED: it can %s", text_join(arena, open, ", "))};
    if (!well_formed || !text_equal(status, "contained") ||
        !tried(arena, containment, "blocked").count)
        return unproven(arena, "what its " LAUNCHER_NAME " printed is not a canary's report");
    return (struct verdict){"contained", describe_contained(arena, containment)};
}

static void fail_at_containment(json_t *outcome)
{
    if (json_at(outcome, "step"))
        return;
    json_object_set_new(outcome, "status", json_text("failed"));
    json_object_set_new(outcome, "step", json_text("containment"));
}

void containment_check(const struct verify_job *job, const struct launch *launch, json_t *outcome)
{
    struct wrapped_command wrapped;
    struct error error;
    if (wrapped_command_read(job->arena, launch->command, &wrapped, &error) < 0)
        return;
    json_t *containment =
        must_have(json_pack("{sn sn s[] s[] s[]}", "status", "backend", "gaps", "notes", "probes"));
    struct verdict verdict = judge(job, launch, containment);
    json_object_set_new(containment, "status", json_text(verdict.status));
    json_object_set_new(outcome, "containment", containment);
    outcome_add_line(outcome, verdict.message);
    struct strings notes = json_strings_at(job->arena, containment, "notes");
    FOR_EACH (note, notes)
        outcome_add_line(outcome, arena_printf(job->arena, "warning: %s", *note));
    if (text_matches(verdict.status, "open unproven"))
        fail_at_containment(outcome);
}

static bool was_looked_for(struct arena *arena, const json_t *outcome, const char *name)
{
    size_t index = 0;
    const json_t *probe = NULL;
    json_array_foreach (json_at(outcome, "containment.probes"), index, probe)
        if (text_equal(json_text_at(probe, "what"), arena_printf(arena, PLACEHOLDER_PROBE, name)))
            return true;
    return false;
}

void containment_check_secrets(const struct verify_job *job, const struct policy_server *policy,
                               json_t *outcome)
{
    const struct yaml *secrets = yaml_member(policy->node, "secrets");
    if (!secrets || text_equal(json_text_at(outcome, "containment.status"), "unproven"))
        return;
    struct strings names = {0};
    FOR_EACH (secret, secrets->children)
        if (secret->key && !was_looked_for(job->arena, outcome, secret->key))
            APPEND(job->arena, names, secret->key);
    if (names.count == 0)
        return;
    const char *list = mask_quote(&job->mask, span_of(text_join(job->arena, names, ", ")), KIB);
    outcome_add_line(
        outcome,
        arena_printf(job->arena,
                     "NOT KEPT FROM IT: its policy has %s under `secrets`, but it does "
                     "not start through " LAUNCHER_NAME " with that policy; run harden wrap",
                     list));
    fail_at_containment(outcome);
}
