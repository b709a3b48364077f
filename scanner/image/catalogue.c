#include "scanner/image/catalogue.h"

#include "formats/image_json.h"
#include "formats/json_values.h"
#include "scanner/parser_jail.h"

#include <errno.h>

enum { MAX_DEPTH = 4, MAX_DOCUMENTS = 1000, MAX_LAYERS = 256 };

struct search {
    struct store *store;
    struct parser_jail jail;
    const char *wanted; /* platform */
    struct catalogue *catalogue;
    struct strings others; /* platforms that were not wanted */
    size_t documents;
    bool flat;      /* Podman's docker-dir has its blobs at the top */
    json_t *whole;  /* as keys, the layers of the images that have all of theirs */
    json_t *strays; /* the platform of each layer that is there while others of its image are not */
};

static void search_close(struct search *search)
{
    parser_jail_stop(&search->jail);
    json_decref(search->whole);
    json_decref(search->strays);
}

static bool has(const struct store *store, const char *path)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    struct error error;
    return root_resolve(&arena, store->root, path, &file, &error) == 0 || !root_is_absent(&error);
}

static const char *path_at(const struct search *search, const json_t *entry, const char *key)
{
    const char *path = json_text_at(entry, key);
    return path && search->flat ? path_basename(path) : path;
}

static json_t *parse(struct search *search, const char *path, file_parser parser,
                     struct error *error)
{
    json_t *document = NULL;
    if (!path)
        error_set(error, "a manifest or an index has an entry with no valid path or digest");
    else if (++search->documents > MAX_DOCUMENTS)
        error_set(error, "it has more than the limit of %d manifests and configs", MAX_DOCUMENTS);
    else
        document = parser_jail_parse_path(&search->jail, search->store->root, path, parser, error);
    if (!document && error->code == ENODATA)
        error_set(error, "%.200s is not JSON, or is over the limit of %zu MiB", path,
                  MAX_KEPT_SIZE / MIB);
    return document;
}

/* "linux/arm64" stands for each of its variants, and arm64 has only one. */
static bool is_wanted(struct search *search, const char *platform)
{
    struct arena *arena = &search->store->arena;
    if (!platform)
        return true;
    if (search->wanted && !path_beneath(platform, search->wanted) &&
        !text_equal(search->wanted, arena_printf(arena, "%s/v8", platform))) {
        strings_add_once(arena, &search->others, arena_strdup(arena, platform));
        return false;
    }
    if (text_starts_with(platform, "windows/"))
        strings_add_once(arena, &search->catalogue->passed_over, arena_strdup(arena, platform));
    return !text_starts_with(platform, "windows/");
}

static int add_layers(struct search *search, const json_t *listed, const json_t *described,
                      struct image *image, struct error *error)
{
    static const char digest_of_nothing[] =
        "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
    struct store *store = search->store;
    struct arena *arena = &store->arena;
    if (json_array_size(listed) != json_array_size(described))
        return error_set(error, "%.200s describes %zu layers, and its manifest lists %zu",
                         image->config, json_array_size(described), json_array_size(listed));
    if (json_array_size(listed) > MAX_LAYERS)
        return error_set(error, "it has more than the limit of %d layers", MAX_LAYERS);
    image->files.layers = &store->files;
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach (listed, index, entry) {
        const char *path = path_at(search, entry, "path");
        const json_t *about = json_array_get(described, index);
        uint64_t size = (uint64_t)json_integer_at(entry, "size");
        if (!path)
            return error_set(error, "layer %zu has no valid path or digest", index + 1);
        const struct layer *layer = store_layer(store, path, size, error);
        if (!layer)
            return error_wrap(error, "layer %zu", index + 1);
        const char *digest = json_copy_text(arena, about, "digest");
        bool meant_empty = text_equal(digest, digest_of_nothing);
        if (layer->empty && !meant_empty)
            return error_set(error, "layer %zu: %.200s: it is empty, and its digest says otherwise",
                             index + 1, path);
        APPEND(arena, image->files.stack, layer->number);
        APPEND(arena, image->layers,
               {layer, digest, json_copy_text(arena, about, "instruction"),
                .may_be_cut = !layer->has_end_mark && size == 0 && !meant_empty});
    }
    return 0;
}

static bool is_same_image(const struct image *a, const struct image *b)
{
    bool same = text_equal(a->config, b->config) && a->layers.count == b->layers.count;
    for (size_t i = 0; same && i < a->layers.count; i++)
        same = a->layers.items[i].content == b->layers.items[i].content;
    return same;
}

/* `image` has what the indexes above say of it. */
static int add_image(struct search *search, const json_t *entry, struct image image,
                     struct error *error)
{
    struct arena *arena = &search->store->arena;
    const char *tag = json_copy_text(arena, entry, "name");
    image.name = tag ? tag : image.name;
    image.config = arena_strdup(arena, path_at(search, entry, "config"));
    json_auto_t *config = parse(search, image.config, image_config_parse, error);
    if (!config)
        return -1;
    if (!image.platform)
        image.platform = json_copy_text(arena, config, "platform");
    if (!is_wanted(search, image.platform))
        return 0;
    if (workload_from_json(arena, json_at(config, "workload"), &image.workload, error) < 0 ||
        add_layers(search, json_at(entry, "layers"), json_at(config, "layers"), &image, error) < 0)
        return -1;
    image.workload.kind = "image";
    FOR_EACH (earlier, search->catalogue->images) {
        if (is_same_image(earlier, &image)) {
            earlier->name = tag ? tag : earlier->name;
            return 0;
        }
    }
    APPEND(arena, search->catalogue->images, image);
    return 0;
}

static void note_layers(struct search *search, const json_t *listed, const char *platform,
                        bool whole)
{
    size_t index = 0;
    json_t *layer = NULL;
    json_array_foreach (listed, index, layer) {
        const char *path = path_at(search, layer, "path");
        if (path && index < MAX_LAYERS && has(search->store, path))
            json_object_set_new(whole ? search->whole : search->strays, path, json_text(platform));
    }
}

static int follow(struct search *search, const char *path, struct image above, int depth,
                  struct error *error);

/* An engine exports an index as it is, with the blobs of only those platforms that it has. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH
static int follow_entry(struct search *search, const json_t *entry, struct image image, int depth,
                        struct error *error)
{
    struct arena *arena = &search->store->arena;
    const char *name = json_copy_text(arena, entry, "name");
    image.name = image.name ? image.name : name;
    image.platform = json_copy_text(arena, entry, "platform");
    image.one_of_several &= image.platform && (depth > 0 || !name);
    if (!is_wanted(search, image.platform) ||
        follow(search, path_at(search, entry, "path"), image, depth + 1, error) == 0)
        return 0;
    if (!root_is_absent(error) || !image.one_of_several || search->wanted)
        return -1;
    strings_add_once(arena, &search->catalogue->passed_over, image.platform);
    return 0;
}

// NOLINTNEXTLINE(misc-no-recursion)
static int follow(struct search *search, const char *path, struct image above, int depth,
                  struct error *error)
{
    if (depth > MAX_DEPTH)
        return error_set(error, "its indexes are nested deeper than the limit of %d", MAX_DEPTH);
    json_auto_t *listing = parse(search, path, image_listing_parse, error);
    if (!listing)
        return -1;
    size_t index = 0;
    json_t *entry = NULL;
    json_array_foreach (json_at(listing, "images"), index, entry) {
        bool whole = add_image(search, entry, above, error) == 0;
        note_layers(search, json_at(entry, "layers"), above.platform, whole);
        if (!whole)
            return -1;
    }
    above.one_of_several = json_array_size(json_at(listing, "manifests")) > 1;
    json_array_foreach (json_at(listing, "manifests"), index, entry)
        if (follow_entry(search, entry, above, depth, error) < 0)
            return -1;
    return 0;
}

/* Platforms may share a layer, so only one that no whole image has shows that others were lost. */
static int check_strays(const struct search *search, struct error *error)
{
    const char *path = NULL;
    json_t *platform = NULL;
    json_object_foreach (search->strays, path, platform)
        if (!json_object_get(search->whole, path))
            return error_set(error, "it has only some of the layers of %.100s",
                             json_string_value(platform));
    return 0;
}

static int explain_nothing(const struct search *search, struct error *error)
{
    struct arena *arena = &search->store->arena;
    if (search->catalogue->passed_over.count > 0)
        return error_set(error, "it has no Linux platform with all its layers; it lists %.300s",
                         text_join(arena, search->catalogue->passed_over, ", "));
    if (search->others.count > 0)
        return error_set(error, "it has no image for %.100s, only for %.300s", search->wanted,
                         text_join(arena, search->others, ", "));
    if (has(search->store, "repositories") && search->documents == 0)
        return error_set(error, "it has no manifest.json, as from Docker before 1.10; load it and "
                                "save it again");
    error_set(error, "it has no manifest.json or index.json that lists an image");
    error->code = has(search->store, "blobs") ? 0 : NOT_AN_IMAGE;
    return -1;
}

int catalogue_read(struct store *store, const char *platform, struct catalogue *catalogue,
                   struct error *error)
{
    static const char *const tops[] = {"index.json", "manifest.json"};
    CLEANUP(search_close)
    struct search search = {store,
                            .wanted = platform,
                            .catalogue = catalogue,
                            .flat = has(store, "version") && !has(store, "blobs"),
                            .whole = must_have(json_object()),
                            .strays = must_have(json_object())};
    FOR_EACH_IN_TABLE (top, tops)
        if (has(store, *top) && follow(&search, *top, (struct image){0}, 0, error) < 0)
            return -1;
    return catalogue->images.count > 0 ? check_strays(&search, error)
                                       : explain_nothing(&search, error);
}
