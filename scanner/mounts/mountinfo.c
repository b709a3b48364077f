#include "scanner/mounts/mountinfo.h"

#include "base/file.h"
#include "formats/json_values.h"

#include <string.h>

#define MAX_FILE_SIZE (16 * MIB)
enum { MAX_MOUNTS = 20000 };

/* The kernel writes white space and backslashes as \ooo, and marks a root that was unlinked. */
static const char *decode_path(struct arena *arena, const char *text)
{
    char *path = arena_strdup(arena, text);
    char *end = path;
    while (*text) {
        if (text[0] == '\\' && strspn(text + 1, "01234567") >= 3) {
            *end++ = (char)((text[1] - '0') << 6 | (text[2] - '0') << 3 | (text[3] - '0'));
            text += 4;
        } else {
            *end++ = *text++;
        }
    }
    *end = '\0';
    if (text_ends_with(path, "//deleted"))
        path[strlen(path) - strlen("//deleted")] = '\0';
    return path;
}

static bool parse_line(struct arena *arena, const char *line, struct mount_entry *mount)
{
    struct strings words = text_split(arena, span_of(line), " ");
    size_t dash = 6;
    *mount = (struct mount_entry){0};
    for (; dash < words.count && !text_equal(words.items[dash], "-"); dash++)
        if (text_starts_with(words.items[dash], "shared:"))
            mount->peer_group = words.items[dash];
    if (dash + 2 >= words.count)
        return false;
    mount->id = words.items[0];
    mount->parent_id = words.items[1];
    mount->device = words.items[2];
    mount->root = decode_path(arena, words.items[3]);
    mount->mount_point = decode_path(arena, words.items[4]);
    mount->options = words.items[5];
    mount->type = words.items[dash + 1];
    mount->filesystem_options = words.items[words.count - 1]; /* the source may be empty */
    return true;
}

/* A mount that covers another is its child, at the same place. */
static void mark_covered(struct mount_table table)
{
    CLEANUP(arena_free) struct arena arena = {0};
    json_auto_t *taken = must_have(json_object());
    FOR_EACH (mount, table)
        if (!text_equal(mount->parent_id, mount->id))
            json_set_add(taken,
                         arena_printf(&arena, "%s %s", mount->parent_id, mount->mount_point));
    FOR_EACH (mount, table)
        mount->is_covered = json_object_get(taken, arena_printf(&arena, "%s %s", mount->id,
                                                                mount->mount_point)) != NULL;
}

int mountinfo_parse(struct arena *arena, struct span text, struct mount_table *table,
                    struct error *error)
{
    *table = (struct mount_table){0};
    struct strings lines = text_split(arena, text, "\n");
    if (lines.count > MAX_MOUNTS)
        return error_set(error, "mountinfo: more than the limit of %d mounts", MAX_MOUNTS);
    FOR_EACH (line, lines) {
        struct mount_entry mount;
        if (!parse_line(arena, *line, &mount))
            return error_set(error, "mountinfo: line %zu has an unknown layout", table->count + 1);
        APPEND(arena, *table, mount);
    }
    mark_covered(*table);
    return 0;
}

int mountinfo_read(struct arena *arena, int process_fd, struct mount_table *table,
                   struct error *error)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct span text;
    *table = (struct mount_table){0};
    if (file_read(&scratch, process_fd, "mountinfo", MAX_FILE_SIZE, &text, error) < 0)
        return -1;
    return mountinfo_parse(arena, text, table, error);
}

bool has_option(const char *options, const char *option)
{
    size_t length = strlen(option);
    for (const char *at = options; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL)
        if (strncmp(at, option, length) == 0 && (at[length] == ',' || at[length] == '\0'))
            return true;
    return false;
}

const char *mount_path_in(struct arena *arena, struct mount_table table,
                          const struct mount_entry *mount)
{
    /* The widest view is the filesystem's own place; the others are binds of it. */
    const struct mount_entry *best = NULL;
    FOR_EACH (view, table) {
        if (!text_equal(view->device, mount->device) || !path_beneath(mount->root, view->root))
            continue;
        if (!best || strlen(view->root) < strlen(best->root) ||
            (text_equal(view->root, best->root) &&
             strlen(view->mount_point) < strlen(best->mount_point)))
            best = view;
    }
    return best ? path_join(arena, best->mount_point, path_beneath(mount->root, best->root)) : NULL;
}
