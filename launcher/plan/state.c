#include "launcher/plan/state.h"

#include <ctype.h>
#include <errno.h>
#include <sha2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static const char OVERRIDE[] = "HARDEN_STATE_DIR";

static void add_place(struct arena *arena, struct strings *places, const char *parent,
                      const char *name)
{
    if (text_starts_with(parent, "/"))
        strings_add_once(arena, places, path_normalise(arena, path_join(arena, parent, name)));
}

struct strings state_places(struct arena *arena)
{
    const char *shared_name = arena_printf(arena, "harden-%u", geteuid());
    struct strings places = {0};
    add_place(arena, &places, getenv(OVERRIDE), ".");
    add_place(arena, &places, getenv("XDG_STATE_HOME"), "harden");
    add_place(arena, &places, getenv("HOME"), ".local/state/harden");
    add_place(arena, &places, getenv("TMPDIR"), shared_name);
    add_place(arena, &places, "/tmp", shared_name);
    return places;
}

struct strings state_places_of_fixes(struct arena *arena)
{
    struct strings places = {0};
    add_place(arena, &places, getenv("XDG_STATE_HOME"), "mcpaudit");
    add_place(arena, &places, getenv("HOME"), ".local/state/mcpaudit");
    return places;
}

static int make_folders(struct arena *arena, const char *path)
{
    if (mkdir(path, S_IRWXU) == 0 || errno == EEXIST)
        return 0;
    if (errno != ENOENT || make_folders(arena, path_dirname(arena, path)) < 0)
        return -1;
    return mkdir(path, S_IRWXU) == 0 || errno == EEXIST ? 0 : -1;
}

/* In a shared /tmp another user may have been there first, with a folder or a link. And where
 * others can write to the parent, only its sticky bit keeps them from swapping the folder later. */
static const char *claim(struct arena *arena, const char *path, struct error *error)
{
    struct stat folder;
    struct stat parent;
    if (make_folders(arena, path) < 0 || lstat(path, &folder) < 0 ||
        stat(path_dirname(arena, path), &parent) < 0 || access(path, W_OK) < 0) {
        error_errno(error, "cannot write to %s", path);
        return NULL;
    }
    if (!S_ISDIR(folder.st_mode) || folder.st_uid != geteuid() ||
        (folder.st_mode & (S_IRWXG | S_IRWXO)) ||
        (parent.st_mode & (S_IWOTH | S_ISVTX)) == S_IWOTH) {
        error_set(error, "%s must be this user's folder, of mode 700, that no other can replace",
                  path);
        return NULL;
    }
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real)
        error_errno(error, "cannot resolve %s", path);
    return arena_strdup(arena, real);
}

static bool forbids_programs(const char *path)
{
    struct statvfs mount;
    return statvfs(path, &mount) == 0 && (mount.f_flag & ST_NOEXEC);
}

const char *state_folder(struct arena *arena, struct error *error)
{
    struct strings places = state_places(arena);
    const char *chosen = getenv(OVERRIDE);
    if (chosen && *chosen == '/')
        return claim(arena, path_normalise(arena, chosen), error);
    if (chosen && *chosen) {
        error_set(error, "%s must be an absolute path", OVERRIDE);
        return NULL;
    }
    /* npx and uvx run what they fetch, so a noexec mount is the last resort. */
    const char *last_resort = NULL;
    FOR_EACH (place, places) {
        const char *folder = claim(arena, *place, error);
        if (folder && !forbids_programs(folder))
            return folder;
        last_resort = last_resort ? last_resort : folder;
    }
    if (!last_resort)
        error_wrap(error, "no place for the server's home; name one in %s", OVERRIDE);
    return last_resort;
}

static const char *label_of(struct arena *arena, const char *name, struct strings identity)
{
    SHA2_CTX hash;
    char digest[SHA256_DIGEST_STRING_LENGTH];
    SHA256Init(&hash);
    APPEND(arena, identity, name);
    FOR_EACH (part, identity)
        SHA256Update(&hash, (const uint8_t *)*part, strlen(*part) + 1);
    SHA256End(&hash, digest);

    char *label = arena_printf(arena, "%.24s-%.20s", name, digest);
    for (char *letter = label; *letter; letter++)
        if (!isalnum((unsigned char)*letter))
            *letter = '-';
    return label;
}

const char *state_home(struct arena *arena, const char *state, const char *name,
                       struct strings identity, struct error *error)
{
    const char *label = label_of(arena, name, identity);
    return claim(arena, arena_printf(arena, "%s/homes/%s", state, label), error);
}

const char *state_memo(struct arena *arena, const char *state, const char *name,
                       struct strings identity)
{
    const char *folder = path_join(arena, state, "registries");
    mkdir(folder, S_IRWXU);
    return path_join(arena, folder, label_of(arena, name, identity));
}

const char *state_temporary(struct arena *arena, const char *state, struct error *error)
{
    char *path = arena_printf(arena, "%s/tmp/XXXXXX", state);
    if (make_folders(arena, path_dirname(arena, path)) == 0 && mkdtemp(path))
        return path;
    error_errno(error, "cannot make a temporary folder in %s", state);
    return NULL;
}
