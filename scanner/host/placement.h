/* Where a container belongs: its pod, and the workload of which it is a replica. */
#pragma once

#include "base/text.h"

#include <jansson.h>

struct placement {
    const char *pod, *pod_namespace, *container; /* all three, or none */
    const char *workload;                        /* or NULL */
};

/* From a Docker container's labels. An image can bring any label along, so those of a pod count
 * only with a `name` such as the kubelet gives. */
struct placement placement_from_labels(struct arena *arena, const char *name, const json_t *labels);

struct placement placement_from_annotations(struct arena *arena, const json_t *annotations);

/* NAMESPACE/POD/CONTAINER, or else `otherwise`. */
const char *placement_name(struct arena *arena, struct placement placement, const char *otherwise);

/* The pod's name without what its controller, or the kubelet of `node`, has added to it. */
const char *workload_of_pod(struct arena *arena, const char *pod, const char *node);

/* NODE_NAME, since a pod has a host name of its own; or else the host name. */
const char *node_name(struct arena *arena);
