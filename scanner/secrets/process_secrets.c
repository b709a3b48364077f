/* The credentials in environments and on command lines. */
#include "scanner/secrets/findings.h"

#include "formats/json_values.h"
#include "formats/policy_secrets.h"
#include "scanner/namespaces.h"

#include <errno.h>
#include <string.h>

enum { MAX_KEPT_ARGUMENTS = 256, MAX_KEPT_LENGTH = 4096 };

static const char kept_variables[] =
    "PATH HOME CLAUDE_CONFIG_DIR CODEX_HOME SSH_AUTH_SOCK "
    "HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy";
static const char file_variables[] =
    "*TOKEN_FILE *KEY_FILE *SECRET_FILE *PASSWORD_FILE *CREDENTIALS_FILE "
    "GOOGLE_APPLICATION_CREDENTIALS";

static void add_all(struct findings *findings, struct credentials found, struct secret like)
{
    if (found.truncated)
        scan_doubt(findings->scan, like.place == PLACE_CMDLINE ? "arguments" : "environments",
                   "A process has more than the limit of %d credentials", MAX_CREDENTIALS);
    FOR_EACH (credential, found) {
        like.credential = *credential;
        findings_add(findings, like);
    }
}

/* Whatever it is called, a variable with a namesake in /run/secrets counts as an API_KEY would. */
static void search_variable(const struct findings *findings, struct arena *arena, const char *name,
                            const char *value, struct credentials *found)
{
    size_t before = found->count;
    detect_in_variable(findings->scan->detector, arena, name, value, found);
    if (found->count > before || !strings_contain(findings->moved_names, name))
        return;
    detect_in_variable(findings->scan->detector, arena, "API_KEY", value, found);
    if (found->count > before)
        found->items[before].name = name;
}

/* `keeper`, unless NULL, gets the variables that name folders or proxies. */
static void search_environment(struct findings *findings, struct strings entries,
                               struct secret like, struct process *keeper)
{
    struct scan *scan = findings->scan;
    CLEANUP(arena_free) struct arena scratch = {0};
    struct credentials found = {0};
    FOR_EACH (entry, entries) {
        const char *equals = strchr(*entry, '=');
        if (!equals) {
            detect_in_argument(scan->detector, &scratch, NULL, *entry, &found);
            continue;
        }
        const char *name = arena_copy(&scratch, *entry, (size_t)(equals - *entry));
        search_variable(findings, &scratch, name, equals + 1, &found);
        if (!keeper || strlen(*entry) > MAX_KEPT_LENGTH)
            continue;
        if (text_matches(name, kept_variables) && !process_variable(keeper, name))
            APPEND(scan->arena, keeper->environment, arena_strdup(scan->arena, *entry));
        if (equals[1] == '/' && text_matches(name, file_variables))
            strings_add_once(scan->arena, &findings->named_files,
                             arena_strdup(scan->arena, equals + 1));
    }
    add_all(findings, found, like);
}

static void search_arguments(struct findings *findings, struct strings arguments,
                             struct process *process)
{
    struct scan *scan = findings->scan;
    CLEANUP(arena_free) struct arena scratch = {0};
    struct credentials found = {0};
    detect_in_arguments(scan->detector, &scratch, arguments, &found);
    add_all(findings, found, (struct secret){.place = PLACE_CMDLINE, .holder = process});
    for (size_t i = 0; i < arguments.count && i < MAX_KEPT_ARGUMENTS; i++) {
        const char *argument = arguments.items[i];
        APPEND(scan->arena, process->arguments,
               arena_copy(scan->arena, argument, strnlen(argument, MAX_KEPT_LENGTH)));
    }
}

static struct strings read_strings(struct scan *scan, struct arena *arena,
                                   const struct process *process, const char *file,
                                   const char *source)
{
    struct strings strings;
    struct error error;
    if (process_read_strings(arena, process, file, &strings, &error) == 0 || error.code == ESRCH)
        return strings;
    if (!scan->from_inside && !scan->incomplete && process->member)
        scan->incomplete = arena_printf(scan->arena, "/proc/%d/%s%s", process->pid, error.message,
                                        error.code == EFBIG ? "" : "; run as root");
    if (scan->incomplete)
        scan_doubt(scan, source, "%s", scan->incomplete);
    else
        scan_doubt(scan, source, "The %s of %s cannot be read from here; audit from the host", file,
                   process->label);
    return strings;
}

static void search_process(struct findings *findings, struct process *process)
{
    struct scan *scan = findings->scan;
    CLEANUP(arena_free) struct arena scratch = {0};
    search_environment(findings, read_strings(scan, &scratch, process, "environ", "environments"),
                       (struct secret){.place = PLACE_ENVIRON, .holder = process},
                       process->member ? process : NULL);
    search_arguments(findings, read_strings(scan, &scratch, process, "cmdline", "arguments"),
                     process);
}

/* What `docker exec` and health checks are given. From inside, the auditor was given just that. */
static struct strings configured_environment(struct scan *scan, struct arena *arena)
{
    struct strings entries = json_strings_at(arena, scan->inspect, "Config.Env");
    struct error error;
    if (!scan->inspect)
        entries = json_strings_at(arena, scan->bundle, "process.env");
    if (scan->from_inside &&
        process_read_strings(arena, &scan->auditor, "environ", &entries, &error) < 0)
        scan_doubt(scan, "environments", "%s", error.message);
    return entries;
}

static void search_declared_process(struct findings *findings, struct process *process,
                                    struct strings environment)
{
    struct scan *scan = findings->scan;
    struct strings arguments = {0};
    strings_add_once(scan->arena, &arguments, json_text_at(scan->inspect, "Path"));
    struct strings rest = json_strings_at(scan->arena, scan->inspect, "Args");
    FOR_EACH (argument, rest)
        APPEND(scan->arena, arguments, *argument);
    search_environment(findings, environment,
                       (struct secret){.place = PLACE_ENVIRON, .holder = process}, process);
    search_arguments(findings, arguments, process);
    scan_doubt(scan, "environments", "%s", scan->files_doubt);
    scan_doubt(scan, "arguments", "%s", scan->files_doubt);
}

void find_process_secrets(struct findings *findings)
{
    struct scan *scan = findings->scan;
    CLEANUP(arena_free) struct arena scratch = {0};
    snapshot_set_source(scan->snapshot, "environments", SOURCE_READ, NULL);
    snapshot_set_source(scan->snapshot, "arguments", SOURCE_READ, NULL);
    struct error reported_with_the_files;
    if (root_is_open(scan->root) && root_list(scan->arena, scan->root, SECRETS_FOLDER,
                                              &findings->moved_names, &reported_with_the_files) < 0)
        findings->moved_names = (struct strings){0};
    struct strings configured = configured_environment(scan, &scratch);
    /* The host's own processes are not the auditor's to read: namespaces.host-pid says enough. */
    bool with_neighbours = namespace_is_hosts(scan, NS_PID) != YES;
    FOR_EACH (process, scan->processes) {
        if (process->fd < 0)
            search_declared_process(findings, process, configured);
        else if (process->member || with_neighbours)
            search_process(findings, process);
    }
    search_environment(findings, configured, (struct secret){.place = PLACE_CONTAINER_CONFIG},
                       NULL);
}
