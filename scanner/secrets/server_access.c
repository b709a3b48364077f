#include "scanner/secrets/server_access.h"

#include "base/file.h"
#include "formats/json_values.h"
#include "scanner/permission.h"
#include "scanner/sandbox/sandboxes.h"
#include "scanner/secrets/exposures.h"
#include "scanner/secrets/servers.h"

#include <unistd.h>

enum { MAX_SERVERS = 100, MAX_ROWS_OF_A_KIND = 50, MAX_ENTRIES_TRIED = 64 };

#define SOURCE "server-access"
#define METADATA_HOSTS "169.254.* 168.63.129.16* 100.100.100.200* ?fd* *metadata*"

/* Something to get to, and which of the kernel's checks stands before it. */
struct goal {
    const char *kind, *asset, *source, *holder;
    enum { READ_PROCESS, GET_SECRET, OPEN, REWRITE, WRITE_INSIDE } action;
    const struct process *process;
    enum via via;
    const struct secret *secret;
    const char *path;
    const char *doubt; /* why even a success is not sure, or NULL */
    const char *key;   /* goals with one key are equally open */
};

struct outcome {
    struct access access;
    const char *means;
    enum tristate gains, direct;
};

struct survey {
    struct scan *scan;
    struct judge judge; /* with no escalations, which are tried apart */
    struct escalations *escalations;
    ARRAY_OF(struct goal) goals;
    ARRAY_OF(struct outcome) outcomes;
    json_t *outcome_by_key;
    size_t servers;
};

/* One server's rows so far. */
struct ledger {
    const char *name;
    const struct server *server; /* NULL unless a config declares it */
    json_t *holds_by_row, *count_by_kind;
};

static void add_process_goal(struct survey *survey, const struct secret *secret,
                             const struct process *holder, const char *holders_kind, enum via via)
{
    struct arena *arena = survey->scan->arena;
    const char *pid = holder == secret->holder
                          ? arena_printf(arena, "%d", process_pid_for(holder, survey->scan->first))
                          : "PID";
    APPEND(arena, survey->goals,
           {.kind = via_name(via),
            .asset = secret->credential.name,
            .source = arena_printf(arena, "/proc/%s/%s", pid, via_file(via)),
            .holder = holder->label,
            .action = READ_PROCESS,
            .process = holder,
            .via = via,
            .doubt = secret->once ? "it can, until the socket has given its one answer" : NULL,
            .key = arena_printf(arena, "%s %s", via_name(via), holders_kind)});
}

static void add_held_secret(struct survey *survey, const struct secret *secret, json_t *seen)
{
    const char *kind = reader_of_process(survey->judge.findings, secret->holder).kind;
    const char *key = arena_printf(survey->scan->arena, "%d %s %s", (int)secret->place, kind,
                                   secret->credential.name);
    if (!json_set_add(seen, key))
        return;
    if (secret->place != PLACE_MEMORY)
        add_process_goal(survey, secret, secret->holder, kind,
                         secret->place == PLACE_CMDLINE ? VIA_CMDLINE : VIA_ENVIRON);
    add_process_goal(survey, secret, secret->holder, kind, VIA_MEMORY);
}

static void add_secrets(struct survey *survey)
{
    static const char *const kinds[] = {
        [PLACE_FILE] = "file", [PLACE_MCP_CONFIG] = "config", [PLACE_SOCKET] = "socket"};
    struct arena *arena = survey->scan->arena;
    json_auto_t *seen = must_have(json_object());
    FOR_EACH (secret, survey->judge.findings->secrets) {
        if (secret->holder)
            add_held_secret(survey, secret, seen);
        else if (secret->place >= PLACE_FILE && secret->place <= PLACE_SOCKET && secret->path)
            APPEND(arena, survey->goals,
                   {.kind = kinds[secret->place],
                    .asset = secret->credential.name,
                    .source = secret_path(secret),
                    .holder = secret->server,
                    .action = secret->place == PLACE_SOCKET ? GET_SECRET : OPEN,
                    .secret = secret,
                    .path = secret->path,
                    .key = arena_printf(arena, "read %s", secret->path)});
    }
    struct process *check = arena_alloc(arena, sizeof *check);
    if (imagine_health_check(survey->scan, check))
        FOR_EACH (secret, survey->judge.findings->secrets)
            if (secret->place == PLACE_CONTAINER_CONFIG)
                add_process_goal(survey, secret, check, check->label, VIA_ENVIRON);
}

/* `sql` gives each path, its source and its doubt. */
static void add_recorded(struct survey *survey, struct goal like, const char *sql)
{
    struct arena *arena = survey->scan->arena;
    CLEANUP(statement_finalize) sqlite3_stmt *row = NULL;
    sqlite3_prepare_v2(snapshot_database(survey->scan->snapshot), sql, -1, &row, NULL);
    while (sqlite3_step(row) == SQLITE_ROW) {
        like.asset = like.path = arena_strdup(arena, (const char *)sqlite3_column_text(row, 0));
        like.source = arena_strdup(arena, (const char *)sqlite3_column_text(row, 1));
        like.doubt = arena_strdup(arena, (const char *)sqlite3_column_text(row, 2));
        like.key = arena_printf(arena, "%s %s", like.kind, like.path);
        APPEND(arena, survey->goals, like);
    }
}

static void find_goals(struct survey *survey)
{
    struct arena *arena = survey->scan->arena;
    add_secrets(survey);
    add_recorded(survey, (struct goal){.kind = "engine", .action = OPEN},
                 "SELECT socket, NULL, reason FROM runtime_sockets WHERE reachable IS NOT 0");
    add_recorded(survey, (struct goal){.kind = "control", .action = REWRITE},
                 "SELECT path, kind, NULL FROM mcp_controls WHERE writable IS NOT 0");
    FOR_EACH (mount, survey->judge.findings->mounts)
        if (mount->kind == MOUNT_BIND && !mount->read_only)
            APPEND(arena, survey->goals,
                   {.kind = "host-path",
                    .asset = mount->entry.mount_point,
                    .action = WRITE_INSIDE,
                    .path = mount->entry.mount_point,
                    .key = arena_printf(arena, "write %s", mount->entry.mount_point)});
}

/* To replace a folder above a mount point changes nothing on the host, nor does a link. */
static struct access write_to(const struct survey *survey, const struct reader *reader,
                              const char *path)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    struct error ignored;
    if (root_resolve(&arena, survey->scan->root, path, &file, &ignored) < 0 ||
        !text_equal(file.path, path) ||
        !(S_ISDIR(file.stat.st_mode) || S_ISREG(file.stat.st_mode)) ||
        !may_reach_file(&reader->identity, survey->scan->root, &file, W_OK))
        return (struct access){NO, NULL};
    struct access access = reader_rewrites_file(&survey->judge, reader, path);
    if (access.readable == YES)
        access.reason = arena_printf(survey->scan->arena, "%s is open to it", path);
    return access;
}

/* The mount point itself, or what is right beneath it. */
static struct access write_inside(const struct survey *survey, const struct reader *reader,
                                  const char *top)
{
    if (!mounts_are_in_view(survey->scan))
        return (struct access){UNKNOWN, "the container's files cannot be seen from here"};
    CLEANUP(arena_free) struct arena arena = {0};
    struct access best = write_to(survey, reader, top);
    struct strings names;
    struct error ignored;
    if (best.readable == YES || root_list(&arena, survey->scan->root, top, &names, &ignored) < 0)
        return best;
    for (size_t i = 0; i < names.count && i < MAX_ENTRIES_TRIED && best.readable != YES; i++) {
        struct access access = write_to(survey, reader, path_join(&arena, top, names.items[i]));
        best = access.readable == NO ? best : access;
    }
    if (best.readable == NO && names.count > MAX_ENTRIES_TRIED)
        return (struct access){UNKNOWN, "it has too many entries to try them all"};
    return best;
}

static struct access attempt(const struct survey *survey, const struct reader *reader,
                             const struct goal *goal)
{
    switch (goal->action) {
    case READ_PROCESS:
        return reader_reads_process(&survey->judge, reader, goal->process, goal->via);
    case GET_SECRET:
        return try_to_get(&survey->judge, reader, goal->secret);
    case OPEN:
        return reader_reads_file(&survey->judge, reader, goal->path);
    case REWRITE:
        return reader_rewrites_file(&survey->judge, reader, goal->path);
    default:
        return write_inside(survey, reader, goal->path);
    }
}

static struct outcome attempt_escalated(const struct survey *survey, struct reader reader,
                                        struct reach reach, const struct goal *goal,
                                        enum tristate direct)
{
    reader.identity = reach.escalated;
    struct access access = attempt(survey, &reader, goal);
    access.readable = both(access.readable, reach.can_escalate);
    return (struct outcome){access, reach.means, reach.can_escalate, direct};
}

static struct outcome outcome_of(struct survey *survey, const struct reader *reader,
                                 struct reach reach, const struct goal *goal)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *key = arena_printf(&arena, "%s\n%s\n%s", reader->kind,
                                   reader->doubt ? reader->doubt : "", goal->key);
    json_t *index = json_object_get(survey->outcome_by_key, key);
    if (index)
        return survey->outcomes.items[json_integer_value(index)];

    struct outcome outcome = {.access = attempt(survey, reader, goal)};
    outcome.direct = outcome.access.readable;
    if (outcome.direct != YES && reach.can_escalate != NO) {
        struct outcome then = attempt_escalated(survey, *reader, reach, goal, outcome.direct);
        if (either(outcome.direct, then.access.readable) != outcome.direct)
            outcome = then;
    }
    json_object_set_new_nocheck(survey->outcome_by_key, key,
                                json_integer((json_int_t)survey->outcomes.count));
    APPEND(survey->scan->arena, survey->outcomes, outcome);
    return outcome;
}

/* One row for each kind and asset, and a second only if that one is sure and the first was not. */
static bool is_news(struct survey *survey, struct ledger *ledger, const struct goal *goal,
                    enum tristate holds)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *key = arena_printf(&arena, "%s %s", goal->kind, goal->asset);
    json_t *before = json_object_get(ledger->holds_by_row, key);
    if (holds == NO || json_is_true(before) || (before && holds != YES))
        return false;
    json_int_t count = json_integer_value(json_object_get(ledger->count_by_kind, goal->kind));
    if (count == MAX_ROWS_OF_A_KIND) {
        scan_doubt(survey->scan, SOURCE, "A server gets to more than the limit of %d of one kind",
                   MAX_ROWS_OF_A_KIND);
        return false;
    }
    json_object_set_new(ledger->count_by_kind, goal->kind, json_integer(count + 1));
    json_object_set_new_nocheck(ledger->holds_by_row, key, json_boolean(holds == YES));
    return true;
}

static void record(struct survey *survey, struct ledger *ledger, const struct reader *reader,
                   const struct goal *goal, struct outcome outcome)
{
    if (outcome.access.readable == YES && goal->doubt)
        outcome.access = (struct access){UNKNOWN, goal->doubt};
    if (is_news(survey, ledger, goal, outcome.access.readable))
        ADD_ROW(survey->scan->snapshot, "server_access", text_column("server", ledger->name),
                text_column("kind", goal->kind), text_column("asset", goal->asset),
                text_column("source", goal->source), text_column("holder", goal->holder),
                tristate_column("holds", outcome.access.readable),
                text_column("reason", outcome.access.reason), text_column("means", outcome.means),
                tristate_column("gains", outcome.gains), tristate_column("direct", outcome.direct),
                text_column("basis", reader->imagined ? "inferred" : scan_basis(survey->scan)));
}

static bool holds_ptrace(const struct identity *identity)
{
    return capability_in(identity->capabilities.permitted, CAP_SYS_PTRACE);
}

static void record_tracing(struct survey *survey, struct ledger *ledger,
                           const struct reader *reader, struct reach reach)
{
    bool has_it = holds_ptrace(&reader->identity);
    if (!has_it && (reach.can_escalate == NO || !holds_ptrace(&reach.escalated)))
        return;
    FOR_EACH (agent, survey->scan->processes) {
        if (!role_of(survey->judge.findings, agent)->agent)
            continue;
        struct goal goal = {.kind = "ptrace",
                            .asset = agent->label,
                            .action = READ_PROCESS,
                            .process = agent,
                            .via = VIA_MEMORY};
        struct access access = attempt(survey, reader, &goal);
        record(survey, ledger, reader, &goal,
               has_it ? (struct outcome){.access = access, .direct = access.readable}
                      : attempt_escalated(survey, *reader, reach, &goal, access.readable));
    }
}

/* Two lines of headings, and one for each interface. */
static bool has_only_loopback(const struct process *process)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct span text;
    struct error ignored;
    return file_read(&arena, process->fd, "net/dev", MIB, &text, &ignored) == 0 &&
           text_count_lines(text) == 3;
}

static struct access past_allowlist(struct arena *arena, const struct confinement *confinement,
                                    const char *category)
{
    struct verdict engaged = confinement_is_engaged(arena, confinement);
    if (engaged.holds != YES)
        return (struct access){UNKNOWN, engaged.reason};
    FOR_EACH (host, confinement->hosts)
        if (text_equal(category, "metadata") && text_matches(*host, METADATA_HOSTS))
            return (struct access){UNKNOWN, arena_printf(arena, "its allowlist has %s", *host)};
    return (struct access){NO, NULL};
}

static struct access use_network(const struct survey *survey, const struct reader *reader,
                                 const char *category)
{
    const struct process *process = reader->process;
    const struct confinement *confinement = reader->confinement;
    const struct confinement *running = role_of(survey->judge.findings, process)->confinement;
    if (!reader->imagined && running && is_on_bubblewrap(process, running))
        confinement = running;
    if (reader->doubt)
        return (struct access){UNKNOWN, reader->doubt};
    if (reader->landlocked == UNKNOWN)
        return (struct access){UNKNOWN,
                               "it may be confined by Landlock, which /proc does not show"};
    if (confinement)
        return past_allowlist(survey->scan->arena, confinement, category);
    if (process->namespaces[NS_NETWORK] != survey->scan->main->namespaces[NS_NETWORK])
        return (struct access){has_only_loopback(process) ? NO : UNKNOWN,
                               "its network namespace is not known to be the container's"};
    return (struct access){YES, "it has the container's network"};
}

static bool is_its_own(const struct survey *survey, const struct ledger *ledger,
                       const struct reader *reader, const struct goal *goal)
{
    if (!goal->process)
        return goal->holder && text_equal(goal->holder, ledger->name);
    /* The health check is no process of the scan's, and has no role. */
    if (scan_find_process(survey->scan, goal->process->pid) != goal->process)
        return false;
    return is_entitled(survey->judge.findings, reader, goal->process);
}

static void record_reader(struct survey *survey, struct ledger *ledger, const struct reader *reader)
{
    static const char *const networks[] = {"internet", "metadata", "private", "host"};
    struct reach reach = escalations_reach(survey->escalations, &reader->identity);
    FOR_EACH (goal, survey->goals)
        if (!is_its_own(survey, ledger, reader, goal))
            record(survey, ledger, reader, goal, outcome_of(survey, reader, reach, goal));
    record_tracing(survey, ledger, reader, reach);
    FOR_EACH_IN_TABLE (network, networks)
        record(survey, ledger, reader, &(struct goal){.kind = "network", .asset = *network},
               (struct outcome){.access = use_network(survey, reader, *network)});
}

static void record_inherited(struct survey *survey, struct ledger *ledger,
                             const struct reader *reader)
{
    struct strings names = undeclared_names(survey->judge.findings, ledger->server);
    struct access access = {server_inherits(survey->scan->arena, ledger->server, names),
                            "its entry does not declare it"};
    FOR_EACH (name, names)
        record(survey, ledger, reader, &(struct goal){.kind = "inherited", .asset = *name},
               (struct outcome){.access = access});
}

static void record_server(struct survey *survey, const char *name, const struct server *server,
                          struct readers readers)
{
    if (++survey->servers > MAX_SERVERS) {
        scan_doubt(survey->scan, SOURCE, "There are more than the limit of %d servers",
                   MAX_SERVERS);
        return;
    }
    json_auto_t *holds_by_row = must_have(json_object());
    json_auto_t *count_by_kind = must_have(json_object());
    struct ledger ledger = {name, server, holds_by_row, count_by_kind};
    struct strings kinds = {0};
    FOR_EACH (reader, readers) {
        if (!strings_contain(kinds, reader->kind))
            record_reader(survey, &ledger, reader);
        strings_add_once(survey->scan->arena, &kinds, reader->kind);
    }
    if (server && readers.count > 0)
        record_inherited(survey, &ledger, readers.items);
}

static struct readers readers_of(const struct findings *findings, const struct server *server)
{
    struct readers readers = {0};
    FOR_EACH (process, server->processes)
        if ((*process)->member && !is_anothers_sandbox(findings, server, *process))
            APPEND(findings->scan->arena, readers, reader_of_process(findings, *process));
    return readers.count > 0 ? readers : readers_once_started(findings, server);
}

void record_server_access(const struct judge *judge)
{
    const struct findings *findings = judge->findings;
    json_auto_t *outcome_by_key = must_have(json_object());
    struct survey survey = {.scan = findings->scan,
                            .judge = {.findings = judge->findings, .kernel = judge->kernel},
                            .escalations = judge->escalations,
                            .outcome_by_key = outcome_by_key};
    snapshot_set_source(survey.scan->snapshot, SOURCE, SOURCE_READ, NULL);
    find_goals(&survey);
    FOR_EACH (server, findings->servers)
        if (!server->disabled && text_equal(server->transport, "stdio"))
            record_server(&survey, server->name, server, readers_of(findings, server));
    if (survey.servers == 0)
        record_server(&survey, NULL, NULL, readers_once_started(findings, NULL));
}
