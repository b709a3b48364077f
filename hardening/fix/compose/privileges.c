/* Who a service is, and what it may ask of the kernel. */
#include "hardening/edit/user_file.h"
#include "hardening/fix/compose/remedies.h"
#include "hardening/plan/plan.h"
#include "hardening/plan/seccomp.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PROFILE_NAME "mcpaudit-seccomp.json"

enum { FIRST_UNPRIVILEGED_PORT = 1024 };

static bool uses_sudo(const struct compose_subject *subject)
{
    return commands_mention(subject, "sudo") || survey_find(&subject->build, "RUN COPY", "sudo");
}

static bool is_privileged(const struct compose_subject *subject)
{
    return workload_flag(subject->workload, SETTING_PRIVILEGED) != NO;
}

static capability_set listed(const struct compose_subject *subject, const char *key)
{
    capability_set set = 0;
    FOR_EACH_CHILD (entry, node_at(subject->node, key))
        set |= capability_parse(entry->text);
    return set;
}

/* Of those that it has now. */
static capability_set capabilities_to_keep(const struct compose_subject *subject, bool as_root)
{
    capability_set added = listed(subject, "cap_add");
    capability_set kept = added & CAPABILITY_BIT(CAP_NET_BIND_SERVICE);
    /* A server's program with that file capability does not even start without it. */
    if (subject->stock && !subject->stock->keeps_data)
        kept |= CAPABILITY_BIT(CAP_NET_BIND_SERVICE);
    FOR_EACH_CHILD (port, node_at(subject->node, "ports")) {
        const char *target = node_text_at(port, "target");
        if (target && strtoul(target, NULL, 10) < FIRST_UNPRIVILEGED_PORT)
            kept |= CAPABILITY_BIT(CAP_NET_BIND_SERVICE);
    }
    if (subject->stock && as_root)
        kept |= ENTRYPOINT_CAPABILITIES;
    return kept & (is_privileged(subject)
                       ? ALL_CAPABILITIES
                       : added | (DOCKER_DEFAULT_CAPABILITIES & ~listed(subject, "cap_drop")));
}

static void wish_capabilities(struct compose_cure *cure, capability_set kept)
{
    const struct compose_subject *subject = cure->subject;
    if (is_privileged(subject))
        wish_value(cure, "privileged", "false");
    if (listed(subject, "cap_drop") != capability_parse("ALL"))
        wish_entry(cure, "cap_drop", NULL, "ALL");
    capability_set missing = kept;
    FOR_EACH_CHILD (entry, node_at(subject->node, "cap_add")) {
        capability_set set = capability_parse(entry->text);
        if (!set || (set & ~kept))
            wish_entry(cure, "cap_add", entry, NULL);
        else
            missing &= ~set;
    }
    struct strings names = capability_names(cure->arena, missing);
    FOR_EACH (name, names)
        wish_entry(cure, "cap_add", NULL, *name);
}

static void complete_capabilities(struct compose_cure *cure)
{
    const struct compose_subject *subject = cure->subject;
    wish_capabilities(
        cure, cure->repair->needed |
                  capabilities_to_keep(subject, subject->may_be_root && !becomes_user(subject)));
}

void compose_drop_capabilities(struct compose_cure *cure)
{
    const struct compose_subject *subject = cure->subject;
    struct repair *repair = cure->repair;
    capability_set kept = capabilities_to_keep(subject, subject->may_be_root);
    struct compose_cure trial = *cure;
    wish_capabilities(&trial, kept);
    if (trial.wishes.count == 0) {
        if (repair->failing)
            repair->obstacle = "what is left is for its entrypoint or a privileged hook";
        return;
    }
    cure->complete = complete_capabilities;
    repair->summary = subject->stock && subject->may_be_root
                          ? "Drop the capabilities that its entrypoint does not need"
                      : kept ? "Drop all capabilities but NET_BIND_SERVICE"
                             : "Drop all capabilities";
    if (is_privileged(subject) || (listed(subject, "cap_add") & ~kept))
        repair->risk = "it asks for capabilities or to be privileged, and may need that";
    else if (subject->may_be_root)
        repair->risk = "an entrypoint that starts as root may need to change owners or its user";
    else if (uses_sudo(subject))
        repair->risk = "sudo stops working";
}

static void drop_options(struct compose_cure *cure, const char *patterns)
{
    FOR_EACH_CHILD (entry, node_at(cure->subject->node, "security_opt"))
        if (text_matches(entry->text, patterns))
            wish_entry(cure, "security_opt", entry, NULL);
}

void compose_forbid_new_privileges(struct compose_cure *cure)
{
    const struct compose_subject *subject = cure->subject;
    if (workload_flag(subject->workload, SETTING_NO_NEW_PRIVS) != NO)
        return;
    cure->repair->summary = "Set no-new-privileges";
    drop_options(cure, "no-new-privileges*");
    if (cure->wishes.count > 0)
        cure->repair->risk = "it turns that off, and may need a setuid program";
    else if (uses_sudo(subject))
        cure->repair->risk = "sudo stops working";
    wish_entry(cure, "security_opt", NULL, "no-new-privileges:true");
}

static bool has_writable_bind(const struct compose_subject *subject)
{
    FOR_EACH_SETTING (mount, subject->workload, SETTING_MOUNT)
        if (text_matches(mount->options, "bind bind,[!r]*"))
            return true;
    return false;
}

void compose_run_as_non_root(struct compose_cure *cure)
{
    const struct compose_subject *subject = cure->subject;
    struct repair *repair = cure->repair;
    if (!repair->failing)
        return;
    const char *user = subject->build.other_user;
    if (!user || strchr(user, '$'))
        user = UNPRIVILEGED_USER;
    if (subject->stock)
        user = subject->stock->user;
    if (!user)
        repair->obstacle =
            "its image is not known to start as another user; see what its makers say";
    else if (subject->stock && has_writable_bind(subject))
        repair->obstacle = "its entrypoint needs root to take over a folder of the host, and then "
                           "drops root itself";
    if (repair->obstacle)
        return;
    repair->summary = arena_printf(cure->arena, "Run as the user %s", user);
    repair->risk = "the image's files and the volumes may belong to another user";
    wish_value(cure, "user", yaml_quote(cure->arena, user));
}

static const char *runtime_of(const struct compose_cure *cure)
{
    const char *asked = cure->project->patient->options->runtime;
    return asked ? asked : node_text_at(cure->subject->node, "runtime");
}

/* Compose looks for a profile in the project's folder, whichever file names it. */
static bool provide_profile(struct compose_cure *cure)
{
    const char *path = path_join(cure->arena, cure->project->composition.directory, PROFILE_NAME);
    if (!cure->project->profile)
        cure->project->profile = general_seccomp_text(cure->arena);
    const char *text = cure->project->profile;
    struct user_file file;
    struct error error;
    if (access(path, F_OK) == 0)
        return user_file_read(cure->arena, path, MIB, &file, &error) == 0 &&
               text_equal(text_replace(cure->arena, file.text.data, "\r", ""), text);
    APPEND(cure->arena, cure->files, edit_of_new_file(cure->arena, EDIT_CREATE, path, text));
    return true;
}

void compose_filter_calls(struct compose_cure *cure)
{
    struct repair *repair = cure->repair;
    const struct setting *profile = workload_find(cure->subject->workload, SETTING_SECCOMP, NULL);
    if (profile && !text_matches(profile->value ? profile->value : "", "unconfined default")) {
        if (repair->failing)
            repair->obstacle =
                "it has a profile of its own; 'harden learn' can write a tighter one";
        return;
    }
    drop_options(cure, "seccomp[:=]*");
    if (runtime_of(cure) && text_matches(runtime_of(cure), "*runsc* *gvisor*")) {
        if (profile && text_equal(profile->value, "unconfined"))
            repair->summary = "Remove seccomp=unconfined; gVisor would ignore a profile";
        repair->risk = "without gVisor it may need a call that the engine's profile refuses";
        return;
    }
    if (!provide_profile(cure)) {
        repair->obstacle = PROFILE_NAME " is there with other content; rename it";
        return;
    }
    repair->summary = "Set the seccomp profile " PROFILE_NAME;
    repair->risk = "debuggers, bubblewrap, mounts, io_uring and 32-bit programs fail under it";
    wish_entry(cure, "security_opt", NULL, "seccomp=./" PROFILE_NAME);
}

void compose_set_runtime(struct compose_cure *cure)
{
    const char *name = cure->project->patient->options->runtime;
    const char *now = node_text_at(cure->subject->node, "runtime");
    if (!name || text_equal(now, name))
        return;
    cure->repair->summary = arena_printf(cure->arena, "Set runtime: %s", name);
    cure->repair->advice = "The engine needs a runtime of that name";
    if (now && !text_matches(now, "runc crun"))
        cure->repair->risk = "it names another runtime, and may need that one";
    wish_value(cure, "runtime", yaml_quote(cure->arena, name));
}
