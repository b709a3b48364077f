/* harden-proxy: holds secrets, and adds them to the requests of an agent or a sandboxed server. */
#include "base/arguments.h"
#include "base/destination.h"
#include "base/file.h"
#include "formats/proxy_orders.h"
#include "hardening/proxy/process.h"
#include "hardening/proxy/serve.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static const char usage[] =
    "Usage: harden proxy [OPTION]...\n"
    "Hold an agent's keys, and add them to its requests. Run it as another user than the agent,\n"
    "or in a container of its own. Whoever can reach it can use the keys, but not read them.\n"
    "\n"
    "  --policy FILE           serve the routes under 'proxy' (default: " POLICY_FILE_NAME ")\n"
    "  --anthropic             serve the route 'anthropic', which needs no policy, with\n"
    "                          ANTHROPIC_API_KEY or else CLAUDE_CODE_OAUTH_TOKEN\n"
    "  --listen ADDRESS[:PORT] in place of the policy's (default: 127.0.0.1:8787)\n"
    "  --name NAME             a host name by which clients call it, such as its container's\n"
    "  --log FILE              log each use there (default: standard error)\n"
    "  -h, --help, --version\n"
    "\n"
    "A key that is in no variable is read from " SECRETS_FOLDER "/NAME.\n"
    "Exit status: 0 after TERM or INT, 2 an error.\n";

struct flags {
    const char *policy, *listen;
    bool anthropic, help, version, for_sandbox;
};

static bool is_given(struct arena *arena, struct strings environment, const char *variable)
{
    return environment_get(environment, variable) ||
           file_exists_in(arena, SECRETS_FOLDER, variable);
}

static int add_anthropic(struct arena *arena, struct agent_options *options, struct error *error)
{
    struct policy_route route = {.name = "anthropic",
                                 .origin = "--anthropic",
                                 .host = {.name = "api.anthropic.com", .port = 443},
                                 .path = "",
                                 .header = "x-api-key",
                                 .prefix = "",
                                 .source.variable = "ANTHROPIC_API_KEY"};
    if (!is_given(arena, options->environment, route.source.variable) &&
        is_given(arena, options->environment, "CLAUDE_CODE_OAUTH_TOKEN")) {
        route.header = "authorization";
        route.prefix = "Bearer ";
        route.source.variable = "CLAUDE_CODE_OAUTH_TOKEN";
    }
    FOR_EACH (other, options->policy.routes)
        if (text_equal(other->name, route.name))
            return error_set(error, "%s: this route takes the place of --anthropic; drop one",
                             other->origin);
    APPEND(arena, options->policy.routes, route);
    return 0;
}

static int read_routes(struct arena *arena, const struct flags *flags,
                       struct agent_options *options, struct error *error)
{
    struct policy policy = {0};
    const char *file = flags->policy ? flags->policy : POLICY_FILE_NAME;
    if ((flags->policy || !flags->anthropic) && policy_read(arena, file, &policy, error) < 0)
        return flags->policy || error->code != ENOENT
                   ? -1
                   : error_set(error, "there is no %s here; give --policy or --anthropic", file);
    if (policy_proxy_read(arena, file, &policy, &options->policy, error) < 0 ||
        (flags->anthropic && add_anthropic(arena, options, error) < 0))
        return -1;
    if (options->policy.routes.count == 0)
        return error_set(error, "%s has no routes under 'proxy'; add one, or give --anthropic",
                         file);
    return 0;
}

static int read_places(struct arena *arena, const struct flags *flags,
                       struct agent_options *options, struct error *error)
{
    struct destination place;
    FOR_EACH (name, options->names) {
        if (!name_normalise(span_of(*name), place.name))
            return error_set(error, "--name takes a host name with no port, not '%.64s'", *name);
        *name = arena_strdup(arena, place.name);
    }
    if (!flags->listen)
        return 0;
    struct secret_host *listen = &options->policy.listen;
    if (destination_parse(flags->listen, listen->port, &place, error) < 0 || *place.name)
        return error_set(error, "--listen takes an address, such as 127.0.0.1:8787 or [::1]:8787");
    listen->name = address_format(arena, place.address, 0);
    listen->port = place.port;
    return 0;
}

static int run(struct arena *arena, char **arguments, struct error *error)
{
    if (process_guard(error) < 0)
        return -1;
    struct agent_options options = {.environment = environment_take(arena)};
    struct flags flags = {0};
    struct strings operands = {0};
    const struct option_spec specs[] = {
        {"--policy", .value = &flags.policy},  {"--anthropic", .flag = &flags.anthropic},
        {"--listen", .value = &flags.listen},  {"--name", .list = &options.names},
        {"--log", .value = &options.log},      {"--help", 'h', .flag = &flags.help},
        {"--version", .flag = &flags.version}, {PROXY_SANDBOX_OPTION, .flag = &flags.for_sandbox},
    };
    if (arguments_parse(arena, (struct option_table){specs, COUNT_OF(specs)}, arguments, &operands,
                        error) < 0)
        return -1;
    if (flags.help || flags.version) {
        const char *text = flags.help ? usage : PROXY_PROGRAM " " MCPAUDIT_VERSION "\n";
        return file_write_fd(STDOUT_FILENO, span_of(text), error) < 0
                   ? error_wrap(error, "standard output")
                   : 0;
    }
    if (operands.count > 0)
        return error_set(error, "it takes only options; name a policy with --policy");
    if (flags.for_sandbox)
        return serve_sandbox(PROXY_ORDERS_FD, error);
    if (read_routes(arena, &flags, &options, error) < 0 ||
        read_places(arena, &flags, &options, error) < 0)
        return -1;
    return serve_agent(&options, error);
}

int main(int argc, char **argv)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct error error;
    int status = run(&arena, argv + (argc > 0), &error);
    if (status >= 0)
        return status;
    fprintf(stderr, PROXY_PROGRAM ": %s\n", text_escape(&arena, span_of(error.message)));
    return 2;
}
