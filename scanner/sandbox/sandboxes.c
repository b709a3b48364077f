#include "scanner/sandbox/sandboxes.h"

#include "formats/json_values.h"
#include "formats/proxy_orders.h"
#include "scanner/mcp/traits.h"
#include "scanner/sandbox/grants.h"

#include <string.h>

static enum tristate has_own_filter(const struct process *process, const struct process *supervisor)
{
    if (process->seccomp_mode == 0 || supervisor->seccomp_mode == 0)
        return known(process->seccomp_mode > 0);
    if (process->seccomp_filters < 0 || supervisor->seccomp_filters < 0)
        return UNKNOWN;
    return known(process->seccomp_filters > supervisor->seccomp_filters);
}

struct verdict shows_confinement(const struct process *process,
                                 const struct confinement *confinement)
{
    enum tristate sealed =
        both(process->identity.no_new_privs, has_own_filter(process, confinement->supervisor));
    const char *reason = sealed == NO ? "it lacks no_new_privs or a seccomp filter of its own"
                                      : "its seccomp filters cannot be counted";
    return verdict_both(confinement->genuine, (struct verdict){sealed, reason});
}

bool is_on_bubblewrap(const struct process *process, const struct confinement *confinement)
{
    uint64_t own = process->namespaces[NS_MOUNT];
    uint64_t outer = confinement->supervisor->namespaces[NS_MOUNT];
    return own != 0 && outer != 0 && own != outer;
}

/* What it was started with counts, whatever the config says by now. */
static struct confinement *read_supervisor(struct findings *findings, const struct process *process)
{
    struct scan *scan = findings->scan;
    struct strings words;
    struct error ignored;
    if (!process->member || process->fd < 0 || !names_launcher(process->arguments))
        return NULL;
    enum tristate genuine = launcher_runs_as(process);
    if (genuine == NO ||
        process_read_strings(scan->arena, process, "cmdline", &words, &ignored) < 0)
        return NULL;
    struct confinement *confinement = confinement_read(scan, &findings->policies, words);
    if (!confinement)
        return NULL;
    confinement->supervisor = process;
    confinement->genuine = (struct verdict){
        genuine, arena_printf(scan->arena,
                              "the program of %s cannot be read from here; audit from "
                              "the host",
                              process->label)};
    if (confinement->policy.content && process_predates(process, confinement->policy.changed) != NO)
        confinement->doubt = arena_printf(scan->arena,
                                          "%s has changed since it was started; "
                                          "restart the client",
                                          confinement->policy.path);
    return confinement;
}

/* The keeper, bubblewrap's own processes, and the proxy with the commands that give it values. A
 * filter cannot be shed, so no server can pose as one. */
static bool is_machinery(const struct process *process, const struct role *parent)
{
    return parent->wrapper && has_own_filter(process, parent->confinement->supervisor) != YES &&
           (text_matches(process->name, "bwrap " PROXY_PROGRAM) || parent->of_proxy ||
            names_launcher(process->arguments) || launcher_runs_as(process) == YES);
}

/* The outermost harden-run counts, so each process is visited after its parent. */
static void find_supervised(struct findings *findings)
{
    struct scan *scan = findings->scan;
    bool *visited = arena_alloc(scan->arena, scan->processes.count * sizeof *visited);
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH (process, scan->processes) {
            const struct process *parent = scan_parent(scan, process);
            bool *done = &visited[process - scan->processes.items];
            if (*done || (parent && !visited[parent - scan->processes.items]))
                continue;
            changed = *done = true;
            const struct role *above = parent ? role_of(findings, parent) : &(struct role){0};
            struct role *role = role_of(findings, process);
            role->confinement =
                above->confinement ? above->confinement : read_supervisor(findings, process);
            role->wrapper = above->confinement ? is_machinery(process, above) : !!role->confinement;
            role->of_proxy =
                role->wrapper && (above->of_proxy || text_equal(process->name, PROXY_PROGRAM));
        }
    }
}

/* For a container, harden-run becomes the engine's client and leaves its keeper as the child. */
static void find_engine_clients(struct findings *findings)
{
    FOR_EACH (process, findings->scan->processes) {
        const struct role *role = role_of(findings, process);
        const struct process *parent = scan_parent(findings->scan, process);
        if (role->confinement && role->confinement->supervisor == process && parent &&
            text_matches(parent->name, "docker podman") &&
            text_equal(parent->name, path_basename(role->confinement->wrapped.command.items[0])))
            *role_of(findings, parent) = *role;
    }
}

void find_sandboxes(struct findings *findings)
{
    FOR_EACH (server, findings->servers)
        if (!server->disabled)
            server->confinement =
                confinement_read(findings->scan, &findings->policies, server->command);
    find_supervised(findings);
    find_engine_clients(findings);
}

static void add_home(const struct findings *findings, struct confinement *confinement,
                     const char *home)
{
    struct scan *scan = findings->scan;
    CLEANUP(root_path_close) struct root_path folder = ROOT_PATH_INIT;
    struct error ignored;
    bool exists = root_resolve(scan->arena, scan->root, home, &folder, &ignored) == 0;
    strings_add_once(scan->arena, &confinement->homes, exists ? folder.path : home);
}

static const char *home_at_start(const struct findings *findings, const struct process *process)
{
    const char *home = process_variable(process, "HOME");
    return text_starts_with(home, "/") ? home : home_of(findings, process);
}

/* A lone config is taken at its word, unless it names a file that anyone could have left. */
static struct verdict trust_declared(const char *launcher)
{
    if (text_matches(launcher, "/tmp/* /var/tmp/* /dev/shm/* [!/]*/* */../*"))
        return (struct verdict){UNKNOWN, "its " LAUNCHER_NAME " is not an installed program"};
    return (struct verdict){YES, NULL};
}

static void settle_entry(struct findings *findings, const struct server *server)
{
    struct scan *scan = findings->scan;
    struct confinement *confinement = server->confinement;
    const struct process *client = scan->first;
    if (scan->file_fd >= 0) {
        confinement->genuine = trust_declared(confinement->wrapped.launcher);
        APPEND(scan->arena, confinement->homes, SOME_HOME);
        grants_find(scan, &findings->policies, client, confinement);
        return;
    }
    FOR_EACH (process, scan->processes) {
        if (!role_of(findings, process)->agent)
            continue;
        client = process;
        add_home(findings, confinement, home_at_start(findings, process));
    }
    const struct user *owner = accounts_find_user(
        findings->accounts, id_to_inside(client->identity.uid_map, server->config_owner));
    if (owner && owner->uid != 0 && identity_is_root(&client->identity))
        add_home(findings, confinement, owner->home);
    confinement->genuine =
        launcher_is_at(scan, client, confinement->wrapped.launcher, &confinement->launcher);
    grants_find(scan, &findings->policies, client, confinement);
}

static void review_policy(struct findings *findings, const struct server *server)
{
    const struct confinement *confinement = server->confinement;
    struct review review = {.arena = findings->scan->arena, .server = server->name};
    size_t line = (size_t)json_integer_at(confinement->entry, "line");
    if (confinement->off_reason)
        review_note(&review, (struct trait){TRAIT_SANDBOX_OFF, YES,
                                            .detail = confinement->off_reason, .line = line});
    struct weaknesses weaknesses = confinement_weaknesses(review.arena, confinement);
    FOR_EACH (weakness, weaknesses)
        review_note(&review, (struct trait){TRAIT_SANDBOX_GAP, YES, weakness->name,
                                            weakness->allows, .line = line});
    FOR_EACH (grant, confinement->grants)
        if (grant->line > 0 && grant->path && grant->certain && !confinement->off_reason)
            review_path(&review,
                        (struct mcp_setting){NULL, grant_shown(review.arena, grant), grant->line},
                        "is granted");
    traits_add(findings, &review, confinement->policy.path);
}

/* Why it cannot be told whether its sandbox is off, or NULL. */
static const char *doubt_about(const struct server *server)
{
    if (server->confinement)
        return server->confinement->off_reason ? NULL : server->confinement->doubt;
    return !server->disabled && mentions_sandbox(server->command)
               ? "its command is not one that `harden wrap` writes"
               : NULL;
}

void settle_sandboxes(struct findings *findings)
{
    struct scan *scan = findings->scan;
    FOR_EACH (server, findings->servers) {
        if (server->confinement) {
            settle_entry(findings, server);
            review_policy(findings, server);
        }
        struct review review = {.arena = scan->arena, .server = server->name};
        if (doubt_about(server))
            review_note(&review,
                        (struct trait){TRAIT_SANDBOX_OFF, UNKNOWN, .detail = doubt_about(server),
                                       .line = (size_t)server->line});
        traits_add(findings, &review, server->path);
    }
    FOR_EACH (process, scan->processes) {
        struct confinement *confinement = role_of(findings, process)->confinement;
        if (!confinement || confinement->supervisor != process)
            continue;
        add_home(findings, confinement, home_at_start(findings, process));
        grants_find(scan, &findings->policies, process, confinement);
    }
}
