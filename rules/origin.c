#include "rules/origin.h"

#include <stdlib.h>
#include <unistd.h>

/* $PWD may lead to the same directory through a link. */
static const char *beneath_working_directory(const struct origin *origin, const char *path)
{
    const char *rest = path_beneath(path, origin->directory);
    AUTO_FREE char *as_typed = rest ? NULL : get_current_dir_name();
    return rest ? rest : path_beneath(path, as_typed);
}

const char *origin_path(struct arena *arena, const struct origin *origin, const char *path)
{
    if (!path)
        return NULL;
    const char *absolute =
        *path == '/' || !origin->directory ? path : path_join(arena, origin->directory, path);
    const char *rest = beneath_working_directory(origin, path_normalise(arena, absolute));
    if (!rest)
        return path_normalise(arena, path);
    return *rest ? rest : ".";
}

struct origin origin_make(struct arena *arena, const char *kind, const char *name, const char *path)
{
    AUTO_FREE char *directory = getcwd(NULL, 0);
    struct origin origin = {
        .kind = kind,
        .name = name,
        .directory = directory ? text_escape(arena, span_of(directory)) : NULL,
    };
    origin.path = origin_path(arena, &origin, path);
    origin.running = text_matches(origin.kind, "container pid self");
    origin.in_user_files = path && !origin.running && !text_equal(origin.kind, "image");
    if (text_equal(origin.name, path))
        origin.name = origin.path;
    if (!origin.name)
        origin.name = "";
    return origin;
}

struct origin origin_of(struct arena *arena, const struct snapshot *snapshot)
{
    struct origin origin =
        origin_make(arena, snapshot_value(snapshot, arena, "SELECT kind FROM target"),
                    snapshot_value(snapshot, arena, "SELECT name FROM target"),
                    snapshot_value(snapshot, arena, "SELECT path FROM target"));
    if (text_equal(origin.kind, "pid"))
        origin.command = snapshot_value(snapshot, arena, "SELECT command FROM target");
    uint64_t line = 0;
    if (text_to_number(snapshot_value(snapshot, arena, "SELECT line FROM target"), 10, &line))
        origin.line = (int64_t)line;
    return origin;
}

struct place origin_place(struct arena *arena, const struct origin *origin,
                          const struct result *result)
{
    if (!result->path)
        return (struct place){origin->path, origin->line};
    return (struct place){origin->in_user_files ? origin_path(arena, origin, result->path)
                                                : result->path,
                          result->line};
}
