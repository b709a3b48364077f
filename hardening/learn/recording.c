#include "hardening/learn/recording.h"

#include "base/file.h"
#include "hardening/learn/allowlist.h"
#include "hardening/learn/venue.h"
#include "hardening/plan/seccomp.h"
#include "hardening/verify/checklist.h"
#include "hardening/wrap/places.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { RESIDENTS_WAIT_MS = 15000 };

static const char RECORD_FILE[] = "calls";
static const char PROFILE_FILE[] = "profile.json";

const char *venue_write(const struct venue *venue, const char *name, struct span content,
                        struct error *error)
{
    const char *path = path_join(venue->job->arena, venue->folder, name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        error_errno(error, "cannot create %s", path);
    return fd < 0 || file_write_fd(fd, content, error) < 0 ? NULL : path;
}

static enum outcome record_workload(struct venue *venue, struct call_record *record,
                                    struct error *error)
{
    struct container_job *job = venue->job;
    const char *path =
        venue_write(venue, RECORD_FILE, (struct span){(const char *)record, sizeof *record}, error);
    struct regressions broken = {0};
    job_say(job, "Recording its system calls.");
    if (!path || venue->record(venue, path, &broken, error) < 0)
        return OUTCOME_ERROR;
    if (broken.count > 0) {
        job_say(job, "It fails while it is recorded, so no profile was written:");
        job_say_broken(job, broken);
        job_say(job, "The recorder uses ptrace, under which debuggers and setuid programs such as "
                     "sudo do not work.");
        return OUTCOME_BROKEN;
    }
    struct span content;
    if (file_read(job->arena, AT_FDCWD, path, sizeof *record, &content, error) < 0)
        return OUTCOME_ERROR;
    if (content.size != sizeof *record)
        return error_set(error, "the workload has damaged the record");
    memcpy(record, content.data, sizeof *record);
    if (!record->succeeded.calls[SYS_execve])
        return error_set(error, "nothing was recorded: no server or check starts a program");
    return OUTCOME_DONE;
}

static void say_written(const struct container_job *job, const char *path,
                        const struct allowlist *allowlist, bool with_risky)
{
    const char *shown = text_escape(job->arena, span_of(path));
    const char *risky = text_join(job->arena, allowlist->risky, ", ");
    job_say(job,
            "Wrote %s: %zu calls that were recorded, and %zu of the base. What was checked works "
            "under it.",
            shown, allowlist->recorded, allowlist->added);
    if (allowlist->risky.count > 0 && with_risky)
        job_say(job, "Warning: it allows %s, which the workload uses and the audit may report.",
                risky);
    else if (allowlist->risky.count > 0)
        job_say(job, "Left out, since the checks pass without: %s.", risky);
    job_say(job,
            "A call that only unchecked work makes will fail. Use it with one of\n"
            "  --security-opt seccomp=%s\n  harden-run --entrypoint --seccomp %s -- COMMAND",
            shown, shown);
}

/* Sets `*has_risky` if a wider profile could be tried. */
static enum outcome try_profile(struct venue *venue, const struct call_record *record,
                                bool with_risky, const char *path, bool *has_risky,
                                struct error *error)
{
    struct container_job *job = venue->job;
    CLEANUP(allowlist_close) struct allowlist allowlist = {0};
    struct regressions broken = {0};
    if (allowlist_make(job->arena, record, &venue->ceiling, with_risky, &allowlist, error) < 0)
        return OUTCOME_ERROR;
    *has_risky = allowlist.risky.count > 0;
    job_say(job, "Verifying under a profile of %zu calls.", allowlist.recorded + allowlist.added);
    if (venue->verify(venue, allowlist.profile, &broken, error) < 0)
        return OUTCOME_ERROR;
    job_say_broken(job, broken);
    if (broken.count > 0)
        return OUTCOME_BROKEN;
    if (file_replace(path, span_of(seccomp_text(job->arena, allowlist.profile)), error) < 0)
        return OUTCOME_ERROR;
    say_written(job, path, &allowlist, with_risky);
    return OUTCOME_DONE;
}

enum outcome recording_perform(struct venue *venue, const char *path, struct error *error)
{
    if (verify_count(venue->job->baseline.report, "failed") > 0) {
        job_say(venue->job, "What fails cannot be recorded, so no profile was written.");
        return OUTCOME_BROKEN;
    }
    struct call_record record = {0};
    enum outcome outcome = record_workload(venue, &record, error);
    if (outcome != OUTCOME_DONE)
        return outcome;
    /* Without its calls, bubblewrap would give way to a weaker sandbox that passes the checks. */
    bool uses_bubblewrap = record.succeeded.calls[SYS_pivot_root];
    bool has_risky = false;
    outcome = try_profile(venue, &record, uses_bubblewrap, path, &has_risky, error);
    if (outcome == OUTCOME_BROKEN && has_risky && !uses_bubblewrap)
        outcome = try_profile(venue, &record, true, path, &has_risky, error);
    if (outcome == OUTCOME_BROKEN)
        job_say(venue->job, "It fails under the profile, so that was not written. It may make "
                            "other calls on each run, or need io_uring or clone3.");
    return outcome;
}

/* Both runs go through --entrypoint, so that they differ in the filter alone. */
static int run_here(const struct venue *venue, struct strings prefix, struct regressions *broken,
                    struct error *error)
{
    const struct baseline *baseline = &venue->job->baseline;
    struct checklist checklist = *baseline->checklist;
    checklist.prefix = prefix;
    json_auto_t *report = verify_run(&checklist, NULL, error);
    if (!report)
        return -1;
    *broken = verify_compare(venue->job->arena, baseline->report, report);
    return 0;
}

static int record_here(struct venue *venue, const char *record_path, struct regressions *broken,
                       struct error *error)
{
    const char *prefix[] = {venue->launcher, "--entrypoint", "--",
                            venue->launcher, RECORD_OPTION,  record_path};
    return run_here(venue, (struct strings){prefix, COUNT_OF(prefix)}, broken, error);
}

static int verify_here(struct venue *venue, const json_t *profile, struct regressions *broken,
                       struct error *error)
{
    const char *path =
        venue_write(venue, PROFILE_FILE, span_of(seccomp_text(venue->job->arena, profile)), error);
    const char *prefix[] = {venue->launcher, "--entrypoint", "--seccomp", path, "--"};
    return path ? run_here(venue, (struct strings){prefix, COUNT_OF(prefix)}, broken, error) : -1;
}

static enum outcome recording_here(struct venue *venue, const char *path, struct error *error)
{
    struct container_job *job = venue->job;
    struct baseline *baseline = &job->baseline;
    baseline->checklist = checklist_read(job->arena, &job->verify, NULL, error);
    if (!baseline->checklist)
        return OUTCOME_ERROR;
    job_say(job, "Verifying the workload as it is:");
    baseline->report = verify_run(baseline->checklist, NULL, error);
    if (!baseline->report)
        return OUTCOME_ERROR;
    job_say_indented(job, verify_describe(job->arena, baseline->report));

    char folder[] = "/tmp/harden-learn.XXXXXX";
    if (!mkdtemp(folder))
        return error_errno(error, "cannot make a folder in /tmp");
    venue->folder = arena_strdup(job->arena, folder);
    venue->ceiling.default_action = SCMP_ACT_ALLOW;
    venue->record = record_here;
    venue->verify = verify_here;
    enum outcome outcome = recording_perform(venue, path, error);
    unlink(path_join(job->arena, folder, RECORD_FILE));
    unlink(path_join(job->arena, folder, PROFILE_FILE));
    rmdir(folder);
    return outcome;
}

int recording_learn(struct arena *arena, const struct recording_request *request, bool *written,
                    struct error *error)
{
    struct wrap_request own;
    if (access(path_dirname(arena, request->path), W_OK) < 0)
        return error_errno(error, "cannot write %s", request->path);
    if (wrap_places_resolve(arena, (struct wrap_places){0}, &own, error) < 0)
        return -1;
    CLEANUP(job_close)
    struct container_job job = {.arena = arena,
                                .name = request->container,
                                .verify = request->verify,
                                .wait_ms = RESIDENTS_WAIT_MS,
                                .say = request->say};
    struct venue venue = {.job = &job, .launcher = own.launcher};
    enum outcome outcome =
        (job.name ? recording_in_container : recording_here)(&venue, request->path, error);
    *written = outcome == OUTCOME_DONE;
    if (outcome != OUTCOME_ERROR)
        return 0;
    return job.name ? error_wrap(error, "cannot record '%.200s'", job.name) : -1;
}
