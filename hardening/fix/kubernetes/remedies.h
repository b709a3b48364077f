/* What each remedy changes in a manifest. A change goes into the container's own fields wherever
 * Kubernetes has one, so that the repairs of a pod's containers can be chosen one by one. */
#pragma once

#include "formats/credentials.h"
#include "formats/kubernetes/kubernetes.h"
#include "hardening/edit/yaml_edit.h"
#include "hardening/fix/repair.h"

struct pod_place {
    struct pod_site site;
    const struct field *spec;
    const struct yaml_path *path;      /* of the spec */
    const struct yaml *parent;         /* what has the spec, and the pod's metadata beside it */
    ARRAY_OF(struct pod_cure *) cures; /* of all its containers */
};

struct container_place {
    struct pod_place *pod;
    const struct yaml *node;
    const struct field *fields;
    const struct yaml_path *path;
    size_t number; /* in its pod, from 1 */
};

/* A repair's `detail`. */
struct pod_cure {
    struct arena *arena;
    const struct patient *patient;
    const struct yaml_file *file;
    struct detector *detector; /* only while it is examined */
    const struct container_place *container;
    struct repair *repair;

    struct yaml_changes changes;
    struct yaml_changes shared; /* made once, when all containers that have them are chosen */
    struct edits files;         /* new ones, which go with `shared` if there is any */
};

struct secret_search {
    struct arena *arena;
    struct detector *detector;
    struct span text; /* of the file */
    struct strings hidden;
};

/* Those that no line gives away by itself: a variable's, whether or not it can move, and all of a
 * Secret's. */
void find_values_to_hide(struct secret_search *search, const struct yaml *node);

typedef void remedy(struct pod_cure *cure);

remedy drop_capabilities, forbid_new_privileges, run_as_non_root, filter_calls, restrict_the_rest;
remedy make_root_read_only, set_limits, unmount_token, set_runtime;
remedy move_secrets, close_egress;

/* `keys` has dots between them. With no `value` it is removed. */
void change_at(struct arena *arena, struct yaml_changes *changes, const struct yaml_path *map,
               const char *keys, const char *value);
void change_container(struct pod_cure *cure, const char *keys, const char *value);
void change_pod(struct pod_cure *cure, const char *keys, const char *value);

/* Whether a finding with that remedy is waived for this container; or for any in its pod. */
bool is_waived(const struct pod_cure *cure, const char *remedy_name, bool in_any);

bool is_on_windows(const struct pod_cure *cure);

/* A name that Kubernetes takes for an object or a label's value. It starts like `readable`, and
 * differs wherever `identity` does. */
const char *unique_name(struct arena *arena, const char *readable, const char *identity);

/* The `metadata` of a new object in the pod's namespace, in flow style. */
const char *metadata_for(const struct pod_cure *cure, const char *name);

/* Adds a file that holds `object`, which is in flow style. */
void add_file(struct pod_cure *cure, enum edit_kind kind, const char *path, const char *object);

/* The capabilities that the container keeps, with those that `needed` has, as changes. */
void change_capabilities(const struct pod_cure *cure, capability_set needed,
                         struct yaml_changes *changes);
