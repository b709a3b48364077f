#include "scanner/secrets/controls.h"

struct attempt {
    struct access access;
    const char *writer;
    bool observed;
};

static void keep_best(struct attempt *best, struct attempt attempt)
{
    enum tristate before = best->access.readable;
    if (!best->writer || either(before, attempt.access.readable) != before)
        *best = attempt;
}

/* Where a mount leads on the engine's host is not known here. harden-run checks it by itself. */
static bool has_unchecked_mounts(const struct server *server)
{
    FOR_EACH (word, server->command)
        if (server->contained && text_matches(*word, "-v* -[!-]*v --volume* --mount*"))
            return !server->confinement || server->confinement->off_reason;
    return false;
}

/* To replace a link on the way is as good as to write the file. A policy's grants can be held only
 * against a path without links. */
static struct access try_rewriting(const struct judge *judge, const struct reader *writer,
                                   const char *path, const char *found_at)
{
    struct access access = reader_rewrites_file(judge, writer, path);
    if (access.readable == YES || writer->confinement || text_equal(path, found_at))
        return access;
    struct access by_link = reader_rewrites_file(judge, writer, found_at);
    return by_link.readable == NO ? access : by_link;
}

static struct attempt find_writer(const struct judge *judge, struct readers writers,
                                  const char *path, const char *found_at)
{
    struct arena *arena = judge->findings->scan->arena;
    struct attempt best = {0};
    FOR_EACH (writer, writers)
        if (best.access.readable != YES)
            keep_best(&best, (struct attempt){try_rewriting(judge, writer, path, found_at),
                                              writer->label, !writer->imagined});
    FOR_EACH (server, judge->findings->servers)
        if (best.access.readable != YES && has_unchecked_mounts(server)) {
            const char *label = arena_printf(arena, "The MCP server '%s'", server->name);
            keep_best(&best, (struct attempt){{UNKNOWN, "its container has mounts"}, label, false});
            break;
        }
    return best;
}

static void record_control(const struct judge *judge, struct readers writers, const char *kind,
                           const char *path, struct strings *recorded)
{
    struct scan *scan = judge->findings->scan;
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    struct error ignored;
    if (!path || root_resolve(scan->arena, scan->root, path, &file, &ignored) < 0 ||
        strings_contain(*recorded, file.path))
        return;
    APPEND(scan->arena, *recorded, file.path);
    struct attempt best = find_writer(judge, writers, file.path, path);
    if (best.writer)
        ADD_ROW(scan->snapshot, "mcp_controls", text_column("path", file.path),
                text_column("kind", kind), text_column("writer", best.writer),
                tristate_column("writable", best.access.readable),
                text_column("reason", best.access.reason),
                text_column("basis", best.observed ? "observed" : "inferred"));
}

/* One of each kind. None where no local server is declared: there is then nobody to do it. */
static struct readers choose_writers(const struct findings *findings, struct readers readers)
{
    struct arena *arena = findings->scan->arena;
    struct strings kinds = {0};
    struct readers writers = {0};
    bool any_local = false;
    FOR_EACH (server, findings->servers)
        any_local |= !server->disabled && text_equal(server->transport, "stdio");
    FOR_EACH (reader, readers) {
        if (!any_local || !reader->is_server || strings_contain(kinds, reader->kind))
            continue;
        APPEND(arena, kinds, reader->kind);
        APPEND(arena, writers, *reader);
    }
    return writers;
}

void record_controls(const struct judge *judge, struct readers readers)
{
    const struct findings *findings = judge->findings;
    struct readers writers = choose_writers(findings, readers);
    struct strings recorded = {0};
    snapshot_set_source(findings->scan->snapshot, "mcp-controls", SOURCE_READ, NULL);
    FOR_EACH (server, findings->servers) {
        const struct confinement *confinement = server->confinement;
        record_control(judge, writers, "client config", server->found_at, &recorded);
        if (!confinement)
            continue;
        record_control(judge, writers, "sandbox policy", confinement->policy.path, &recorded);
        record_control(judge, writers, "launcher", confinement->launcher, &recorded);
    }
}
