/* JUnit XML, as GitLab and Jenkins take it: a suite for each target and a case for each result.
 * A case fails only if it fails the gate. Whatever else is no pass is skipped, and says why. */
#include "reports/findings.h"

#include <string.h>

enum outcome { PASSED, FAILED, BROKEN, SKIPPED, OUTCOME_COUNT };

struct suite {
    const char *name;
    struct buffer cases;
    size_t outcomes[OUTCOME_COUNT];
};

static void append_escaped(struct buffer *output, const char *text)
{
    static const struct {
        const char *text, *escaped;
    } escapes[] = {
        {"&", "&amp;"},
        {"<", "&lt;"},
        {">", "&gt;"},
        {"\"", "&quot;"},
        /* Valid UTF-8, but no characters of XML. */
        {"\xef\xbf\xbe", "\\xef\\xbf\\xbe"},
        {"\xef\xbf\xbf", "\\xef\\xbf\\xbf"},
    };
    while (*text) {
        struct span piece = {text, 1};
        size_t taken = 1;
        FOR_EACH_IN_TABLE (escape, escapes) {
            if (*text == *escape->text && text_starts_with(text, escape->text)) {
                piece = span_of(escape->escaped);
                taken = strlen(escape->text);
            }
        }
        buffer_append(output, piece.data, piece.size);
        text += taken;
    }
}

static void append_attribute(struct buffer *output, const char *name, const char *value)
{
    buffer_printf(output, " %s=\"", name);
    append_escaped(output, value);
    buffer_append_text(output, "\"");
}

/* GitLab shows the class for the suite, and an element's text but not its message. */
static void add_case(struct suite *suite, const char *name, enum outcome outcome,
                     const char *message, const char *details)
{
    static const char *const elements[] = {NULL, "failure", "error", "skipped"};
    struct buffer *output = &suite->cases;
    suite->outcomes[outcome]++;
    buffer_append_text(output, "    <testcase");
    append_attribute(output, "classname", suite->name);
    append_attribute(output, "name", name);
    if (outcome == PASSED) {
        buffer_append_text(output, "/>\n");
        return;
    }
    buffer_printf(output, ">\n      <%s", elements[outcome]);
    append_attribute(output, "message", message);
    buffer_append_text(output, ">");
    append_escaped(output, details ? details : message);
    buffer_printf(output, "</%s>\n    </testcase>\n", elements[outcome]);
}

/* Leaves out one that is empty. */
static void close_suite(struct buffer *output, struct suite *suite)
{
    const size_t *count = suite->outcomes;
    if (suite->cases.size > 0) {
        buffer_append_text(output, "  <testsuite");
        append_attribute(output, "name", suite->name);
        buffer_printf(output,
                      " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n"
                      "%s  </testsuite>\n",
                      count[PASSED] + count[FAILED] + count[BROKEN] + count[SKIPPED], count[FAILED],
                      count[BROKEN], count[SKIPPED], suite->cases.data);
    }
    buffer_free(&suite->cases);
}

/* GitLab keeps only one of the cases that share a name. */
static const char *case_name(struct arena *arena, const struct report *report,
                             const struct result *result)
{
    struct group alone = {.results = {&result, 1}};
    bool doubt = result_judgement(result) == STATUS_UNKNOWN;
    return arena_printf(arena, "%s%s%s%s", group_rules(arena, report, &alone),
                        *result->subject ? ": " : "", result->subject, doubt ? " (unknown)" : "");
}

static const char *case_message(struct arena *arena, struct gate gate, const struct result *result)
{
    if (result->status == STATUS_WAIVED)
        return arena_printf(arena, "Waived: %s. %s", waiver_terms(arena, result->waiver),
                            result->message);
    const char *lead = gate_stops(gate, result) ? "" : "Below the gate: ";
    if (result->status == STATUS_NOT_APPLICABLE)
        lead = "Not applicable: ";
    else if (result->known)
        lead = "Known from the baseline: ";
    else if (result->status == STATUS_UNKNOWN)
        lead = "Not checked: ";
    return arena_printf(arena, "%s%s", lead, result->message);
}

static void add_result(struct suite *suite, const struct report *report,
                       const struct origin *origin, const struct result *result)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(buffer_free) struct buffer details = {0};
    const char *message = case_message(&arena, report->gate, result);
    const char *place = place_text(&arena, origin_place(&arena, origin, result));
    if (result->status != STATUS_NOT_APPLICABLE)
        buffer_printf(&details, "%s\nSeverity: %s", message, severity_name(result->severity));
    if (details.data && place)
        buffer_printf(&details, "\nAt: %s", place);
    if (result->status == STATUS_FAIL && *result->fix)
        buffer_printf(&details, "\nFix: %s", result->fix);
    enum outcome outcome = gate_stops(report->gate, result) ? FAILED : SKIPPED;
    add_case(suite, case_name(&arena, report, result),
             result->status == STATUS_PASS ? PASSED : outcome, message, details.data);
}

static void append_audit(struct buffer *output, const struct report *report,
                         const struct audit *audit)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct origin origin = audit->origin;
    struct suite suite = {.name = target_label(&arena, &origin)};
    if (audit_verdict(report, audit) == VERDICT_ERROR)
        add_case(&suite, "audit", BROKEN, audit_fact(&arena, audit, "incomplete"), NULL);
    FOR_EACH (result, audit->results)
        add_result(&suite, report, &origin, result);
    close_suite(output, &suite);
}

static void append_idle_waivers(struct buffer *output, struct waivers waivers)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct suite suite = {.name = "Waivers that did nothing"};
    FOR_EACH (waiver, waivers)
        add_case(&suite,
                 arena_printf(&arena, "%s:%lld: %s %s", waiver->file, (long long)waiver->line,
                              waiver_state_name(waiver->state),
                              *waiver->rule ? waiver->rule : "waiver"),
                 SKIPPED, idle_waiver_message(&arena, waiver), NULL);
    close_suite(output, &suite);
}

static void append_standard(struct buffer *output, const struct standard *standard)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct suite suite = {.name = standard->title};
    FOR_EACH (control, standard->manual)
        add_case(&suite, arena_printf(&arena, "%s %s", standard->label, control->id), SKIPPED,
                 arena_printf(&arena, "No scanner can decide this: %s", control->check), NULL);
    if (standard->not_covered)
        add_case(&suite, "Other sections", SKIPPED, standard->not_covered, NULL);
    close_suite(output, &suite);
}

int write_junit(const struct report *report, struct buffer *output, struct error *error)
{
    (void)error;
    buffer_append_text(output, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                               "<testsuites name=\"mcpaudit\">\n");
    FOR_EACH (failure, report->failures) {
        struct suite suite = {.name = failure->name};
        add_case(&suite, "audit", BROKEN, failure->message, NULL);
        close_suite(output, &suite);
    }
    FOR_EACH (audit, report->audits)
        append_audit(output, report, audit);
    append_idle_waivers(output, report->idle_waivers);
    if (report->standard)
        append_standard(output, report->standard);
    buffer_append_text(output, "</testsuites>\n");
    return 0;
}
