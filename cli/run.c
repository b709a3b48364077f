#include "cli/run.h"

#include "hardening/fix/driver.h"
#include "rules/evaluate.h"
#include "rules/path_search.h"
#include "scanner/mcp/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void run_free(struct run *run)
{
    FOR_EACH (target, run->targets)
        target_close(target);
    compiled_rules_close(&run->compiled);
    snapshots_free(&run->snapshots);
    merger_free(&run->merger);
    buffer_free(&run->output);
    arena_free(&run->arena);
}

const char *run_complain(struct run *run, const char *message)
{
    message = text_escape(&run->arena, span_of(message));
    if (!strings_contain(run->said_before, message))
        fprintf(stderr, "mcpaudit: %s\n", message);
    APPEND(&run->arena, run->said, message);
    return message;
}

/* Each line takes the place of the one before. */
static void show_progress(const char *text)
{
    CLEANUP(arena_free) struct arena arena = {0};
    fprintf(stderr, "\r%s%s\033[K", text ? "mcpaudit: " : "", text_escape(&arena, span_of(text)));
}

void run_record_failure(struct run *run, const char *target, const char *message)
{
    struct failed_target failure = {text_escape(&run->arena, span_of(target)),
                                    run_complain(run, message)};
    APPEND(&run->arena, run->report.failures, failure);
}

/* A target on which a rule breaks down costs only its own results. */
static void judge(struct run *run, const struct target *target, struct snapshot *snapshot)
{
    struct arena *arena = &run->arena;
    struct error error;
    struct results results;
    bool judged = rules_evaluate_compiled(arena, &run->compiled, snapshot, &results, &error) == 0;
    /* The mirror now has the same facts, and answers faster. */
    struct audit audit = audit_of(arena, judged ? run->compiled.mirror.snapshot : snapshot);
    const char *name = audit_fact(arena, &audit, "name");
    audit.results = results;
    if (!judged || ledger_waive(arena, &run->ledger, audit.snapshot, results, &error) < 0) {
        error_wrap(&error, "cannot audit '%.200s'", name);
        run_record_failure(run, name, error.message);
        return;
    }
    audit.fixable = target_is_path(target->name) && !text_equal(target->name, "-") &&
                    !target->outcome.replayed && fixer_for_kind(audit_fact(arena, &audit, "kind"));
    audit.paths = paths_find(arena, &run->compiled, audit.results);
    audit.graph = graph_find(arena, &run->compiled);
    baseline_mark(&run->baseline, audit.results);
    audit.snapshot = run->drops_snapshots ? NULL : snapshot;
    APPEND(arena, run->report.audits, audit);
    if (audit_verdict(&run->report, &audit) == VERDICT_ERROR)
        run_complain(
            run, arena_printf(arena,
                              "cannot read all of '%s': %s, or accept that with --allow-incomplete",
                              name, audit_fact(arena, &audit, "incomplete")));
}

/* The containers of a host come in as their scans end. */
static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct audit *)a)->origin.name, ((const struct audit *)b)->origin.name);
}

static void scan_target(struct run *run, struct target *target)
{
    struct error error;
    if (isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb"))
        target->outcome.show_progress = show_progress;
    struct snapshot *snapshot = NULL;
    int result = 0;
    while ((result = target_next(&run->arena, target, &snapshot, &error)) > 0) {
        allow_runtimes(snapshot, run->settings.mcp_runtimes);
        judge(run, target, snapshot);
        if (run->drops_snapshots)
            snapshot_free(&snapshot);
        else
            APPEND(&run->arena, run->snapshots, snapshot);
    }
    if (target->options.all && run->report.audits.count > 0)
        qsort(run->report.audits.items, run->report.audits.count, sizeof(struct audit),
              compare_names);
    FOR_EACH (note, target->outcome.notes)
        APPEND(&run->arena, run->report.notes, run_complain(run, *note));
    FOR_EACH (failure, target->outcome.failures)
        run_record_failure(run, failure->name, failure->message);
    if (result < 0)
        run_record_failure(run, target->name, error.message);
}

void run_scan(struct run *run)
{
    /* There is time for it while an engine is asked. */
    if (!target_is_path(run->targets.items[0].name))
        compiled_rules_prepare(&run->compiled);
    FOR_EACH (target, run->targets)
        scan_target(run, target);
}

/* A standard for pods says nothing about a compose file, and must not seem to pass it. */
static void refuse_empty_verdict(struct run *run)
{
    FOR_EACH (audit, run->report.audits)
        if (results_count(audit->results, STATUS_NOT_APPLICABLE) < audit->results.count)
            return;
    if (run->report.audits.count == 0)
        return;
    run->report.audits.count = 0;
    run_record_failure(run, run->targets.items[0].name,
                       arena_printf(&run->arena,
                                    "no rule of the profile '%s' applies to any target",
                                    run->options.profile));
}

void run_audit(struct run *run)
{
    run->compiled.rules = run->report.rules;
    if (run->options.merge)
        run_merge(run);
    else
        run_scan(run);
    if (!run->compiled.only_remedies)
        refuse_empty_verdict(run);
    run->report.idle_waivers = ledger_idle_waivers(&run->arena, &run->ledger);
}

int run_audit_again(struct run *run, struct error *error)
{
    FOR_EACH (target, run->targets) {
        target_close(target);
        target->outcome = (struct outcome){0};
    }
    run->said_before = run->said;
    run->report.audits.count = run->report.failures.count = run->report.notes.count = 0;
    run->ledger.comments = (struct waivers){0};
    if (ledger_open(&run->ledger, error) < 0)
        return -1;
    run_audit(run);
    return 0;
}
