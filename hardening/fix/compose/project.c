#include "hardening/fix/compose/project.h"

#include "formats/compose/load.h"
#include "formats/encoding.h"
#include "hardening/edit/user_file.h"
#include "hardening/fix/patients.h"
#include "hardening/paths.h"
#include "scanner/files/config_jail.h"

#include <string.h>
#include <unistd.h>

static const char NEW_OVERRIDE[] = "# Compose lays this hardening over the file beside it.\n"
                                   "services:\n";

static int read_edited(struct reading *reading, const char *path, struct span *text,
                       struct error *error)
{
    struct arena *arena = reading->arena;
    const struct edits *edits = reading->context;
    struct user_file file;
    const struct edit *edited = NULL;
    FOR_EACH (edit, *edits)
        if (edit->kind != EDIT_SECRET &&
            text_equal(path_resolved(arena, edit->path), path_resolved(arena, path)))
            edited = edit;
    if ((edited ? splices_apply(arena, edited->before, edited->splices, &file.text, error)
                : user_file_read(arena, path, MAX_CONFIG_SIZE, &file, error)) < 0)
        return -1;
    *text = encoding_to_utf8(arena, file.text);
    return 0;
}

int project_resolve(struct arena *arena, const struct patient *patient, struct edits edits,
                    struct reading *reading, struct composition *composition, struct error *error)
{
    *reading =
        (struct reading){.arena = arena,
                         .path = patient->path,
                         .directory = path_resolved(arena, path_dirname(arena, patient->path)),
                         .read_file = read_edited,
                         .context = arena_copy(arena, &edits, sizeof edits)};
    for (char **variable = environ; *variable; variable++)
        APPEND(arena, reading->environment, *variable);
    if (read_edited(reading, patient->path, &reading->text, error) < 0)
        return -1;
    return compose_resolve(reading, composition, error);
}

static struct sheet *add_sheet(struct compose_project *project, const char *path, struct span text,
                               struct error *error)
{
    struct sheet *sheet = arena_alloc(project->arena, sizeof *sheet);
    *sheet = (struct sheet){.path = path, .resolved = path_resolved(project->arena, path)};
    if (memchr(text.data, '\0', text.size)) {
        error_set(error, "%s is not in UTF-8; save it so", path);
        return NULL;
    }
    if (yaml_file_parse(project->arena, text, &sheet->yaml, error) < 0)
        return NULL;
    APPEND(project->arena, project->sheets, sheet);
    return sheet;
}

static const struct sheet *open_sheet(struct compose_project *project, const char *path,
                                      struct error *error)
{
    const char *resolved = path_resolved(project->arena, path);
    FOR_EACH (sheet, project->sheets)
        if (text_equal((*sheet)->resolved, resolved))
            return *sheet;
    struct user_file file;
    if (user_file_read(project->arena, path, MAX_CONFIG_SIZE, &file, error) < 0)
        return NULL;
    return add_sheet(project, path, file.text, error);
}

static const struct sheet *open_override(struct compose_project *project, struct error *error)
{
    struct strings files = project->composition.files;
    if (files.count > 1)
        return open_sheet(project, files.items[files.count - 1], error);
    if (!project->composition.finds_override) {
        error_set(error,
                  "Compose would not pick up an override for this file; leave out --override");
        return NULL;
    }
    const char *path = project->patient->path;
    const char *ending = strrchr(path, '.');
    struct sheet *sheet = add_sheet(
        project,
        arena_printf(project->arena, "%.*s.override%s", (int)(ending - path), path, ending),
        span_of(NEW_OVERRIDE), error);
    if (sheet)
        sheet->is_new = true;
    return sheet;
}

static struct layer layer_in(struct arena *arena, const struct sheet *sheet, size_t index,
                             const char *name)
{
    const struct yaml_path *document = yaml_path_item(arena, NULL, index);
    const struct yaml *services =
        yaml_member(&sheet->yaml.documents->children.items[index], "services");
    return (struct layer){sheet, document,
                          yaml_path_key(arena, yaml_path_key(arena, document, "services"), name),
                          yaml_member(services, name)};
}

static void add_layers(struct arena *arena, struct compose_subject *subject,
                       const struct sheet *sheet)
{
    FOR_EACH (layer, subject->layers)
        if (layer->sheet == sheet)
            return;
    for (size_t i = 0; i < sheet->yaml.documents->children.count; i++) {
        struct layer layer = layer_in(arena, sheet, i, subject->name);
        if (layer.written)
            APPEND(arena, subject->layers, layer);
        subject->inherits |= yaml_member(layer.written, "extends") != NULL;
    }
}

/* The audited file and those above it. The files beneath it are another audit's. */
static int place_in_files(struct compose_project *project, struct compose_subject *subject,
                          struct error *error)
{
    const struct sheet *own = project->sheets.items[0];
    const struct sheet *home = open_sheet(project, subject->workload->path, error);
    if (!home)
        return -1;
    add_layers(project->arena, subject, home);
    bool reached = false;
    FOR_EACH (path, project->composition.files) {
        const struct sheet *sheet = open_sheet(project, *path, error);
        if (!sheet)
            return -1;
        reached |= sheet == own;
        if (reached)
            add_layers(project->arena, subject, sheet);
    }
    subject->inherits |= !text_equal(subject->node->origin->path, subject->workload->path);
    if (subject->layers.count == 0)
        subject->obstacle = "Compose no longer runs a version 1 file; put it under 'services:'";
    return 0;
}

static void place_in_override(struct arena *arena, struct compose_subject *subject,
                              const struct sheet *override)
{
    size_t documents = override->yaml.documents->children.count;
    add_layers(arena, subject, override);
    subject->inherits = true;
    if (documents == 0)
        subject->obstacle = "the override file is empty; remove it, or write 'services:' into it";
    else if (subject->layers.count == 0)
        APPEND(arena, subject->layers, layer_in(arena, override, documents - 1, subject->name));
}

static void identify_image(struct compose_project *project, struct compose_subject *subject)
{
    const struct setting *dockerfile = workload_find(subject->workload, SETTING_DOCKERFILE, NULL);
    struct span text;
    struct error ignored;
    /* A survey is of the last stage. */
    if (dockerfile && dockerfile->value && !dockerfile->name &&
        (read_edited(&project->reading, dockerfile->value, &text, &ignored) < 0 ||
         survey_read(project->arena, text, &subject->build, &ignored) < 0))
        subject->build = (struct dockerfile_survey){0};
    subject->stock = stock_find(project->arena, dockerfile ? subject->build.base
                                                           : node_text_at(subject->node, "image"));
    if (subject->build.is_windows)
        subject->obstacle = "it is a Windows container";
    if (service_is_fragment(subject->node))
        subject->obstacle = "it adds to a file that is not in sight; fix that one";
}

int project_open(struct arena *arena, const struct patient *patient,
                 struct compose_project *project, struct error *error)
{
    *project = (struct compose_project){.arena = arena, .patient = patient};
    if (project_resolve(arena, patient, (struct edits){0}, &project->reading, &project->composition,
                        error) < 0 ||
        !add_sheet(project, patient->path, patient->text, error))
        return -1;
    const struct sheet *override =
        patient->options->override ? open_override(project, error) : NULL;
    if (patient->options->override && !override)
        return -1;
    const struct node *services = node_at(project->composition.tree, "services");
    FOR_EACH (workload, project->reading.workloads) {
        struct compose_subject subject = {workload->name, node_child(services, workload->name),
                                          .workload = workload};
        if (override)
            place_in_override(arena, &subject, override);
        else if (place_in_files(project, &subject, error) < 0)
            return -1;
        identify_image(project, &subject);
        APPEND(arena, project->subjects, subject);
    }
    project_find_relatives(project);
    return 0;
}
