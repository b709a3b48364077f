/* The exposure paths and graphs of a workload's replicas, joined. */
#include "reports/merge.h"

#include "rules/path_search.h"

#include <stdlib.h>
#include <string.h>

static bool has_kept(struct strings kept, const char *text)
{
    FOR_EACH (other, kept)
        if (*other == text)
            return true;
    return false;
}

static void join_texts(struct merger *merger, struct strings *kept, struct strings texts)
{
    FOR_EACH (text, texts) {
        const char *copy = merger_keep(merger, *text);
        if (kept->count < MAX_EDGES && !has_kept(*kept, copy))
            APPEND(&merger->arena, *kept, copy);
    }
}

static int rank(const struct exposure_path *path)
{
    return (path->waived ? 0 : 100) + 2 * (int)path->severity + path->certain;
}

/* Results still move, so until paths_settle() the evidence is only a rule and a fingerprint. */
static struct exposure_path keep_path(struct merger *merger, const struct exposure_path *path)
{
    struct exposure_path kept = {.id = merger_keep(merger, path->id),
                                 .title = merger_keep(merger, path->title),
                                 .severity = path->severity,
                                 .certain = path->certain,
                                 .waived = path->waived,
                                 .fix = merger_keep(merger, path->fix)};
    join_texts(merger, &kept.servers, path->servers);
    join_texts(merger, &kept.assets, path->assets);
    FOR_EACH (step, path->steps) {
        struct result *evidence = NULL;
        if (step->evidence) {
            evidence = arena_alloc(&merger->arena, sizeof *evidence);
            evidence->rule = step->evidence->rule;
            evidence->fingerprint = arena_strdup(&merger->arena, step->evidence->fingerprint);
        }
        APPEND(&merger->arena, kept.steps,
               {merger_keep(merger, step->text), evidence, step->certain});
    }
    return kept;
}

static void join_path(struct merger *merger, struct exposure_paths *kept,
                      const struct exposure_path *path)
{
    struct exposure_path *rival = NULL;
    FOR_EACH (other, *kept)
        if (text_equal(other->id, path->id) && text_equal(other->title, path->title) &&
            strings_equal(other->assets, path->assets) &&
            strings_equal(other->servers, path->servers))
            rival = other;
    if (!rival && kept->count < MAX_PATHS) {
        APPEND(&merger->arena, *kept, keep_path(merger, path));
        return;
    }
    if (!rival) {
        kept->left_out++;
        rival = kept->items;
        FOR_EACH (other, *kept)
            rival = rank(other) < rank(rival) ? other : rival;
    }
    if (rank(path) > rank(rival))
        *rival = keep_path(merger, path);
}

static void join_edge(struct merger *merger, struct access_graph *kept, struct access_edge edge)
{
    edge = (struct access_edge){merger_keep(merger, edge.from), merger_keep(merger, edge.to),
                                merger_keep(merger, edge.via), edge.certain};
    FOR_EACH (other, kept->edges) {
        if (other->from == edge.from && other->to == edge.to && other->via == edge.via) {
            other->certain |= edge.certain;
            return;
        }
    }
    if (kept->edges.count < MAX_EDGES)
        APPEND(&merger->arena, kept->edges, edge);
    else
        kept->left_out++;
}

void paths_join(struct merger *merger, struct audit *kept, const struct audit *audit)
{
    if (audit->paths.left_out > kept->paths.left_out)
        kept->paths.left_out = audit->paths.left_out;
    if (audit->graph.left_out > kept->graph.left_out)
        kept->graph.left_out = audit->graph.left_out;
    if (!kept->paths.doubt)
        kept->paths.doubt = merger_keep(merger, audit->paths.doubt);
    FOR_EACH (path, audit->paths)
        join_path(merger, &kept->paths, path);
    join_texts(merger, &kept->graph.readers, audit->graph.readers);
    join_texts(merger, &kept->graph.secrets, audit->graph.secrets);
    join_texts(merger, &kept->graph.networks, audit->graph.networks);
    FOR_EACH (edge, audit->graph.edges)
        join_edge(merger, &kept->graph, *edge);
}

const struct result *find_evidence(struct results results, const char *rule,
                                   const char *fingerprint)
{
    FOR_EACH (result, results)
        if (text_equal(result->fingerprint, fingerprint) && text_equal(result->rule->id, rule))
            return result;
    return NULL;
}

static int compare_paths(const void *left, const void *right)
{
    const struct exposure_path *a = left;
    const struct exposure_path *b = right;
    return rank(a) != rank(b) ? rank(b) - rank(a) : strcmp(a->title, b->title);
}

void paths_settle(struct audit *kept)
{
    FOR_EACH (path, kept->paths)
        FOR_EACH (step, path->steps)
            if (step->evidence)
                step->evidence = find_evidence(kept->results, step->evidence->rule->id,
                                               step->evidence->fingerprint);
    if (kept->paths.count > 0)
        qsort(kept->paths.items, kept->paths.count, sizeof *kept->paths.items, compare_paths);
}
