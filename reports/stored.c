#include "reports/stored.h"

#include "formats/json_values.h"
#include "reports/history.h"
#include "reports/merge.h"
#include "rules/fingerprint.h"

#include <string.h>

enum { MAX_OTHER_RULES = 1000, MAX_PATHS_READ = 100, MAX_STEPS = 32, MAX_SERVERS_READ = 10000 };

void stored_reader_open(struct stored_reader *reader, struct rules *rules)
{
    struct rule *items =
        arena_alloc(reader->arena, (rules->count + MAX_OTHER_RULES) * sizeof *items);
    rules->items = memcpy(items, rules->items, rules->count * sizeof *items);
    reader->rules = rules;
    reader->own_rules = rules->count;
}

static bool consists_of(const char *text, const char *other_character, size_t least, size_t most)
{
    return text && strlen(text) >= least && strlen(text) <= most &&
           !text_matches(text, other_character);
}

/* A node may have run rules of its own, or a newer mcpaudit. */
static const struct rule *rule_named(const struct stored_reader *reader, const char *id,
                                     enum severity severity)
{
    struct rules *rules = reader->rules;
    if (!consists_of(id, "*[!-A-Za-z0-9._]*", 1, 64))
        return NULL;
    const struct rule *rule = rules_find(*rules, id);
    if (rule || rules->count == reader->own_rules + MAX_OTHER_RULES)
        return rule;
    id = arena_strdup(reader->arena, id);
    rules->items[rules->count] =
        (struct rule){.id = id, .title = id, .why = "", .fix = "", .severity = severity};
    return &rules->items[rules->count++];
}

static int64_t line_in(const json_t *object)
{
    json_int_t line = json_integer_at(object, "location.line");
    return line > 0 && line <= INT32_MAX ? line : 0;
}

static int read_waiver(struct arena *arena, const struct stored_reader *reader,
                       const json_t *object, struct result *result, struct error *error)
{
    struct waiver *waiver = arena_alloc(arena, sizeof *waiver);
    *waiver = (struct waiver){.rule = result->rule->id,
                              .reason = stored_text(arena, object, "reason"),
                              .expires = stored_text(arena, object, "expires"),
                              .file = stored_text(arena, object, "location.path"),
                              .line = line_in(object)};
    if (!waiver->reason || !waiver->file ||
        !status_parse(json_text_at(object, "status_before"), &result->status_before) ||
        result->status_before > STATUS_UNKNOWN)
        return error_set(error, "its waiver needs a reason, a location and status_before");
    if (waiver->expires && strcmp(waiver->expires, reader->today) < 0)
        result->status = result->status_before;
    else
        result->waiver = waiver;
    return 0;
}

static int read_result(struct arena *arena, const struct stored_reader *reader,
                       const json_t *object, struct audit *audit, struct error *error)
{
    struct result result = {.subject = stored_text(arena, object, "subject"),
                            .message = stored_text(arena, object, "message"),
                            .basis = stored_text(arena, object, "basis"),
                            .fingerprint = stored_text(arena, object, "fingerprint"),
                            .fix = stored_text_or(arena, object, "fix", ""),
                            .path = stored_text(arena, object, "location.path"),
                            .line = line_in(object),
                            .first_seen = stored_time(arena, object, "first_seen")};
    if (!status_parse(json_text_at(object, "status"), &result.status) ||
        severity_parse(stored_text_or(arena, object, "severity", ""), SEVERITY_CRITICAL,
                       &result.severity, error) < 0 ||
        !result.subject || !result.message ||
        !text_matches(result.basis, "observed declared inferred") ||
        !consists_of(result.fingerprint, "*[!0-9a-f]*", 32, 32))
        return error_set(error,
                         "expected a status, severity, subject, basis, message and fingerprint");
    result.rule = rule_named(reader, json_text_at(object, "rule"), result.severity);
    if (!result.rule)
        return error_set(error, "expected a rule's id, and at most %d that are not known here",
                         MAX_OTHER_RULES);
    result.cause = stored_text_or(arena, object, "cause", result.rule->id);
    if (result.status == STATUS_WAIVED &&
        read_waiver(arena, reader, json_at(object, "waiver"), &result, error) < 0)
        return -1;
    const json_t *places = json_at(object, "only_in");
    for (size_t i = 0; i < json_array_size(places); i++) {
        size_t place = (size_t)json_integer_value(json_array_get(places, i));
        if (place >= audit->replicas.count)
            return error_set(error, "only_in names a replica that is not listed");
        APPEND(arena, result.only_in, place);
    }
    APPEND(arena, audit->results, result);
    return 0;
}

/* The report has each failure's cause, but not whether that is another rule's. */
static void find_followers(const struct stored_reader *reader, struct results results,
                           const bool *fails)
{
    FOR_EACH (result, results)
        FOR_EACH (id, result->rule->caused_by) {
            const struct rule *cause = rules_find(*reader->rules, *id);
            result->follows |=
                result->status == STATUS_FAIL && cause && fails[cause - reader->rules->items];
        }
}

static void complete_results(struct arena *arena, const struct stored_reader *reader,
                             struct audit *audit)
{
    bool *ran = arena_alloc(arena, reader->rules->count * sizeof *ran);
    bool *fails = arena_alloc(arena, reader->rules->count * sizeof *fails);
    FOR_EACH (result, audit->results) {
        ran[result->rule - reader->rules->items] = true;
        fails[result->rule - reader->rules->items] |= result->status == STATUS_FAIL;
    }
    find_followers(reader, audit->results, fails);
    for (size_t i = 0; i < reader->own_rules; i++) {
        if (ran[i])
            continue;
        const struct rule *rule = &reader->rules->items[i];
        struct result result = {.rule = rule,
                                .status = STATUS_UNKNOWN,
                                .severity = rule->severity,
                                .subject = "",
                                .message = "The report that was merged has no result of this rule",
                                .basis = "inferred",
                                .fix = "",
                                .cause = rule->id};
        result.fingerprint = result_fingerprint(arena, audit_key(arena, audit), &result);
        APPEND(arena, audit->results, result);
    }
}

static const char *read_servers(struct arena *arena, const json_t *list)
{
    json_auto_t *servers = must_have(json_array());
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *server = json_array_get(list, i);
        json_t *sandboxed = json_at(server, "sandboxed");
        json_array_append_new(servers,
                              json_pack("{ss ss sO? sb sb ss?}", "name",
                                        stored_text_or(arena, server, "name", ""), "transport",
                                        stored_text_or(arena, server, "transport", ""), "sandboxed",
                                        json_is_boolean(sandboxed) ? sandboxed : NULL, "disabled",
                                        json_is_true(json_at(server, "disabled")), "running",
                                        json_is_true(json_at(server, "running")), "config",
                                        stored_text(arena, server, "config")));
    }
    AUTO_FREE char *text = must_have(json_dumps(servers, JSON_COMPACT));
    return arena_strdup(arena, text);
}

static size_t count_at(const json_t *object, const char *path)
{
    json_int_t count = json_integer_at(object, path);
    return count > 0 && count <= INT32_MAX ? (size_t)count : 0;
}

static int read_path(struct arena *arena, const json_t *object, struct audit *audit,
                     struct error *error)
{
    struct exposure_path path = {.id = stored_text_or(arena, object, "id", ""),
                                 .title = stored_text_or(arena, object, "title", ""),
                                 .certain = json_is_true(json_at(object, "certain")),
                                 .waived = json_is_true(json_at(object, "waived")),
                                 .servers = stored_texts(arena, object, "servers"),
                                 .assets = stored_texts(arena, object, "assets"),
                                 .fix = stored_text_or(arena, object, "fix", "")};
    const json_t *steps = json_at(object, "steps");
    if (json_array_size(steps) > MAX_STEPS || audit->paths.count == MAX_PATHS_READ)
        return error_set(error, "more than the limit of %d paths or %d steps", MAX_PATHS_READ,
                         MAX_STEPS);
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        const struct result *evidence = find_evidence(audit->results, json_text_at(step, "rule"),
                                                      json_text_at(step, "fingerprint"));
        path.waived &= !evidence || !result_is_open(evidence);
        APPEND(arena, path.steps,
               {stored_text_or(arena, step, "text", ""), evidence,
                json_is_true(json_at(step, "certain"))});
    }
    if (severity_parse(stored_text_or(arena, object, "severity", ""), SEVERITY_CRITICAL,
                       &path.severity, error) < 0)
        return -1;
    APPEND(arena, audit->paths, path);
    return 0;
}

static struct access_graph read_graph(struct arena *arena, const json_t *object)
{
    struct access_graph graph = {.readers = stored_texts(arena, object, "readers"),
                                 .secrets = stored_texts(arena, object, "secrets"),
                                 .networks = stored_texts(arena, object, "networks"),
                                 .left_out = count_at(object, "left_out")};
    const json_t *edges = json_at(object, "edges");
    for (size_t i = 0; i < json_array_size(edges); i++) {
        const json_t *edge = json_array_get(edges, i);
        APPEND(arena, graph.edges,
               {stored_text_or(arena, edge, "from", ""), stored_text_or(arena, edge, "to", ""),
                stored_text_or(arena, edge, "via", ""), json_is_true(json_at(edge, "certain"))});
    }
    return graph;
}

static int read_paths(struct arena *arena, const json_t *target, struct audit *audit,
                      struct error *error)
{
    const json_t *paths = json_at(target, "paths");
    for (size_t i = 0; i < json_array_size(paths); i++)
        if (read_path(arena, json_array_get(paths, i), audit, error) < 0)
            return error_wrap(error, "path %zu", i + 1);
    audit->paths.left_out = count_at(target, "paths_left_out");
    audit->paths.doubt = stored_text(arena, target, "paths_incomplete");
    audit->graph = read_graph(arena, json_at(target, "graph"));
    return 0;
}

static int read_facts(const json_t *target, struct snapshot *snapshot, struct error *error)
{
    static const char *const names[] = {"kind",   "name",          "id",       "image",
                                        "node",   "engine",        "runtime",  "incomplete",
                                        "pod",    "pod_namespace", "workload", "container_name",
                                        "command"};
    if (!json_text_at(target, "kind") || !json_text_at(target, "name") ||
        json_array_size(json_at(target, "results")) == 0)
        return error_set(error, "expected a kind, a name and results");
    struct column columns[COUNT_OF(names) + 3] = {
        text_column("basis", "inferred"),
        text_column("path", json_text_at(target, "location.path")),
        optional_column("line", line_in(target) > 0 ? line_in(target) : -1),
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        columns[i + 3] = text_column(names[i], json_text_at(target, names[i]));
    snapshot_insert(snapshot, "target", columns, COUNT_OF(columns));
    return snapshot_check(snapshot, error);
}

int stored_audit(struct arena *arena, const struct stored_reader *reader, const json_t *target,
                 struct snapshot *snapshot, struct audit *audit, struct error *error)
{
    if (read_facts(target, snapshot, error) < 0)
        return -1;
    if (json_array_size(json_at(target, "mcp_servers")) > MAX_SERVERS_READ ||
        json_array_size(json_at(target, "results")) > MAX_RESULTS)
        return error_set(error, "more than the limit of %d servers or %d results", MAX_SERVERS_READ,
                         MAX_RESULTS);
    *audit = audit_of(arena, snapshot);
    audit->servers = read_servers(arena, json_at(target, "mcp_servers"));
    const json_t *replicas = json_at(target, "replicas");
    for (size_t i = 0; i < json_array_size(replicas); i++) {
        const json_t *replica = json_array_get(replicas, i);
        APPEND(arena, audit->replicas,
               {stored_text_or(arena, replica, "name", audit->origin.name),
                stored_text(arena, replica, "node"), stored_text(arena, replica, "id")});
    }
    const json_t *results = json_at(target, "results");
    for (size_t i = 0; i < json_array_size(results); i++)
        if (read_result(arena, reader, json_array_get(results, i), audit, error) < 0)
            return error_wrap(error, "result %zu", i + 1);
    complete_results(arena, reader, audit);
    return read_paths(arena, target, audit, error);
}
