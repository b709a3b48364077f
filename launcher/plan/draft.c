#include "launcher/plan/draft.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

struct trail trail_follow(struct arena *arena, const char *folder, const char *path)
{
    struct trail trail = {.real = *path == '/' ? "/" : folder, .exists = true};
    for (const char *rest = path; *(rest += strspn(rest, "/"));) {
        const char *name = arena_copy(arena, rest, strcspn(rest, "/"));
        rest += strlen(name);
        if (text_equal(name, "."))
            continue;
        const char *next = text_equal(name, "..") ? path_dirname(arena, trail.real)
                                                  : path_join(arena, trail.real, name);
        const char *target = trail.exists ? file_read_link(arena, AT_FDCWD, next) : NULL;
        if (!target || trail.links.count == MAX_LINKS) {
            trail.exists = trail.exists && !target && errno == EINVAL;
            trail.real = next;
            continue;
        }
        APPEND(arena, trail.links, next);
        trail.real = *target == '/' ? "/" : trail.real;
        rest = arena_printf(arena, "%s/%s", target, rest);
    }
    return trail;
}

/* Where ".." leads depends on the links before it, so it stays. */
const char *draft_absolute(const struct draft *draft, const char *folder, const char *path)
{
    const char *whole = *path == '/' ? path : path_join(draft->arena, folder, path);
    return strstr(whole, "/..") ? whole : path_normalise(draft->arena, whole);
}

const char *draft_expand(const struct draft *draft, const char *folder, const char *path)
{
    if (*path != '~' && *path != '$')
        return draft_absolute(draft, folder, path);
    char *first = arena_copy(draft->arena, path, strcspn(path, "/"));
    const char *rest = path + strlen(first);
    const char *value = NULL;
    if (*first == '$')
        value = getenv(strsep(&(char *){first + strspn(first, "${")}, "}"));
    else if (!first[1])
        value = text_starts_with(getenv("HOME"), "/") ? getenv("HOME") : draft->user_home;
    if (!value || !*value)
        return NULL;
    return draft_absolute(draft, draft->sandbox->directory, path_join(draft->arena, value, rest));
}

bool draft_want(struct draft *draft, struct wanted wanted)
{
    FOR_EACH (earlier, draft->wanted)
        if (text_equal(earlier->path, wanted.path) && earlier->kind == wanted.kind &&
            earlier->writable == wanted.writable)
            return true;
    wanted.trail = trail_follow(draft->arena, "/", wanted.path);
    if (wanted.trail.exists)
        APPEND(draft->arena, draft->wanted, wanted);
    return wanted.trail.exists;
}

void draft_set(struct draft *draft, const char *name, const char *value)
{
    if (!value)
        return;
    const char *setting = arena_printf(draft->arena, "%s=%s", name, value);
    FOR_EACH (earlier, draft->sandbox->environment) {
        if (strncmp(*earlier, setting, strlen(name) + 1) == 0) {
            *earlier = setting;
            return;
        }
    }
    APPEND(draft->arena, draft->sandbox->environment, setting);
}

void draft_note(struct draft *draft, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *note = arena_vprintf(draft->arena, format, arguments);
    va_end(arguments);
    strings_add_once(draft->arena, &draft->plan->notes,
                     arena_printf(draft->arena, "%s: %s", draft->sandbox->name, note));
}

int draft_gap(struct draft *draft, const char *name, const char *what)
{
    APPEND(draft->arena, draft->plan->gaps, (struct gap){name, what, .refuses = true});
    if (strings_contain(draft->sandbox->accepted, name))
        return 0;
    return error_set(draft->error,
                     "%s; to run all the same, put `accept: [%s]` in the server's policy", what,
                     name);
}
