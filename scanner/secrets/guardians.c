#include "scanner/secrets/guardians.h"

#include "formats/json_values.h"
#include "formats/proxy_orders.h"
#include "scanner/mcp/review.h"

#include <string.h>

static bool is_holder(const struct process *process)
{
    return text_equal(process->name, "harden-secrets") && names_launcher(process->arguments) &&
           launcher_runs_as(process) != NO;
}

static bool is_proxy(const struct process *process)
{
    return text_equal(process->name, PROXY_PROGRAM);
}

/* A name is easy to take, so none counts that is part of a server or is open to its user. */
void find_guardians(struct findings *findings)
{
    FOR_EACH (process, findings->scan->processes) {
        struct role *role = role_of(findings, process);
        bool of_a_server = (role->server || role->confinement) && !role->wrapper;
        role->guardian = process->member && !of_a_server && process->dumpable != YES &&
                         (is_proxy(process) || is_holder(process));
    }
}

/* Each VALUE of "OPTION VALUE" and "OPTION=VALUE". */
static struct strings option_values(struct arena *arena, struct strings words, const char *option)
{
    struct strings values = {0};
    for (size_t i = 1; i < words.count && !text_equal(words.items[i], "--"); i++) {
        const char *word = words.items[i];
        if (text_equal(word, option) && i + 1 < words.count)
            APPEND(arena, values, words.items[++i]);
        else if (text_starts_with(word, option) && word[strlen(option)] == '=')
            APPEND(arena, values, word + strlen(option) + 1);
    }
    return values;
}

static void add_held(struct findings *findings, const char *name, struct secret like)
{
    like.credential = (struct credential){name, "secret", "", 0};
    like.place = PLACE_MEMORY;
    APPEND(findings->scan->arena, findings->secrets, like);
}

static void add_sockets(struct findings *findings, const struct process *holder)
{
    struct arena *arena = findings->scan->arena;
    struct strings orders = option_values(arena, holder->arguments, "--secret");
    FOR_EACH (order, orders) {
        const char *name = text_before(arena, *order, ":");
        if (strchr(*order, ':'))
            add_held(findings, name,
                     (struct secret){.holder = holder,
                                     .moved_to = path_join(arena, SECRETS_FOLDER, name),
                                     .once = text_ends_with(*order, ":once")});
    }
}

/* `proxy` is NULL for one that does not run. */
static void add_sources(struct findings *findings, const json_t *sources,
                        const struct process *proxy)
{
    struct scan *scan = findings->scan;
    size_t index = 0;
    json_t *source = NULL;
    json_array_foreach (sources, index, source) {
        const char *variable = json_text_at(source, "variable");
        const char *name = variable ? variable : json_text_at(source, "name");
        const char *file = json_copy_text(scan->arena, source, "file");
        if (file && root_is_open(scan->root))
            search_secret_file(findings, file);
        if (proxy && name)
            add_held(findings, arena_strdup(scan->arena, name), (struct secret){.holder = proxy});
    }
}

/* For `harden proxy`. */
static void add_routes(struct findings *findings, const struct process *proxy)
{
    struct scan *scan = findings->scan;
    struct strings named = option_values(scan->arena, proxy->arguments, "--policy");
    if (strings_contain(proxy->arguments, "--anthropic")) {
        add_held(findings, "the key for Anthropic", (struct secret){.holder = proxy});
        if (named.count == 0)
            return;
    }
    const char *path = named.count > 0 ? named.items[named.count - 1] : POLICY_FILE_NAME;
    if (*path != '/' && proxy->directory)
        path = path_normalise(scan->arena, path_join(scan->arena, proxy->directory, path));
    struct policy_file policy =
        policies_find(scan, &findings->policies, &(struct wrapped_command){.policy = path});
    const json_t *routes = json_at(policy.content, "routes");
    add_sources(findings, routes, proxy);
    if (json_array_size(routes) > 0)
        return;
    add_held(findings, "the proxy's keys", (struct secret){.holder = proxy});
    scan_doubt(scan, "secret-files", "Where %s has its keys from is not known, as %s", proxy->label,
               policy.problem ? policy.problem : "its policy has no routes now");
}

void find_guarded_secrets(struct findings *findings)
{
    FOR_EACH (server, findings->servers)
        if (server->confinement)
            add_sources(findings, json_at(server->confinement->entry, "secrets"), NULL);
    FOR_EACH (process, findings->scan->processes) {
        const struct role *role = role_of(findings, process);
        if (!role->guardian)
            continue;
        if (is_holder(process))
            add_sockets(findings, process);
        else if (role->confinement)
            add_sources(findings, json_at(role->confinement->entry, "secrets"), process);
        else
            add_routes(findings, process);
    }
}
