/* The options of `harden container` and `harden minimize`, and the job of each. */
#include "cli/harden.h"
#include "cli/settings.h"
#include "hardening/container/job.h"

#include <stdio.h>

enum { LONGEST_WAIT_SECONDS = 3600 };

#define VERIFY_OPTIONS                                                                             \
    "      --policy FILE        the tool calls and commands to check (default ./harden.yaml)\n"    \
    "      --mcp-config PATH    the client's config in the container (default: search for it)\n"   \
    "      --user USER          whom to check as (default: the container's user)\n"                \
    "      --timeout SECONDS    for each server and command\n"                                     \
    "      --wait SECONDS       for the original's processes to appear (default 15; 0: don't "     \
    "look)\n"                                                                                      \
    "      --keep-caps LIST     capabilities to keep without trying, such as CHOWN,SETUID\n"

struct command {
    const char *verb, *options, *usage;
    enum outcome (*run)(struct container_job *job, struct error *error);
};

static const struct command container_command = {
    "harden",
    "*",
    "Usage: harden container NAME [OPTION]...\n"
    "Replace a running container by a hardened one; go back if anything breaks.\n\n"
    "      --dry-run            only show the plan\n" VERIFY_OPTIONS
    "      --secret NAME        move that variable to the file /run/secrets/NAME; repeatable\n"
    "      --all-secrets        move every variable that the audit takes for a secret\n"
    "      --writable-root      do not try a read-only root\n"
    "      --discard-files      go on under gVisor, which may lose the files that were changed\n"
    "      --allow-new-privileges  leave sudo and setuid programs working\n"
    "  -h, --help\n",
    job_harden,
};

static const struct command minimize_command = {
    "minimize",
    "--help --policy --mcp-config --user --timeout --wait --keep-caps",
    "Usage: harden minimize NAME [OPTION]...\n"
    "Find the capabilities that a container needs, on disposable copies.\n\n" VERIFY_OPTIONS
    "  -h, --help\n",
    job_minimize,
};

static const struct command undo_command = {"undo", "", NULL, job_undo};

static int parse(const struct command *command, char **arguments, struct container_job *job,
                 bool *help, struct error *error)
{
    struct strings kept = {0};
    const char *wait = "15";
    const struct option_spec all[] = {
        {"--help", 'h', .flag = help},
        {"--policy", .value = &job->verify.policy},
        {"--mcp-config", .value = &job->verify.config},
        {"--user", .value = &job->verify.user},
        {"--timeout", .value = &job->verify.timeout},
        {"--keep-caps", .list = &kept},
        {"--wait", .value = &wait},
        {"--discard-files", .flag = &job->discard_files},
        {"--secret", .list = &job->secret_names},
        {"--all-secrets", .flag = &job->all_secrets},
        {"--dry-run", .flag = &job->dry_run},
        {"--writable-root", .flag = &job->writable_root},
        {"--allow-new-privileges", .flag = &job->allow_new_privileges},
    };
    ARRAY_OF(struct option_spec) own = {0};
    FOR_EACH_IN_TABLE (option, all)
        if (text_matches(option->name, command->options))
            APPEND(job->arena, own, *option);
    struct strings names = {0};
    if (arguments_parse(job->arena, (struct option_table){own.items, own.count}, arguments, &names,
                        error) < 0)
        return -1;
    if (*help)
        return 0;
    if (names.count != 1)
        return error_set(error, "name one container; see --help");
    job->name = names.items[0];
    uint64_t seconds = 0;
    if (!text_to_number(wait, 10, &seconds) || seconds > LONGEST_WAIT_SECONDS)
        return error_set(error, "--wait takes whole seconds, up to %d", LONGEST_WAIT_SECONDS);
    job->wait_ms = (int64_t)seconds * 1000;
    if (capability_parse_lists(kept, &job->always_kept, error) < 0)
        return error_wrap(error, "--keep-caps");
    return 0;
}

static int run(const struct command *command, struct arena *arena, char **arguments,
               struct error *error)
{
    struct settings settings = {0};
    CLEANUP(job_close)
    struct container_job job = {.arena = arena, .egress = &settings.egress, .say = harden_say};
    bool help = false;
    if (parse(command, arguments, &job, &help, error) < 0)
        return -1;
    if (help) {
        fputs(command->usage, stdout);
        return HARDEN_DONE;
    }
    if (command == &container_command &&
        settings_load(arena, &(struct options){0}, &settings, error) < 0)
        return -1;
    enum outcome outcome = command->run(&job, error);
    if (outcome == OUTCOME_ERROR)
        return error_wrap(error, "cannot %s '%.200s'", command->verb, job.name);
    return outcome == OUTCOME_DONE ? HARDEN_DONE : HARDEN_BROKEN;
}

int harden_container(struct arena *arena, char **arguments, struct error *error)
{
    return run(&container_command, arena, arguments, error);
}

int harden_minimize(struct arena *arena, char **arguments, struct error *error)
{
    return run(&minimize_command, arena, arguments, error);
}

int harden_undo_container(struct arena *arena, const char *name, struct error *error)
{
    return run(&undo_command, arena, (char *[]){"--", arena_strdup(arena, name), NULL}, error);
}
