/* mcpaudit-collect: the scanner alone, as one static file. It prints a snapshot and judges nothing.
 */
#include "base/arguments.h"
#include "base/file.h"
#include "collector/serve.h"
#include "scanner/target.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { FAILED = 2 };

static const char usage[] =
    "Usage: mcpaudit-collect [OPTION]...\n"
    "Print a snapshot of the container that this runs in, for 'mcpaudit -' to judge.\n"
    "\n"
    "      --name NAME             what reports call the container, in place of 'self'\n"
    "      --allow-egress ENTRY    as under egress.allowed in mcpaudit's settings; repeatable\n"
    "      --serve                 take an order from 'mcpaudit --helper'\n"
    "  -h, --help\n"
    "      --version\n";

struct options {
    const char *name;
    struct egress_settings egress;
    bool serve, help, version;
};

static int parse_options(struct arena *arena, char **arguments, struct options *options,
                         struct error *error)
{
    struct egress_list *allowed = &options->egress.allowed;
    const struct option_spec specs[] = {
        {"--name", .value = &options->name},      {"--allow-egress", .list = &allowed->entries},
        {"--serve", .flag = &options->serve},     {"--help", 'h', .flag = &options->help},
        {"--version", .flag = &options->version},
    };
    struct strings operands = {0};
    if (arguments_parse(arena, (struct option_table){specs, COUNT_OF(specs)}, arguments, &operands,
                        error) < 0)
        return -1;
    if (options->help || options->version)
        return 0;
    if (operands.count > 0)
        return error_set(error, "it takes no target, and reads the container that it runs in");
    if (!*options->name || !text_is_printable(options->name))
        return error_set(error, "--name takes a name in printable ASCII");
    allowed->set = allowed->entries.count > 0;
    FOR_EACH (entry, allowed->entries)
        if (egress_check_entry(*entry, error) < 0)
            return error_wrap(error, "--allow-egress");
    return 0;
}

static int print_self(struct arena *arena, const struct options *options, struct error *error)
{
    CLEANUP(target_close)
    struct target target = {"self", &options->egress, .options = {.alias = options->name}};
    CLEANUP(snapshot_free) struct snapshot *snapshot = NULL;
    if (target_next(arena, &target, &snapshot, error) < 0)
        return -1;
    json_auto_t *document = snapshots_to_json((struct snapshots){&snapshot, 1}, error);
    if (!document)
        return -1;
    AUTO_FREE char *text = must_have(json_dumps(document, JSON_INDENT(2)));
    return file_write_fd(STDOUT_FILENO, span_of(arena_printf(arena, "%s\n", text)), error);
}

static int run(struct arena *arena, char **arguments, struct error *error)
{
    struct options options = {.name = "self"};
    if (parse_options(arena, arguments, &options, error) < 0)
        return -1;
    if (options.help || options.version)
        return file_write_fd(
            STDOUT_FILENO,
            span_of(options.help ? usage : "mcpaudit-collect " MCPAUDIT_VERSION "\n"), error);
    return options.serve ? serve(arena, error) : print_self(arena, &options, error);
}

int main(int argc, char **argv)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct error error;
    signal(SIGPIPE, SIG_IGN);
    if (run(&arena, argv + (argc > 0), &error) == 0)
        return 0;
    fprintf(stderr, "mcpaudit-collect: %s\n", text_escape(&arena, span_of(error.message)));
    return FAILED;
}
