/* harden verify: options, and what the exit status is. */
#include "cli/harden.h"

#include "formats/json_values.h"
#include "hardening/container/residents.h"
#include "hardening/verify/verify.h"

#include <stdio.h>

static const char usage[] =
    "Usage: harden verify [CONFIG] [OPTION]...\n"
    "Starts each MCP server of a client's config, lists what it offers, and makes the tool calls\n"
    "and runs the commands that the policy names. It calls no other tool.\n"
    "Without CONFIG it looks where clients keep theirs.\n"
    "\n"
    "      --container NAME   do it in that running container; CONFIG is then a path inside\n"
    "      --user USER        in the container, as USER[:GROUP] and not as its own user\n"
    "      --policy FILE      default: harden.yaml beside CONFIG; for a container, ./harden.yaml\n"
    "      --timeout SECONDS  for each server and each command (default 30)\n"
    "      --record FILE      save the result\n"
    "      --against FILE     compare with a saved result, and fail only for what got worse\n"
    "  -f, --format FORMAT    text (default) or json\n"
    "  -h, --help\n"
    "\n"
    "Exit status: 0 all works; 1 something does not; 2 an error, or nothing to check.\n";

struct request {
    struct verify_options options;
    const char *container, *record, *against, *format;
    bool help;
};

static int parse(struct arena *arena, char **arguments, struct request *request,
                 struct error *error)
{
    const struct option_spec options[] = {
        {"--container", .value = &request->container},
        {"--user", .value = &request->options.user},
        {"--policy", .value = &request->options.policy},
        {"--timeout", .value = &request->options.timeout},
        {"--record", .value = &request->record},
        {"--against", .value = &request->against},
        {"--format", 'f', .value = &request->format},
        {"--help", 'h', .flag = &request->help},
    };
    struct strings operands = {0};
    if (arguments_parse(arena, (struct option_table){options, COUNT_OF(options)}, arguments,
                        &operands, error) < 0)
        return -1;
    if (request->help)
        return 0;
    if (operands.count > 1)
        return error_set(error, "name one config at most; see --help");
    request->options.config = operands.count > 0 ? operands.items[0] : NULL;
    if (!text_matches(request->format, "text json"))
        return error_set(error, "unknown format '%.64s'; use text or json", request->format);
    if (request->options.user && !request->container)
        return error_set(error, "--user needs --container");
    return 0;
}

static json_t *verify(struct arena *arena, const struct request *request, struct error *error)
{
    CLEANUP(container_close) struct container found = {0};
    const struct container *container = request->container ? &found : NULL;
    if (container && container_find(arena, request->container, &found, error) < 0) {
        error_wrap(error, "cannot verify the container '%s'", request->container);
        return NULL;
    }
    struct verify_options options = request->options;
    if (container && !options.user && container_starts_as_root(container)) {
        options.user = residents_find(arena, container).user;
        if (options.user && text_equal(request->format, "text"))
            printf("Its command switches to the user %s, so the checks run as that user.\n",
                   options.user);
        fflush(stdout);
    }
    const struct checklist *checklist = checklist_read(arena, &options, container, error);
    return checklist ? verify_run(checklist, container, error) : NULL;
}

static void print(struct arena *arena, const struct request *request, const json_t *before,
                  json_t *report)
{
    if (text_equal(request->format, "json")) {
        if (before)
            json_object_set_new(report, "changes", verify_changes(before, report));
        json_dumpf(report, stdout, JSON_INDENT(2));
        putchar('\n');
        return;
    }
    struct strings configs = json_strings_at(arena, report, "configs");
    if (!request->options.config && configs.count > 0)
        printf("Read %s\n\n", text_join(arena, configs, ", "));
    fputs(verify_describe(arena, report), stdout);
    if (before)
        printf("\n%s", verify_describe_changes(arena, before, report));
}

static int refuse_empty(const json_t *report, struct error *error)
{
    if (verify_count(report, "skipped") > 0)
        return error_set(error, "nothing was checked: every server was skipped");
    if (json_array_size(json_at(report, "configs")) > 0)
        return error_set(error, "nothing to check: the config has no MCP servers, and no policy "
                                "names a command");
    return error_set(error, "nothing to check: no MCP config was found; name one, or name "
                            "commands in a policy");
}

int harden_verify(struct arena *arena, char **arguments, struct error *error)
{
    struct request request = {.format = "text"};
    if (parse(arena, arguments, &request, error) < 0)
        return -1;
    if (request.help) {
        fputs(usage, stdout);
        return HARDEN_DONE;
    }
    json_auto_t *before = request.against ? verify_record_read(request.against, error) : NULL;
    json_auto_t *report = request.against && !before ? NULL : verify(arena, &request, error);
    if (!report)
        return -1;

    size_t failed = verify_count(report, "failed");
    size_t tried = failed + verify_count(report, "ok");
    int recorded =
        request.record && tried > 0 ? verify_record_write(request.record, report, error) : 0;
    if (before || tried + verify_count(report, "skipped") > 0)
        print(arena, &request, before, report);
    if (recorded < 0)
        return -1;
    if (before ? verify_is_worse(before, report) : failed > 0)
        return HARDEN_BROKEN;
    return tried > 0 ? HARDEN_DONE : refuse_empty(report, error);
}
