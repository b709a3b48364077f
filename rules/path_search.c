#include "rules/path_search.h"

#include "base/buffer.h"
#include "rules/index.h"

enum { NAMES_IN_A_TITLE = 3 };

/* A path of one server to one asset, until others are merged into it. */
struct chain {
    struct exposure_path path;
    const char *server; /* "" for the one that is assumed */
    const char *shape;  /* only chains of one shape are merged */
};

struct chains {
    struct chain *items;
    size_t count;
};

struct search {
    struct arena *arena; /* for all but what is kept */
    const struct snapshot *snapshot;
    struct results results;
};

static bool has_start(struct results results, const struct path_entry *entry)
{
    FOR_EACH (result, results)
        if (result_is_finding(result) && strings_contain(entry->from, result->rule->id))
            return true;
    return false;
}

/* An empty subject, on either side, stands for any. */
static const struct result *find_evidence(struct results results, const char *rule,
                                          const char *subject)
{
    const struct result *best = NULL;
    FOR_EACH (result, results) {
        if (!result_is_finding(result) || !text_equal(result->rule->id, rule))
            continue;
        if (*subject && text_equal(result->subject, subject))
            return result;
        if ((!*subject || !*result->subject) && (!best || result->status < best->status))
            best = result;
    }
    return best;
}

/* False if a step is closed. */
static bool read_steps(const struct search *search, const struct query *row, size_t count,
                       struct exposure_path *path)
{
    struct arena *arena = search->arena;
    size_t findings = 0;
    size_t waived = 0;
    path->certain = true;
    for (size_t i = 0; i < count; i++) {
        int first = CHAIN_STEPS + (int)i * STEP_COLUMNS;
        enum tristate holds = query_truth(row, first + STEP_HOLDS);
        if (query_truth(row, first + STEP_WHEN) == NO)
            continue;
        if (holds == NO)
            return false;
        const struct result *evidence =
            find_evidence(search->results, query_text(row, arena, first + STEP_RULE),
                          query_text(row, arena, first + STEP_SUBJECT));
        APPEND(arena, path->steps,
               {query_text(row, arena, first + STEP_TEXT), evidence, holds == YES});
        path->certain &= holds == YES;
        findings += evidence != NULL;
        waived += evidence && evidence->status == STATUS_WAIVED;
    }
    path->waived = findings > 0 && waived == findings;
    return true;
}

/* The chain that `key` was first seen with, or NULL after it is added. */
static struct chain *add_unless_seen(struct arena *arena, struct chains *chains,
                                     json_t *index_by_key, const char *key, struct chain chain)
{
    size_t at = index_position(index_by_key, key, chains->count);
    if (at < chains->count)
        return &chains->items[at];
    APPEND(arena, *chains, chain);
    return NULL;
}

/* Higher for one that deserves more attention. */
static int standing(const struct exposure_path *path)
{
    return (path->waived ? 0 : 2) + path->certain;
}

/* For each server and asset, the first of the chains with the highest standing. */
static int read_chains(const struct search *search, struct path_entry *entry, struct chains *chains,
                       struct error *error)
{
    struct arena *arena = search->arena;
    CLEANUP(query_close) struct query row = {0};
    if (query_open_kept(&row, search->snapshot, entry->sql, &entry->statement, error) < 0)
        return -1;
    json_auto_t *seen = must_have(json_object());
    int found = 0;
    while ((found = query_next(&row, error)) > 0) {
        const char *server = query_text(&row, arena, CHAIN_SERVER);
        const char *asset = query_text(&row, arena, CHAIN_ASSET);
        struct chain chain = {.path = {.fix = query_text(&row, arena, CHAIN_FIX)},
                              .server = server ? server : ""};
        if (!asset || !read_steps(search, &row, entry->steps, &chain.path))
            continue;
        APPEND(arena, chain.path.assets, asset);
        strings_add_once(arena, &chain.path.servers, server);
        chain.shape = arena_printf(arena, "%s\n%zu %d\n%s", query_text(&row, arena, CHAIN_WAY),
                                   chain.path.steps.count, standing(&chain.path), chain.path.fix);
        struct chain *earlier = add_unless_seen(
            arena, chains, seen, arena_printf(arena, "%s\n%s", chain.server, asset), chain);
        if (earlier && standing(&chain.path) > standing(&earlier->path))
            *earlier = chain;
    }
    return found;
}

/* First the assets of one server, then the servers with the same assets: so each server that a
 * path names gets to each asset that it names. */
static struct chains merge(struct arena *arena, struct chains single)
{
    json_auto_t *seen = must_have(json_object());
    struct chains by_server = {0};
    FOR_EACH (chain, single) {
        const char *key = arena_printf(arena, "%s\n%s", chain->shape, chain->server);
        struct chain *earlier = add_unless_seen(arena, &by_server, seen, key, *chain);
        if (earlier)
            APPEND(arena, earlier->path.assets, chain->path.assets.items[0]);
    }
    json_object_clear(seen);
    struct chains merged = {0};
    FOR_EACH (chain, by_server) {
        strings_sort(chain->path.assets);
        const char *key =
            arena_printf(arena, "%s\n%s", chain->shape, text_join(arena, chain->path.assets, "\n"));
        struct chain *earlier = add_unless_seen(arena, &merged, seen, key, *chain);
        if (earlier)
            APPEND(arena, earlier->path.servers, chain->server);
    }
    return merged;
}

/* "a, b and c", or "a, b and 5 more" */
static const char *list_in_words(struct arena *arena, struct strings names, const char *quote)
{
    CLEANUP(buffer_free) struct buffer words = {0};
    size_t shown = names.count > NAMES_IN_A_TITLE ? NAMES_IN_A_TITLE - 1 : names.count;
    for (size_t i = 0; i < shown; i++) {
        buffer_join(&words, i + 1 == names.count ? " and " : ", ", quote);
        buffer_printf(&words, "%s%s", names.items[i], quote);
    }
    if (shown < names.count)
        buffer_printf(&words, " and %zu more", names.count - shown);
    return arena_strdup(arena, buffer_text(&words));
}

static const char *title_of(struct arena *arena, const struct path_entry *entry,
                            const struct exposure_path *path)
{
    const char *who = arena_printf(arena, "Any %s", entry->actor);
    if (path->servers.count > 0)
        who = arena_printf(arena, "The %s%s %s", entry->actor, path->servers.count > 1 ? "s" : "",
                           list_in_words(arena, path->servers, "'"));
    return arena_printf(
        arena, "%s %s %s", who, path->certain ? "can" : "may be able to",
        text_replace(arena, entry->goal, "ASSETS", list_in_words(arena, path->assets, "")));
}

static struct strings copy_strings(struct arena *arena, struct strings strings)
{
    struct strings copy = {0};
    FOR_EACH (text, strings)
        APPEND(arena, copy, arena_strdup(arena, *text));
    return copy;
}

static struct exposure_path copy_path(struct arena *arena, const struct exposure_path *path)
{
    struct exposure_path copy = {.id = arena_strdup(arena, path->id),
                                 .title = arena_strdup(arena, path->title),
                                 .severity = path->severity,
                                 .certain = path->certain,
                                 .waived = path->waived,
                                 .servers = copy_strings(arena, path->servers),
                                 .assets = copy_strings(arena, path->assets),
                                 .fix = arena_strdup(arena, path->fix)};
    FOR_EACH (step, path->steps)
        APPEND(arena, copy.steps, {arena_strdup(arena, step->text), step->evidence, step->certain});
    return copy;
}

static void keep(struct arena *arena, struct chains all, struct exposure_paths *paths)
{
    for (int wanted = 3; wanted >= 0; wanted--)
        for (int severity = SEVERITY_CRITICAL; severity >= SEVERITY_INFO; severity--)
            FOR_EACH (chain, all)
                if (standing(&chain->path) == wanted && (int)chain->path.severity == severity &&
                    paths->count < MAX_PATHS)
                    APPEND(arena, *paths, copy_path(arena, &chain->path));
    paths->left_out = all.count - paths->count;
}

static bool is_running(struct arena *arena, const struct snapshot *snapshot)
{
    const char *reason = NULL;
    return snapshot_get_source(snapshot, arena, "running", &reason) == SOURCE_READ;
}

/* What could not be read there is in no chain, since it has no name. */
static const char *find_doubt(struct arena *arena, const struct snapshot *snapshot)
{
    static const char *const sources[] = {"environments", "arguments", "secret-files",
                                          "mcp-configs",  "mounts",    "sockets"};
    const char *reason = NULL;
    enum source_status status = snapshot_get_source(snapshot, arena, "server-access", &reason);
    if (status != SOURCE_READ)
        return status == SOURCE_PARTIAL ? reason : "The snapshot is of an older mcpaudit";
    FOR_EACH_IN_TABLE (source, sources)
        if (snapshot_get_source(snapshot, arena, *source, &reason) >= SOURCE_PARTIAL)
            return reason;
    return NULL;
}

static int find_all(const struct search *search, struct path_entries *entries, struct chains *all,
                    struct error *error)
{
    if (path_entries_load(entries, error) < 0)
        return -1;
    FOR_EACH (entry, entries->paths) {
        struct chains chains = {0};
        if (has_start(search->results, entry) && read_chains(search, entry, &chains, error) < 0)
            return error_wrap(error, "the path %s", entry->id);
        chains = merge(search->arena, chains);
        FOR_EACH (chain, chains) {
            chain->path.id = entry->id;
            chain->path.severity = entry->severity;
            chain->path.title = title_of(search->arena, entry, &chain->path);
            APPEND(search->arena, *all, *chain);
        }
    }
    return 0;
}

struct exposure_paths paths_find(struct arena *arena, struct compiled_rules *compiled,
                                 struct results results)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct search search = {&scratch, compiled->mirror.snapshot, results};
    struct exposure_paths paths = {0};
    if (!is_running(&scratch, search.snapshot))
        return paths;
    struct chains all = {0};
    struct error error;
    const char *doubt = find_all(&search, &compiled->paths, &all, &error) < 0
                            ? text_escape(&scratch, span_of(error.message))
                            : find_doubt(&scratch, search.snapshot);
    paths.doubt = arena_strdup(arena, doubt);
    keep(arena, all, &paths);
    return paths;
}

/* The graph's own copy of the name; NULL for none, and past the limit. */
static const char *add_node(struct arena *arena, struct strings *nodes, const char *name)
{
    FOR_EACH (node, *nodes)
        if (text_equal(*node, name))
            return *node;
    if (!name || nodes->count == MAX_EDGES)
        return NULL;
    APPEND(arena, *nodes, arena_strdup(arena, name));
    return nodes->items[nodes->count - 1];
}

/* One edge for each reader and end: the first, or the first that is certain. */
static void add_edge(struct arena *arena, struct access_graph *graph, struct access_edge edge)
{
    FOR_EACH (earlier, graph->edges) {
        if (earlier->from != edge.from || earlier->to != edge.to)
            continue;
        if (edge.certain && !earlier->certain)
            *earlier =
                (struct access_edge){edge.from, edge.to, arena_strdup(arena, edge.via), true};
        return;
    }
    if (!edge.from || !edge.to || graph->edges.count == MAX_EDGES)
        graph->left_out++;
    else
        APPEND(arena, graph->edges,
               {edge.from, edge.to, arena_strdup(arena, edge.via), edge.certain});
}

struct access_graph graph_find(struct arena *arena, struct compiled_rules *compiled)
{
    enum { READER, END, VIA, HOLDS };
    CLEANUP(arena_free) struct arena scratch = {0};
    CLEANUP(query_close) struct query row = {0};
    const struct snapshot *snapshot = compiled->mirror.snapshot;
    struct path_entries *entries = &compiled->paths;
    struct access_graph graph = {0};
    struct error ignored;
    const char *reason = NULL;
    if (!is_running(&scratch, snapshot) ||
        snapshot_get_source(snapshot, &scratch, "server-access", &reason) == SOURCE_FAILED ||
        path_entries_load(entries, &ignored) < 0 ||
        query_open_kept(&row, snapshot, entries->graph_sql, &entries->graph_statement, &ignored) <
            0)
        return graph;
    while (query_next(&row, &ignored) > 0) {
        const char *reader = query_text(&row, &scratch, READER);
        const char *end = query_text(&row, &scratch, END);
        struct access_edge edge = {.via = query_text(&row, &scratch, VIA),
                                   .certain = query_truth(&row, HOLDS) == YES};
        edge.from = add_node(arena, &graph.readers, reader);
        edge.to = add_node(arena,
                           text_equal(edge.via, "network") ? &graph.networks : &graph.secrets, end);
        if (reader && end)
            add_edge(arena, &graph, edge);
    }
    return graph;
}
