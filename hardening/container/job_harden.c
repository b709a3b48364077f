/* Audit, verify, plan, replace, verify again; and on failure go back, find out why, and try once
 * more. */
#include "base/file.h"
#include "formats/json_values.h"
#include "hardening/container/assessment.h"
#include "hardening/container/firewall.h"
#include "hardening/container/job.h"
#include "hardening/container/layer.h"
#include "hardening/container/obstacles.h"
#include "hardening/container/secret_files.h"
#include "hardening/container/swap.h"
#include "hardening/container/wrapping.h"
#include "hardening/verify/place.h"
#include "scanner/cgroup.h"
#include "scanner/members.h"

/* A server that was only listed has not yet tried to write anything. */
static const char *why_writes_are_unproven(struct arena *arena, const json_t *report)
{
    size_t index = 0;
    json_t *server = NULL;
    json_array_foreach (json_at(report, "servers"), index, server) {
        const char *name = text_escape(arena, span_of(json_text_at(server, "name")));
        const char *status = json_text_at(server, "status");
        if (text_equal(json_text_at(server, "transport"), "stdio") &&
            !text_equal(status, "skipped") && json_integer_at(server, "calls") == 0)
            return arena_printf(arena, "no tool call has shown where '%s' writes", name);
    }
    return count_working(report, "checks") > 0
               ? NULL
               : "the policy has no command under 'checks' to show where the agent writes";
}

static int plan_root(struct container_job *job, struct plan *plan, struct error *error)
{
    if (job->writable_root ||
        json_is_true(json_at(job->original.inspect, "HostConfig.ReadonlyRootfs")))
        return 0;
    plan->why_writable = job->dry_run ? "only verification can show that read-only is safe"
                                      : why_writes_are_unproven(job->arena, job->baseline.report);
    if (plan->why_writable)
        return 0;
    struct strings all;
    struct strings changed = {0};
    if (layer_changes(job->arena, &job->original, &all, error) < 0)
        return -1;
    /* The launcher that --fix installs is written once, and goes along in the image. */
    FOR_EACH (path, all)
        if (!text_equal(*path, LAUNCHER_PATH))
            APPEND(job->arena, changed, *path);
    /* A tmpfs would hide what the image has there. */
    if (!layer_folder_is_empty(&job->original, "/tmp"))
        APPEND(job->arena, changed, "/tmp/*");
    struct place place = place_of(job->arena, &job->original, job->verify.user);
    plan_read_only(job->arena, plan, &job->original, changed, place.home);
    return 0;
}

/* As with a rootless engine on cgroup v1, which takes limits and then drops them. */
static bool has_no_cgroup(const struct container *container)
{
    CLEANUP(arena_free) struct arena arena = {0};
    AUTO_CLOSE int fd =
        process_open_directory(&arena, (int)json_integer_at(container->inspect, "State.Pid"));
    return fd >= 0 && !cgroup_of_container(&arena, fd, container->id) &&
           process_is_of_container(fd, container->id);
}

/* A dry run starts no server, since a tool call can change things. */
static int make_plan(struct container_job *job, const struct assessment *before, struct plan *plan,
                     struct error *error)
{
    CLEANUP(meter_close) struct meter meter = {.container = &job->original};
    struct usage usage;
    if (meter_start(&meter, error) < 0 || (!job->dry_run && job_verify_original(job, error) < 0) ||
        meter_read(&meter, &usage, error) < 0)
        return -1;
    *plan = (struct plan){.kept = job->always_kept,
                          .no_new_privs = !job->allow_new_privileges,
                          .secrets = job->secrets};
    if (!job->keeps_limits && has_no_cgroup(&job->original))
        job_say(job, "No limits are set: its engine gives it no cgroup. A rootless engine needs "
                     "cgroup v2 and systemd for that.");
    else if (!job->keeps_limits)
        plan_limits(plan, before->unlimited, usage, count_working(job->baseline.report, "servers"));
    return plan_root(job, plan, error);
}

void job_say_what_is_unproven(const struct container_job *job)
{
    const json_t *report = job->baseline.report;
    size_t broken = verify_count(report, "failed");
    if (broken > 0)
        job_say(job, "What fails there was already broken, and is not held against the hardening.");
    if (verify_count(report, "ok") == 0)
        job_say(job, "Warning: no server or check works now, so all that can be shown is that the "
                     "container keeps running.");
}

/* False if there is nothing to do. */
static bool say_plan(const struct container_job *job, const struct plan *plan)
{
    struct strings changes = plan_describe(job->arena, plan, &job->original);
    if (changes.count == 0)
        job_say(job, "\nThere is nothing more that harden can change about '%s'.", job->name);
    else
        job_say(job, "\nPlan for '%s':", job->name);
    FOR_EACH (change, changes)
        job_say(job, "  - %s", *change);
    if (plan->why_writable)
        job_say(job, "  The root stays writable: %s.", plan->why_writable);
    job_say_secrets_plan(job);
    return changes.count > 0;
}

static int check_secrets(const struct container_job *job, const struct plan *plan,
                         const struct container *replacement, struct error *error)
{
    struct strings warnings = {0};
    if (secret_files_check_in_use(job->arena, replacement, plan->secrets, &warnings, error) < 0)
        return -1;
    FOR_EACH (warning, warnings)
        job_say(job, "Warning: %s", *warning);
    return 0;
}

static enum outcome attempt(struct container_job *job, const struct plan *plan,
                            struct container *replacement, struct error *error)
{
    job_say(job, "\nReplacing '%s' and verifying again.", job->name);
    struct baseline baseline;
    if (job_baseline_for(job, plan, &baseline, error) < 0 ||
        journal_begin(&job->journal, &job->original, error) < 0)
        return OUTCOME_ERROR;
    struct container_trial trial = {0};
    bool tried = swap_in(&job->journal, &job->original, plan, replacement, error) == 0 &&
                 trial_run(job->arena, &baseline, replacement, &trial, error) == 0;
    if (tried && trial.regressions.count == 0) {
        if (check_secrets(job, plan, replacement, error) == 0 &&
            swap_confirm(&job->journal, replacement, error) == 0)
            return OUTCOME_DONE;
        journal_latest(&job->journal)->done = tried = false;
    }
    job_say_broken(job, trial.regressions);
    if (job_take_back(job, error) < 0)
        return OUTCOME_ERROR;
    job_say(job, "That did not work, and the original is running again.");
    /* It has a new pid now, and maybe new ports. */
    if (!tried || container_inspect(job->arena, job->original.id, &job->original, error) < 0)
        return OUTCOME_ERROR;
    return OUTCOME_BROKEN;
}

static enum outcome revise(struct container_job *job, struct plan *plan, struct error *error)
{
    struct causes causes;
    if (job_find_causes(job, plan, &causes, error) < 0)
        return OUTCOME_ERROR;
    if (causes.needed_secrets.count > 0) {
        job->needs_secrets = true;
        job_say_broken(job, causes.broken_by_move);
        job_say_secrets_needed(job, causes.needed_secrets);
        return OUTCOME_BROKEN;
    }
    if (causes.minimum.broken_anyway.count == 0)
        return OUTCOME_DONE;
    job_say(job, "A copy fails even with every capability:");
    job_say_copies_fail(job, causes.minimum.broken_anyway);
    if (plan->no_new_privs)
        job_say(job, "If it needs sudo or a setuid program, try --allow-new-privileges.");
    job_say_secrets_needed(job, moved_secret_names(job->arena, plan->secrets));
    return OUTCOME_BROKEN;
}

static void say_permanent_form(const struct container_job *job, const struct plan *plan)
{
    job_say(job, "\nTo make this permanent, use in 'docker run', in place of any --cap-add or "
                 "--privileged:");
    job_say_indented(job, plan_as_flags(job->arena, plan));
    job_say(job, "or in the compose service:");
    job_say_indented(job, plan_as_compose(job->arena, plan));
    if (plan->secrets.count > 0)
        job_say(job,
                "In both, take %s out of the variables, env files, labels and the image's ENV.",
                text_join(job->arena, moved_secret_names(job->arena, plan->secrets), ", "));
}

static void say_result(const struct container_job *job, const struct container *replacement,
                       const struct assessment *before)
{
    struct arena *arena = job->arena;
    job_say(job,
            "All that worked before still works. The original is kept, stopped, as %s;\n"
            "'harden undo %s' brings it back.",
            journal_container_name(&job->journal, "before"), job->name);
    struct assessment after;
    struct error error;
    if (assess(arena, replacement, job->egress, &after, &error) < 0) {
        job_say(job, "Warning: %s", text_escape(arena, span_of(error.message)));
        return;
    }
    struct strings missing = {0};
    FOR_EACH (program, before->programs)
        if (!strings_contain(after.programs, *program))
            APPEND(arena, missing, *program);
    if (missing.count > 0)
        job_say(job, "Warning: these ran before and do not now: %s",
                text_join(arena, missing, ", "));
    job_say(job, "\nScore: %.3g before, %.3g after%s", before->score, after.score,
            after.incomplete ? " (from incomplete audits; run as root)" : "");
    if (after.serious.count > 0)
        job_say(job, "Still open, see 'mcpaudit %s': %s", job->name,
                text_join(arena, after.serious, ", "));
}

/* Capabilities that were picked one by one are likely to be needed, and copies cost no restart. */
static bool has_chosen_capabilities(const struct container_job *job)
{
    capability_set given = plan_given_capabilities(&job->original);
    return (given & ~job->always_kept) &&
           __builtin_popcountll(given) <= __builtin_popcountll(DOCKER_DEFAULT_CAPABILITIES) / 2;
}

static enum outcome carry_out(struct container_job *job, struct plan *plan,
                              const struct assessment *before, struct error *error)
{
    CLEANUP(container_close) struct container replacement = {0};
    enum outcome outcome = OUTCOME_BROKEN;
    if (!has_chosen_capabilities(job)) {
        if (!say_plan(job, plan))
            return OUTCOME_DONE;
        outcome = attempt(job, plan, &replacement, error);
    }
    if (outcome == OUTCOME_BROKEN) {
        outcome = revise(job, plan, error);
        if (outcome != OUTCOME_DONE || !say_plan(job, plan))
            return outcome;
        outcome = attempt(job, plan, &replacement, error);
        if (outcome == OUTCOME_BROKEN)
            job_say_secrets_needed(job, moved_secret_names(job->arena, plan->secrets));
    }
    if (outcome == OUTCOME_DONE) {
        job->changed = true;
        plan->secrets.folder = journal_secret_folder(&job->journal);
        say_result(job, &replacement, before);
        job_say_secrets_moved(job, plan->secrets);
        say_permanent_form(job, plan);
        if (job->baseline.firewall)
            job_say(job, "Its egress rules were carried over. %s",
                    firewall_advice(job->arena, job->name));
    }
    return outcome;
}

static int check_files_survive(const struct container_job *job, const struct assessment *before,
                               struct error *error)
{
    if (!before->under_gvisor || job->discard_files ||
        json_is_true(json_at(job->original.inspect, "HostConfig.ReadonlyRootfs")))
        return 0;
    return error_set(error, "gVisor may keep its changed files to itself, and lose them when it "
                            "stops; accept that with 'harden container --discard-files'");
}

enum outcome job_harden(struct container_job *job, struct error *error)
{
    if (job_find_container(job, error) < 0 || obstacles_to_replacing(&job->original, error) < 0 ||
        (!job->dry_run && job_prepare_copies(job, error) < 0))
        return OUTCOME_ERROR;
    if (job->keeps_capabilities &&
        json_is_true(json_at(job->original.inspect, "HostConfig.Privileged")))
        return error_set(
            error,
            "a new container would not be privileged, so its capabilities must be fixed as well");
    if (job->keeps_capabilities)
        job->always_kept = plan_given_capabilities(&job->original);
    capability_set lacking = job->always_kept & ~plan_given_capabilities(&job->original);
    if (lacking)
        return error_set(error, "it does not have %s to keep",
                         capabilities_text(job->arena, lacking));
    struct strings warnings = replacement_warnings(job->arena, &job->original);
    FOR_EACH (warning, warnings)
        job_say(job, "Warning: %s", *warning);

    struct assessment before;
    struct plan *plan = &job->plan;
    if (job_choose_secrets(job, error) < 0 ||
        assess(job->arena, &job->original, job->egress, &before, error) < 0 ||
        check_files_survive(job, &before, error) < 0 || job_read_checklist(job, error) < 0 ||
        job_plan_secrets(job, &before, error) < 0 || make_plan(job, &before, plan, error) < 0)
        return OUTCOME_ERROR;
    if (!job->dry_run) {
        job_say_what_is_unproven(job);
        return carry_out(job, plan, &before, error);
    }
    job_say(job, "Score now: %.3g", before.score);
    if (say_plan(job, plan))
        say_permanent_form(job, plan);
    job_say(job,
            "\nNothing was started or changed. A real run keeps the capabilities that prove to "
            "be needed.");
    return OUTCOME_DONE;
}
