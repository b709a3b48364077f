/* Moves a literal secret to a file, where there is a way for the server to get it from there with
 * no further step: the client's reference to a file, its helper for headers, or harden-run. */
#include "hardening/fix/mcp/config.h"

#include "formats/mcp_expand.h"
#include "hardening/edit/state.h"
#include "hardening/edit/user_file.h"
#include "hardening/paths.h"
#include "hardening/shell.h"
#include "hardening/wrap/entry.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

enum { MOST_TRIES = 100 };

enum place { IN_VARIABLE, IN_HEADER, IN_URL, IN_ARGUMENT };

struct literal {
    enum place place;
    const struct jsonc *string;
    const char *previous; /* argument */
};

struct planner {
    const struct config_file *file;
    struct arena *arena;
    struct detector *detector;
    const struct mcp_server_entry *entry;
    struct rewrites rewrites;
};

static struct credentials detect(const struct planner *planner, const struct literal *literal,
                                 const char *text)
{
    struct credentials found = {0};
    if (literal->place == IN_ARGUMENT)
        detect_in_argument(planner->detector, planner->arena, literal->previous, text, &found);
    else
        detect_in_variable(planner->detector, planner->arena, literal->string->key, text, &found);
    return found;
}

static bool is_free_for(const struct planner *planner, const char *path, const char *content)
{
    FOR_EACH (rewrite, planner->rewrites)
        if (text_equal(rewrite->file, path))
            return text_equal(rewrite->content, content);
    struct user_file stored;
    struct error absent;
    return user_file_read(planner->arena, path, MIB, &stored, &absent) < 0 ||
           text_equal(stored.text.data, content);
}

/* Two configs in one project may each have a server of that name, and an old value stays. */
static void choose_file(const struct planner *planner, struct rewrite *rewrite)
{
    struct arena *arena = planner->arena;
    char *name = arena_printf(arena, "%.60s.%.60s.%.6s", planner->entry->name, rewrite->name,
                              state_digest(arena, span_of(planner->file->path)));
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == name || !strchr("-.", *at)))
            *at = '_';
    const char *first = path_join(arena, planner->file->patient->options->secrets_folder, name);
    rewrite->file = first;
    for (int n = 2; n < MOST_TRIES && !is_free_for(planner, rewrite->file, rewrite->content); n++)
        rewrite->file = arena_printf(arena, "%s.%d", first, n);
}

/* Each of these three returns why it cannot be done, or NULL. */

static const char *refer_to_file(const struct planner *planner, const struct literal *literal,
                                 struct rewrite *rewrite)
{
    const char *text = literal->string->text;
    const char *value = rewrite->content = rewrite->value;
    size_t size = strlen(value);
    /* In "postgres://postgres:postgres@db" it is the third. */
    const char *password = strstr(text, arena_printf(planner->arena, ":%s@", value));
    const char *at = password ? password + 1 : strstr(text, value);
    if (!at || isspace((unsigned char)value[0]) || isspace((unsigned char)value[size - 1]))
        return "the client would not read the same value from a file";
    choose_file(planner, rewrite);
    bool dollar = planner->entry->client->references & MCP_DOLLAR_FILE;
    rewrite->text =
        arena_printf(planner->arena, "%.*s%s{file:%s}%s", (int)(at - text), text, dollar ? "$" : "",
                     path_with_tilde(planner->arena, rewrite->file), at + size);
    return detect(planner, literal, rewrite->text).count > 0
               ? "the rest of that text would still count as a credential"
               : NULL;
}

static const char *hand_to_launcher(const struct planner *planner, const struct literal *literal,
                                    struct rewrite *rewrite)
{
    /* harden-run drops one line feed at the end. */
    const char *text = literal->string->text;
    rewrite->content =
        text_ends_with(text, "\n") ? arena_printf(planner->arena, "%s\n", text) : text;
    choose_file(planner, rewrite);
    rewrite->text = "";
    rewrite->stored = arena_printf(planner->arena, "%s=%s", literal->string->key,
                                   path_with_tilde(planner->arena, rewrite->file));
    return NULL;
}

/* Claude Code runs the helper in a shell, and lets its headers win over those in the entry. */
static const char *hand_to_helper(const struct planner *planner, const struct literal *literal,
                                  struct rewrite *rewrite)
{
    struct arena *arena = planner->arena;
    bool taken = jsonc_member(planner->entry->node, "headersHelper");
    FOR_EACH (earlier, planner->rewrites)
        taken |= earlier->server == rewrite->server && earlier->member;
    if (taken)
        return "the entry has a headersHelper already; have that print this header too";
    rewrite->content = arena_printf(arena, "{%s: %s}\n", word_quoted(arena, literal->string->key),
                                    word_quoted(arena, literal->string->text));
    choose_file(planner, rewrite);
    const char *rest = path_in_home(rewrite->file);
    const char *command = arena_printf(arena, "cat %s%s", rest ? "~/" : "",
                                       shell_word(arena, rest ? rest : rewrite->file));
    rewrite->text = "";
    rewrite->member = arena_printf(arena, "\"headersHelper\": %s", word_quoted(arena, command));
    return NULL;
}

/* A "$" may be just a part of a password. */
static bool is_expanded(const struct planner *planner, const char *text)
{
    const struct mcp_client *client = planner->entry->client;
    struct mcp_client strict = *client;
    strict.unset = MCP_UNSET_FAILS;
    struct mcp_expansion expansion = {
        planner->arena, &planner->file->config, &strict, {.config_path = "/"}, "/", {0}};
    struct error missing;
    return !text_equal(mcp_expand(&expansion, client->references, text, &missing), text);
}

static const char *move(const struct planner *planner, const struct literal *literal,
                        struct rewrite *rewrite)
{
    const struct mcp_server_entry *entry = planner->entry;
    bool is_local = entry->command.count > 0;
    if (planner->file->destiny.carrier)
        return "the config goes into an image or a container, where a file of this machine cannot "
               "follow; give the container a variable, and refer to that";
    struct stat status;
    if (stat(planner->file->path, &status) == 0 && status.st_uid != geteuid())
        return "the config is another user's, whose client could not read this user's files; fix "
               "it as that user";
    if (literal->string->shared)
        return "other values may share it through a YAML anchor";
    if (literal->string == entry->program)
        return "it is in the program's name";
    if (entry->client->references & (MCP_DOLLAR_FILE | MCP_BRACE_TOKENS))
        return refer_to_file(planner, literal, rewrite);
    if (is_expanded(planner, literal->string->text))
        return "its text also has a reference, which only the client expands";
    if (literal->place == IN_VARIABLE && is_local)
        return hand_to_launcher(planner, literal, rewrite);
    if (literal->place == IN_HEADER && !is_local &&
        text_equal(entry->client->name, "claude-code") &&
        planner->file->patient->text.data[entry->node->start] == '{')
        return hand_to_helper(planner, literal, rewrite);
    return literal->place == IN_ARGUMENT
               ? "any process can read an argument; pass it in \"env\", and fix again"
               : "this client cannot take that from a file; set a variable for it, and refer to "
                 "that";
}

/* Returns how many credentials the string has. */
static size_t consider(struct planner *planner, struct literal literal)
{
    struct credentials found = detect(planner, &literal, literal.string->text);
    if (found.count == 0)
        return 0;
    /* The name of a variable or a header is the user's; any other may be a part of the value. */
    bool is_keyed = literal.place != IN_ARGUMENT;
    struct rewrite rewrite = {
        .server = (size_t)(planner->entry - planner->file->config.servers.items),
        .string = literal.string,
        .name = is_keyed ? literal.string->key : "argument",
        .value = found.items[0].value,
    };
    const char *reason = move(planner, &literal, &rewrite);
    if (reason)
        APPEND(planner->arena, planner->rewrites.left,
               arena_printf(planner->arena, "line %zu: %s", literal.string->line, reason));
    else
        APPEND(planner->arena, planner->rewrites, rewrite);
    return found.count;
}

static void consider_entry(struct planner *planner)
{
    const struct mcp_server_entry *entry = planner->entry;
    struct arena *arena = planner->arena;
    struct config_strings variables = entry_map_strings(arena, entry, "env environment envs");
    struct config_strings headers = entry_map_strings(arena, entry, "headers http_headers");
    struct config_strings words = entry_word_strings(arena, entry);
    const struct jsonc *url = entry->url.value ? jsonc_member(entry->node, entry->url.name) : NULL;
    size_t seen = 0;
    FOR_EACH (string, variables)
        seen += consider(planner, (struct literal){IN_VARIABLE, .string = *string});
    FOR_EACH (string, headers)
        seen += consider(planner, (struct literal){IN_HEADER, .string = *string});
    for (size_t i = 0; i < words.count; i++)
        seen += consider(planner, (struct literal){IN_ARGUMENT, words.items[i],
                                                   i > 0 ? words.items[i - 1]->text : NULL});
    if (url && url->text)
        seen += consider(planner, (struct literal){IN_URL, .string = url});
    struct credentials all = {0};
    mcp_entry_credentials(planner->detector, arena, entry, &all);
    if (all.count > seen)
        APPEND(arena, planner->rewrites.left,
               arena_printf(arena,
                            "line %zu: the entry has a credential in a key that cannot "
                            "refer to a file",
                            entry->line));
}

struct rewrites secrets_plan(const struct config_file *file)
{
    CLEANUP(detector_free) struct detector *detector = detector_new();
    struct planner planner = {.file = file, .arena = file->arena, .detector = detector};
    FOR_EACH (entry, file->config.servers) {
        planner.entry = entry;
        consider_entry(&planner);
    }
    return planner.rewrites;
}
