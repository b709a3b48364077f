#include "launcher/options.h"

#include "base/arguments.h"
#include "formats/policy.h"

#include <string.h>

const char launcher_usage[] =
    "Usage: harden-run [OPTION]... -- COMMAND [ARGUMENT]...\n"
    "Runs an MCP server with only the variables, files and hosts that it is granted.\n"
    "\n"
    "  --server NAME         its name, in the policy and in messages\n"
    "  --policy FILE         grant what this harden.yaml says of it\n"
    "  --backend NAME        auto (the default), bwrap or landlock\n"
    "  --profile NAME        this profile, not the one that COMMAND suggests\n"
    "  --explain             start nothing, and print all that it would be given, as JSON\n"
    "  --env NAME            pass on this variable\n"
    "  --env-from NAME=FILE  give it this variable, with the file's content\n"
    "  --read PATH           let it read this file or folder\n"
    "  --write PATH          let it read and change this file or folder\n"
    "  --egress HOST[:PORT]  let it connect there; the default port is 443\n"
    "  --config FILE         a client's config, which it may neither read nor change\n"
    "The last six can be repeated.\n"
    "\n"
    "Usage: harden-run --canary [--canary-config FILE] [OPTION]... -- COMMAND...\n"
    "Runs harmless probes in place of that server, and prints which its sandbox stops.\n"
    "FILE is one more client's config to try. The exit status is 1 if one gets through.\n"
    "\n"
    "Usage: harden-run --entrypoint [OPTION]... -- COMMAND [ARGUMENT]...\n"
    "Drops every capability, sets no_new_privs, and becomes COMMAND.\n"
    "\n"
    "  --keep-caps LIST  keep these, as in NET_BIND_SERVICE,CHOWN\n"
    "  --user UID:GID    switch to these ids, with no other group\n"
    "  --seccomp FILE    load this seccomp profile, in Docker's or the OCI's form\n"
    "  --secret NAME     move this variable to the file /run/secrets/NAME, in memory;\n"
    "                    NAME:socket makes that a socket, NAME:once one that answers once\n"
    "\n"
    "Usage: harden-run --print-secret NAME [--header HEADER [--prefix TEXT]]\n"
    "Prints that secret, for an apiKeyHelper; with --header as JSON, for a headersHelper.\n"
    "\n"
    "  -h, --help, --version\n"
    "\n"
    "The exit status is COMMAND's own; 125 if harden-run refuses to start it, 126 if it\n"
    "cannot be run, 127 if it is not found. `docker exec` does not go through harden-run.\n";

/* The kernel takes the highest id as "leave it as it is". */
static bool parse_id(const char *text, uint32_t *id)
{
    uint64_t number = 0;
    bool valid = text_to_number(text, 10, &number) && number < UINT32_MAX;
    *id = (uint32_t)number;
    return valid;
}

static int parse_user(struct arena *arena, const char *user, struct privileges *privileges,
                      struct error *error)
{
    const char *colon = strchr(user, ':');
    if (!colon || !parse_id(arena_copy(arena, user, (size_t)(colon - user)), &privileges->uid) ||
        !parse_id(colon + 1, &privileges->gid))
        return error_set(error, "--user takes two numbers, as in 1000:1000, not '%.64s'", user);
    privileges->switches_user = true;
    return 0;
}

static bool was_given(const struct option_spec *option)
{
    if (option->flag)
        return *option->flag;
    return option->list ? option->list->count > 0 : *option->value != NULL;
}

/* An option of the other form would do nothing, and the user would think that it does. */
static int refuse_any(const struct option_spec *specs, size_t count, const char *why,
                      struct error *error)
{
    for (size_t i = 0; i < count; i++)
        if (was_given(&specs[i]))
            return error_set(error, "%s %s; see --help", specs[i].name, why);
    return 0;
}

static int check_sandbox(const struct launcher_options *options, struct error *error)
{
    if (!*options->command)
        return error_set(error, "no command to run; give one after --, or see --help");
    if (options->canary && options->explain)
        return error_set(error, "--explain does not go with --canary, which starts its probes");
    if (options->policy_path && !options->server)
        return error_set(error, "--policy needs --server, to say which of its entries applies");
    if (options->backend && !text_matches(options->backend, POLICY_BACKENDS))
        return error_set(error, "unknown back end '%.64s'; use auto, bwrap or landlock",
                         options->backend);
    FOR_EACH (name, options->variables)
        if (!**name || strchr(*name, '='))
            return error_set(error, "--env takes a name alone: anyone can read a command line");
    return 0;
}

static int check_printing(const struct launcher_options *options, struct error *error)
{
    if (*options->command)
        return error_set(error, "--print-secret takes one name, and no command");
    if (options->prefix && !options->header)
        return error_set(error, "--prefix goes with --header");
    return 0;
}

int launcher_options_parse(struct arena *arena, char **arguments, struct launcher_options *options,
                           struct error *error)
{
    *options = (struct launcher_options){0};
    struct strings kept = {0}, secrets = {0};
    const char *user = NULL;
    enum { FOR_ENTRYPOINT = 4, FOR_SANDBOX = 11, FOR_PRINTING = 3 };
    const struct option_spec specs[] = {
        {"--keep-caps", .list = &kept},
        {"--user", .value = &user},
        {"--seccomp", .value = &options->seccomp_path},
        {"--secret", .list = &secrets},

        {"--policy", .value = &options->policy_path},
        {"--server", .value = &options->server},
        {"--backend", .value = &options->backend},
        {"--explain", .flag = &options->explain},
        {"--profile", .value = &options->profile},
        {"--config", .list = &options->configs},
        {"--env", .list = &options->variables},
        {"--env-from", .list = &options->stored},
        {"--read", .list = &options->read},
        {"--write", .list = &options->write},
        {"--egress", .list = &options->egress},

        {"--entrypoint", .flag = &options->entrypoint},
        {"--canary", .flag = &options->canary},
        {"--canary-config", .value = &options->canary_config},
        {"--help", 'h', .flag = &options->help},
        {"--version", .flag = &options->version},

        {"--print-secret", .value = &options->printed_secret},
        {"--header", .value = &options->header},
        {"--prefix", .value = &options->prefix},
    };
    options->command = arguments_parse_before_command(
        arena, (struct option_table){specs, COUNT_OF(specs)}, arguments, error);
    if (!options->command)
        return -1;
    if (options->help || options->version)
        return 0;
    size_t for_others = COUNT_OF(specs) - FOR_PRINTING;
    if (options->printed_secret)
        return refuse_any(specs, for_others, "does not go with --print-secret", error) < 0
                   ? -1
                   : check_printing(options, error);
    if (refuse_any(specs + for_others, FOR_PRINTING, "goes with --print-secret", error) < 0)
        return -1;
    if (options->canary ? options->entrypoint : options->canary_config != NULL)
        return error_set(error, "--canary-config goes with --canary, and that with a sandbox");
    if (!options->entrypoint)
        return refuse_any(specs, FOR_ENTRYPOINT, "is given, but --entrypoint is missing", error) < 0
                   ? -1
                   : check_sandbox(options, error);
    if (refuse_any(specs + FOR_ENTRYPOINT, FOR_SANDBOX, "does not go with --entrypoint", error) < 0)
        return -1;
    if (!*options->command)
        return error_set(error, "no command to run; give one after --, or as the image's CMD");
    if (user && parse_user(arena, user, &options->privileges, error) < 0)
        return -1;
    if (capability_parse_lists(kept, &options->privileges.kept, error) < 0)
        return error_wrap(error, "--keep-caps");
    if (handouts_parse(arena, secrets, &options->secrets, error) < 0)
        return error_wrap(error, "--secret");
    return 0;
}
