/* Whatever may hold a credential: the command, the environment, labels and the like. */
#include "base/buffer.h"
#include "formats/compose/service.h"

#include <ctype.h>
#include <string.h>

/* Takes one word as a shell would quote it, and returns where the text goes on. */
static const char *read_word(const char *at, struct buffer *word)
{
    char quote = '\0';
    for (; *at && (quote || !isspace((unsigned char)*at)); at++) {
        if (*at == '\\' && quote != '\'' && at[1])
            buffer_append(word, ++at, 1);
        else if (*at == quote)
            quote = '\0';
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else
            buffer_append(word, at, 1);
    }
    return at;
}

static struct strings split_words(struct arena *arena, const char *text)
{
    struct strings words = {0};
    while (*(text += strspn(text, " \t\r\n\v\f"))) {
        CLEANUP(buffer_free) struct buffer word = {0};
        text = read_word(text, &word);
        APPEND(arena, words, arena_strdup(arena, buffer_text(&word)));
    }
    return words;
}

static void add_argument(struct service *service, const struct node *at, const char *word,
                         const char *written)
{
    service_add(service, at,
                (struct setting){.kind = SETTING_ARGUMENT, .value = word, .written = written});
}

static void add_command(struct service *service, const struct node *command)
{
    FOR_EACH_CHILD (word, command)
        add_argument(service, word, word->text, word->written);
    if (!command || !command->text)
        return;
    struct strings words = split_words(service->arena, command->text);
    struct strings written = split_words(service->arena, command->written);
    /* A variable may stand for any number of words; then none can be told from another. */
    for (size_t i = 0; i < words.count && !service->project->failed; i++)
        add_argument(service, command, words.items[i],
                     written.count == words.count ? written.items[i] : command->written);
}

/* A name with no value takes that of Compose's own environment. */
static void add_variable(struct service *service, const struct node *variable)
{
    const struct node *inherited =
        variable->text ? NULL : scope_find(variable->origin->scope, variable->key);
    struct setting setting = {.kind = SETTING_VARIABLE,
                              .name = variable->key,
                              .value = inherited ? inherited->text : variable->text,
                              .written = variable->written};
    if (!setting.value && !has_hole(variable->key))
        setting.doubt = arena_printf(service->arena, "The variable %s is not set", variable->key);
    service_add(service, variable, setting);
}

/* Adds the file's variables to `variables`, each in the place of the entry that names the file. */
static void read_env_file(struct service *service, const struct node *entry,
                          const struct scope *scope, struct node *variables)
{
    struct project *project = service->project;
    const struct node *path = node_at(entry, "path");
    const char *format = node_text_at(entry, "format");
    if (format && *format && !text_equal(format, "raw"))
        project_fail(project, entry, "the only 'format' of an env_file is raw");
    bool optional = text_equal(service_flag(service, node_at(entry, "required")), "false");

    const struct scope with_earlier = {.outer = scope, .variables = variables};
    struct node *own = node_new(project, entry, NODE_MAP, NULL);
    if (!compose_read_env_file(project, path, text_equal(format, "raw") ? ENV_RAW : ENV_DOTENV,
                               &with_earlier, own) &&
        (!optional || has_hole(path->text)))
        service_add(
            service, entry,
            (struct setting){.kind = SETTING_VARIABLE,
                             .doubt = arena_printf(service->arena, "The env_file %s is missing",
                                                   path->written)});
    FOR_EACH_CHILD (variable, own) {
        struct node *moved = node_piece(project, entry, variable->key, variable->text);
        moved->used = variable->used;
        node_put(project, variables, moved);
    }
}

void service_add_process(struct service *service)
{
    add_command(service, node_at(service->node, "entrypoint"));
    add_command(service, node_at(service->node, "command"));

    const struct node *environment = node_at(service->node, "environment");
    const struct scope scope = {.outer = service->node->origin->scope, .variables = environment};
    struct node *variables = node_new(service->project, service->node, NODE_MAP, NULL);
    FOR_EACH_CHILD (entry, node_at(service->node, "env_file"))
        read_env_file(service, entry, &scope, variables);
    FOR_EACH_CHILD (variable, environment)
        node_put(service->project, variables, variable);
    FOR_EACH_CHILD (variable, variables)
        add_variable(service, variable);
    service_add_substitutions(service, variables);
}

/* A list of words is one text, so that an option stays beside its value. */
static const struct node *join_words(struct service *service, const struct node *list)
{
    struct strings texts = {0};
    struct strings written = {0};
    FOR_EACH_CHILD (word, list) {
        APPEND(service->arena, texts, word->text);
        APPEND(service->arena, written, word->written);
    }
    struct node *joined =
        node_piece(service->project, list, list->key, text_join(service->arena, texts, " "));
    joined->written = text_join(service->arena, written, " ");
    return joined;
}

static void add_text(struct service *service, const struct node *node, const char *name,
                     const char *what)
{
    if (!node || service->project->failed)
        return;
    if (node->kind == NODE_LIST && node->whole)
        node = join_words(service, node);
    FOR_EACH_CHILD (child, node)
        if (!text_equal(child->key, "privileged"))
            add_text(service, child, child->key ? child->key : name, what);
    if (node->text)
        service_add(service, node,
                    (struct setting){.kind = SETTING_TEXT,
                                     .name = name,
                                     .value = node->text,
                                     .written = node->written,
                                     .options = what});
}

void service_add_texts(struct service *service)
{
    static const struct {
        const char *path, *what;
    } places[] = {
        {"labels", "label"},
        {"annotations", "annotation"},
        {"deploy.labels", "label"},
        {"build.args", "build argument"},
        {"build.labels", "label"},
        {"build.dockerfile_inline", "build"},
        {"healthcheck.test", "health check"},
        {"logging.options", "logging option"},
        {"log_opt", "logging option"},
        {"pre_start", "hook"},
        {"post_start", "hook"},
        {"pre_stop", "hook"},
    };
    FOR_EACH_IN_TABLE (place, places) {
        const struct node *node = node_at(service->node, place->path);
        add_text(service, node, node ? node->key : NULL, place->what);
    }
    const struct node *context = node_at(service->node, "build.context");
    if (context && strstr(context->text, "://"))
        add_text(service, context, context->key, "build");

    FOR_EACH_CHILD (grant, node_at(service->node, "configs")) {
        const char *name = node_text_at(grant, "source");
        add_text(service, node_at(service_resource(service, "configs", name), "content"), name,
                 "config");
    }
    FOR_EACH_CHILD (mount, node_at(service->node, "volumes")) {
        const char *name = node_text_at(mount, "source");
        if (text_equal(node_text_at(mount, "type"), "volume"))
            add_text(service, node_at(service_resource(service, "volumes", name), "driver_opts"),
                     name, "volume option");
    }
}
