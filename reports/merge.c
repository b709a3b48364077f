#include "reports/merge.h"

#include "base/timestamp.h"
#include "reports/history.h"
#include "rules/fingerprint.h"
#include "rules/index.h"

#include <stdlib.h>
#include <string.h>

/* An entry is one result of one replica. */
enum { MAX_ENTRIES = 20 * 1000 * 1000, MAX_SERVERS = 1000 };

struct merged {
    struct audit audit; /* its results are from malloc */
    json_t *index;      /* of its results and replicas; NULL while it has had one audit only */
};

void merger_free(struct merger *merger)
{
    FOR_EACH (target, merger->targets) {
        free(target->audit.results.items);
        json_decref(target->index);
    }
    json_decref(merger->texts);
    json_decref(merger->index_by_key);
    arena_free(&merger->arena);
}

const char *merger_keep(struct merger *merger, const char *text)
{
    if (!text)
        return NULL;
    if (!json_object_get(merger->texts, text))
        json_object_set_new_nocheck(merger->texts, text, json_null());
    return json_object_iter_key(json_object_iter_at(merger->texts, text));
}

static const char *result_key(struct arena *arena, const struct result *result)
{
    return arena_printf(arena, "result\n%s\n%s\n%s", result->rule->id, result->subject,
                        result->fingerprint);
}

static const char *replica_key(struct arena *arena, const struct replica *replica)
{
    return arena_printf(arena, "replica\n%s\n%s\n%s", replica->name,
                        replica->node ? replica->node : "", replica->id ? replica->id : "");
}

static void build_index(struct arena *scratch, struct merged *target)
{
    const struct audit *audit = &target->audit;
    target->index = must_have(json_object());
    for (size_t i = 0; i < audit->results.count; i++)
        index_position(target->index, result_key(scratch, &audit->results.items[i]), i);
    for (size_t i = 0; i < audit->replicas.count; i++)
        index_position(target->index, replica_key(scratch, &audit->replicas.items[i]), i);
}

static bool is_worse(const struct result *a, const struct result *b)
{
    static const int ranks[] = {[STATUS_FAIL] = 4,
                                [STATUS_UNKNOWN] = 3,
                                [STATUS_WAIVED] = 2,
                                [STATUS_PASS] = 1,
                                [STATUS_NOT_APPLICABLE] = 0};
    return a->status != b->status ? ranks[a->status] > ranks[b->status] : a->severity > b->severity;
}

static struct result keep_result(struct merger *merger, struct result result)
{
    const char **texts[] = {&result.subject, &result.message, &result.basis,     &result.fix,
                            &result.cause,   &result.path,    &result.first_seen};
    FOR_EACH_IN_TABLE (text, texts)
        **text = merger_keep(merger, **text);
    result.fingerprint = arena_strdup(&merger->arena, result.fingerprint);
    result.identity = (struct strings){0};
    result.only_in.items = NULL;
    result.only_in.count = 0;
    if (result.waiver) {
        struct waiver *waiver = arena_alloc(&merger->arena, sizeof *waiver);
        *waiver = (struct waiver){.rule = result.rule->id,
                                  .reason = merger_keep(merger, result.waiver->reason),
                                  .expires = merger_keep(merger, result.waiver->expires),
                                  .file = merger_keep(merger, result.waiver->file),
                                  .line = result.waiver->line};
        result.waiver = waiver;
    }
    return result;
}

/* `places` has the merged place of each of the audit's `count` replicas. */
static void add_result(struct merger *merger, struct merged *target, const struct result *result,
                       const size_t *places, size_t count)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct results *results = &target->audit.results;
    size_t at = index_position(target->index, result_key(&scratch, result), results->count);
    struct result *kept = &results->items[at];
    if (at == results->count) {
        results->items[results->count++] = keep_result(merger, *result);
    } else if (is_worse(result, kept)) {
        struct result worse = keep_result(merger, *result);
        worse.only_in = kept->only_in;
        worse.first_seen = kept->first_seen;
        *kept = worse;
    }
    if (!result_is_finding(result))
        return;
    kept->first_seen = merger_keep(merger, timestamp_earlier(kept->first_seen, result->first_seen));
    for (size_t i = 0; i < count && result->only_in.count == 0; i++)
        APPEND(&merger->arena, kept->only_in, places[i]);
    FOR_EACH (place, result->only_in)
        APPEND(&merger->arena, kept->only_in, places[*place]);
}

static size_t add_replica(struct merger *merger, struct merged *target, struct replica replica)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct audit *audit = &target->audit;
    size_t at =
        index_position(target->index, replica_key(&scratch, &replica), audit->replicas.count);
    if (at == audit->replicas.count)
        APPEND(&merger->arena, audit->replicas,
               {merger_keep(merger, replica.name), merger_keep(merger, replica.node),
                merger_keep(merger, replica.id)});
    return at;
}

/* A fact stays if all replicas agree on it. One that could not be read spoils the whole. */
static void join_facts(struct merger *merger, struct arena *scratch, struct audit *kept,
                       const struct audit *audit)
{
    size_t count = 0;
    FOR_EACH (fact, kept->facts)
        if (text_matches(fact->name, "kind name incomplete path line") ||
            text_equal(fact->value, audit_fact(scratch, audit, fact->name)))
            kept->facts.items[count++] = *fact;
    kept->facts.count = count;
    const char *incomplete = audit_fact(scratch, audit, "incomplete");
    if (incomplete && !audit_fact(scratch, kept, "incomplete"))
        APPEND(&merger->arena, kept->facts, {"incomplete", merger_keep(merger, incomplete)});
    kept->assumes_a_server |= audit->assumes_a_server;
}

static void join_servers(struct merger *merger, struct audit *kept, const char *servers)
{
    if (text_equal(kept->servers, servers))
        return;
    json_auto_t *all = json_loads(kept->servers, 0, NULL);
    json_auto_t *others = json_loads(servers, 0, NULL);
    for (size_t i = 0; i < json_array_size(others) && json_array_size(all) < MAX_SERVERS; i++) {
        size_t at = 0;
        while (at < json_array_size(all) &&
               !json_equal(json_array_get(all, at), json_array_get(others, i)))
            at++;
        if (at == json_array_size(all))
            json_array_append(all, json_array_get(others, i));
    }
    AUTO_FREE char *text = json_dumps(all, JSON_COMPACT);
    kept->servers = text ? merger_keep(merger, text) : kept->servers;
}

static struct merged start_target(struct merger *merger, const struct audit *audit,
                                  const char *name)
{
    struct audit kept = {.origin = audit->origin,
                         .servers = merger_keep(merger, audit->servers),
                         .assumes_a_server = audit->assumes_a_server};
    kept.origin.name = name;
    const char **texts[] = {&kept.origin.kind, &kept.origin.name, &kept.origin.path,
                            &kept.origin.command, &kept.origin.directory};
    FOR_EACH_IN_TABLE (text, texts)
        **text = merger_keep(merger, **text);
    FOR_EACH (fact, audit->facts)
        APPEND(&merger->arena, kept.facts,
               {merger_keep(merger, fact->name),
                merger_keep(merger, text_equal(fact->name, "name") ? name : fact->value)});
    return (struct merged){.audit = kept};
}

struct grouping {
    const char *key, *name;
    struct replica replica;
    bool is_renamed; /* so its results need other fingerprints */
};

/* `pid:N` says nothing about which container it was, nor does `self` without the collector's
 * --name. */
static bool is_nameless(const struct origin *origin)
{
    return text_equal(origin->kind, "pid") ||
           (text_equal(origin->kind, "self") && text_equal(origin->name, "self"));
}

static struct grouping grouping_of(struct arena *arena, const struct audit *audit,
                                   const char *source)
{
    const struct origin *origin = &audit->origin;
    const char *workload = audit_fact(arena, audit, "workload");
    struct grouping grouping = {
        .name = origin->name,
        .replica = {origin->name, audit_fact(arena, audit, "node"), audit_fact(arena, audit, "id")},
    };
    if (workload && origin->running) {
        bool in_pod = audit_fact(arena, audit, "pod_namespace") != NULL;
        grouping.name = in_pod ? audit_key(arena, audit) : workload;
        grouping.is_renamed = !in_pod;
        grouping.key = arena_printf(arena, "workload\n%s", grouping.name);
        return grouping;
    }
    const char *detail = origin->path ? origin->path : "";
    if (is_nameless(origin)) {
        grouping.replica.name = audit->replicas.count > 0 ? audit->replicas.items[0].name : source;
        detail = grouping.replica.id ? grouping.replica.id : grouping.replica.name;
        grouping.name = grouping.replica.name;
        grouping.is_renamed = text_equal(origin->kind, "self");
    }
    grouping.key = arena_printf(arena, "%s\n%s\n%s", origin->kind, origin->name, detail);
    return grouping;
}

static struct merged *find_target(struct merger *merger, struct arena *scratch,
                                  const struct audit *audit, const struct grouping *grouping)
{
    if (!merger->texts) {
        merger->texts = must_have(json_object());
        merger->index_by_key = must_have(json_object());
    }
    size_t at = index_position(merger->index_by_key, grouping->key, merger->targets.count);
    if (at == merger->targets.count) {
        APPEND(&merger->arena, merger->targets, start_target(merger, audit, grouping->name));
        return &merger->targets.items[at];
    }
    struct merged *target = &merger->targets.items[at];
    if (!target->index)
        build_index(scratch, target);
    join_facts(merger, scratch, &target->audit, audit);
    join_servers(merger, &target->audit, audit->servers);
    return target;
}

int merger_add(struct merger *merger, const struct audit *audit, const char *source,
               struct error *error)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    size_t count = audit->replicas.count > 0 ? audit->replicas.count : 1;
    size_t entries = count * audit->results.count;
    if (entries > MAX_ENTRIES - merger->entries)
        return error_set(error, "more than the limit of %d results over all replicas", MAX_ENTRIES);
    merger->entries += entries;

    struct grouping grouping = grouping_of(&scratch, audit, source);
    struct merged *target = find_target(merger, &scratch, audit, &grouping);
    struct results *results = &target->audit.results;
    if (results->count > MAX_RESULTS)
        return error_set(error, "more than the limit of %d results for one workload", MAX_RESULTS);
    size_t *places = arena_alloc(&scratch, count * sizeof *places);
    for (size_t i = 0; i < count; i++)
        places[i] =
            add_replica(merger, target,
                        audit->replicas.count > 0 ? audit->replicas.items[i] : grouping.replica);
    results->items = must_have(reallocarray(
        results->items, results->count + audit->results.count + 1, sizeof *results->items));
    FOR_EACH (result, audit->results) {
        if (grouping.is_renamed)
            result->fingerprint = result_fingerprint(&scratch, grouping.name, result);
        add_result(merger, target, result, places, count);
    }
    paths_join(merger, &target->audit, audit);
    return 0;
}

static int compare_places(const void *left, const void *right)
{
    const size_t *a = left;
    const size_t *b = right;
    return (*a > *b) - (*a < *b);
}

static void settle_places(struct result *result, size_t replicas)
{
    size_t count = 0;
    if (result->only_in.count > 0)
        qsort(result->only_in.items, result->only_in.count, sizeof(size_t), compare_places);
    FOR_EACH (place, result->only_in)
        if (count == 0 || *place != result->only_in.items[count - 1])
            result->only_in.items[count++] = *place;
    result->only_in.count = count < replicas ? count : 0;
}

static int compare_results(const void *left, const void *right)
{
    const struct result *a = left;
    const struct result *b = right;
    if (a->rule != b->rule)
        return a->rule < b->rule ? -1 : 1;
    if (result_is_finding(a) != result_is_finding(b))
        return result_is_finding(a) ? -1 : 1;
    int order = (int)a->status - (int)b->status;
    order = order != 0 ? order : strcmp(a->subject, b->subject);
    return order != 0 ? order : strcmp(a->fingerprint, b->fingerprint);
}

/* A rule passes only if no replica has more to say about it. */
static void settle_results(struct audit *audit)
{
    struct results *results = &audit->results;
    size_t count = 0;
    qsort(results->items, results->count, sizeof *results->items, compare_results);
    FOR_EACH (result, *results) {
        settle_places(result, audit->replicas.count);
        if (result_is_finding(result) || count == 0 ||
            results->items[count - 1].rule != result->rule)
            results->items[count++] = *result;
    }
    results->count = count;
    paths_settle(audit);
}

static int compare_targets(const void *left, const void *right)
{
    const struct audit *a = &((const struct merged *)left)->audit;
    const struct audit *b = &((const struct merged *)right)->audit;
    int order = strcmp(a->origin.name, b->origin.name);
    return order != 0 ? order
                      : strcmp(a->results.items->fingerprint, b->results.items->fingerprint);
}

void merger_finish(struct merger *merger, struct report *report)
{
    FOR_EACH (target, merger->targets)
        settle_results(&target->audit);
    if (merger->targets.count > 0)
        qsort(merger->targets.items, merger->targets.count, sizeof(struct merged), compare_targets);
    FOR_EACH (target, merger->targets)
        APPEND(&merger->arena, report->audits, target->audit);
}
