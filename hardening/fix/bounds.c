/* Where --fix may write. */
#include "hardening/edit/state.h"
#include "hardening/fix/patients.h"
#include "hardening/paths.h"

#include <string.h>
#include <sys/stat.h>

static struct strings writable_folders(struct arena *arena, const struct fix_job *job)
{
    struct strings folders = {0};
    const char *here = path_resolved(arena, ".");
    if (!text_equal(here, "/"))
        APPEND(arena, folders, here);
    FOR_EACH (name, job->named) {
        struct stat status;
        const char *path = path_resolved(arena, *name);
        if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
            APPEND(arena, folders, path);
        } else {
            APPEND(arena, folders, path_dirname(arena, path));
            APPEND(arena, folders, path_resolved(arena, path_dirname(arena, *name)));
        }
    }
    return folders;
}

int edits_check_bounds(const struct fix_job *job, struct edits edits, struct error *error)
{
    if (edits.count == 0)
        return 0;
    CLEANUP(arena_free) struct arena arena = {0};
    struct strings folders = writable_folders(&arena, job);
    const char *state = state_folder(&arena, error);
    FOR_EACH (edit, edits) {
        const char *path = path_resolved(&arena, edit->path);
        if (edit->kind == EDIT_COPY && !text_equal(edit->source, job->request.options.launcher))
            return error_set(error, "%s would be a copy of something other than harden-run", path);
        if (edit->kind == EDIT_SECRET && state && path_beneath(path, path_resolved(&arena, state)))
            continue;
        if (!paths_cover(folders, path) || strstr(path, "/.git/"))
            return error_set(error, "%s is outside of what was named; name that file too", path);
    }
    return 0;
}
