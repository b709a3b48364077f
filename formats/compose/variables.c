#include "formats/compose/variables.h"

#include "base/buffer.h"
#include "formats/compose/files.h"
#include "formats/shell_words.h"

#include <string.h>

/* A hole is the variable's name between two bytes that UTF-8 never has. */
#define HOLE_START "\xff"
#define HOLE_END "\xfe"

enum { MAX_NESTING = 32 };

bool has_hole(const char *text)
{
    return text && strstr(text, HOLE_START);
}

const char *hole_doubt(struct arena *arena, const char *text)
{
    const char *hole = text ? strstr(text, HOLE_START) : NULL;
    if (!hole)
        return NULL;
    return arena_printf(arena, "The variable %.*s is not set", (int)strcspn(hole + 1, HOLE_END),
                        hole + 1);
}

const struct node *scope_find(const struct scope *scope, const char *name)
{
    if (!scope)
        return NULL;
    const struct node *variable = scope_find(scope->outer, name);
    if (!variable)
        variable = node_child(scope->variables, name);
    return variable && variable->text ? variable : NULL;
}

const struct scope *scope_of_environment(struct project *project, const struct node *at)
{
    struct node *variables = node_new(project, at, NODE_MAP, NULL);
    node_put(project, variables, node_piece(project, at, "HOME", "~"));
    FOR_EACH (entry, project->reading->environment) {
        size_t size = strcspn(*entry, "=");
        if ((*entry)[size])
            node_put(project, variables,
                     node_piece(project, at, arena_copy(project->arena, *entry, size),
                                *entry + size + 1));
    }
    node_put(project, variables, node_piece(project, at, "PWD", project->directory));
    struct scope *scope = arena_alloc(project->arena, sizeof *scope);
    scope->variables = variables;
    return scope;
}

struct expansion {
    struct project *project;
    const struct scope *scope;
    struct node *result;
    struct buffer text;
};

static void expansion_close(struct expansion *expansion)
{
    buffer_free(&expansion->text);
}

static void put_variable(struct expansion *expansion, const char *name, const struct node *variable)
{
    if (!project_spend(expansion->project, expansion->result,
                       variable ? strlen(variable->text) : 0))
        return;
    if (!variable) {
        buffer_printf(&expansion->text, HOLE_START "%s" HOLE_END, name);
        return;
    }
    buffer_append_text(&expansion->text, variable->text);
    APPEND(expansion->project->arena, expansion->result->used, variable);
}

/* The brace that closes the one at `open`, or NULL. */
static const char *closing_brace(const char *open, const char *end)
{
    size_t depth = 0;
    for (const char *at = open; at < end; at++) {
        depth += *at == '{';
        if (*at == '}' && --depth == 0)
            return at;
    }
    return memrchr(open, '}', (size_t)(end - open));
}

static void expand(struct expansion *expansion, const char *at, const char *end, size_t depth);

/* Expands what stands between the braces of ${...}. False if Compose would refuse it. */
static bool expand_braces(struct expansion *expansion, const char *at, const char *end,
                          size_t depth)
{
    const char *name = arena_copy(expansion->project->arena, at, shell_name_size(at));
    const struct node *variable = scope_find(expansion->scope, name);
    at += strlen(name);
    if (*at == ':' && variable && !*variable->text)
        variable = NULL;
    const char *sign = at + (*at == ':');
    if (!*name || (at != end && !strchr("-+?", *sign)))
        return false;
    /* Compose always sets this one, to a name that its command line may choose. */
    bool is_set = variable || text_equal(name, "COMPOSE_PROJECT_NAME");
    if (*sign == (is_set ? '+' : '-'))
        expand(expansion, sign + 1, end, depth + 1);
    else if (*sign != '+')
        put_variable(expansion, name, variable);
    return true;
}

/* Takes what follows a dollar sign, and returns where the text goes on. */
static const char *expand_reference(struct expansion *expansion, const char *at, const char *end,
                                    size_t depth)
{
    if (*at == '{') {
        const char *close = closing_brace(at, end);
        if (close && expand_braces(expansion, at + 1, close, depth))
            return close + 1;
        project_fail(expansion->project, expansion->result,
                     "a ${...} is malformed; write $$ for a dollar sign");
        return end;
    }
    size_t size = shell_name_size(at);
    if (size == 0) {
        buffer_append_text(&expansion->text, "$");
        return at + (*at == '$');
    }
    const char *name = arena_copy(expansion->project->arena, at, size);
    put_variable(expansion, name, scope_find(expansion->scope, name));
    return at + size;
}

static void expand(struct expansion *expansion, const char *at, const char *end, size_t depth)
{
    if (depth > MAX_NESTING)
        project_fail(expansion->project, expansion->result,
                     "variables are nested deeper than the limit of %d levels", MAX_NESTING);
    while (at < end && project_spend(expansion->project, expansion->result, 0)) {
        const char *dollar = memchr(at, '$', (size_t)(end - at));
        buffer_append(&expansion->text, at, (size_t)((dollar ? dollar : end) - at));
        at = dollar ? expand_reference(expansion, dollar + 1, end, depth) : end;
    }
}

struct node *compose_interpolate(struct project *project, const struct node *at,
                                 const struct scope *scope, const char *template)
{
    struct node *result = node_new(project, at, NODE_SCALAR, at->key);
    result->written = template;
    result->text = template;
    if (!strchr(template, '$'))
        return result;
    CLEANUP(expansion_close)
    struct expansion expansion = {.project = project, .scope = scope, .result = result};
    expand(&expansion, template, template + strlen(template), 0);
    result->text = arena_strdup(project->arena, buffer_text(&expansion.text));
    return result;
}

bool compose_read_env_file(struct project *project, const struct node *file, enum env_syntax syntax,
                           const struct scope *outer, struct node *variables)
{
    struct span text = {0};
    if (!compose_read_file(project, file, &text))
        return false;
    const struct origin *origin = compose_origin(project, file, NULL, outer);
    struct env_entries entries = {0};
    struct error error = {0};
    if (env_file_parse(project->arena, text, syntax, &entries, &error) < 0)
        project_fail_in(project, origin, error.message);

    const struct scope scope = {.outer = outer, .variables = variables};
    FOR_EACH (entry, entries) {
        struct node at = {.key = entry->name, .origin = origin, .line = entry->line};
        const struct node *inherited = scope_find(outer, entry->name);
        if (entry->template)
            node_put(project, variables,
                     compose_interpolate(project, &at, &scope, entry->template));
        else if (inherited)
            node_put(project, variables, inherited);
    }
    return true;
}
