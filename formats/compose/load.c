#include "formats/compose/load.h"

#include "formats/compose/files.h"
#include "formats/compose/merge.h"
#include "formats/compose/schema.h"
#include "formats/compose/unused.h"
#include "formats/compose/variables.h"

enum { MAX_CHAIN = 32 };

/* In the order that Compose prefers them. */
const char COMPOSE_DEFAULT_NAMES[] =
    "compose.yaml compose.yml docker-compose.yml docker-compose.yaml";

/* A file that services extend, kept since many may. */
struct library {
    const char *path;
    const struct scope *scope;
    const struct node *services;
};

/* The files or services that led here, for finding loops. */
struct chain {
    const struct chain *previous;
    const char *path, *service;
};

static bool chain_is_sound(struct project *project, const struct chain *last, const struct node *at,
                           const char *key)
{
    size_t length = 0;
    for (const struct chain *link = last->previous; link; link = link->previous, length++)
        if (text_equal(link->path, last->path) && text_equal(link->service, last->service))
            project_fail(project, at, "'%s' goes round in a loop", key);
    if (length > MAX_CHAIN)
        project_fail(project, at, "'%s' is nested deeper than the limit of %d levels", key,
                     MAX_CHAIN);
    return !project->failed;
}

bool service_is_fragment(const struct node *service)
{
    return !node_at(service, "image") && !node_at(service, "build") &&
           !node_at(service, "provider");
}

bool tree_has_fragment(const struct node *tree)
{
    FOR_EACH_CHILD (service, node_at(tree, "services"))
        if (service_is_fragment(service))
            return true;
    return false;
}

/* Version 1 has the services at the top. */
static bool is_version_1(const struct yaml *document)
{
    if (yaml_member(document, "services") || yaml_member(document, "include"))
        return false;
    FOR_EACH (member, document->children) {
        const struct yaml *image = yaml_member(member, "image");
        if (!text_starts_with(member->key, "x-") &&
            ((image && image->text) || yaml_member(member, "build")))
            return true;
    }
    return false;
}

/* A message names the file as it is written, since a variable's value may be a secret. */
static void fail_missing(struct project *project, const struct node *file)
{
    const char *cause = "it does not exist";
    if (has_hole(file->text))
        cause = "a variable in its name is not set";
    else if (text_matches(file->text, "*://* git@*"))
        cause = "remote files are not fetched";
    project_fail(project, file, "cannot read %.256s: %s",
                 text_matches(file->written, "*://* git@*") ? "the address" : file->written, cause);
}

/* One tree for each of the file's documents. */
static struct nodes read_documents(struct project *project, const struct node *file,
                                   const struct origin *origin, const struct field *root)
{
    struct nodes trees = {0};
    struct span text = {0};
    if (!compose_read_file(project, file, &text)) {
        fail_missing(project, file);
        return trees;
    }
    struct error error = {0};
    const struct yaml *documents = yaml_parse_all(project->arena, text, &error);
    if (!documents) {
        project_fail_in(project, origin, error.message);
        return trees;
    }
    FOR_EACH (document, documents->children) {
        if (root == &compose_document)
            compose_note_values(project, origin, document);
        APPEND(project->arena, trees,
               compose_convert(project, origin, is_version_1(document) ? &compose_version_1 : root,
                               document));
    }
    return trees;
}

static const struct node *load_plainly(struct project *project, const struct node *file,
                                       const struct scope *scope, const struct field *root)
{
    const struct node *tree = NULL;
    struct nodes documents =
        read_documents(project, file, compose_origin(project, file, NULL, scope), root);
    FOR_EACH (document, documents)
        tree = compose_merge(project, compose_erase(project, tree, *document), *document);
    return tree;
}

const struct node *compose_load_alone(struct project *project, const struct node *file,
                                      const struct scope *scope)
{
    return load_plainly(project, file, scope, &compose_document);
}

static const struct node *library_services(struct project *project, const struct node *file)
{
    struct library library = {.path = compose_path(project, file), .scope = file->origin->scope};
    FOR_EACH (loaded, project->libraries)
        if (loaded->scope == library.scope && text_equal(loaded->path, library.path))
            return loaded->services;
    const struct node *tree = load_plainly(project, file, library.scope, &compose_library);
    if (tree_has_fragment(tree) &&
        !text_matches(path_basename(library.path), COMPOSE_DEFAULT_NAMES))
        compose_add_part(project, file);
    library.services = node_at(tree, "services");
    APPEND(project->arena, project->libraries, library);
    return library.services;
}

/* `service` laid over what it extends. `written` is the same map of services before any include
 * was merged into it: only that has the tags. */
static const struct node *extend(struct project *project, const struct node *services,
                                 const struct node *written, const struct node *service,
                                 const struct chain *previous)
{
    const struct node *extends = node_at(service, "extends");
    if (!extends)
        return service;
    const struct chain chain = {previous, service->origin->path, service->key};
    if (!chain_is_sound(project, &chain, extends, "extends"))
        return service;

    const struct node *file = node_at(extends, "file");
    const struct node *others = file ? library_services(project, file) : services;
    const struct node *base = node_child(others, node_text_at(extends, "service"));
    if (!base) {
        project_fail(project, extends, "'extends' names no service of %s file",
                     file ? "that" : "this");
        return service;
    }
    base = extend(project, others, file ? others : written, base, &chain);
    base = compose_erase(project, base, node_child(written, service->key));

    struct node *extended = node_new(project, service, NODE_MAP, service->key);
    FOR_EACH_CHILD (member, compose_merge(project, base, service))
        if (!text_equal(member->key, "extends"))
            node_put(project, extended, member);
    return extended;
}

static const struct node *extend_all(struct project *project, const struct node *tree,
                                     const struct node *document)
{
    const struct node *services = node_at(tree, "services");
    struct node *result = node_new(project, tree, NODE_MAP, NULL);
    FOR_EACH_CHILD (member, tree)
        if (!text_equal(member->key, "include"))
            node_put(project, result, member);
    if (!services)
        return result;
    struct node *extended = node_new(project, services, NODE_MAP, services->key);
    FOR_EACH_CHILD (service, services)
        node_put(project, extended,
                 extend(project, services, node_at(document, "services"), service, NULL));
    node_put(project, result, extended);
    return result;
}

const struct scope *compose_scope(struct project *project, const struct node *directory,
                                  const struct scope *outer, struct nodes env_files)
{
    struct node *variables = node_new(project, directory, NODE_MAP, NULL);
    const char *beside = path_join(project->arena, directory->text, ".env");
    if (env_files.count == 0)
        APPEND(project->arena, env_files, node_piece(project, directory, NULL, beside));
    FOR_EACH (file, env_files)
        compose_read_env_file(project, *file, ENV_DOTENV, outer, variables);
    struct scope *scope = arena_alloc(project->arena, sizeof *scope);
    *scope = (struct scope){.outer = outer, .variables = variables};
    return scope;
}

static const struct node *load(struct project *project, const struct node *base,
                               const struct node *file, const struct origin *origin,
                               const struct chain *previous);

/* A build with no context has the directory of the project that is being finished. */
static const struct node *settle_contexts(struct project *project, const struct node *tree,
                                          const char *directory)
{
    const struct node *services = node_at(tree, "services");
    if (!services)
        return tree;
    struct node *settled = node_new(project, services, NODE_MAP, services->key);
    FOR_EACH_CHILD (service, services) {
        const struct node *build = node_at(service, "build");
        if (build && !node_at(build, "context"))
            node_put(project, settled,
                     node_holding(project, service->key,
                                  node_holding(project, build->key,
                                               node_piece(project, build, "context", directory))));
    }
    return compose_merge(project, tree, node_holding(project, NULL, settled));
}

/* What is included is a project of its own, with its own directory and variables. */
static const struct node *load_include(struct project *project, const struct node *include,
                                       const struct chain *chain)
{
    struct nodes files = node_children(node_at(include, "path"));
    const struct node *named = node_at(include, "project_directory");
    if (files.count == 0 || (named && has_hole(named->text))) {
        project_fail(project, include, "'include' has no path, or a variable in it is not set");
        return NULL;
    }
    const char *directory =
        named ? compose_path(project, named)
              : path_dirname(project->arena, compose_path(project, files.items[0]));
    const struct scope *scope =
        compose_scope(project, node_piece(project, include, NULL, directory),
                      include->origin->scope, node_children(node_at(include, "env_file")));
    const struct node *tree = NULL;
    FOR_EACH (file, files) {
        tree = load(project, tree, *file, compose_origin(project, *file, directory, scope), chain);
        compose_add_part(project, *file);
    }
    return settle_contexts(project, tree, directory);
}

static const struct node *load(struct project *project, const struct node *base,
                               const struct node *file, const struct origin *origin,
                               const struct chain *previous)
{
    const struct chain chain = {previous, origin->path, ""};
    if (!chain_is_sound(project, &chain, file, "include"))
        return base;
    struct nodes documents = read_documents(project, file, origin, &compose_document);
    FOR_EACH (document, documents) {
        const struct node *included = NULL;
        /* Of two includes that set the same thing, the first wins. */
        FOR_EACH_CHILD (include, node_at(*document, "include"))
            included = compose_merge(project, load_include(project, include, &chain), included);
        const struct node *tree =
            compose_merge(project, compose_erase(project, included, *document), *document);
        base = compose_merge(project, compose_erase(project, base, *document),
                             extend_all(project, tree, *document));
    }
    return base;
}

const struct node *compose_load(struct project *project, const struct node *base,
                                const struct node *file, const struct scope *scope)
{
    return load(project, base, file, compose_origin(project, file, project->directory, scope),
                NULL);
}
