/* The folders in which configs and credential files are looked for. */
#include "scanner/secrets/findings.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

enum { MAX_FOLDERS = 2000, MAX_NAMES_TRIED = 20000, MAX_MATCHES = 500, FIRST_REGULAR_UID = 1000 };

static const char system_folders[] =
    "/bin /boot /dev /etc /lib /lib32 /lib64 /libx32 /proc /run /sbin /sys /usr /var";

enum { DEEPEST_CONFIG = 4 }; /* .vscode-server/data/User/mcp.json */
static const char samples[] =
    "/usr/share/* */.cache/* */examples/* */test/* */tests/* */fixtures/* */testdata/* "
    "*/vendor/* */pkg/mod/* */.cargo/* */.nvm/* */.pyenv/* */marketplaces/*";

static void miss_both(struct findings *findings, const struct error *error)
{
    if (!findings->scan->image)
        findings_miss(findings, "secret-files", error);
    findings_miss(findings, "mcp-configs", error);
}

static void give_up(struct findings *findings, const char *path)
{
    struct error error;
    error_set(&error, "Too many files and folders to search, as in %s", path);
    miss_both(findings, &error);
}

/* No names for what is not a folder. */
static struct folder open_folder(struct findings *findings, const char *path)
{
    struct scan *scan = findings->scan;
    CLEANUP(arena_free) struct arena scratch = {0};
    CLEANUP(root_path_close) struct root_path found = ROOT_PATH_INIT;
    struct folder folder = {0};
    struct error error;
    if (!text_starts_with(path, "/"))
        return folder;
    if (root_resolve(&scratch, scan->root, path, &found, &error) < 0) {
        if (error.code != ELOOP) /* a loop of links is no folder to anyone */
            miss_both(findings, &error);
        return folder;
    }
    if (!S_ISDIR(found.stat.st_mode) || text_matches(found.path, "/proc /proc/* /sys /sys/*"))
        return folder;
    FOR_EACH (known_folder, findings->folders)
        if (text_equal(known_folder->path, found.path))
            return *known_folder;

    folder.path = arena_strdup(scan->arena, found.path);
    if (findings->folders.count >= MAX_FOLDERS)
        give_up(findings, folder.path);
    else if (root_list(scan->arena, scan->root, folder.path, &folder.names, &error) < 0)
        miss_both(findings, &error);
    else
        APPEND(scan->arena, findings->folders, folder);
    return folder;
}

void add_folder(struct findings *findings, const char *path)
{
    open_folder(findings, path);
}

static struct strings starting_points(const struct findings *findings)
{
    struct scan *scan = findings->scan;
    struct strings paths = {0};
    FOR_EACH (process, scan->processes) {
        if (!process->member)
            continue;
        const struct identity *identity = &process->identity;
        const struct user *user = accounts_find_user(
            findings->accounts, id_to_inside(identity->uid_map, identity->uid.effective));
        strings_add_once(scan->arena, &paths, process->directory);
        strings_add_once(scan->arena, &paths, process_variable(process, "HOME"));
        strings_add_once(scan->arena, &paths, user ? user->home : NULL);
    }
    FOR_EACH (user, findings->accounts->users)
        if (user->uid >= FIRST_REGULAR_UID && paths.count < MAX_FOLDERS)
            strings_add_once(scan->arena, &paths, user->home);
    FOR_EACH (mount, findings->mounts)
        if (mount->kind == MOUNT_BIND || mount->kind == MOUNT_VOLUME)
            strings_add_once(scan->arena, &paths, mount->part_of);
    strings_add_once(scan->arena, &paths, "/usr/src");
    return paths;
}

/* Adds the folders right below `path`, and returns them. */
static struct strings add_subfolders(struct findings *findings, const char *path, size_t *budget)
{
    struct arena *arena = findings->scan->arena;
    struct folder folder = open_folder(findings, path);
    struct strings added = {0};
    FOR_EACH (name, folder.names) {
        const char *below = path_join(arena, folder.path, *name);
        if (**name == '.' || text_equal(*name, "node_modules") ||
            (text_equal(folder.path, "/") && text_matches(below, system_folders)))
            continue;
        if (*budget == 0) {
            give_up(findings, folder.path);
            break;
        }
        --*budget;
        if (open_folder(findings, below).path)
            APPEND(arena, added, below);
    }
    return added;
}

/* A repository with several packages has an env file in each. */
static void add_packages(struct findings *findings, const char *path, size_t *budget)
{
    struct folder folder = open_folder(findings, path);
    FOR_EACH (name, folder.names)
        if (text_matches(*name, "apps packages services servers projects repos"))
            add_subfolders(findings, path_join(findings->scan->arena, folder.path, *name), budget);
}

/* An image's every file has been seen, so a config is found wherever it is. */
static void add_folders_of_kept_files(struct findings *findings, const struct tree *tree)
{
    FOR_EACH (file, tree->layers->files) {
        const char *path = (*file)->path;
        if (!S_ISREG((*file)->mode) || text_matches(path, samples) || !tree_shows(tree, *file))
            continue;
        for (int depth = 0; depth < DEEPEST_CONFIG && !text_equal(path, "/"); depth++)
            add_folder(findings, path = path_dirname(findings->scan->arena, path));
    }
}

void find_folders(struct findings *findings)
{
    struct arena *arena = findings->scan->arena;
    struct strings paths = starting_points(findings);
    /* These first, so that no crowd of other folders can push them out. */
    FOR_EACH (path, paths)
        add_folder(findings, *path);

    size_t budget = MAX_NAMES_TRIED;
    struct strings tops = add_subfolders(findings, "/", &budget);
    strings_add_each_once(arena, &paths, tops);
    FOR_EACH (path, paths)
        if (!text_equal(*path, "/"))
            add_subfolders(findings, *path, &budget);
    FOR_EACH (path, paths)
        add_packages(findings, *path, &budget);
    if (findings->scan->root.tree)
        add_folders_of_kept_files(findings, findings->scan->root.tree);
}

struct match {
    struct findings *findings;
    const char *source;
    struct strings paths;
};

// NOLINTNEXTLINE(misc-no-recursion): as deep as one of our own patterns
static void match_below(struct match *match, struct folder folder, const char *pattern)
{
    struct scan *scan = match->findings->scan;
    const char *rest = strchr(pattern, '/');
    char first[128] = {0};
    memcpy(first, pattern, strnlen(pattern, rest ? (size_t)(rest - pattern) : sizeof first - 1));
    FOR_EACH (name, folder.names) {
        if (fnmatch(first, *name, 0) != 0)
            continue;
        struct folder below = {.path = path_join(scan->arena, folder.path, *name)};
        struct error error;
        if (match->paths.count >= MAX_MATCHES) {
            give_up(match->findings, folder.path);
            return;
        }
        if (!rest)
            APPEND(scan->arena, match->paths, below.path);
        else if (root_list(scan->arena, scan->root, below.path, &below.names, &error) < 0)
            findings_miss(match->findings, match->source, &error);
        else
            match_below(match, below, rest + 1);
    }
}

struct strings folder_match(struct findings *findings, struct folder folder, const char *patterns,
                            const char *source)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct match match = {findings, source, {0}};
    struct strings list = text_split(&scratch, span_of(patterns), " ");
    FOR_EACH (pattern, list)
        match_below(&match, folder, *pattern);
    return match.paths;
}
