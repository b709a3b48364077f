/* Finds each audited container in its manifest, and gathers the changes of the chosen repairs. */
#include "formats/encoding.h"
#include "formats/kubernetes/schema.h"
#include "hardening/edit/user_file.h"
#include "hardening/fix/kubernetes/remedies.h"
#include "hardening/fix/patients.h"
#include "hardening/paths.h"

#include <string.h>

static const struct {
    const char *name;
    remedy *examine;
} remedies[] = {
    {"capabilities", drop_capabilities},
    {"no-new-privileges", forbid_new_privileges},
    {"non-root-user", run_as_non_root},
    {"seccomp", filter_calls},
    {"restricted", restrict_the_rest},
    {"read-only-root", make_root_read_only},
    {"limits", set_limits},
    {"service-account", unmount_token},
    {"runtime", set_runtime},
    {"secrets", move_secrets},
    {"close-egress", close_egress},
};

struct way {
    struct yaml_path *items;
    size_t count;
};

/* A patient's `detail`. */
struct chart {
    const struct yaml_file *file;
    struct strings hidden;
};

struct survey {
    struct reading reading;
    struct yaml_file *file;
    json_t *names; /* a workload's name -> its index in `containers` */
    ARRAY_OF(struct container_place *) containers;
};

/* For a kustomization, which says whether the file is a patch. */
static int read_neighbour(struct reading *reading, const char *path, struct span *text,
                          struct error *error)
{
    struct user_file file;
    if (user_file_read(reading->arena, path, MIB, &file, error) < 0)
        return -1;
    *text = encoding_to_utf8(reading->arena, file.text);
    return 0;
}

/* Returns the parent of `wanted`, and adds the steps from `node` to `way`, the last one first. An
 * object is looked for only where objects are. */
static const struct yaml *find_way(struct arena *arena, const struct yaml *node,
                                   const struct yaml *wanted, bool is_object, struct way *way)
{
    FOR_EACH (child, node->children) {
        if (is_object && child->key && !text_equal(child->key, "items"))
            continue;
        const struct yaml *parent =
            child == wanted ? node : find_way(arena, child, wanted, is_object, way);
        if (parent) {
            APPEND(arena, *way, {NULL, child->key, (size_t)(child - node->children.items)});
            return parent;
        }
    }
    return NULL;
}

static int survey_pod(struct arena *arena, struct survey *survey, struct pod_site site,
                      struct error *error)
{
    struct pod_place *pod = arena_alloc(arena, sizeof *pod);
    pod->site = site;
    struct way way = {0};
    pod->parent = find_way(arena, site.object, site.spec, false, &way);
    find_way(arena, survey->file->documents, site.object, true, &way);
    for (size_t i = 1; i < way.count; i++)
        way.items[i - 1].parent = &way.items[i];
    pod->path = way.items;
    pod->spec = fields_decode(arena, site.spec, pod_spec_schema, error);
    if (!pod->spec)
        return -1;
    size_t count = 0;
    struct strings lists = text_split(arena, span_of(CONTAINER_LISTS), " ");
    FOR_EACH (list, lists) {
        struct fields containers = field_children(pod->spec, *list);
        for (size_t i = 0; i < containers.count; i++) {
            const char *name = survey->reading.workloads.items[site.first_workload + count].name;
            struct container_place *place = arena_alloc(arena, sizeof *place);
            *place = (struct container_place){
                pod, &yaml_member(site.spec, *list)->children.items[i], &containers.items[i],
                yaml_path_item(arena, yaml_path_key(arena, pod->path, *list), i), ++count};
            json_object_set_new_nocheck(survey->names, text_escape(arena, span_of(name)),
                                        json_integer((json_int_t)survey->containers.count));
            APPEND(arena, survey->containers, place);
        }
    }
    return 0;
}

/* One that happens to be valid YAML, with each {{ }} in quotes. */
static bool is_helm_template(struct span text)
{
    static const char *const signs[] = {" .Values.", " .Release.", " .Chart.", "{{.Values.",
                                        "{{ include "};
    FOR_EACH_IN_TABLE (sign, signs)
        if (strstr(text.data, "{{") && strstr(text.data, *sign))
            return true;
    return false;
}

static int survey_file(struct arena *arena, const struct patient *patient, struct survey *survey,
                       struct error *error)
{
    struct pod_sites sites = {0};
    if (is_helm_template(patient->text))
        return error_set(error, "it is a Helm template; fix what 'helm template' makes of it, and "
                                "carry that over to the chart");
    survey->reading =
        (struct reading){.arena = arena,
                         .path = patient->path,
                         .directory = path_dirname(arena, path_resolved(arena, patient->path)),
                         .read_file = read_neighbour};
    if (yaml_file_parse(arena, patient->text, survey->file, error) < 0 ||
        kubernetes_read_documents(&survey->reading, survey->file->documents, &sites, error) < 0)
        return -1;
    FOR_EACH (site, sites)
        if (survey_pod(arena, survey, *site, error) < 0)
            return -1;
    return 0;
}

/* A target's name is the file's, a colon, and the workload's. */
static const struct container_place *container_of(const struct survey *survey, const char *target)
{
    for (const char *name = target; name; name = strchr(name, ':') ? strchr(name, ':') + 1 : NULL) {
        const json_t *index = json_object_get(survey->names, name);
        if (index && survey->containers.items)
            return survey->containers.items[json_integer_value(index)];
    }
    return NULL;
}

static void examine_repair(struct pod_cure *cure)
{
    struct repair *repair = cure->repair;
    FOR_EACH_IN_TABLE (entry, remedies)
        if (text_equal(entry->name, repair->remedy))
            entry->examine(cure);
    if (cure->shared.count > 0 && cure->changes.count == 0 && !repair->obstacle &&
        is_waived(cure, repair->remedy, true))
        repair->obstacle = "it is the whole pod's, and is waived for one of its containers";
}

static int examine(struct arena *arena, struct patient *patient, struct error *error)
{
    CLEANUP(detector_free) struct detector *detector = detector_new();
    json_auto_t *names = must_have(json_object());
    struct survey survey = {.file = arena_alloc(arena, sizeof *survey.file), .names = names};
    if (survey_file(arena, patient, &survey, error) < 0)
        return -1;
    struct secret_search search = {arena, detector, patient->text, {0}};
    find_values_to_hide(&search, survey.file->documents);
    struct chart *chart = patient->detail = arena_alloc(arena, sizeof *chart);
    *chart = (struct chart){survey.file, search.hidden};
    FOR_EACH (repair, patient->repairs) {
        const struct container_place *container = container_of(&survey, repair->target);
        if (!container) {
            if (repair->failing)
                repair->obstacle = "only you can move this object out of the repository; rotate "
                                   "its credentials too";
            continue;
        }
        struct pod_cure *cure = arena_alloc(arena, sizeof *cure);
        *cure =
            (struct pod_cure){arena, patient, survey.file, detector, container, .repair = repair};
        repair->detail = cure;
        APPEND(arena, container->pod->cures, cure);
    }
    FOR_EACH (repair, patient->repairs)
        if (repair->detail)
            examine_repair(repair->detail);
    return 0;
}

/* What a pod's containers share is changed with the first of them. A repair that has changes of
 * its own takes it along only if the others are chosen too; one that has none is nothing else. */
static bool takes_shared(const struct pod_cure *cure)
{
    bool is_earlier = true;
    FOR_EACH (each, cure->container->pod->cures) {
        const struct pod_cure *other = *each;
        is_earlier &= other != cure;
        if (other == cure || !text_equal(other->repair->remedy, cure->repair->remedy))
            continue;
        if (other->repair->chosen ? is_earlier && other->shared.count > 0
                                  : other->changes.count > 0)
            return false;
    }
    return true;
}

static void append_changes(struct arena *arena, struct yaml_changes *all, struct yaml_changes more)
{
    FOR_EACH (change, more)
        APPEND(arena, *all, *change);
}

static struct yaml_changes chosen_changes(struct arena *arena, const struct patient *patient,
                                          struct edits *files)
{
    struct yaml_changes changes = {0};
    struct yaml_changes capabilities = {0};
    FOR_EACH (repair, patient->repairs) {
        const struct pod_cure *cure = repair->detail;
        if (!repair->chosen || !cure)
            continue;
        append_changes(arena, &changes, cure->changes);
        /* A trial finds out only now which are needed. */
        if (text_equal(repair->remedy, "capabilities"))
            change_capabilities(cure, repair->needed, &capabilities);
        if (cure->shared.count > 0 && !takes_shared(cure))
            continue;
        append_changes(arena, &changes, cure->shared);
        FOR_EACH (file, cure->files)
            APPEND(arena, *files, *file);
    }
    append_changes(arena, &changes, capabilities);
    return changes;
}

static int edit(struct arena *arena, const struct patient *patient, struct edits *edits,
                struct error *error)
{
    const struct chart *chart = patient->detail;
    struct edit change = {EDIT_CHANGE, patient->path, patient->text, .hidden = chart->hidden};
    struct yaml_changes changes = chosen_changes(arena, patient, edits);
    if (yaml_edit(arena, chart->file, changes, &change.splices, error) < 0)
        return -1;
    if (change.splices.count > 0)
        APPEND(arena, *edits, change);
    return 0;
}

static int check(struct arena *arena, const struct patient *patient, struct edits edits,
                 struct error *error)
{
    const struct chart *chart = patient->detail;
    struct edits files = {0};
    struct span result = patient->text;
    FOR_EACH (each, edits)
        if (each->kind == EDIT_CHANGE &&
            splices_apply(arena, patient->text, each->splices, &result, error) < 0)
            return -1;
    return yaml_edit_check(arena, chart->file, chosen_changes(arena, patient, &files), result,
                           error);
}

const struct fixer kubernetes_fixer = {"kubernetes data", examine, edit, check};
