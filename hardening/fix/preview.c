#include "hardening/fix/preview.h"

#include "formats/encoding.h"
#include "scanner/files/workloads.h"

#include <jansson.h>
#include <string.h>

struct indexed_text {
    const char *path, *shown_path;
    struct span text;
    ARRAY_OF(size_t) line_starts;
    ARRAY_OF(struct span) secrets; /* their places in the text */
    bool unsearched;               /* it has too many credentials to find them all */
};

static void find_secrets(struct previewer *previewer, struct indexed_text *index)
{
    struct arena *arena = previewer->mask.arena;
    struct credentials found = {0};
    detect_in_file(previewer->mask.detector, arena, index->text, &found);
    mask_learn_all(&previewer->mask, found);
    index->unsearched = found.truncated;
    const char *end = index->text.data + index->text.size;
    struct strings values = {0};
    FOR_EACH (credential, found)
        strings_add_once(arena, &values, *credential->value ? credential->value : NULL);
    FOR_EACH (value, values) {
        size_t size = strlen(*value);
        for (const char *at = index->text.data; (at = memmem(at, (size_t)(end - at), *value, size));
             at += size)
            APPEND(arena, index->secrets, {at, size});
    }
}

static const struct indexed_text *index_of(struct previewer *previewer, const struct edit *edit)
{
    struct arena *arena = previewer->mask.arena;
    FOR_EACH (known_text, previewer->texts)
        if (text_equal(known_text->path, edit->path))
            return known_text;
    struct span text = {arena_copy(arena, edit->before.data, edit->before.size), edit->before.size};
    const char *path = arena_strdup(arena, edit->path);
    struct indexed_text index = {path, shown_path(arena, path), .text = text};
    APPEND(arena, index.line_starts, encoding_mark_size(text));
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '\n')
            APPEND(arena, index.line_starts, i + 1);
    find_secrets(previewer, &index);
    APPEND(arena, previewer->texts, index);
    return &previewer->texts.items[previewer->texts.count - 1];
}

/* A byte order mark takes no column, and a character beyond U+FFFF takes two. */
static void locate(const struct indexed_text *index, size_t offset, int64_t *line, int64_t *column)
{
    size_t low = 0;
    for (size_t high = index->line_starts.count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(index->line_starts.items[middle] <= offset ? &low : &high) = middle;
    }
    *line = (int64_t)low + 1;
    *column = 1;
    for (size_t i = index->line_starts.items[low]; i < offset; i++) {
        unsigned char byte = (unsigned char)index->text.data[i];
        *column += ((byte & 0xc0) != 0x80) + (byte >= 0xf0);
    }
}

static bool touches_a_secret(struct previewer *previewer, const struct indexed_text *index,
                             const struct splice *splice)
{
    FOR_EACH (secret, index->secrets) {
        size_t start = (size_t)(secret->data - index->text.data);
        if (splice->start < start + secret->size && splice->end > start)
            return true;
    }
    return index->unsearched ||
           !text_equal(mask_text(&previewer->mask, span_of(splice->text)), splice->text);
}

static bool add_replacements(struct previewer *previewer, const struct edit *edit,
                             struct repair_record *record)
{
    struct arena *arena = previewer->mask.arena;
    const struct indexed_text *index = index_of(previewer, edit);
    FOR_EACH (value, edit->hidden)
        if (!strings_contain(previewer->mask.secrets, *value))
            mask_learn(&previewer->mask, *value);
    splices_sort(edit->splices);
    FOR_EACH (splice, edit->splices) {
        json_auto_t *valid_text = json_string(splice->text);
        if (!valid_text || splice->end > index->text.size ||
            touches_a_secret(previewer, index, splice))
            return false;
        struct replacement item = {index->shown_path, .text = arena_strdup(arena, splice->text)};
        locate(index, splice->start, &item.start_line, &item.start_column);
        locate(index, splice->end, &item.end_line, &item.end_column);
        APPEND(arena, record->replacements, item);
    }
    return true;
}

void preview_repair(struct previewer *previewer, const struct patient *patient,
                    struct repair *repair, struct repair_record *record)
{
    /* Only --fix itself keeps the value somewhere. */
    if (text_equal(repair->remedy, "secrets"))
        return;
    struct arena *arena = previewer->mask.arena;
    struct edits edits = {0};
    struct error error;
    repair->chosen = true;
    bool shown = patient->fixer->edit(arena, patient, &edits, &error) == 0;
    repair->chosen = false;
    FOR_EACH (edit, edits) {
        if (edit->kind == EDIT_CHANGE)
            shown = shown && add_replacements(previewer, edit, record);
        else if (edit->kind == EDIT_SECRET)
            shown = false;
        else
            APPEND(arena, record->new_files, shown_path(arena, edit->path));
    }
    if (!shown)
        record->replacements.count = 0;
}
