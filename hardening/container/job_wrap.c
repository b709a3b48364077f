/* Verify, wrap the servers in a container's configs, verify again; and on failure unwrap them. */
#include "hardening/container/job.h"
#include "hardening/container/wrapping.h"
#include "hardening/verify/checklist.h"

enum outcome job_wrap(struct container_job *job, struct error *error)
{
    struct arena *arena = job->arena;
    struct strings notes = {0};
    if (job_find_container(job, error) < 0 ||
        (!job->dry_run && job_prepare_changes(job, error) < 0) ||
        job_read_checklist(job, error) < 0 ||
        wrapping_plan(arena, &job->original, job->verify.user, job->baseline.checklist->configs,
                      &job->wrapping, &notes, error) < 0)
        return OUTCOME_ERROR;
    if (job->wrapping.configs.count == 0)
        return error_set(error, "%s",
                         notes.count > 0 ? notes.items[0]
                                         : "no config in the usual places has a server to wrap");
    FOR_EACH (note, notes)
        job_say(job, "Warning: %s.", *note);
    if (job->wrapping.installs)
        job_say(job, "Put harden-run at %s.", job->wrapping.launcher);
    FOR_EACH (path, job->wrapping.configs)
        job_say(job, "Wrap the servers in %s.", text_escape(arena, span_of(*path)));
    if (job->dry_run)
        return OUTCOME_DONE;

    struct change change = {.wrapping = &job->wrapping};
    if (job_verify_original(job, error) < 0 ||
        journal_add(&job->journal, &job->original, change, error) < 0)
        return OUTCOME_ERROR;
    bool made = wrapping_apply(arena, &job->original, &job->wrapping, job->launcher, error) == 0 &&
                job_read_checklist(job, error) == 0;
    return job_settle(job, made, error);
}
