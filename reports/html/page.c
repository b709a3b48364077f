#include "reports/html/page.h"

#include "rules/index.h"

#include <stdlib.h>
#include <string.h>

enum { MANY_NAMES = 4 };

void pieces_free(struct pieces *pieces)
{
    json_decref(pieces->index_by_markup);
}

void pieces_add(struct page *page, struct pieces *pieces, const char *label, int rank,
                struct buffer *markup)
{
    if (!pieces->index_by_markup)
        pieces->index_by_markup = must_have(json_object());
    const char *text = buffer_text(markup);
    size_t at = index_position(pieces->index_by_markup, text, pieces->count);
    if (at >= pieces->count)
        APPEND(page->arena, *pieces,
               {.markup = arena_strdup(page->arena, text), .rank = rank, .order = at});
    struct strings *labels = &pieces->items[at].labels;
    if (labels->count == 0 || labels->items[labels->count - 1] != label)
        APPEND(page->arena, *labels, label);
    buffer_free(markup);
}

static int compare_pieces(const void *a, const void *b)
{
    const struct piece *first = a;
    const struct piece *second = b;
    if (first->rank != second->rank)
        return second->rank - first->rank;
    return first->order < second->order ? -1 : 1;
}

static void append_names(struct page *page, struct strings labels)
{
    if (labels.count > MANY_NAMES)
        MARKUP(page->output, "<b>$ targets</b><ul class='names many' tabindex='0'>",
               count_text(page, labels.count));
    else
        MARKUP(page->output, "<ul class='names'>");
    FOR_EACH (label, labels)
        MARKUP(page->output, "<li>$</li>", *label);
    MARKUP(page->output, "</ul>");
}

void append_pieces(struct page *page, struct pieces *pieces, size_t limit)
{
    if (pieces->count > 1)
        qsort(pieces->items, pieces->count, sizeof *pieces->items, compare_pieces);
    FOR_EACH (piece, *pieces) {
        if (limit-- == 0)
            return;
        size_t before = strcspn(piece->markup, TARGET_NAMES);
        buffer_append(page->output, piece->markup, before);
        append_names(page, piece->labels);
        buffer_printf(page->output, "%s\n", piece->markup + before + strlen(TARGET_NAMES));
    }
}

const char *count_text(struct page *page, size_t count)
{
    return arena_printf(page->arena, "%zu", count);
}

void append_severity(struct buffer *output, enum severity severity)
{
    MARKUP(output, "<span class='severity $'>$</span>", severity_name(severity),
           severity_name(severity));
}

void append_fix_text(struct buffer *output, const char *fix)
{
    CLEANUP(arena_free) struct arena arena = {0};
    for (;;) {
        const char *start = strchr(fix, '`');
        const char *end = start ? strchr(start + 1, '`') : NULL;
        if (!end)
            break;
        MARKUP(output, "$<code>$</code>", arena_printf(&arena, "%.*s", (int)(start - fix), fix),
               arena_printf(&arena, "%.*s", (int)(end + 1 - start), start));
        fix = end + 1;
    }
    MARKUP(output, "$", fix);
}

void open_section(struct page *page, const char *id, const char *title, size_t count)
{
    MARKUP(page->output, "<section id='$'><h2>$ <span class='quiet'>$</span></h2>\n", id, title,
           count > 0 ? count_text(page, count) : NULL);
}

void open_box(struct page *page, const char *title, bool is_long)
{
    if (is_long)
        MARKUP(page->output, "<div class='long' role='region' tabindex='0' aria-label='$'>", title);
    else
        MARKUP(page->output, "<div>");
}

void open_table(struct page *page, const char *name, const char *columns)
{
    MARKUP(page->output, "<table class='$'><thead><tr>", name);
    struct strings titles = text_split(page->arena, span_of(columns), "|");
    FOR_EACH (title, titles)
        MARKUP(page->output, "<th scope='col'>$</th>", *title);
    MARKUP(page->output, "</tr></thead><tbody>\n");
}
