#include "formats/kubernetes/container.h"

#include "formats/kubernetes/schema.h"
#include "formats/run_options.h"

#include <inttypes.h>

static void add_host_namespace(const struct container *container, const char *key, const char *name)
{
    const struct field *spec = container->pod->spec;
    if (field_is(spec, key, "true"))
        container_add(container, field_at(spec, key),
                      (struct setting){.kind = SETTING_NAMESPACE, .name = name, .value = "host"});
}

static void add_namespaces(const struct container *container)
{
    const struct field *spec = container->pod->spec;
    const struct field *debugged = field_at(container->fields, "targetContainerName");
    struct setting shared = {.kind = SETTING_NAMESPACE, .name = "pid", .value = "shared"};
    if (field_is(spec, "shareProcessNamespace", "true")) {
        shared.options = "the pod's other containers";
        container_add(container, field_at(spec, "shareProcessNamespace"), shared);
    } else if (debugged && *debugged->text) {
        shared.options = arena_printf(container->arena, "the container %.63s", debugged->text);
        container_add(container, debugged, shared);
    }
    add_host_namespace(container, "hostPID", "pid");
    add_host_namespace(container, "hostIPC", "ipc");
    add_host_namespace(container, "hostNetwork", "net");
    add_host_namespace(container, "hostNetwork", "uts");
    if (field_at(spec, "hostUsers"))
        container_add(
            container, field_at(spec, "hostUsers"),
            (struct setting){.kind = SETTING_NAMESPACE,
                             .name = "user",
                             .value = field_is(spec, "hostUsers", "true") ? "host" : "private"});
}

static void add_ports(const struct container *container)
{
    struct fields ports = field_children(container->fields, "ports");
    FOR_EACH (port, ports) {
        const struct field *published = field_at(port, "hostPort");
        if (!published || text_equal(published->text, "0"))
            continue;
        const char *inside = field_text(port, "containerPort");
        const char *address = field_text(port, "hostIP");
        const char *protocol = field_is(port, "protocol", "UDP")    ? "udp"
                               : field_is(port, "protocol", "SCTP") ? "sctp"
                                                                    : "tcp";
        container_add(container, published,
                      (struct setting){.kind = SETTING_PORT,
                                       .name = arena_printf(container->arena, "%s/%s",
                                                            inside ? inside : "0", protocol),
                                       .value = published->text,
                                       .options = published_address(container->arena, address)});
    }
}

/* `unit` is what the setting counts in, in thousandths. The pod's limit covers all of its
 * containers together. */
static void add_limit(const struct container *container, const char *name, uint64_t unit)
{
    const char *path = arena_printf(container->arena, "resources.limits.%s", name);
    const struct field *limit = field_at(container->fields, path);
    if ((!limit || text_equal(limit->text, "0")) && field_at(container->pod->spec, path))
        limit = field_at(container->pod->spec, path);
    uint64_t thousandths = 0;
    if (!limit || !text_to_number(limit->text, 10, &thousandths))
        return;
    const char *value = arena_printf(container->arena, "%" PRIu64, (thousandths + unit - 1) / unit);
    container_add(container, limit,
                  (struct setting){.kind = SETTING_LIMIT, .name = name, .value = value});
}

static void add_limits(const struct container *container)
{
    add_limit(container, "memory", 1000);
    add_limit(container, "cpu", 1);
    container_add(container, NULL,
                  (struct setting){.kind = SETTING_LIMIT,
                                   .name = "pids",
                                   .doubt = "A pod cannot limit its tasks; the kubelet's "
                                            "podPidsLimit does"});
}

/* Kubernetes ignores the image's HEALTHCHECK. */
static void add_supervision(const struct container *container)
{
    const struct field *probe = NULL;
    FOR_EACH (member, container->fields->children)
        probe = text_ends_with(member->key, "Probe") ? member : probe;
    container_add(container, probe,
                  (struct setting){.kind = SETTING_HEALTHCHECK, .value = probe ? "true" : "false"});

    const struct field *policy = field_at(container->fields, "restartPolicy");
    policy = policy ? policy : field_at(container->pod->spec, "restartPolicy");
    const char *name = policy ? policy->text : "Always";
    container_add(container, policy,
                  (struct setting){.kind = SETTING_RESTART,
                                   .value = text_equal(name, "Never")       ? "no"
                                            : text_equal(name, "OnFailure") ? "on-failure"
                                                                            : "always"});
}

static void add_settings(const struct container *container)
{
    container_add_text(container, field_at(container->fields, "image"),
                       (struct setting){.kind = SETTING_IMAGE});
    container_add_text(container, field_at(container->fields, "workingDir"),
                       (struct setting){.kind = SETTING_DIRECTORY});
    container_add_text(container, field_at(container->pod->spec, "runtimeClassName"),
                       (struct setting){.kind = SETTING_RUNTIME});
    add_security(container);
    add_namespaces(container);
    add_mounts(container);
    add_ports(container);
    add_limits(container);
    add_supervision(container);
    add_texts(container);
    add_spelled_fields(container);
}

static void add_annotations(const struct container *container, const struct field *metadata)
{
    struct fields annotations = field_children(metadata, "annotations");
    FOR_EACH (annotation, annotations)
        container_add(container, annotation,
                      (struct setting){.kind = SETTING_TEXT,
                                       .name = annotation->key,
                                       .value = annotation->text,
                                       .written = annotation->text,
                                       .options = "annotation"});
}

static int add_container(struct manifest *manifest, const struct pod *pod,
                         const struct field *fields, bool first, struct error *error)
{
    const char *name = field_text(fields, "name");
    name = arena_printf(manifest->arena, "%s/%.63s", pod->object->label, name ? name : "unnamed");
    struct container container = {
        manifest, manifest->arena, pod, fields,
        manifest_start_workload(manifest, "kubernetes", name, fields->line)};
    add_settings(&container);
    /* Once for the pod, so that one credential gives one finding. */
    if (first)
        add_annotations(&container, pod->metadata);
    if (first && pod->metadata != pod->object->metadata)
        add_annotations(&container, pod->object->metadata);
    return manifest_check_limits(manifest, fields->line, error);
}

static int index_pod(struct arena *arena, struct pod *pod, struct error *error)
{
    struct fields volumes = field_children(pod->spec, "volumes");
    FOR_EACH (volume, volumes) {
        const char *name = field_text(volume, "name");
        if (volume->children.count > 2 || json_object_get(pod->volumes, name))
            return error_set(error, "line %zu: a volume takes a name of its own and one type",
                             volume->line);
        json_object_set_new_nocheck(pod->volumes, name, json_integer(volume - volumes.items));
    }
    struct fields annotations = field_children(pod->metadata, "annotations");
    FOR_EACH (annotation, annotations)
        if (text_starts_with(annotation->key, APPARMOR_ANNOTATION))
            APPEND(arena, pod->apparmor_annotations, *annotation);
    return 0;
}

int pod_read(struct manifest *manifest, const struct object *object, const struct yaml *metadata,
             const struct yaml *spec, struct error *error)
{
    json_auto_t *volumes = must_have(json_object());
    struct pod pod = {.object = object, .metadata = object->metadata, .volumes = volumes};
    if (metadata != yaml_member(object->node, "metadata"))
        pod.metadata = fields_decode(manifest->arena, metadata, metadata_schema, error);
    pod.spec = pod.metadata ? fields_decode(manifest->arena, spec, pod_spec_schema, error) : NULL;
    if (!pod.spec || index_pod(manifest->arena, &pod, error) < 0)
        return -1;

    size_t count = 0;
    struct strings lists = text_split(manifest->arena, span_of(CONTAINER_LISTS), " ");
    FOR_EACH (list, lists) {
        struct fields containers = field_children(pod.spec, *list);
        FOR_EACH (fields, containers)
            if (add_container(manifest, &pod, fields, count++ == 0, error) < 0)
                return -1;
    }
    return 0;
}
