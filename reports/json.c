/* The JSON report. docs/report.schema.json is its contract. */
#include "reports/findings.h"

#include "base/file.h"
#include "formats/json_values.h"
#include "reports/fixes.h"
#include "reports/history.h"
#include "reports/json.h"
#include "reports/paths.h"
#include "snapshot/query.h"

#include <errno.h>
#include <string.h>

static const char *const verdict_names[] = {"pass", "fail", "error"};

/* NULL for no path. */
static json_t *location_to_json(const char *path, int64_t line)
{
    return path ? json_pack("{ss so*}", "path", path, "line", line > 0 ? json_integer(line) : NULL)
                : NULL;
}

/* What the standard, the baseline and the waivers say about it. */
static void add_judgements(json_t *object, const struct report *report, const struct result *result)
{
    struct strings controls = standard_controls(report->standard, result->rule);
    if (controls.count > 0)
        json_object_set_new(object, "controls", json_text_array(controls));
    if (report->has_baseline && result_is_open(result))
        json_object_set_new(object, "baseline", json_string(result->known ? "known" : "new"));
    const struct waiver *waiver = result->waiver;
    if (waiver)
        json_object_set_new(object, "waiver",
                            json_pack("{ss ss* so ss}", "reason", waiver->reason, "expires",
                                      waiver->expires, "location",
                                      location_to_json(waiver->file, waiver->line), "status_before",
                                      status_name(result->status_before)));
}

static void add_whereabouts(json_t *object, const struct result *result)
{
    if (result->change != CHANGE_NOT_COMPARED)
        json_object_set_new(object, "change",
                            json_string(result->change == CHANGE_NEW ? "new" : "unchanged"));
    if (result->first_seen)
        json_object_set_new(object, "first_seen", json_string(result->first_seen));
    json_auto_t *places = must_have(json_array());
    FOR_EACH (place, result->only_in)
        json_array_append_new(places, json_integer((json_int_t)*place));
    if (result->only_in.count > 0)
        json_object_set(object, "only_in", places);
}

static json_t *result_to_json(const struct report *report, const struct audit *audit,
                              const struct result *result)
{
    json_t *object = must_have(
        json_pack("{ss ss ss ss ss ss}", "rule", result->rule->id, "status",
                  status_name(result->status), "severity", severity_name(result->severity),
                  "subject", result->subject, "basis", result->basis, "message", result->message));
    if (result->path)
        json_object_set_new(object, "location", location_to_json(result->path, result->line));
    json_object_set_new(object, "fix", json_string(result->fix));
    if (result->status == STATUS_FAIL)
        json_object_set_new(object, "cause", json_string(result->cause));
    json_object_set_new(object, "fingerprint", json_string(result->fingerprint));
    const struct repair_record *repair = audit_repair(audit, result);
    if (repair)
        json_object_set_new(object, "edit", edit_to_json(repair));
    add_judgements(object, report, result);
    add_whereabouts(object, result);
    return object;
}

/* Where a running container belongs. */
static json_t *with_placement(json_t *target, const struct audit *audit)
{
    FOR_EACH (fact, audit->facts)
        if (text_matches(fact->name,
                         "node engine pod pod_namespace container_name workload command"))
            json_object_set_new(target, fact->name, json_string(fact->value));
    json_auto_t *replicas = must_have(json_array());
    FOR_EACH (replica, audit->replicas)
        json_array_append_new(replicas, json_pack("{ss ss* ss*}", "name", replica->name, "node",
                                                  replica->node, "id", replica->id));
    if (audit->replicas.count > 0)
        json_object_set(target, "replicas", replicas);
    return target;
}

static json_t *audit_to_json(const struct report *report, const struct audit *audit,
                             struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    json_t *servers = json_loads(audit->servers, 0, NULL);
    if (!servers) {
        error_set(error, "'%.200s' has too many MCP servers to list", audit->origin.name);
        return NULL;
    }
    json_t *results = must_have(json_array());
    FOR_EACH (result, audit->results)
        json_array_append_new(results, result_to_json(report, audit, result));
    struct origin origin = audit->origin;
    double score = results_score(audit->results);
    json_t *target = must_have(json_pack(
        "{ss ss so* ss* ss* ss* ss* ss so}", "kind", audit_fact(&arena, audit, "kind"), "name",
        audit_fact(&arena, audit, "name"), "location",
        location_to_json(audit_fact(&arena, audit, "path"), origin.line), "id",
        audit_fact(&arena, audit, "id"), "image", audit_fact(&arena, audit, "image"), "runtime",
        audit_fact(&arena, audit, "runtime"), "incomplete", audit_fact(&arena, audit, "incomplete"),
        "verdict", verdict_names[audit_verdict(report, audit)], "score",
        score < 1 ? json_real(score) : json_integer((json_int_t)score)));
    add_paths_to_json(target, audit);
    json_object_set_new(target, "mcp_servers", servers);
    json_object_set_new(target, "results", results);
    return with_placement(target, audit);
}

static json_t *summary_to_json(const struct report *report)
{
    json_t *summary = must_have(json_object());
    for (enum status status = STATUS_FAIL; status <= STATUS_WAIVED; status++) {
        size_t count = 0;
        FOR_EACH (audit, report->audits)
            count += results_count(audit->results, status);
        json_object_set_new(summary, status_name(status), json_integer((json_int_t)count));
    }
    return summary;
}

static json_t *idle_waivers_to_json(struct waivers waivers)
{
    CLEANUP(arena_free) struct arena arena = {0};
    json_t *array = must_have(json_array());
    FOR_EACH (waiver, waivers)
        json_array_append_new(array, json_pack("{ss ss* ss* ss* ss* so ss}", "state",
                                               waiver_state_name(waiver->state), "rule",
                                               *waiver->rule ? waiver->rule : NULL, "target",
                                               waiver->target, "reason", waiver->reason, "expires",
                                               waiver->expires, "location",
                                               location_to_json(waiver->file, waiver->line),
                                               "message", idle_waiver_message(&arena, waiver)));
    return array;
}

static json_t *standard_to_json(const struct standard *standard)
{
    if (!standard)
        return NULL;
    json_t *manual = must_have(json_array());
    FOR_EACH (control, standard->manual)
        json_array_append_new(
            manual, json_pack("{ss ss}", "control", control->id, "check", control->check));
    return must_have(json_pack("{ss ss* so}", "title", standard->title, "not_covered",
                               standard->not_covered, "manual_controls", manual));
}

static void append_indented(struct buffer *output, const json_t *target)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    append_json(&text, target);
    for (const char *line = text.data, *end = NULL; *line; line = end + 1) {
        end = strchr(line, '\n');
        buffer_append_text(output, "\n    ");
        buffer_append(output, line, (size_t)(end - line));
    }
}

/* A reader that has seen enough, such as head(1), is no error. */
static int drain(struct buffer *output, int fd, struct error *error)
{
    int result = file_write_fd(fd, (struct span){output->data, output->size}, error);
    output->size = 0;
    return result < 0 && error->code != EPIPE ? -1 : 0;
}

/* The targets go into their empty array one by one: as a tree, all of them would take many times
 * the memory of their text. */
static int append_with_targets(const struct report *report, const json_t *document, int fd,
                               struct buffer *output, struct error *error)
{
    static const char opening[] = "\n  \"targets\": [";
    CLEANUP(buffer_free) struct buffer frame = {0};
    append_json(&frame, document);
    const char *closing = strstr(frame.data, opening) + strlen(opening);
    buffer_append(output, frame.data, (size_t)(closing - frame.data));
    FOR_EACH (audit, report->audits) {
        if (fd >= 0 && drain(output, fd, error) < 0)
            return -1;
        json_auto_t *target = audit_to_json(report, audit, error);
        if (!target)
            return -1;
        append_indented(output, target);
        buffer_append_text(output,
                           audit + 1 < report->audits.items + report->audits.count ? "," : "\n  ");
    }
    buffer_append_text(output, closing);
    return 0;
}

int write_json_through(const struct report *report, int fd, struct buffer *output,
                       struct error *error)
{
    json_auto_t *targets = must_have(json_array());
    json_t *errors = must_have(json_array());
    FOR_EACH (failure, report->failures)
        json_array_append_new(
            errors, json_pack("{ss ss}", "target", failure->name, "message", failure->message));

    json_auto_t *document = must_have(json_pack(
        "{si s{ss ss} ss s{ss sb} ss* so* sO so so so}", "schema_version", 1, "tool", "name",
        "mcpaudit", "version", MCPAUDIT_VERSION, "verdict", verdict_names[report_verdict(report)],
        "gate", "fail_on", severity_name(report->gate.fail_on), "strict", report->gate.strict,
        "profile", report->profile, "standard", standard_to_json(report->standard), "targets",
        targets, "errors", errors, "idle_waivers", idle_waivers_to_json(report->idle_waivers),
        "summary", summary_to_json(report)));
    json_object_set_new(document, "passed_over", json_text_array(report->notes));
    if (report->fix)
        json_object_set_new(document, "fix", fix_account_to_json(report->fix));
    if (report->scanned_at)
        json_object_set_new(document, "scanned_at", json_string(report->scanned_at));
    if (report->oldest_input)
        json_object_set_new(document, "oldest_input", json_string(report->oldest_input));
    if (report->changes)
        json_object_set_new(document, "changes", changes_to_json(report));
    return append_with_targets(report, document, fd, output, error);
}

int write_json(const struct report *report, struct buffer *output, struct error *error)
{
    return write_json_through(report, -1, output, error);
}
