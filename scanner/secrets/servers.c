#include "scanner/secrets/servers.h"

#include "scanner/mcp/processes.h"
#include "scanner/mcp/traits.h"
#include "scanner/members.h"
#include "scanner/sandbox/sandboxes.h"

static bool runs(const struct server *server, const struct process *process)
{
    FOR_EACH (own, server->processes)
        if (*own == process)
            return true;
    return false;
}

/* A mount namespace of its own is worth nothing if the agent's home is in it. */
static enum tristate is_apart(const struct judge *judge, const struct reader *reader,
                              const struct process *agent)
{
    if (reader->identity.uid.effective != agent->identity.uid.effective)
        return YES;
    if (reader->confinement)
        return reader->landlocked; /* its grants are judged apart */
    if (same_mounts(reader->process->fd, agent->fd))
        return reader->landlocked;
    struct access home = reader_reads_file(judge, reader, home_of(judge->findings, agent));
    return negate(home.readable == UNKNOWN ? reader_reads_file(judge, reader, "/").readable
                                           : home.readable);
}

bool is_anothers_sandbox(const struct findings *findings, const struct server *server,
                         const struct process *process)
{
    FOR_EACH (other, findings->servers)
        if (!server->sandbox && other->sandbox && runs(other, process))
            return true;
    return false;
}

/* Sandboxed means closed out of the agent's process, and with other rights to files. */
static void judge_pair(const struct judge *judge, struct server *server,
                       const struct reader *reader, const struct process *agent)
{
    struct arena *arena = judge->findings->scan->arena;
    const struct process *process = reader->process;
    struct access access = reader_reads_process(judge, reader, agent, VIA_ENVIRON);
    enum tristate apart = is_apart(judge, reader, agent);
    enum tristate sandboxed = both(negate(access.readable), apart);
    if (server->evidence && both(server->sandboxed, sandboxed) == server->sandboxed)
        return;
    static const char *const verbs[] = {[UNKNOWN] = "may", [NO] = "cannot", [YES] = "can"};
    server->sandboxed = sandboxed;
    if (access.readable != YES && apart == NO)
        server->evidence =
            arena_printf(arena, "%s has the uid and the files of %s", process->label, agent->label);
    else
        server->evidence =
            arena_printf(arena, "%s %s read the environment of %s, as %s", process->label,
                         verbs[access.readable], agent->label, access.reason);
}

/* For a server that does not run here. */
static void judge_command(struct arena *arena, struct server *server)
{
    server->sandboxed = server->sandbox && !server->breach ? UNKNOWN : NO;
    if (server->contained) {
        server->sandboxed = YES;
        server->evidence = "it runs in a container of its own";
    } else if (server->breach) {
        server->evidence = arena_printf(arena, "its container is opened by %s", server->breach);
    } else if (!server->sandbox) {
        server->evidence = "its command has no sandbox in front";
    } else if (text_matches(server->sandbox, "docker podman")) {
        server->evidence = arena_printf(
            arena, "'%s' runs in a container whose flags are not all in its entry", server->name);
    } else {
        server->evidence = arena_printf(arena, "'%s' starts through %s; audit again while it runs",
                                        server->name, server->sandbox);
    }
}

static void limit_to(struct server *server, struct verdict verdict)
{
    verdict = verdict_both((struct verdict){server->sandboxed, server->evidence}, verdict);
    server->sandboxed = verdict.holds;
    server->evidence = verdict.reason;
}

/* For one that starts through harden-run, and does not run here. */
static void judge_wrapped(const struct scan *scan, struct server *server)
{
    const struct confinement *confinement = server->confinement;
    struct verdict verdict = confinement_is_closed(scan->arena, confinement);
    if (confinement->is_container) {
        judge_command(scan->arena, server);
        if (!confinement->off_reason)
            limit_to(server, verdict);
        return;
    }
    server->sandboxed = YES;
    server->evidence =
        scan->file_fd >= 0
            ? "it is declared to start through harden-run, whose file was not checked"
            : "it starts through harden-run, and its policy keeps the sandbox closed";
    limit_to(server, verdict);
}

/* The kernel shows that it is confined, and only the policy says to what. */
static void judge_supervised(const struct findings *findings, struct server *server,
                             const struct process *process)
{
    struct arena *arena = findings->scan->arena;
    const struct confinement *running = role_of(findings, process)->confinement;
    const struct confinement *entry = server->confinement;
    struct verdict next =
        entry ? confinement_is_engaged(arena, entry) : (struct verdict){YES, NULL};
    if (running) {
        struct verdict verdict = verdict_both(shows_confinement(process, running),
                                              confinement_is_closed(arena, running));
        if (verdict.holds == server->sandboxed && verdict.holds != YES)
            server->evidence = verdict.reason;
        limit_to(server, verdict);
    } else if (entry && server->sandboxed == NO) {
        server->evidence = arena_printf(arena, "%s runs outside of harden-run; restart the client",
                                        process->label);
    }
    if (next.holds == NO) {
        server->sandboxed = NO;
        server->evidence = next.reason;
    }
}

static void judge_sandbox(const struct judge *judge, struct server *server)
{
    const struct findings *findings = judge->findings;
    struct arena *arena = findings->scan->arena;
    struct strings judged = {0};
    FOR_EACH (process, server->processes) {
        struct reader reader = reader_of_process(findings, *process);
        if (strings_contain(judged, reader.kind) || is_anothers_sandbox(findings, server, *process))
            continue;
        APPEND(arena, judged, reader.kind);
        FOR_EACH (agent, findings->scan->processes)
            if (role_of(findings, agent)->agent && (!server->evidence || server->sandboxed != NO))
                judge_pair(judge, server, &reader, agent);
        if (server->evidence)
            judge_supervised(findings, server, *process);
    }
    if (!server->evidence && server->confinement)
        judge_wrapped(findings->scan, server);
    else if (!server->evidence)
        judge_command(arena, server);
}

/* By name, or by value: as another variable, an argument or a line of its env file. */
static bool declares(const struct findings *findings, const struct server *server,
                     const struct secret *secret)
{
    if (strings_contain(server->variables, secret->credential.name) ||
        (server->confinement &&
         strings_contain(server->confinement->variables, secret->credential.name)))
        return true;
    FOR_EACH (other, findings->secrets) {
        if (!text_equal(other->credential.value, secret->credential.value))
            continue;
        if (text_equal(other->server, server->name) ||
            (other->place == PLACE_FILE && server->environment_file &&
             text_equal(path_basename(other->path), path_basename(server->environment_file))))
            return true;
    }
    return false;
}

/* Entries with one command cannot be told apart, so a process may be any of them. */
static bool is_declared(const struct findings *findings, const struct server *server,
                        const struct secret *secret)
{
    FOR_EACH (other, findings->servers)
        if ((other == server || runs(other, secret->holder)) && declares(findings, other, secret))
            return true;
    return false;
}

struct strings undeclared_names(const struct findings *findings, const struct server *server)
{
    struct strings names = {0};
    FOR_EACH (secret, findings->secrets) {
        if (secret->place != PLACE_ENVIRON || strings_contain(names, secret->credential.name))
            continue;
        bool reaches = server->processes.count > 0 ? runs(server, secret->holder)
                                                   : role_of(findings, secret->holder)->agent;
        if (reaches && !is_declared(findings, server, secret))
            APPEND(findings->scan->arena, names, secret->credential.name);
    }
    return names;
}

enum tristate server_inherits(struct arena *arena, const struct server *server,
                              struct strings names)
{
    if (names.count == 0 || server->processes.count > 0)
        return known(names.count > 0);
    /* The engine passes on only the variables that the entry names. */
    if (server->contained)
        return NO;
    enum tristate engaged =
        server->confinement ? confinement_is_engaged(arena, server->confinement).holds : UNKNOWN;
    if (engaged != UNKNOWN)
        return both(negate(engaged), server->gets_all_variables ? YES : UNKNOWN);
    const struct strings command = server->command;
    if (command.count > 1 && text_equal(path_basename(command.items[0]), "env") &&
        text_matches(command.items[1], "-i - --ignore-environment"))
        return NO;
    return server->gets_all_variables && !server->sandbox ? YES : UNKNOWN;
}

/* Some entries have their whole command line in the program's place. */
static const char *program_of(struct arena *arena, const struct server *server)
{
    struct strings command = server_own_command(server);
    const char *program = command.count > 0 ? command.items[0] : NULL;
    return text_matches(program, "*://* *=* *[[:space:]]-*") ? text_before(arena, program, " :=")
                                                             : program;
}

static const char *basis_of(const struct scan *scan, const struct server *server)
{
    if (server->processes.count > 0)
        return "observed";
    return server->confinement && scan->file_fd >= 0 ? "declared" : "inferred";
}

void record_servers(const struct judge *judge)
{
    struct scan *scan = judge->findings->scan;
    FOR_EACH (server, judge->findings->servers) {
        bool local = text_equal(server->transport, "stdio");
        bool running = server->processes.count > 0;
        struct strings names = {0};
        if (local) {
            judge_sandbox(judge, server);
            names = undeclared_names(judge->findings, server);
        }
        ADD_ROW(scan->snapshot, "mcp_servers", text_column("name", server->name),
                text_column("transport", server->transport),
                text_column("program", program_of(scan->arena, server)),
                bool_column("disabled", server->disabled),
                text_column("process", running ? server->processes.items[0]->label : NULL),
                tristate_column("sandboxed", server->sandboxed),
                text_column("evidence", server->evidence),
                tristate_column("inherits", server_inherits(scan->arena, server, names)),
                text_column("inherited", names.count ? text_join(scan->arena, names, ", ") : NULL),
                text_column("path", server->path), number_column("line", server->line),
                text_column("basis", basis_of(scan, server)),
                optional_column("local_port", server->local_port > 0 ? server->local_port : -1));
    }
    record_traits(judge->findings);
    if (scan->running)
        record_server_processes(judge->findings);
}
