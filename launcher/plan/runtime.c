#include "launcher/plan/runtime.h"

#include "base/file.h"
#include "formats/policy_protected.h"
#include "launcher/command.h"
#include "launcher/plan/shims.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void want(struct draft *draft, enum grant_kind kind, const char *folder, const char *name)
{
    draft_want(draft,
               (struct wanted){path_join(draft->arena, folder, name), "the runtime", .kind = kind});
}

/* A package brings its own links, so one is followed only to the like of its name. What belongs to
 * an installation must also stay in it. */
static bool leads_astray(struct arena *arena, const char *folder, const char *name)
{
    struct trail trail = trail_follow(arena, folder, name);
    if (!trail.exists || trail.links.count == 0)
        return false;
    if (text_matches(name, "node_modules *.*"))
        return !text_equal(path_basename(trail.real), name);
    return !text_equal(trail.real, path_join(arena, folder, "lib"));
}

/* `folder` is free of links. */
static void want_each(struct draft *draft, const char *folder, const char *names)
{
    struct strings list = text_split(draft->arena, span_of(names), " ");
    FOR_EACH (name, list) {
        if (leads_astray(draft->arena, folder, *name))
            draft_note(draft, "%s is not granted: it is a link; grant what it leads to if needed",
                       path_join(draft->arena, folder, *name));
        else
            want(draft, GRANT_RUNTIME, folder, *name);
    }
}

const char *runtime_locate(struct draft *draft, const char *name)
{
    const char *found = command_find(draft->arena, name, draft->error);
    if (!found)
        return NULL;
    return shim_target(draft, draft_absolute(draft, draft->sandbox->directory, found));
}

const char *runtime_beside(struct draft *draft, const char *name)
{
    struct arena *arena = draft->arena;
    if (!draft->starts_runtime)
        return NULL;
    const char *path = path_join(arena, path_dirname(arena, draft->sandbox->program), name);
    APPEND(arena, draft->consulted, path);
    return runtime_locate(draft, path);
}

static struct strings shebang_of(struct arena *arena, const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char start[SHEBANG_SIZE + 1] = {0};
    if (fd < 0 || read(fd, start, SHEBANG_SIZE) < 0 || !text_starts_with(start, "#!"))
        return (struct strings){0};
    /* pip and uv write this where the interpreter's path is too long or has a space. */
    static const char RELAY[] = "#!/bin/sh\n'''exec' ";
    if (text_starts_with(start, RELAY)) {
        const char *word = start + strlen(RELAY);
        const char *ends = *word == '/' ? " " : arena_copy(arena, word++, 1);
        const char *python = arena_copy(arena, word, strcspn(word, ends));
        if (text_matches(path_basename(python), "python* pypy*"))
            return text_split(arena, span_of(python), "");
    }
    return text_split(arena, (struct span){start + 2, strcspn(start + 2, "\n")}, " \t\r");
}

/* The line is the package's own, so it must not get a file granted by merely mentioning it. */
const char *runtime_interpreter(struct draft *draft, const char *path)
{
    struct strings words = shebang_of(draft->arena, path);
    if (words.count > 0 && !text_matches(words.items[0], "/usr/bin/env /bin/env"))
        return runtime_locate(draft, words.items[0]);
    for (size_t i = 1; i < words.count; i++)
        if (!text_matches(words.items[i], "-* *=*"))
            return strchr(words.items[i], '/') ? NULL : runtime_locate(draft, words.items[i]);
    return NULL;
}

/* The prefix, if `program` is in one. */
static const char *grant_installation(struct draft *draft, const char *program)
{
    struct arena *arena = draft->arena;
    const char *folder = path_dirname(arena, program);
    const char *name = path_basename(program);
    if (!text_ends_with(folder, "/bin") || text_matches(folder, "/bin /usr/bin /usr/local/bin"))
        return NULL;
    const char *prefix = path_dirname(arena, folder);
    FOR_EACH_IN_TABLE (kind, policy_installations) {
        if (text_matches(name, kind->programs) &&
            file_exists_in(arena, prefix, text_replace(arena, kind->mark, "NAME", name))) {
            want_each(draft, prefix, kind->parts);
            return prefix;
        }
    }
    return NULL;
}

/* A virtual environment may have a copy of Python, and no link that leads to its library. */
static void grant_base_python(struct draft *draft, const char *prefix)
{
    struct arena *arena = draft->arena;
    struct span text;
    struct error absent;
    const char *settings = path_join(arena, prefix, "pyvenv.cfg");
    APPEND(arena, draft->consulted, settings);
    if (file_read(arena, AT_FDCWD, settings, 64 * KIB, &text, &absent) < 0)
        return;
    struct strings lines = text_split(arena, text, "\r\n");
    FOR_EACH (line, lines) {
        if (!text_starts_with(*line, "home = /"))
            continue;
        const char *python = path_join(arena, strchr(*line, '/'), "python3");
        grant_installation(draft, trail_follow(arena, "/", python).real);
    }
}

/* Each link on the way may be in an installation of its own, as a virtual environment's is. */
static bool grant_installations(struct draft *draft, struct trail trail)
{
    const char *prefix = NULL;
    APPEND(draft->arena, trail.links, trail.real);
    FOR_EACH (step, trail.links) {
        prefix = grant_installation(draft, *step);
        if (prefix && text_matches(path_basename(*step), "python* pypy*"))
            grant_base_python(draft, prefix);
    }
    return prefix != NULL;
}

void runtime_grant_modules(struct draft *draft, const char *folder)
{
    bool has_manifest = false;
    for (; !text_equal(folder, "/"); folder = path_dirname(draft->arena, folder)) {
        want_each(draft, folder, "node_modules");
        if (!has_manifest)
            want_each(draft, folder, "package.json deno.json deno.jsonc deno.lock tsconfig.json");
        has_manifest = has_manifest || file_exists_in(draft->arena, folder, "package.json");
    }
    want(draft, GRANT_RUNTIME, "/", "node_modules");
}

static bool holds_user_content(const struct draft *draft, const char *folder)
{
    FOR_EACH (project, draft->projects)
        if (path_beneath(*project, folder))
            return true;
    return text_equal(folder, "/") || text_matches(folder, "/tmp /var/tmp") ||
           path_beneath(draft->user_home, folder) || path_beneath(draft->state, folder);
}

static const char *find_package(struct arena *arena, const char *folder)
{
    struct strings marks = text_split(arena, span_of(POLICY_PACKAGE_MARKS), " ");
    for (; !text_equal(folder, "/"); folder = path_dirname(arena, folder))
        FOR_EACH (mark, marks)
            if (file_exists_in(arena, folder, *mark))
                return folder;
    return NULL;
}

/* Of a package that is the user's project too, only what was built of it is granted. */
static void grant_package(struct draft *draft, const char *script, const char *folder)
{
    struct arena *arena = draft->arena;
    const char *package = strstr(script, "/node_modules/") ? NULL : find_package(arena, folder);
    if (package && holds_user_content(draft, package)) {
        const char *rest = path_beneath(script, package);
        const char *first = arena_copy(arena, rest, strcspn(rest, "/"));
        package = text_matches(rest, "dist/* build/*") ? path_join(arena, package, first) : NULL;
    }
    if (package && !holds_user_content(draft, package))
        want(draft, GRANT_PACKAGE, package, "");
    if (!text_ends_with(script, ".py"))
        runtime_grant_modules(draft, folder);
}

void runtime_grant_script(struct draft *draft, const char *path)
{
    struct stat file;
    struct trail trail = trail_follow(draft->arena, "/", path);
    const char *real = trail.real;
    if (stat(real, &file) < 0) {
        APPEND(draft->arena, draft->consulted, path);
        return;
    }
    if (S_ISREG(file.st_mode)) {
        want(draft, GRANT_PROGRAM, path, "");
        grant_package(draft, real, path_dirname(draft->arena, real));
    } else if (file_exists_in(draft->arena, real, "package.json")) {
        FOR_EACH (link, trail.links)
            APPEND(draft->arena, draft->links, *link);
        grant_package(draft, real, real);
    }
}

void runtime_grant_program(struct draft *draft, const char *path)
{
    for (int depth = 0; path && depth <= MAX_INTERPRETERS; depth++) {
        struct trail trail = trail_follow(draft->arena, "/", path);
        const char *interpreter = runtime_interpreter(draft, path);
        bool installed =
            grant_installations(draft, trail) ||
            text_matches(trail.real, "/usr/bin/* /usr/lib/* /usr/share/* */.local/bin/*");
        want(draft, GRANT_PROGRAM, path, "");
        if (interpreter && !installed)
            runtime_grant_script(draft, path);
        path = interpreter;
    }
}
