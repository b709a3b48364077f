/* What the sections of the HTML report share. Most are lists of pieces: a piece that comes out the
 * same for several targets is shown once, with their names, which keeps a fleet's report short. */
#pragma once

#include "reports/findings.h"
#include "reports/html/markup.h"

struct page_target {
    const struct audit *audit;
    const char *label;
    enum verdict verdict;
    double score;
};

struct page {
    struct arena *arena;
    const struct report *report;
    ARRAY_OF(struct page_target) targets; /* the worst first */
    struct buffer *output;
};

/* Where a piece's markup has the names of its targets. No escaped text holds this byte. */
#define TARGET_NAMES "\001"

struct piece {
    const char *markup;
    int rank; /* the highest comes first */
    size_t order;
    struct strings labels;
};

struct pieces {
    struct piece *items;
    size_t count;
    json_t *index_by_markup;
};

void pieces_free(struct pieces *pieces);

/* Empties `markup`. */
void pieces_add(struct page *page, struct pieces *pieces, const char *label, int rank,
                struct buffer *markup);

/* Up to `limit` of them, by rank. */
void append_pieces(struct page *page, struct pieces *pieces, size_t limit);

const char *count_text(struct page *page, size_t count);
void append_severity(struct buffer *output, enum severity severity);

/* What stands between backticks is set as code. They stay, since they may be part of a name. */
void append_fix_text(struct buffer *output, const char *fix);

void open_section(struct page *page, const char *id, const char *title, size_t count);

/* On a screen a long box scrolls, so that the next section stays in reach. */
void open_box(struct page *page, const char *title, bool is_long);

/* `columns` are separated by |. */
void open_table(struct page *page, const char *name, const char *columns);

/* The sections. */
void append_gaps_section(struct page *page);
void append_paths_section(struct page *page);
void append_scores_section(struct page *page);
void append_access_section(struct page *page);
void append_findings_section(struct page *page);
void append_changes_section(struct page *page);
void append_fix_section(struct page *page);
void append_idle_waivers_section(struct page *page);
void append_manual_controls_section(struct page *page);
void append_rules_section(struct page *page);
