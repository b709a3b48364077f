#include "scanner/sandbox/grants.h"

#include "formats/json_values.h"
#include "formats/policy_protected.h"
#include "formats/policy_secrets.h"
#include "scanner/mcp/review.h"
#include "scanner/sandbox/profiles.h"

#include <string.h>

enum { MAX_LOOKUPS = 50000 };

struct search {
    struct scan *scan;
    struct policies *policies;
    struct confinement *confinement;
    const char *directory; /* the server's, if it runs */
    const char *beside;    /* the policy's folder */
};

/* Without links, if it exists. */
static const char *look_up(const struct search *search, const char *path, struct stat *status)
{
    struct scan *scan = search->scan;
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    struct error ignored;
    if (search->policies->lookups++ >= MAX_LOOKUPS)
        search->confinement->doubt = "the sandboxes have too many grants to follow";
    else if (root_is_open(scan->root) &&
             root_resolve(scan->arena, scan->root, path, &file, &ignored) == 0)
        *status = file.stat;
    else
        return NULL;
    return search->confinement->doubt ? NULL : file.path;
}

/* Each path that `written` may stand for. None if that cannot be told. */
static struct strings expand(const struct search *search, const char *folder, const char *written)
{
    struct arena *arena = search->scan->arena;
    const char *first = text_before(arena, written, "/");
    const char *rest = written + strlen(first);
    struct strings paths = {0};
    if (text_matches(first, "~ $HOME ${HOME} ${env:HOME} ${userHome}") && !has_reference(rest))
        FOR_EACH (home, search->confinement->homes)
            APPEND(arena, paths, path_join(arena, *home, rest));
    else if (!has_reference(written) && (*written == '/' || folder))
        APPEND(arena, paths, *written == '/' ? written : path_join(arena, folder, written));
    FOR_EACH (path, paths) {
        const char *real = look_up(search, *path, &(struct stat){0});
        *path = real ? real : path_normalise(arena, *path);
    }
    return paths;
}

static void grant(const struct search *search, const char *folder, struct strings list,
                  struct path_grant like)
{
    struct arena *arena = search->scan->arena;
    FOR_EACH (written, list) {
        struct strings paths = expand(search, folder, *written);
        FOR_EACH (path, paths) {
            like.path = *path;
            APPEND(arena, search->confinement->grants, like);
        }
        /* The built-in profiles' variables name certificates, or a server's own settings. */
        if (paths.count == 0 && !like.built_in)
            APPEND(arena, search->confinement->grants, {.writable = like.writable});
    }
}

/* What --fix has moved out of a server's own entry was that server's to know. */
static void grant_stored_values(const struct search *search, struct strings settings)
{
    FOR_EACH (setting, settings) {
        const char *sign = strchr(*setting, '=');
        const char *file = sign ? sign + 1 : *setting;
        if (!text_matches(file, "*/mcpaudit/secrets/*") || strstr(file, "/../"))
            grant(search, NULL, (struct strings){&file, 1}, (struct path_grant){.by_value = true});
    }
}

static void protect(const struct search *search, const char *folder, struct strings list,
                    struct strings *protected)
{
    FOR_EACH (written, list) {
        struct strings paths = expand(search, folder, *written);
        if (paths.count == 1)
            APPEND(search->scan->arena, *protected, paths.items[0]);
    }
}

static void add_list(struct arena *arena, struct strings *all, const json_t *keys, const char *key)
{
    struct strings list = json_strings_at(arena, keys, key);
    FOR_EACH (item, list)
        APPEND(arena, *all, *item);
}

static void add_layer(const struct search *search, struct layer_in_use layer)
{
    struct arena *arena = search->scan->arena;
    struct confinement *confinement = search->confinement;
    const json_t *keys = layer.profile;
    const char *folder = layer.built_in ? search->directory : search->beside;
    struct path_grant like = {.certain = layer.certain,
                              .built_in = layer.built_in,
                              .of_system = layer.built_in,
                              .line = layer.built_in ? 0 : (size_t)json_integer_at(keys, "line")};
    grant(search, folder, json_strings_at(arena, keys, "read"), like);
    like.writable = true;
    like.of_system = false;
    grant(search, folder, json_strings_at(arena, keys, "write"), like);
    add_list(arena, &confinement->hosts, keys, "egress");
    add_list(arena, &confinement->calls, keys, "calls");
    if (!layer.certain)
        return;
    protect(search, folder, json_strings_at(arena, keys, "hide"), &confinement->hidden);
    add_list(arena, &confinement->variables, keys, "env");
    confinement->is_container |= text_equal(json_text_at(keys, "runs"), "image");
}

/* The folders that follow the server's package, which is the first operand after the program. */
static void grant_arguments(const struct search *search, const json_t *profile, bool certain)
{
    struct arena *arena = search->scan->arena;
    struct strings command = search->confinement->wrapped.command;
    struct strings packages = json_strings_at(arena, profile, "packages");
    size_t first = 1;
    FOR_EACH (package, packages)
        for (size_t i = command.count; i-- > 1;)
            if (strchr(*package, ':') && strstr(command.items[i], strchr(*package, ':') + 1))
                first = i + 1;
    for (size_t i = first; i < command.count; i++)
        if (*command.items[i] != '-')
            grant(search, search->directory, (struct strings){&command.items[i], 1},
                  (struct path_grant){.writable = true, .certain = certain});
}

/* A virtual environment, or a Node or Python of its own. */
static void grant_installation(const struct search *search, const char *program)
{
    struct arena *arena = search->scan->arena;
    const char *folder = path_dirname(arena, program);
    if (!text_matches(folder, "/*/bin"))
        return;
    const char *prefix = look_up(search, path_dirname(arena, folder), &(struct stat){0});
    FOR_EACH_IN_TABLE (kind, policy_installations) {
        const char *mark = text_replace(arena, kind->mark, "NAME", path_basename(program));
        if (!prefix || !text_matches(path_basename(program), kind->programs) ||
            !look_up(search, path_join(arena, prefix, mark), &(struct stat){0}))
            continue;
        struct strings parts = text_split(arena, span_of(kind->parts), " ");
        FOR_EACH (part, parts)
            APPEND(arena, search->confinement->grants,
                   {.path = path_join(arena, prefix, *part), .of_system = true});
    }
}

/* The program, and the script that is its first operand. */
static struct strings find_code(const struct search *search, const struct process *client)
{
    struct arena *arena = search->scan->arena;
    struct strings command = search->confinement->wrapped.command;
    struct strings files = {0};
    const char *directory = search->directory ? search->directory : client->directory;
    FOR_EACH (word, command) {
        bool on_path = word == command.items && !strchr(*word, '/');
        const char *written = on_path ? program_on_path(search->scan, client, *word) : *word;
        struct strings paths =
            written && *written != '-' ? expand(search, directory, written) : (struct strings){0};
        struct stat status = {0};
        if (word == command.items && written) {
            /* A virtual environment's Python is a link that leads out of it. */
            struct strings folders = expand(search, directory, path_dirname(arena, written));
            FOR_EACH (folder, folders)
                grant_installation(search, path_join(arena, *folder, path_basename(written)));
        }
        FOR_EACH (path, paths)
            if (look_up(search, *path, &status) && S_ISREG(status.st_mode))
                APPEND(arena, files, *path);
    }
    return files;
}

/* harden-run grants a script's package, unless a home or a project is in that. */
static const char *package_of(const struct search *search, const char *file)
{
    struct arena *arena = search->scan->arena;
    struct strings marks = text_split(arena, span_of(POLICY_PACKAGE_MARKS), " ");
    for (const char *folder = file; path_depth(folder = path_dirname(arena, folder)) > 0;) {
        if (grant_is_broad(arena, search->confinement, &(struct path_grant){.path = folder}))
            break;
        FOR_EACH (mark, marks)
            if (look_up(search, path_join(arena, folder, *mark), &(struct stat){0}))
                return folder;
    }
    return file;
}

void grants_find(struct scan *scan, struct policies *policies, const struct process *client,
                 struct confinement *confinement)
{
    struct arena *arena = scan->arena;
    struct wrapped_command *wrapped = &confinement->wrapped;
    const struct search search = {
        scan, policies, confinement, confinement->supervisor ? client->directory : NULL,
        text_starts_with(wrapped->policy, "/") ? path_dirname(arena, wrapped->policy) : NULL};
    FOR_EACH (name, wrapped->variables)
        APPEND(arena, confinement->variables, *name);
    FOR_EACH (host, wrapped->egress)
        APPEND(arena, confinement->hosts, *host);
    add_layer(&search, (struct layer_in_use){confinement->entry, .certain = true});
    grant(&search, search.directory, wrapped->read, (struct path_grant){.certain = true});
    grant(&search, search.directory, wrapped->write,
          (struct path_grant){.writable = true, .certain = true});
    grant_stored_values(&search, wrapped->stored);

    struct strings files = find_code(&search, client);
    struct layers_in_use layers = profiles_choose(arena, policies, confinement, files);
    FOR_EACH (layer, layers) {
        add_layer(&search, *layer);
        if (json_is_true(json_at(layer->profile, "arguments")))
            grant_arguments(&search, layer->profile, layer->certain);
    }
    FOR_EACH (file, files) {
        APPEND(arena, confinement->grants, {.path = package_of(&search, *file)});
        grant_installation(&search, *file);
    }

    struct strings own = {0};
    strings_add_once(arena, &own, wrapped->policy);
    strings_add_once(arena, &own, confinement->launcher);
    protect(&search, search.directory, own, &confinement->frozen);
    protect(&search, search.directory, wrapped->configs, &confinement->hidden);
    protect(&search, NULL, confinement->source_files, &confinement->hidden);
    protect(&search, NULL, (struct strings){&(const char *){SECRETS_FOLDER}, 1},
            &confinement->hidden);
}

bool grant_is_broad(struct arena *arena, const struct confinement *confinement,
                    const struct path_grant *grant)
{
    FOR_EACH (home, confinement->homes)
        if (path_beneath(*home, grant->path))
            return true;
    return breadth_of(plain_path(arena, grant->path)) != NULL;
}

const char *grant_shown(struct arena *arena, const struct path_grant *grant)
{
    return text_replace(arena, grant->path, SOME_HOME, "~");
}

/* What harden-run closes off beneath `top` without being told to. */
static bool is_closed_by_name(struct arena *arena, const struct confinement *confinement,
                              const char *top, const char *path, bool to_write)
{
    const char *folder = top;
    struct strings names = text_split(arena, span_of(path_beneath(path, top)), "/");
    FOR_EACH (name, names) {
        if (text_matches(*name, POLICY_UNSEARCHED))
            return false;
        bool is_file = name == &names.items[names.count - 1];
        bool in_home = confinement->homes.count == 1 && strings_contain(confinement->homes, folder);
        if (text_matches(*name, POLICY_HIDDEN_SECRETS " " POLICY_HIDDEN_CONFIGS) ||
            (is_file && text_matches(*name, POLICY_HIDDEN_FILES)) || (in_home && **name == '.') ||
            (to_write && text_matches(*name, POLICY_FROZEN)))
            return true;
        folder = path_join(arena, folder, *name);
    }
    return false;
}

/* A grant that is itself beneath a hidden folder stays. */
static bool is_hidden_from(const struct confinement *confinement, const struct path_grant *grant,
                           const char *path)
{
    FOR_EACH (hidden, confinement->hidden)
        if (text_equal(path, *hidden) ||
            (grant->path && path_beneath(path, *hidden) && path_beneath(*hidden, grant->path)))
            return true;
    return false;
}

/* harden-run searches once, at the start, and perhaps not to the end. */
static bool was_searched_for(const struct scan *scan, const struct confinement *confinement,
                             const char *path)
{
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    struct error ignored;
    if (strings_contain(confinement->accepted, "deep-secrets"))
        return false;
    return !confinement->supervisor ||
           root_resolve(scan->arena, scan->root, path, &file, &ignored) < 0 ||
           process_predates(confinement->supervisor, file.stat.st_ctim) == NO;
}

static enum tristate grant_allows(const struct scan *scan, const struct confinement *confinement,
                                  const struct path_grant *grant, const char *path, bool to_write)
{
    CLEANUP(arena_free) struct arena arena = {0};
    if (grant->by_value && grant->path)
        return !to_write && text_equal(path, grant->path) ? YES : NO;
    if ((to_write && !grant->writable) || is_hidden_from(confinement, grant, path))
        return NO;
    if (!grant->path)
        return UNKNOWN;
    if (!path_beneath(path, grant->path))
        return NO;
    if (grant->of_system)
        return paths_cover(text_split(&arena, span_of(POLICY_HIDDEN_IN_SYSTEM), " "), path)
                   ? NO
                   : UNKNOWN;
    if (is_closed_by_name(&arena, confinement, grant->path, path, to_write))
        return was_searched_for(scan, confinement, path) ? NO : UNKNOWN;
    return grant->certain ? YES : UNKNOWN;
}

/* There harden-run hides nothing by its name, unless a home or another grant has it too. */
static bool is_open_to_every_sandbox(const struct confinement *confinement, const char *path)
{
    bool granted = false;
    FOR_EACH (grant, confinement->grants) {
        if (grant->path && !path_beneath(path, grant->path))
            continue;
        if (!grant->of_system || is_hidden_from(confinement, grant, path))
            return false;
        granted |= grant->certain;
    }
    return granted && text_matches(path, POLICY_SYSTEM_CODE) &&
           !paths_cover(confinement->homes, path);
}

struct verdict grants_allow(const struct scan *scan, const struct confinement *confinement,
                            const char *path, bool to_write)
{
    static const char *const reasons[] = {[UNKNOWN] = "its sandbox may be granted the file",
                                          [NO] = "its sandbox keeps the file from it",
                                          [YES] = "its sandbox is granted the file"};
    if (confinement->doubt)
        return (struct verdict){UNKNOWN, confinement->doubt};
    if (to_write && (strings_contain(confinement->accepted, "truncate") ||
                     strings_contain(confinement->accepted, "new-configs")))
        return (struct verdict){UNKNOWN, "its policy accepts the gap truncate or new-configs"};
    if (strings_contain(confinement->accepted, "hard-links"))
        return (struct verdict){UNKNOWN, "its policy accepts the gap hard-links"};
    if (to_write && paths_cover(confinement->frozen, path))
        return (struct verdict){NO, reasons[NO]};
    if (!to_write && is_open_to_every_sandbox(confinement, path))
        return (struct verdict){YES, "every sandbox is granted /usr"};
    enum tristate allowed =
        !to_write && text_matches(path, "*/node_modules/* */site-packages/*") ? UNKNOWN : NO;
    FOR_EACH (grant, confinement->grants)
        allowed = either(allowed, grant_allows(scan, confinement, grant, path, to_write));
    return (struct verdict){allowed, reasons[allowed]};
}
