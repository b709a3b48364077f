/* A container is recorded on one disposable copy and verified on another. In the first, the static
 * harden-run is mounted and stands in front of the command, the health check and each check. */
#include "hardening/learn/venue.h"

#include "base/file.h"
#include "formats/call_record.h"
#include "formats/json_values.h"
#include "hardening/container/health.h"
#include "hardening/container/obstacles.h"
#include "hardening/edit/state.h"
#include "hardening/learn/own_profile.h"
#include "hardening/verify/checklist.h"

#include <sys/stat.h>

#define RECORDER_INSIDE "/.harden-recorder"
#define RECORD_INSIDE "/.harden-record"

struct copies {
    struct copier copier;
    json_t *own_profile; /* as the runtime was given it; NULL if there is none */

    /* For the next copy. */
    const char *seccomp_option;
    const char *record_path; /* NULL unless it is recorded */
    struct strings prefix;
};

static json_t *behind(struct strings prefix, struct strings command)
{
    json_t *words = json_text_array(prefix);
    FOR_EACH (word, command)
        json_array_append_new(words, json_text(*word));
    return words;
}

static void add_recorder(const struct venue *venue, json_t *body)
{
    struct arena *arena = venue->job->arena;
    const struct copies *copies = venue->context;
    json_t *mounts = json_at(body, "HostConfig.Mounts");
    json_array_append_new(mounts,
                          json_pack("{ss ss ss sb}", "Type", "bind", "Source", venue->launcher,
                                    "Target", RECORDER_INSIDE, "ReadOnly", true));
    json_array_append_new(mounts, json_pack("{ss ss ss}", "Type", "bind", "Source",
                                            copies->record_path, "Target", RECORD_INSIDE));
    json_object_set_new(body, "Entrypoint",
                        behind(copies->prefix, json_strings_at(arena, body, "Entrypoint")));
    if (health_is_checked(&venue->job->original)) {
        json_t *test = behind(copies->prefix, health_command(arena, &venue->job->original));
        json_array_insert_new(test, 0, json_string("CMD"));
        json_object_set_new(json_at(body, "Healthcheck"), "Test", test);
    }
}

static void adjust(void *context, json_t *body)
{
    const struct venue *venue = context;
    const struct copies *copies = venue->context;
    struct strings before = json_strings_at(venue->job->arena, body, "HostConfig.SecurityOpt");
    json_t *options = must_have(json_pack("[s]", copies->seccomp_option));
    FOR_EACH (option, before)
        if (!text_matches(*option, "seccomp[=:]*"))
            json_array_append_new(options, json_text(*option));
    json_object_set_new(json_at(body, "HostConfig"), "SecurityOpt", options);
    if (copies->record_path)
        add_recorder(venue, body);
}

/* Docker's API takes the profile itself, and Podman's a path. */
static const char *option_value(const struct venue *venue, const json_t *profile,
                                struct error *error)
{
    if (!profile)
        return "unconfined";
    AUTO_FREE char *text = must_have(json_dumps(profile, JSON_COMPACT));
    return container_is_podmans(&venue->job->original)
               ? venue_write(venue, "profile.json", span_of(text), error)
               : arena_strdup(venue->job->arena, text);
}

static int try_copy(struct venue *venue, const json_t *profile, struct regressions *broken,
                    struct error *error)
{
    struct container_job *job = venue->job;
    struct copies *copies = venue->context;
    const char *value = option_value(venue, profile, error);
    if (!value)
        return -1;
    copies->seccomp_option = arena_printf(job->arena, "seccomp=%s", value);
    struct checklist checklist = *job->baseline.checklist;
    checklist.prefix = copies->prefix;
    struct baseline baseline = job->baseline;
    baseline.checklist = &checklist;
    const struct plan as_it_is = {.kept = plan_given_capabilities(&job->original)};
    struct container_trial trial = {0};
    int result = copier_try_adjusted(&copies->copier, &as_it_is, (struct adjustment){adjust, venue},
                                     &baseline, &trial, error);
    *broken = trial.regressions;
    return result;
}

static int record(struct venue *venue, const char *record_path, struct regressions *broken,
                  struct error *error)
{
    struct arena *arena = venue->job->arena;
    struct copies *copies = venue->context;
    /* Any user of the copy must be able to write it. On this machine, its folder keeps others out.
     */
    if (chmod(record_path, 0666) < 0)
        return error_errno(error, "cannot open %s to the copy", record_path);
    copies->record_path = record_path;
    copies->prefix =
        text_split(arena, span_of(RECORDER_INSIDE " " RECORD_OPTION " " RECORD_INSIDE), " ");
    json_auto_t *profile =
        copies->own_profile ? own_profile_for_recorder(arena, copies->own_profile) : NULL;
    return try_copy(venue, profile, broken, error);
}

static int verify(struct venue *venue, const json_t *profile, struct regressions *broken,
                  struct error *error)
{
    struct copies *copies = venue->context;
    copies->record_path = NULL;
    copies->prefix = (struct strings){0};
    return try_copy(venue, profile, broken, error);
}

static enum outcome perform_on_copies(struct venue *venue, json_t *own_profile, const char *path,
                                      struct error *error)
{
    struct container_job *job = venue->job;
    struct copies copies = {.copier = {.journal = &job->journal, .original = &job->original},
                            .own_profile = own_profile};
    struct venue on_copies = *venue;
    on_copies.folder = journal_secret_folder(&job->journal); /* which goes, even after a kill */
    on_copies.record = record;
    on_copies.verify = verify;
    on_copies.context = &copies;
    if (state_make_folders(on_copies.folder, error) < 0 ||
        state_check_private(on_copies.folder, error) < 0 ||
        copier_prepare(&copies.copier, &(struct plan){0}, error) < 0)
        return OUTCOME_ERROR;
    return recording_perform(&on_copies, path, error);
}

enum outcome recording_in_container(struct venue *venue, const char *path, struct error *error)
{
    struct container_job *job = venue->job;
    if (job_find_container(job, error) < 0 || obstacles_to_copying(&job->original, error) < 0)
        return OUTCOME_ERROR;
    json_auto_t *own_profile = NULL;
    if (own_profile_read(job->arena, &job->original, &own_profile, &venue->ceiling, error) < 0)
        return error_wrap(error, "its seccomp profile is not known");
    if (job_prepare_copies(job, error) < 0 || job_read_checklist(job, error) < 0 ||
        job_verify_original(job, error) < 0 ||
        journal_begin(&job->journal, &job->original, error) < 0)
        return OUTCOME_ERROR;
    enum outcome outcome = perform_on_copies(venue, own_profile, path, error);
    return job_take_back(job, error) < 0 ? OUTCOME_ERROR : outcome;
}
