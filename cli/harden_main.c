/* harden: tightens a container, and proves that its MCP servers still work. */
#include "cli/harden.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

static const char usage[] =
    "Usage: harden COMMAND [OPTION]...\n"
    "Tighten an agent container, and prove that its MCP servers still work.\n"
    "\n"
    "  verify [CONFIG]    start each MCP server of a client config and check that it works\n"
    "  container NAME     replace a container by a hardened one; go back if anything breaks\n"
    "  minimize NAME      find the capabilities that a container needs, on disposable copies\n"
    "  egress NAME        close metadata, private ranges and the host to a container\n"
    "  undo NAME          bring back the container from before the last change\n"
    "  undo FILE          take back the last 'mcpaudit --fix' of that file or ./FOLDER\n"
    "  wrap CONFIG        put each local server of a client config into a sandbox\n"
    "  unwrap CONFIG      take them out again\n"
    "  learn CONFIG       propose the paths and hosts that each server asks for in its sandbox\n"
    "  doctor [CONFIG]    say which sandboxes work here, or what mends a server that one broke\n"
    "  proxy              hold an agent's keys, and add them to its requests\n"
    "\n"
    "  -h, --help, --version\n"
    "\n"
    "'harden COMMAND --help' lists a command's options.\n"
    "Exit status: 0 done or working, 1 verification failed, 2 an error.\n";

static const struct {
    const char *name;
    harden_command *run;
} commands[] = {
    {"verify", harden_verify}, {"container", harden_container}, {"minimize", harden_minimize},
    {"undo", harden_undo},     {"wrap", harden_wrap},           {"unwrap", harden_unwrap},
    {"learn", harden_learn},   {"doctor", harden_doctor},       {"proxy", harden_proxy},
    {"egress", harden_egress},
};

static int dispatch(struct arena *arena, char **arguments, struct error *error)
{
    const char *name = arguments[0];
    if (!name) {
        fprintf(stderr, "%s\n", usage);
        return error_set(error, "name a command");
    }
    if (text_equal(name, "help") && arguments[1]) {
        name = arguments[1];
        arguments[1] = "--help";
    }
    if (text_matches(name, "-h --help help --version")) {
        fputs(text_equal(name, "--version") ? "harden " MCPAUDIT_VERSION "\n" : usage, stdout);
        return HARDEN_DONE;
    }
    if (*name == '-')
        return error_set(error, "name a command before the option %.*s; see --help",
                         (int)strcspn(name, "="), name);
    struct strings names = {0};
    FOR_EACH_IN_TABLE (command, commands) {
        if (text_equal(command->name, name))
            return command->run(arena, arguments + 1, error);
        APPEND(arena, names, command->name);
    }
    return error_set(error, "unknown command '%.64s'; the nearest is '%s'", name,
                     text_nearest(name, names));
}

int main(int argc, char **argv)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct error error;
    signal(SIGPIPE, SIG_IGN);
    int status = dispatch(&arena, argv + (argc > 0), &error);
    if (status >= 0 && harden_check_output(&error) < 0)
        status = error_wrap(&error, "the command has run, but what it printed is incomplete");
    if (status >= 0)
        return status;
    fflush(stdout);
    fprintf(stderr, "harden: %s\n", text_escape(&arena, span_of(error.message)));
    return HARDEN_ERROR;
}
