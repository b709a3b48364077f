#include "formats/kubernetes/kubernetes.h"

#include "formats/jsonc.h"
#include "formats/kubernetes/container.h"
#include "formats/kubernetes/patches.h"
#include "formats/kubernetes/stores.h"
#include "formats/templates.h"

#include <string.h>

#define BUILT_IN_VERSIONS "v1 apps/* batch/* extensions/*"

/* Their objects describe pods, to check or to change them, and run none. */
#define POLICY_VERSIONS                                                                            \
    "*kyverno.io/* *.gatekeeper.sh/* kustomize.* apiextensions.k8s.io/* "                          \
    "admissionregistration.k8s.io/*"

/* Where the pod is: the object with its metadata and spec. */
static const struct workload_kind {
    const char *kinds, *path;
} workload_kinds[] = {
    {"Pod", ""},
    {"PodTemplate", "template"},
    {"Deployment ReplicaSet ReplicationController StatefulSet DaemonSet Job", "spec.template"},
    {"CronJob", "spec.jobTemplate.spec.template"},
};

struct objects {
    struct object *items;
    size_t count;
};

static struct yaml from_json(struct arena *arena, const struct jsonc *value)
{
    static const enum yaml_kind kinds[] = {
        [JSONC_NULL] = YAML_KIND_NULL,     [JSONC_BOOLEAN] = YAML_KIND_SCALAR,
        [JSONC_NUMBER] = YAML_KIND_SCALAR, [JSONC_STRING] = YAML_KIND_SCALAR,
        [JSONC_ARRAY] = YAML_KIND_LIST,    [JSONC_OBJECT] = YAML_KIND_MAP};
    struct yaml node = {.kind = kinds[value->type], .key = value->key, .line = value->line};
    node.text = node.kind == YAML_KIND_SCALAR ? value->text : NULL;
    node.plain = node.text && value->type != JSONC_STRING;
    FOR_EACH (child, value->children)
        APPEND(arena, node.children, from_json(arena, child));
    return node;
}

/* Nearly all JSON is YAML too, but libyaml refuses the escape of a character beyond U+FFFF. */
static int parse(struct reading *reading, struct yaml *documents, struct error *error)
{
    const struct yaml *parsed = yaml_parse_all(reading->arena, reading->text, error);
    struct error ignored;
    const struct jsonc *json = parsed ? NULL : jsonc_parse(reading->arena, reading->text, &ignored);
    if (!parsed && !json)
        return blame_template(reading->text, error);
    *documents = parsed ? *parsed : from_json(reading->arena, json);
    return 0;
}

/* The items of a PodList need not repeat their kind. A document that is no object has none. */
static int identify(struct arena *arena, const char *list_kind, struct object *object,
                    struct error *error)
{
    static const struct field_schema schema[] = {{.keys = "apiVersion kind", .type = FIELD_WORD},
                                                 {0}};
    if (!list_kind && object->node->kind != YAML_KIND_MAP)
        return 0;
    const struct field *type = fields_decode(arena, object->node, schema, error);
    if (!type)
        return -1;
    object->kind = field_text(type, "kind");
    object->api_version = field_text(type, "apiVersion");
    if (!object->kind && text_matches(list_kind, "?*List"))
        object->kind = arena_copy(arena, list_kind, span_of(list_kind).size - strlen("List"));
    if (!object->kind && (object->api_version || list_kind))
        return error_set(error, "line %zu: the object has no 'kind'", object->node->line);
    return 0;
}

/* To kubectl, whatever has items is a list. */
static int collect(struct arena *arena, const struct yaml *node, const char *list_kind,
                   struct objects *objects, struct error *error)
{
    if (node->kind == YAML_KIND_LIST) {
        FOR_EACH (item, node->children)
            if (collect(arena, item, list_kind, objects, error) < 0)
                return -1;
        return 0;
    }
    struct object object = {.node = node};
    if (identify(arena, list_kind, &object, error) < 0)
        return -1;
    if (!object.kind)
        return 0;
    APPEND(arena, *objects, object);
    const struct yaml *items = yaml_member(node, "items");
    if (!items || items->kind == YAML_KIND_NULL)
        return 0;
    if (items->kind != YAML_KIND_LIST || items->contested)
        return error_set(error, "line %zu: 'items' takes one list", items->line);
    return collect(arena, items, arena_printf(arena, "%.64s", object.kind), objects, error);
}

/* OpenShift fills in the images of a DeploymentConfig. */
static bool is_patch(struct manifest *manifest, const struct object *object,
                     const struct yaml *spec)
{
    if (lacks_images(spec) && !text_equal(object->kind, "DeploymentConfig"))
        return true;
    if (yaml_member(yaml_member(object->node, "spec"), "selector"))
        return false;
    if (manifest->listed_as_patch == UNKNOWN)
        manifest->listed_as_patch = known(is_listed_as_patch(manifest->reading));
    return manifest->listed_as_patch == YES;
}

static int read_pod(struct manifest *manifest, struct object *object, const struct yaml *parent,
                    const struct yaml *spec, struct error *error)
{
    if (is_patch(manifest, object, spec)) {
        manifest->reading->passed_over = arena_printf(
            manifest->arena, "line %zu: this pod is only a patch; audit what Kustomize builds",
            spec->line);
        return 0;
    }
    if (!object->metadata && object_read_metadata(manifest->arena, object, error) < 0)
        return -1;
    APPEND(manifest->arena, *manifest->sites,
           {object->node, spec, object->label, manifest->reading->workloads.count});
    return pod_read(manifest, object, yaml_member(parent, "metadata"), spec, error);
}

/* Decoding one level checks its spelling and its type. */
static int descend(struct arena *arena, const struct yaml **node, const char *key,
                   struct error *error)
{
    const struct field_schema level[] = {{.keys = key}, {0}};
    if (!fields_decode(arena, *node, level, error))
        return -1;
    *node = yaml_member(*node, key);
    return 0;
}

static int read_built_in(struct manifest *manifest, struct object *object, const char *path,
                         struct error *error)
{
    const struct yaml *pod = object->node;
    struct strings keys = text_split(manifest->arena, span_of(path), ".");
    FOR_EACH (key, keys)
        if (descend(manifest->arena, &pod, *key, error) < 0)
            return -1;
    const struct yaml *spec = pod;
    if (descend(manifest->arena, &spec, "spec", error) < 0)
        return -1;
    return spec ? read_pod(manifest, object, pod, spec, error) : 0;
}

/* In a custom kind, whatever has a list of containers is taken for a pod's spec. */
static int search_custom(struct manifest *manifest, struct object *object, const struct yaml *node,
                         struct error *error)
{
    FOR_EACH (child, node->children) {
        const struct yaml *list = yaml_member(child, "containers");
        bool is_spec = list && list->kind == YAML_KIND_LIST && list->children.count > 0 &&
                       list->children.items[0].kind == YAML_KIND_MAP;
        if (node == object->node && text_matches(child->key, "status items"))
            continue;
        if ((is_spec ? read_pod(manifest, object, node, child, error)
                     : search_custom(manifest, object, child, error)) < 0)
            return -1;
    }
    return 0;
}

static int read_pods(struct manifest *manifest, struct object *object, struct error *error)
{
    bool built_in = !object->api_version || text_matches(object->api_version, BUILT_IN_VERSIONS);
    FOR_EACH_IN_TABLE (entry, workload_kinds)
        if (built_in && text_matches(object->kind, entry->kinds))
            return read_built_in(manifest, object, entry->path, error);
    if (text_matches(object->api_version, POLICY_VERSIONS))
        return 0;
    return search_custom(manifest, object, object->node, error);
}

int kubernetes_read_documents(struct reading *reading, const struct yaml *documents,
                              struct pod_sites *sites, struct error *error)
{
    struct objects objects = {0};
    if (collect(reading->arena, documents, NULL, &objects, error) < 0)
        return -1;

    CLEANUP(detector_free) struct detector *detector = detector_new();
    json_auto_t *names = must_have(json_object());
    json_auto_t *stores = must_have(json_object());
    struct manifest manifest = {.reading = reading,
                                .arena = reading->arena,
                                .detector = detector,
                                .sites = sites,
                                .names = names,
                                .stores = stores};
    /* First, since a pod may refer to one that comes later in the file. */
    FOR_EACH (object, objects)
        if (is_store(object) && store_read(&manifest, object, error) < 0)
            return -1;
    FOR_EACH (object, objects)
        if (read_pods(&manifest, object, error) < 0)
            return -1;
    return 0;
}

int kubernetes_read(struct reading *reading, struct error *error)
{
    struct yaml documents = {0};
    struct pod_sites sites = {0};
    if (parse(reading, &documents, error) < 0)
        return -1;
    return kubernetes_read_documents(reading, &documents, &sites, error);
}
