#include "scanner/image/searcher.h"

#include "base/child.h"
#include "base/confine.h"
#include "formats/encoding.h"
#include "formats/launcher_note.h"
#include "scanner/image/places.h"
#include "scanner/image/unpacker.h"

#include <string.h>
#include <sys/param.h>

enum { MAX_PER_FILE = 50, SNIFFED_BYTES = 1024, LOOK_BEHIND = 256 };
enum { MAX_LOOKALIKES = 64, LARGEST_LOOKALIKE = 16384 };
#define FULL_BATCH (128 * KIB)

/* The one whose pieces are coming. */
struct file {
    struct arena arena;
    struct record record;
    bool open, kept, binary, started, overflowed;
    size_t lines; /* before the next piece */
    struct buffer content;
    struct strings values;
};

struct searcher {
    struct detector *detector;
    struct places *places;
    struct file file;
    struct buffer batch;
    size_t lookalikes; /* files that were kept for their content */
};

static void send_note(struct searcher *searcher, enum record_kind kind, struct span data,
                      size_t number)
{
    const struct record *file = &searcher->file.record;
    record_append(&searcher->batch,
                  &(struct record){.is = {.kind = kind, .layer = file->is.layer, .number = number},
                                   .path = file->path,
                                   .data = data});
}

static void close_file(struct searcher *searcher)
{
    struct file *file = &searcher->file;
    if (!file->open)
        return;
    if (file->kept && file->content.size == file->record.is.size)
        send_note(searcher, RECORD_KEPT, (struct span){file->content.data, file->content.size}, 0);
    if (file->overflowed)
        send_note(searcher, RECORD_DOUBT, span_of("has more credentials than are listed"), 0);
    record_append(&searcher->batch, &file->record);
    buffer_free(&file->content);
    arena_free(&file->arena);
    *file = (struct file){0};
}

static void open_file(struct searcher *searcher, const struct record *record)
{
    struct file *file = &searcher->file;
    struct buffer copy = {0};
    record_append(&copy, record);
    struct span bytes = {arena_copy(&file->arena, copy.data, copy.size), copy.size};
    buffer_free(&copy);
    file->open = record_next(&bytes, &file->record);
    file->kept =
        record->is.kind == RECORD_FILE && S_ISREG(record->is.mode) &&
        record->is.size <= MAX_KEPT_SIZE &&
        (record->is.layer == ARCHIVE_LAYER || place_is_read(searcher->places, record->path));
}

static void send_credential(struct searcher *searcher, const struct credential *credential)
{
    struct file *file = &searcher->file;
    if (strings_contain(file->values, credential->value))
        return;
    file->overflowed = file->values.count == MAX_PER_FILE;
    if (file->overflowed)
        return;
    APPEND(&file->arena, file->values, arena_strdup(&file->arena, credential->value));
    CLEANUP(buffer_free) struct buffer fields = {0};
    buffer_printf(&fields, "%s\t%s\t%s", credential->name, credential->kind, credential->value);
    send_note(searcher, RECORD_CREDENTIAL, (struct span){fields.data, fields.size},
              file->binary ? 0 : file->lines + credential->line);
}

static bool is_script_with_exports(const char *path, struct span text)
{
    return (text_ends_with(path, ".sh") || text_starts_with(text.data, "#!")) &&
           span_contains(text, "export ");
}

/* The widest search comes first, since it seldom finds anything and a path is slow to judge. */
static struct credentials detect(struct searcher *searcher, struct arena *arena, struct piece piece,
                                 bool shapeless)
{
    const struct file *file = &searcher->file;
    const char *path = file->record.path;
    if (!file->binary && is_script_with_exports(path, piece.text) &&
        place_kind(searcher->places, path) == FILE_ORDINARY)
        return detect_by_kind(searcher->detector, arena, FILE_SCRIPT, piece);
    if (!place_holds_credentials(searcher->places, path)) {
        if (shapeless)
            return (struct credentials){0};
        enum file_kind widest = file->binary ? FILE_SAMPLE : FILE_ORDINARY;
        struct credentials found = detect_by_kind(searcher->detector, arena, widest, piece);
        if (found.count == 0 || file->binary)
            return found;
    }
    return detect_by_kind(searcher->detector, arena, place_kind(searcher->places, path), piece);
}

static void search_piece(struct searcher *searcher, const struct record *record)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct file *file = &searcher->file;
    struct piece piece = {.text = record->data,
                          .left_margin = file->started ? LOOK_BEHIND : 0,
                          .right_margin = record->is.more ? PIECE_OVERLAP - LOOK_BEHIND : 0};
    if (!file->started && !record->is.more)
        piece.text = encoding_to_utf8(&arena, piece.text);
    if (!file->started)
        file->binary = memchr(piece.text.data, 0,
                              piece.text.size < SNIFFED_BYTES ? piece.text.size : SNIFFED_BYTES);
    file->started = true;

    /* The unpacker saw UTF-16 before it was converted. */
    bool shapeless = record->is.shapeless && piece.text.data == record->data.data;
    struct credentials found = detect(searcher, &arena, piece, shapeless);
    FOR_EACH (credential, found)
        send_credential(searcher, credential);
    file->overflowed |= found.truncated;
    if (record->is.more && !file->binary)
        file->lines +=
            text_count_lines((struct span){piece.text.data, piece.text.size - PIECE_OVERLAP});
}

/* An attestation can be large, and is never read. */
static bool is_attestation(const struct file *file, struct span first)
{
    return file->record.is.layer == ARCHIVE_LAYER && text_starts_with(first.data, "{\"_type\"");
}

/* A link may yet give it a name that is read, and by then its content would be gone. */
static bool looks_like_policy(const struct record *file, struct span text)
{
    static const char *const marks[] = {"NOPASSWD", "ALL=(", "mcpServers", "[mcp_servers"};
    if (file->is.size > LARGEST_LOOKALIKE || place_is_in_package(file->path))
        return false;
    FOR_EACH_IN_TABLE (mark, marks)
        if (span_contains(text, *mark))
            return true;
    return false;
}

/* Its start tells harden-run from whatever else has that name. */
static bool may_be_launcher(const struct file *file, struct span first)
{
    return !file->started && file->record.is.layer != ARCHIVE_LAYER &&
           (has_launcher_note(first) ||
            text_equal(path_basename(file->record.path), LAUNCHER_NAME));
}

static void take_piece(struct searcher *searcher, const struct record *piece)
{
    struct file *file = &searcher->file;
    struct span start = {piece->data.data, MIN(piece->data.size, (size_t)LAUNCHER_HEAD_SIZE)};
    if (may_be_launcher(file, start))
        send_note(searcher, RECORD_KEPT, start, 0);
    if (file->content.size == 0 && is_attestation(file, piece->data))
        file->kept = false;
    else if (!file->kept && searcher->lookalikes < MAX_LOOKALIKES &&
             looks_like_policy(&file->record, piece->data)) {
        file->kept = true;
        searcher->lookalikes++;
    }
    if (file->kept)
        buffer_append(&file->content, piece->data.data + piece->is.number,
                      piece->data.size - piece->is.number);
    if (file->record.is.layer != ARCHIVE_LAYER && !file->overflowed)
        search_piece(searcher, piece);
}

static void take(struct searcher *searcher, const struct record *record)
{
    if (record->is.kind == RECORD_PIECE) {
        take_piece(searcher, record);
        return;
    }
    close_file(searcher);
    if (record->is.kind == RECORD_FILE || record->is.kind == RECORD_HARD_LINK)
        open_file(searcher, record);
    else
        record_append(&searcher->batch, record);
}

void searcher_run(int socket, void *ring)
{
    struct error error;
    if (confine_self(socket, &error) < 0) {
        error_wrap(&error, "not read, because the reader could not be confined");
        child_answer(socket, span_of(NULL), &error);
        return;
    }
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(detector_free) struct detector *detector = detector_new();
    struct searcher searcher = {.detector = detector, .places = places_new(&arena)};
    for (;; ring_release(ring)) {
        struct span records = ring_read(ring);
        for (struct record record; record_next(&records, &record);) {
            take(&searcher, &record);
            if (record.is.kind != RECORD_END && searcher.batch.size < FULL_BATCH)
                continue;
            child_answer(socket, (struct span){searcher.batch.data, searcher.batch.size}, NULL);
            buffer_free(&searcher.batch);
            if (record.is.kind == RECORD_END)
                return;
        }
    }
}
