/* --fix: audit, repair, and audit again until nothing is left to do. */
#include "base/file.h"
#include "cli/run.h"
#include "formats/launcher_note.h"
#include "hardening/edit/draft.h"
#include "hardening/edit/state.h"
#include "hardening/fix/driver.h"

#include <stdio.h>
#include <unistd.h>

/* One repair can bring out a finding that another hid. */
enum { MAX_ROUNDS = 4 };

static struct fix_job job_for(struct run *run)
{
    struct arena *arena = &run->arena;
    const struct options *options = &run->options;
    const char *launcher = file_beside_self(arena, LAUNCHER_NAME);
    const char *first = run->targets.items[0].name;
    struct fix_job job = {
        .request = {.options = {.runtime = options->runtime,
                                .override = options->override,
                                .launcher = launcher ? launcher : "/" LAUNCHER_NAME},
                    .all = options->fix_all,
                    .dry_run = options->dry_run,
                    .verify = options->verify,
                    .tag = options->tag,
                    .policy = options->policy,
                    .egress = &run->settings.egress,
                    .target = options->fix && !target_is_path(first) ? first : NULL},
        .named = options->targets};
    FOR_EACH (audit, run->report.audits)
        if (audit->fixable || job.request.target)
            APPEND(arena, job.targets,
                   {(size_t)(audit - run->report.audits.items), audit->snapshot, audit->results});
    return job;
}

void run_preview_fixes(struct run *run)
{
    struct fix_job job = job_for(run);
    if (job.request.target)
        return;
    job.request.dry_run = true;
    job.request.all = job.request.verify = false;
    struct fix_answer answer;
    struct error error;
    if (fix_preview(&run->arena, &job, &answer, &error) < 0) {
        error_wrap(&error, "the report has no edits");
        run_complain(run, error.message);
        return;
    }
    FOR_EACH (record, answer.account.repairs)
        if (record->audit < run->report.audits.count)
            APPEND(&run->arena, run->report.audits.items[record->audit].repairs, *record);
}

static void note_what_cannot_be_fixed(struct run *run)
{
    struct arena *arena = &run->arena;
    size_t notes = run->fix.notes.count;
    FOR_EACH (target, run->targets)
        if (target->outcome.replayed)
            APPEND(arena, run->fix.notes,
                   arena_printf(arena, "%s is a saved snapshot; fix what it was taken of",
                                text_escape(arena, span_of(target->name))));
    if (run->fix.notes.count > notes || !target_is_path(run->targets.items[0].name))
        return;
    FOR_EACH (audit, run->report.audits) {
        if (audit->fixable || results_count(audit->results, STATUS_FAIL) == 0)
            continue;
        const char *kind = audit_fact(arena, audit, "kind");
        const char *why =
            text_equal(kind, "image")
                ? "is an archive; load it, and fix image:NAME"
                : arena_printf(arena, "is of the kind '%s', which has no fixes", kind);
        const char *path = audit_fact(arena, audit, "path");
        strings_add_once(
            arena, &run->fix.notes,
            arena_printf(arena, "%s %s", path ? path : audit_fact(arena, audit, "name"), why));
    }
}

/* What was made adds up; what was left is what the last round left. Returns whether it made any. */
static bool add_round(struct arena *arena, struct fix_account *whole, struct fix_account round)
{
    struct repair_records repairs = {0};
    bool made = false;
    FOR_EACH (repair, whole->repairs)
        if (repair->state == REPAIR_MADE)
            APPEND(arena, repairs, *repair);
    FOR_EACH (repair, round.repairs) {
        APPEND(arena, repairs, *repair);
        made |= repair->state == REPAIR_MADE;
    }
    whole->repairs = repairs;
    strings_add_each_once(arena, &whole->files, round.files);
    strings_add_each_once(arena, &whole->notes, round.notes);
    if (whole->undo.count == 0)
        whole->undo = round.undo;
    return made;
}

static void break_off(struct run *run, const char *message)
{
    APPEND(&run->arena, run->fix.notes, run_complain(run, message));
    run->fix.broke_off = true;
}

/* Returns whether anything has changed. */
static bool fix_once(struct run *run, const char *change)
{
    struct fix_job job = job_for(run);
    job.change = change;
    struct fix_answer answer;
    struct error error;
    if (fix_apply(&run->arena, &job, &answer, &error) < 0) {
        error_wrap(&error, "cannot fix");
        break_off(run, error.message);
        return false;
    }
    if (run->options.dry_run)
        buffer_append_text(&run->output, answer.patch);
    if (answer.successor && !run->options.dry_run)
        run->targets.items[0].name = answer.successor;
    return add_round(&run->arena, &run->fix, answer.account);
}

static bool asks_for_a_remedy(const struct result *result)
{
    return result->status == STATUS_FAIL && result->rule->remedy;
}

/* The fingerprints of the findings that ask for a remedy, but for those that `made` is to clear. */
static json_t *open_findings(const struct run *run, struct repair_records made)
{
    CLEANUP(arena_free) struct arena arena = {0};
    json_t *open = must_have(json_object());
    size_t count = run->report.audits.count;
    struct strings *remedies = arena_alloc(&arena, count * sizeof *remedies);
    FOR_EACH (repair, made)
        if (repair->state == REPAIR_MADE && repair->audit < count)
            APPEND(&arena, remedies[repair->audit], repair->remedy);
    for (size_t i = 0; i < count; i++)
        FOR_EACH (result, run->report.audits.items[i].results)
            if (asks_for_a_remedy(result) && !strings_contain(remedies[i], result->rule->remedy))
                json_object_set_new(open, result->fingerprint, json_true());
    return open;
}

/* If just the repaired findings have gone, and no obstacle can have gone with them, the fixers
 * would say the same of the rest again. */
static bool went_as_planned(const struct run *run, const json_t *expected)
{
    FOR_EACH (repair, run->fix.repairs)
        if (repair->state == REPAIR_BLOCKED)
            return false;
    json_auto_t *found = open_findings(run, (struct repair_records){0});
    return json_equal(found, expected);
}

int run_fix(struct run *run, struct error *error)
{
    const char *first = run->targets.items[0].name;
    if (!target_is_path(first) && !action_for_target(first))
        return error_set(error, "--fix cannot change '%.64s'", first);
    run->fix.dry_run = run->options.dry_run;
    run->report.fix = &run->fix;
    /* Files are about to be audited again, so the rules that no fixer reads can wait for that. */
    run->compiled.only_remedies = target_is_path(first) && !run->options.dry_run;
    run_audit(run);
    size_t unread = run->report.failures.count;

    if (run->options.verify && isatty(STDERR_FILENO))
        fputs("mcpaudit: trying the repairs, which can take minutes\n", stderr);
    const char *change = state_new_id(&run->arena);
    /* What starts containers decides once. */
    int rounds = run->options.verify || !target_is_path(first) ? 1 : MAX_ROUNDS;
    for (bool changed = true; changed && rounds > 0; rounds--) {
        changed = fix_once(run, change);
        json_auto_t *expected = open_findings(run, run->fix.repairs);
        bool stale = changed || run->compiled.only_remedies || run->fix.broke_off;
        run->compiled.only_remedies = false;
        if (stale && run_audit_again(run, error) < 0)
            return -1;
        if (went_as_planned(run, expected))
            break;
    }
    if (run->report.failures.count < unread)
        break_off(run, "what could not be audited at first may be unfixed; run --fix again");
    note_what_cannot_be_fixed(run);
    if (run->settings.gate.fail_on == SEVERITY_NEVER)
        APPEND(&run->arena, run->fix.notes,
               "The gate is 'never', so no finding fails this run. Audit the result to judge it.");
    return 0;
}
