#include "hardening/container/job.h"

#include "formats/json_values.h"
#include "hardening/container/firewall.h"
#include "hardening/container/health.h"
#include "hardening/container/residents.h"
#include "hardening/container/swap.h"

#include <poll.h>
#include <stdarg.h>

void job_close(struct container_job *job)
{
    guard_stop(&job->guard);
    if (job->journal.arena)
        journal_close(&job->journal);
    container_close(&job->original);
    json_decref(job->baseline.report);
    job->baseline.report = NULL;
}

void job_say(const struct container_job *job, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(job->arena, format, arguments);
    va_end(arguments);
    if (job->transcript)
        APPEND(job->arena, *job->transcript, text);
    else
        job->say(text);
}

void job_say_indented(const struct container_job *job, const char *lines)
{
    struct strings each = text_split(job->arena, span_of(lines), "\n");
    FOR_EACH (line, each)
        job_say(job, "  %s", *line);
}

void job_say_broken(struct container_job *job, struct regressions broken)
{
    job->broken = broken;
    FOR_EACH (regression, broken)
        job_say_indented(job,
                         arena_printf(job->arena, "%s: %s", regression->name, regression->message));
}

int job_find_container(struct container_job *job, struct error *error)
{
    if (container_find(job->arena, job->name, &job->original, error) < 0)
        return -1;
    job->name = job->original.name;
    return 0;
}

int job_read_checklist(struct container_job *job, struct error *error)
{
    if (!job->verify.user && container_starts_as_root(&job->original)) {
        struct residents residents = residents_find(job->arena, &job->original);
        if (residents.proxy_apart && (job->all_secrets || job->secret_names.count > 0))
            return error_set(error,
                             "a moved secret would belong to the agent, from which its "
                             "harden-proxy is to keep keys; mount the proxy's as files of the "
                             "proxy's user, and give --user %s to move the agent's own",
                             residents.user);
        job->verify.user = residents.user;
        if (job->verify.user)
            job_say(job, "Its command switches to the user %s, so the checks run as that user.",
                    job->verify.user);
    }
    job->baseline.checklist = checklist_read(job->arena, &job->verify, &job->original, error);
    return job->baseline.checklist ? 0 : -1;
}

/* In the guard. The engine goes on with a request whose sender has died, hence the tries. */
static void take_back_unfinished(void *context)
{
    enum { TRIES = 5, PAUSE_MS = 500 };
    struct container_job *job = context;
    struct journal *journal = &job->journal;
    struct error error = {0};
    for (int try = 0; try < TRIES; try++) {
        struct strings notes = {0};
        poll(NULL, 0, PAUSE_MS);
        if (journal_load(journal, &error) < 0)
            continue;
        if (!journal_latest(journal) || journal_latest(journal)->done)
            return;
        if (swap_back(journal, &notes, &error) == 0) {
            job->say(arena_printf(journal->arena,
                                  "harden was interrupted; '%s' is as it was before.",
                                  journal->name));
            return;
        }
    }
    job->say(arena_printf(journal->arena,
                          "harden was interrupted, and could not go back: %s\n"
                          "Run 'harden undo %s'.",
                          text_escape(journal->arena, span_of(error.message)), journal->name));
}

int job_prepare_changes(struct container_job *job, struct error *error)
{
    if (journal_open(job->arena, job->name, &job->journal, error) < 0)
        return -1;
    const struct change *latest = journal_latest(&job->journal);
    if (latest && !latest->done)
        return error_set(error, "an earlier harden was cut short; run 'harden undo %s' first",
                         job->name);
    /* Another harden may have replaced it while this one waited for the lock. */
    const char *id = job->original.id;
    if (container_inspect(job->arena, job->name, &job->original, error) < 0)
        return -1;
    if (!text_equal(id, job->original.id))
        return error_set(error, "it has just been replaced; try again");
    return guard_start(&job->guard, "undo-guard", take_back_unfinished, job, error);
}

int job_prepare_copies(struct container_job *job, struct error *error)
{
    if (job_prepare_changes(job, error) < 0)
        return -1;
    job->baseline.firewall = firewall_of(&job->journal, job->original.id);
    return firewall_renew(&job->journal, &job->original.engine, job->original.id, error);
}

static int check_original_health(struct container_job *job, struct error *error)
{
    const struct container *original = &job->original;
    bool starting = text_equal(json_text_at(original->inspect, "State.Health.Status"), "starting");
    const char *failure = NULL;
    if (health_check(job->arena, original, starting ? health_patience_ms(original) : 0, &failure,
                     error) < 0)
        return -1;
    job->baseline.healthy = !failure;
    if (failure)
        job_say(job, "  Its health check already fails: %s.", failure);
    else
        job_say(job, "  Its health check passes.");
    return 0;
}

int job_verify_original(struct container_job *job, struct error *error)
{
    struct baseline *baseline = &job->baseline;
    job_say(job, "Verifying '%s' as it is:", job->name);
    if (health_is_checked(&job->original) && check_original_health(job, error) < 0)
        return -1;
    struct strings earlier = residents_find(job->arena, &job->original).names;
    baseline->report = verify_run(baseline->checklist, &job->original, error);
    if (!baseline->report)
        return -1;
    job_say_indented(job, verify_describe(job->arena, baseline->report));

    struct strings later = residents_find(job->arena, &job->original).names;
    baseline->wait_ms = job->wait_ms;
    FOR_EACH (name, earlier)
        if (job->wait_ms > 0 && strings_contain(later, *name))
            APPEND(job->arena, baseline->residents, *name);
    return 0;
}

int job_take_back(struct container_job *job, struct error *error)
{
    struct strings notes = {0};
    struct error failure;
    if (swap_back(&job->journal, &notes, &failure) < 0)
        return error_set(error, "cannot go back: %s. 'harden undo %s' tries again", failure.message,
                         job->name);
    FOR_EACH (note, notes)
        job_say(job, "%s", *note);
    return 0;
}

enum outcome job_settle(struct container_job *job, bool made, struct error *error)
{
    struct container_trial trial = {0};
    struct baseline baseline = job->baseline;
    baseline.residents.count = 0; /* nothing was restarted */
    made = made && trial_check(job->arena, &baseline, &job->original, &trial, error) == 0;
    if (made && trial.regressions.count == 0) {
        journal_latest(&job->journal)->done = true;
        job->changed = made = journal_save(&job->journal, error) == 0;
        if (made)
            return OUTCOME_DONE;
    }
    if (trial.regressions.count > 0)
        job_say(job, "\nWith the change:");
    job_say_broken(job, trial.regressions);
    return job_take_back(job, error) < 0 || !made ? OUTCOME_ERROR : OUTCOME_BROKEN;
}

static const char *describe_undone(const struct container_job *job, const struct change *change)
{
    if (change->wrapping)
        return "has its servers unwrapped again";
    if (!change->firewall)
        return "is the container from before again, and running";
    return firewall_of(&job->journal, change->original) ? "has its earlier egress rules again"
                                                        : "has no egress rules of harden's now";
}

enum outcome job_undo(struct container_job *job, struct error *error)
{
    struct error ignored;
    /* It may be named by its id, or have no container under its name at all. */
    if (container_find(job->arena, job->name, &job->original, &ignored) == 0)
        job->name = job->original.name;
    if (journal_open(job->arena, job->name, &job->journal, error) < 0)
        return OUTCOME_ERROR;
    const struct change *change = journal_latest(&job->journal);
    if (!change)
        return error_set(error, "nothing to undo: there is no %s", job->journal.path);
    bool taken = job->original.id && change->done && change->replacement &&
                 !text_equal(job->original.id, change->replacement) &&
                 !text_equal(job->original.id, change->original);
    if (taken)
        return error_set(error,
                         "it is no longer the container that harden made; remove or rename "
                         "it first, or delete %s to forget the original",
                         job->journal.path);
    if (job_take_back(job, error) < 0)
        return OUTCOME_ERROR;
    job_say(job, "'%s' %s.", job->name, describe_undone(job, change));
    return OUTCOME_DONE;
}
