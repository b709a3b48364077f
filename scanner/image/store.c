#include "scanner/image/store.h"

#include "base/child.h"
#include "base/file.h"
#include "scanner/image/searcher.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/wait.h>

enum { TICK_MS = 200, ANSWER_MS = 10000, MAX_LAYERS = 10000 };
enum { MAX_PER_LAYER = 500, RESERVE_PER_LAYER = 100 };
#define MAX_FINDS_SIZE (2 * MIB)

/* The rest of what a tree may hold is for the archive's own documents, which come last. */
#define MAX_CONTENTS_SIZE (10 * MIB)

/* An engine may take minutes to prepare an export. */
enum { STALL_MINUTES = 10 };

struct intake {
    struct store *store;
    struct ring *ring;
    struct child unpacker, searcher;

    struct layer *layer;   /* the one that is being read */
    struct buffer content; /* of the file that comes next, if `data` is set */
    bool ended;
};

static void intake_close(struct intake *intake)
{
    child_dismiss(&intake->searcher);
    child_stop(&intake->unpacker);
    child_stop(&intake->searcher);
    ring_free(&intake->ring);
    buffer_free(&intake->content);
}

static void begin_layer(struct intake *intake)
{
    struct store *store = intake->store;
    intake->layer = arena_alloc(&store->arena, sizeof *intake->layer);
    intake->layer->number = (uint32_t)store->layers.count + 1;
}

static bool has_room(struct intake *intake, size_t count, size_t limit, size_t size)
{
    intake->store->finds += count < limit ? size : 0;
    return count < limit && intake->store->finds <= MAX_FINDS_SIZE;
}

static void add_leftover(struct intake *intake, const char *path)
{
    struct arena *arena = &intake->store->arena;
    struct layer *layer = intake->layer;
    struct leftover_place place = place_of_leftover(path);
    if (!place.kind || text_starts_with(path_basename(path), ".wh."))
        return;
    for (size_t i = layer->leftovers.count; i-- > 0;)
        if (path_beneath(path, layer->leftovers.items[i].folder))
            return;
    if (has_room(intake, layer->leftovers.count, MAX_PER_LAYER, 2 * strlen(path)))
        APPEND(arena, layer->leftovers,
               {arena_copy(arena, path, place.length), place.kind, arena_strdup(arena, path)});
}

static bool changes_original(const struct tree_file *link, const struct tree_file *original)
{
    return ((link->mode ^ original->mode) & ALLPERMS) || link->uid != original->uid ||
           link->gid != original->gid || (link->capabilities.data && !original->capabilities.data);
}

/* The two names share one inode, which takes the mode and the owner of the later. */
static void follow_hard_link(struct intake *intake, const struct record *link,
                             struct tree_file *file)
{
    struct store *store = intake->store;
    const struct tree_file *original = layers_find(&store->files, file->layer, link->link);
    if (!original || S_ISDIR(original->mode)) {
        if (!intake->layer->doubt)
            intake->layer->doubt = arena_printf(
                &store->arena, "%.200s is a hard link to a file outside its layer", link->path);
        file->mode = S_IFREG | (file->mode & ALLPERMS);
        return;
    }
    if (!intake->layer->doubt && changes_original(file, original))
        intake->layer->doubt = arena_printf(
            &store->arena, "the hard link %.200s gives its original another mode or owner",
            link->path);
    file->mode = (original->mode & S_IFMT) | (file->mode & ALLPERMS);
    file->size = original->size;
    file->link = original->link;
    file->content = original->content;
    if (!file->capabilities.data)
        file->capabilities = original->capabilities;
}

static bool matters(const struct intake *intake, const struct record *record,
                    const struct tree_file *file)
{
    if (file->layer == ARCHIVE_LAYER || file->content.data)
        return true;
    if (S_ISLNK(file->mode))
        return file->link && place_is_on_the_way(intake->store->places, record->path);
    bool withheld = record->is.kind == RECORD_HARD_LINK || file->size > MAX_KEPT_SIZE;
    return S_ISREG(file->mode) &&
           ((file->mode & S_ISUID) || file->capabilities.data ||
            (withheld && place_is_read(intake->store->places, record->path)));
}

static int add_file(struct intake *intake, const struct record *record, struct error *error)
{
    struct store *store = intake->store;
    struct tree_file file = {
        .layer = record->is.layer == ARCHIVE_LAYER ? ARCHIVE_LAYER : intake->layer->number,
        .mode = record->is.mode,
        .uid = record->is.uid,
        .gid = record->is.gid,
        .size = record->is.size,
        .link = S_ISLNK(record->is.mode) ? record->link : NULL,
        .content = {intake->content.data, intake->content.size},
        .capabilities = record->data.size > 0 ? record->data : (struct span){0}};
    if (record->is.kind == RECORD_HARD_LINK)
        follow_hard_link(intake, record, &file);
    if (S_ISREG(file.mode) && file.layer != ARCHIVE_LAYER)
        add_leftover(intake, record->path);
    file.path = matters(intake, record, &file) ? record->path : NULL;
    if (file.layer != ARCHIVE_LAYER && store->files.bytes + file.content.size > MAX_CONTENTS_SIZE)
        file.content = (struct span){0};

    int result = layers_add(&store->files, record->path, &file, error);
    buffer_free(&intake->content);
    if (result == 0 || error->code != ENOTDIR)
        return result;
    if (!intake->layer->doubt)
        intake->layer->doubt = arena_printf(
            &store->arena, "%.200s is written through a link of the same layer", record->path);
    return 0;
}

static void add_credential(struct intake *intake, const struct record *record)
{
    struct arena *arena = &intake->store->arena;
    struct layer *layer = intake->layer;
    /* A crowd of tokens in tests must leave room for an env file's. */
    size_t limit = MAX_PER_LAYER;
    if (place_holds_credentials(intake->store->places, record->path))
        limit += RESERVE_PER_LAYER;
    if (!has_room(intake, layer->credentials.count, limit,
                  record->data.size + strlen(record->path))) {
        layer->unsearched = "there are more credentials than are listed";
        return;
    }
    char *value = arena_strdup(arena, record->data.data);
    const char *name = strsep(&value, "\t");
    const char *kind = strsep(&value, "\t");
    if (value)
        APPEND(arena, layer->credentials,
               {{name, kind, value, record->is.number}, arena_strdup(arena, record->path)});
}

static int end_layer(struct intake *intake, const struct record *record, struct error *error)
{
    struct store *store = intake->store;
    if (store->layers.count == MAX_LAYERS)
        return error_set(error, "it has more than the limit of %d layers", MAX_LAYERS);
    intake->layer->member = arena_strdup(&store->arena, record->path);
    intake->layer->empty = record->is.number == LAYER_EMPTY;
    intake->layer->has_end_mark = record->is.number == LAYER_MARKED;
    if (record->data.size > 0)
        intake->layer->problem = arena_printf(&store->arena, "%.400s", record->data.data);
    APPEND(&store->arena, store->layers, intake->layer);
    begin_layer(intake);
    return 0;
}

static int take(struct intake *intake, const struct record *record, struct error *error)
{
    switch ((enum record_kind)record->is.kind) {
    case RECORD_FILE:
    case RECORD_HARD_LINK:
        return add_file(intake, record, error);
    case RECORD_KEPT:
        buffer_free(&intake->content);
        buffer_append(&intake->content, record->data.data, record->data.size);
        return 0;
    case RECORD_CREDENTIAL:
        add_credential(intake, record);
        return 0;
    case RECORD_DOUBT:
        if (!intake->layer->unsearched)
            intake->layer->unsearched = arena_printf(&intake->store->arena, "%.200s %.200s",
                                                     record->path, record->data.data);
        return 0;
    case RECORD_LAYER:
        return end_layer(intake, record, error);
    case RECORD_END:
        intake->ended = true;
        error_set(error, "%s", record->data.data);
        error->code = record->is.number ? NOT_AN_IMAGE : 0;
        return record->data.size > 0 ? -1 : 0;
    default:
        return error_set(error, "the reader's answer makes no sense");
    }
}

static int take_batch(struct intake *intake, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct span records;
    if (child_receive(&intake->searcher, &arena, ANSWER_MS, MAX_BATCH_SIZE, &records, error) < 0)
        return -1;
    for (struct record record; record_next(&records, &record);)
        if (take(intake, &record, error) < 0)
            return -1;
    return 0;
}

static bool has_crashed(const struct child *child)
{
    siginfo_t end = {0};
    return waitid(P_PID, (id_t)child->pid, &end, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           end.si_pid != 0 && end.si_status != 0;
}

static int take_all(struct intake *intake, struct error *error)
{
    struct store *store = intake->store;
    uint64_t done = 0;
    for (int64_t moved = monotonic_ms(); !intake->ended;) {
        struct pollfd answer = {.fd = intake->searcher.socket, .events = POLLIN};
        if (poll(&answer, 1, TICK_MS) > 0 && take_batch(intake, error) < 0)
            return -1;
        if (has_crashed(&intake->unpacker))
            return error_set(error, "the child process that read it ended unexpectedly");
        if (ring_progress(intake->ring) > done)
            moved = monotonic_ms();
        else if (monotonic_ms() - moved > (int64_t)STALL_MINUTES * 60000)
            return error_set(error, "nothing more came of it for %d minutes", STALL_MINUTES);
        done = ring_progress(intake->ring);
        store->show_progress(store->context, store->done + done);
    }
    store->done += done;
    return 0;
}

static int read_input(struct store *store, struct image_input input, struct error *error)
{
    if (!store->places && libarchive_load(&store->library, error) < 0)
        return -1;
    if (!store->places)
        store->places = places_new(&store->arena);
    CLEANUP(intake_close) struct intake intake = {store, .ring = ring_new(error)};
    begin_layer(&intake);
    struct unpacking job = {&store->library, input, intake.layer->number, intake.ring};
    if (!intake.ring || child_start(&intake.unpacker, unpacker_run, &job, error) < 0 ||
        child_start(&intake.searcher, searcher_run, intake.ring, error) < 0)
        return -1;
    return take_all(&intake, error);
}

int store_read_archive(struct store *store, struct image_input input, struct error *error)
{
    store->members.layers = &store->files;
    APPEND(&store->arena, store->members.stack, ARCHIVE_LAYER);
    store->root = root_of_tree(&store->members);
    return read_input(store, input, error);
}

void store_use_layout(struct store *store, int folder_fd)
{
    store->root = root_at(folder_fd);
}

void store_close(struct store *store)
{
    layers_free(&store->files);
    arena_free(&store->arena);
}

/* Of two members with one name, the later is the one that an engine unpacks. */
static const struct layer *find_layer(const struct store *store, const char *member)
{
    for (size_t i = store->layers.count; i-- > 0;)
        if (text_equal(store->layers.items[i]->member, member))
            return store->layers.items[i];
    return NULL;
}

static int read_blob(struct store *store, const struct root_path *blob, struct error *error)
{
    AUTO_CLOSE int fd = root_open_regular(blob, error);
    struct image_input input = {fd, .size = (uint64_t)blob->stat.st_size, .blob = blob->path};
    return fd < 0 ? -1 : read_input(store, input, error);
}

const struct layer *store_layer(struct store *store, const char *path, uint64_t size,
                                struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(root_path_close) struct root_path blob = ROOT_PATH_INIT;
    if (root_resolve(&arena, store->root, path, &blob, error) < 0)
        return NULL;
    bool unread = !store->root.tree && !find_layer(store, blob.path);
    if ((uint64_t)blob.stat.st_size < size) {
        error_set(error, "it is cut short after %lld bytes", (long long)blob.stat.st_size);
    } else if (!unread || read_blob(store, &blob, error) == 0) {
        const struct layer *layer = find_layer(store, blob.path);
        if (layer && !layer->problem)
            return layer;
        error_set(error, "%s", layer ? layer->problem : "it is no tar archive");
    }
    error_wrap(error, "%.200s", path);
    return NULL;
}
