#include "rules/baseline.h"

#include "base/file.h"
#include "base/timestamp.h"
#include "formats/json_stream.h"
#include "formats/json_values.h"
#include "rules/fingerprint.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define NO_REPORT "not a JSON report; 'mcpaudit -o FILE.json TARGET' saves one"
enum { MAX_FINDINGS = 1000000 };

struct reader {
    struct arena *arena;
    struct known_findings *findings;
    const json_t *rest;
    size_t targets;
};

const char *stored_text(struct arena *arena, const json_t *object, const char *path)
{
    const char *text = json_text_at(object, path);
    return text ? text_escape(arena, span_of(text)) : NULL;
}

const char *stored_text_or(struct arena *arena, const json_t *object, const char *path,
                           const char *otherwise)
{
    const char *text = stored_text(arena, object, path);
    return text ? text : otherwise;
}

const char *stored_time(struct arena *arena, const json_t *object, const char *path)
{
    const char *text = json_text_at(object, path);
    return timestamp_seconds(text) >= 0 ? arena_strdup(arena, text) : NULL;
}

static int add_finding(const struct reader *reader, const json_t *object,
                       struct known_finding finding, struct error *error)
{
    struct arena *arena = reader->arena;
    struct past_finding *past = &finding.past;
    const char *severity = json_text_at(object, "severity");
    past->fingerprint = stored_text(arena, object, "fingerprint");
    if (!severity || !past->fingerprint ||
        severity_parse(severity, SEVERITY_CRITICAL, &past->severity, error) < 0)
        return error_set(error, "expected a status, a severity and a fingerprint");
    if (reader->findings->count == MAX_FINDINGS)
        return error_set(error, "more than the limit of %d findings", MAX_FINDINGS);
    past->rule = stored_text_or(arena, object, "rule", "");
    past->subject = stored_text_or(arena, object, "subject", "");
    past->message = stored_text_or(arena, object, "message", "");
    past->first_seen = stored_time(arena, object, "first_seen");
    APPEND(arena, *reader->findings, finding);
    return 0;
}

/* `replica` may be the target itself. */
static void add_place(struct arena *arena, struct past_finding *past, const json_t *replica)
{
    if (json_text_at(replica, "name"))
        APPEND(arena, past->names, stored_text(arena, replica, "name"));
    if (json_text_at(replica, "node"))
        APPEND(arena, past->nodes, stored_text(arena, replica, "node"));
}

static struct past_finding describe_target(struct arena *arena, const json_t *target)
{
    struct origin origin =
        origin_make(arena, stored_text(arena, target, "kind"), stored_text(arena, target, "name"),
                    stored_text(arena, target, "location.path"));
    origin.command = stored_text(arena, target, "command");
    struct past_finding past = {
        .target = origin.in_user_files && !text_equal(origin.path, origin.name)
                      ? arena_printf(arena, "%s: %s", origin.path, origin.name)
                      : origin.name,
        .target_key = target_key(arena, &origin, stored_text(arena, target, "pod_namespace"),
                                 stored_text(arena, target, "workload"),
                                 stored_text(arena, target, "container_name")),
    };
    const json_t *replicas = json_at(target, "replicas");
    for (size_t i = 0; i < json_array_size(replicas); i++)
        add_place(arena, &past, json_array_get(replicas, i));
    if (json_array_size(replicas) == 0)
        add_place(arena, &past, target);
    return past;
}

static int read_result(const struct reader *reader, const json_t *target, const json_t *result,
                       struct past_finding past, struct error *error)
{
    struct known_finding finding = {.past = past};
    if (!status_parse(json_text_at(result, "status"), &finding.status))
        return error_set(error, "expected a status, a severity and a fingerprint");
    if (finding.status == STATUS_PASS || finding.status == STATUS_NOT_APPLICABLE)
        return 0;
    finding.is_failure = finding.status == STATUS_FAIL ||
                         text_equal(json_text_at(result, "waiver.status_before"), "fail");
    const json_t *places = json_at(result, "only_in");
    if (json_array_size(places) > 0)
        finding.past.names = finding.past.nodes = (struct strings){0};
    for (size_t i = 0; i < json_array_size(places); i++) {
        size_t place = (size_t)json_integer_value(json_array_get(places, i));
        add_place(reader->arena, &finding.past, json_array_get(json_at(target, "replicas"), place));
    }
    return add_finding(reader, result, finding, error);
}

static int read_target(json_t *target, void *context, struct error *error)
{
    struct reader *reader = context;
    const json_t *results = json_at(target, "results");
    reader->targets++;
    if (json_at(reader->rest, "format"))
        return error_set(error, NO_REPORT);
    if (!json_is_array(results))
        return error_set(error, "target %zu: it has no results", reader->targets);
    struct past_finding past = describe_target(reader->arena, target);
    for (size_t i = 0; i < json_array_size(results); i++)
        if (read_result(reader, target, json_array_get(results, i), past, error) < 0)
            return error_wrap(error, "target %zu: result %zu", reader->targets, i + 1);
    return 0;
}

struct strings stored_texts(struct arena *arena, const json_t *object, const char *path)
{
    struct strings texts = json_strings_at(arena, object, path);
    FOR_EACH (text, texts)
        *text = text_escape(arena, span_of(*text));
    return texts;
}

static int read_unconfirmed(const struct reader *reader, const json_t *entry, struct error *error)
{
    struct arena *arena = reader->arena;
    struct past_finding past = {
        .target = stored_text_or(arena, entry, "target", ""),
        .last_seen = stored_time(arena, entry, "last_seen"),
        .fate = FATE_TARGET_ABSENT,
        .target_key = stored_text_or(arena, entry, "target_key", ""),
        .names = stored_texts(arena, entry, "names"),
        .nodes = stored_texts(arena, entry, "nodes"),
    };
    while (past.fate > FATE_WAIVED &&
           !text_equal(json_text_at(entry, "state"), fate_name(past.fate)))
        past.fate--;
    /* A waived one is among the results. */
    if (past.fate == FATE_WAIVED)
        return 0;
    return add_finding(reader, entry, (struct known_finding){past, STATUS_FAIL, true, true}, error);
}

static int compare_findings(const void *left, const void *right)
{
    const struct known_finding *a = left;
    const struct known_finding *b = right;
    return strcmp(a->past.fingerprint, b->past.fingerprint);
}

static void keep_worse(const struct known_finding **worst, const struct known_finding *finding)
{
    if (!*worst || finding->past.severity > (*worst)->past.severity)
        *worst = finding;
}

static void group_findings(struct arena *arena, struct known_findings all,
                           struct baseline *baseline)
{
    if (all.count > 0)
        qsort(all.items, all.count, sizeof *all.items, compare_findings);
    FOR_EACH (finding, all) {
        if (finding == all.items || compare_findings(finding - 1, finding) != 0)
            APPEND(arena, baseline->groups, {.findings.items = finding});
        struct known_group *group = &baseline->groups.items[baseline->groups.count - 1];
        group->findings.count++;
        group->first_seen = timestamp_earlier(group->first_seen, finding->past.first_seen);
        keep_worse(&group->worst, finding);
        if (finding->status != STATUS_WAIVED)
            keep_worse(&group->worst_unwaived, finding);
        if (finding->status != STATUS_WAIVED && !finding->is_carried)
            keep_worse(&group->worst_confirmed, finding);
    }
}

static int read_report(struct arena *arena, struct json_stream *stream, struct baseline *baseline,
                       struct error *error)
{
    *baseline = (struct baseline){.exists = true};
    json_auto_t *rest = must_have(json_object());
    struct known_findings findings = {0};
    struct reader reader = {arena, &findings, rest, 0};
    int found = json_stream_next(stream, "targets", read_target, &reader, rest, error);
    if (found < 0)
        return -1;
    if (found == 0 || !json_stream_has_ended(stream))
        return error_set(error, "line %zu: not valid JSON", stream->line_breaks + 1);
    if (!json_is_array(json_at(rest, "targets")) || json_at(rest, "format"))
        return error_set(error, NO_REPORT);
    if (json_integer_at(rest, "schema_version") != 1)
        return error_set(error, "this mcpaudit reads reports with schema_version 1 only");
    baseline->scanned_at = stored_time(arena, rest, "scanned_at");
    const json_t *unconfirmed = json_at(rest, "changes.unconfirmed");
    for (size_t i = 0; i < json_array_size(unconfirmed); i++)
        if (read_unconfirmed(&reader, json_array_get(unconfirmed, i), error) < 0)
            return error_wrap(error, "unconfirmed finding %zu", i + 1);
    group_findings(arena, findings, baseline);
    return 0;
}

int baseline_load(struct arena *arena, const char *path, struct baseline *baseline,
                  struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(error, "%s", path);
    CLEANUP(json_stream_close) struct json_stream stream = {.fd = fd};
    return read_report(arena, &stream, baseline, error) < 0 ? error_wrap(error, "%s", path) : 0;
}

int baseline_load_if_any(struct arena *arena, const char *path, struct baseline *baseline,
                         struct error *error)
{
    struct stat file;
    *baseline = (struct baseline){0};
    if (stat(path, &file) < 0 ? errno == ENOENT : S_ISREG(file.st_mode) && file.st_size == 0)
        return 0;
    return baseline_load(arena, path, baseline, error);
}

static int compare_to_group(const void *fingerprint, const void *item)
{
    const struct known_group *group = item;
    return strcmp(fingerprint, group->worst->past.fingerprint);
}

struct known_group baseline_find(const struct baseline *baseline, const char *fingerprint)
{
    if (baseline->groups.count == 0)
        return (struct known_group){0};
    const struct known_group *group =
        bsearch(fingerprint, baseline->groups.items, baseline->groups.count, sizeof *group,
                compare_to_group);
    return group ? *group : (struct known_group){0};
}

bool known_covers(const struct known_finding *finding, const struct result *result)
{
    return finding && finding->past.severity >= result->severity;
}

void baseline_mark(const struct baseline *baseline, struct results results)
{
    /* One that was waived must come back when its waiver ends. */
    FOR_EACH (result, results)
        if (result_is_open(result))
            result->known |=
                known_covers(baseline_find(baseline, result->fingerprint).worst_confirmed, result);
}
