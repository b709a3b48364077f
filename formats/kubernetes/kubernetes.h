/* Kubernetes manifests, in YAML or JSON: a workload for each container of each pod, and one of the
 * kind "data" for each Secret or ConfigMap that has a credential written in it. */
#pragma once

#include "formats/kubernetes/fields.h"
#include "formats/reading.h"

/* The error for an unrendered template has the code ENOEXEC. */
config_reader kubernetes_read;

/* Where a pod is in a file, for whoever edits that. */
struct pod_site {
    const struct yaml *object; /* the Deployment or the like */
    const struct yaml *spec;
    const char *label;     /* "agents/Deployment/api" */
    size_t first_workload; /* one for each container follows, in the order of CONTAINER_LISTS */
};

struct pod_sites {
    struct pod_site *items;
    size_t count;
};

/* The same for `documents` that are parsed already. */
MUST_CHECK int kubernetes_read_documents(struct reading *reading, const struct yaml *documents,
                                         struct pod_sites *sites, struct error *error);
