#include "launcher/plan/shims.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_VERSIONS = 1000 };

static const struct manager {
    const char *mark; /* in its shims */
    const char *variable, *local_file;
} managers[] = {
    {"PYENV_ROOT=", "PYENV_VERSION", ".python-version"},
    {"NODENV_ROOT=", "NODENV_VERSION", ".node-version"},
};

static const char *read_small(struct arena *arena, const char *path)
{
    struct span text;
    struct error absent;
    return file_read(arena, AT_FDCWD, path, 4 * KIB, &text, &absent) < 0 ? NULL : text.data;
}

static struct strings chosen_versions(struct draft *draft, const struct manager *manager,
                                      const char *root)
{
    struct arena *arena = draft->arena;
    const char *text = getenv(manager->variable);
    for (const char *folder = draft->sandbox->directory; !text || !*text;
         folder = path_dirname(arena, folder)) {
        text = read_small(arena, path_join(arena, folder, manager->local_file));
        if (text)
            APPEND(arena, draft->consulted, path_join(arena, folder, manager->local_file));
        if (text_equal(folder, "/"))
            break;
    }
    text = text ? text : read_small(arena, path_join(arena, root, "version"));
    return text_split(arena, span_of(text ? text : ""), ": \t\r\n");
}

/* "3.12" stands for the latest 3.12.N. Only what is listed in `folder` can be chosen. */
static const char *installed_version(struct arena *arena, const char *folder, const char *wanted)
{
    struct strings names;
    struct error absent;
    if (file_list(arena, AT_FDCWD, folder, MAX_VERSIONS, &names, &absent) < 0)
        return NULL;
    if (strings_contain(names, wanted))
        return wanted;
    const char *latest = NULL;
    FOR_EACH (name, names)
        if (text_starts_with(*name, arena_printf(arena, "%s.", wanted)) &&
            !text_matches(*name + strlen(wanted), "*[!0-9.]*") &&
            (!latest || strverscmp(*name, latest) > 0))
            latest = *name;
    return latest;
}

/* The chosen versions' folders, and then PATH without the shims. */
static struct strings folders_to_search(struct draft *draft, const struct manager *manager,
                                        const char *shims)
{
    struct arena *arena = draft->arena;
    const char *root = path_dirname(arena, shims);
    const char *all = path_join(arena, root, "versions");
    struct strings folders = {0};
    struct strings versions = chosen_versions(draft, manager, root);
    FOR_EACH (version, versions) {
        const char *name = installed_version(arena, all, *version);
        if (name)
            APPEND(arena, folders, arena_printf(arena, "%s/%s/bin", all, name));
    }
    struct strings path = text_split(arena, span_of(getenv("PATH")), ":");
    FOR_EACH (folder, path)
        if (**folder == '/' && !text_equal(path_normalise(arena, *folder), shims))
            APPEND(arena, folders, *folder);
    return folders;
}

const char *shim_target(struct draft *draft, const char *path)
{
    struct arena *arena = draft->arena;
    const char *shims = path_dirname(arena, path);
    const char *text = text_ends_with(shims, "/shims") ? read_small(arena, path) : NULL;
    FOR_EACH_IN_TABLE (manager, managers) {
        if (!text || !strstr(text, manager->mark))
            continue;
        APPEND(arena, draft->consulted, path_dirname(arena, shims));
        struct strings folders = folders_to_search(draft, manager, shims);
        FOR_EACH (folder, folders) {
            if (file_exists_in(arena, *folder, path_basename(path))) {
                strings_add_once(arena, &draft->shims, shims);
                if (path_beneath(*folder, path_dirname(arena, shims)))
                    strings_add_once(arena, &draft->ahead_in_path, *folder);
                return path_join(arena, *folder, path_basename(path));
            }
        }
        errno = ENOENT;
        error_errno(draft->error, "cannot run %s in the version that is chosen here", path);
        return NULL;
    }
    return path;
}
