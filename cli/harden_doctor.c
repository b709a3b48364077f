/* harden doctor: options, and what the exit status is. */
#include "cli/harden.h"

#include "base/file.h"
#include "cli/harden_learn.h"
#include "hardening/doctor/survey.h"
#include "hardening/plan/seccomp.h"

#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "Usage: harden doctor [OPTION]...\n"
    "Says which sandboxes work here, what each leaves open, and what would mend one that does "
    "not.\n"
    "Run it where the servers run, and as their user.\n"
    "\n"
    "      --seccomp FILE  only write the profile that a container needs for bubblewrap;\n"
    "                      - is standard output\n"
    "  -h, --help\n"
    "\n"
    "Exit status: 0 a sandbox works; 1 none does; 2 an error.\n"
    "\n"
    "Usage: harden doctor CONFIG [OPTION]...\n"
    "Runs each server's checks in its sandbox. For one that fails it finds the policy line that\n"
    "mends it, by granting paths and hosts on trial. It changes no file.\n"
    "\n" STUDY_OPTIONS_HELP "\n"
    "Exit status: 0 all work as they are; 1 one does not; 2 an error, or nothing to run.\n";

static int write_profile(struct arena *arena, const char *path, struct error *error)
{
    json_auto_t *profile = bubblewrap_seccomp_profile(arena);
    struct span content = span_of(seccomp_text(arena, profile));
    if (text_equal(path, "-")) {
        fputs(content.data, stdout);
        return HARDEN_DONE;
    }
    if (file_replace(path, content, error) < 0)
        return -1;
    const char *shown = text_escape(arena, span_of(path));
    printf("Wrote %s. Start the container as a user other than root, with\n"
           "  --cap-drop ALL --security-opt seccomp=%s\n"
           "Beyond Docker's default it allows " BUBBLEWRAP_ADDITIONS ".\n"
           "A wrapped server is refused those; the container's other processes are not.\n",
           shown, shown);
    return HARDEN_DONE;
}

static int report_backends(struct arena *arena, struct error *error)
{
    struct backend_survey survey;
    if (survey_backends(arena, &survey, error) < 0)
        return -1;
    fputs(survey_describe(arena, survey), stdout);
    return survey_best(survey) ? HARDEN_DONE : HARDEN_BROKEN;
}

int harden_doctor(struct arena *arena, char **arguments, struct error *error)
{
    const char *profile_path = NULL;
    struct study_request request = {.options.mends = true};
    bool help = false;
    const struct option_spec options[] = {
        {"--seccomp", .value = &profile_path},    {"--once", .flag = &request.options.once},
        {"--server", .list = &request.servers},   {"--policy", .value = &request.options.policy},
        {"--timeout", .value = &request.timeout}, {"--help", 'h', .flag = &help},
    };
    struct strings operands = {0};
    if (arguments_parse(arena, (struct option_table){options, COUNT_OF(options)}, arguments,
                        &operands, error) < 0)
        return -1;
    if (help) {
        fputs(usage, stdout);
        return HARDEN_DONE;
    }
    if (operands.count > (profile_path ? 0 : 1))
        return error_set(error, "name one config at most, and none with --seccomp; see --help");
    if (operands.count > 0) {
        request.config = operands.items[0];
        return harden_study(arena, &request, error);
    }
    if (request.options.once || request.servers.count || request.options.policy || request.timeout)
        return error_set(error,
                         "--once, --server, --policy and --timeout need a config; see --help");
    return profile_path ? write_profile(arena, profile_path, error) : report_backends(arena, error);
}
