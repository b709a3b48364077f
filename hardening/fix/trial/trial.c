/* --verify for files. Each file is started as it is, to learn what works and which other files go
 * into it, and then with the repairs of them all. */
#include "formats/policy.h"
#include "hardening/container/minimize.h"
#include "hardening/fix/dockerfile/survey.h"
#include "hardening/fix/fix.h"
#include "hardening/fix/trial/search.h"
#include "hardening/fix/trial/watch.h"
#include "hardening/plan/plan.h"

#include <strings.h>
#include <unistd.h>

/* A file comes before those that may be a part of it. */
static const struct stand_kind *const kinds[] = {&compose_stand, &dockerfile_stand, &pod_stand,
                                                 &config_stand};

struct session {
    struct arena *arena;
    const struct fix_request *request;
    struct patients patients;
    struct testbed testbed;
    struct strings judged;    /* the paths of the patients that a trial has dealt with */
    struct strings unstarted; /* the folders of projects that could not be started */
};

struct trial {
    struct session *session;
    struct arena *arena;
    const struct stand_kind *kind;
    const struct patient *patient;
    struct stand stand;
    const char *policy; /* its real path, or NULL */
    struct sightings baseline;
    struct patients members;
    struct candidates candidates;
    struct repair *narrowed; /* whose capabilities are being sought */
    size_t starts;
};

static void note(const struct session *session, const char *text)
{
    strings_add_once(session->arena, &session->request->remarks->notes,
                     mask_quote(&session->testbed.mask, span_of(text), 2 * KIB));
}

static const char *fact_of(struct arena *arena, const struct repair *repair, const char *column)
{
    return snapshot_value(repair->snapshot, arena,
                          arena_printf(arena, "SELECT %s FROM target", column));
}

static bool is_of_kind(const struct patient *patient, const struct stand_kind *kind)
{
    return text_matches(kind->kind, patient->fixer->kinds);
}

static const char *real_path(const struct session *session, const char *path)
{
    return replica_origin(&session->testbed.replica, path);
}

/* An error from the stand is put in `*failure`, as a trial's result. */
static int observe(struct trial *trial, const struct sightings *baseline, struct sightings *seen,
                   const char **failure, struct error *error)
{
    struct testbed *testbed = &trial->session->testbed;
    struct units units = {0};
    if (testbed_clear(testbed, error) < 0 ||
        replica_apply(&testbed->replica, trial->stand.edits, error) < 0 ||
        (trial->policy && replica_copy(&testbed->replica, trial->policy, false, error) < 0))
        return -1;
    trial->starts++;
    *failure = NULL;
    if (trial->kind->start(&trial->stand, &units, error) < 0) {
        *failure = arena_strdup(trial->arena, error->message);
        FOR_EACH (unit, units)
            APPEND(trial->arena, *seen, {.unit = *unit, .down = *failure});
        return 0;
    }
    struct watch watch = {
        testbed, trial->policy ? replica_path(&testbed->replica, trial->policy) : NULL, baseline};
    return watch_units(&watch, units, seen, error);
}

static void learn_secrets(struct mask *mask, struct edits edits)
{
    FOR_EACH (edit, edits) {
        FOR_EACH (value, edit->hidden)
            mask_learn(mask, *value);
        if (edit->kind == EDIT_SECRET)
            FOR_EACH (splice, edit->splices)
                mask_learn(mask, splice->text);
    }
}

static int test_chosen(void *context, struct regressions *broken, struct error *error)
{
    struct trial *trial = context;
    struct sightings seen = {0};
    const char *failure = NULL;
    *broken = (struct regressions){0};
    trial->stand.edits = (struct edits){0};
    if (patients_edit(trial->arena, trial->members, &trial->stand.edits, error) < 0 ||
        observe(trial, &trial->baseline, &seen, &failure, error) < 0)
        return -1;
    if (failure)
        APPEND(trial->arena, *broken, {"the build and start", failure});
    else
        *broken = sightings_compare(trial->arena, trial->baseline, seen);
    return 0;
}

static int test_capabilities(void *context, capability_set kept, struct regressions *broken,
                             struct error *error)
{
    struct trial *trial = context;
    trial->narrowed->needed = kept;
    FOR_EACH (candidate, trial->candidates)
        if (candidate->repair == trial->narrowed && !kept)
            *broken = candidate->broken;
    return kept ? test_chosen(trial, broken, error) : 0;
}

/* Whether the unit shows what a repair of that patient does; with no repair, any of them. */
static bool shows(const struct trial *trial, const struct sighting *sighting,
                  const struct patient *patient, const struct repair *repair)
{
    if (text_equal(patient->path, trial->patient->path))
        return !repair || !sighting->unit.name ||
               text_equal(sighting->unit.name, fact_of(trial->arena, repair, "name"));
    if (is_of_kind(patient, &dockerfile_stand))
        return text_equal(sighting->unit.dockerfile, real_path(trial->session, patient->path));
    return is_of_kind(patient, &config_stand) &&
           strings_contain(sighting->configs,
                           arena_copy(trial->arena, patient->text.data, patient->text.size));
}

static int keep_capabilities(struct trial *trial, struct candidate *candidate, struct error *error)
{
    struct repair *repair = trial->narrowed = candidate->repair;
    capability_set given = 0;
    FOR_EACH (sighting, trial->baseline)
        if (shows(trial, sighting, trial->patient, repair))
            given |= sighting->capabilities;
    struct minimum minimum;
    repair->chosen = true;
    if (minimize(trial->arena, given, test_capabilities, trial, &minimum, error) < 0)
        return -1;
    repair->chosen = minimum.broken_anyway.count == 0 && minimum.kept != given;
    repair->needed = repair->chosen ? minimum.kept : 0;
    if (repair->chosen)
        repair->summary =
            arena_printf(trial->arena, "%s, but keep what the checks need: %s", repair->summary,
                         capabilities_text(trial->arena, minimum.kept));
    return 0;
}

static void record_verdict(const struct trial *trial, const struct candidate *candidate)
{
    struct repair *repair = candidate->repair;
    repair->verified = repair->chosen;
    if (repair->chosen || candidate->broken.count == 0)
        return;
    const struct regression *first = candidate->broken.items;
    repair->refused_by =
        mask_quote(&trial->session->testbed.mask,
                   span_of(arena_printf(trial->arena, "%s: %s", first->name, first->message)), 400);
}

/* That is the one which a Dockerfile's fix hardens. */
static bool builds_last_stage(const struct trial *trial, const struct sighting *sighting,
                              const struct patient *dockerfile)
{
    struct dockerfile_survey survey;
    struct error unreadable;
    const char *built = sighting->unit.build_target;
    return !built || !*built ||
           (survey_read(trial->arena, dockerfile->text, &survey, &unreadable) == 0 &&
            survey.stage_name && strcasecmp(built, survey.stage_name) == 0);
}

/* Why this trial cannot speak for the repair, or NULL. */
static const char *blind_spot(const struct trial *trial, const struct patient *patient,
                              const struct repair *repair)
{
    const char *reason = "nothing that it changes was started";
    if (trial->kind->unseen && text_matches(repair->remedy, trial->kind->unseen))
        return arena_printf(trial->arena, "no check shows what '%s' does", repair->remedy);
    FOR_EACH (sighting, trial->baseline) {
        if (!shows(trial, sighting, patient, repair))
            continue;
        if (sighting->down)
            reason = sighting->down;
        else if (is_of_kind(patient, &config_stand) && !sighting_has_working_server(sighting))
            reason = "none of its servers works as it is";
        else if (is_of_kind(patient, &dockerfile_stand) &&
                 !builds_last_stage(trial, sighting, patient))
            reason = "the service is built from another stage than the last";
        else
            return NULL;
    }
    return reason;
}

static void leave_unverified(const struct session *session, struct repair *repair,
                             const char *reason)
{
    note(session, arena_printf(session->arena, "Unverified, so made only if harmless, for %s: %s",
                               repair->target, reason));
    repair->verified = false;
    repair->chosen = !repair->risk;
}

static void enlist(struct trial *trial, const struct patient *patient, const char *failure)
{
    struct session *session = trial->session;
    strings_add_once(trial->arena, &session->judged, patient->path);
    APPEND(trial->arena, trial->members, *patient);
    FOR_EACH (repair, patient->repairs) {
        const char *reason = failure ? failure : blind_spot(trial, patient, repair);
        if (repair->chosen && reason)
            leave_unverified(session, repair, reason);
        else if (repair->chosen)
            APPEND(trial->arena, trial->candidates, {.repair = repair});
    }
}

static void gather(struct trial *trial, const char *failure)
{
    FOR_EACH (patient, trial->session->patients) {
        bool is_part = patient == trial->patient;
        FOR_EACH (sighting, trial->baseline)
            is_part |= shows(trial, sighting, patient, NULL);
        if (is_part)
            enlist(trial, patient, failure);
    }
    bool runs = !failure;
    FOR_EACH (sighting, trial->baseline)
        runs &= !sighting->down;
    if (!runs && trial->kind != &config_stand && trial->kind != &pod_stand)
        APPEND(trial->arena, trial->session->unstarted,
               path_dirname(trial->arena, trial->stand.path));
}

/* Why the policy's checks ran nowhere, or NULL. */
static const char *policy_problem(const struct trial *trial)
{
    const char *problem = NULL;
    FOR_EACH (sighting, trial->baseline) {
        if (sighting->report && !sighting->policy_problem)
            return NULL;
        problem = sighting->policy_problem ? sighting->policy_problem : problem;
    }
    if (!problem)
        return NULL;
    return arena_printf(
        trial->arena, "the policy's checks were not run: %s",
        text_replace(trial->arena, problem, trial->stand.testbed->replica.root, ""));
}

static void describe(const struct trial *trial)
{
    struct arena *arena = trial->arena;
    const char *path = trial->patient->path;
    note(trial->session, arena_printf(arena, "A copy of %s was started %zu times; %s.", path,
                                      trial->starts, trial->kind->caveat));
    FOR_EACH (sighting, trial->baseline) {
        const char *name = sighting->unit.name;
        name = name ? arena_printf(arena, "'%s'", name) : path;
        if (!sighting->down)
            note(trial->session,
                 arena_printf(arena, "%s %s.", name, sighting_describe(arena, sighting)));
    }
    if (policy_problem(trial))
        note(trial->session, arena_printf(arena, "For %s, %s", path, policy_problem(trial)));
}

static int find_policy(struct trial *trial, struct error *error)
{
    struct arena *arena = trial->arena;
    const char *given = trial->session->request->policy;
    const char *path =
        given ? given : path_join(arena, path_dirname(arena, trial->stand.path), POLICY_FILE_NAME);
    struct policy policy;
    if (!given && access(path, F_OK) < 0)
        return 0;
    trial->policy = real_path(trial->session, path);
    return policy_read(arena, path, &policy, error);
}

/* One working server is enough for a config's repair to count as verified. */
static void name_unproven_servers(const struct trial *trial, const struct patient *config)
{
    FOR_EACH (sighting, trial->baseline) {
        if (!shows(trial, sighting, config, NULL) || !sighting_has_working_server(sighting))
            continue;
        FOR_EACH (candidate, trial->candidates)
            FOR_EACH (repair, config->repairs)
                if (repair == candidate->repair && repair->verified)
                    repair->summary = sighting_qualify(trial->arena, sighting, repair->summary);
        return;
    }
}

static int search(struct trial *trial, struct error *error)
{
    if (search_repairs(trial->arena, trial->candidates, test_chosen, trial, error) < 0)
        return -1;
    FOR_EACH (candidate, trial->candidates) {
        const struct repair *repair = candidate->repair;
        if (!repair->chosen && text_equal(repair->remedy, "capabilities") &&
            keep_capabilities(trial, candidate, error) < 0)
            return -1;
        record_verdict(trial, candidate);
    }
    FOR_EACH (member, trial->members)
        if (is_of_kind(member, &config_stand))
            name_unproven_servers(trial, member);
    describe(trial);
    return 0;
}

static int try_patient(struct session *session, const struct stand_kind *kind,
                       const struct patient *patient, struct error *error)
{
    struct trial trial = {
        .session = session,
        .arena = session->arena,
        .kind = kind,
        .patient = patient,
        .stand = {.testbed = &session->testbed, .path = real_path(session, patient->path)}};
    const char *failure = NULL;
    if (find_policy(&trial, error) < 0)
        return -1;
    if (kind == &config_stand && paths_cover(session->unstarted, trial.stand.path))
        failure = "it may be meant for a container that did not start";
    else if (observe(&trial, NULL, &trial.baseline, &failure, error) < 0)
        return -1;
    if (!failure && session->request->policy)
        failure = policy_problem(&trial);
    gather(&trial, failure);
    return trial.candidates.count > 0 ? search(&trial, error) : 0;
}

/* A project with no repair of its own is still where the files in its folder are to work. */
static bool is_worth_starting(const struct session *session, const struct stand_kind *kind,
                              const struct patient *patient)
{
    const char *folder = path_dirname(session->arena, real_path(session, patient->path));
    if (!is_of_kind(patient, kind) || strings_contain(session->judged, patient->path))
        return false;
    if (kind == &compose_stand || kind == &dockerfile_stand)
        FOR_EACH (other, session->patients)
            if (repairs_any_chosen(other->repairs, "*") &&
                !strings_contain(session->judged, other->path) &&
                (is_of_kind(other, &dockerfile_stand) || is_of_kind(other, &config_stand)) &&
                path_beneath(real_path(session, other->path), folder))
                return true;
    return repairs_any_chosen(patient->repairs, "*");
}

static int try_all(struct session *session, struct error *error)
{
    struct edits edits = {0};
    if (patients_edit(session->arena, session->patients, &edits, error) < 0)
        return -1;
    learn_secrets(&session->testbed.mask, edits);
    FOR_EACH_IN_TABLE (kind, kinds)
        FOR_EACH (patient, session->patients)
            if (is_worth_starting(session, *kind, patient) &&
                try_patient(session, *kind, patient, error) < 0)
                return error_wrap(error, "cannot verify %s", patient->path);
    FOR_EACH (patient, session->patients)
        FOR_EACH (repair, patient->repairs)
            if (repair->chosen && !strings_contain(session->judged, patient->path))
                leave_unverified(session, repair, "a file of this kind cannot be started");
    return 0;
}

int trial_choose(struct arena *arena, const struct fix_request *request, struct patients patients,
                 struct error *error)
{
    struct session session = {.arena = arena, .request = request, .patients = patients};
    if (testbed_open(arena, &session.testbed, error) < 0)
        return -1;
    int result = try_all(&session, error);
    struct error leftovers;
    if (testbed_close(&session.testbed, &leftovers) < 0)
        APPEND(arena, request->remarks->notes,
               arena_printf(arena, "After the trials, %s", leftovers.message));
    return result;
}
