/* Capabilities, security options, sysctls and devices. */
#include "base/capability.h"
#include "formats/compose/files.h"
#include "formats/compose/service.h"
#include "formats/run_options.h"

#include <string.h>

static void add_capabilities(struct service *service, const char *key, enum setting_kind kind)
{
    FOR_EACH_CHILD (entry, node_at(service->node, key)) {
        const char *name = entry->text;
        if (!has_hole(name))
            name = capability_spelling(service->arena, name);
        if (!has_hole(name) && (!capability_parse(name) || text_matches(name, "*[!A-Z_]*")))
            project_fail(service->project, entry, "an entry of '%s' names no capability", key);
        if (service_first_time(service, key, name))
            service_add(service, entry, (struct setting){.kind = kind, .name = name});
    }
}

/* Compose looks for a profile in the project's directory, whichever file names it. */
static void read_seccomp_profile(struct service *service, const struct node *entry,
                                 struct setting *setting)
{
    struct project *project = service->project;
    const char *path = compose_join(service->arena, project->directory, setting->value);
    struct span profile = {0};
    if (!compose_read_file(project, node_piece(project, entry, NULL, path), &profile))
        setting->doubt = "The seccomp profile's file is missing";
    else if (profile.data[strspn(profile.data, " \t\r\n")] != '{')
        project_fail(project, entry, "the seccomp profile is not a JSON object");
    setting->value = profile.data ? seccomp_option_value(profile.data) : NULL;
}

/* An option with a hole in its name may be any. */
static void doubt_security_options(struct service *service, const struct node *entry)
{
    static const enum setting_kind kinds[] = {SETTING_NO_NEW_PRIVS, SETTING_SECCOMP,
                                              SETTING_APPARMOR, SETTING_SELINUX, SETTING_UNMASKED};
    FOR_EACH_IN_TABLE (kind, kinds)
        service_add(service, entry, (struct setting){.kind = *kind, .value = entry->text});
}

static bool engine_accepts(const char *option)
{
    static const char *const patterns[] = {
        "no-new-privileges no-new-privileges[:=][01tTfF] no-new-privileges[:=][tT]rue",
        "no-new-privileges[:=][fF]alse no-new-privileges[:=]TRUE no-new-privileges[:=]FALSE",
        "seccomp[:=]?* apparmor[:=]* label[:=]?* systempaths[:=]unconfined",
        "credentialspec[:=]* writable-cgroups* mask=* unmask=* proc-opts=*",
    };
    FOR_EACH_IN_TABLE (some, patterns)
        if (text_matches(option, *some))
            return true;
    return false;
}

static void add_security_option(struct service *service, const struct node *entry)
{
    const char *option = entry->text;
    struct setting setting = {0};
    if (has_hole(arena_copy(service->arena, option, strcspn(option, ":="))))
        doubt_security_options(service, entry);
    else if (!has_hole(option) && !engine_accepts(option))
        project_fail(service->project, entry,
                     "the engine refuses this security_opt; it takes no-new-privileges:true, "
                     "seccomp=, apparmor=, label= and systempaths=unconfined");
    if (!security_option_read(service->arena, option, &setting))
        return;
    if (has_hole(option))
        setting.value = option;
    else if (setting.kind == SETTING_SECCOMP &&
             !text_matches(option, "seccomp?unconfined seccomp?builtin"))
        read_seccomp_profile(service, entry, &setting);
    service_add(service, entry, setting);
}

/* A command that is run with --privileged in the container gets every capability, and no more.
 * pre_start has a container of its own, on the service's volumes. */
static void add_hooks(struct service *service, const char *key, bool has_own_container)
{
    FOR_EACH_CHILD (hook, node_at(service->node, key)) {
        const struct node *flag = node_at(hook, "privileged");
        const char *value = service_flag(service, flag);
        if (!value || text_equal(value, "false"))
            continue;
        if (!has_own_container)
            service_add(
                service, flag,
                (struct setting){.kind = SETTING_CAP_ADD, .name = has_hole(value) ? value : "ALL"});
        else if (workload_flag(&service->workload, SETTING_PRIVILEGED) != YES)
            service_add(service, flag,
                        (struct setting){.kind = SETTING_PRIVILEGED, .value = value});
    }
}

static void add_sysctl(struct service *service, const struct node *sysctl)
{
    char *name = arena_strdup(service->arena, sysctl->key);
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '.';
    service_add(service, sysctl,
                (struct setting){.kind = SETTING_SYSCTL,
                                 .name = name,
                                 .value = sysctl->text ? sysctl->text : ""});
}

static void add_devices(struct service *service)
{
    FOR_EACH_CHILD (device, node_at(service->node, "devices"))
        service_add(service, device,
                    (struct setting){.kind = SETTING_DEVICE,
                                     .name = node_text_at(device, "target"),
                                     .value = node_text_at(device, "source")});
    FOR_EACH_CHILD (rule, node_at(service->node, "device_cgroup_rules"))
        service_add(
            service, rule,
            (struct setting){.kind = SETTING_DEVICE, .name = rule->text, .options = "rule"});

    const struct node *gpus = node_at(service->node, "gpus");
    if (!gpus || (!gpus->text && gpus->children.count == 0))
        gpus = node_at(service->node, "deploy.resources.reservations.devices");
    if (gpus && (gpus->text || gpus->children.count > 0))
        service_add(service, gpus, (struct setting){.kind = SETTING_DEVICE, .name = "gpu"});
}

void service_add_privileges(struct service *service)
{
    const struct node *privileged = node_at(service->node, "privileged");
    if (privileged)
        service_add(service, privileged,
                    (struct setting){.kind = SETTING_PRIVILEGED,
                                     .value = service_flag(service, privileged)});
    add_capabilities(service, "cap_add", SETTING_CAP_ADD);
    add_capabilities(service, "cap_drop", SETTING_CAP_DROP);
    add_hooks(service, "pre_start", true);
    add_hooks(service, "post_start", false);
    add_hooks(service, "pre_stop", false);
    FOR_EACH_CHILD (entry, node_at(service->node, "security_opt"))
        add_security_option(service, entry);
    FOR_EACH_CHILD (sysctl, node_at(service->node, "sysctls"))
        add_sysctl(service, sysctl);
    add_devices(service);
}
