/* Finds each audited service in its project, and gathers the wishes of the chosen repairs. */
#include "hardening/fix/compose/remedies.h"
#include "hardening/fix/patients.h"

/* In the order that their keys are written in. */
static const struct {
    const char *name;
    remedy *examine;
} remedies[] = {
    {"runtime", compose_set_runtime},
    {"non-root-user", compose_run_as_non_root},
    {"read-only-root", compose_make_root_read_only},
    {"noexec-scratch", compose_forbid_exec},
    {"no-new-privileges", compose_forbid_new_privileges},
    {"seccomp", compose_filter_calls},
    {"capabilities", compose_drop_capabilities},
    {"limits", compose_set_limits},
    {"loopback-ports", compose_close_ports},
    {"secrets", compose_move_secrets},
};

static struct compose_subject *subject_of(const struct compose_project *project, const char *name)
{
    FOR_EACH (subject, project->subjects)
        if (text_equal(subject->name, name))
            return subject;
    return NULL;
}

/* A user that is known only by its name is taken for an ordinary one. */
static bool may_be_root(const struct compose_subject *subject, const struct repair *repair)
{
    const struct setting *user = workload_find(subject->workload, SETTING_USER, NULL);
    return (user && user->doubt) || repair->has_root;
}

static void examine_repair(struct compose_cure *cure, remedy *examine_it)
{
    const struct compose_subject *subject = cure->subject;
    struct repair *repair = cure->repair;
    examine_it(cure);
    if (repair->summary && subject->obstacle)
        repair->obstacle = subject->obstacle;
    else if (repair->summary && subject->stock && subject->stock->runs_containers &&
             !text_equal(repair->remedy, "loopback-ports"))
        repair->obstacle = "it runs containers of its own, and needs its privileges for that";
}

static int examine(struct arena *arena, struct patient *patient, struct error *error)
{
    CLEANUP(detector_free) struct detector *detector = detector_new();
    struct compose_project *project = arena_alloc(arena, sizeof *project);
    if (project_open(arena, patient, project, error) < 0)
        return -1;
    patient->detail = project;
    FOR_EACH (repair, patient->repairs) {
        struct compose_subject *subject = subject_of(project, repair->target);
        if (!subject)
            continue;
        if (subject->repairs.count == 0)
            subject->may_be_root = may_be_root(subject, repair);
        if (text_equal(repair->remedy, "non-root-user"))
            subject->user_repair = repair;
        APPEND(arena, subject->repairs, repair);
        struct compose_cure *cure = arena_alloc(arena, sizeof *cure);
        *cure = (struct compose_cure){arena, project, subject, repair, .detector = detector};
        repair->detail = cure;
        FOR_EACH_IN_TABLE (entry, remedies)
            if (text_equal(entry->name, repair->remedy))
                examine_repair(cure, entry->examine);
    }
    return 0;
}

static void add_cure(struct arena *arena, const struct compose_cure *cure, struct compose_cure *all)
{
    struct compose_cure own = {arena, cure->project, cure->subject, .repair = cure->repair};
    FOR_EACH (wish, cure->wishes)
        APPEND(arena, own.wishes, *wish);
    FOR_EACH (file, cure->files)
        APPEND(arena, own.files, *file);
    if (cure->complete)
        cure->complete(&own);
    FOR_EACH (wish, own.wishes)
        APPEND(arena, all->wishes, *wish);
    FOR_EACH (file, own.files)
        APPEND(arena, all->files, *file);
}

/* The wishes and files of a service's chosen repairs, together. */
static struct compose_cure chosen_for(struct arena *arena, const struct compose_subject *subject)
{
    struct compose_cure all = {0};
    FOR_EACH_IN_TABLE (entry, remedies)
        FOR_EACH (repair, subject->repairs)
            if ((*repair)->chosen && text_equal((*repair)->remedy, entry->name))
                add_cure(arena, (*repair)->detail, &all);
    return all;
}

static void add_file_once(struct arena *arena, struct edits *files, struct edit file)
{
    FOR_EACH (earlier, *files)
        if (text_equal(earlier->path, file.path))
            return;
    APPEND(arena, *files, file);
}

static struct yaml_changes *
chosen_changes(struct arena *arena, const struct compose_project *project, struct edits *files)
{
    struct sheet_changes changes = {project,
                                    arena_alloc(arena, project->sheets.count * sizeof *changes.of)};
    FOR_EACH (subject, project->subjects) {
        struct compose_cure chosen = chosen_for(arena, subject);
        wishes_spell(arena, subject, chosen.wishes, changes);
        FOR_EACH (file, chosen.files)
            add_file_once(arena, files, *file);
    }
    return changes.of;
}

static int edit_sheet(struct arena *arena, const struct sheet *sheet, struct yaml_changes changes,
                      struct edit *edit, struct error *error)
{
    if (yaml_edit(arena, &sheet->yaml, changes, &edit->splices, error) < 0)
        return -1;
    if (!sheet->is_new)
        return 0;
    struct span text;
    if (splices_apply(arena, edit->before, edit->splices, &text, error) < 0)
        return -1;
    *edit = edit_of_new_file(arena, EDIT_CREATE, sheet->path, text.data);
    return 0;
}

static int edit(struct arena *arena, const struct patient *patient, struct edits *edits,
                struct error *error)
{
    const struct compose_project *project = patient->detail;
    const struct yaml_changes *changes = chosen_changes(arena, project, edits);
    for (size_t i = 0; i < project->sheets.count; i++) {
        const struct sheet *sheet = project->sheets.items[i];
        struct edit change = {EDIT_CHANGE, sheet->path, sheet->yaml.text,
                              .hidden = project->hidden};
        if (changes[i].count > 0 && edit_sheet(arena, sheet, changes[i], &change, error) < 0)
            return i == 0 ? -1 : error_wrap(error, "%s", sheet->path);
        if (change.splices.count > 0)
            APPEND(arena, *edits, change);
    }
    return 0;
}

static int check_sheets(struct arena *arena, const struct compose_project *project,
                        struct edits edits, struct error *error)
{
    struct edits files = {0};
    const struct yaml_changes *changes = chosen_changes(arena, project, &files);
    for (size_t i = 0; i < project->sheets.count; i++) {
        const struct sheet *sheet = project->sheets.items[i];
        struct span result;
        FOR_EACH (each, edits)
            if (text_equal(each->path, sheet->path) &&
                (splices_apply(arena, each->before, each->splices, &result, error) < 0 ||
                 yaml_edit_check(arena, &sheet->yaml, changes[i], result, error) < 0))
                return -1;
    }
    return 0;
}

static int check(struct arena *arena, const struct patient *patient, struct edits edits,
                 struct error *error)
{
    const struct compose_project *project = patient->detail;
    struct reading reading;
    struct composition after;
    if (check_sheets(arena, project, edits, error) < 0 ||
        project_resolve(arena, patient, edits, &reading, &after, error) < 0)
        return -1;
    FOR_EACH_CHILD (service, node_at(project->composition.tree, "services")) {
        const struct compose_subject unaudited = {service->key, .node = service};
        const struct compose_subject *subject = subject_of(project, service->key);
        subject = subject ? subject : &unaudited;
        if (wishes_check(arena, subject, chosen_for(arena, subject).wishes,
                         node_child(node_at(after.tree, "services"), service->key), error) < 0)
            return -1;
    }
    return 0;
}

const struct fixer compose_fixer = {"compose", examine, edit, check};
