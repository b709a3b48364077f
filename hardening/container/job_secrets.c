/* The steps of `harden container` that move secrets, and what they say. */
#include "formats/json_values.h"
#include "hardening/container/job.h"
#include "hardening/container/secret_files.h"
#include "hardening/container/secrets.h"
#include "hardening/verify/place.h"

static const char *listed(const struct container_job *job, struct strings names)
{
    return text_escape(job->arena, span_of(text_join(job->arena, names, ", ")));
}

int job_choose_secrets(struct container_job *job, struct error *error)
{
    struct arena *arena = job->arena;
    struct strings names = {0};
    if (job->all_secrets)
        names = secrets_in_config(arena, &job->original);
    strings_add_each_once(arena, &names, job->secret_names);
    if (secrets_choose(arena, &job->original, names, &job->secrets, error) < 0)
        return -1;
    FOR_EACH (secret, job->secrets) {
        APPEND(arena, job->verify.hidden, secret->value);
        strings_add_once(arena, &job->verify.hidden, secret->trace);
    }
    return 0;
}

int job_plan_secrets(struct container_job *job, const struct assessment *before,
                     struct error *error)
{
    struct moved_secrets *secrets = &job->secrets;
    if (secrets->count == 0)
        return 0;
    if (before->under_gvisor)
        return error_set(error,
                         "gVisor hides which uid is to read a secret's file; mount one at "
                         "%s/NAME yourself",
                         SECRETS_FOLDER);
    struct place place = place_of(job->arena, &job->original, job->verify.user);
    secrets->folder = journal_planned_secret_folder(job->arena, job->name, error);
    if (!secrets->folder || place_uid(job->arena, &place, &secrets->uid, error) < 0)
        return -1;
    return secret_files_check_possible(&job->original, *secrets, secrets->folder, error);
}

int job_baseline_for(const struct container_job *job, const struct plan *plan,
                     struct baseline *baseline, struct error *error)
{
    *baseline = job->baseline;
    if (plan->secrets.count == 0)
        return 0;
    struct verify_options options = job->verify;
    options.removed = moved_secret_names(job->arena, plan->secrets);
    baseline->checklist = checklist_read(job->arena, &options, &job->original, error);
    return baseline->checklist ? 0 : -1;
}

static void say_unproven_servers(const struct container_job *job)
{
    struct strings names = {0};
    size_t index = 0;
    json_t *server = NULL;
    json_array_foreach (json_at(job->baseline.report, "servers"), index, server)
        if (json_integer_at(server, "calls") == 0)
            strings_add_once(job->arena, &names, json_text_at(server, "name"));
    if (names.count > 0)
        job_say(job,
                "  Warning: with no tool call, a server's need for a variable can be missed: %s.",
                listed(job, names));
}

void job_say_secrets_plan(const struct container_job *job)
{
    struct strings moved = moved_secret_names(job->arena, job->secrets);
    struct strings found = secrets_in_config(job->arena, &job->original);
    struct strings left = {0};
    FOR_EACH (name, found)
        if (!strings_contain(moved, *name))
            APPEND(job->arena, left, *name);
    if (left.count > 0)
        job_say(job,
                "  These secrets stay in its environment: %s. Once the agent can read them from "
                "%s, --secret NAME or --all-secrets moves them there.",
                listed(job, left), SECRETS_FOLDER);
    if (moved.count == 0)
        return;
    say_unproven_servers(job);
    FOR_EACH (secret, job->secrets)
        if (!secret->trace)
            job_say(job, "  Warning: the value of %s is too short to be looked for elsewhere.",
                    secret->name);
    if (secret_files_are_in_memory(job->secrets.folder))
        job_say(job,
                "  Warning: %s is in memory. After a reboot the secrets are gone and the container "
                "cannot start, unless you set XDG_STATE_HOME to a folder on disk.",
                path_dirname(job->arena, job->secrets.folder));
}

void job_say_secrets_needed(const struct container_job *job, struct strings names)
{
    if (names.count == 0)
        return;
    const char *name = names.count == 1 ? names.items[0] : "NAME";
    job_say(job,
            "No secret was moved. Whatever needs %s in its environment must first learn to read "
            "%s:\n"
            "  - a sandboxed server, by 'secrets:' in its policy, which --policy must name too;\n"
            "  - the agent or a script, by 'harden-run --print-secret %s'.\n"
            "Or leave %s where it is, and name only other secrets with --secret.",
            listed(job, names), moved_secret_path(job->arena, name), name, name);
}

void job_say_secrets_moved(const struct container_job *job, struct moved_secrets secrets)
{
    if (secrets.count == 0)
        return;
    job_say(job,
            "\nMoved to %s: %s. The agent must read them there, as by 'harden-run --print-secret "
            "NAME'.\nOn this machine they are in %s, unencrypted; the container needs that folder "
            "to start.\nThey can still be stolen:\n"
            "  - A file is kept only from sandboxed servers and other uids. Any other process of "
            "uid %u can read it.\n"
            "  - The kept original, %s, and any earlier one have the values in their config until "
            "you remove them.",
            SECRETS_FOLDER, listed(job, moved_secret_names(job->arena, secrets)), secrets.folder,
            secrets.uid, journal_container_name(&job->journal, "before"));
    FOR_EACH (secret, secrets)
        if (secret->in_image)
            job_say(job,
                    "  - Its old image sets %s for whoever has that image: rotate the value, "
                    "and build the image without it.",
                    secret->name);
    job_say(job, "  - A copy in another file stays. If that is in an image's layer, rotate the "
                 "secret.");
}
