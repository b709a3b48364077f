#include "cli/harden_learn.h"

#include "hardening/learn/advice.h"
#include "hardening/learn/recording.h"

#include <stdio.h>

static const char usage[] =
    "Usage: harden learn CONFIG [OPTION]...\n"
    "       harden learn --seccomp FILE [CONFIG] [--container NAME] [OPTION]...\n"
    "Runs each server's checks in its sandbox, and proposes the paths and hosts that it asked "
    "for,\n"
    "as YAML on standard output. It grants them on trial, round by round, and changes no file.\n"
    "\n" STUDY_OPTIONS_HELP "  -h, --help\n"
    "\n"
    "With --seccomp it records the system calls of the servers and checks instead, and writes an\n"
    "allowlist profile to FILE if they pass under it. It takes --policy and --timeout, and:\n"
    "      --container NAME     record that container's whole workload, on disposable copies\n"
    "      --user USER          whom to check as there (default: the container's user)\n"
    "\n"
    "Exit status: 0 all work with the proposal; 1 one does not; 2 an error, or nothing to run.\n";

static const char notice[] =
    "Servers run in their sandboxes, and their checks several times. The ordinary paths (to read\n"
    "or to write) and outside hosts that one is denied are GRANTED ON TRIAL in the next round.\n"
    "Credentials and private addresses never are. For a server that you do not trust, use --once.\n"
    "\n";

static int check_names(struct arena *arena, const struct checklist *checklist,
                       struct strings wanted, struct error *error)
{
    struct strings names = {0};
    FOR_EACH (server, checklist->servers)
        APPEND(arena, names, server->launch->name);
    if (names.count == 0)
        return error_set(error, "nothing to run: the config has no MCP servers");
    FOR_EACH (name, wanted)
        if (!strings_contain(names, *name))
            return error_set(error, "the config has no server '%.64s'; the nearest is '%.64s'",
                             *name, text_nearest(*name, names));
    return 0;
}

static int exit_status(struct lessons lessons, bool mends, struct error *error)
{
    size_t skipped = 0;
    FOR_EACH (lesson, lessons) {
        if (lesson->skipped)
            skipped++;
        else if (mends ? !lesson_is_healthy(lesson) : !lesson->last.works)
            return HARDEN_BROKEN;
    }
    return skipped < lessons.count ? HARDEN_DONE
                                   : error_set(error, "nothing was run: every server was skipped");
}

int harden_study(struct arena *arena, const struct study_request *request, struct error *error)
{
    bool mends = request->options.mends;
    const struct verify_options files = {
        .config = request->config, .policy = request->options.policy, .timeout = request->timeout};
    const struct checklist *checklist = checklist_read(arena, &files, NULL, error);
    if (!checklist || check_names(arena, checklist, request->servers, error) < 0)
        return -1;
    if (!request->options.once)
        fputs(notice, stderr);

    struct lessons lessons = {0};
    FOR_EACH (server, checklist->servers) {
        struct lesson lesson;
        if (request->servers.count > 0 && !strings_contain(request->servers, server->launch->name))
            continue;
        if (study_server(arena, checklist, server, request->options, &lesson, error) < 0)
            return error_wrap(error, "%s", server->label);
        fputs((mends ? advice_diagnosis : advice_summary)(arena, &lesson), mends ? stdout : stderr);
        fflush(stdout);
        APPEND(arena, lessons, lesson);
    }
    if (!mends)
        fputs(advice_proposal(arena, lessons), stdout);
    return exit_status(lessons, mends, error);
}

static int learn_calls(struct arena *arena, struct recording_request *recording,
                       const struct study_request *request, struct strings configs,
                       struct error *error)
{
    if (request->options.once || request->servers.count > 0)
        return error_set(error, "--once and --server do not go with --seccomp, whose profile is "
                                "for the whole workload");
    if (configs.count > 1)
        return error_set(error, "name one config at most; see --help");
    if (recording->verify.user && !recording->container)
        return error_set(error, "--user needs --container");
    recording->verify.config = configs.count > 0 ? configs.items[0] : NULL;
    recording->verify.policy = request->options.policy;
    recording->verify.timeout = request->timeout;
    bool written = false;
    if (recording_learn(arena, recording, &written, error) < 0)
        return -1;
    return written ? HARDEN_DONE : HARDEN_BROKEN;
}

int harden_learn(struct arena *arena, char **arguments, struct error *error)
{
    struct study_request request = {0};
    struct recording_request recording = {.say = harden_say};
    bool help = false;
    const struct option_spec options[] = {
        {"--once", .flag = &request.options.once},
        {"--server", .list = &request.servers},
        {"--policy", .value = &request.options.policy},
        {"--timeout", .value = &request.timeout},
        {"--seccomp", .value = &recording.path},
        {"--container", .value = &recording.container},
        {"--user", .value = &recording.verify.user},
        {"--help", 'h', .flag = &help},
    };
    struct strings operands = {0};
    if (arguments_parse(arena, (struct option_table){options, COUNT_OF(options)}, arguments,
                        &operands, error) < 0)
        return -1;
    if (help) {
        fputs(usage, stdout);
        return HARDEN_DONE;
    }
    if (recording.path)
        return learn_calls(arena, &recording, &request, operands, error);
    if (recording.container || recording.verify.user)
        return error_set(error, "--container and --user go with --seccomp");
    if (operands.count != 1)
        return error_set(error, "name one config; see --help");
    request.config = operands.items[0];
    return harden_study(arena, &request, error);
}
