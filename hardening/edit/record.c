#include "hardening/edit/record.h"

#include "base/buffer.h"
#include "base/file.h"
#include "formats/json_values.h"
#include "hardening/edit/draft.h"
#include "hardening/edit/state.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT_NAME "harden-undo-files"
#define LARGEST_RECORD (1024 * MIB)
enum { FORMAT_VERSION = 1, MOST_RECORDS = 1000000 };

static const char *const kind_names[] = {
    [STEP_FOLDER] = "folder", [STEP_CREATE] = "create", [STEP_CHANGE] = "change"};

/* JSON takes only UTF-8, and files and their names are any bytes: each becomes one code point. */
static json_t *json_from_bytes(struct span bytes)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    for (size_t i = 0; i < bytes.size; i++) {
        unsigned char byte = (unsigned char)bytes.data[i];
        if (byte < 0x80)
            buffer_append(&text, &byte, 1);
        else
            buffer_append(&text, (uint8_t[]){0xc0 | byte >> 6, 0x80 | (byte & 0x3f)}, 2);
    }
    return must_have(json_stringn(buffer_text(&text), text.size));
}

static struct span bytes_from_json(struct arena *arena, const json_t *string)
{
    const unsigned char *text = (const unsigned char *)json_string_value(string);
    size_t length = json_string_length(string);
    char *bytes = text ? arena_alloc(arena, length + 1) : NULL;
    size_t size = 0;
    for (size_t i = 0; text && i < length; i += text[i] < 0x80 ? 1 : 2)
        bytes[size++] = (char)(text[i] < 0x80 ? text[i] : text[i] << 6 | (text[i + 1] & 0x3f));
    return (struct span){bytes, size};
}

const char *records_folder(struct arena *arena, struct error *error)
{
    const char *state = state_folder(arena, error);
    return state ? path_join(arena, state, "undo/files") : NULL;
}

int records_open(struct arena *arena, struct records *records, struct error *error)
{
    const char *folder = records_folder(arena, error);
    *records = (struct records){arena, folder, .lock_fd = -1};
    if (!folder || state_check_private(folder, error) < 0 || state_make_folders(folder, error) < 0)
        return error_wrap(error, "the undo record");
    records->lock_fd = state_lock(path_join(arena, folder, ".lock"), error);
    struct strings names;
    if (records->lock_fd < 0 || file_list(arena, AT_FDCWD, folder, MOST_RECORDS, &names, error) < 0)
        return error_wrap(error, "the undo record");
    FOR_EACH (name, names)
        if (text_matches(*name, "[0-9]*.json"))
            APPEND(arena, records->names, *name);
    return 0;
}

void records_close(struct records *records)
{
    close_fd(&records->lock_fd);
}

static bool read_step(struct arena *arena, const json_t *entry, struct step *step)
{
    size_t kind = 0;
    while (kind < COUNT_OF(kind_names) &&
           !text_equal(kind_names[kind], json_text_at(entry, "kind")))
        kind++;
    *step = (struct step){(enum step_kind)kind, bytes_from_json(arena, json_at(entry, "path")).data,
                          bytes_from_json(arena, json_at(entry, "before")),
                          json_copy_text(arena, entry, "after")};
    return kind < COUNT_OF(kind_names) && text_starts_with(step->path, "/") &&
           (kind == STEP_FOLDER || step->after) && (kind != STEP_CHANGE || step->before.data);
}

int records_read(const struct records *records, size_t index, struct record *record,
                 struct error *error)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct arena *arena = records->arena;
    const char *path = path_join(arena, records->folder, records->names.items[index]);
    struct span text;
    if (file_read(&scratch, AT_FDCWD, path, LARGEST_RECORD, &text, error) < 0)
        return -1;
    json_auto_t *document = json_loadb(text.data, text.size, JSON_ALLOW_NUL, NULL);
    *record = (struct record){path, json_copy_text(arena, document, "id"), {0}};
    if (!text_equal(json_text_at(document, "format"), FORMAT_NAME) ||
        json_integer_at(document, "version") != FORMAT_VERSION || !record->id ||
        strchr(record->id, '/'))
        return error_set(error, "%s: not an undo record of version %d", path, FORMAT_VERSION);
    size_t number = 0;
    json_t *entry = NULL;
    json_array_foreach (json_at(document, "steps"), number, entry) {
        struct step step;
        if (!read_step(arena, entry, &step))
            return error_set(error, "%s: step %zu is incomplete", path, number + 1);
        APPEND(arena, record->steps, step);
    }
    return 0;
}

int records_add(struct records *records, struct record *record, struct error *error)
{
    struct strings *names = &records->names;
    unsigned long long last = names->count ? strtoull(names->items[names->count - 1], NULL, 10) : 0;
    const char *name = arena_printf(records->arena, "%010llu.json", last + 1);
    json_t *steps = must_have(json_array());
    json_auto_t *document = must_have(json_pack("{ss si ss so}", "format", FORMAT_NAME, "version",
                                                FORMAT_VERSION, "id", record->id, "steps", steps));
    FOR_EACH (step, record->steps)
        json_array_append_new(
            steps, must_have(json_pack("{ss so so* ss*}", "kind", kind_names[step->kind], "path",
                                       json_from_bytes(span_of(step->path)), "before",
                                       step->before.data ? json_from_bytes(step->before) : NULL,
                                       "after", step->after)));
    AUTO_FREE char *text = must_have(json_dumps(document, JSON_INDENT(2)));
    record->path = path_join(records->arena, records->folder, name);
    APPEND(records->arena, *names, name);
    return state_save(record->path, span_of(text), error);
}

int records_created(const struct records *records, const struct record *except,
                    struct strings *paths, struct error *error)
{
    for (size_t i = 0; i < records->names.count; i++) {
        struct record record;
        if (except && text_equal(records->names.items[i], path_basename(except->path)))
            continue;
        if (records_read(records, i, &record, error) < 0)
            return -1;
        FOR_EACH (step, record.steps)
            if (step->kind == STEP_CREATE)
                APPEND(records->arena, *paths, step->path);
    }
    return 0;
}

void record_discard_drafts(const struct record *record)
{
    FOR_EACH (step, record->steps)
        draft_discard(step->path, record->id);
}
