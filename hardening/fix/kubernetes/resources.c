/* What a container may write and use, and what its pod runs with. */
#include "hardening/fix/kubernetes/remedies.h"
#include "hardening/plan/plan.h"

#include <inttypes.h>

/* Nothing is measured here, so the limits leave room for an agent with this many servers. */
enum { ASSUMED_SERVERS = 4, THOUSANDTHS = 1000 };

static bool has_item(struct fields items, const char *key, const char *text)
{
    FOR_EACH (item, items)
        if (field_is(item, key, text))
            return true;
    return false;
}

static void add_scratch(struct pod_cure *cure, const char *folder)
{
    struct arena *arena = cure->arena;
    const struct container_place *container = cure->container;
    struct fields mounts = field_children(container->fields, "volumeMounts");
    FOR_EACH (mount, mounts)
        if (field_text(mount, "mountPath") &&
            path_beneath(folder, path_normalise(arena, field_text(mount, "mountPath"))))
            return;
    const char *name = arena_printf(arena, "scratch-%zu", container->number);
    while (has_item(field_children(container->pod->spec, "volumes"), "name", name))
        name = arena_printf(arena, "%s-%zu", name, container->number);
    APPEND(arena, cure->changes,
           {YAML_APPEND, yaml_path_key(arena, container->path, "volumeMounts"),
            arena_printf(arena, "{name: %s, mountPath: %s}", name, yaml_quote(arena, folder))});
    APPEND(arena, cure->changes,
           {YAML_APPEND, yaml_path_key(arena, container->pod->path, "volumes"),
            arena_printf(arena, "{name: %s, emptyDir: {}}", name)});
}

/* The home and the working directory get none: an emptyDir would hide what the image has there. */
void make_root_read_only(struct pod_cure *cure)
{
    if (is_on_windows(cure) ||
        field_is(cure->container->fields, "securityContext.readOnlyRootFilesystem", "true"))
        return;
    cure->repair->summary = "Make the root filesystem read-only, with an emptyDir at /tmp";
    cure->repair->risk = "it may write elsewhere, such as in its home";
    cure->repair->advice = "Mount an emptyDir wherever else it writes";
    change_container(cure, "securityContext.readOnlyRootFilesystem", "true");
    add_scratch(cure, "/tmp");
}

/* In thousandths; 0 if there is none. */
static int64_t amount_at(const struct field *owner, const char *path)
{
    uint64_t amount = 0;
    const char *text = field_text(owner, path);
    return text && text_to_number(text, 10, &amount) && amount < INT64_MAX / 8 ? (int64_t)amount
                                                                               : 0;
}

static bool lacks_limit(const struct pod_cure *cure, const char *name)
{
    const char *path = arena_printf(cure->arena, "resources.limits.%s", name);
    return amount_at(cure->container->fields, path) == 0 &&
           amount_at(cure->container->pod->spec, path) == 0;
}

/* A request that is missing becomes the limit, and then the pod may fit on no node. */
static void set_limit(struct pod_cure *cure, const struct field *requests, const char *name,
                      const char *limit, const char *request)
{
    change_container(cure, arena_printf(cure->arena, "resources.limits.%s", name), limit);
    if (!field_at(requests, name))
        change_container(cure, arena_printf(cure->arena, "resources.requests.%s", name), request);
}

static const struct field *requests_of(const struct pod_cure *cure, struct error *error)
{
    static const struct field_schema schema[] = {{.keys = "memory cpu", .type = FIELD_QUANTITY},
                                                 {0}};
    const struct yaml *resources = yaml_member(cure->container->node, "resources");
    return fields_decode(cure->arena, yaml_member(resources, "requests"), schema, error);
}

void set_limits(struct pod_cure *cure)
{
    struct arena *arena = cure->arena;
    if (text_equal(cure->container->path->parent->key, "ephemeralContainers"))
        return;
    struct strings unlimited = {0};
    if (lacks_limit(cure, "memory"))
        APPEND(arena, unlimited, "memory");
    if (lacks_limit(cure, "cpu"))
        APPEND(arena, unlimited, "cpu");
    if (unlimited.count == 0)
        return;
    struct error error;
    const struct field *requests = requests_of(cure, &error);
    if (!requests) {
        cure->repair->obstacle = arena_strdup(arena, error.message);
        return;
    }
    struct plan plan = {0};
    struct usage requested = {.memory = amount_at(requests, "memory") / THOUSANDTHS,
                              .millicpus = amount_at(requests, "cpu"),
                              .host_cpus = INT64_MAX};
    plan_limits(&plan, unlimited, requested, requested.memory ? 0 : ASSUMED_SERVERS);
    if (plan.memory)
        set_limit(cure, requests, "memory",
                  arena_printf(arena, "%" PRId64 "Mi", plan.memory / (int64_t)MIB), "64Mi");
    if (plan.cpus)
        set_limit(cure, requests, "cpu", arena_printf(arena, "'%" PRId64 "'", plan.cpus), "10m");
    cure->repair->summary = arena_printf(arena, "Limit %s", text_join(arena, unlimited, " and "));
    cure->repair->risk = "the limits are not measured, and it is killed if it needs more memory";
}

void unmount_token(struct pod_cure *cure)
{
    FOR_EACH (result, cure->repair->results) {
        if (result->status != STATUS_FAIL)
            continue;
        if (!text_equal(result->subject, "automounted")) {
            cure->repair->obstacle = "it mounts a token itself; remove that mount if it needs none";
            continue;
        }
        cure->repair->summary = "Set automountServiceAccountToken: false";
        cure->repair->risk = "nothing in the pod can use the Kubernetes API any more";
        change_pod(cure, "automountServiceAccountToken", "false");
    }
}

void set_runtime(struct pod_cure *cure)
{
    const char *name = cure->patient->options->runtime;
    if (!name || is_on_windows(cure) ||
        field_is(cure->container->pod->spec, "runtimeClassName", name))
        return;
    cure->repair->summary = arena_printf(cure->arena, "Set runtimeClassName: %s", name);
    cure->repair->advice = "The cluster needs a RuntimeClass of that name";
    if (field_text(cure->container->pod->spec, "runtimeClassName"))
        cure->repair->risk = "it names another class, and may need that one";
    change_pod(cure, "runtimeClassName", yaml_quote(cure->arena, name));
}
