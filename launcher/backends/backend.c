#include "launcher/backends/backend.h"

#include "launcher/limits.h"

#include <sys/stat.h>

static const struct gap process_limit = {
    "process-limit",
    "`limits.processes` does nothing, since the kernel does not hold this user to it; run the "
    "server as another user than root",
    .warns = true};

bool gaps_contain(struct gaps gaps, const char *name)
{
    FOR_EACH (gap, gaps)
        if (text_equal(gap->name, name))
            return true;
    return false;
}

/* Both back ends protect a name, and the file's other names cannot be found short of a search. */
static void find_hard_links(struct arena *arena, struct strings paths, struct gaps *gaps)
{
    FOR_EACH (path, paths) {
        struct stat file;
        if (stat(*path, &file) < 0 || S_ISDIR(file.st_mode) || file.st_nlink < 2)
            continue;
        const char *what =
            arena_printf(arena, "%s has a hard link, which may lie in a granted folder", *path);
        APPEND(arena, *gaps, (struct gap){"hard-links", what, .refuses = true});
    }
}

static int check_gaps(struct arena *arena, struct gaps gaps, struct strings accepted,
                      struct error *error)
{
    struct strings names = {0};
    struct strings effects = {0};
    FOR_EACH (gap, gaps) {
        if (!gap->refuses || strings_contain(accepted, gap->name))
            continue;
        strings_add_once(arena, &names, gap->name);
        APPEND(arena, effects, gap->what);
    }
    if (names.count == 0)
        return 0;
    return error_set(error, "%s; to run all the same, put `accept: [%s]` in the server's policy",
                     text_join(arena, effects, ", and "), text_join(arena, names, ", "));
}

const struct backend *backend_choose(struct arena *arena, const struct backend *const *candidates,
                                     const struct sandbox *sandbox, struct gaps *gaps,
                                     struct error *error)
{
    bool any = !sandbox->backend || text_equal(sandbox->backend, "auto");
    bool unbound = sandbox->limits.processes > 0 && !limits_bind_processes(arena);
    struct strings reasons = {0};
    for (; *candidates; candidates++) {
        const struct backend *backend = *candidates;
        if (!any && !text_equal(sandbox->backend, backend->name))
            continue;
        *gaps = (struct gaps){0};
        find_hard_links(arena, sandbox->hidden, gaps);
        if (unbound)
            APPEND(arena, *gaps, process_limit);
        if (backend->probe(arena, sandbox, gaps, error) == 0 &&
            check_gaps(arena, *gaps, sandbox->accepted, error) == 0)
            return backend;
        APPEND(arena, reasons, arena_printf(arena, "%s: %s", backend->name, error->message));
    }
    if (reasons.count == 0)
        error_set(error, "there is no back end named '%.64s'", sandbox->backend);
    else
        error_set(error, "no sandbox works here. %s", text_join(arena, reasons, ". "));
    return NULL;
}
