#include "formats/compose/compose.h"

#include "formats/compose/files.h"
#include "formats/compose/load.h"
#include "formats/compose/service.h"
#include "formats/compose/unused.h"
#include "formats/compose/variables.h"

/* In the order that Compose prefers them, whatever the name of the file beneath. */
static const char OVERRIDE_NAMES[] = "compose.override.yml compose.override.yaml "
                                     "docker-compose.override.yml docker-compose.override.yaml";

static const struct node *sibling(struct project *project, const struct node *file,
                                  const char *name)
{
    struct node *path = node_piece(project, file, NULL, name);
    path->written = name;
    return path;
}

static const struct node *first_sibling(struct project *project, const struct node *file,
                                        const char *names)
{
    struct strings candidates = text_split(project->arena, span_of(names), " ");
    struct span text = {0};
    FOR_EACH (name, candidates)
        if (compose_read_file(project, sibling(project, file, *name), &text))
            return sibling(project, file, *name);
    return NULL;
}

/* The files of COMPOSE_FILE, if the audited one is among them. */
static struct nodes listed_files(struct project *project, const struct scope *scope)
{
    const struct node *list = scope_find(scope, "COMPOSE_FILE");
    const struct node *separator = scope_find(scope, "COMPOSE_PATH_SEPARATOR");
    struct strings names = text_split(project->arena, span_of(list ? list->text : ""),
                                      separator && *separator->text ? separator->text : ":");
    struct nodes files = {0};
    bool listed = false;
    FOR_EACH (name, names) {
        struct node *path = node_piece(project, list, NULL, *name);
        path->written = "a file of COMPOSE_FILE";
        listed |= compose_is_audited_file(project, path);
        APPEND(project->arena, files, path);
    }
    return listed ? files : (struct nodes){0};
}

/* The files that `docker compose up` would take if it took the audited one, in order. */
static struct nodes choose_files(struct project *project, const struct node *file,
                                 const struct scope *scope)
{
    struct nodes files = listed_files(project, scope);
    if (files.count > 0)
        return files;
    const char *name = path_basename(project->reading->path);
    bool is_override = text_matches(name, OVERRIDE_NAMES);
    const struct node *base = is_override || text_matches(name, COMPOSE_DEFAULT_NAMES)
                                  ? first_sibling(project, file, COMPOSE_DEFAULT_NAMES)
                                  : NULL;
    if (base && is_override)
        APPEND(project->arena, files, base);
    APPEND(project->arena, files, file);
    const struct node *override = base && compose_is_audited_file(project, base)
                                      ? first_sibling(project, file, OVERRIDE_NAMES)
                                      : NULL;
    if (override)
        APPEND(project->arena, files, override);
    return files;
}

/* An overlay that changes a network or a volume changes services that it does not name. */
static bool declares_resources(const struct node *tree)
{
    FOR_EACH_CHILD (member, tree)
        if (!text_equal(member->key, "services") && member->children.count > 0)
            return true;
    return false;
}

/* For an overlay, only the services that it touches, each in its place there: the file beneath
 * has an audit of its own. */
static void add_workloads(struct project *project, const struct node *tree,
                          const struct node *overlay)
{
    bool all = !overlay || declares_resources(overlay);
    FOR_EACH_CHILD (service, node_at(tree, "services")) {
        const struct node *place = node_child(node_at(overlay, "services"), service->key);
        if ((!all && !place) || node_at(service, "provider") || project->failed)
            continue;
        compose_add_workload(project, tree, service, place ? place : service);
        struct reading *reading = project->reading;
        if (!overlay && !text_equal(service->origin->path, reading->path))
            APPEND(project->arena, reading->workloads.items[reading->workloads.count - 1].settings,
                   {SETTING_FIELD, COMPOSE_AUDITED_FILE, .path = reading->path});
    }
}

static bool is_overlay(const struct project *project, const struct node *tree)
{
    const char *name = path_basename(project->reading->path);
    return tree_has_fragment(tree) && !text_equal(name, "-") &&
           !text_matches(name, COMPOSE_DEFAULT_NAMES);
}

static void read_project(struct project *project, const struct node *file,
                         const struct scope *scope, struct composition *composition)
{
    struct nodes files = choose_files(project, file, scope);
    bool is_first = compose_is_audited_file(project, files.items[0]);
    project->directory = path_dirname(project->arena, compose_path(project, files.items[0]));
    const struct node *tree = NULL;
    FOR_EACH (each, files) {
        tree = compose_load(project, tree, *each, scope);
        if (is_first)
            compose_add_part(project, *each);
    }

    const struct node *base = files.count == 1 && is_overlay(project, tree)
                                  ? first_sibling(project, file, COMPOSE_DEFAULT_NAMES)
                                  : NULL;
    if (base) {
        /* What the file beneath includes is no part of this one. */
        struct strings parts = project->reading->parts;
        tree = compose_load(project, compose_load(project, NULL, base, scope), file, scope);
        project->reading->parts = parts;
        APPEND(project->arena, composition->files, compose_path(project, base));
    }
    FOR_EACH (each, files)
        APPEND(project->arena, composition->files, compose_path(project, *each));
    composition->tree = tree;
    composition->directory = project->directory;
    bool overlay = base || !is_first;
    if (overlay)
        project->noted.count = 0; /* the file beneath has an audit of its own */
    add_workloads(project, tree, overlay ? compose_load_alone(project, file, scope) : NULL);
    compose_add_unused_values(project);
}

static bool finds_override(struct project *project, const struct node *file,
                           const struct scope *scope)
{
    if (!text_matches(path_basename(project->reading->path), COMPOSE_DEFAULT_NAMES) ||
        listed_files(project, scope).count > 0)
        return false;
    const struct node *base = first_sibling(project, file, COMPOSE_DEFAULT_NAMES);
    return base && compose_is_audited_file(project, base);
}

/* With the env files that COMPOSE_ENV_FILES lists, or else the .env beside the audited file. Only
 * the environment can say so. */
static const struct scope *outermost_scope(struct project *project, const struct node *top)
{
    const struct scope *environment = scope_of_environment(project, top);
    const struct node *list = scope_find(environment, "COMPOSE_ENV_FILES");
    const struct node *disabled = scope_find(environment, "COMPOSE_DISABLE_ENV_FILE");
    struct strings names = text_split(project->arena, span_of(list ? list->text : NULL), ",");
    if (names.count == 0 && disabled && text_matches(disabled->text, "[1tT] [tT]rue TRUE"))
        return environment;
    struct nodes files = {0};
    FOR_EACH (name, names) {
        const struct node *file = sibling(project, top, *name);
        struct span text;
        if (!compose_read_file(project, file, &text))
            project_fail(
                project, top,
                "a file of COMPOSE_ENV_FILES is not in this file's folder; give its absolute path");
        APPEND(project->arena, files, file);
    }
    return compose_scope(project, top, environment, files);
}

int compose_resolve(struct reading *reading, struct composition *composition, struct error *error)
{
    *composition = (struct composition){0};
    json_auto_t *indexes = must_have(json_array());
    struct project project = {.reading = reading,
                              .arena = reading->arena,
                              .directory = reading->directory,
                              .indexes = indexes,
                              .error = error};
    struct origin origin = {.path = reading->path, .directory = reading->directory};
    const struct node top = {.text = reading->directory, .origin = &origin, .line = 1};
    origin.scope = outermost_scope(&project, &top);
    const char *name = path_join(reading->arena, ".", path_basename(reading->path));
    if (!project.failed)
        read_project(&project, sibling(&project, &top, name), origin.scope, composition);
    if (project.failed)
        return -1;
    composition->finds_override = finds_override(&project, &top, origin.scope);
    node_forget_indexes(composition->tree);
    return 0;
}

int compose_read(struct reading *reading, struct error *error)
{
    struct composition composition;
    return compose_resolve(reading, &composition, error);
}
