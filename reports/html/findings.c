/* The findings, one row for each cause, under their filters; and why their rules matter. */
#include "reports/html/page.h"

#include <string.h>

struct row {
    struct page *page;
    const struct page_target *target;
    const struct group *group;
    struct buffer *markup;
};

/* One new result makes its whole row new. NULL if nothing was compared. */
static const char *change_of(const struct group *group)
{
    const char *change = NULL;
    FOR_EACH (result, group->results) {
        if ((*result)->change == CHANGE_NEW)
            return "new";
        if ((*result)->change == CHANGE_UNCHANGED)
            change = "unchanged";
    }
    return change;
}

static const char *first_seen(const struct group *group)
{
    const char *first = NULL;
    FOR_EACH (result, group->results)
        if ((*result)->first_seen && (!first || strcmp((*result)->first_seen, first) < 0))
            first = (*result)->first_seen;
    return first;
}

static void append_standing(const struct row *row)
{
    const struct result *worst = row->group->results.items[0];
    const char *since = first_seen(row->group);
    append_severity(row->markup, worst->severity);
    if (worst->status != STATUS_FAIL)
        MARKUP(row->markup, " <span class='tag'>$</span>", status_name(worst->status));
    if (text_equal(change_of(row->group), "new"))
        MARKUP(row->markup, " <span class='tag new'>new</span>");
    if (gate_stops(row->page->report->gate, worst))
        MARKUP(row->markup, "<small>fails the gate</small>");
    if (worst->known)
        MARKUP(row->markup, "<small>in the baseline</small>");
    if (since)
        MARKUP(row->markup, "<small>since <time datetime='$'>$</time></small>", since,
               arena_printf(row->page->arena, "%.*s", (int)strcspn(since, "T"), since));
}

static void append_result(const struct row *row, const struct result *result)
{
    struct arena *arena = row->page->arena;
    const struct standard *standard = row->page->report->standard;
    /* Unknown results share their message, which heads the row. */
    if (result->status == STATUS_UNKNOWN)
        MARKUP(row->markup, "<li>Not ruled out: $. <bdi>$</bdi>", result->rule->title,
               result->subject);
    else
        MARKUP(row->markup, "<li><bdi>$</bdi>", result->message);
    if (result->change == CHANGE_NEW && row->group->results.count > 1)
        MARKUP(row->markup, " <span class='tag new'>new</span>");
    const char *place = result_place_text(arena, &row->target->audit->origin, result);
    if (place)
        MARKUP(row->markup, " <code>$</code>", place);
    MARKUP(row->markup, " <span class='quiet'><a href='#rule-$'><code>$</code></a>",
           result->rule->id, result->rule->id);
    if (result->status != STATUS_UNKNOWN)
        MARKUP(row->markup, " $", result->basis);
    struct strings controls = standard_controls(standard, result->rule);
    if (controls.count > 0)
        MARKUP(row->markup, "; $ $", standard->label, text_join(arena, controls, ", "));
    FOR_EACH (place_in, result->only_in)
        MARKUP(row->markup, "$ <bdi>$</bdi>", place_in == result->only_in.items ? "; only in" : ",",
               row->target->audit->replicas.items[*place_in].name);
    MARKUP(row->markup, "</span></li>");
}

static void append_evidence(const struct row *row)
{
    const struct result *leader = group_leader(row->group);
    bool is_unknown = leader->status == STATUS_UNKNOWN;
    MARKUP(row->markup, "<b>$$</b><ul class='evidence'>", is_unknown ? "Not checked: " : NULL,
           is_unknown ? leader->message : leader->rule->title);
    append_result(row, leader);
    FOR_EACH (result, row->group->results)
        if (*result != leader)
            append_result(row, *result);
    MARKUP(row->markup, "</ul>");
}

static void append_row(const struct row *row)
{
    const struct result *worst = row->group->results.items[0];
    MARKUP(row->markup, "<tr data-severity='$' data-status='$' data-change='$'><td>",
           severity_name(worst->severity), status_name(worst->status), change_of(row->group));
    append_standing(row);
    MARKUP(row->markup, "</td><td>" TARGET_NAMES "</td><td>");
    append_evidence(row);
    if (worst->status == STATUS_FAIL) {
        MARKUP(row->markup, "</td><td class='fix'>");
        append_fix_text(row->markup, row->group->fix);
    } else {
        MARKUP(row->markup, "</td><td>");
    }
    if (worst->waiver)
        MARKUP(
            row->markup, "<b>Waived:</b> $ <code>$</code>",
            waiver_terms(row->page->arena, worst->waiver),
            place_text(row->page->arena, (struct place){worst->waiver->file, worst->waiver->line}));
    MARKUP(row->markup, "</td></tr>");
}

static void collect_rows(struct page *page, struct pieces *rows, enum status status)
{
    CLEANUP(buffer_free) struct buffer markup = {0};
    FOR_EACH (target, page->targets) {
        struct groups groups =
            group_results(page->arena, target->audit->results, status, page->report->style.verbose);
        FOR_EACH (group, groups) {
            append_row(&(struct row){page, target, group, &markup});
            int rank = (int)group->results.items[0]->severity - (int)status * SEVERITY_NEVER;
            pieces_add(page, rows, target->label, rank, &markup);
        }
    }
}

static void append_filters(struct page *page)
{
    MARKUP(page->output,
           "<form id='filters' role='search' autocomplete='off' hidden>"
           "<label>Search<input type='search' name='search'></label>"
           "<label>Severity<select name='severity'><option value=''>All</option>"
           "<option value='critical'>Critical</option>"
           "<option value='critical high'>High or worse</option>"
           "<option value='critical high medium'>Medium or worse</option>"
           "<option value='low info'>Low and info</option></select></label>"
           "<label>Status<select name='status'><option value=''>All</option>"
           "<option value='fail'>Failed</option><option value='unknown'>Unknown</option>"
           "<option value='waived'>Waived</option></select></label>");
    if (page->report->changes)
        MARKUP(page->output, "<label>Change<select name='change'><option value=''>All</option>"
                             "<option value='new'>New</option>"
                             "<option value='unchanged'>Unchanged</option></select></label>");
    struct strings labels = {0};
    FOR_EACH (target, page->targets)
        APPEND(page->arena, labels, target->label);
    strings_sort(labels);
    MARKUP(page->output, "<label>Target<select name='target'><option value=''>All</option>");
    FOR_EACH (label, labels)
        MARKUP(page->output, "<option value='$'>$</option>", *label, *label);
    MARKUP(page->output, "</select></label><button type='button'>Clear</button>"
                         "<p id='showing' class='quiet' role='status'></p></form>\n");
}

void append_findings_section(struct page *page)
{
    CLEANUP(pieces_free) struct pieces rows = {0};
    collect_rows(page, &rows, STATUS_FAIL);
    collect_rows(page, &rows, STATUS_UNKNOWN);
    collect_rows(page, &rows, STATUS_WAIVED);
    open_section(page, "findings", "Findings", rows.count);
    append_filters(page);
    open_table(page, "findings", "Severity|Target|Finding and evidence|Fix");
    append_pieces(page, &rows, SIZE_MAX);
    MARKUP(page->output, "</tbody></table></section>\n");
}

void append_rules_section(struct page *page)
{
    json_auto_t *cited = must_have(json_object());
    FOR_EACH (target, page->targets)
        FOR_EACH (result, target->audit->results)
            if (result_is_finding(result))
                json_object_set_new(cited, result->rule->id, json_true());
    open_section(page, "rules", "Why these matter", 0);
    open_table(page, "notes", "Rule|Reason");
    FOR_EACH (rule, page->report->rules)
        if (json_object_get(cited, rule->id))
            MARKUP(page->output,
                   "<tr id='rule-$'><th scope='row'><code>$</code></th><td><b>$.</b> $</td></tr>\n",
                   rule->id, rule->id, rule->title, rule->why);
    MARKUP(page->output, "</tbody></table></section>\n");
}
