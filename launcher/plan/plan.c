#include "launcher/plan/plan.h"

#include "base/file.h"
#include "launcher/command.h"
#include "launcher/plan/choice.h"
#include "launcher/plan/container.h"
#include "launcher/plan/declared.h"
#include "launcher/plan/grants.h"
#include "launcher/plan/protect.h"
#include "launcher/plan/registry.h"
#include "launcher/plan/runtime.h"
#include "launcher/plan/state.h"
#include "launcher/secrets/plan.h"
#include "launcher/secrets/take.h"

#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Without NSS, which a static program cannot load. */
static const char *find_user_home(struct arena *arena)
{
    const char *home = text_starts_with(getenv("HOME"), "/") ? getenv("HOME") : NULL;
    FILE *users = home ? NULL : fopen("/etc/passwd", "re");
    for (const struct passwd *user; users && !home && (user = fgetpwent(users));)
        if (user->pw_uid == geteuid())
            home = arena_strdup(arena, user->pw_dir);
    if (users)
        fclose(users);
    return home ? trail_follow(arena, "/", home).real : NULL;
}

/* That of PROJECT/.mcp.json, and of PROJECT/.cursor/mcp.json. */
static void add_project_of(struct draft *draft, const char *file)
{
    struct arena *arena = draft->arena;
    const char *folder = path_dirname(arena, file);
    folder = trail_follow(arena, draft->sandbox->directory, folder).real;
    if (*path_basename(folder) == '.')
        folder = path_dirname(arena, folder);
    strings_add_once(arena, &draft->projects, folder);
}

static int find_places(struct draft *draft)
{
    AUTO_FREE char *directory = getcwd(NULL, 0);
    if (!directory)
        return error_errno(draft->error, "cannot tell the working directory");
    draft->sandbox->directory = arena_strdup(draft->arena, directory);
    draft->user_home = draft->sandbox->user_home = find_user_home(draft->arena);
    APPEND(draft->arena, draft->projects, draft->sandbox->directory);
    FOR_EACH (config, draft->options->configs)
        add_project_of(draft, *config);

    const char *policy = draft->options->policy_path;
    if (policy) {
        add_project_of(draft, policy);
        draft->plan->policy_path = draft_absolute(draft, draft->sandbox->directory, policy);
        APPEND(draft->arena, draft->consulted, draft->plan->policy_path);
    }
    draft->state = state_folder(draft->arena, draft->error);
    return draft->state ? 0 : -1;
}

static int read_policy(struct draft *draft, struct policy *policy, struct policy_sandbox *entry)
{
    const struct launcher_options *options = draft->options;
    const char *path = options->policy_path;
    if ((path && policy_read(draft->arena, path, policy, draft->error) < 0) ||
        policy_sandbox_read(draft->arena, path, policy_server(policy, options->server), entry,
                            draft->error) < 0)
        return -1;
    if (options->profile)
        entry->profile = (struct policy_item){options->profile, "--profile"};
    const char *backend = options->backend ? options->backend : entry->backend;
    draft->sandbox->backend = backend ? backend : "auto";
    draft->sandbox->accepted = entry->accepted;
    draft->plan->off_reason = entry->off_reason;
    return 0;
}

/* The canary stands for a client, which its probes must be able to open from outside. */
static int take_secrets(struct draft *draft, struct policy_secrets declared)
{
    if (declared.count == 0)
        return 0;
    if (!draft->options->canary && prctl(PR_SET_DUMPABLE, 0) < 0)
        return error_errno(draft->error, "cannot keep the secrets from other processes");
    draft->sandbox->secrets = secrets_take(draft->arena, declared, draft->error);
    return draft->sandbox->secrets ? 0 : -1;
}

static int find_program(struct draft *draft)
{
    struct sandbox *sandbox = draft->sandbox;
    sandbox->program = runtime_locate(draft, sandbox->command[0]);
    if (!sandbox->program) {
        draft->plan->failure = command_failure(draft->error);
        return -1;
    }
    /* Python finds its library by the name that it was started as. */
    if (draft->shims.count > 0)
        sandbox->command[0] = (char *)sandbox->program;
    return 0;
}

/* One config may have a server of one name for each project. And a server that takes over another's
 * name must not get its files. */
static int find_home(struct draft *draft, const struct choice *choice)
{
    struct arena *arena = draft->arena;
    struct sandbox *sandbox = draft->sandbox;
    struct strings identity = {0};
    APPEND(arena, identity, sandbox->directory);
    APPEND(arena, identity, draft->plan->policy_path ? draft->plan->policy_path : "");
    APPEND(arena, identity, choice->invocation.package ? choice->invocation.package : "");
    FOR_EACH (config, draft->options->configs)
        APPEND(arena, identity, draft_absolute(draft, sandbox->directory, *config));
    for (char **word = sandbox->command; !draft->options->server && *word; word++)
        APPEND(arena, identity, *word);
    sandbox->home = state_home(arena, draft->state, sandbox->name, identity, draft->error);
    return sandbox->home ? 0 : -1;
}

static void grant_runtime(struct draft *draft, const struct choice *choice)
{
    const struct policy_profile *profile = &choice->profile.merged;
    const char *directory = draft->sandbox->directory;
    const char *operand = choice->invocation.operand;
    draft->starts_runtime = choice->command_words > 0;
    runtime_grant_program(draft, draft->sandbox->program);
    FOR_EACH (name, profile->programs) {
        runtime_grant_program(draft, runtime_beside(draft, *name));
        runtime_grant_program(draft, runtime_locate(draft, *name));
    }
    if (operand && text_equal(profile->runs, "script"))
        runtime_grant_script(draft, draft_absolute(draft, directory, operand));
    if (!text_equal(profile->registry, "npm") || !text_equal(profile->runs, "package"))
        return;
    runtime_grant_modules(draft, directory);
    /* npx would run what it finds there in place of any server's package. */
    if (!file_exists_in(draft->arena, directory, "node_modules"))
        APPEND(draft->arena, draft->consulted, path_join(draft->arena, directory, "node_modules"));
}

static int plan_sandbox(struct draft *draft, const struct choice *choice,
                        const struct policy_grants *own)
{
    struct sandbox *sandbox = draft->sandbox;
    if (find_home(draft, choice) < 0 || declared_grants(draft, choice, own) < 0)
        return -1;
    grant_runtime(draft, choice);
    if (registry_open(draft, choice) < 0 || grants_settle(draft) < 0 ||
        secrets_plan_reach(draft) < 0 || protect(draft) < 0)
        return -1;
    grants_drop_replaceable(draft);
    APPEND(draft->arena, sandbox->grants, (struct grant){sandbox->home, true});
    APPEND(draft->arena, sandbox->grants, (struct grant){sandbox->temporary, true});
    sandbox->needed = choice->profile.merged.needs;
    sandbox->log = path_join(draft->arena, draft->state, "refusals.log");
    declared_variables(draft, choice, own);
    secrets_plan_variables(draft);
    return 0;
}

static int plan_confined(struct draft *draft, const struct policy *policy,
                         const struct policy_sandbox *entry)
{
    struct catalogue catalogue = catalogue_open(draft->arena, draft->options->policy_path, policy);
    struct choice choice;
    if (choice_make(draft, &catalogue, entry->profile, &choice) < 0)
        return -1;
    FOR_EACH (layer, choice.profile.layers)
        strings_add_once(draft->arena, &draft->plan->profiles, layer->name);

    bool is_container = text_equal(choice.profile.merged.runs, "image");
    if (is_container && entry->secrets.count > 0)
        return error_set(
            draft->error,
            "%s: `secrets` cannot be carried out for a server in a container of its own, "
            "whose connections pass by harden-run; run its program directly, or remove the key",
            entry->secrets.items[0].origin);

    struct sandbox *sandbox = draft->sandbox;
    sandbox->temporary = state_temporary(draft->arena, draft->state, draft->error);
    if (!sandbox->temporary)
        return -1;
    draft->plan->kind = is_container ? PLAN_CONTAINER : PLAN_SANDBOX;
    int result = is_container ? container_plan(draft, &choice, &entry->grants)
                              : plan_sandbox(draft, &choice, &entry->grants);
    if (result < 0)
        rmdir(sandbox->temporary);
    return result;
}

int plan_make(struct arena *arena, const struct launcher_options *options, struct plan *plan,
              struct error *error)
{
    *plan = (struct plan){.failure = STATUS_REFUSED};
    plan->sandbox.name = options->server ? options->server : path_basename(options->command[0]);
    plan->sandbox.command = options->command;
    struct draft draft = {arena, error, options, plan, .sandbox = &plan->sandbox};

    struct policy policy = {0};
    struct policy_sandbox entry;
    if (read_policy(&draft, &policy, &entry) < 0 || take_secrets(&draft, entry.secrets) < 0 ||
        find_places(&draft) < 0 || find_program(&draft) < 0)
        return -1;
    if (!plan->off_reason)
        return plan_confined(&draft, &policy, &entry);
    plan->kind = PLAN_OFF;
    plan->audit_log = path_join(arena, draft.state, "audit.log");
    return 0;
}
