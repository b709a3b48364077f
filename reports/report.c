#include "reports/report.h"

#include "snapshot/json.h"

#include <strings.h>

/* The first whose pattern fits a file's name is taken. */
static const struct report_format formats[] = {
    {"text", "*.txt", .write = write_text},
    {"sarif", "*.sarif *.sarif.json", .write = write_sarif},
    {"snapshot", "*.snapshot *.snapshot.json snapshot.json", .write = write_snapshot,
     .reads_snapshots = true},
    {"json", "*.json", .write = write_json},
    {"markdown", "*.md", .write = write_markdown},
    {"html", "*.html *.htm", .write = write_html},
    {"prometheus", "*.prom", .write = write_prometheus},
    {"junit", "*.xml", .write = write_junit},
};

const struct report_format *report_format_named(const char *name, struct error *error)
{
    FOR_EACH_IN_TABLE (format, formats)
        if (strcasecmp(format->name, name) == 0)
            return format;
    error_set(error,
              "unknown format '%.64s'; use text, json, html, sarif, markdown, junit, prometheus or "
              "snapshot",
              name);
    return NULL;
}

const struct report_format *report_format_for_file(const char *path, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *name = text_lower(&arena, path_basename(path));
    FOR_EACH_IN_TABLE (format, formats)
        if (text_matches(name, format->file_patterns))
            return format;
    error_set(error,
              "%s: the name must end in .txt, .json, .html, .sarif, .md, .xml, .prom or .snapshot",
              path);
    return NULL;
}

enum verdict audit_verdict(const struct report *report, const struct audit *audit)
{
    CLEANUP(arena_free) struct arena arena = {0};
    if (!report->allow_incomplete && audit_fact(&arena, audit, "incomplete"))
        return VERDICT_ERROR;
    return gate_holds(report->gate, audit->results) ? VERDICT_PASS : VERDICT_FAIL;
}

enum verdict report_verdict(const struct report *report)
{
    bool failed = report->failures.count > 0 || (report->fix && report->fix->broke_off);
    enum verdict worst = failed ? VERDICT_ERROR : VERDICT_PASS;
    FOR_EACH (audit, report->audits) {
        enum verdict verdict = audit_verdict(report, audit);
        worst = verdict > worst ? verdict : worst;
    }
    return worst;
}

void append_json(struct buffer *output, const json_t *document)
{
    AUTO_FREE char *text =
        must_have(json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(15)));
    buffer_append_text(output, text);
    buffer_append_text(output, "\n");
}

int write_snapshot(const struct report *report, struct buffer *output, struct error *error)
{
    /* A replay must not pass for want of a target that could not be saved. */
    if (report->failures.count > 0)
        return error_set(error, "no snapshot is saved unless every target could be read");
    CLEANUP(arena_free) struct arena arena = {0};
    struct snapshots snapshots = {0};
    FOR_EACH (audit, report->audits)
        APPEND(&arena, snapshots, audit->snapshot);
    json_auto_t *document = snapshots_to_json(snapshots, error);
    if (!document)
        return -1;
    append_json(output, document);
    return 0;
}
