/* Prometheus's text format, for the node exporter's folder. docs/history.md lists the metrics. */
#include "base/timestamp.h"
#include "reports/findings.h"
#include "reports/history.h"
#include "rules/index.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TARGETS = 1000, MAX_LABEL = 200 };

/* The targets with one label: the exporter refuses a series that comes twice. */
struct series {
    const char *label;
    double score; /* the lowest */
    enum verdict verdict;
    struct tally tally;
};

struct all_series {
    struct series *items;
    size_t count;
};

/* The text is escaped already, so it is UTF-8 with no line break. */
static const char *label_value(struct arena *arena, const char *text)
{
    size_t size = strnlen(text, MAX_LABEL);
    while ((text[size] & 0xc0) == 0x80)
        size--;
    text = text_replace(arena, arena_copy(arena, text, size), "\\", "\\\\");
    return text_replace(arena, text, "\"", "\\\"");
}

static int compare_series(const void *left, const void *right)
{
    const struct series *a = left;
    const struct series *b = right;
    if (a->verdict != b->verdict)
        return (int)b->verdict - (int)a->verdict;
    if (a->score != b->score)
        return a->score < b->score ? -1 : 1;
    return strcmp(a->label, b->label);
}

/* The worst first. */
static struct all_series gather(struct arena *arena, const struct report *report)
{
    struct all_series all = {0};
    json_auto_t *index_by_label = must_have(json_object());
    FOR_EACH (audit, report->audits) {
        const char *label = label_value(arena, audit_key(arena, audit));
        size_t at = index_position(index_by_label, label, all.count);
        if (at >= all.count)
            APPEND(arena, all, {.label = label, .score = 100});
        struct series *series = &all.items[at];
        double score = results_score(audit->results);
        enum verdict verdict = audit_verdict(report, audit);
        series->score = score < series->score ? score : series->score;
        series->verdict = verdict > series->verdict ? verdict : series->verdict;
        tally_add(&series->tally, audit->results);
    }
    if (all.count > 0)
        qsort(all.items, all.count, sizeof *all.items, compare_series);
    return all;
}

static void declare(struct buffer *output, const char *name, const char *help)
{
    buffer_printf(output, "# HELP mcpaudit_%s %s\n# TYPE mcpaudit_%s gauge\n", name, help, name);
}

static void append_gauge(struct buffer *output, const char *name, size_t value, const char *help)
{
    declare(output, name, help);
    buffer_printf(output, "mcpaudit_%s %zu\n", name, value);
}

static void append_by_severity(struct buffer *output, const char *name, const size_t *counts,
                               const char *help)
{
    declare(output, name, help);
    for (enum severity severity = SEVERITY_INFO; severity <= SEVERITY_CRITICAL; severity++)
        buffer_printf(output, "mcpaudit_%s{severity=\"%s\"} %zu\n", name, severity_name(severity),
                      counts[severity]);
}

static void append_scan(struct buffer *output, const struct report *report)
{
    size_t failed = report->failures.count;
    FOR_EACH (audit, report->audits)
        failed += audit_verdict(report, audit) == VERDICT_ERROR;
    if (report->scanned_at)
        append_gauge(output, "scan_timestamp_seconds",
                     (size_t)timestamp_seconds(report->scanned_at), "When the scan began.");
    if (report->oldest_input)
        append_gauge(output, "oldest_input_timestamp_seconds",
                     (size_t)timestamp_seconds(report->oldest_input),
                     "The time of the oldest report that was merged.");
    append_gauge(output, "scan_status", report_verdict(report),
                 "0 if the gate holds, 1 if not, 2 if a target was not audited.");
    append_gauge(output, "targets", report->audits.count, "Targets that have results.");
    append_gauge(output, "targets_failed", failed, "Targets that could not be audited in full.");
}

static void append_totals(struct buffer *output, const struct report *report)
{
    struct tally tally = {0};
    size_t new_ones[SEVERITY_NEVER] = {0};
    size_t paths[SEVERITY_NEVER] = {0};
    FOR_EACH (audit, report->audits) {
        tally_add(&tally, audit->results);
        FOR_EACH (result, audit->results)
            new_ones[result->severity] +=
                result->status == STATUS_FAIL && result->change == CHANGE_NEW;
        FOR_EACH (path, audit->paths)
            paths[path->severity] += !path->waived;
    }
    append_by_severity(output, "findings", tally.failures, "Failures that are not waived.");
    append_gauge(output, "findings_waived", tally.statuses[STATUS_WAIVED], "Waived results.");
    append_gauge(output, "results_unknown", tally.statuses[STATUS_UNKNOWN],
                 "Results that could not be judged.");
    append_by_severity(output, "exposure_paths", paths, "Exposure paths that are not waived.");
    if (!report->changes)
        return;
    append_by_severity(output, "findings_new", new_ones, "Failures that the last report lacked.");
    append_gauge(output, "findings_fixed", report->changes->fixed.count,
                 "Failures that were fixed since the last report.");
    append_gauge(output, "findings_unconfirmed", report->changes->unconfirmed.count,
                 "Earlier failures that are neither seen nor known to be fixed.");
}

static void append_rules(struct arena *arena, struct buffer *output, const struct report *report)
{
    size_t *counts = arena_alloc(arena, report->rules.count * sizeof *counts);
    FOR_EACH (audit, report->audits)
        FOR_EACH (result, audit->results)
            counts[result->rule - report->rules.items] += result->status == STATUS_FAIL;
    declare(output, "rule_findings", "Failures of one rule.");
    FOR_EACH (rule, report->rules)
        buffer_printf(output, "mcpaudit_rule_findings{rule=\"%s\"} %zu\n",
                      label_value(arena, rule->id), counts[rule - report->rules.items]);
}

static void append_targets(struct buffer *output, struct all_series all)
{
    size_t left_out = all.count > MAX_TARGETS ? all.count - MAX_TARGETS : 0;
    all.count -= left_out;
    append_gauge(output, "targets_left_out", left_out, "Targets with no series of their own.");
    declare(output, "target_status", "As mcpaudit_scan_status, for the worst replica.");
    FOR_EACH (series, all)
        buffer_printf(output, "mcpaudit_target_status{target=\"%s\"} %d\n", series->label,
                      series->verdict);
    declare(output, "target_score", "From 0 to 100, for the worst replica; higher is safer.");
    FOR_EACH (series, all)
        buffer_printf(output, "mcpaudit_target_score{target=\"%s\"} %g\n", series->label,
                      series->score);
    declare(output, "target_findings", "Failures of one target.");
    FOR_EACH (series, all)
        for (enum severity severity = SEVERITY_INFO; severity <= SEVERITY_CRITICAL; severity++)
            buffer_printf(output, "mcpaudit_target_findings{target=\"%s\",severity=\"%s\"} %zu\n",
                          series->label, severity_name(severity), series->tally.failures[severity]);
}

int write_prometheus(const struct report *report, struct buffer *output, struct error *error)
{
    (void)error;
    CLEANUP(arena_free) struct arena arena = {0};
    append_scan(output, report);
    append_totals(output, report);
    append_rules(&arena, output, report);
    append_targets(output, gather(&arena, report));
    return 0;
}
