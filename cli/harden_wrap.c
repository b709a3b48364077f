/* harden wrap and harden unwrap: options, and what is printed where. */
#include "cli/harden.h"

#include "base/file.h"
#include "hardening/edit/user_file.h"
#include "hardening/wrap/describe.h"
#include "hardening/wrap/places.h"

#include <stdio.h>
#include <unistd.h>

#define MAX_CONFIG_SIZE (16 * MIB)

static const char usage[] =
    "Usage: harden wrap CONFIG [OPTION]...\n"
    "       harden unwrap CONFIG [--dry-run]\n"
    "Puts each local MCP server of a client's config behind harden-run, or takes it out again.\n"
    "With - as CONFIG it reads standard input, writes the result to standard output, and touches\n"
    "no file.\n"
    "\n"
    "      --dry-run        only show the diff\n"
    "      --policy FILE    default: harden.yaml beside CONFIG; created if there is none\n"
    "      --launcher FILE  where the client finds harden-run (default: beside harden)\n"
    "      --config FILE    with -: where the result will lie, so that the sandbox can hide it\n"
    "  -h, --help\n"
    "\n"
    "Exit status: 0 done, or nothing to change; 2 an error, and nothing was changed.\n";

struct job {
    bool wraps, dry_run, help;
    const char *name; /* of the config, for messages */
    struct wrap_places places;
    struct user_file file;
    struct wrap_request request;
    struct wrap_result result;
    bool lacks_policy;
};

static int parse(struct arena *arena, char **arguments, struct job *job, struct error *error)
{
    struct wrap_places *places = &job->places;
    const struct option_spec options[] = {
        {"--dry-run", .flag = &job->dry_run},       {"--policy", .value = &places->policy},
        {"--launcher", .value = &places->launcher}, {"--config", .value = &places->config},
        {"--help", 'h', .flag = &job->help},
    };
    struct strings operands = {0};
    if (arguments_parse(arena, (struct option_table){options, COUNT_OF(options)}, arguments,
                        &operands, error) < 0)
        return -1;
    if (job->help)
        return 0;
    if (operands.count != 1)
        return error_set(error, "name one config, or - for standard input");
    places->has_file = !text_equal(operands.items[0], "-");
    if (places->has_file && places->config)
        return error_set(error, "--config goes with - only");
    if (places->has_file)
        places->config = operands.items[0];
    job->name = places->has_file ? places->config : "standard input";
    return 0;
}

static int prepare(struct arena *arena, struct job *job, struct error *error)
{
    bool has_file = job->places.has_file;
    if (has_file && user_file_read(arena, job->name, MAX_CONFIG_SIZE, &job->file, error) < 0)
        return -1;
    if (!has_file && file_read_fd(arena, STDIN_FILENO, MAX_CONFIG_SIZE, &job->file.text, error) < 0)
        return error_wrap(error, "%s", job->name);
    job->request.config = job->places.config;
    if (job->wraps && wrap_places_resolve(arena, job->places, &job->request, error) < 0)
        return -1;
    if (wrap_text(arena, &job->request, job->file.text, &job->result, error) < 0)
        return error_wrap(error, "%s", job->name);
    if (has_file && job->result.before.servers.count == 0)
        return error_set(error, "%s: it declares no MCP server", job->name);
    if (has_file && job->result.uses_policy)
        return wrap_policy_check(arena, job->request.policy, &job->lacks_policy, error);
    return 0;
}

static int write_result(const struct job *job, struct error *error)
{
    if (!job->places.has_file)
        return file_write_fd(STDOUT_FILENO, job->result.text, error) < 0
                   ? error_wrap(error, "standard output")
                   : 0;
    if (job->lacks_policy && wrap_policy_create(job->request.policy, &job->file.stat, error) < 0)
        return -1;
    if (job->result.changed == 0 || user_file_replace(&job->file, job->result.text, error) == 0)
        return 0;
    if (job->lacks_policy)
        unlink(job->request.policy);
    return -1;
}

static void summarise(struct arena *arena, const struct job *job)
{
    const struct wrap_result *result = &job->result;
    static const char *const verbs[2][2] = {{"Unwrapped", "Would unwrap"},
                                            {"Wrapped", "Would wrap"}};
    if (job->lacks_policy)
        printf("%s %s\n", job->dry_run ? "Would create" : "Created",
               text_escape(arena, span_of(job->request.policy)));
    if (result->changed > 0)
        printf("%s %zu of %zu local servers.%s\n", verbs[job->wraps][job->dry_run], result->changed,
               result->local, job->dry_run ? "" : " Restart the client.");
    else if (result->local == 0)
        puts("Nothing to change: there is no local server.");
    else
        printf("Nothing to change: %s local server is wrapped.\n", job->wraps ? "every" : "no");
}

static int run(struct arena *arena, char **arguments, struct job *job, struct error *error)
{
    if (parse(arena, arguments, job, error) < 0)
        return -1;
    if (job->help) {
        fputs(usage, stdout);
        return HARDEN_DONE;
    }
    if (prepare(arena, job, error) < 0)
        return -1;
    FOR_EACH (note, job->result.notes)
        fprintf(stderr, "harden: %s: %s\n", text_escape(arena, span_of(job->name)), *note);

    bool reports = job->places.has_file || job->dry_run;
    const char *diff =
        reports ? wrap_describe(arena, job->name, job->file.text, &job->result, error) : "";
    if (!diff)
        return error_wrap(error, "%s", job->name);
    fputs(diff, stdout);
    if (harden_check_output(error) < 0 || (!job->dry_run && write_result(job, error) < 0))
        return -1;
    if (reports)
        summarise(arena, job);
    return HARDEN_DONE;
}

int harden_wrap(struct arena *arena, char **arguments, struct error *error)
{
    return run(arena, arguments, &(struct job){.wraps = true}, error);
}

int harden_unwrap(struct arena *arena, char **arguments, struct error *error)
{
    return run(arena, arguments, &(struct job){.wraps = false}, error);
}
