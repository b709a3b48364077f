/* SARIF 2.1.0, as GitHub's code scanning takes it. Failures are results. What could not be
 * checked is a notification, and a result as well when --strict makes it fail the gate. A waived
 * finding is only a notification, since GitHub ignores suppressions. */
#include "reports/findings.h"

#include "formats/json_values.h"
#include "reports/fixes.h"
#include "reports/paths.h"
#include "rules/template.h"

#include <ctype.h>
#include <string.h>

#define SARIF_SCHEMA                                                                               \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

/* GitHub's limits. */
enum { MAX_DESCRIPTION = 1024, MAX_TAGS = 20, MAX_RESULTS = 25000 };

static const struct {
    const char *level, *security_severity;
} grades[] = {
    [SEVERITY_INFO] = {"note", "0.0"},      [SEVERITY_LOW] = {"note", "3.0"},
    [SEVERITY_MEDIUM] = {"warning", "5.5"}, [SEVERITY_HIGH] = {"error", "8.0"},
    [SEVERITY_CRITICAL] = {"error", "9.5"},
};

/* In a message, braces are placeholders and brackets make links. A target's text must do
 * neither, nor become an HTML tag in a viewer that renders Markdown. */
static json_t *message_within(const char *text, size_t limit)
{
    enum { LONGEST_CHARACTER = 4 };
    CLEANUP(buffer_free) struct buffer escaped = {0};
    for (const char *c = text; *c; c++) {
        if ((*c & 0xc0) != 0x80 && escaped.size + LONGEST_CHARACTER > limit)
            break;
        if (*c == '{' || *c == '}')
            buffer_append(&escaped, c, 1);
        else if (strchr("[]\\<", *c))
            buffer_append_text(&escaped, "\\");
        buffer_append(&escaped, c, 1);
    }
    return must_have(json_pack("{ss}", "text", buffer_text(&escaped)));
}

static json_t *message(const char *text)
{
    return message_within(text, SIZE_MAX);
}

static json_t *tags(struct arena *arena, const struct rule *rule)
{
    struct strings names = {0};
    APPEND(arena, names, "security");
    FOR_EACH (reference, rule->references) {
        const char *prefix = text_equal(reference->standard, "cwe")
                                 ? "external/cwe/cwe-"
                                 : arena_printf(arena, "%s/", reference->standard);
        FOR_EACH (id, reference->ids)
            if (names.count < MAX_TAGS)
                strings_add_once(arena, &names, arena_printf(arena, "%s%s", prefix, *id));
    }
    return json_text_array(names);
}

static json_t *rule_to_sarif(struct arena *arena, const struct rule *rule)
{
    const char *why = *rule->why ? rule->why : rule->title;
    const char *help =
        *rule->fix ? arena_printf(arena, "%s\n\nFix: %s", why, template_outline(arena, rule->fix))
                   : why;
    return must_have(json_pack("{ss so so so s{ss} s{so ss}}", "id", rule->id, "shortDescription",
                               message_within(rule->title, MAX_DESCRIPTION), "fullDescription",
                               message_within(why, MAX_DESCRIPTION), "help", message(help),
                               "defaultConfiguration", "level", grades[rule->severity].level,
                               "properties", "tags", tags(arena, rule), "security-severity",
                               grades[rule->severity].security_severity));
}

/* Relative and percent-encoded, with no "." or ".." left to lead elsewhere. */
static const char *path_to_uri(struct arena *arena, const char *path)
{
    CLEANUP(buffer_free) struct buffer uri = {0};
    struct strings segments = text_split(arena, span_of(path), "/");
    FOR_EACH (segment, segments) {
        if (text_matches(*segment, ". .."))
            continue;
        buffer_join(&uri, "/", "");
        for (const unsigned char *c = (const unsigned char *)*segment; *c; c++)
            buffer_printf(&uri, isalnum(*c) || strchr("-._~", *c) ? "%c" : "%%%02X", *c);
    }
    return uri.size > 0 ? arena_strdup(arena, uri.data) : "container";
}

/* Every result needs a file. Where the target has none, a made-up path says where the finding is.
 */
static struct place place_of(struct arena *arena, const struct audit *audit,
                             const struct origin *origin, const struct result *result)
{
    if (origin->in_user_files)
        return origin_place(arena, origin, result);
    if (origin->path)
        return (struct place){origin->path, 1};
    const char *definition = origin_path(arena, origin, audit_fact(arena, audit, "definition"));
    if (definition)
        return (struct place){*definition == '/' ? path_basename(definition) : definition, 1};
    return (struct place){arena_printf(arena, "%s/%s/%s",
                                       text_equal(origin->kind, "image") ? "images" : "containers",
                                       origin->name, result->path ? result->path : ""),
                          result->path ? result->line : 1};
}

static json_t *locations(struct arena *arena, const struct audit *audit,
                         const struct origin *origin, const struct result *result)
{
    struct place place = place_of(arena, audit, origin, result);
    return must_have(json_pack("[{s{s{ss} s{sI}} s[{ss ss}]}]", "physicalLocation",
                               "artifactLocation", "uri", path_to_uri(arena, place.path), "region",
                               "startLine", (json_int_t)(place.line > 0 ? place.line : 1),
                               "logicalLocations", "name", origin->name, "kind", "resource"));
}

static json_t *path_to_sarif(struct arena *arena, const struct audit *audit,
                             const struct origin *origin, const struct exposure_path *path)
{
    static const struct result nowhere = {0};
    json_t *steps = must_have(json_array());
    FOR_EACH (step, path->steps) {
        json_auto_t *places =
            locations(arena, audit, origin, step->evidence ? step->evidence : &nowhere);
        json_t *location = json_array_get(places, 0);
        json_object_set_new(location, "message", message(arena_printf(arena, "%s.", step->text)));
        json_array_append_new(steps, json_pack("{sO}", "location", location));
    }
    const char *text =
        arena_printf(arena, "%s. Break it: %s", path_heading(arena, path), path->fix);
    return must_have(
        json_pack("{so s[{so}]}", "message", message(text), "threadFlows", "locations", steps));
}

static bool is_evidence(const struct exposure_path *path, const struct result *result)
{
    FOR_EACH (step, path->steps)
        if (step->evidence == result)
            return true;
    return false;
}

/* The exposure paths that the result is a step of; NULL for none. */
static json_t *code_flows(struct arena *arena, const struct audit *audit,
                          const struct origin *origin, const struct result *result)
{
    json_auto_t *flows = must_have(json_array());
    FOR_EACH (path, audit->paths)
        if (is_evidence(path, result))
            json_array_append_new(flows, path_to_sarif(arena, audit, origin, path));
    return json_array_size(flows) > 0 ? json_incref(flows) : NULL;
}

static json_t *replacement_to_sarif(const struct replacement *item)
{
    return must_have(json_pack(
        "{s{sI sI sI sI} s{ss}}", "deletedRegion", "startLine", (json_int_t)item->start_line,
        "startColumn", (json_int_t)item->start_column, "endLine", (json_int_t)item->end_line,
        "endColumn", (json_int_t)item->end_column, "insertedContent", "text", item->text));
}

/* NULL for no fix. One can only change files that are there, and a URI only names those below the
 * working folder. */
static json_t *fixes_to_sarif(struct arena *arena, const struct repair_record *repair)
{
    if (!repair || repair->replacements.count == 0 || repair->new_files.count > 0)
        return NULL;
    json_auto_t *changes = must_have(json_array());
    json_t *replacements = NULL;
    FOR_EACH (item, repair->replacements) {
        if (text_matches(item->path, "/* ../*"))
            return NULL;
        if (!replacements || !text_equal(item->path, item[-1].path)) {
            replacements = must_have(json_array());
            json_array_append_new(changes, json_pack("{s{ss} so}", "artifactLocation", "uri",
                                                     path_to_uri(arena, item->path), "replacements",
                                                     replacements));
        }
        json_array_append_new(replacements, replacement_to_sarif(item));
    }
    return must_have(json_pack("[{so sO}]", "description", message(repair_text(arena, repair)),
                               "artifactChanges", changes));
}

static json_t *result_to_sarif(const struct report *report, const struct audit *audit,
                               const struct origin *origin, const struct result *result)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *baseline_state = result->known ? "unchanged" : "new";
    const char *text =
        arena_printf(&arena, "%s: %s%s.", origin->name,
                     result->status == STATUS_UNKNOWN ? "Not checked: " : "", result->message);
    if (result->status == STATUS_FAIL && *result->fix)
        text = arena_printf(&arena, "%s Fix: %s", text, result->fix);
    return must_have(
        json_pack("{ss sI ss so so ss* s{ss ss} s{ss ss ss} so* so*}", "ruleId", result->rule->id,
                  "ruleIndex", (json_int_t)(result->rule - report->rules.items), "level",
                  grades[result->severity].level, "message", message(text), "locations",
                  locations(&arena, audit, origin, result), "baselineState",
                  report->has_baseline ? baseline_state : NULL, "partialFingerprints",
                  "primaryLocationLineHash", arena_printf(&arena, "%s:1", result->fingerprint),
                  "mcpaudit/v1", result->fingerprint, "properties", "severity",
                  severity_name(result->severity), "subject", result->subject, "basis",
                  result->basis, "fixes", fixes_to_sarif(&arena, audit_repair(audit, result)),
                  "codeFlows", code_flows(&arena, audit, origin, result)));
}

static void notify(json_t *notifications, const char *level, const char *text)
{
    json_array_append_new(notifications,
                          json_pack("{ss so}", "level", level, "message", message(text)));
}

static void notify_of_manual_controls(struct arena *arena, json_t *notifications,
                                      const struct standard *standard)
{
    notify(notifications, "note",
           arena_printf(arena, "%s: %s", standard->title, standard->not_covered));
    FOR_EACH (control, standard->manual)
        notify(notifications, "note",
               arena_printf(arena, "No scanner can decide %s %s: %s", standard->label, control->id,
                            control->check));
}

static json_t *collect_notifications(struct arena *arena, const struct report *report)
{
    json_t *notifications = must_have(json_array());
    FOR_EACH (failure, report->failures)
        notify(notifications, "error", failure->message);
    FOR_EACH (audit, report->audits) {
        const char *name = audit_fact(arena, audit, "name");
        if (audit_verdict(report, audit) == VERDICT_ERROR)
            notify(notifications, "error",
                   arena_printf(arena, "%s: %s", name, audit_fact(arena, audit, "incomplete")));
        FOR_EACH (result, audit->results) {
            if (result->status == STATUS_WAIVED)
                notify(notifications, "note",
                       arena_printf(arena, "%s: %s is waived: %s", name, result->rule->id,
                                    waiver_terms(arena, result->waiver)));
            if (result->status == STATUS_UNKNOWN)
                notify(notifications, "warning",
                       arena_printf(arena, "%s: %s was not checked: %s", name, result->rule->id,
                                    result->message));
        }
    }
    FOR_EACH (note, report->notes)
        notify(notifications, "warning", *note);
    FOR_EACH (waiver, report->idle_waivers)
        notify(notifications, "warning", idle_waiver_text(arena, waiver));
    if (report->standard && report->standard->not_covered)
        notify_of_manual_controls(arena, notifications, report->standard);
    return notifications;
}

/* The worst first, so that it is the least of them that the limit leaves out. */
static json_t *collect_results(const struct report *report, json_t *notifications)
{
    json_t *results = must_have(json_array());
    bool cut = false;
    for (int severity = SEVERITY_CRITICAL; severity >= SEVERITY_INFO; severity--) {
        FOR_EACH (audit, report->audits) {
            struct origin origin = audit->origin;
            FOR_EACH (result, audit->results) {
                if ((int)result->severity != severity ||
                    (result->status != STATUS_FAIL && !gate_stops(report->gate, result)))
                    continue;
                cut = json_array_size(results) == MAX_RESULTS;
                if (!cut)
                    json_array_append_new(results, result_to_sarif(report, audit, &origin, result));
            }
        }
    }
    if (cut)
        notify(notifications, "warning", "Only the worst 25000 findings are listed.");
    return results;
}

int write_sarif(const struct report *report, struct buffer *output, struct error *error)
{
    (void)error;
    CLEANUP(arena_free) struct arena arena = {0};
    json_t *rules = must_have(json_array());
    FOR_EACH (rule, report->rules)
        json_array_append_new(rules, rule_to_sarif(&arena, rule));
    json_t *notifications = collect_notifications(&arena, report);
    json_t *results = collect_results(report, notifications);

    json_auto_t *document = must_have(json_pack(
        "{ss ss s[{s{s{ss ss ss so}} s[{sb so}] ss so}]}", "$schema", SARIF_SCHEMA, "version",
        "2.1.0", "runs", "tool", "driver", "name", "mcpaudit", "version", MCPAUDIT_VERSION,
        "semanticVersion", MCPAUDIT_VERSION, "rules", rules, "invocations", "executionSuccessful",
        report_verdict(report) != VERDICT_ERROR, "toolExecutionNotifications", notifications,
        "columnKind", "utf16CodeUnits", "results", results));
    append_json(output, document);
    return 0;
}
