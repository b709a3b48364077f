/* What is new and what is gone since the earlier report. Gone is not always fixed. */
#include "reports/html/page.h"

enum { MANY_CHANGES = 20 };

static const char *const fates[] = {
    [FATE_FIXED] = "Fixed",
    [FATE_WAIVED] = "Waived, not fixed",
    [FATE_UNKNOWN] = "Now unknown",
    [FATE_RULE_NOT_RUN] = "Rule not run",
    [FATE_TARGET_FAILED] = "Target not audited",
    [FATE_TARGET_ABSENT] = "Target absent",
};

static void append_change(struct buffer *markup, const char *change, enum severity severity,
                          const char *rule, const char *message)
{
    MARKUP(markup, "<tr><td><b>$</b></td><td>", change);
    append_severity(markup, severity);
    MARKUP(markup, "</td><td>" TARGET_NAMES "</td><td><bdi>$</bdi> <code>$</code></td></tr>",
           message, rule);
}

static size_t collect_new(struct page *page, struct pieces *rows)
{
    CLEANUP(buffer_free) struct buffer markup = {0};
    size_t count = 0;
    FOR_EACH (target, page->targets) {
        FOR_EACH (result, target->audit->results) {
            if (result->change != CHANGE_NEW || !result_is_open(result))
                continue;
            append_change(&markup, result->status == STATUS_FAIL ? "New" : "New, unknown",
                          result->severity, result->rule->id, result->message);
            pieces_add(page, rows, target->label, (int)result->severity, &markup);
            count++;
        }
    }
    return count;
}

static void collect_past(struct page *page, struct pieces *rows, struct past_findings findings)
{
    CLEANUP(buffer_free) struct buffer markup = {0};
    FOR_EACH (past, findings) {
        append_change(&markup, fates[past->fate], past->severity, past->rule, past->message);
        int rank = (int)past->severity - ((int)past->fate + 1) * SEVERITY_NEVER;
        pieces_add(page, rows, past->target, rank, &markup);
    }
}

static void append_comparison(struct page *page, const struct changes *changes)
{
    CLEANUP(pieces_free) struct pieces rows = {0};
    size_t new_count = collect_new(page, &rows);
    collect_past(page, &rows, changes->fixed);
    collect_past(page, &rows, changes->unconfirmed);
    MARKUP(page->output, "<p>Since $: $ new, $ fixed, and $ gone but not known to be fixed.</p>",
           changes->since ? changes->since : "the earlier report", count_text(page, new_count),
           count_text(page, changes->fixed.count), count_text(page, changes->unconfirmed.count));
    if (rows.count == 0)
        return;
    open_box(page, "Changes", rows.count > MANY_CHANGES);
    open_table(page, "changes", "Change|Severity|Target|Finding");
    append_pieces(page, &rows, SIZE_MAX);
    MARKUP(page->output, "</tbody></table></div>");
}

void append_changes_section(struct page *page)
{
    const struct changes *changes = page->report->changes;
    if (!changes)
        return;
    open_section(page, "changes", "Changes", 0);
    if (changes->is_first)
        MARKUP(page->output, "<p>There is no earlier report to compare with.</p>");
    else
        append_comparison(page, changes);
    MARKUP(page->output, "</section>\n");
}
