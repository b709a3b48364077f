#include "hardening/edit/patch.h"

#include "base/buffer.h"
#include "formats/encoding.h"
#include "hardening/edit/draft.h"
#include "hardening/edit/revision.h"
#include "hardening/edit/spelling.h"
#include "hardening/paths.h"
#include "hardening/verify/mask.h"

#include <string.h>
#include <unistd.h>

enum { CONTEXT = 3 };

struct row {
    char sign;
    struct span line; /* with its line feed */
    bool starts_file;
    const char *shown; /* NULL if it is left out */
};

struct rows {
    struct row *items;
    size_t count;
};

struct writer {
    struct arena *arena;
    struct mask mask;
    struct buffer text;
    const char *working, *prefix; /* the folder, and what goes before a path beneath it */
    struct patch *patch;
};

static struct span part(struct span text, size_t start, size_t end)
{
    return (struct span){text.data + start, end - start};
}

static size_t line_start(struct span text, size_t offset)
{
    const char *feed = memrchr(text.data, '\n', offset);
    return feed ? (size_t)(feed - text.data) + 1 : 0;
}

static size_t line_end(struct span text, size_t offset)
{
    const char *feed = memchr(text.data + offset, '\n', text.size - offset);
    return feed ? (size_t)(feed - text.data) + 1 : text.size;
}

/* A stretch of whole lines in a text. */
struct stretch {
    struct span text;
    size_t start, end;
};

static void add_rows(struct arena *arena, struct rows *rows, char sign, struct stretch lines)
{
    for (size_t at = lines.start, end; at < lines.end; at = end) {
        end = line_end(lines.text, at);
        APPEND(arena, *rows, {sign, part(lines.text, at, end), at == 0, NULL});
    }
}

static struct span first_line(struct stretch lines)
{
    return part(lines.text, lines.start, line_end(lines.text, lines.start));
}

static struct span last_line(struct stretch lines)
{
    return part(lines.text, line_start(lines.text, lines.end - 1), lines.end);
}

/* A splice that adds or removes whole lines also touches one that stays. */
static void trim(struct stretch *old, struct stretch *new)
{
    while (old->start < old->end && new->start < new->end) {
        size_t head = first_line(*old).size;
        size_t tail = last_line(*old).size;
        if (spans_equal(first_line(*old), first_line(*new))) {
            old->start += head;
            new->start += head;
        } else if (spans_equal(last_line(*old), last_line(*new))) {
            old->end -= tail;
            new->end -= tail;
        } else {
            return;
        }
    }
}

static struct rows rows_of(struct arena *arena, const struct revision *revision)
{
    struct span before = revision->now.data ? revision->now : span_of("");
    struct splices splices = revision->edit.splices;
    struct rows rows = {0};
    size_t done = 0;
    size_t growth = 0; /* it wraps around where the text shrinks */
    for (size_t i = 0; i < splices.count;) {
        struct stretch old = {before, line_start(before, splices.items[i].start), 0};
        struct stretch new = {revision->next, old.start + growth, 0};
        do {
            const struct splice *splice = &splices.items[i++];
            if (splice->end >= old.end)
                old.end = line_end(before, splice->end);
            growth += strlen(splice->text) - (splice->end - splice->start);
        } while (i < splices.count && (splices.items[i].start < old.end || old.end == before.size));
        new.end = old.end + growth;
        trim(&old, &new);
        add_rows(arena, &rows, ' ', (struct stretch){before, done, old.start});
        add_rows(arena, &rows, '-', old);
        add_rows(arena, &rows, '+', new);
        done = old.end;
    }
    add_rows(arena, &rows, ' ', (struct stretch){before, done, before.size});
    return rows;
}

/* Tabs, the line's end and the file's byte order mark stay as they are. */
static const char *show(struct writer *writer, const struct row *row)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(buffer_free) struct buffer shown = {0};
    struct span line = row->line;
    size_t start = row->starts_file ? encoding_mark_size(line) : 0;
    size_t end = line.size - (line.data[line.size - 1] == '\n');
    end -= end < line.size && end > start && line.data[end - 1] == '\r';
    struct mask mask = {&arena, writer->mask.detector, writer->mask.secrets};
    buffer_append(&shown, line.data, start);
    for (const char *at = mask_text(&mask, part(line, start, end)); *at;) {
        size_t size = strcspn(at, "\t");
        buffer_append_text(&shown, text_escape(&arena, (struct span){at, size}));
        buffer_append(&shown, at + size, at[size] == '\t');
        at += size + (at[size] == '\t');
    }
    buffer_append(&shown, line.data + end, line.size - end);
    return arena_strdup(writer->arena, buffer_text(&shown));
}

static bool add_context(struct writer *writer, struct row *row, bool needed)
{
    if (row->sign != ' ')
        return false;
    const char *shown = row->shown ? row->shown : show(writer, row);
    bool plain = spans_equal(span_of(shown), row->line);
    if (plain || needed)
        row->shown = shown;
    return plain;
}

/* git needs no line before a change, but takes one with none after it for the end of the file. */
static void choose_rows(struct writer *writer, struct rows rows)
{
    for (size_t i = 0; i < rows.count; i++) {
        if (rows.items[i].sign == ' ')
            continue;
        rows.items[i].shown = show(writer, &rows.items[i]);
        for (size_t n = 1; n <= CONTEXT && n <= i; n++)
            if (!add_context(writer, &rows.items[i - n], false))
                break;
        for (size_t n = 1; n <= CONTEXT && i + n < rows.count; n++)
            if (!add_context(writer, &rows.items[i + n], n == 1))
                break;
    }
}

/* `lines` counts those before it, in the old text and the new. A masked hunk gets a header that git
 * refuses, or "[hidden]" might end up in a file. */
static void print_hunk(struct writer *writer, struct rows hunk, size_t lines[2])
{
    size_t old = 0;
    size_t new = 0;
    bool masked = false;
    FOR_EACH (row, hunk) {
        old += row->sign != '+';
        new += row->sign != '-';
        masked |= !spans_equal(span_of(row->shown), row->line);
    }
    buffer_printf(&writer->text, "@@ -%zu,%zu +%zu,%zu %s@@\n", lines[0] + (old > 0), old,
                  lines[1] + (new > 0), new, masked ? "masked " : "");
    FOR_EACH (row, hunk)
        buffer_printf(&writer->text, "%c%s%s", row->sign, row->shown,
                      text_ends_with(row->shown, "\n") ? "" : "\n\\ No newline at end of file\n");
    lines[0] += old;
    lines[1] += new;
    writer->patch->masked |= masked;
}

static void print_name(struct buffer *text, const char *lead, const char *name)
{
    if (text_is_printable(name) && !strpbrk(name, "\"\\")) {
        buffer_printf(text, "%s %s%s\n", lead, name, strchr(name, ' ') ? "\t" : "");
        return;
    }
    buffer_printf(text, "%s \"", lead);
    for (const char *at = name; *at; at++)
        buffer_printf(text, *at < ' ' || *at > '~' || strchr("\"\\", *at) ? "\\%03o" : "%c",
                      (unsigned char)*at);
    buffer_append_text(text, "\"\n");
}

static void note(struct writer *writer, const char *path, const char *rest)
{
    struct arena *arena = writer->arena;
    const char *shown = text_escape(arena, span_of(mask_text(&writer->mask, span_of(path))));
    APPEND(arena, writer->patch->notes, arena_printf(arena, "%s %s", shown, rest));
}

static const char *path_from(struct arena *arena, const char *folder, const char *path)
{
    const char *rest = path_beneath(path, folder);
    return rest ? rest
                : arena_printf(arena, "../%s", path_from(arena, path_dirname(arena, folder), path));
}

/* There is no "diff --git" line, after which git would take paths from the repository's top. */
static void print_file(struct writer *writer, const struct revision *revision)
{
    struct arena *arena = writer->arena;
    const char *beneath = path_beneath(revision->path, writer->working);
    const char *name = beneath ? arena_printf(arena, "%s%s", writer->prefix, beneath)
                               : path_from(arena, writer->working, revision->path);
    if (!beneath)
        note(writer, revision->path, "is outside the working folder, so git apply will refuse it.");
    print_name(&writer->text, "---",
               revision->now.data ? arena_printf(arena, "a/%s", name) : "/dev/null");
    print_name(&writer->text, "+++", arena_printf(arena, "b/%s", name));

    struct rows rows = rows_of(arena, revision);
    size_t lines[2] = {0};
    choose_rows(writer, rows);
    for (size_t i = 0, count; i < rows.count; i += count ? count : 1) {
        for (count = 0; i + count < rows.count && rows.items[i + count].shown;)
            count++;
        if (count > 0)
            print_hunk(writer, (struct rows){rows.items + i, count}, lines);
        lines[0] += count == 0;
        lines[1] += count == 0;
    }
}

/* A search of the whole text stops at a limit. */
static void learn_from_text(struct mask *mask, struct span text)
{
    struct credentials found = {0};
    detect_in_file(mask->detector, mask->arena, text, &found);
    mask_learn_all(mask, found);
    struct strings lines =
        found.truncated ? text_split(mask->arena, text, "\n") : (struct strings){0};
    FOR_EACH (line, lines) {
        found = (struct credentials){0};
        detect_in_file(mask->detector, mask->arena, span_of(*line), &found);
        mask_learn_all(mask, found);
    }
}

/* In a list, an option and its value are two strings, and often two lines. */
static void learn_from_lists(struct mask *mask, struct span text)
{
    struct strings words = text_split(mask->arena, text, " \t\r\n\"',[]");
    const char *previous = NULL;
    FOR_EACH (word, words) {
        struct credentials found = {0};
        if (text_equal(*word, "-"))
            continue;
        if (text_starts_with(previous, "-") || text_starts_with(*word, "-"))
            detect_in_argument(mask->detector, mask->arena, previous, *word, &found);
        mask_learn_all(mask, found);
        previous = *word;
    }
}

static void learn_hidden(struct mask *mask, const struct edit *edit)
{
    FOR_EACH (value, edit->hidden) {
        mask_learn(mask, *value);
        strings_add_once(mask->arena, &mask->secrets, **value ? *value : NULL);
    }
    struct strings spellings = spellings_find(mask->arena, edit->before, edit->hidden);
    strings_add_each_once(mask->arena, &mask->secrets, spellings);
}

static void learn_secrets(struct mask *mask, struct edits edits, struct revisions revisions)
{
    FOR_EACH (edit, edits)
        learn_hidden(mask, edit);
    FOR_EACH (revision, revisions) {
        if (revision->edit.kind == EDIT_SECRET)
            mask_learn(mask, revision->next.data);
        if (revision->edit.kind == EDIT_CREATE)
            learn_from_text(mask, revision->next);
        if (revision->edit.kind == EDIT_CHANGE) {
            learn_from_text(mask, revision->now);
            learn_from_lists(mask, revision->now);
        }
    }
}

/* In the repository's folder "app", git takes "a/app/x" for "x" there, and then every other path as
 * one from the top too. */
static const char *choose_prefix(struct arena *arena, const char *working,
                                 struct revisions revisions)
{
    const char *top = path_repository(arena, working);
    const char *inner = top ? path_beneath(working, top) : NULL;
    if (!inner || !*inner)
        return "";
    const char *prefix = arena_printf(arena, "%s/", inner);
    FOR_EACH (revision, revisions)
        if (text_starts_with(path_beneath(revision->path, working), prefix))
            return prefix;
    return "";
}

static void describe(struct writer *writer, const struct revision *revision)
{
    const struct edit *edit = &revision->edit;
    if (edit->kind == EDIT_SECRET)
        note(writer, edit->path, "would get a secret's value, and is not in the patch.");
    else if (edit->kind == EDIT_COPY)
        note(writer, edit->path,
             arena_printf(writer->arena, "would be a copy of %s, and is not in the patch.",
                          text_escape(writer->arena, span_of(edit->source))));
    else if (!revision->now.data && revision->next.size == 0)
        note(writer, edit->path, "would be an empty file, and is not in the patch.");
    else
        print_file(writer, revision);
}

int patch_make(struct arena *arena, struct edits edits, struct patch *patch, struct error *error)
{
    *patch = (struct patch){.text = ""};
    AUTO_FREE char *working = getcwd(NULL, 0);
    struct revisions revisions;
    if (!working)
        return error_errno(error, "cannot tell the working directory");
    if (revisions_of(arena, edits, &revisions, error) < 0)
        return -1;
    CLEANUP(detector_free) struct detector *detector = detector_new();
    struct writer writer = {
        arena, {arena, detector, {0}}, {0}, working, choose_prefix(arena, working, revisions),
        patch};
    learn_secrets(&writer.mask, edits, revisions);
    FOR_EACH (revision, revisions)
        if (!revision_is_idle(revision))
            describe(&writer, revision);
    patch->text = arena_strdup(arena, buffer_text(&writer.text));
    buffer_free(&writer.text);
    if (patch->masked)
        APPEND(arena, patch->notes,
               "A secret or a control character is masked in this patch, so it will not apply.");
    return 0;
}
