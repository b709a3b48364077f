/* One description of each structure serves both directions. */
#include "hardening/fix/wire.h"

#include "formats/credentials.h"

#include <string.h>

struct wire {
    struct arena *arena;
    struct buffer *output; /* NULL while unpacking */
    struct detector *detector;
    struct span input;
    bool broken;
};

static const char *take(struct wire *wire, uint64_t size)
{
    wire->broken |= size > wire->input.size;
    if (wire->broken)
        return NULL;
    const char *bytes = wire->input.data;
    wire->input = (struct span){bytes + size, wire->input.size - size};
    return bytes;
}

static uint64_t pass_number(struct wire *wire, uint64_t number, uint64_t largest)
{
    if (wire->output) {
        buffer_append(wire->output, &number, sizeof number);
        return number;
    }
    const char *bytes = take(wire, sizeof number);
    if (bytes)
        memcpy(&number, bytes, sizeof number);
    wire->broken |= number > largest;
    return wire->broken ? 0 : number;
}
#define PASS_NUMBER(wire, field, largest)                                                          \
    ((field) = (__typeof__(field))pass_number(wire, (uint64_t)(field), largest))

static void pass_span(struct wire *wire, struct span *span)
{
    if (!pass_number(wire, span->data != NULL, 1))
        return;
    PASS_NUMBER(wire, span->size, SIZE_MAX);
    if (wire->output) {
        buffer_append(wire->output, span->data, span->size);
        return;
    }
    const char *bytes = take(wire, span->size);
    *span =
        bytes ? (struct span){arena_copy(wire->arena, bytes, span->size), span->size} : span_of("");
}

static void pass_text(struct wire *wire, const char **text)
{
    struct span span = {*text, *text ? strlen(*text) : 0};
    pass_span(wire, &span);
    *text = span.data;
}

static void pass_needed_text(struct wire *wire, const char **text)
{
    pass_text(wire, text);
    wire->broken |= !*text;
}

static void pass_sentence(struct wire *wire, const char **text)
{
    const char *shown =
        wire->output && *text ? detector_mask(wire->detector, wire->arena, *text) : *text;
    pass_text(wire, &shown);
    if (!wire->output && shown)
        *text = text_escape(wire->arena, span_of(shown));
}

static void pass_needed_sentence(struct wire *wire, const char **text)
{
    pass_sentence(wire, text);
    wire->broken |= !*text;
}

#define PASS_ARRAY(wire, array, pass_item)                                                         \
    for (size_t i = 0, count = pass_number(wire, (array).count, SIZE_MAX);                         \
         i < count && !(wire)->broken; i++) {                                                      \
        if (!(wire)->output)                                                                       \
            APPEND((wire)->arena, array, {0});                                                     \
        pass_item(wire, &(array).items[(wire)->output ? i : (array).count - 1]);                   \
    }

static void pass_sentences(struct wire *wire, struct strings *sentences)
{
    PASS_ARRAY(wire, *sentences, pass_needed_sentence)
}

static void pass_splice(struct wire *wire, struct splice *splice)
{
    PASS_NUMBER(wire, splice->start, SIZE_MAX);
    PASS_NUMBER(wire, splice->end, SIZE_MAX);
    pass_needed_text(wire, &splice->text);
}

static void pass_edit(struct wire *wire, struct edit *edit)
{
    PASS_NUMBER(wire, edit->kind, EDIT_COPY);
    pass_needed_text(wire, &edit->path);
    pass_span(wire, &edit->before);
    PASS_ARRAY(wire, edit->splices, pass_splice)
    PASS_ARRAY(wire, edit->hidden, pass_needed_text)
    pass_text(wire, &edit->source);
    PASS_NUMBER(wire, edit->has_reader, 1);
    PASS_NUMBER(wire, edit->reader, UINT32_MAX);
}

static void pass_replacement(struct wire *wire, struct replacement *replacement)
{
    pass_needed_sentence(wire, &replacement->path);
    pass_needed_text(wire, &replacement->text);
    PASS_NUMBER(wire, replacement->start_line, INT32_MAX);
    PASS_NUMBER(wire, replacement->start_column, INT32_MAX);
    PASS_NUMBER(wire, replacement->end_line, INT32_MAX);
    PASS_NUMBER(wire, replacement->end_column, INT32_MAX);
}

static void pass_record(struct wire *wire, struct repair_record *record)
{
    PASS_NUMBER(wire, record->audit, SIZE_MAX);
    PASS_NUMBER(wire, record->state, REPAIR_BLOCKED);
    PASS_NUMBER(wire, record->verified, 1);
    pass_needed_sentence(wire, &record->target);
    pass_needed_sentence(wire, &record->remedy);
    const char **sentences[] = {&record->path, &record->summary, &record->risk, &record->reason,
                                &record->advice};
    FOR_EACH_IN_TABLE (sentence, sentences)
        pass_sentence(wire, *sentence);
    pass_sentences(wire, &record->rules);
    pass_sentences(wire, &record->new_files);
    PASS_ARRAY(wire, record->replacements, pass_replacement)
}

static void pass_all(struct wire *wire, struct fix_answer *answer, struct edits *edits)
{
    PASS_ARRAY(wire, answer->account.repairs, pass_record)
    pass_sentences(wire, &answer->account.files);
    pass_sentences(wire, &answer->account.undo);
    pass_sentences(wire, &answer->account.notes);
    pass_text(wire, &answer->patch);
    pass_sentence(wire, &answer->successor);
    PASS_ARRAY(wire, *edits, pass_edit)
}

void wire_pack(struct buffer *output, struct fix_answer *answer, struct edits *edits)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(detector_free) struct detector *detector = detector_new();
    pass_all(&(struct wire){&arena, output, .detector = detector}, answer, edits);
}

int wire_unpack(struct arena *arena, struct span input, struct fix_answer *answer,
                struct edits *edits, struct error *error)
{
    struct wire wire = {arena, .input = input};
    pass_all(&wire, answer, edits);
    return wire.broken ? error_set(error, "the fixer's answer is malformed") : 0;
}
