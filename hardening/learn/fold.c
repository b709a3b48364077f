/* From the paths that a server wished for to a few lines that a person can read. */
#include "base/file.h"
#include "hardening/learn/wishes.h"

#include <string.h>
#include <sys/stat.h>

/* Programs look at each folder on the way to a file, and a grant of the file shows them all. */
static bool is_only_on_the_way(const struct sandbox_wishes *wishes, const struct path_wish *wish)
{
    FOR_EACH (other, wishes->paths)
        if (wish->kind == WISH_LOOK && other != wish && !other->is_noise &&
            path_beneath(other->path, wish->path))
            return true;
    return false;
}

static void warn(struct sandbox_wishes *wishes, const struct path_wish *wish, const char *reason)
{
    struct arena *arena = wishes->veto->mask.arena;
    if (wish->is_noise || (wish->kind == WISH_LOOK && file_is_folder(wish->path)))
        return;
    if (wish->new_entry)
        wishes_warn(wishes, "create", wish->new_entry,
                    arena_printf(arena,
                                 "that takes its whole folder, and %s. Create it yourself, or give "
                                 "it a folder of its own",
                                 reason));
    else
        wishes_warn(wishes, wish->kind == WISH_WRITE ? "write" : "read", wish->path, reason);
}

static struct strings admit(struct sandbox_wishes *wishes, bool write, bool with_noise)
{
    struct strings paths = {0};
    FOR_EACH (wish, wishes->paths) {
        if ((wish->kind == WISH_WRITE) != write || (wish->is_noise && !with_noise) ||
            is_only_on_the_way(wishes, wish))
            continue;
        const char *reason = veto_path(wishes->veto, wish->path, write);
        if (reason)
            warn(wishes, wish, reason);
        else
            strings_add_once(wishes->veto->mask.arena, &paths, wish->path);
    }
    return paths;
}

/* A folder of packages is read a file at a time, and each would take a round. */
static const char *package_folder(struct arena *arena, const char *path)
{
    static const char *const names[] = {"/node_modules/", "/site-packages/"};
    FOR_EACH_IN_TABLE (name, names) {
        const char *start = strstr(path, *name);
        if (start)
            return arena_copy(arena, path, (size_t)(start - path) + strlen(*name) - 1);
    }
    return NULL;
}

static const char *folder_of_siblings(struct arena *arena, struct strings paths, const char *path)
{
    const char *folder = path_dirname(arena, path);
    FOR_EACH (other, paths) {
        const char *name = path_beneath(*other, folder);
        if (*other != path && name && !strchr(name, '/') && !file_is_folder(*other) &&
            !file_is_folder(path))
            return folder;
    }
    return NULL;
}

static struct strings fold(const struct veto *veto, struct strings paths, bool write)
{
    struct arena *arena = veto->mask.arena;
    struct strings judged = {0};
    struct strings folded = {0};
    FOR_EACH (path, paths) {
        const char *folder = package_folder(arena, *path);
        folder = folder ? folder : folder_of_siblings(arena, paths, *path);
        if (folder && !strings_contain(judged, folder) && !veto_path(veto, folder, write))
            APPEND(arena, folded, folder);
        strings_add_once(arena, &judged, folder);
        APPEND(arena, folded, *path);
    }
    return folded;
}

/* Sorted, so that a folder comes before what is in it. */
static struct strings outermost(struct arena *arena, struct strings paths, struct strings granted)
{
    struct strings kept = {0};
    strings_sort(paths);
    FOR_EACH (path, paths)
        if (!paths_cover(kept, *path) && !paths_cover(granted, *path))
            APPEND(arena, kept, *path);
    return kept;
}

void wishes_grant_paths(struct sandbox_wishes *wishes, bool with_noise, struct allowance *allowance)
{
    const struct veto *veto = wishes->veto;
    struct arena *arena = veto->mask.arena;
    allowance->write =
        outermost(arena, fold(veto, admit(wishes, true, with_noise), true), (struct strings){0});
    struct strings read = outermost(arena, admit(wishes, false, with_noise), allowance->write);
    allowance->read = outermost(arena, fold(veto, read, false), allowance->write);
}
