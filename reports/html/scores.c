/* One row for each target: its verdict, its score and the counts behind them. */
#include "reports/html/page.h"

enum { MANY_TARGETS = 20 };

static void append_count(struct page *page, const char *name, size_t count)
{
    MARKUP(page->output, "<td class='$' data-name='$'>$</td>", count > 0 ? "count" : "count zero",
           name, count_text(page, count));
}

static void append_replicas(struct page *page, const struct audit *audit)
{
    if (audit->replicas.count == 0)
        return;
    MARKUP(page->output, "<ul class='names many quiet'>");
    FOR_EACH (replica, audit->replicas)
        MARKUP(page->output, "<li><bdi>$</bdi>$$</li>", replica->name,
               replica->node ? " on " : NULL, replica->node);
    MARKUP(page->output, "</ul>");
}

static void append_target(struct page *page, const struct page_target *target)
{
    struct tally tally = {0};
    tally_add(&tally, target->audit->results);
    const char *image = audit_fact(page->arena, target->audit, "image");
    const char *score = arena_printf(page->arena, "%.3g", target->score);
    MARKUP(page->output, "<tr><th scope='row'><bdi>$</bdi> <span class='quiet'>$</span>",
           target->label, image ? image : target->audit->origin.kind);
    append_replicas(page, target->audit);
    MARKUP(page->output, "</th>");
    MARKUP(page->output, "<td><b class='$'>$</b></td>",
           target->verdict == VERDICT_PASS ? "good" : "bad",
           verdict_word(page->report, target->verdict));
    MARKUP(page->output,
           "<td class='score' data-name='score'><svg viewBox='0 0 100 8' aria-hidden='true'>"
           "<rect width='100' height='8'/><rect width='$' height='8'/></svg> $$</td>",
           score, tally.statuses[STATUS_UNKNOWN] > 0 ? "≤ " : NULL, score);
    for (int severity = SEVERITY_CRITICAL; severity >= SEVERITY_INFO; severity--)
        append_count(page, severity_name((enum severity)severity), tally.failures[severity]);
    append_count(page, "unknown", tally.statuses[STATUS_UNKNOWN]);
    append_count(page, "waived", tally.statuses[STATUS_WAIVED]);
    append_count(page, "passed", tally.statuses[STATUS_PASS]);
    MARKUP(page->output, "</tr>\n");
}

void append_scores_section(struct page *page)
{
    open_section(page, "scores", "Scores", page->targets.count);
    MARKUP(page->output, "<p class='quiet'>From 0 to 100; higher is safer. With unknown results a "
                         "score is an upper bound (≤).</p>");
    open_box(page, "Scores", page->targets.count > MANY_TARGETS);
    open_table(page, "scores",
               "Target|Verdict|Score|Critical|High|Medium|Low|Info|Unknown|Waived|Passed");
    FOR_EACH (target, page->targets)
        append_target(page, target);
    MARKUP(page->output, "</tbody></table></div></section>\n");
}
