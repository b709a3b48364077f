#include "launcher/broker/places.h"

#include "base/file.h"
#include "formats/policy_protected.h"
#include "launcher/backends/landlock.h"
#include "launcher/broker/request.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PINNED = 256 };

static const char PROTECTED_NAMES[] =
    POLICY_HIDDEN_FILES " " POLICY_HIDDEN_SECRETS " " POLICY_HIDDEN_CONFIGS " " POLICY_FROZEN;

/* On FAT and NTFS, such as MCP~1.JSO can stand for any long name. */
static const char SHORT_NAMES[] = "*~[1-9] *~[1-9].? *~[1-9].?? *~[1-9].???";

/* The letters that a case-folding file system takes for ASCII. None grows by it. */
static const struct {
    const char *letter, *folded;
} foldings[] = {
    {"\u00df", "ss"},  {"\u0131", "i"},   {"\u017f", "s"},  {"\u1e9e", "ss"},
    {"\u212a", "k"},   {"\ufb00", "ff"},  {"\ufb01", "fi"}, {"\ufb02", "fl"},
    {"\ufb03", "ffi"}, {"\ufb04", "ffl"}, {"\ufb05", "st"}, {"\ufb06", "st"},
};

/* Names that any file system takes for the same come out equal, and some others too: this drops
 * all other letters, of which some are ignored, and the dots and spaces that FAT drops. */
static const char *fold(struct arena *arena, const char *name)
{
    char *folded = arena_alloc(arena, strlen(name) + 1);
    char *end = folded;
    for (; *name; name++) {
        if (isascii(*name)) {
            *end++ = (char)tolower(*name);
            continue;
        }
        FOR_EACH_IN_TABLE (row, foldings)
            if (text_starts_with(name, row->letter))
                end = stpcpy(end, row->folded);
    }
    while (end > folded && strchr(". ", end[-1]))
        end--;
    *end = '\0';
    return folded;
}

static struct strings parts_of(struct arena *arena, const char *path)
{
    return text_split(arena, span_of(path), "/");
}

/* Such as an editor's .env~ or .harden.yaml.swp, which has the same content or is about to. */
static bool is_named_after(const char *name, const char *original)
{
    const char *found = *original ? strstr(name, original) : NULL;
    return found && found <= name + strspn(name, ".#") && strchr(".~#", found[strlen(original)]) &&
           !text_matches(name, POLICY_UNSEARCHED);
}

/* Whether they may name the protected `path`, a copy of it, or what is above or beneath it. */
static bool overlap(struct arena *arena, struct strings parts, const char *path)
{
    struct strings others = parts_of(arena, path);
    for (size_t i = 0; i < parts.count && i < others.count; i++) {
        const char *name = fold(arena, parts.items[i]);
        const char *other = fold(arena, others.items[i]);
        if (!text_equal(name, other) && !(i + 1 == others.count && is_named_after(name, other)))
            return false;
    }
    return true;
}

static bool has_protected_name(struct arena *arena, const char *name)
{
    const char *folded = fold(arena, name);
    return text_matches(folded, SHORT_NAMES) ||
           (text_matches(folded, PROTECTED_NAMES) && !text_matches(name, POLICY_UNSEARCHED));
}

static bool is_closed_file(const struct territory *territory, const struct stat *file)
{
    FOR_EACH (closed, territory->closed_files)
        if (file_is_same(closed, file))
            return true;
    if (S_ISDIR(file->st_mode) || file->st_nlink < 2)
        return false;
    struct stat now;
    FOR_EACH (grant, territory->grants)
        FOR_EACH (path, grant->closed)
            if (fstatat(grant->fd, *path, &now, 0) == 0 && file_is_same(&now, file))
                return true;
    return false;
}

/* It crosses no mount: in a /proc, the supervisor could open its own memory. */
static bool walk(const struct territory *territory, int top, struct strings parts,
                 struct place *place)
{
    place->entry = fcntl(top, F_DUPFD_CLOEXEC, 0);
    FOR_EACH (name, parts) {
        close_fd(&place->folder);
        place->folder = take_fd(&place->entry);
        place->name = *name;
        place->entry = open_resolving(place->folder, *name, O_NOFOLLOW,
                                      RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV);
        if (place->entry < 0) {
            place->file = (struct stat){0};
            return errno == ENOENT && name == &parts.items[parts.count - 1];
        }
        if (fstat(place->entry, &place->file) < 0 || is_closed_file(territory, &place->file))
            return false;
    }
    return parts.count > 0;
}

static bool is_open(struct arena *arena, const struct split_grant *grant, struct strings parts)
{
    FOR_EACH (name, parts)
        if (text_matches(*name, ". ..") || has_protected_name(arena, *name))
            return false;
    FOR_EACH (closed, grant->closed)
        if (overlap(arena, parts, *closed))
            return false;
    return true;
}

/* Shells and editors run many of these, and no list has them all. */
static bool is_dot_file_of(struct arena *arena, const char *home, const char *path)
{
    struct strings above = parts_of(arena, home);
    struct strings parts = parts_of(arena, path);
    for (size_t i = 0; i < above.count && i < parts.count; i++)
        if (!text_equal(fold(arena, above.items[i]), fold(arena, parts.items[i])))
            return false;
    return parts.count > above.count && *fold(arena, parts.items[above.count]) == '.';
}

bool place_find(struct arena *arena, const struct territory *territory, const char *path,
                struct place *place)
{
    FOR_EACH (grant, territory->grants) {
        const char *below = path ? path_beneath(path, grant->path) : NULL;
        if (!below)
            continue;
        struct strings parts = parts_of(arena, below);
        if (!is_open(arena, grant, parts) || (path_beneath(territory->user_home, grant->path) &&
                                              is_dot_file_of(arena, territory->user_home, path)))
            continue;
        place->path = path;
        return walk(territory, grant->fd, parts, place);
    }
    return false;
}

void place_close(struct place *place)
{
    close_fd(&place->folder);
    close_fd(&place->entry);
}

/* An open file keeps its inode's number from going to a new one, which would then be refused. */
static void close_off(struct arena *arena, struct territory *territory, struct split_grant *grant,
                      struct strings paths)
{
    FOR_EACH (path, paths) {
        const char *below = path_beneath(*path, grant->path);
        struct stat file;
        if (below)
            APPEND(arena, grant->closed, below);
        if (!below || lstat(*path, &file) < 0)
            continue;
        APPEND(arena, territory->closed_files, file);
        if (territory->closed_files.count <= MAX_PINNED)
            open(*path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    }
}

struct territory territory_of(struct arena *arena, const struct sandbox *sandbox)
{
    struct territory territory = {.user_home = sandbox->user_home};
    FOR_EACH (grant, sandbox->grants) {
        AUTO_FREE char *real = realpath(grant->path, NULL);
        if (!real)
            continue;
        const char *top = arena_strdup(arena, real);
        if (!grant->writable || landlock_reach(sandbox, top, REACH_WRITE, top) != REACH_WRITE ||
            !landlock_obstacle(sandbox, top, REACH_WRITE))
            continue;
        struct split_grant split = {
            .path = top, .fd = open_resolving(AT_FDCWD, top, O_DIRECTORY, RESOLVE_NO_SYMLINKS)};
        close_off(arena, &territory, &split, sandbox->hidden);
        close_off(arena, &territory, &split, sandbox->frozen);
        APPEND(arena, territory.grants, split);
    }
    return territory;
}
