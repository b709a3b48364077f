/* What the files of this folder share: one manifest being read, and the container in it whose
 * settings are being added. */
#pragma once

#include "formats/credentials.h"
#include "formats/kubernetes/schema.h"
#include "formats/reading.h"

struct object {
    const struct yaml *node;
    const char *kind;
    const char *api_version; /* or NULL */

    /* Filled in by object_read_metadata(). */
    const struct field *metadata;
    const char *scope; /* its namespace, or "" */
    const char *label; /* "agents/Deployment/api" */
};

struct manifest {
    struct reading *reading;
    struct arena *arena;
    struct detector *detector;
    struct pod_sites *sites;
    enum tristate listed_as_patch; /* unknown until it matters */
    json_t *names;                 /* a workload's name -> how many had it */
    size_t size; /* of all settings: a pod's own are repeated for each of its containers */

    /* What pods refer to: an object's label -> its entries, and a name -> an index in `entries`. */
    json_t *stores;
    ARRAY_OF(const struct field *) entries;
};

struct pod {
    const struct object *object;
    const struct field *metadata, *spec;
    struct fields apparmor_annotations;
    json_t *volumes; /* a name -> its index in the spec's list */
};

struct container {
    struct manifest *manifest;
    struct arena *arena;
    const struct pod *pod;
    const struct field *fields;
    struct workload *workload;
};

MUST_CHECK int object_read_metadata(struct arena *arena, struct object *object,
                                    struct error *error);

/* The label of an object of that kind and name in the namespace of `neighbour`. */
const char *object_label(struct arena *arena, const struct object *neighbour, const char *kind,
                         const char *name);

/* Valid until the next one is started. A name that is taken gets a number. */
struct workload *manifest_start_workload(struct manifest *manifest, const char *kind,
                                         const char *name, size_t line);

/* Does nothing once the manifest is full. */
void manifest_add(struct manifest *manifest, struct workload *workload, struct setting setting);

/* Counts memory that is no setting's towards the same limit. */
void manifest_charge(struct manifest *manifest, size_t size);

bool manifest_is_full(const struct manifest *manifest);
MUST_CHECK int manifest_check_limits(const struct manifest *manifest, size_t line,
                                     struct error *error);

/* Adds a setting on the line of `field`. Without one it is an assumed default. */
void container_add(const struct container *container, const struct field *field,
                   struct setting setting);

/* Adds one whose value is the text of `field`, if that is there. A placeholder makes it a doubt. */
void container_add_text(const struct container *container, const struct field *field,
                        struct setting setting);

/* Why `text` cannot be taken at its word, or NULL. */
const char *placeholder_doubt(const char *text);
