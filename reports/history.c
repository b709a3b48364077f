#include "reports/history.h"

#include "base/timestamp.h"
#include "formats/json_values.h"
#include "rules/fingerprint.h"

#include <stdlib.h>
#include <string.h>

/* Without an end, every container that ever ran would stay in the report. */
enum { CARRIED_SECONDS = 30 * 24 * 3600 };

/* The JSON objects are sets. */
struct today {
    struct arena *arena;
    const struct report *report;
    json_t *fails_by_fingerprint; /* false if it is waived */
    json_t *doubts_by_target;     /* the rules that some replica could not be judged by */
    json_t *nodes, *failed, *incomplete;
    json_t *names;
    json_t *pods; /* their containers' keys */
};

const char *audit_key(struct arena *arena, const struct audit *audit)
{
    return target_key(arena, &audit->origin, audit_fact(arena, audit, "pod_namespace"),
                      audit_fact(arena, audit, "workload"),
                      audit_fact(arena, audit, "container_name"));
}

static void add_to(json_t *set, const char *member)
{
    if (member)
        json_set_add(set, member);
}

static void mark_result(const struct report *report, const struct baseline *earlier,
                        struct result *result)
{
    struct known_group found = baseline_find(earlier, result->fingerprint);
    bool is_waived = result->status == STATUS_WAIVED;
    result->change = known_covers(is_waived ? found.worst : found.worst_unwaived, result)
                         ? CHANGE_UNCHANGED
                         : CHANGE_NEW;
    if (found.worst)
        result->first_seen = timestamp_earlier(
            result->first_seen, timestamp_earlier(found.first_seen, earlier->scanned_at));
    if (!result->first_seen)
        result->first_seen = report->scanned_at;
}

static void take_in(struct today *today, const struct baseline *earlier, struct audit *audit)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    const char *key = audit_key(&scratch, audit);
    if (!json_object_get(today->doubts_by_target, key))
        json_object_set_new(today->doubts_by_target, key, json_object());
    add_to(today->incomplete, audit_fact(&scratch, audit, "incomplete") ? key : NULL);
    add_to(today->nodes, audit_fact(&scratch, audit, "node"));
    add_to(today->pods, audit_fact(&scratch, audit, "pod_namespace") ? key : NULL);
    add_to(today->names, audit->origin.name);
    FOR_EACH (replica, audit->replicas)
        add_to(today->nodes, replica->node);
    FOR_EACH (result, audit->results) {
        if (!result_is_finding(result))
            continue;
        mark_result(today->report, earlier, result);
        if (result_judgement(result) == STATUS_UNKNOWN)
            add_to(json_object_get(today->doubts_by_target, key), result->rule->id);
        else if (!json_is_true(json_object_get(today->fails_by_fingerprint, result->fingerprint)))
            json_object_set_new(today->fails_by_fingerprint, result->fingerprint,
                                json_boolean(result->status == STATUS_FAIL));
    }
}

/* A pod that failed has only its name, NAMESPACE/POD/CONTAINER. Its workload's is some start of
 * POD. */
static void add_possible_workloads(json_t *failed, const char *name)
{
    enum { LONGEST_NAME = 63 + 1 + 253 + 1 + 63 };
    CLEANUP(arena_free) struct arena arena = {0};
    if (strlen(name) > LONGEST_NAME || !text_matches(name, "*/*/*"))
        return;
    const char *container = strrchr(name, '/');
    for (const char *end = strchr(name, '/'); end < container; end++)
        if (*end == '-')
            add_to(failed, arena_printf(&arena, "%.*s%s", (int)(end - name), name, container));
}

/* A file that cannot be read stands for all of its targets. */
static bool target_failed(const struct today *today, const struct past_finding *past)
{
    if (json_object_get(today->failed, past->target_key))
        return true;
    FOR_EACH (name, past->names)
        if (json_object_get(today->failed, *name))
            return true;
    const char *end = strstr(past->target, ": ");
    return end && json_object_getn(today->failed, past->target, (size_t)(end - past->target));
}

/* Clean replicas say nothing of one whose node has not reported, or that was not asked for. */
static bool misses_a_replica(const struct today *today, const struct past_finding *past)
{
    FOR_EACH (node, past->nodes)
        if (json_object_size(today->nodes) > 0 && !json_object_get(today->nodes, *node))
            return true;
    /* pid: targets with one command have one key, and nothing tells which is the heir of which. */
    bool goes_by_name = today->report->has_all_replicas
                            ? text_matches(past->target_key, "pid pid:?*")
                            : json_object_get(today->pods, past->target_key) != NULL;
    if (!goes_by_name)
        return false;
    FOR_EACH (name, past->names)
        if (!json_object_get(today->names, *name))
            return true;
    return false;
}

static enum fate fate_of(const struct today *today, const struct past_finding *past)
{
    const json_t *doubts = json_object_get(today->doubts_by_target, past->target_key);
    if (target_failed(today, past))
        return FATE_TARGET_FAILED;
    if (!doubts || misses_a_replica(today, past))
        return FATE_TARGET_ABSENT;
    if (!rules_find(today->report->rules, past->rule))
        return FATE_RULE_NOT_RUN;
    bool judged = !json_object_get(doubts, past->rule) &&
                  !json_object_get(today->incomplete, past->target_key);
    return judged ? FATE_FIXED : FATE_UNKNOWN;
}

/* One for all the replicas that had it. */
static struct past_finding join_replicas(struct arena *arena, struct known_findings same)
{
    struct past_finding joined = same.items[0].past;
    if (same.count == 1)
        return joined;
    joined.names = joined.nodes = (struct strings){0};
    FOR_EACH (finding, same) {
        joined.first_seen = timestamp_earlier(joined.first_seen, finding->past.first_seen);
        if (finding->past.severity > joined.severity)
            joined.severity = finding->past.severity;
        FOR_EACH (name, finding->past.names)
            APPEND(arena, joined.names, *name);
        FOR_EACH (node, finding->past.nodes)
            if (joined.nodes.count == 0 || !text_equal(*node, joined.nodes.items[0]))
                APPEND(arena, joined.nodes, *node);
    }
    return joined;
}

static void follow_up(const struct today *today, const struct baseline *earlier,
                      struct known_findings same, struct changes *changes)
{
    const struct known_finding *known = same.items;
    const json_t *fails = json_object_get(today->fails_by_fingerprint, known->past.fingerprint);
    if (!known->is_failure || json_is_true(fails) || (fails && known->status == STATUS_WAIVED))
        return;
    const char *now = today->report->scanned_at;
    struct past_finding past = join_replicas(today->arena, same);
    past.fate = fails ? FATE_WAIVED : fate_of(today, &past);
    past.is_news = !known->is_carried || past.fate != known->past.fate;
    past.first_seen = timestamp_earlier(past.first_seen, earlier->scanned_at);
    if (!past.last_seen)
        past.last_seen = earlier->scanned_at ? earlier->scanned_at : now;
    if (past.fate == FATE_FIXED)
        APPEND(today->arena, changes->fixed, past);
    else if (past.is_news ||
             timestamp_seconds(now) - timestamp_seconds(past.last_seen) <= CARRIED_SECONDS)
        APPEND(today->arena, changes->unconfirmed, past);
}

static int compare_past(const void *left, const void *right)
{
    const struct past_finding *a = left;
    const struct past_finding *b = right;
    int order = strcmp(a->target, b->target);
    order = order != 0 ? order : (int)a->fate - (int)b->fate;
    order = order != 0 ? order : (int)b->severity - (int)a->severity;
    order = order != 0 ? order : strcmp(a->rule, b->rule);
    return order != 0 ? order : strcmp(a->fingerprint, b->fingerprint);
}

static void sort_past(struct past_findings findings)
{
    if (findings.count > 0)
        qsort(findings.items, findings.count, sizeof *findings.items, compare_past);
}

void report_compare(struct arena *arena, struct report *report, const struct baseline *earlier)
{
    json_auto_t *statuses = must_have(json_object());
    json_auto_t *doubts = must_have(json_object());
    json_auto_t *nodes = must_have(json_object());
    json_auto_t *failed = must_have(json_object());
    json_auto_t *incomplete = must_have(json_object());
    json_auto_t *pods = must_have(json_object());
    json_auto_t *names = must_have(json_object());
    struct today today = {arena, report, statuses, doubts, nodes, failed, incomplete, names, pods};
    FOR_EACH (audit, report->audits)
        take_in(&today, earlier, audit);
    FOR_EACH (failure, report->failures) {
        add_to(failed, failure->name);
        add_possible_workloads(failed, failure->name);
        add_to(failed, origin_make(arena, NULL, NULL, failure->name).path);
    }

    struct changes *changes = arena_alloc(arena, sizeof *changes);
    *changes = (struct changes){.is_first = !earlier->exists, .since = earlier->scanned_at};
    FOR_EACH (group, earlier->groups)
        follow_up(&today, earlier, group->findings, changes);
    sort_past(changes->fixed);
    sort_past(changes->unconfirmed);
    report->changes = changes;
}

static size_t count_failures_with(const struct report *report, enum novelty change)
{
    size_t count = 0;
    FOR_EACH (audit, report->audits)
        FOR_EACH (result, audit->results)
            count += result->status == STATUS_FAIL && result->change == change;
    return count;
}

const char *changes_summary(struct arena *arena, const struct report *report)
{
    const struct changes *changes = report->changes;
    if (changes->is_first)
        return "There is no earlier report, so every finding is new";
    return arena_printf(arena, "Since %s: %zu new, %zu fixed, %zu unchanged, %zu unconfirmed",
                        changes->since ? changes->since : "the earlier report",
                        count_failures_with(report, CHANGE_NEW), changes->fixed.count,
                        count_failures_with(report, CHANGE_UNCHANGED), changes->unconfirmed.count);
}

const char *change_text(struct arena *arena, const struct result *result)
{
    if (result->change == CHANGE_NEW)
        return "new";
    return result->first_seen ? arena_printf(arena, "since %.10s", result->first_seen) : NULL;
}

const char *fate_text(enum fate fate)
{
    static const char *const texts[] = {
        [FATE_FIXED] = "fixed",
        [FATE_WAIVED] = "waived",
        [FATE_UNKNOWN] = "the rule could not be judged",
        [FATE_RULE_NOT_RUN] = "the rule was not run",
        [FATE_TARGET_FAILED] = "the target could not be audited",
        [FATE_TARGET_ABSENT] = "the target is gone, or was not selected",
    };
    return texts[fate];
}

static json_t *past_to_json(struct past_findings findings)
{
    json_t *array = must_have(json_array());
    FOR_EACH (past, findings)
        json_array_append_new(
            array, must_have(json_pack("{ss ss ss ss ss ss ss ss* ss* ss so so}", "state",
                                       fate_name(past->fate), "target", past->target, "rule",
                                       past->rule, "severity", severity_name(past->severity),
                                       "subject", past->subject, "message", past->message,
                                       "fingerprint", past->fingerprint, "first_seen",
                                       past->first_seen, "last_seen", past->last_seen, "target_key",
                                       past->target_key, "names", json_text_array(past->names),
                                       "nodes", json_text_array(past->nodes))));
    return array;
}

json_t *changes_to_json(const struct report *report)
{
    const struct changes *changes = report->changes;
    return must_have(json_pack("{ss* sI sI so so}", "since", changes->since, "new",
                               (json_int_t)count_failures_with(report, CHANGE_NEW), "unchanged",
                               (json_int_t)count_failures_with(report, CHANGE_UNCHANGED), "fixed",
                               past_to_json(changes->fixed), "unconfirmed",
                               past_to_json(changes->unconfirmed)));
}
