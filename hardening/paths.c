#include "hardening/paths.h"

#include "base/file.h"

#include <stdlib.h>

const char *path_existing_part(struct arena *arena, const char *path)
{
    for (; !text_equal(path, "/"); path = path_dirname(arena, path)) {
        AUTO_FREE char *real = realpath(path, NULL);
        if (real)
            return arena_strdup(arena, real);
    }
    return "/";
}

const char *path_resolved(struct arena *arena, const char *path)
{
    for (const char *missing = "";; path = path_dirname(arena, path)) {
        AUTO_FREE char *real = realpath(path, NULL);
        if (real || text_matches(path, ". /"))
            return path_normalise(arena, path_join(arena, real ? real : path, missing));
        missing = arena_printf(arena, "%s/%s", path_basename(path), missing);
    }
}

const char *path_in_home(const char *path)
{
    const char *home = getenv("HOME");
    return text_matches(home, "/?*") ? path_beneath(path, home) : NULL;
}

const char *path_with_tilde(struct arena *arena, const char *path)
{
    const char *rest = path_in_home(path);
    return rest ? path_join(arena, "~", rest) : path;
}

const char *path_repository(struct arena *arena, const char *path)
{
    static const char *const marks[] = {".git", ".hg", ".jj", ".svn"};
    for (const char *above = path_existing_part(arena, path);; above = path_dirname(arena, above)) {
        FOR_EACH_IN_TABLE (mark, marks)
            if (file_exists_in(arena, above, *mark))
                return above;
        if (text_equal(above, "/"))
            return NULL;
    }
}
