#include "hardening/verify/checklist.h"

#include "formats/json_values.h"
#include "formats/mcp_config.h"
#include "formats/policy_secrets.h"
#include "formats/wrapped_command.h"
#include "hardening/verify/entrypoint.h"
#include "hardening/verify/secrets.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_TIMEOUT_MS = 30000, LONGEST_TIMEOUT_S = 86400, MAX_FOLDERS = 24, NAME_WIDTH = 200 };
#define LARGEST_SECRET (128 * KIB)

struct reading {
    struct arena *arena;
    struct place place;
    struct launches launches;
    struct checklist *checklist;
};

static int read_timeout(const char *text, int *milliseconds, struct error *error)
{
    if (!text)
        return 0;
    char *end = NULL;
    double seconds = strtod(text, &end);
    if (*end || !(seconds >= 0.001 && seconds <= LONGEST_TIMEOUT_S))
        return error_set(error, "--timeout takes a number of seconds, above 0 and up to %d",
                         LONGEST_TIMEOUT_S);
    *milliseconds = (int)(seconds * 1000);
    return 0;
}

static int read_config(struct reading *reading, const char *path, struct error *error)
{
    if (launches_read(reading->arena, &reading->place, path, &reading->launches, error) < 0)
        return -1;
    APPEND(reading->arena, reading->checklist->configs, path);
    return 0;
}

/* Patterns with a wildcard are left out: an engine cannot list a folder without sending it all. */
static int search_folder(struct reading *reading, const char *folder, struct error *error)
{
    struct strings names = text_split(reading->arena, span_of(mcp_config_patterns), " ");
    FOR_EACH (name, names) {
        const char *path = path_join(reading->arena, folder, *name);
        if (!strchr(*name, '*') && !strings_contain(reading->checklist->configs, path) &&
            read_config(reading, path, error) < 0 && error->code != ENOENT)
            return -1;
    }
    return 0;
}

static int search_this_machine(struct reading *reading, struct error *error)
{
    if (search_folder(reading, reading->place.directory, error) < 0)
        return -1;
    bool found = reading->launches.servers.count > 0;
    return found || !reading->place.home ? 0 : search_folder(reading, reading->place.home, error);
}

static void add_folder(struct arena *arena, struct strings *folders, const char *path)
{
    if (text_starts_with(path, "/") && folders->count < MAX_FOLDERS &&
        !text_matches(path, "/dev /dev/* /etc/* /proc /proc/* /run/* /sys /sys/* /var/run/*"))
        strings_add_once(arena, folders, path);
}

static int search_container(struct reading *reading, struct error *error)
{
    struct arena *arena = reading->arena;
    struct strings folders = {0};
    add_folder(arena, &folders, reading->place.directory);
    add_folder(arena, &folders, reading->place.home);
    add_folder(arena, &folders, "/workspace");
    size_t index = 0;
    const json_t *mount = NULL;
    json_array_foreach (json_at(reading->place.container->inspect, "Mounts"), index, mount)
        add_folder(arena, &folders, json_text_at(mount, "Destination"));

    for (size_t i = 0; i < folders.count; i++) {
        if (search_folder(reading, folders.items[i], error) < 0)
            return -1;
        FOR_EACH (project, reading->launches.projects)
            add_folder(arena, &folders, *project);
    }
    return 0;
}

static int read_configs(struct reading *reading, const char *path, struct error *error)
{
    const struct place *place = &reading->place;
    if (path)
        return read_config(reading, place_absolute_path(reading->arena, place, path), error);
    return place->container ? search_container(reading, error)
                            : search_this_machine(reading, error);
}

static int check_policy_names(const struct reading *reading, struct error *error)
{
    struct strings names = {0};
    FOR_EACH (launch, reading->launches.servers)
        APPEND(reading->arena, names, launch->name);
    FOR_EACH (server, reading->checklist->policy.servers) {
        if (strings_contain(names, server->name))
            continue;
        if (names.count == 0)
            return error_set(error, "line %zu: no config with the server '%.64s' was found",
                             server->line, server->name);
        return error_set(error,
                         "line %zu: the config has no server '%.64s'; the nearest is '%.64s'",
                         server->line, server->name, text_nearest(server->name, names));
    }
    return 0;
}

static int read_policy(struct reading *reading, const struct verify_options *options,
                       struct error *error)
{
    struct arena *arena = reading->arena;
    const char *path = options->policy ? options->policy : POLICY_FILE_NAME;
    if (!options->policy && options->config && !reading->place.container)
        path = path_join(arena, path_dirname(arena, options->config), POLICY_FILE_NAME);
    if (policy_read(arena, path, &reading->checklist->policy, error) < 0)
        return options->policy || error->code != ENOENT ? -1 : 0;
    return check_policy_names(reading, error) < 0 ? error_wrap(error, "%s", path) : 0;
}

/* People give one server to several clients. */
static bool is_listed(const struct checklist *checklist, const struct launch *launch)
{
    FOR_EACH (listed, checklist->servers) {
        const struct launch *other = listed->launch;
        if (text_equal(other->name, launch->name) && other->disabled == launch->disabled &&
            (other->url == launch->url || text_equal(other->url, launch->url)) &&
            (other->directory == launch->directory ||
             text_equal(other->directory, launch->directory)) &&
            strings_equal(other->command, launch->command) &&
            strings_equal(other->variables, launch->variables) &&
            strings_equal(other->headers, launch->headers))
            return true;
    }
    return false;
}

static bool has_label(const struct checklist *checklist, const char *label)
{
    FOR_EACH (listed, checklist->servers)
        if (text_equal(listed->label, label))
            return true;
    return false;
}

/* Only shapes are masked here: to hide the name "postgres" would be to tell the password. */
static const char *choose_label(const struct checklist *checklist, const struct launch *launch,
                                struct mask mask)
{
    mask.secrets = (struct strings){0};
    const char *name = mask_quote(&mask, span_of(launch->name), NAME_WIDTH);
    const char *origin = mask_quote(&mask, span_of(launch->origin), NAME_WIDTH);
    const char *label =
        has_label(checklist, name) ? arena_printf(mask.arena, "%s (%s)", name, origin) : name;
    for (int number = 2; has_label(checklist, label); number++)
        label = arena_printf(mask.arena, "%s (%s, %d)", name, origin, number);
    return label;
}

static void list_servers(const struct reading *reading, const struct mask *mask)
{
    static const struct policy_server no_policy;
    struct checklist *checklist = reading->checklist;
    FOR_EACH (launch, reading->launches.servers) {
        const struct policy_server *policy = policy_server(&checklist->policy, launch->name);
        if (!is_listed(checklist, launch))
            APPEND(reading->arena, checklist->servers,
                   {choose_label(checklist, launch, *mask), launch, policy ? policy : &no_policy});
    }
}

/* A server that is given its secret as a file can print it all the same. */
static void learn_mounted_secrets(const struct reading *reading, struct mask *mask)
{
    struct arena *arena = reading->arena;
    struct strings points = container_mount_points(arena, reading->place.container);
    FOR_EACH (point, points) {
        struct span value;
        struct error unreadable;
        if (!text_starts_with(*point, SECRETS_FOLDER "/") ||
            place_read(arena, &reading->place, *point, &value, &unreadable) < 0 ||
            value.size > LARGEST_SECRET)
            continue;
        const char *variable = arena_printf(arena, "%s=%s", path_basename(*point), value.data);
        learn_from_settings(mask, (struct strings){&variable, 1}, '=');
        mask_learn(mask, value.data);
    }
}

static void learn_secrets(const struct reading *reading, struct mask *mask)
{
    const struct policy *policy = &reading->checklist->policy;
    mask->secrets = reading->launches.secrets;
    learn_from_settings(mask, reading->place.environment, '=');
    if (reading->place.container)
        learn_mounted_secrets(reading, mask);
    FOR_EACH (command, policy->commands)
        learn_from_arguments(mask, command->run);
    FOR_EACH (server, policy->servers)
        FOR_EACH (call, server->calls)
            learn_from_document(mask, call->arguments);
}

/* What an exec is given but the agent is not. A ":once" secret is left out, since a wrapped server
 * that went without the variable would use up the socket's one answer. */
static struct strings taken_by_entrypoint(struct arena *arena, const struct container *container)
{
    if (!container)
        return (struct strings){0};
    struct strings names = entrypoint_secrets(arena, container, "");
    struct strings sockets = entrypoint_secrets(arena, container, ":socket");
    FOR_EACH (name, sockets)
        APPEND(arena, names, *name);
    return names;
}

/* Returns them, as NAME=value. */
static struct strings remove_variables(struct reading *reading, struct strings names)
{
    struct arena *arena = reading->arena;
    struct strings kept = {0};
    struct strings removed = {0};
    FOR_EACH (variable, reading->place.environment)
        if (strings_contain(names, arena_copy(arena, *variable, strcspn(*variable, "="))))
            APPEND(arena, removed, *variable);
        else
            APPEND(arena, kept, *variable);
    reading->place.environment = kept;
    return removed;
}

/* harden-run takes a secret from its file if the client has no value for the variable. */
static bool finds_the_file(const struct reading *reading, const struct launch *launch,
                           const char *variable)
{
    const struct policy *policy = &reading->checklist->policy;
    struct policy_secrets secrets = {0};
    struct error reported_by_the_launcher;
    if (!names_launcher(launch->command) ||
        policy_secrets_read(reading->arena, POLICY_FILE_NAME, policy_server(policy, launch->name),
                            &secrets, &reported_by_the_launcher) < 0)
        return false;
    FOR_EACH (secret, secrets)
        if (text_equal(secret->source.variable, variable))
            return true;
    return false;
}

/* Many a server starts without its key, and fails only at a call that no check may make. */
static void fail_references(struct reading *reading, struct strings removed, const char *cause)
{
    FOR_EACH (launch, reading->launches.servers)
        FOR_EACH (name, removed)
            if (strings_contain(launch->unset, *name) && !finds_the_file(reading, launch, *name))
                launch->problem =
                    arena_printf(reading->arena, "its entry refers to %s, which %s", *name, cause);
}

struct checklist *checklist_read(struct arena *arena, const struct verify_options *options,
                                 const struct container *container, struct error *error)
{
    struct checklist *checklist = arena_alloc(arena, sizeof *checklist);
    *checklist = (struct checklist){.user = options->user, .timeout_ms = DEFAULT_TIMEOUT_MS};
    if (read_timeout(options->timeout, &checklist->timeout_ms, error) < 0)
        return NULL;
    struct reading reading = {
        .arena = arena, .place = place_of(arena, container, options->user), .checklist = checklist};
    struct strings taken = taken_by_entrypoint(arena, container);
    struct strings withheld = remove_variables(&reading, taken);
    remove_variables(&reading, options->removed);
    if (read_configs(&reading, options->config, error) < 0 ||
        read_policy(&reading, options, error) < 0)
        return NULL;
    fail_references(&reading, options->removed, "is no longer set");
    fail_references(&reading, taken,
                    "the entrypoint takes from the agent; wrap it, and name that under 'secrets' "
                    "in its policy and in the one that is read here");

    CLEANUP(detector_free) struct detector *detector = detector_new();
    struct mask mask = {.arena = arena, .detector = detector};
    learn_secrets(&reading, &mask);
    learn_from_settings(&mask, withheld, '=');
    FOR_EACH (variable, withheld)
        if (strchr(*variable, '='))
            mask_learn(&mask, strchr(*variable, '=') + 1);
    FOR_EACH (value, options->hidden)
        mask_learn(&mask, *value);
    list_servers(&reading, &mask);
    checklist->secrets = mask.secrets;
    if (!container)
        checklist->environment = reading.place.environment;
    return checklist;
}
