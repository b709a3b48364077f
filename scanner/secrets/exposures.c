#include "scanner/secrets/exposures.h"

#include "formats/json_values.h"
#include "scanner/declared.h"
#include "scanner/namespaces.h"

#include <stdlib.h>
#include <string.h>

/* All the places of one name with one value. */
struct copies {
    const struct secret *items;
    size_t count;
};

struct exposure {
    struct access access;
    const struct reader *reader;
    const struct process *holder;
    bool transient; /* the holder runs only now and then */
};

struct holders {
    struct reader *items; /* a holder is described as a reader is */
    size_t count;
};

static int compare_secrets(const void *a, const void *b)
{
    const struct secret *left = a;
    const struct secret *right = b;
    int order = strcmp(left->credential.name, right->credential.name);
    order = order ? order : strcmp(left->credential.value, right->credential.value);
    order = order ? order : (int)left->place - (int)right->place;
    return order || !left->holder ? order : left->holder->pid - right->holder->pid;
}

static void keep_best(struct exposure *best, struct exposure candidate)
{
    enum tristate before = best->access.readable;
    if (!best->reader || either(before, candidate.access.readable) != before)
        *best = candidate;
}

/* Yama's scope 1 opens a process's memory to its ancestors, which processes of one kind differ in.
 */
static bool ancestry_counts(const struct judge *judge)
{
    return judge->kernel.yama_scope == 1;
}

static void mark_ancestors(const struct scan *scan, const struct process *process, bool *marks)
{
    while ((process = scan_find_process(scan, process->parent)) &&
           !marks[process - scan->processes.items])
        marks[process - scan->processes.items] = true;
}

/* One reader of each kind. A process gains nothing by reading what it holds, but it is a finding
 * that a server could: taking the variable away from it would not help. */
static struct readers choose_readers(struct arena *arena, const struct judge *judge,
                                     struct readers all, struct copies copies)
{
    const struct scan *scan = judge->findings->scan;
    bool *holds = arena_alloc(arena, scan->processes.count * sizeof *holds);
    bool *stands_apart = arena_alloc(arena, scan->processes.count * sizeof *stands_apart);
    FOR_EACH (copy, copies) {
        if (!copy->holder)
            continue;
        holds[copy->holder - scan->processes.items] = true;
        if (ancestry_counts(judge))
            mark_ancestors(scan, copy->holder, stands_apart);
    }

    bool on_host = namespace_is_hosts(scan, NS_PID) == YES;
    json_auto_t *seen = must_have(json_object());
    struct readers chosen = {0};
    FOR_EACH (reader, all) {
        ptrdiff_t index = reader->process - scan->processes.items;
        if ((reader->is_server || !holds[index]) && (reader->process->member || !on_host) &&
            (json_set_add(seen, reader->kind) || (stands_apart[index] && !reader->imagined)))
            APPEND(arena, chosen, *reader);
    }
    return chosen;
}

static struct holders choose_holders(struct arena *arena, const struct judge *judge,
                                     struct copies copies, enum via via)
{
    json_auto_t *seen = must_have(json_object());
    struct holders holders = {0};
    FOR_EACH (copy, copies) {
        enum place wanted = via == VIA_CMDLINE ? PLACE_CMDLINE : PLACE_ENVIRON;
        if (!copy->holder || (via != VIA_MEMORY && copy->place != wanted))
            continue;
        struct reader holder = reader_of_process(judge->findings, copy->holder);
        int parent = via == VIA_MEMORY && ancestry_counts(judge) ? copy->holder->parent : 0;
        if (json_set_add(seen, arena_printf(arena, "%d %s", parent, holder.kind)))
            APPEND(arena, holders, holder);
    }
    return holders;
}

bool is_entitled(const struct findings *findings, const struct reader *reader,
                 const struct process *holder)
{
    const struct role *theirs = role_of(findings, holder);
    const struct role *ours = role_of(findings, reader->process);
    if (!holder->member && !reader->process->member)
        return true; /* no concern of this container's */
    if (reader->imagined || !theirs->server)
        return false;
    return ours->agent || (ours->server == theirs->server && !theirs->wrapper);
}

static bool is_configured(struct copies copies)
{
    FOR_EACH (copy, copies)
        if (copy->place == PLACE_CONTAINER_CONFIG)
            return true;
    return false;
}

bool imagine_health_check(const struct scan *scan, struct process *check)
{
    const char *test =
        json_string_value(json_array_get(json_at(scan->inspect, "Config.Healthcheck.Test"), 0));
    if (!text_starts_with(test, "CMD") || declared_uid(scan) == UNRESOLVED_ID)
        return false;
    *check = *scan->first;
    check->label = "the health check";
    check->dumpable = YES;
    struct user user = {.uid = declared_uid(scan),
                        .gid = (uint32_t)json_integer_at(scan->bundle, "process.user.gid")};
    check->identity = identity_of_user(&scan->first->identity, &user);
    check->identity.capabilities.permitted = user.uid == 0 ? declared_capabilities(scan) : 0;
    return true;
}

static void record_process_exposure(struct scan *scan, const char *name, enum via via,
                                    struct exposure exposure)
{
    const char *pid =
        exposure.transient
            ? "PID"
            : arena_printf(scan->arena, "%d", process_pid_for(exposure.holder, scan->first));
    bool seen = !exposure.reader->imagined && !exposure.transient;
    ADD_ROW(scan->snapshot, "exposures", text_column("secret", name),
            text_column("via", via_name(via)), text_column("holder", exposure.holder->label),
            text_column("reader", exposure.reader->label),
            tristate_column("readable", exposure.access.readable),
            text_column("reason", exposure.access.reason),
            text_column("source", arena_printf(scan->arena, "/proc/%s/%s", pid, via_file(via))),
            text_column("basis", seen ? scan_basis(scan) : "inferred"));
}

static void expose_processes(const struct judge *judge, struct readers readers,
                             struct copies copies, enum via via)
{
    struct scan *scan = judge->findings->scan;
    CLEANUP(arena_free) struct arena arena = {0};
    struct holders holders = choose_holders(&arena, judge, copies, via);
    struct process check;
    bool checked =
        via == VIA_ENVIRON && is_configured(copies) && imagine_health_check(scan, &check);
    struct exposure best = {0};
    FOR_EACH (reader, readers) {
        FOR_EACH (holder, holders)
            if (best.access.readable != YES &&
                !is_entitled(judge->findings, reader, holder->process))
                keep_best(&best, (struct exposure){
                                     reader_reads_process(judge, reader, holder->process, via),
                                     reader, holder->process, false});
        if (checked && best.access.readable != YES)
            keep_best(&best, (struct exposure){reader_reads_process(judge, reader, &check, via),
                                               reader, &check, true});
    }
    bool lasts = false;
    FOR_EACH (copy, copies)
        lasts |= copy->place != PLACE_SOCKET && !copy->once;
    if (best.access.readable == YES && !lasts)
        best.access = (struct access){UNKNOWN, "it can, until the socket has given its one answer"};
    if (best.reader)
        record_process_exposure(scan, copies.items[0].credential.name, via, best);
}

/* With no local server declared, any user but root may turn out to be the agent's. */
static bool stands_for_a_server(const struct findings *findings, const struct reader *reader)
{
    if (reader->is_server)
        return true;
    FOR_EACH (server, findings->servers)
        if (!server->disabled && text_equal(server->transport, "stdio"))
            return false;
    return reader->process->member && !identity_is_root(&reader->identity);
}

/* The holder that listens at a socket. */
static const struct secret *behind_socket(const struct findings *findings,
                                          const struct secret *socket)
{
    FOR_EACH (secret, findings->secrets)
        if (secret->place == PLACE_MEMORY && text_equal(secret->moved_to, socket->moved_to))
            return secret;
    return NULL;
}

struct access try_to_get(const struct judge *judge, const struct reader *reader,
                         const struct secret *secret)
{
    if (secret->place == PLACE_FILE)
        return reader_reads_file(judge, reader, secret->path);
    const struct secret *held = behind_socket(judge->findings, secret);
    struct access access =
        reader_asks_socket(judge, reader, secret->path, held ? held->holder : NULL);
    if (access.readable == YES && held && held->once)
        access.reason = arena_printf(judge->findings->scan->arena,
                                     "%s, if that is the first to ask", access.reason);
    return access;
}

static struct exposure expose_file(const struct judge *judge, struct readers readers,
                                   const struct secret *secret)
{
    json_auto_t *seen = must_have(json_object());
    struct exposure best = {0};
    FOR_EACH (reader, readers)
        if (best.access.readable != YES && stands_for_a_server(judge->findings, reader) &&
            json_set_add(seen, reader->kind))
            keep_best(&best, (struct exposure){.access = try_to_get(judge, reader, secret),
                                               .reader = reader});
    return best;
}

/* Whether the variable that a secret was moved out of is still set somewhere. */
static bool is_left_behind(const struct findings *findings, const struct secret *moved)
{
    FOR_EACH (secret, findings->secrets)
        if (moved->moved_to && secret->place <= PLACE_CONTAINER_CONFIG &&
            text_equal(secret->credential.name, path_basename(moved->moved_to)) &&
            (moved->place == PLACE_SOCKET ||
             text_equal(secret->credential.value, moved->credential.value)))
            return true;
    return false;
}

/* The secrets of one file stand together. */
static void expose_files(const struct judge *judge, struct readers readers)
{
    struct scan *scan = judge->findings->scan;
    struct exposure best = {0};
    const char *judged = NULL;
    FOR_EACH (secret, judge->findings->secrets) {
        bool is_file = secret->place == PLACE_FILE;
        if (!is_file && secret->place != PLACE_SOCKET)
            continue;
        if (!text_equal(secret->path, judged))
            best = expose_file(judge, readers, secret);
        judged = secret->path;
        if (best.reader)
            ADD_ROW(scan->snapshot, "exposures", text_column("secret", secret->credential.name),
                    text_column("via", is_file ? "file" : "socket"),
                    text_column("reader", best.reader->label),
                    tristate_column("readable", best.access.readable),
                    text_column("reason", best.access.reason),
                    text_column("path", secret_path(secret)),
                    optional_column("line", is_file ? (int64_t)secret->credential.line : -1),
                    text_column("source", secret_path(secret)),
                    text_column("basis", best.reader->imagined ? "inferred" : "observed"),
                    bool_column("left_behind", is_left_behind(judge->findings, secret)));
    }
}

void record_exposures(const struct judge *judge, struct readers readers)
{
    expose_files(judge, readers);
    struct secret *secrets = judge->findings->secrets.items;
    size_t count = judge->findings->secrets.count;
    if (count > 0)
        qsort(secrets, count, sizeof *secrets, compare_secrets);
    for (size_t start = 0, end = 0; start < count; start = end) {
        const struct credential *first = &secrets[start].credential;
        while (end < count && text_equal(secrets[end].credential.name, first->name) &&
               text_equal(secrets[end].credential.value, first->value))
            end++;
        CLEANUP(arena_free) struct arena arena = {0};
        struct copies copies = {secrets + start, end - start};
        struct readers chosen = choose_readers(&arena, judge, readers, copies);
        for (enum via via = VIA_ENVIRON; via <= VIA_CMDLINE; via++)
            expose_processes(judge, chosen, copies, via);
    }
}
