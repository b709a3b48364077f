#include "reports/overview.h"

#include "reports/findings.h"
#include "reports/layout.h"

#include <stdlib.h>
#include <string.h>

enum { FEWEST_CONTAINERS = 3 };

struct row {
    const char *name;
    enum verdict verdict;
    double score; /* negative if it was not audited */
    struct tally tally;
};

static int compare_rows(const void *a, const void *b)
{
    const struct row *first = a;
    const struct row *second = b;
    if (first->verdict != second->verdict)
        return first->verdict > second->verdict ? -1 : 1;
    if (first->score != second->score)
        return first->score < second->score ? -1 : 1;
    return strcmp(first->name, second->name);
}

static json_t *count_to_json(const struct row *row, size_t count)
{
    return row->score < 0 ? json_string("-") : json_integer((json_int_t)count);
}

static json_t *row_to_json(const struct report *report, const struct row *row)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const size_t *failures = row->tally.failures;
    return must_have(
        json_pack("{ss ss so so so so so ss}", "VERDICT", verdict_word(report, row->verdict),
                  "SCORE", row->score < 0 ? "-" : arena_printf(&arena, "%.3g", row->score),
                  "CRITICAL", count_to_json(row, failures[SEVERITY_CRITICAL]), "HIGH",
                  count_to_json(row, failures[SEVERITY_HIGH]), "MEDIUM",
                  count_to_json(row, failures[SEVERITY_MEDIUM]), "LOW",
                  count_to_json(row, failures[SEVERITY_LOW]), "UNKNOWN",
                  count_to_json(row, row->tally.statuses[STATUS_UNKNOWN]), "CONTAINER", row->name));
}

void append_overview(struct buffer *output, const struct report *report)
{
    CLEANUP(arena_free) struct arena arena = {0};
    ARRAY_OF(struct row) rows = {0};
    FOR_EACH (audit, report->audits) {
        if (!audit->origin.running)
            return;
        struct row row = {audit->origin.name, audit_verdict(report, audit),
                          .score = results_score(audit->results)};
        tally_add(&row.tally, audit->results);
        APPEND(&arena, rows, row);
    }
    FOR_EACH (failure, report->failures)
        APPEND(&arena, rows, {failure->name, VERDICT_ERROR, .score = -1});
    if (rows.count < FEWEST_CONTAINERS || report->audits.count == 0)
        return;
    qsort(rows.items, rows.count, sizeof *rows.items, compare_rows);
    json_auto_t *table = must_have(json_array());
    FOR_EACH (row, rows)
        json_array_append_new(table, row_to_json(report, row));
    append_table(output, table);
}
