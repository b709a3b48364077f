#include "reports/findings.h"

#include "reports/history.h"
#include "rules/index.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_NAMED = 4 };

static const char *group_key(struct arena *arena, const struct result *result)
{
    if (result->status == STATUS_WAIVED)
        return arena_printf(arena, "%s\n%lld", result->waiver->file,
                            (long long)result->waiver->line);
    return result->status == STATUS_FAIL ? result->cause : result->message;
}

static void add_groups(struct arena *arena, struct groups *groups, struct results results,
                       enum status status, bool known, bool alone)
{
    json_auto_t *index_by_key = must_have(json_object());
    for (int severity = SEVERITY_CRITICAL; severity >= SEVERITY_INFO; severity--) {
        FOR_EACH (result, results) {
            if (result->status != status || result->known != known ||
                (int)result->severity != severity)
                continue;
            const char *key = group_key(arena, result);
            size_t at = index_position(alone ? NULL : index_by_key, key, groups->count);
            if (at >= groups->count)
                APPEND(arena, *groups, (struct group){0});
            APPEND(arena, groups->items[at].results, result);
        }
    }
}

/* A failure's own fix is of no use while its cause, which is waived or known, stays. */
static const char *fix_of_cause(struct results results, const struct result *leader)
{
    if (leader->follows)
        FOR_EACH (result, results)
            if (!result->follows && text_equal(result->cause, leader->cause))
                return result->fix;
    return leader->fix;
}

struct groups group_results(struct arena *arena, struct results results, enum status status,
                            bool alone)
{
    struct groups groups = {0};
    add_groups(arena, &groups, results, status, false, alone);
    add_groups(arena, &groups, results, status, true, alone);
    FOR_EACH (group, groups)
        group->fix = alone ? group_leader(group)->fix : fix_of_cause(results, group_leader(group));
    return groups;
}

static const char *shortened_list(struct arena *arena, struct strings names)
{
    if (names.count <= MAX_NAMED)
        return text_join(arena, names, ", ");
    struct strings first = {names.items, MAX_NAMED - 1};
    return arena_printf(arena, "%s and %zu more", text_join(arena, first, ", "),
                        names.count - first.count);
}

const struct result *group_leader(const struct group *group)
{
    FOR_EACH (result, group->results)
        if (!(*result)->follows)
            return *result;
    return group->results.items[0];
}

static int compare_controls(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

const char *group_rules(struct arena *arena, const struct report *report, const struct group *group)
{
    struct strings ids = {0};
    struct strings controls = {0};
    APPEND(arena, ids, group_leader(group)->rule->id);
    FOR_EACH (result, group->results) {
        strings_add_once(arena, &ids, (*result)->rule->id);
        struct strings numbers = standard_controls(report->standard, (*result)->rule);
        strings_add_each_once(arena, &controls, numbers);
    }
    if (controls.count == 0)
        return shortened_list(arena, ids);
    qsort(controls.items, controls.count, sizeof *controls.items, compare_controls);
    return arena_printf(arena, "%s; %s %s", shortened_list(arena, ids), report->standard->label,
                        text_join(arena, controls, ", "));
}

const char *place_text(struct arena *arena, struct place place)
{
    if (!place.path || place.line <= 0)
        return place.path;
    return arena_printf(arena, "%s:%lld", place.path, (long long)place.line);
}

const char *result_place_text(struct arena *arena, const struct origin *origin,
                              const struct result *result)
{
    return origin->in_user_files ? place_text(arena, origin_place(arena, origin, result)) : NULL;
}

const char *group_evidence(struct arena *arena, const struct origin *origin,
                           const struct group *group)
{
    const struct result *first = group_leader(group);
    const char *first_place = result_place_text(arena, origin, first);
    struct strings others = {0};
    FOR_EACH (result, group->results) {
        if (*result == first || (*result)->rule != first->rule)
            continue;
        const char *place = result_place_text(arena, origin, *result);
        APPEND(arena, others,
               place && !text_equal(place, first_place)
                   ? arena_printf(arena, "%s (%s)", (*result)->subject, place)
                   : (*result)->subject);
    }
    if (others.count == 0)
        return first->message;
    return arena_printf(arena, "%s. Also: %s", first->message, shortened_list(arena, others));
}

const char *target_label(struct arena *arena, const struct origin *origin)
{
    if (!origin->path || text_equal(origin->path, origin->name))
        return origin->name;
    return arena_printf(arena, "%s: %s", origin->path, origin->name);
}

const char *waiver_terms(struct arena *arena, const struct waiver *waiver)
{
    return waiver->expires ? arena_printf(arena, "%s (until %s)", waiver->reason, waiver->expires)
                           : waiver->reason;
}

const char *idle_waiver_message(struct arena *arena, const struct waiver *waiver)
{
    switch (waiver->state) {
    case WAIVER_MALFORMED:
        return arena_printf(arena, "The waiver is malformed: %s", waiver->problem);
    case WAIVER_EXPIRED:
        return arena_printf(arena, "The waiver of %s expired on %s: %s", waiver->rule,
                            waiver->expires, waiver->reason);
    case WAIVER_IGNORED:
        return arena_printf(arena, "The waiver of %s is ignored under --no-local-config",
                            waiver->rule);
    default:
        return arena_printf(
            arena, "The waiver of %s is unused: %s", waiver->rule,
            waiver->covers > 0
                ? arena_printf(arena, "line %lld has no such finding", (long long)waiver->covers)
                : "no finding fits it");
    }
}

const char *idle_waiver_text(struct arena *arena, const struct waiver *waiver)
{
    return arena_printf(arena, "%s: %s",
                        place_text(arena, (struct place){waiver->file, waiver->line}),
                        idle_waiver_message(arena, waiver));
}

void tally_add(struct tally *tally, struct results results)
{
    FOR_EACH (result, results) {
        tally->statuses[result->status]++;
        tally->failures[result->severity] += result->status == STATUS_FAIL;
        tally->known += result->status == STATUS_FAIL && result->known;
    }
}

const char *tally_failures(struct arena *arena, const struct tally *tally)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    for (int severity = SEVERITY_CRITICAL; severity >= SEVERITY_INFO; severity--)
        if (tally->failures[severity] > 0)
            buffer_printf(&text, "%s%zu %s", text.size > 0 ? ", " : "", tally->failures[severity],
                          severity_name((enum severity)severity));
    if (tally->known > 0)
        buffer_printf(&text, " (%zu known, %zu new)", tally->known,
                      tally->statuses[STATUS_FAIL] - tally->known);
    return text.size > 0 ? arena_strdup(arena, text.data) : "no findings";
}

const char *tally_text(struct arena *arena, const struct tally *tally)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    buffer_printf(&text, "%s; ", tally_failures(arena, tally));
    if (tally->statuses[STATUS_WAIVED] > 0)
        buffer_printf(&text, "%zu waived, ", tally->statuses[STATUS_WAIVED]);
    buffer_printf(&text, "%zu unknown, %zu passed", tally->statuses[STATUS_UNKNOWN],
                  tally->statuses[STATUS_PASS]);
    return arena_strdup(arena, text.data);
}

const char *verdict_word(const struct report *report, enum verdict verdict)
{
    static const char *const words[] = {"PASS", "FAIL", "INCOMPLETE"};
    bool is_gated = !report->fix || report->gate.fail_on != SEVERITY_NEVER;
    return verdict == VERDICT_PASS && !is_gated ? "NOT JUDGED" : words[verdict];
}

const char *gate_text(struct arena *arena, const struct report *report)
{
    return arena_printf(arena, "%s%s%s", severity_name(report->gate.fail_on),
                        report->gate.strict ? ", strict" : "",
                        report->has_baseline ? ", new only" : "");
}

const char *report_summary(struct arena *arena, const struct report *report)
{
    struct tally tally = {0};
    size_t verdicts[VERDICT_ERROR + 1] = {[VERDICT_ERROR] = report->failures.count};
    FOR_EACH (audit, report->audits) {
        tally_add(&tally, audit->results);
        verdicts[audit_verdict(report, audit)]++;
    }
    size_t total = report->audits.count + report->failures.count;
    const char *errors =
        verdicts[VERDICT_ERROR] > 0
            ? arena_printf(arena, " and %zu could not be audited", verdicts[VERDICT_ERROR])
            : "";
    return arena_printf(arena, "%zu of %zu target%s failed the gate (%s)%s; %s",
                        verdicts[VERDICT_FAIL], total, total == 1 ? "" : "s",
                        gate_text(arena, report), errors, tally_text(arena, &tally));
}

const char *replicas_text(struct arena *arena, const struct audit *audit)
{
    struct strings all = {0};
    struct strings nodes = {0};
    FOR_EACH (replica, audit->replicas)
        if (replica->node)
            APPEND(arena, all, replica->node);
    strings_sort(all);
    FOR_EACH (node, all)
        if (node == all.items || !text_equal(*node, node[-1]))
            APPEND(arena, nodes, *node);
    size_t count = audit->replicas.count;
    if (count == 0 || (count == 1 && nodes.count == 0))
        return NULL;
    return arena_printf(arena, "%zu replica%s%s%s", count, count == 1 ? "" : "s",
                        nodes.count > 0 ? " on " : "", shortened_list(arena, nodes));
}

const char *group_remark(struct arena *arena, const struct audit *audit, const struct group *group)
{
    const struct result *dated = group_leader(group);
    FOR_EACH (result, group->results)
        dated = (*result)->change == CHANGE_NEW ? *result : dated;
    struct strings names = {0};
    FOR_EACH (place, group_leader(group)->only_in) {
        const struct replica *replica = &audit->replicas.items[*place];
        APPEND(arena, names,
               replica->node ? arena_printf(arena, "%s on %s", replica->name, replica->node)
                             : replica->name);
    }
    struct strings parts = {0};
    strings_add_once(arena, &parts, change_text(arena, dated));
    if (names.count > 0)
        APPEND(arena, parts, arena_printf(arena, "only in %s", shortened_list(arena, names)));
    return parts.count > 0 ? text_join(arena, parts, "; ") : NULL;
}
