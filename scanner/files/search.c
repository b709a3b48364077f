#include "scanner/files/search.h"

#include "base/file.h"
#include "formats/gitignore.h"
#include "scanner/files/config_jail.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_DEPTH = 64, MAX_ENTRIES = 1000000, MAX_IGNORE_RULES = 10000 };

struct walk {
    struct arena *arena;
    struct folder_search *search;
    struct ignore_rules rules, own_rules; /* Git's, and the user's */
    size_t entries;
};

/* A path as the user would write it, and as the ignore rules know it. */
struct place {
    const char *shown, *absolute;
};

/* A file that cannot be read sets nothing aside, so more is audited and not less. */
static void read_ignore_files(struct walk *walk, const char *folder)
{
    static const char *const names[] = {".git/info/exclude", ".gitignore"};
    FOR_EACH_IN_TABLE (name, names) {
        struct span text;
        struct error ignored;
        if (walk->search->use_ignore_files &&
            config_file_read(walk->arena, path_join(walk->arena, folder, *name), &text, &ignored) ==
                0)
            ignore_rules_read(walk->arena, folder, text, &walk->rules);
    }
}

/* Those of the folders above, if one of them is the top of a repository. */
static void read_inherited_rules(struct walk *walk, const char *folder)
{
    struct strings above = {0};
    while (!file_exists_in(walk->arena, folder, ".git")) {
        if (text_equal(folder, "/"))
            return;
        folder = path_dirname(walk->arena, folder);
        APPEND(walk->arena, above, folder);
    }
    while (above.count > 0)
        read_ignore_files(walk, above.items[--above.count]);
}

static int search_in(struct walk *walk, struct place folder, int depth, struct error *error);

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH
static int visit(struct walk *walk, struct place folder, const char *name, int depth,
                 struct error *error)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct place entry = {text_equal(folder.shown, ".") ? name
                                                        : path_join(&scratch, folder.shown, name),
                          path_join(&scratch, folder.absolute, name)};
    struct stat status;
    if (++walk->entries > MAX_ENTRIES)
        return error_set(error, "it has more than the limit of %d files", MAX_ENTRIES);
    if (text_matches(name, ".git node_modules") || lstat(entry.shown, &status) < 0 ||
        is_ignored(walk->rules, entry.absolute, S_ISDIR(status.st_mode)) ||
        is_ignored(walk->own_rules, entry.absolute, S_ISDIR(status.st_mode)))
        return 0;
    if (S_ISDIR(status.st_mode))
        return search_in(walk, entry, depth + 1, error);
    if (stat(entry.shown, &status) == 0 && S_ISREG(status.st_mode))
        APPEND(walk->arena, walk->search->files, arena_strdup(walk->arena, entry.shown));
    return 0;
}

/* An OCI layout, or Podman's docker-dir, whose blobs are named by their digests. */
static bool is_image_layout(struct strings names)
{
    enum { DIGEST_LENGTH = 64 };
    if (strings_contain(names, "version") && strings_contain(names, "manifest.json"))
        FOR_EACH (name, names)
            if (strspn(*name, "0123456789abcdef") == DIGEST_LENGTH)
                return true;
    return strings_contain(names, "oci-layout") && strings_contain(names, "blobs");
}

// NOLINTNEXTLINE(misc-no-recursion)
static int search_in(struct walk *walk, struct place folder, int depth, struct error *error)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct strings names;
    if (depth > MAX_DEPTH)
        return error_set(error, "folders are nested deeper than the limit of %d", MAX_DEPTH);
    if (file_list(&scratch, AT_FDCWD, folder.shown, MAX_ENTRIES, &names, error) < 0)
        return error_wrap(error, "%s", folder.shown);
    if (is_image_layout(names)) {
        APPEND(walk->arena, walk->search->image_layouts, arena_strdup(walk->arena, folder.shown));
        return 0;
    }
    size_t inherited = walk->rules.count;
    read_ignore_files(walk, folder.absolute);
    if (walk->rules.count > MAX_IGNORE_RULES)
        return error_set(error, "%s: more than the limit of %d patterns to ignore", folder.shown,
                         MAX_IGNORE_RULES);
    FOR_EACH (name, names)
        if (visit(walk, folder, *name, depth, error) < 0)
            return -1;
    walk->rules.count = inherited;
    return 0;
}

int folder_search(struct arena *arena, const char *folder, struct folder_search *search,
                  struct error *error)
{
    char absolute[PATH_MAX];
    char here[PATH_MAX];
    if (!realpath(folder, absolute) || !realpath(".", here))
        return error_errno(error, "cannot be opened");
    struct walk walk = {arena, .search = search};
    ignore_rules_read(arena, here, span_of(text_join(arena, search->ignored, "\n")),
                      &walk.own_rules);
    read_inherited_rules(&walk, absolute);
    return search_in(&walk, (struct place){folder, absolute}, 0, error);
}
