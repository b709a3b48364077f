#include "scanner/host/placement.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

/* Kubernetes makes its suffixes of these, so that they spell no word. */
static const char generated[] = "bcdfghjklmnpqrstvwxz2456789";
static const char digits[] = "0123456789";

static const char *text_under(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text && *text ? text : NULL;
}

static bool drop_suffix(char *name, const char *alphabet, size_t shortest, size_t longest)
{
    char *dash = strrchr(name, '-');
    size_t length = dash ? strlen(dash + 1) : 0;
    if (dash == name || length < shortest || length > longest ||
        strspn(dash + 1, alphabet) < length)
        return false;
    *dash = '\0';
    return true;
}

const char *workload_of_pod(struct arena *arena, const char *pod, const char *node)
{
    const char *of_static_pod = arena_printf(arena, "-%s", node);
    if (text_ends_with(pod, of_static_pod))
        return arena_copy(arena, pod, strlen(pod) - strlen(of_static_pod));
    char *name = arena_strdup(arena, pod);
    if (!drop_suffix(name, generated, 5, 5))
        drop_suffix(name, digits, 1, 4);           /* a StatefulSet's ordinal */
    else if (!drop_suffix(name, generated, 6, 10)) /* a ReplicaSet's hash */
        drop_suffix(name, digits, 8, 10);          /* a CronJob's minute */
    return name;
}

const char *node_name(struct arena *arena)
{
    struct utsname machine = {0};
    const char *given = getenv("NODE_NAME");
    if (given && *given)
        return given;
    uname(&machine);
    return arena_strdup(arena, machine.nodename);
}

static struct placement in_pod(struct arena *arena, const json_t *keys, const char *pod,
                               const char *pod_namespace, const char *container)
{
    struct placement placement = {.pod = text_under(keys, pod),
                                  .pod_namespace = text_under(keys, pod_namespace),
                                  .container = text_under(keys, container)};
    if (!placement.pod || !placement.pod_namespace || !placement.container)
        return (struct placement){0};
    placement.workload = workload_of_pod(arena, placement.pod, text_lower(arena, node_name(arena)));
    return placement;
}

static struct placement by_kubelets_labels(struct arena *arena, const json_t *keys)
{
    return in_pod(arena, keys, "io.kubernetes.pod.name", "io.kubernetes.pod.namespace",
                  "io.kubernetes.container.name");
}

struct placement placement_from_labels(struct arena *arena, const char *name, const json_t *labels)
{
    if (text_starts_with(name, "k8s_"))
        return by_kubelets_labels(arena, labels);
    const char *project = text_under(labels, "com.docker.compose.project");
    const char *service = text_under(labels, "com.docker.compose.service");
    return (struct placement){
        .workload = project && service ? arena_printf(arena, "%s/%s", project, service) : NULL};
}

struct placement placement_from_annotations(struct arena *arena, const json_t *annotations)
{
    /* CRI-O copies a pod's own annotations, which could pose as containerd's. */
    if (text_under(annotations, "io.kubernetes.cri-o.ContainerType"))
        return by_kubelets_labels(arena, annotations);
    return in_pod(arena, annotations, "io.kubernetes.cri.sandbox-name",
                  "io.kubernetes.cri.sandbox-namespace", "io.kubernetes.cri.container-name");
}

const char *placement_name(struct arena *arena, struct placement placement, const char *otherwise)
{
    if (!placement.pod)
        return otherwise;
    return arena_printf(arena, "%s/%s/%s", placement.pod_namespace, placement.pod,
                        placement.container);
}
