/* mcpaudit-collect: the scanner alone, as one static file. It prints a snapshot and judges nothing.
 */
#include "base/arguments.h"
#include "base/file.h"
#include "scanner/outcome.h"
#include "scanner/scope.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum { FAILED = 2 };

static const char usage[] =
    "Usage: mcpaudit-collect [OPTION]...\n"
    "Print a snapshot of the container that this runs in, for 'mcpaudit -' to judge.\n"
    "\n"
    "      --name NAME             what reports call the container, in place of 'self'\n"
    "      --allow-egress ENTRY    as under egress.allowed in mcpaudit's settings; repeatable\n"
    "  -h, --help\n"
    "      --version\n";

struct options {
    const char *name;
    struct egress_settings egress;
    bool help, version;
};

static int parse_options(struct arena *arena, char **arguments, struct options *options,
                         struct error *error)
{
    struct egress_list *allowed = &options->egress.allowed;
    const struct option_spec specs[] = {
        {"--name", .value = &options->name},
        {"--allow-egress", .list = &allowed->entries},
        {"--help", 'h', .flag = &options->help},
        {"--version", .flag = &options->version},
    };
    struct strings operands = {0};
    if (arguments_parse(arena, (struct option_table){specs, COUNT_OF(specs)}, arguments, &operands,
                        error) < 0)
        return -1;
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

static void scan_self(int socket, void *context)
{
    const struct options *options = context;
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(scan_close) struct scan scan;
    scan_open(&scan, &arena, NULL);
    scan.running = true;
    scan.kind = "self";
    scan.name = options->name;
    scan.egress = &options->egress;
    struct error error;
    if (parser_jail_start(&scan.jail, &error) < 0 ||
        scope_from_inside(&scan, getppid(), &error) < 0 || scan_run(&scan, &error) < 0)
        outcome_send_end(socket, &error);
    else
        outcome_send_snapshot(socket, scan.snapshot);
}

static int print_self(struct arena *arena, struct options *options, struct error *error)
{
    CLEANUP(child_stop) struct child child = {0};
    CLEANUP(snapshot_free) struct snapshot *snapshot = NULL;
    struct outcome outcome = {0};
    if (child_start(&child, scan_self, options, error) < 0 ||
        outcome_receive(&child, arena, &snapshot, &outcome, error) < 0)
        return -1;
    json_auto_t *document = snapshots_to_json((struct snapshots){&snapshot, 1}, error);
    if (!document)
        return -1;
    AUTO_FREE char *text = must_have(json_dumps(document, JSON_INDENT(2)));
    return file_write_fd(STDOUT_FILENO, span_of(arena_printf(arena, "%s\n", text)), error);
}

/* Each process is pinned by a descriptor, and a core dump would hold the target's secrets. */
static void set_limits(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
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
    set_limits();
    return print_self(arena, &options, error);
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
