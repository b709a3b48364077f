/* A file does not say who extends it or is laid over it, so the files nearby are asked. */
#include "formats/compose/files.h"
#include "formats/encoding.h"
#include "hardening/edit/user_file.h"
#include "hardening/fix/compose/project.h"
#include "hardening/fix/patients.h"
#include "hardening/paths.h"
#include "scanner/files/config_jail.h"

#include <dirent.h>
#include <string.h>

static void note_heir(struct compose_project *project, const char *path, const struct yaml *heir)
{
    struct arena *arena = project->arena;
    const struct yaml *extends = yaml_member(heir, "extends");
    const struct yaml *name = extends && extends->text ? extends : yaml_member(extends, "service");
    const struct yaml *file = yaml_member(extends, "file");
    if (!name || !name->text)
        return;
    /* What a variable names may be any file, or any service. */
    bool any_file = file && file->text && strchr(file->text, '$');
    const char *extended = path_resolved(
        arena,
        file && file->text ? compose_join(arena, path_dirname(arena, path), file->text) : path);
    FOR_EACH (subject, project->subjects) {
        if (!text_equal(subject->name, name->text) && !strchr(name->text, '$'))
            continue;
        FOR_EACH (layer, subject->layers)
            if (any_file || text_equal(layer->sheet->resolved, extended))
                subject->obstacle = arena_printf(
                    arena, "'%s' in %s extends it and would change too; use --override", heir->key,
                    path_basename(path));
    }
}

/* Compose refuses a service that has limits in both spellings, unless they agree. */
static void note_limits(struct compose_project *project, const struct yaml *service)
{
    if (yaml_member(service, "mem_limit") || yaml_member(service, "cpus") ||
        yaml_member(service, "pids_limit"))
        FOR_EACH (subject, project->subjects)
            subject->has_flat_limits |= text_equal(subject->name, service->key);
}

static void read_relative(struct compose_project *project, const char *path)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct user_file file;
    struct error ignored;
    if (user_file_read(&scratch, path, MAX_CONFIG_SIZE, &file, &ignored) < 0)
        return;
    struct span text = encoding_to_utf8(&scratch, file.text);
    bool may_matter =
        strstr(text.data, "extends") || strstr(text.data, "_limit") || strstr(text.data, "cpus");
    const struct yaml *documents = may_matter ? yaml_parse_all(&scratch, text, &ignored) : NULL;
    if (!documents)
        return;
    FOR_EACH (document, documents->children) {
        const struct yaml *services = yaml_member(document, "services");
        if (!services || services->kind != YAML_KIND_MAP)
            continue;
        FOR_EACH (service, services->children) {
            note_heir(project, path, service);
            note_limits(project, service);
        }
    }
}

static void list_folder(struct arena *arena, const char *folder, bool descend,
                        struct strings *paths)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *path = path_join(arena, folder, entry->d_name);
        if (text_matches(entry->d_name, "*.yaml *.yml"))
            strings_add_once(arena, paths, path);
        else if (descend && entry->d_type == DT_DIR && !text_matches(entry->d_name, ". .. .git"))
            list_folder(arena, path, false, paths);
    }
    closedir(listing);
}

void project_find_relatives(struct compose_project *project)
{
    struct arena *arena = project->arena;
    struct strings paths = {0};
    const char *here = path_resolved(arena, ".");
    const char *folder = project->reading.directory;
    list_folder(arena, folder, true, &paths);
    while (!text_equal(folder, here) && path_beneath(folder, here)) {
        folder = path_dirname(arena, folder);
        list_folder(arena, folder, false, &paths);
    }
    FOR_EACH (sheet, project->sheets)
        strings_add_once(arena, &paths, (*sheet)->resolved);
    strings_sort(paths);
    FOR_EACH (path, paths)
        read_relative(project, *path);
}
