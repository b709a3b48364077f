#include "launcher/backends/bwrap_layout.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* bubblewrap reads the whole mount table anew for each mount. */
enum { MAX_MOUNTS = 512, MAX_LINKS = 40 };

/* What the sandbox asks for. For one path, a later kind wins. */
struct wish {
    const char *path;
    enum { WISH_READ, WISH_WRITE, WISH_FROZEN, WISH_HIDDEN } kind;
};

struct wishes {
    struct wish *items;
    size_t count;
};

/* The deepest mount at or above `path`, or NULL. */
static struct mount *holder_of(const struct layout *layout, const char *path)
{
    struct mount *holder = NULL;
    FOR_EACH (mount, layout->mounts)
        if (path_beneath(path, mount->path) && (!holder || path_beneath(mount->path, holder->path)))
            holder = mount;
    return holder;
}

bool layout_shows(const struct layout *layout, const char *path)
{
    const struct mount *holder = holder_of(layout, path);
    return holder && holder->kind != MOUNT_EMPTY && holder->kind != MOUNT_BLANK;
}

static bool is_held_as(const struct layout *layout, const char *path, enum mount_kind kind)
{
    const struct mount *holder = holder_of(layout, path);
    return holder && holder->kind == kind;
}

static void set_mount(struct arena *arena, struct layout *layout, const char *path,
                      enum mount_kind kind)
{
    struct mount *holder = holder_of(layout, path);
    if (holder && text_equal(holder->path, path))
        holder->kind = kind;
    else
        APPEND(arena, layout->mounts, (struct mount){path, kind});
}

/* Like realpath(3), but notes what must be there inside for `path` to lead to the same file. */
static const char *resolve(struct arena *arena, const char *path, struct layout *layout,
                           struct error *error)
{
    const char *real = "/";
    int links = 0;
    for (const char *rest = path; *(rest += strspn(rest, "/"));) {
        const char *name = arena_copy(arena, rest, strcspn(rest, "/"));
        rest += strlen(name);
        if (text_equal(name, ".."))
            APPEND(arena, layout->waypoints, (struct waypoint){real, NULL});
        const char *next = path_normalise(arena, path_join(arena, real, name));
        const char *target = file_read_link(arena, AT_FDCWD, next);
        if (!target && errno == EINVAL) {
            real = next;
            continue;
        }
        if (!target || ++links > MAX_LINKS) {
            errno = target ? ELOOP : errno;
            error_errno(error, "cannot grant %s", path);
            return NULL;
        }
        APPEND(arena, layout->waypoints, (struct waypoint){next, target});
        real = *target == '/' ? "/" : real;
        rest = arena_printf(arena, "%s/%s", target, rest);
    }
    return real;
}

static void add_grant(struct arena *arena, struct layout *layout, const struct wish *wish)
{
    if (!layout_shows(layout, wish->path) ||
        (wish->kind == WISH_WRITE && is_held_as(layout, wish->path, MOUNT_READ)))
        set_mount(arena, layout, wish->path, wish->kind == WISH_WRITE ? MOUNT_WRITE : MOUNT_READ);
}

/* A cover moves along when a folder above it is renamed, and leaves its path free. A mount point
 * cannot be renamed, so each such folder becomes one. */
static void pin_parents(struct arena *arena, struct layout *layout, const char *path)
{
    for (const char *folder = path_dirname(arena, path);
         is_held_as(layout, folder, MOUNT_WRITE) && !text_equal(folder, "/");
         folder = path_dirname(arena, folder))
        set_mount(arena, layout, folder, MOUNT_WRITE);
}

/* Nothing can be mounted on a link, nor where no file is, and a stand-in would be left in the
 * user's folder. So the folder turns read-only, and its entries writable one by one. */
static int fix_entries(struct arena *arena, struct layout *layout, const char *folder,
                       struct error *error)
{
    struct strings names;
    if (file_list(arena, AT_FDCWD, folder, MAX_MOUNTS, &names, error) < 0)
        return -1;
    FOR_EACH (name, names) {
        const char *entry = path_join(arena, folder, *name);
        struct stat file;
        if (lstat(entry, &file) == 0 && !S_ISLNK(file.st_mode) &&
            is_held_as(layout, entry, MOUNT_WRITE))
            set_mount(arena, layout, entry, MOUNT_WRITE);
    }
    pin_parents(arena, layout, folder);
    set_mount(arena, layout, folder, MOUNT_READ);
    return 0;
}

static bool is_real_folder(const char *path)
{
    struct stat file;
    return lstat(path, &file) == 0 && S_ISDIR(file.st_mode);
}

/* Nothing replaces the system's own folders, and a user has only 128 watchers. */
static void watch(struct arena *arena, struct layout *layout, const char *path)
{
    static const char STANDING[] = "/ /usr/etc /usr/src /usr/local /usr/local/etc /usr/local/src";
    for (; layout_shows(layout, path_dirname(arena, path)) && !text_matches(path, STANDING);
         path = path_dirname(arena, path))
        strings_add_once(arena, &layout->watched, path);
}

static int keep_absent(struct arena *arena, struct layout *layout, const char *path,
                       struct error *error)
{
    const char *first_missing = path;
    while (!is_real_folder(path_dirname(arena, first_missing)))
        first_missing = path_dirname(arena, first_missing);
    watch(arena, layout, first_missing);

    const char *folder = path_dirname(arena, first_missing);
    if (!is_held_as(layout, folder, MOUNT_WRITE))
        return 0;
    APPEND(arena, layout->fixed_folders, (struct fixed_folder){folder, path});
    if (fix_entries(arena, layout, folder, error) < 0)
        return error_wrap(error, "cannot keep %s from being created; create it yourself", path);
    return 0;
}

static int add_cover(struct arena *arena, struct layout *layout, const struct wish *wish,
                     struct error *error)
{
    const char *path = wish->path;
    if (!layout_shows(layout, path))
        return 0;
    struct stat file;
    if (lstat(path, &file) < 0 || S_ISLNK(file.st_mode))
        return keep_absent(arena, layout, path, error);

    enum mount_kind hiding = S_ISDIR(file.st_mode) ? MOUNT_EMPTY : MOUNT_BLANK;
    watch(arena, layout, path);
    pin_parents(arena, layout, path);
    set_mount(arena, layout, path, wish->kind == WISH_HIDDEN ? hiding : MOUNT_FROZEN);
    return 0;
}

static int compare_wishes(const void *left, const void *right)
{
    const struct wish *a = left, *b = right;
    int order = strcmp(a->path, b->path);
    return order != 0 ? order : (int)a->kind - (int)b->kind;
}

static int compare_mounts(const void *left, const void *right)
{
    const struct mount *a = left, *b = right;
    return strcmp(a->path, b->path);
}

/* Sorted, so that each comes after those above it. */
static int list_wishes(struct arena *arena, const struct sandbox *sandbox, struct layout *layout,
                       struct wishes *wishes, struct error *error)
{
    FOR_EACH (grant, sandbox->grants) {
        const char *real = resolve(arena, grant->path, layout, error);
        if (!real)
            return -1;
        if (text_matches(real, KERNEL_FILES))
            return error_set(error, "cannot grant %s, which leads to %s", grant->path, real);
        bool writable = grant->writable && !paths_cover(sandbox->frozen, real);
        APPEND(arena, *wishes, (struct wish){real, writable ? WISH_WRITE : WISH_READ});
    }
    FOR_EACH (path, sandbox->frozen)
        APPEND(arena, *wishes, (struct wish){*path, WISH_FROZEN});
    FOR_EACH (path, sandbox->hidden)
        APPEND(arena, *wishes, (struct wish){*path, WISH_HIDDEN});
    if (wishes->count > 0)
        qsort(wishes->items, wishes->count, sizeof *wishes->items, compare_wishes);
    return 0;
}

int layout_make(struct arena *arena, const struct sandbox *sandbox, struct layout *layout,
                struct error *error)
{
    *layout = (struct layout){0};
    struct wishes wishes = {0};
    if (list_wishes(arena, sandbox, layout, &wishes, error) < 0)
        return -1;
    FOR_EACH (wish, wishes) {
        if (wish->kind == WISH_READ || wish->kind == WISH_WRITE)
            add_grant(arena, layout, wish);
        else if (add_cover(arena, layout, wish, error) < 0)
            return -1;
        if (layout->mounts.count > MAX_MOUNTS)
            return error_set(error, "the sandbox takes over %d mounts by %s; grant fewer paths",
                             MAX_MOUNTS, wish->path);
    }
    if (layout->mounts.count > 0)
        qsort(layout->mounts.items, layout->mounts.count, sizeof(struct mount), compare_mounts);
    return 0;
}
