#include "formats/compose/service.h"

#include "formats/compose/files.h"
#include "formats/compose/load.h"
#include "formats/json_values.h"

#include <string.h>

void service_add(struct service *service, const struct node *at, struct setting setting)
{
    const char **parts[] = {&setting.value, &setting.name, &setting.options};
    size_t size = strlen(at->origin->path) + (setting.written ? strlen(setting.written) : 0);
    FOR_EACH_IN_TABLE (part, parts) {
        size += **part ? strlen(**part) : 0;
        if (!setting.doubt)
            setting.doubt = hole_doubt(service->arena, **part);
        if (has_hole(**part))
            **part = NULL;
    }
    setting.path = at->origin->path;
    setting.line = at->line;
    if (project_spend(service->project, at, size))
        APPEND(service->arena, service->workload.settings, setting);
}

bool service_first_time(struct service *service, const char *topic, const char *name)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    const char *key = arena_printf(&scratch, "%s %s", topic, name);
    return project_spend(service->project, service->node, strlen(key)) &&
           json_set_add(service->seen, key);
}

static void gather_used(struct service *service, const struct node *node, struct nodes *variables)
{
    if (!project_spend(service->project, node, node->text ? strlen(node->text) : 0))
        return;
    FOR_EACH (variable, node->used)
        if (project_spend(service->project, node, 0))
            APPEND(service->arena, *variables, *variable);
    FOR_EACH_CHILD (child, node)
        gather_used(service, child, variables);
}

void service_add_substitutions(struct service *service, const struct node *node)
{
    struct nodes variables = {0};
    if (node)
        gather_used(service, node, &variables);
    /* The list grows: a variable of an env file may be made of others. */
    for (size_t i = 0; i < variables.count && !service->project->failed; i++) {
        const struct node *variable = variables.items[i];
        if (!service_first_time(service, "variable",
                                arena_printf(service->arena, "%p", (const void *)variable)))
            continue;
        gather_used(service, variable, &variables);
        if (!has_hole(variable->text))
            service_add(service, service->node,
                        (struct setting){.kind = SETTING_TEXT,
                                         .name = variable->key,
                                         .value = variable->text,
                                         .options = "substituted"});
    }
}

const struct node *service_resource(struct service *service, const char *section, const char *name)
{
    const struct node *resource = node_child(node_at(service->tree, section), name);
    service_add_substitutions(service, resource);
    return service->project->failed ? NULL : resource;
}

const char *service_flag(struct service *service, const struct node *flag)
{
    if (!flag || has_hole(flag->text))
        return flag ? flag->text : NULL;
    if (text_matches(flag->text, "[tT][rR][uU][eE] [yY] [yY][eE][sS] [oO][nN]"))
        return "true";
    if (!text_matches(flag->text, "[fF][aA][lL][sS][eE] [nN] [nN][oO] [oO][fF][fF]"))
        project_fail(service->project, flag, "'%s' takes true or false", flag->key);
    return "false";
}

static void add_plain_settings(struct service *service)
{
    static const struct {
        const char *key;
        enum setting_kind kind;
    } keys[] = {
        {"image", SETTING_IMAGE},
        {"working_dir", SETTING_DIRECTORY},
        {"runtime", SETTING_RUNTIME},
        {"cgroup_parent", SETTING_CGROUP_PARENT},
    };
    FOR_EACH_IN_TABLE (entry, keys) {
        const struct node *node = node_at(service->node, entry->key);
        if (node && *node->text)
            service_add(service, node, (struct setting){.kind = entry->kind, .value = node->text});
    }
}

/* In "1000:${GID}" only the group is in doubt. */
static void add_user(struct service *service)
{
    FOR_EACH_CHILD (added, node_at(service->node, "group_add"))
        service_add(service, added, (struct setting){.kind = SETTING_GROUP, .value = added->text});
    const struct node *user = node_at(service->node, "user");
    if (!user)
        return;
    const char *text = user->text;
    const char *group = strchr(text, ':');
    if (has_hole(group)) {
        text = arena_copy(service->arena, text, (size_t)(group - text));
        service_add(service, user, (struct setting){.kind = SETTING_GROUP, .value = group + 1});
    }
    if (*text)
        service_add(service, user, (struct setting){.kind = SETTING_USER, .value = text});
}

static void add_dockerfile(struct service *service)
{
    const struct node *build = node_at(service->node, "build");
    if (!build)
        return;
    const struct node *context = node_at(build, "context");
    const char *directory =
        context ? compose_path(service->project, context) : service->project->directory;
    const char *name = node_text_at(build, "dockerfile");
    if (!name)
        name = node_text_at(service->node, "dockerfile");
    if (!name)
        name = "Dockerfile";

    struct setting setting = {.kind = SETTING_DOCKERFILE, .name = node_text_at(build, "target")};
    if (node_at(build, "dockerfile_inline"))
        setting.doubt = "The Dockerfile is inline";
    else if (text_matches(node_text_at(build, "context"), "*://* git@* github.com/*"))
        setting.doubt = "The build context is remote";
    else if (has_hole(directory) || has_hole(name) || has_hole(setting.name))
        setting.value = has_hole(directory) ? directory : has_hole(name) ? name : setting.name;
    else
        setting.value =
            compose_shown_path(service->project, compose_join(service->arena, directory, name));
    service_add(service, build, setting);
}

static void add_healthcheck(struct service *service)
{
    const struct node *disable = node_at(service->node, "healthcheck.disable");
    const struct node *test = node_at(service->node, "healthcheck.test");
    const char *disabled = service_flag(service, disable);
    struct setting setting = {.kind = SETTING_HEALTHCHECK};
    if (disabled && !text_equal(disabled, "false")) {
        setting.value = has_hole(disabled) ? disabled : "false";
        service_add(service, disable, setting);
    } else if (test && (test->text || test->children.count > 0)) {
        bool none = test->children.count > 0 && text_equal(test->children.items[0]->text, "NONE");
        setting.value = none ? "false" : "true";
        service_add(service, test, setting);
    }
}

static void add_doubt(struct service *service, enum setting_kind kind, const char *name)
{
    service_add(service, service->node,
                (struct setting){.kind = kind,
                                 .name = name,
                                 .options = kind == SETTING_MOUNT ? "bind" : NULL,
                                 .doubt = "The service has neither image nor build, so it adds to "
                                          "a file that is not in sight"});
}

static void doubt_unless_set(struct service *service, enum setting_kind kind, const char *name)
{
    if (!workload_find(&service->workload, kind, name))
        add_doubt(service, kind, name);
}

/* A fragment is laid over a service that may set anything else, and have more in each list. */
static void doubt_the_rest(struct service *service)
{
    static const enum setting_kind lists[] = {SETTING_GROUP,    SETTING_VARIABLE, SETTING_CAP_ADD,
                                              SETTING_CAP_DROP, SETTING_SELINUX,  SETTING_SYSCTL,
                                              SETTING_MOUNT,    SETTING_DEVICE,   SETTING_NETWORK,
                                              SETTING_PORT,     SETTING_ULIMIT};
    static const enum setting_kind single[] = {
        SETTING_IMAGE,    SETTING_PRIVILEGED,    SETTING_NO_NEW_PRIVS, SETTING_SECCOMP,
        SETTING_APPARMOR, SETTING_UNMASKED,      SETTING_RUNTIME,      SETTING_READ_ONLY,
        SETTING_RESTART,  SETTING_CGROUP_PARENT, SETTING_HEALTHCHECK};
    static const char *const namespaces[] = {"pid", "net", "ipc", "uts", "user"};
    static const char *const limits[] = {"memory", "cpu", "pids"};
    /* Only root can use a capability, so who adds one is taken to mean root. */
    if (!workload_find(&service->workload, SETTING_CAP_ADD, NULL))
        doubt_unless_set(service, SETTING_USER, NULL);
    FOR_EACH_IN_TABLE (kind, lists)
        add_doubt(service, *kind, NULL);
    FOR_EACH_IN_TABLE (kind, single)
        doubt_unless_set(service, *kind, NULL);
    FOR_EACH_IN_TABLE (name, namespaces)
        doubt_unless_set(service, SETTING_NAMESPACE, *name);
    FOR_EACH_IN_TABLE (name, limits)
        doubt_unless_set(service, SETTING_LIMIT, *name);
}

void compose_add_workload(struct project *project, const struct node *tree, const struct node *node,
                          const struct node *place)
{
    json_auto_t *seen = must_have(json_object());
    struct service service = {.project = project,
                              .arena = project->arena,
                              .tree = tree,
                              .node = node,
                              .workload = {.kind = "compose",
                                           .name = node->key,
                                           .path = place->origin->path,
                                           .line = place->line},
                              .seen = seen};
    add_plain_settings(&service);
    add_user(&service);
    add_dockerfile(&service);
    service_add_process(&service);
    service_add_privileges(&service);
    service_add_mounts(&service);
    service_add_isolation(&service);
    service_add_ports(&service);
    service_add_limits(&service);
    add_healthcheck(&service);
    service_add_texts(&service);
    service_add_substitutions(&service, node);
    if (service_is_fragment(node))
        doubt_the_rest(&service);
    APPEND(project->arena, project->reading->workloads, service.workload);
}
