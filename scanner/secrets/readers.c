#include "scanner/secrets/readers.h"

#include "scanner/permission.h"
#include "scanner/sandbox/grants.h"
#include "scanner/sandbox/sandboxes.h"
#include "scanner/secrets/view.h"

#include <fcntl.h>
#include <inttypes.h>

/* All that the access model looks at, as one string. */
static const char *describe_kind(struct arena *arena, const struct reader *reader,
                                 const struct role *role)
{
    const struct process *process = reader->process;
    struct stat root = {0};
    fstatat(process->fd, "root", &root, 0);
    return arena_printf(
        arena, "%s %d %" PRIx64 " %" PRIx64 " %" PRIx64 " %ju %p %p %d%d%d%d %s",
        identity_key(arena, &reader->identity), (int)process->dumpable,
        process->namespaces[NS_MOUNT], process->namespaces[NS_PID], process->namespaces[NS_USER],
        (uintmax_t)root.st_ino, (const void *)role->server,
        (const void *)(reader->confinement ? reader->confinement : role->confinement), role->agent,
        role->wrapper, process->member, reader->imagined,
        process->security_label ? process->security_label : "");
}

/* One under harden-run is a server, even if its entry has changed since. */
static bool is_a_server(const struct role *role)
{
    return (role->server || role->confinement) && !role->wrapper;
}

struct reader reader_of_process(const struct findings *findings, const struct process *process)
{
    struct arena *arena = findings->scan->arena;
    const struct role *role = role_of(findings, process);
    struct reader reader = {.label = process->label,
                            .identity = process->identity,
                            .process = process,
                            .is_server = is_a_server(role),
                            .landlocked = NO};
    if (reader.is_server && role->confinement && !is_on_bubblewrap(process, role->confinement)) {
        reader.landlocked = shows_confinement(process, role->confinement).holds;
        reader.confinement = reader.landlocked == NO ? NULL : role->confinement;
    }
    if (reader.is_server && role->server) {
        reader.label =
            arena_printf(arena, "%s of the MCP server '%s'", process->label, role->server->name);
        if (text_equal(role->server->sandbox, "landrun") && !role->confinement &&
            process->identity.no_new_privs != NO)
            reader.landlocked = UNKNOWN;
    }
    reader.kind = describe_kind(arena, &reader, role);
    return reader;
}

/* Whether harden-run is sure to confine it, however much its policy then grants. */
static bool is_confined(struct arena *arena, const struct server *server)
{
    const struct confinement *confinement = server->confinement;
    if (server->processes.count > 0 && confinement)
        return confinement_is_engaged(arena, confinement).holds != NO;
    return confinement && !confinement->is_container &&
           confinement_is_engaged(arena, confinement).holds == YES;
}

/* What the configs say about the servers that are yet to be started. False if all are shown
 * to be sandboxed. Where no local server is declared, one is assumed. */
static bool imagine_server(const struct findings *findings, struct reader *reader)
{
    struct scan *scan = findings->scan;
    const char *reason = NULL;
    bool all_known =
        snapshot_get_source(scan->snapshot, scan->arena, "mcp-configs", &reason) == SOURCE_READ;
    bool any = false;
    bool any_open = false;
    FOR_EACH (server, findings->servers) {
        if (server->disabled || !text_equal(server->transport, "stdio"))
            continue;
        any = true;
        if (is_confined(scan->arena, server))
            continue;
        any_open |= server->sandboxed == NO;
        if (server->sandboxed == UNKNOWN && server->processes.count == 0)
            reader->doubt = server->evidence;
        if (server->sandboxed == NO && server->processes.count == 0 && !reader->label)
            reader->label =
                arena_printf(scan->arena, "The MCP server '%s', once started,", server->name);
    }
    if (any_open || !any || !all_known) {
        reader->doubt = NULL;
        return true;
    }
    return reader->doubt != NULL;
}

static void add_imagined(const struct findings *findings, struct readers *readers,
                         struct reader reader, const char *starter)
{
    struct arena *arena = findings->scan->arena;
    if (!reader.label)
        reader.label = arena_printf(arena, "An MCP server started by %s", starter);
    if (reader.confinement) {
        reader.identity.no_new_privs = YES;
        reader.identity.capabilities = (struct capability_sets){0};
    }
    reader.kind = describe_kind(arena, &reader, role_of(findings, reader.process));
    APPEND(arena, *readers, reader);
}

static bool runs_a_process(const struct scan *scan, uint32_t uid)
{
    FOR_EACH (process, scan->processes)
        if (process->member && process->identity.uid.effective == uid)
            return true;
    return false;
}

/* As each who may start it would. */
static void add_for_each_agent(const struct findings *findings, struct readers *readers,
                               struct reader reader)
{
    const struct scan *scan = findings->scan;
    bool only_root = true;
    FOR_EACH (process, scan->processes) {
        if (!role_of(findings, process)->agent)
            continue;
        reader.process = process;
        reader.identity = identity_after_exec(&process->identity);
        only_root &= identity_is_root(&process->identity);
        add_imagined(findings, readers, reader, process->label);
    }
    /* A container may idle as root until the agent is started in it as its own user. */
    const struct identity *first = &scan->first->identity;
    FOR_EACH (server, findings->servers) {
        const struct user *owner = accounts_find_user(
            findings->accounts, id_to_inside(first->uid_map, server->config_owner));
        if (!only_root || !owner || owner->uid == 0 || runs_a_process(scan, server->config_owner))
            continue;
        reader.process = scan->first;
        reader.identity = identity_of_user(first, owner);
        accounts_add_groups(scan->arena, findings->accounts, owner, &reader.identity);
        add_imagined(findings, readers, reader, owner->name);
    }
}

static void add_imagined_servers(const struct findings *findings, struct readers *readers)
{
    struct arena *arena = findings->scan->arena;
    struct reader reader = {.imagined = true, .is_server = true, .landlocked = NO};
    if (imagine_server(findings, &reader))
        add_for_each_agent(findings, readers, reader);
    FOR_EACH (server, findings->servers)
        if (server->processes.count == 0 && is_confined(arena, server))
            add_for_each_agent(
                findings, readers,
                (struct reader){
                    arena_printf(arena, "The MCP server '%s', once started,", server->name),
                    .imagined = true, .is_server = true, .landlocked = YES,
                    .confinement = server->confinement});
}

struct readers readers_once_started(const struct findings *findings, const struct server *server)
{
    struct readers readers = {0};
    struct reader reader = {.imagined = true, .is_server = true, .landlocked = NO};
    if (server && is_confined(findings->scan->arena, server)) {
        reader.landlocked = YES;
        reader.confinement = server->confinement;
    } else if (server && server->sandboxed == YES) {
        return readers;
    } else if (server && server->sandboxed == UNKNOWN) {
        reader.doubt = server->evidence;
    }
    add_for_each_agent(findings, &readers, reader);
    return readers;
}

struct readers readers_list(const struct findings *findings)
{
    struct scan *scan = findings->scan;
    struct readers readers = {0};
    FOR_EACH (process, scan->processes)
        if (is_a_server(role_of(findings, process)))
            APPEND(scan->arena, readers, reader_of_process(findings, process));
    add_imagined_servers(findings, &readers);
    FOR_EACH (process, scan->processes)
        if (!role_of(findings, process)->server && !role_of(findings, process)->confinement &&
            !role_of(findings, process)->guardian)
            APPEND(scan->arena, readers, reader_of_process(findings, process));
    return readers;
}

static bool descends_from(const struct scan *scan, const struct process *process, int ancestor)
{
    for (size_t i = 0; process && i < scan->processes.count; i++) {
        if (process->parent == ancestor)
            return true;
        process = scan_find_process(scan, process->parent);
    }
    return false;
}

/* A secret is either in a process or in a file. */
struct goal {
    const struct process *holder;
    enum via via;
    const char *path;
    bool to_write;
    const struct process *listener; /* at `path`, which answers only its own uid; or NULL */
};

static struct access try_file(const struct judge *judge, const struct reader *reader,
                              const struct identity *identity, struct goal goal)
{
    static const char *const reasons[] = {[UNKNOWN] = "its root could not be examined",
                                          [NO] = "the file is closed to it, or out of its sight",
                                          [YES] = "the file's permissions allow it"};
    const struct findings *findings = judge->findings;
    if (goal.listener && !identity_can_take_uid(identity, goal.listener->identity.uid.effective))
        return (struct access){NO, "the socket answers only its own user"};
    const char *way = NULL;
    enum tristate open =
        goal.to_write
            ? view_can_rewrite(findings->scan, findings->mounts, reader->process, identity,
                               goal.path, &way)
            : view_can_read(findings->scan, findings->mounts, reader->process, identity, goal.path);
    if (open == YES && reader->confinement && reader->landlocked == YES) {
        struct verdict granted =
            grants_allow(findings->scan, reader->confinement, goal.path, goal.to_write);
        return (struct access){granted.holds, granted.reason};
    }
    if (open == YES && reader->landlocked != NO)
        return (struct access){UNKNOWN,
                               "it may be confined by Landlock, which /proc does not show"};
    if (open == YES && way && !text_equal(way, goal.path))
        return (struct access){YES, arena_printf(findings->scan->arena, "it can write to %s", way)};
    if (open == YES && goal.listener)
        return (struct access){YES, "the socket answers every process of its user"};
    return (struct access){open, reasons[open]};
}

static bool shares_sandbox(const struct findings *findings, const struct reader *reader,
                           const struct process *holder)
{
    if (!reader->confinement || scan_find_process(findings->scan, holder->pid) != holder)
        return false;
    const struct role *role = role_of(findings, holder);
    return role->confinement == reader->confinement && !role->wrapper;
}

static struct access try_as(const struct judge *judge, const struct reader *reader,
                            const struct identity *identity, struct goal goal)
{
    struct scan *scan = judge->findings->scan;
    if (!goal.holder)
        return try_file(judge, reader, identity, goal);
    enum tristate shut_out =
        shares_sandbox(judge->findings, reader, goal.holder) ? NO : reader->landlocked;
    struct access_request request = {
        .reader = identity,
        .holder = goal.holder,
        .landlocked = shut_out,
        .descendant = !reader->imagined && descends_from(scan, goal.holder, reader->process->pid)};
    view_of_process(scan, reader->process, &request);
    if (reader->confinement && !strings_contain(reader->confinement->accepted, "command-lines"))
        request.in_proc = both(request.in_proc, negate(shut_out));
    struct access access = access_judge(scan->arena, &judge->kernel, &request, goal.via);

    if (access.readable == YES && labels_may_separate(reader->process, goal.holder, goal.via))
        return (struct access){UNKNOWN, OTHER_LABELS};
    if (access.readable == NO && scan->runtime == RUNTIME_GVISOR)
        return (struct access){UNKNOWN, "gVisor does not always keep to the kernel's checks"};
    return access;
}

static struct access try_everything(const struct judge *judge, const struct reader *reader,
                                    struct goal goal)
{
    struct access access = try_as(judge, reader, &reader->identity, goal);
    struct reach reach = {.can_escalate = NO};
    if (access.readable != YES && reader->process->member && judge->escalations)
        reach = escalations_reach(judge->escalations, &reader->identity);
    if (reach.can_escalate != NO) {
        struct access then = try_as(judge, reader, &reach.escalated, goal);
        then.readable = both(then.readable, reach.can_escalate);
        if (then.readable == YES || (then.readable == UNKNOWN && access.readable == NO))
            access = (struct access){then.readable,
                                     arena_printf(judge->findings->scan->arena,
                                                  "it %s gain privileges through %s, and then %s",
                                                  reach.can_escalate == YES ? "can" : "may",
                                                  reach.means, then.reason)};
    }
    if (access.readable == YES && reader->doubt)
        return (struct access){UNKNOWN, reader->doubt};
    return access;
}

struct access reader_reads_process(const struct judge *judge, const struct reader *reader,
                                   const struct process *holder, enum via via)
{
    return try_everything(judge, reader, (struct goal){.holder = holder, .via = via});
}

struct access reader_reads_file(const struct judge *judge, const struct reader *reader,
                                const char *path)
{
    return try_everything(judge, reader, (struct goal){.path = path});
}

struct access reader_asks_socket(const struct judge *judge, const struct reader *reader,
                                 const char *path, const struct process *listener)
{
    struct access access =
        try_everything(judge, reader, (struct goal){.path = path, .listener = listener});
    if (access.readable == YES && !listener)
        return (struct access){UNKNOWN, "it can connect, and what answers there is not known"};
    return access;
}

struct access reader_rewrites_file(const struct judge *judge, const struct reader *reader,
                                   const char *path)
{
    return try_everything(judge, reader, (struct goal){.path = path, .to_write = true});
}
