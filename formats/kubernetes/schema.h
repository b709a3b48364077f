/* The fields of the Kubernetes API that an audit reads. */
#pragma once

#include "formats/kubernetes/fields.h"

/* The name of a container follows. */
#define APPARMOR_ANNOTATION "container.apparmor.security.beta.kubernetes.io/"

#define CONTAINER_LISTS "containers initContainers ephemeralContainers"

extern const struct field_schema metadata_schema[];
extern const struct field_schema pod_spec_schema[];
extern const struct field_schema store_schema[]; /* a Secret or a ConfigMap */
extern const struct field_schema service_account_schema[];
