/* A NetworkPolicy that closes the metadata services and the private ranges. It selects its pods by
 * a label of their own, since the labels that they have may be other workloads' too. */
#include "hardening/fix/kubernetes/ranges.h"
#include "hardening/fix/kubernetes/remedies.h"

#include <unistd.h>

#define POLICY_LABEL "mcpaudit/egress"

/* Port 53 is open everywhere: a cluster's resolver may be a pod, the node or a link-local cache. */
static const char *policy_for(const struct pod_cure *cure, const char *name)
{
    struct arena *arena = cure->arena;
    return arena_printf(arena,
                        "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: %s, "
                        "spec: {podSelector: {matchLabels: {" POLICY_LABEL ": %s}}, "
                        "policyTypes: [Egress], egress: [{to: [%s, %s]}, "
                        "{ports: [{protocol: UDP, port: 53}, {protocol: TCP, port: 53}]}]}}",
                        metadata_for(cure, name), name, open_block(arena, AF_INET),
                        open_block(arena, AF_INET6));
}

static bool governs_egress(const struct yaml *spec)
{
    const struct yaml *types = yaml_member(spec, "policyTypes");
    if (types)
        FOR_EACH (type, types->children)
            if (text_equal(type->text, "Egress"))
                return true;
    return !types && yaml_member(spec, "egress");
}

/* A policy for egress that selects by `label`; with NULL, one that was not made here. */
static const struct yaml *find_policy(const struct yaml *objects, const char *label)
{
    FOR_EACH (object, objects->children) {
        const struct yaml *kind = yaml_member(object, "kind");
        const struct yaml *spec = yaml_member(object, "spec");
        const struct yaml *items =
            object->kind == YAML_KIND_LIST ? object : yaml_member(object, "items");
        const struct yaml *inner = items ? find_policy(items, label) : NULL;
        if (inner)
            return inner;
        if (!kind || !text_ends_with(kind->text, "NetworkPolicy") || !governs_egress(spec))
            continue;
        const struct yaml *selected =
            yaml_member(yaml_member(yaml_member(spec, "podSelector"), "matchLabels"), POLICY_LABEL);
        if (selected ? text_equal(selected->text, label) : !label)
            return object;
    }
    return NULL;
}

static const char *obstacle_for(const struct pod_cure *cure)
{
    const struct pod_place *pod = cure->container->pod;
    const struct yaml *other = find_policy(cure->file->documents, NULL);
    if (field_is(pod->spec, "hostNetwork", "true"))
        return "a NetworkPolicy does not hold for a pod on the host's network";
    if (other)
        return arena_printf(cure->arena,
                            "policies add up, so another could open what the one on "
                            "line %zu closes; close the ranges there",
                            other->line);
    const struct yaml *kind = yaml_member(pod->site.object, "kind");
    bool is_custom_spec = pod->parent == pod->site.object && kind && !text_equal(kind->text, "Pod");
    if (!text_equal(pod->path->key, "spec") || is_custom_spec)
        return "this kind has no known place for the labels of its pods";
    return NULL;
}

void close_egress(struct pod_cure *cure)
{
    struct arena *arena = cure->arena;
    const struct pod_place *pod = cure->container->pod;
    const struct yaml *label =
        yaml_member(yaml_member(yaml_member(pod->parent, "metadata"), "labels"), POLICY_LABEL);
    const char *name = unique_name(arena, path_basename(pod->site.label), pod->site.label);
    /* JSON has no way to add a document. */
    bool beside = cure->file->documents->children.items[0].flow;
    const char *path =
        arena_printf(arena, "%s/%s-egress.yaml", path_dirname(arena, cure->patient->path), name);
    bool has_policy =
        find_policy(cure->file->documents, name) || (beside && access(path, F_OK) == 0);
    if (has_policy && label && text_equal(label->text, name))
        return;
    cure->repair->obstacle = obstacle_for(cure);
    cure->repair->summary = "Add a NetworkPolicy that closes metadata and private ranges";
    cure->repair->risk = "it cuts the pod off from the cluster's services; and policies add up, so "
                         "it opens the internet if another policy had closed that";
    cure->repair->advice =
        "It holds only if the cluster's network plugin enforces policies, and no "
        "other policy opens those ranges";
    APPEND(arena, cure->shared,
           {YAML_SET,
            yaml_path_key(arena, yaml_path_keys(arena, pod->path->parent, "metadata.labels"),
                          POLICY_LABEL),
            name});
    if (!has_policy && beside)
        add_file(cure, EDIT_CREATE, path, policy_for(cure, name));
    else if (!has_policy)
        APPEND(arena, cure->shared, {YAML_APPEND, NULL, policy_for(cure, name)});
}
