#include "rules/evaluate.h"

#include "rules/fingerprint.h"
#include "rules/places.h"
#include "rules/sql.h"

enum { MAX_SUBJECTS = 20000, MAX_CHAIN = 16 };

#define BASES "observed declared inferred"

struct evaluation {
    struct arena *arena;
    struct compiled_rules *compiled;
    const char *basis; /* for rows that have none */
    const char *kind;  /* NULL for a target that runs */
    struct places places;
    struct results *results;
};

/* The rows of one rule that fail or are unknown. */
struct findings {
    struct results results;
    json_t *index_by_subject[STATUS_UNKNOWN + 1];
};

/* SQL would take any word for 0, which is a pass. */
static int check_truths(const struct query *row, struct error *error)
{
    static const char *const keys[] = {
        [WHERE] = "where", [FAIL_IF] = "fail_if", [NOT_APPLICABLE_IF] = "not_applicable_if"};
    for (int column = WHERE; column <= NOT_APPLICABLE_IF; column++)
        if (query_is_text(row, column))
            return error_set(error, "'%s' gives text; it must give 1, 0 or NULL", keys[column]);
    return 0;
}

static enum status row_status(const struct query *row)
{
    if (query_truth(row, NOT_APPLICABLE_IF) == YES)
        return STATUS_NOT_APPLICABLE;
    enum tristate fails = query_truth(row, FAIL_IF);
    if (query_truth(row, WHERE) == UNKNOWN || fails == UNKNOWN)
        return STATUS_UNKNOWN;
    if (fails == NO)
        return STATUS_PASS;
    return query_truth(row, NOT_APPLICABLE_IF) == UNKNOWN ? STATUS_UNKNOWN : STATUS_FAIL;
}

/* A result about the target as a whole. */
static struct result plain_result(const struct evaluation *evaluation, const struct rule *rule,
                                  enum status status, const char *message)
{
    return (struct result){.rule = rule,
                           .status = status,
                           .severity = rule->severity,
                           .subject = "",
                           .message = message,
                           .basis = evaluation->basis,
                           .fix = "",
                           .path = status == STATUS_UNKNOWN ? evaluation->places.path : NULL,
                           .line = status == STATUS_UNKNOWN ? evaluation->places.line : 0,
                           .cause = rule->id};
}

static void apply_lowering(struct arena *arena, const struct query *row, struct result *result)
{
    if (query_truth(row, LOWERING) == UNKNOWN)
        return;
    const struct lowering *lowering =
        &result->rule->lowerings.items[sqlite3_column_int(row->statement, LOWERING)];
    if (lowering->severity >= result->severity)
        return;
    result->severity = lowering->severity;
    if (result->status == STATUS_FAIL)
        result->message = arena_printf(arena, "%s (lowered to %s: %s)", result->message,
                                       severity_name(lowering->severity), lowering->reason);
}

static struct strings texts_from(struct arena *arena, const struct query *row, size_t first,
                                 size_t count)
{
    struct strings texts = {0};
    for (size_t column = first; column < first + count; column++)
        APPEND(arena, texts, query_text(row, arena, (int)column));
    return texts;
}

static void describe_declared(const struct evaluation *evaluation, const struct query *row,
                              struct result *result)
{
    const struct rule *rule = result->rule;
    struct arena *arena = evaluation->arena;
    result->identity =
        texts_from(arena, row, SETTINGS + rule->settings.count, rule->identity.count);
    /* The target's own place says less than that of the setting. */
    bool placed = result->path && !(text_equal(rule->rows, "target") && rule->settings.count > 0);
    if (!placed && evaluation->places.path)
        place_result(&evaluation->places, texts_from(arena, row, SETTINGS, rule->settings.count),
                     result);
}

static struct result row_result(const struct evaluation *evaluation, const struct rule *rule,
                                const struct query *row, enum status status)
{
    struct arena *arena = evaluation->arena;
    struct result result =
        plain_result(evaluation, rule, status,
                     query_text(row, arena, status == STATUS_FAIL ? MESSAGE : WHY_UNKNOWN));
    if (status == STATUS_UNKNOWN && !*result.message)
        result.message = "A fact that this rule needs could not be read";
    result.subject = query_text(row, arena, SUBJECT);
    result.fix = query_text(row, arena, FIX);
    if (rule->cause)
        result.cause = query_text(row, arena, CAUSE);
    apply_lowering(arena, row, &result);

    const char *basis = query_text(row, arena, query_column(row, "basis"));
    if (text_matches(basis, BASES))
        result.basis = basis;
    result.path = query_text(row, arena, query_column(row, "path"));
    int line = query_column(row, "line");
    result.line = line >= 0 ? sqlite3_column_int(row->statement, line) : 0;
    if (evaluation->kind)
        describe_declared(evaluation, row, &result);
    return result;
}

/* Of the rows with one subject, identity and status, the first of the most severe gives the result.
 */
static void keep_worst(struct arena *arena, struct findings *findings, struct result result)
{
    json_t *index_by_subject = findings->index_by_subject[result.status];
    const char *key = result.subject;
    FOR_EACH (part, result.identity)
        key = arena_printf(arena, "%s\n%s", key, *part);
    json_t *index = json_object_get(index_by_subject, key);
    size_t at = index ? (size_t)json_integer_value(index) : findings->results.count;
    if (at >= findings->results.count) {
        json_object_set_new(index_by_subject, key, json_integer((json_int_t)at));
        APPEND(arena, findings->results, result);
    } else if (result.severity > findings->results.items[at].severity) {
        findings->results.items[at] = result;
    }
}

/* An unknown result adds nothing to a failure of its subject, unless that one is less severe. */
static bool is_covered(const struct findings *findings, const struct result *result)
{
    json_t *index = json_object_get(findings->index_by_subject[STATUS_FAIL], result->subject);
    return result->status == STATUS_UNKNOWN && index &&
           findings->results.items[json_integer_value(index)].severity >= result->severity;
}

/* Adds the rows that fail or are unknown, and gives the worst status of all. `doubt` is why rows
 * may be missing, or NULL. `caveat` is what a row says that a pass leaves out. */
static int judge_rows(struct evaluation *evaluation, const struct rule *rule, const char *doubt,
                      enum status *worst, const char **caveat, struct error *error)
{
    CLEANUP(query_close) struct query row = {0};
    if (compiled_rule_open(evaluation->compiled, rule, evaluation->kind, &row, error) < 0)
        return -1;
    json_auto_t *failed = must_have(json_object());
    json_auto_t *unknown = must_have(json_object());
    struct findings findings = {
        .index_by_subject = {[STATUS_FAIL] = failed, [STATUS_UNKNOWN] = unknown}};
    *worst = STATUS_PASS;
    int found = 0;
    for (bool first = true; (found = query_next(&row, error)) > 0; first = false) {
        if (check_truths(&row, error) < 0)
            return -1;
        enum status status = row_status(&row);
        if (first || status < *worst)
            *worst = status;
        if (first)
            *caveat = query_text(&row, evaluation->arena, query_column(&row, "caveat"));
        if (status <= STATUS_UNKNOWN)
            keep_worst(evaluation->arena, &findings, row_result(evaluation, rule, &row, status));
        if (findings.results.count > MAX_SUBJECTS)
            return error_set(error, "more than the limit of %d findings", MAX_SUBJECTS);
    }
    if (doubt)
        keep_worst(evaluation->arena, &findings,
                   plain_result(evaluation, rule, STATUS_UNKNOWN, doubt));
    FOR_EACH (result, findings.results)
        if (!is_covered(&findings, result))
            APPEND(evaluation->arena, *evaluation->results, *result);
    return found;
}

struct coverage {
    enum source_status status;
    const char *reason;
};

/* If one source does not apply, neither does the rule, however well the others were read. */
static struct coverage worst_source(const struct evaluation *evaluation, const struct rule *rule)
{
    struct coverage worst = {SOURCE_READ, NULL};
    FOR_EACH (name, rule->needs) {
        const char *why = NULL;
        enum source_status status = snapshot_get_source(evaluation->compiled->mirror.snapshot,
                                                        evaluation->arena, *name, &why);
        if (status > worst.status || status == SOURCE_NOT_APPLICABLE)
            worst = (struct coverage){status, why};
        if (status == SOURCE_NOT_APPLICABLE)
            break;
    }
    return worst;
}

static int evaluate_rule(struct evaluation *evaluation, const struct rule *rule,
                         struct coverage coverage, struct error *error)
{
    const char *reason = coverage.reason;
    enum source_status source = coverage.status;
    enum status status = source == SOURCE_FAILED ? STATUS_UNKNOWN : STATUS_NOT_APPLICABLE;
    if (source == SOURCE_READ || source == SOURCE_PARTIAL) {
        const char *caveat = NULL;
        if (judge_rows(evaluation, rule, reason, &status, &caveat, error) < 0)
            return -1;
        if (source == SOURCE_PARTIAL || status <= STATUS_UNKNOWN)
            return 0;
        reason = status == STATUS_PASS ? "Nothing found" : "Does not apply to this target";
        if (status == STATUS_PASS && caveat)
            reason = arena_printf(evaluation->arena, "%s, but %s", reason, caveat);
    }
    APPEND(evaluation->arena, *evaluation->results, plain_result(evaluation, rule, status, reason));
    return 0;
}

static const struct result *direct_cause(struct results results, const json_t *failure_by_rule,
                                         const struct result *result)
{
    FOR_EACH (id, result->rule->caused_by) {
        json_t *index = json_object_get(failure_by_rule, *id);
        if (index)
            return &results.items[json_integer_value(index)];
    }
    return NULL;
}

/* A failure that follows from another rule's takes on the cause at the start of the chain. One
 * whose chain is a circle keeps its own. */
static void inherit_causes(struct results results)
{
    json_auto_t *failure_by_rule = must_have(json_object());
    FOR_EACH (result, results)
        if (result->status == STATUS_FAIL && !json_object_get(failure_by_rule, result->rule->id))
            json_object_set_new(failure_by_rule, result->rule->id,
                                json_integer(result - results.items));
    FOR_EACH (result, results) {
        const struct result *origin = result;
        const struct result *next = direct_cause(results, failure_by_rule, result);
        for (int links = 0; next && links < MAX_CHAIN; links++) {
            origin = next;
            next = direct_cause(results, failure_by_rule, origin);
        }
        if (result->status == STATUS_FAIL && origin != result && !next) {
            result->cause = origin->cause;
            result->follows = true;
        }
    }
}

int rules_evaluate_compiled(struct arena *arena, struct compiled_rules *compiled,
                            const struct snapshot *snapshot, struct results *results,
                            struct error *error)
{
    *results = (struct results){0};
    if (mirror_show(&compiled->mirror, snapshot, error) < 0)
        return -1;
    const struct snapshot *shown = compiled->mirror.snapshot;
    const char *basis = snapshot_value(shown, arena, "SELECT basis FROM target");
    const char *kind = snapshot_value(shown, arena, "SELECT kind FROM target");
    struct evaluation evaluation = {.arena = arena,
                                    .compiled = compiled,
                                    .basis = text_matches(basis, BASES) ? basis : "inferred",
                                    .kind = text_matches(kind, "container pid self") ? NULL : kind,
                                    .places = places_read(arena, shown),
                                    .results = results};
    FOR_EACH (rule, compiled->rules)
        if ((rule->remedy || !compiled->only_remedies) &&
            evaluate_rule(&evaluation, rule, worst_source(&evaluation, rule), error) < 0)
            return rule_blame(rule, error);
    inherit_causes(*results);
    results_add_fingerprints(arena, shown, *results);
    return 0;
}

int rules_evaluate(struct arena *arena, struct rules rules, const struct snapshot *snapshot,
                   struct results *results, struct error *error)
{
    CLEANUP(compiled_rules_close) struct compiled_rules compiled = {.rules = rules};
    return rules_evaluate_compiled(arena, &compiled, snapshot, results, error);
}
