/* The report for people. For each target: the verdict, its exposure paths, one finding for each
 * cause, the worst first, then what is waived and what could not be checked. Last, what concerns
 * them all. */
#include "reports/findings.h"
#include "reports/fixes.h"
#include "reports/history.h"
#include "reports/layout.h"
#include "reports/overview.h"
#include "reports/paths.h"

enum { INDENT = 9, MAX_UNKNOWN_REASONS = 8, FEW_TARGETS = 5 };

struct page {
    struct arena *arena;
    struct buffer *output;
    const struct report *report;
    struct text_style style;
    json_t *messages_shown;
    const struct audit *audit;
    bool folded; /* some result is not shown by itself */
};

static const char *in_style(const struct page *page, const char *ansi, const char *text)
{
    return styled(page->arena, page->style, ansi, text);
}

static const char *styled_verdict(const struct page *page, enum verdict verdict)
{
    const char *word = verdict_word(page->report, verdict);
    const char *ansi = text_equal(word, "PASS") ? "1;32" : "1;33";
    return in_style(page, verdict == VERDICT_FAIL ? "1;31" : ansi, word);
}

static void start_section(const struct page *page)
{
    buffer_append_text(page->output, page->output->size > 0 ? "\n" : "");
}

static void append_heading(const struct page *page, const char *heading)
{
    start_section(page);
    append_paragraph(page->output, page->style, "", 0, in_style(page, BOLD, heading));
}

static void append_item(const struct page *page, const char *text)
{
    append_paragraph(page->output, page->style, "  -", 4, text);
}

/* "PLACE: TEXT [RULES]" */
static const char *describe(const struct page *page, const struct origin *origin,
                            const struct group *group, const char *text)
{
    struct arena *arena = page->arena;
    const struct result *leader = group_leader(group);
    const char *place = result_place_text(arena, origin, leader);
    if (place && !text_starts_with(text, place))
        text = arena_printf(arena, "%s: %s", in_style(page, BOLD, place), text);
    const char *rules = arena_printf(arena, "[%s]", group_rules(arena, page->report, group));
    /* Under a baseline alone, "(known)" says it all. */
    const struct report *report = page->report;
    const char *remark = group_remark(arena, page->audit, group);
    if (remark && (report->scanned_at || page->audit->replicas.count > 0))
        text = arena_printf(arena, "%s (%s)", text, remark);
    return arena_printf(arena, "%s%s %s", leader->known ? "(known) " : "", text,
                        in_style(page, DIM, rules));
}

static void append_finding(const struct page *page, const struct origin *origin,
                           const struct group *group)
{
    struct arena *arena = page->arena;
    const struct result *leader = group_leader(group);
    enum severity severity = group->results.items[0]->severity;
    const char *label = severity_label(severity);
    append_paragraph(page->output, page->style,
                     in_style(page, leader->known ? DIM : severity_ansi(severity), label), INDENT,
                     describe(page, origin, group, group_evidence(arena, origin, group)));
    if (*group->fix && (!leader->known || page->style.verbose))
        append_paragraph(page->output, page->style, "", INDENT,
                         arena_printf(arena, "%s %s", in_style(page, "32", "Fix:"), group->fix));
    const struct repair_record *repair = audit_repair(page->audit, leader);
    if (repair && page->style.verbose)
        append_edit(page->output, page->style, INDENT, repair);
}

/* Among many targets, what does not fail the gate is spelled out only once. */
static bool is_repeat(const struct page *page, const struct origin *origin,
                      const struct group *group)
{
    const char *message = group_evidence(page->arena, origin, group);
    bool shown = json_object_get(page->messages_shown, message);
    json_object_set_new(page->messages_shown, message, json_true());
    return shown && origin->in_user_files && page->report->audits.count > FEW_TARGETS &&
           !page->style.verbose && !gate_stops(page->report->gate, group->results.items[0]);
}

/* "compose.yaml:3 privilege.root, limits.cpu; compose.yaml:7 mounts.host-path" */
static void append_repeats(const struct page *page, const struct origin *origin,
                           struct groups repeats)
{
    json_auto_t *rules_by_place = must_have(json_object());
    FOR_EACH (group, repeats) {
        const struct result *leader = group_leader(group);
        const char *place = result_place_text(page->arena, origin, leader);
        const char *earlier = json_string_value(json_object_get(rules_by_place, place));
        json_object_set_new(rules_by_place, place,
                            json_sprintf("%s%s%s%s", earlier ? earlier : "", earlier ? ", " : "",
                                         leader->rule->id, leader->known ? " (known)" : ""));
    }
    CLEANUP(buffer_free) struct buffer line = {0};
    const char *place = NULL;
    json_t *rules = NULL;
    json_object_foreach (rules_by_place, place, rules)
        buffer_printf(&line, "%s%s %s", line.size > 0 ? "; " : "", place, json_string_value(rules));
    if (line.size > 0)
        append_paragraph(page->output, page->style, in_style(page, DIM, "As above"), INDENT,
                         line.data);
}

static void append_findings(struct page *page, const struct origin *origin, struct results results,
                            bool headed)
{
    struct groups findings = group_results(page->arena, results, STATUS_FAIL, page->style.verbose);
    struct groups repeats = {0};
    if (findings.count > 0 && headed)
        append_heading(page, "Findings:");
    else if (findings.count > 0)
        start_section(page);
    FOR_EACH (group, findings) {
        if (is_repeat(page, origin, group))
            APPEND(page->arena, repeats, *group);
        else
            append_finding(page, origin, group);
    }
    append_repeats(page, origin, repeats);
    page->folded |= findings.count - repeats.count < results_count(results, STATUS_FAIL);
}

static void append_waived(const struct page *page, const struct origin *origin,
                          struct results results)
{
    struct groups groups = group_results(page->arena, results, STATUS_WAIVED, page->style.verbose);
    if (groups.count > 0)
        append_heading(page, "Waived:");
    FOR_EACH (group, groups) {
        const struct result *leader = group_leader(group);
        const char *text = waiver_terms(page->arena, leader->waiver);
        if (page->style.verbose)
            text = arena_printf(page->arena, "%s. Reason: %s", leader->message, text);
        append_item(page, describe(page, origin, group, text));
    }
}

static void append_unknown(const struct page *page, const struct origin *origin,
                           struct results results)
{
    struct groups groups = group_results(page->arena, results, STATUS_UNKNOWN, page->style.verbose);
    if (groups.count > 0)
        append_heading(page, "Could not be checked:");
    FOR_EACH (group, groups) {
        size_t shown = (size_t)(group - groups.items);
        if (shown == MAX_UNKNOWN_REASONS && !page->style.verbose) {
            buffer_printf(page->output, "  and %zu more\n", groups.count - shown);
            break;
        }
        append_item(page, describe(page, origin, group, group->results.items[0]->message));
    }
}

static void append_rules_with(const struct page *page, struct results results, enum status status,
                              const char *heading)
{
    struct strings ids = {0};
    FOR_EACH (result, results)
        if (result->status == status)
            APPEND(page->arena, ids, result->rule->id);
    if (ids.count == 0)
        return;
    start_section(page);
    append_paragraph(page->output, page->style, heading, 2, text_join(page->arena, ids, ", "));
}

static void append_verdict(const struct page *page, const struct origin *origin,
                           const struct audit *audit)
{
    struct arena *arena = page->arena;
    struct tally tally = {0};
    tally_add(&tally, audit->results);
    enum verdict verdict = audit_verdict(page->report, audit);
    buffer_printf(page->output, "%s: %s, score %s%.3g/100 (gate: %s)",
                  in_style(page, BOLD, origin->name), styled_verdict(page, verdict),
                  tally.statuses[STATUS_UNKNOWN] > 0 ? "at most " : "",
                  results_score(audit->results), gate_text(arena, page->report));
    if (origin->path && !text_equal(origin->path, origin->name))
        buffer_printf(page->output, " in %s",
                      place_text(arena, (struct place){origin->path, origin->line}));
    const char *replicas = replicas_text(arena, audit);
    if (replicas)
        buffer_printf(page->output, "\n%s", replicas);
    buffer_printf(page->output, "\n%s", tally_text(arena, &tally));
    if (!origin->running && tally.statuses[STATUS_NOT_APPLICABLE] > 0)
        buffer_printf(page->output, ", %zu not applicable", tally.statuses[STATUS_NOT_APPLICABLE]);
    buffer_append_text(page->output, "\n");
    if (audit->assumes_a_server)
        buffer_append_text(page->output, "No local MCP server was found in a client config, so one "
                                         "with the agent's rights is assumed.\n");
    const char *incomplete = audit_fact(arena, audit, "incomplete");
    if (incomplete)
        append_paragraph(page->output, page->style, "Incomplete: ", 2, incomplete);
}

static void append_audit(struct page *page, const struct audit *audit)
{
    struct origin origin = audit->origin;
    page->audit = audit;
    start_section(page);
    append_verdict(page, &origin, audit);
    bool has_paths = append_paths(page->output, page->style, INDENT, &audit->paths);
    append_findings(page, &origin, audit->results, has_paths);
    append_waived(page, &origin, audit->results);
    append_unknown(page, &origin, audit->results);
    if (page->style.verbose) {
        append_rules_with(page, audit->results, STATUS_PASS, "Passed: ");
        append_rules_with(page, audit->results, STATUS_NOT_APPLICABLE, "Not applicable: ");
    }
}

static bool shows_only_changes(const struct page *page)
{
    return page->report->only_changes && !page->style.verbose;
}

/* Those that a new result has a part in. */
static struct exposure_paths new_paths(struct arena *arena, const struct audit *audit)
{
    struct exposure_paths paths = {0};
    FOR_EACH (path, audit->paths) {
        bool is_new = false;
        FOR_EACH (step, path->steps)
            is_new |= step->evidence && step->evidence->change == CHANGE_NEW;
        if (is_new)
            APPEND(arena, paths, *path);
    }
    return paths;
}

static void append_new_results(struct page *page, const struct audit *audit)
{
    struct results results = {0};
    FOR_EACH (result, audit->results)
        if (result->change == CHANGE_NEW)
            APPEND(page->arena, results, *result);
    if (results.count == 0 && audit_verdict(page->report, audit) != VERDICT_ERROR)
        return;
    page->audit = audit;
    start_section(page);
    append_verdict(page, &audit->origin, audit);
    struct exposure_paths paths = new_paths(page->arena, audit);
    bool has_paths = append_paths(page->output, page->style, INDENT, &paths);
    append_findings(page, &audit->origin, results, has_paths);
    append_waived(page, &audit->origin, results);
    append_unknown(page, &audit->origin, results);
}

/* Whether the second goes without saying after the first, whose whole target has one fate. */
static bool shares_line(const struct past_finding *first, const struct past_finding *second)
{
    return first->fate >= FATE_TARGET_FAILED && first->fate == second->fate &&
           text_equal(first->target, second->target);
}

static const char *past_text(struct arena *arena, const struct past_finding *past, size_t count)
{
    if (past->fate >= FATE_TARGET_FAILED && count > 1)
        return arena_printf(arena, "%s: %zu findings: %s", past->target, count,
                            fate_text(past->fate));
    const char *text = arena_printf(arena, "%s: %s: %s [%s]", past->target,
                                    severity_name(past->severity), past->message, past->rule);
    if (past->first_seen)
        text = arena_printf(arena, "%s (first seen %.10s)", text, past->first_seen);
    return past->fate == FATE_FIXED ? text
                                    : arena_printf(arena, "%s: %s", text, fate_text(past->fate));
}

static void append_past(const struct page *page, const char *heading, struct past_findings all)
{
    struct past_findings shown = {0};
    FOR_EACH (past, all)
        if (past->is_news || page->style.verbose)
            APPEND(page->arena, shown, *past);
    if (shown.count > 0)
        append_heading(page, heading);
    for (size_t i = 0, count = 1; i < shown.count; i += count) {
        for (count = 1; !page->style.verbose && i + count < shown.count &&
                        shares_line(&shown.items[i], &shown.items[i + count]);)
            count++;
        append_item(page, past_text(page->arena, &shown.items[i], count));
    }
}

static void append_changes(const struct page *page)
{
    const struct changes *changes = page->report->changes;
    if (!changes)
        return;
    append_past(page, "Fixed:", changes->fixed);
    append_past(page, "Not known to be fixed:", changes->unconfirmed);
    start_section(page);
    append_paragraph(page->output, page->style, "", 0,
                     arena_printf(page->arena, "%s.", changes_summary(page->arena, page->report)));
}

static void append_failures(const struct page *page)
{
    FOR_EACH (failure, page->report->failures) {
        start_section(page);
        buffer_printf(page->output, "%s: ERROR, not audited\n", failure->name);
        if (page->style.in_file)
            buffer_printf(page->output, "%s\n", failure->message);
    }
}

static void append_standard(const struct page *page, const struct standard *standard)
{
    if (!standard || !standard->label)
        return;
    append_heading(
        page, arena_printf(page->arena,
                           "No scanner can decide these controls of the %s:", standard->title));
    FOR_EACH (control, standard->manual)
        append_paragraph(page->output, page->style, arena_printf(page->arena, "  %s", control->id),
                         INDENT, control->check);
    append_paragraph(page->output, page->style, "", 0,
                     arena_printf(page->arena, "%s.", standard->not_covered));
}

static size_t count_mendable(const struct audit *audit)
{
    size_t count = 0;
    FOR_EACH (repair, audit->repairs)
        FOR_EACH (result, audit->results)
            count += repair->state != REPAIR_BLOCKED && result->status == STATUS_FAIL &&
                     text_equal(result->rule->remedy, repair->remedy);
    return count;
}

/* Only the fixers know what stands in a remedy's way, and asking them would slow every audit. So
 * there is a number only where they have been asked for their edits. */
static void append_fix_hint(const struct page *page)
{
    bool has_remedy = false;
    bool asked = false;
    size_t count = 0;
    FOR_EACH (audit, page->report->audits) {
        asked |= audit->repairs.count > 0;
        count += count_mendable(audit);
        FOR_EACH (result, audit->results)
            has_remedy |= audit->fixable && result->status == STATUS_FAIL && result->rule->remedy;
    }
    const char *gap = page->folded ? "" : "\n";
    if (count > 0)
        buffer_printf(page->output,
                      "%s--fix=all mends up to %zu finding%s; add --dry-run to see how.\n", gap,
                      count, count == 1 ? "" : "s");
    else if (has_remedy && !asked)
        buffer_printf(page->output, "%s--fix=all --dry-run shows which of these can be mended.\n",
                      gap);
}

static void append_closing(const struct page *page)
{
    const struct report *report = page->report;
    if (report->notes.count > 0)
        append_heading(page, "Not audited:");
    FOR_EACH (note, report->notes)
        append_item(page, *note);
    if (report->idle_waivers.count > 0)
        append_heading(page, "Waivers that did nothing:");
    FOR_EACH (waiver, report->idle_waivers)
        append_item(page, idle_waiver_text(page->arena, waiver));
    append_standard(page, report->standard);
    if (page->folded)
        buffer_append_text(page->output, "\nFindings with one cause are shown once. "
                                         "See --verbose and --explain RULE.\n");
    if (report->fix) {
        start_section(page);
        append_fix_account(page->output, page->style, report->fix);
    } else if (!shows_only_changes(page)) {
        append_fix_hint(page);
    }
    if (report->audits.count + report->failures.count > 1 || shows_only_changes(page)) {
        enum verdict verdict = report_verdict(report);
        start_section(page);
        append_paragraph(page->output, page->style, "", 0,
                         arena_printf(page->arena, "%s: %s", styled_verdict(page, verdict),
                                      report_summary(page->arena, report)));
    }
}

int write_text(const struct report *report, struct buffer *output, struct error *error)
{
    (void)error;
    /* With no audit at all, the messages on standard error say everything. */
    if (report->audits.count == 0 && !report->style.in_file &&
        !(report->fix && report->fix->repairs.count > 0))
        return 0;
    CLEANUP(arena_free) struct arena arena = {0};
    json_auto_t *messages_shown = must_have(json_object());
    struct page page = {&arena, output, report, report->style, messages_shown, NULL, false};
    if (!shows_only_changes(&page))
        append_overview(output, report);
    FOR_EACH (audit, report->audits) {
        CLEANUP(arena_free) struct arena scratch = {0};
        page.arena = &scratch;
        (shows_only_changes(&page) ? append_new_results : append_audit)(&page, audit);
        page.arena = &arena;
    }
    append_failures(&page);
    append_changes(&page);
    append_closing(&page);
    return 0;
}
