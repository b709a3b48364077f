#include "base/tree.h"

#include "base/address.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

enum { MAX_TRACES = 2500000, BUCKET_COUNT = 1 << 18, RECENT_FILES = 32, ALLOCATION_OVERHEAD = 128 };
enum { MAX_DEPTH = 120 };
#define MAX_KEPT_BYTES (16 * MIB)

#define WHITEOUT ".wh."
#define OPAQUE ".wh..wh..opq"

/* One path of one layer. */
struct trace {
    uint32_t check; /* more of the hash than chose the bucket */
    uint32_t next;  /* in that bucket, or 0 */
    uint32_t file : 31;
    uint32_t abridged : 1;
};

static uint64_t fold(uint64_t a, uint64_t b)
{
    uint128 product = (uint128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* With a random key, an image cannot bring a file whose hash would hide another. */
static uint64_t hash_path(const struct layers *layers, struct span path)
{
    uint64_t hash = layers->key[0] ^ path.size;
    for (size_t at = 0; at < path.size; at += sizeof hash) {
        uint64_t word = 0;
        if (path.size - at >= sizeof word)
            memcpy(&word, path.data + at, sizeof word);
        else
            memcpy(&word, path.data + at, path.size - at);
        hash = fold(fold(hash, layers->key[1]) ^ word, layers->key[1]);
    }
    return hash;
}

static uint64_t hash_in_layer(const struct layers *layers, uint32_t layer, uint64_t path_hash)
{
    return fold(path_hash ^ fold(layer ^ layers->key[0], layers->key[1]), layers->key[1]);
}

static struct trace *find_trace(const struct layers *layers, uint32_t layer, uint64_t path_hash)
{
    uint64_t hash = hash_in_layer(layers, layer, path_hash);
    uint32_t at = layers->buckets ? layers->buckets[hash % BUCKET_COUNT] : 0;
    while (at != 0 && layers->traces[at].check != hash >> 32)
        at = layers->traces[at].next;
    return at != 0 ? &layers->traces[at] : NULL;
}

static struct tree_file *file_of(const struct layers *layers, const struct trace *trace)
{
    return trace ? layers->files.items[trace->file] : NULL;
}

/* The top folder is the empty path, so that every other is its parent, a slash and a name. */
static struct span key_of(const char *path)
{
    return span_of(text_equal(path, "/") ? "" : path);
}

static struct span parent_of(struct span path)
{
    const char *slash = memrchr(path.data, '/', path.size);
    return (struct span){path.data, slash ? (size_t)(slash - path.data) : 0};
}

static struct span copy_bytes(struct arena *arena, struct span bytes)
{
    return (struct span){bytes.data ? arena_copy(arena, bytes.data, bytes.size) : NULL, bytes.size};
}

/* Files without a name share a description. */
static uint32_t describe(struct layers *layers, const struct tree_file *file)
{
    size_t count = layers->files.count;
    for (size_t i = count; !file->path && i > 0 && count - i < RECENT_FILES; i--) {
        const struct tree_file *other = layers->files.items[i - 1];
        if (!other->path && other->layer == file->layer && other->mode == file->mode &&
            other->uid == file->uid && other->gid == file->gid)
            return (uint32_t)i - 1;
    }
    struct arena *arena = &layers->arena;
    struct tree_file *copy = arena_alloc(arena, sizeof *copy);
    *copy = (struct tree_file){
        .layer = file->layer, .mode = file->mode, .uid = file->uid, .gid = file->gid};
    if (file->path) {
        copy->path = arena_strdup(arena, file->path);
        copy->size = file->size;
        copy->link = arena_strdup(arena, file->link);
        copy->content = copy_bytes(arena, file->content);
        copy->capabilities = copy_bytes(arena, file->capabilities);
    }
    layers->bytes += sizeof *copy + ALLOCATION_OVERHEAD + span_of(copy->path).size +
                     span_of(copy->link).size + copy->content.size + copy->capabilities.size;
    APPEND(arena, layers->files, copy);
    return (uint32_t)count;
}

static struct trace *put(struct layers *layers, struct span path, const struct tree_file *file,
                         struct error *error)
{
    if (layers->trace_count == MAX_TRACES) {
        error_set(error, "it has more than the limit of %d files", MAX_TRACES);
        return NULL;
    }
    if (layers->bytes > MAX_KEPT_BYTES) {
        error_set(error, "its links and config files take more than the limit of %zu MiB",
                  MAX_KEPT_BYTES / MIB);
        return NULL;
    }
    uint64_t path_hash = hash_path(layers, path);
    struct trace *trace = find_trace(layers, file->layer, path_hash);
    if (!trace) {
        uint64_t hash = hash_in_layer(layers, file->layer, path_hash);
        uint32_t *bucket = &layers->buckets[hash % BUCKET_COUNT];
        trace = &layers->traces[++layers->trace_count];
        *trace = (struct trace){.check = (uint32_t)(hash >> 32), .next = *bucket};
        *bucket = layers->trace_count;
    }
    trace->file = describe(layers, file) & INT32_MAX;
    return trace;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH
static struct trace *make_folder(struct layers *layers, uint32_t layer, struct span path,
                                 struct error *error)
{
    struct trace *trace = find_trace(layers, layer, hash_path(layers, path));
    if (trace && !S_ISDIR(file_of(layers, trace)->mode)) {
        errno = ENOTDIR;
        error_errno(error, "%.*s", (int)path.size, path.data);
        return NULL;
    }
    if (trace || (path.size > 0 && !make_folder(layers, layer, parent_of(path), error)))
        return trace;
    const struct tree_file folder = {.layer = layer, .mode = S_IFDIR | 0755};
    return put(layers, path, &folder, error);
}

static int prepare(struct layers *layers, struct error *error)
{
    if (getrandom(layers->key, sizeof layers->key, 0) != sizeof layers->key)
        return error_errno(error, "cannot get random numbers");
    layers->key[1] |= 1;
    /* Not from the arena: a page takes memory only once it is written. */
    layers->traces = must_have(calloc(MAX_TRACES + 1, sizeof *layers->traces));
    layers->buckets = must_have(calloc(BUCKET_COUNT, sizeof *layers->buckets));
    return 0;
}

int layers_add(struct layers *layers, const char *path, const struct tree_file *file,
               struct error *error)
{
    struct span key = key_of(path);
    if (key.size >= PATH_MAX || *path != '/' || path_depth(path) > MAX_DEPTH)
        return error_set(error, "a path is over the limit of %d bytes or %d parts", PATH_MAX,
                         MAX_DEPTH);
    if (!layers->traces && prepare(layers, error) < 0)
        return -1;
    struct trace *folder = make_folder(layers, file->layer, parent_of(key), error);
    if (!folder)
        return -1;
    if (!file->path && !S_ISDIR(file->mode) && !text_starts_with(path_basename(path), WHITEOUT))
        folder->abridged = true;
    /* The file may have replaced a folder, whose entries and whiteouts would then come back. */
    if (S_ISDIR(file->mode) && !make_folder(layers, file->layer, key, error))
        return -1;
    bool replaces_top = key.size == 0 && !S_ISDIR(file->mode);
    return replaces_top || put(layers, key, file, error) ? 0 : -1;
}

void layers_free(struct layers *layers)
{
    free(layers->traces);
    free(layers->buckets);
    arena_free(&layers->arena);
    *layers = (struct layers){0};
}

const struct tree_file *layers_find(const struct layers *layers, uint32_t layer, const char *path)
{
    return file_of(layers, find_trace(layers, layer, hash_path(layers, key_of(path))));
}

static uint64_t hash_marker(const struct layers *layers, struct span folder, const char *marker,
                            struct span name)
{
    char path[PATH_MAX + sizeof OPAQUE];
    char *end = mempcpy(path, folder.data, folder.size);
    *end++ = '/';
    end = mempcpy(mempcpy(end, marker, strlen(marker)), name.data, name.size);
    return hash_path(layers, (struct span){path, (size_t)(end - path)});
}

/* Looks from the top down to `*floor`, and raises that to the lowest layer that has a part in what
 * it finds. A whiteout or an opaque folder hides only what lies under its own layer. */
static const struct tree_file *find_above(const struct tree *tree, struct span path, size_t *floor)
{
    const struct layers *layers = tree->layers;
    struct span folder = parent_of(path);
    size_t name = path.size > 0 ? folder.size + 1 : 0;
    uint64_t own = hash_path(layers, path);
    uint64_t opaque = hash_marker(layers, path, OPAQUE, span_of(""));
    uint64_t whiteout =
        hash_marker(layers, folder, WHITEOUT, (struct span){path.data + name, path.size - name});

    const struct tree_file *found = NULL;
    for (size_t level = tree->stack.count; level-- > *floor;) {
        uint32_t layer = tree->stack.items[level];
        const struct tree_file *file = file_of(layers, find_trace(layers, layer, own));
        if (file && !S_ISDIR(file->mode)) {
            *floor = level + 1;
            return found ? found : file;
        }
        found = found ? found : file;
        if (find_trace(layers, layer, opaque) || (name > 0 && find_trace(layers, layer, whiteout)))
            *floor = level;
    }
    return found;
}

const struct tree_file *tree_find(const struct tree *tree, const char *path)
{
    static const struct tree_file empty_top = {.mode = S_IFDIR | 0755};
    struct span key = key_of(path);
    if (key.size >= PATH_MAX || strstr(path, "/" WHITEOUT))
        return NULL;
    size_t floor = 0;
    const struct tree_file *file = find_above(tree, (struct span){path, 0}, &floor);
    if (key.size == 0)
        return file ? file : &empty_top;
    for (size_t end = 0; file && end < key.size;) {
        end += 1 + strcspn(path + end + 1, "/");
        file = S_ISDIR(file->mode) ? find_above(tree, (struct span){path, end}, &floor) : NULL;
    }
    return file;
}

bool tree_shows(const struct tree *tree, const struct tree_file *file)
{
    return file->path && tree_find(tree, file->path) == file;
}

struct strings tree_list(struct arena *arena, const struct tree *tree, const char *path)
{
    size_t length = key_of(path).size;
    struct strings names = {0};
    FOR_EACH (file, tree->layers->files) {
        const char *kept = (*file)->path;
        if (!kept || strncmp(kept, path, length) != 0 || kept[length] != '/' ||
            !tree_shows(tree, *file))
            continue;
        const char *name = kept + length + 1;
        APPEND(arena, names, arena_copy(arena, name, strcspn(name, "/")));
    }
    strings_sort(names);
    size_t distinct = 0;
    FOR_EACH (name, names)
        if (distinct == 0 || !text_equal(*name, names.items[distinct - 1]))
            names.items[distinct++] = *name;
    names.count = distinct;
    return names;
}

bool tree_is_abridged(const struct tree *tree, const char *path)
{
    uint64_t hash = hash_path(tree->layers, key_of(path));
    FOR_EACH (layer, tree->stack) {
        const struct trace *trace = find_trace(tree->layers, *layer, hash);
        if (trace && trace->abridged)
            return true;
    }
    return false;
}
