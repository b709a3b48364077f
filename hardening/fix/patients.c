#include "hardening/fix/patients.h"

#include "formats/compose/compose.h"
#include "formats/json_values.h"
#include "hardening/edit/state.h"
#include "hardening/edit/transaction.h"
#include "hardening/edit/user_file.h"
#include "hardening/fix/repairs.h"
#include "hardening/paths.h"
#include "scanner/files/config_jail.h"
#include "snapshot/mirror.h"

#include <jansson.h>
#include <string.h>

static void obstruct(struct arena *arena, struct repair *repair, const char *why)
{
    repair->obstacle = arena_strdup(arena, why);
    repair->chosen = false;
}

static int read_patient(struct arena *arena, struct patient *patient, struct error *error)
{
    struct user_file file;
    if (user_file_read(arena, patient->path, MAX_CONFIG_SIZE, &file, error) < 0)
        return -1;
    patient->text = file.text;
    if (memchr(file.text.data, '\0', file.text.size))
        return error_set(error, "it is not in UTF-8; save it so");
    return 0;
}

static void examine(struct arena *arena, const struct fix_job *job, struct patient *patient)
{
    struct error error;
    struct error no_folder;
    const char *project = path_dirname(arena, path_resolved(arena, patient->path));
    const char *folder = state_secrets_folder(arena, project, &no_folder);
    struct fix_options *options = arena_alloc(arena, sizeof *options);
    *options = job->request.options;
    options->secrets_folder = folder ? folder : "/nonexistent";
    patient->options = options;

    bool examined = read_patient(arena, patient, &error) == 0 &&
                    patient->fixer->examine(arena, patient, &error) == 0;
    FOR_EACH (repair, patient->repairs) {
        if (!examined && (repair->failing || repair->summary))
            obstruct(arena, repair, error.message);
        else if (!folder && repair->summary && text_equal(repair->remedy, "secrets"))
            obstruct(arena, repair, no_folder.message);
        repair->chosen = repair_is_wanted(&job->request, repair);
    }
}

/* A file may be named twice, or under two names. */
static struct patient *patient_for(struct arena *arena, struct patients *patients, const char *path,
                                   const struct fixer *fixer)
{
    FOR_EACH (patient, *patients)
        if (patient->fixer == fixer && text_equal(patient->path, path))
            return patient;
    APPEND(arena, *patients, {.path = path, .fixer = fixer});
    return &patients->items[patients->count - 1];
}

/* A service that is included, or that an override adds, is fixed with the rest of its project. */
static const char *audited_file(struct arena *arena, const struct snapshot *snapshot,
                                const char *path)
{
    const char *project = snapshot_value(
        snapshot, arena,
        "SELECT path FROM settings WHERE kind = 'field' AND name = '" COMPOSE_AUDITED_FILE "'");
    return project ? project : path;
}

/* In a service's Dockerfile, another user or the entrypoint would take its capabilities too. */
static void spare_in_dockerfile(struct arena *arena, struct patients patients,
                                const struct repair *capabilities)
{
    const char *built = snapshot_value(capabilities->snapshot, arena,
                                       "SELECT value FROM settings WHERE kind = 'dockerfile'");
    FOR_EACH (patient, patients)
        if (built && text_equal(path_resolved(arena, patient->path), path_resolved(arena, built)))
            FOR_EACH (repair, patient->repairs)
                if (text_matches(repair->remedy, "non-root-user sandbox"))
                    repair_spare_capabilities(arena, repair, capabilities);
}

/* The first question to a snapshot costs more than to show it, once a mirror has been made. */
static const struct snapshot *readable(struct mirror *mirror, const struct fix_job *job,
                                       const struct audited *target)
{
    enum { WORTH_A_MIRROR = 4 };
    struct error ignored;
    return job->targets.count >= WORTH_A_MIRROR &&
                   mirror_show(mirror, target->snapshot, &ignored) == 0
               ? mirror->snapshot
               : target->snapshot;
}

struct patients patients_examine(struct arena *arena, const struct fix_job *job)
{
    struct patients patients = {0};
    json_auto_t *seen = must_have(json_object());
    const char *last_path = NULL;
    const char *resolved = NULL;
    CLEANUP(mirror_close) struct mirror mirror = {0};
    FOR_EACH (target, job->targets) {
        const struct snapshot *shown = readable(&mirror, job, target);
        const char *facts =
            snapshot_value(shown, arena,
                           "SELECT kind || char(10) || path || char(10) || ifnull(line, 0) || "
                           "iif(name = path, '', name) FROM target");
        struct strings parts = text_split(arena, span_of(facts), "\n");
        const struct fixer *fixer = parts.count == 3 ? fixer_for_kind(parts.items[0]) : NULL;
        if (!fixer)
            continue;
        const char *path = parts.items[1];
        resolved = text_equal(path, last_path) ? resolved : path_resolved(arena, path);
        last_path = path;
        if (!json_set_add(
                seen, arena_printf(arena, "%s\n%s\n%s", resolved, parts.items[0], parts.items[2])))
            continue;
        path = audited_file(arena, shown, path);
        repairs_gather(arena, target, shown, &patient_for(arena, &patients, path, fixer)->repairs);
    }
    FOR_EACH (patient, patients)
        FOR_EACH (repair, patient->repairs)
            if (repair->waived.count > 0 && text_equal(repair->remedy, "capabilities"))
                spare_in_dockerfile(arena, patients, repair);
    FOR_EACH (patient, patients)
        examine(arena, job, patient);
    return patients;
}

static int merge_edit(struct arena *arena, struct edit *first, const struct edit *second,
                      struct error *error)
{
    struct splices both = splices_union(arena, first->splices, second->splices);
    struct strings hidden = {0};
    FOR_EACH (value, first->hidden)
        APPEND(arena, hidden, *value);
    strings_add_each_once(arena, &hidden, second->hidden);

    struct span result;
    if (first->kind != second->kind || first->before.size != second->before.size ||
        (first->kind != EDIT_CHANGE && both.count != first->splices.count) ||
        (first->kind == EDIT_CHANGE &&
         splices_apply(arena, first->before, both, &result, error) < 0))
        return error_set(error, "the fix of another file changes %s too; run --fix again",
                         second->path);
    first->splices = both;
    first->hidden = hidden;
    return 0;
}

/* The edits so far, with their resolved paths beside them. */
struct edit_set {
    struct edits edits;
    struct strings paths;
};

static struct edit *find_edit(const struct edit_set *set, const char *path)
{
    for (size_t i = 0; i < set->paths.count; i++)
        if (text_equal(set->paths.items[i], path))
            return &set->edits.items[i];
    return NULL;
}

/* Adds all of them or none. */
static int add_edits(struct arena *arena, struct edit_set *set, struct edits edits,
                     struct error *error)
{
    struct strings paths = {0};
    FOR_EACH (edit, edits) {
        const char *path = path_resolved(arena, edit->path);
        APPEND(arena, paths, path);
        const struct edit *earlier = find_edit(set, path);
        struct edit trial = earlier ? *earlier : *edit;
        if (earlier && merge_edit(arena, &trial, edit, error) < 0)
            return -1;
    }
    for (size_t i = 0; i < paths.count; i++) {
        struct edit *earlier = find_edit(set, paths.items[i]);
        if (earlier && merge_edit(arena, earlier, &edits.items[i], error) < 0)
            return -1;
        if (!earlier) {
            APPEND(arena, set->edits, edits.items[i]);
            APPEND(arena, set->paths, paths.items[i]);
        }
    }
    return 0;
}

static int edit_patient(struct arena *arena, const struct patient *patient, struct edits *edits,
                        struct error *error)
{
    if (!repairs_any_chosen(patient->repairs, "*"))
        return 0;
    if (patient->fixer->edit(arena, patient, edits, error) < 0)
        return -1;
    return patient->fixer->check ? patient->fixer->check(arena, patient, *edits, error) : 0;
}

int patients_edit(struct arena *arena, struct patients patients, struct edits *edits,
                  struct error *error)
{
    struct edit_set set = {0};
    FOR_EACH (patient, patients) {
        struct edits own = {0};
        if (edit_patient(arena, patient, &own, error) < 0 || add_edits(arena, &set, own, error) < 0)
            return error_wrap(error, "%s", patient->path);
    }
    *edits = set.edits;
    return 0;
}

struct edits patients_edit_each(struct arena *arena, const struct fix_job *job,
                                struct patients patients)
{
    struct edit_set set = {0};
    FOR_EACH (patient, patients) {
        struct edits own = {0};
        struct error error;
        if (edit_patient(arena, patient, &own, &error) == 0 &&
            edits_check_bounds(job, own, &error) == 0 &&
            (job->request.dry_run || transaction_check(own, &error) == 0) &&
            add_edits(arena, &set, own, &error) == 0)
            continue;
        FOR_EACH (repair, patient->repairs)
            if (repair->chosen)
                obstruct(arena, repair, error.message);
    }
    return set.edits;
}
