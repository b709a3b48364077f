/* The search for the capabilities that a container needs, on its copies. */
#include "hardening/container/job.h"
#include "hardening/container/obstacles.h"

/* Once one copy has been healthy, the others get a few times as long and no more. */
enum { PATIENCE_FACTOR = 3, LEAST_PATIENCE_MS = 3000 };

struct trials {
    struct container_job *job;
    struct copier copier;
    struct plan plan;
    int64_t patience_ms;
};

static int try_plan(struct trials *trials, const struct plan *plan, const char *what,
                    struct regressions *broken, struct error *error)
{
    struct container_trial trial = {.patience_ms = trials->patience_ms};
    struct baseline baseline;
    if (job_baseline_for(trials->job, plan, &baseline, error) < 0 ||
        copier_try(&trials->copier, plan, &baseline, &trial, error) < 0)
        return -1;
    *broken = trial.regressions;
    if (broken->count == 0 && trials->patience_ms == 0)
        trials->patience_ms = LEAST_PATIENCE_MS + PATIENCE_FACTOR * trial.ready_ms;
    job_say(trials->job, "  %2zu. with %s: %s%s", trials->copier.starts, what,
            broken->count > 0 ? broken->items[0].name : "works", broken->count > 0 ? " fails" : "");
    return 0;
}

static int try_capabilities(void *context, capability_set kept, struct regressions *broken,
                            struct error *error)
{
    enum { MOST_NAMED = 4 };
    struct trials *trials = context;
    struct arena *arena = trials->job->arena;
    capability_set set = trials->plan.kept = kept | trials->job->always_kept;
    const char *what = set ? capabilities_text(arena, set) : "no capabilities";
    if (__builtin_popcountll(set) > MOST_NAMED)
        what = arena_printf(arena, "%d capabilities", __builtin_popcountll(set));
    return try_plan(trials, &trials->plan, what, broken, error);
}

static int try_secrets(struct trials *trials, struct moved_secrets secrets,
                       struct regressions *broken, struct error *error)
{
    struct arena *arena = trials->job->arena;
    struct plan plan = trials->plan;
    plan.secrets = secrets;
    const char *names = text_join(arena, moved_secret_names(arena, secrets), ", ");
    return try_plan(trials, &plan, arena_printf(arena, "%s moved too", names), broken, error);
}

/* If no one secret is the cause, all of them together are. */
static int find_needed_secrets(struct trials *trials, struct moved_secrets secrets,
                               struct causes *causes, struct error *error)
{
    struct arena *arena = trials->job->arena;
    if (secrets.count > 0 && try_secrets(trials, secrets, &causes->broken_by_move, error) < 0)
        return -1;
    if (causes->broken_by_move.count == 0)
        return 0;
    FOR_EACH (secret, secrets) {
        struct moved_secrets one = {secret, 1, secrets.uid, secrets.folder};
        struct regressions broken = {0};
        if (secrets.count > 1 && try_secrets(trials, one, &broken, error) < 0)
            return -1;
        if (broken.count > 0)
            APPEND(arena, causes->needed_secrets, secret->name);
    }
    if (causes->needed_secrets.count == 0)
        causes->needed_secrets = moved_secret_names(arena, secrets);
    return 0;
}

static int search(struct container_job *job, struct plan *plan, struct causes *causes,
                  struct error *error)
{
    struct minimum *minimum = &causes->minimum;
    struct trials trials = {job, {&job->journal, &job->original, NULL, 0}, *plan, 0};
    plan_keep_writable(&trials.plan, NULL);
    trials.plan.secrets.count = 0;
    capability_set given = plan_given_capabilities(&job->original) & ~job->always_kept;
    if (container_is_podmans(&job->original) &&
        container_mount_points(job->arena, &job->original).count > 0)
        job_say(job, "Warning: Podman gives the top folder of a copied volume an owner of its "
                     "choice, so a need for DAC_OVERRIDE there can be missed.");
    job_say(job, "Trying disposable copies:");
    if (copier_prepare(&trials.copier, plan, error) < 0 ||
        minimize(job->arena, given, try_capabilities, &trials, minimum, error) < 0)
        return -1;
    trials.plan.kept = plan->kept = minimum->kept | job->always_kept;
    if (minimum->broken_anyway.count > 0)
        return 0;
    if (find_needed_secrets(&trials, plan->secrets, causes, error) < 0)
        return -1;
    if (!plan->read_only || causes->needed_secrets.count > 0)
        return 0;
    struct regressions broken;
    if (try_plan(&trials, plan, "a read-only root too", &broken, error) < 0)
        return -1;
    if (broken.count > 0)
        plan_keep_writable(plan, arena_printf(job->arena, "%s needs that", broken.items[0].name));
    return 0;
}

int job_find_causes(struct container_job *job, struct plan *plan, struct causes *causes,
                    struct error *error)
{
    *causes = (struct causes){0};
    if (journal_begin(&job->journal, &job->original, error) < 0)
        return -1;
    int result = search(job, plan, causes, error);
    if (job_take_back(job, error) < 0 || result < 0)
        return -1;
    FOR_EACH (need, causes->minimum.needs) {
        struct strings names = {0};
        FOR_EACH (regression, need->broken)
            APPEND(job->arena, names, regression->name);
        job_say(job, "%s is needed by %s.", capabilities_text(job->arena, need->capability),
                text_join(job->arena, names, " and "));
    }
    return 0;
}

void job_say_copies_fail(struct container_job *job, struct regressions broken)
{
    job_say_broken(job, broken);
    job_say(
        job,
        "A copy has single files mounted read-only, and cannot have a port that the original holds "
        "on a shared network. If that is the cause, name the capabilities with --keep-caps.");
}

enum outcome job_minimize(struct container_job *job, struct error *error)
{
    if (job_find_container(job, error) < 0 || obstacles_to_copying(&job->original, error) < 0 ||
        job_prepare_copies(job, error) < 0 || job_read_checklist(job, error) < 0 ||
        job_verify_original(job, error) < 0)
        return OUTCOME_ERROR;
    struct plan plan = {0};
    struct causes causes;
    if (job_find_causes(job, &plan, &causes, error) < 0)
        return OUTCOME_ERROR;
    if (causes.minimum.broken_anyway.count > 0) {
        job_say(job, "A copy fails even with every capability, so copies can show nothing:");
        job_say_copies_fail(job, causes.minimum.broken_anyway);
        return OUTCOME_BROKEN;
    }
    job_say(job, "\nWhat was checked works with %s:",
            plan.kept ? "these capabilities alone" : "no capabilities");
    job_say_indented(job, plan_as_flags(job->arena, &plan));
    return OUTCOME_DONE;
}
