#include "scanner/image/facts.h"

#include "scanner/secrets/lifetimes.h"

#include <string.h>

/* Of the values that a scan can hide, the rest are left for the image's config. */
enum { MAX_FILE_VALUES = MAX_HIDDEN_VALUES / 2 };

void scan_use_image(struct scan *scan, const struct image *image)
{
    scan->image = image;
    scan->root = root_of_tree(&image->files);
    FOR_EACH (layer, image->layers) {
        if (layer->content->doubt)
            scan->files_doubt =
                arena_printf(scan->arena, "In layer %td, %s", layer - image->layers.items + 1,
                             layer->content->doubt);
        FOR_EACH (found, layer->content->credentials)
            if (scan->secret_values.list.count < MAX_FILE_VALUES)
                scan_hide_value(scan, found->credential.value);
    }
}

/* Layers are numbered from 1. */
static const char *describe_layer(const struct scan *scan, size_t number)
{
    const char *instruction = scan->image->layers.items[number - 1].instruction;
    return arena_printf(scan->arena, "layer %zu%s%s", number, instruction ? ": " : "",
                        instruction ? instruction : "");
}

const char *layer_note(const struct scan *scan, const char *path)
{
    const struct tree_file *file = scan->image && path ? tree_find(scan->root.tree, path) : NULL;
    for (size_t number = file ? scan->image->layers.count : 0; number > 0; number--)
        if (scan->root.tree->stack.items[number - 1] == file->layer)
            return arena_printf(scan->arena, " (%s)", describe_layer(scan, number));
    return "";
}

/* What becomes of a layer's file. */
struct fate {
    int64_t layer; /* the first that hides it, or -1 */
    const char *verb;
};

static struct fate fate_of(const struct image *image, size_t number, const char *path)
{
    struct tree lower = image->files;
    const struct tree_file *own = layers_find(lower.layers, lower.stack.items[number - 1], path);
    if (!own || tree_find(&lower, path) == own)
        return (struct fate){.layer = -1};
    /* What is hidden stays hidden, so the layer can be found by halving. */
    size_t shown = number;
    size_t hidden = lower.stack.count;
    while (hidden - shown > 1) {
        lower.stack.count = (shown + hidden) / 2;
        *(tree_find(&lower, path) == own ? &shown : &hidden) = lower.stack.count;
    }
    lower.stack.count = hidden;
    return (struct fate){(int64_t)hidden, tree_find(&lower, path) ? "replaces" : "deletes"};
}

int64_t credential_ordinal(json_t *seen, const char *path, const struct credential *credential)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *key = arena_printf(&arena, "%s\n%s\n%s", path, credential->name, credential->kind);
    if (!json_object_get(seen, key))
        json_object_set_new_nocheck(seen, key, must_have(json_object()));
    json_t *values = json_object_get(seen, key);
    if (!json_object_get(values, credential->value))
        json_object_set_new_nocheck(values, credential->value,
                                    json_integer((json_int_t)json_object_size(values) + 1));
    return json_integer_value(json_object_get(values, credential->value));
}

static void record_credentials(struct scan *scan, size_t number, const struct layer *layer,
                               json_t *seen)
{
    if (layer->unsearched) {
        scan_doubt(scan, "layer-files", "In layer %zu, %s", number, layer->unsearched);
        scan->incomplete =
            arena_printf(scan->arena, "In layer %zu, %s; remove some", number, layer->unsearched);
    }
    FOR_EACH (found, layer->credentials) {
        const struct credential *credential = &found->credential;
        struct fate fate = fate_of(scan->image, number, found->path);
        ADD_ROW(scan->snapshot, "secrets", text_column("name", credential->name),
                text_column("kind", credential->kind),
                number_column("length", (int64_t)strlen(credential->value)),
                text_column("place", "image-file"), text_column("path", found->path),
                optional_column("line", credential->line > 0 ? (int64_t)credential->line : -1),
                number_column("layer", (int64_t)number), optional_column("hidden_by", fate.layer),
                text_column("fate", fate.verb),
                number_column("ordinal", credential_ordinal(seen, found->path, credential)),
                text_column("basis", "observed"));
        record_lifetime(
            scan, credential,
            (struct whereabouts){found->path, found->path, (int64_t)credential->line, "observed"});
    }
}

static void record_leftovers(struct scan *scan, size_t number, const struct layer *layer)
{
    FOR_EACH (leftover, layer->leftovers) {
        struct fate fate = fate_of(scan->image, number, leftover->witness);
        bool gone = fate.layer > 0 && !tree_find(scan->root.tree, leftover->folder);
        ADD_ROW(scan->snapshot, "leftovers", text_column("path", leftover->folder),
                text_column("kind", leftover->kind), number_column("layer", (int64_t)number),
                optional_column("hidden_by", gone ? fate.layer : -1),
                text_column("basis", "observed"));
    }
}

void record_layers(struct scan *scan)
{
    json_auto_t *seen = must_have(json_object());
    snapshot_set_source(scan->snapshot, "layer-files", SOURCE_READ, NULL);
    for (size_t number = 1; number <= scan->image->layers.count; number++) {
        const struct image_layer *layer = &scan->image->layers.items[number - 1];
        ADD_ROW(scan->snapshot, "layers", number_column("layer", (int64_t)number),
                text_column("digest", layer->digest),
                text_column("instruction", layer->instruction),
                text_column("label", describe_layer(scan, number)));
        if (layer->may_be_cut)
            scan->incomplete = arena_printf(scan->arena,
                                            "Layer %zu has no mark for its end, and may be cut "
                                            "short; save it as an OCI archive",
                                            number);
        record_credentials(scan, number, layer->content, seen);
        record_leftovers(scan, number, layer->content);
    }
}
