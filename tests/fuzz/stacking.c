/* The target for the stacking of an image's layers. Each line of the input is a path: a folder if
 * it ends in a slash, and otherwise a file. An empty line starts the next layer. The tree must show
 * what comes of unpacking one layer over the other, as the OCI's specification describes it. */
#include "tests/fuzz/targets.h"

#include "base/tree.h"
#include "scanner/image/records.h"

#include <string.h>

enum { MOST_LINES = 40, LONGEST_PATH = 40 };

/* A file's uid is its line, which tells it from every other. Its path is NULL once it is gone. */
struct files {
    struct tree_file *items;
    size_t count;
};

static struct tree_file *find(struct files files, const char *path)
{
    FOR_EACH (file, files)
        if (text_equal(file->path, path))
            return file;
    return NULL;
}

static void remove_beneath(struct files files, const char *path, bool itself)
{
    FOR_EACH (file, files)
        if (file->path && path_beneath(file->path, path) &&
            (itself || !text_equal(file->path, path)))
            file->path = NULL;
}

static void unpack(struct arena *arena, struct files *files, struct tree_file file)
{
    struct tree_file *old = find(*files, file.path);
    if (old && S_ISDIR(old->mode) && S_ISDIR(file.mode)) {
        *old = file;
        return;
    }
    remove_beneath(*files, file.path, true);
    APPEND(arena, *files, file);
}

static void add_to_layer(struct arena *arena, struct files *layer, struct tree_file file)
{
    for (const char *slash = file.path; (slash = strchr(slash + 1, '/'));) {
        const char *path = arena_copy(arena, file.path, (size_t)(slash - file.path));
        const struct tree_file *folder = find(*layer, path);
        if (folder && !S_ISDIR(folder->mode))
            return;
        if (!folder)
            APPEND(arena, *layer, {.mode = S_IFDIR | 0755, .path = path});
    }
    unpack(arena, layer, file);
}

static void apply_layer(struct arena *arena, struct files *flat, struct files layer)
{
    FOR_EACH (file, layer) {
        const char *name = file->path ? path_basename(file->path) : "";
        if (!text_starts_with(name, ".wh.") || text_matches(name, ".wh. .wh.. .wh..."))
            continue;
        const char *folder = path_dirname(arena, file->path);
        if (text_equal(name, ".wh..wh..opq"))
            remove_beneath(*flat, folder, false);
        else
            remove_beneath(*flat, path_join(arena, folder, name + strlen(".wh.")), true);
    }
    FOR_EACH (file, layer)
        if (file->path && !strstr(file->path, "/.wh."))
            unpack(arena, flat, *file);
}

static void compare(struct arena *arena, const struct tree *tree, struct files flat,
                    const char *path)
{
    for (; !text_equal(path, "/"); path = path_dirname(arena, path)) {
        const struct tree_file *expected = find(flat, path);
        const struct tree_file *found = tree_find(tree, path);
        REQUIRE(!found == !expected);
        REQUIRE(!found || (found->mode == expected->mode && found->uid == expected->uid));
        if (found && found->path)
            REQUIRE(strings_contain(tree_list(arena, tree, path_dirname(arena, path)),
                                    path_basename(path)));
    }
}

/* The records in which a confined child describes a layer. */
static void check_records(struct span input)
{
    struct record record;
    for (size_t before = input.size; record_next(&input, &record); before = input.size)
        REQUIRE(record_size(&record) <= before - input.size && !record.data.data[record.data.size]);
}

void fuzz_stacking(struct arena *arena, struct span input)
{
    check_records(input);
    CLEANUP(layers_free) struct layers layers = {0};
    struct tree tree = {.layers = &layers};
    struct files flat = {0};
    struct files layer = {0};
    struct strings paths = {0};
    APPEND(arena, tree.stack, 1);
    for (uint32_t number = 1; input.size > 0 && number <= MOST_LINES; number++) {
        const char *line = take_line(arena, &input);
        const struct tree_file file = {
            .layer = (uint32_t)tree.stack.count,
            .mode = text_ends_with(line, "/") ? S_IFDIR : S_IFREG,
            .uid = number,
            .path = path_normalise(arena, arena_printf(arena, "/%.*s", LONGEST_PATH, line))};
        struct error error;
        if (!*line) {
            apply_layer(arena, &flat, layer);
            layer = (struct files){0};
            APPEND(arena, tree.stack, file.layer + 1);
        } else if (file.path[1] && layers_add(&layers, file.path, &file, &error) == 0) {
            add_to_layer(arena, &layer, file);
            APPEND(arena, paths, file.path);
        }
    }
    apply_layer(arena, &flat, layer);
    FOR_EACH (path, paths)
        compare(arena, &tree, flat, *path);
}
