/* Which version of a package is installed: in the project, for all users, or in a runner's cache.
 * The first kind of place that has it counts, and in that the copy that was installed last. */
#include "hardening/fix/mcp/config.h"

#include "formats/jsonc.h"
#include "hardening/edit/user_file.h"

#include <ctype.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#define VERSION_LETTERS "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.+-"

/* A folder that a variable names, or else one in the home; and a pattern beneath it. */
struct store {
    const char *variable, *in_home, *beneath;
};

static const struct store npm_stores[] = {
    {"npm_config_prefix", ".npm-global", "lib/node_modules"},
    {"npm_config_cache", ".npm", "_npx/*/node_modules"},
    {"XDG_STATE_HOME", ".local/state", "harden/homes/*/.npm/_npx/*/node_modules"},
    {"BUN_INSTALL", ".bun", "install/global/node_modules"},
};

#define SITE "/lib/python*/site-packages"
static const struct store python_stores[] = {
    {"UV_TOOL_DIR", NULL, "*" SITE},
    {"XDG_DATA_HOME", ".local/share", "uv/tools/*" SITE},
    {"XDG_DATA_HOME", ".local/share", "pipx/venvs/*" SITE},
    {"UV_CACHE_DIR", NULL, "archive-v*/*" SITE},
    {"XDG_CACHE_HOME", ".cache", "uv/archive-v*/*" SITE},
    {"XDG_CACHE_HOME", ".cache", "pipx/*" SITE},
    {"XDG_STATE_HOME", ".local/state", "harden/homes/*/.cache/uv/archive-v*/*" SITE},
};

static const char *as_pattern(struct arena *arena, const char *path)
{
    static const char *const signs[] = {"\\", "*", "?", "["};
    FOR_EACH_IN_TABLE (sign, signs)
        path = text_replace(arena, path, *sign, arena_printf(arena, "\\%s", *sign));
    return path;
}

static const char *latest_match(struct arena *arena, const char *folder, const char *pattern)
{
    glob_t matches;
    if (!folder || glob(path_join(arena, as_pattern(arena, folder), pattern), 0, NULL, &matches))
        return NULL;
    const char *latest = NULL;
    time_t when = 0;
    struct stat status;
    for (size_t i = 0; i < matches.gl_pathc; i++)
        if (stat(matches.gl_pathv[i], &status) == 0 && (!latest || status.st_mtime >= when)) {
            latest = arena_strdup(arena, matches.gl_pathv[i]);
            when = status.st_mtime;
        }
    globfree(&matches);
    return latest;
}

static const char *find_in_store(struct arena *arena, const struct store *store, const char *rest)
{
    const char *folder = getenv(store->variable);
    const char *home = getenv("HOME");
    if (!text_starts_with(folder, "/"))
        folder = home && store->in_home ? path_join(arena, home, store->in_home) : NULL;
    return latest_match(arena, folder, path_join(arena, store->beneath, rest));
}

static const char *find_in_project(const struct config_file *file, const char *pattern)
{
    const char *found = NULL;
    for (const char *above = file->path; !found && !text_equal(above, "/");) {
        above = path_dirname(file->arena, above);
        found = latest_match(file->arena, above, pattern);
    }
    return found;
}

/* It goes into a command line, and comes from a file that anyone may have written. */
static const char *checked(const char *version, const char *shape)
{
    return text_matches(version, shape) && !version[strspn(version, VERSION_LETTERS)] ? version
                                                                                      : NULL;
}

/* As in "RUN npm install -g NAME@1.2.3". */
static const char *version_in_recipe(const struct config_file *file, const char *name,
                                     const char *sign)
{
    const char *lead = arena_printf(file->arena, "%s%s", name, sign);
    const char *version = NULL;
    struct strings lines = text_split(file->arena, file->destiny.recipe, "\r\n");
    FOR_EACH (line, lines) {
        struct strings words = text_split(file->arena, span_of(*line), " \t\"',;&\\");
        FOR_EACH (word, words)
            if (*words.items[0] != '#' && text_starts_with(*word, lead))
                version = *word + strlen(lead);
    }
    return version;
}

static const char *find_npm_on_machine(struct arena *arena, const char *manifest)
{
    const char *found = NULL;
    struct strings path = text_split(arena, span_of(getenv("PATH")), ":");
    FOR_EACH (folder, path)
        if (!found && **folder == '/')
            found = latest_match(arena, *folder, path_join(arena, "../lib/node_modules", manifest));
    FOR_EACH_IN_TABLE (store, npm_stores)
        if (!found)
            found = find_in_store(arena, store, manifest);
    return found;
}

const char *installed_npm_version(const struct config_file *file, const char *name)
{
    static const char shape[] = "[0-9]*.[0-9]*.[0-9]*";
    struct arena *arena = file->arena;
    const char *named = file->destiny.carrier ? version_in_recipe(file, name, "@") : NULL;
    if (named)
        return checked(named, shape);
    const char *manifest = path_join(arena, name, "package.json");
    const char *found = find_in_project(file, path_join(arena, "node_modules", manifest));
    if (!found && !file->destiny.carrier)
        found = find_npm_on_machine(arena, manifest);
    struct user_file package;
    struct error unreadable;
    if (!found || user_file_read(arena, found, MIB, &package, &unreadable) < 0)
        return NULL;
    const struct jsonc *version =
        jsonc_member(jsonc_parse(arena, package.text, &unreadable), "version");
    return version ? checked(version->text, shape) : NULL;
}

const char *installed_python_version(const struct config_file *file, const char *name)
{
    struct arena *arena = file->arena;
    if (file->destiny.carrier)
        return checked(version_in_recipe(file, name, "=="), "[0-9]*");
    /* A wheel's folder has the name with "_" for each "-" and ".", in any letter case. */
    const char *pattern = "";
    for (const char *at = name; *at; at++)
        pattern = strchr("-._", *at)
                      ? arena_printf(arena, "%s[._]", pattern)
                      : arena_printf(arena, "%s[%c%c]", pattern, tolower(*at), toupper(*at));
    pattern = arena_printf(arena, "%s-*.dist-info", pattern);
    const char *found = NULL;
    FOR_EACH_IN_TABLE (store, python_stores)
        if (!found)
            found = find_in_store(arena, store, pattern);
    if (!found)
        return NULL;
    const char *version = path_basename(found) + strlen(name) + 1;
    return checked(arena_copy(arena, version, strlen(version) - strlen(".dist-info")), "[0-9]*");
}
