#include "hardening/wrap/wrap.h"

#include "formats/encoding.h"
#include "formats/wrapped_command.h"
#include "hardening/wrap/entry.h"
#include "hardening/wrap/variables.h"

#include <string.h>

struct pass {
    const struct wrap_request *request;
    struct editor editor;
    struct wrap_result *result;
    ARRAY_OF(struct strings) expected; /* each entry's command, once it is edited */
};

static bool same_words(struct strings a, struct strings b)
{
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        if (!text_equal(a.items[i], b.items[i]))
            return false;
    return a.count == b.count;
}

static int check_wrappable(const struct mcp_server_entry *entry, const char *program,
                           struct error *error)
{
    if (entry->ambiguous)
        return error_set(error, "line %zu: the entry has both \"command\" and \"cmd\"; keep one",
                         entry->line);
    /* Some clients split such a program into words, but none splits an argument. */
    if (program[strcspn(program, "/\\{ ")] == ' ' || strstr(program, " -"))
        return error_set(error,
                         "line %zu: the command holds its arguments too; move them to \"args\"",
                         entry->program->line);
    if (text_matches(entry->name, "*$[{A-Za-z_]* *{env:* *{file:* ~ ~/* --") || !*entry->name)
        return error_set(error, "line %zu: the server's name cannot be an argument; rename it",
                         entry->line);
    return 0;
}

static struct wrap_choice choice_for(const struct pass *pass, const struct mcp_server_entry *entry)
{
    const struct wrap_choice *choices = pass->request->choices;
    return choices ? choices[entry - pass->result->before.servers.items]
                   : (struct wrap_choice){.wraps = true};
}

/* `wrapped` is the entry as it stands. Options that were added by hand stay. */
static int make_prefix(struct pass *pass, const struct mcp_server_entry *entry,
                       struct wrapped_command wrapped, struct strings *prefix, struct error *error)
{
    const struct wrap_request *request = pass->request;
    struct arena *arena = pass->editor.arena;
    struct wrap_choice choice = choice_for(pass, entry);
    strings_add_each_once(arena, &wrapped.stored, choice.stored);
    if (request->choices && wrapped.launcher) {
        *prefix = wrapped_command_prefix(arena, &wrapped);
        return 0;
    }
    if (request->is_elsewhere && entry->environment_file)
        return error_set(
            error,
            "line %zu: its envFile cannot be read from here; run 'harden wrap' where that is",
            entry->line);
    wrapped.launcher = request->launcher;
    wrapped.server = entry->name;
    strings_add_once(arena, &wrapped.configs, request->config);
    if (!wrapped.policy || !request->keeps_policy)
        wrapped.policy = request->policy;
    pass->result->uses_policy |= text_equal(wrapped.policy, request->policy);
    if (check_wrappable(entry, wrapped.command.items[0], error) < 0 ||
        declared_variables(arena, &pass->result->before, entry, wrapped.command,
                           request->surroundings, &wrapped.variables, &pass->result->notes,
                           error) < 0)
        return -1;
    *prefix = wrapped_command_prefix(arena, &wrapped);
    return 0;
}

/* Takes the entry's words, and leaves those that it will have. */
static int edit_entry(struct pass *pass, const struct mcp_server_entry *entry,
                      struct strings *words, struct error *error)
{
    struct arena *arena = pass->editor.arena;
    struct wrapped_command wrapped;
    if (wrapped_command_read(arena, *words, &wrapped, error) < 0) {
        if (names_launcher(*words) && !strings_contain(*words, "--entrypoint"))
            return error_wrap(error, "line %zu", entry->line);
        wrapped = (struct wrapped_command){.command = *words};
    }
    struct strings old = {words->items, words->count - wrapped.command.count};
    struct strings prefix = {0};
    if (pass->request->launcher && make_prefix(pass, entry, wrapped, &prefix, error) < 0)
        return -1;
    if (!pass->request->launcher && wrapped.stored.count > 0)
        APPEND(arena, pass->result->notes,
               arena_printf(arena,
                            "line %zu: without its --env-from, this server lacks a secret's value; "
                            "put that back, or use `harden undo` instead",
                            entry->line));
    pass->result->local++;
    if (same_words(old, prefix))
        return 0;
    pass->result->changed++;
    if (entry_replace_prefix(&pass->editor, entry, old.count, prefix, error) < 0)
        return -1;
    FOR_EACH (word, wrapped.command)
        APPEND(arena, prefix, *word);
    *words = prefix;
    return 0;
}

static int refuse_form(size_t line, struct error *error)
{
    return error_set(error,
                     "line %zu: this form cannot be edited safely; write the command as one quoted "
                     "string, and its args as a list",
                     line);
}

/* The line on which the two first differ, as the old one counts, or 0. What is in the place of a
 * command is left to the comparison of words. */
static size_t find_difference(const struct jsonc *old, const struct jsonc *new)
{
    static const char edited[] = "command cmd path args";
    if (old->type != new->type || (old->text && !text_equal(old->text, new->text)))
        return old->line;
    size_t next = 0;
    FOR_EACH (child, old->children) {
        if (text_matches(child->key, edited))
            continue;
        while (next < new->children.count && text_matches(new->children.items[next].key, edited))
            next++;
        if (next == new->children.count ||
            (child->key && !text_equal(child->key, new->children.items[next].key)))
            return child->line;
        size_t line = find_difference(child, &new->children.items[next++]);
        if (line > 0)
            return line;
    }
    return 0;
}

/* Of the entries that were edited, the line of the first that breaks the file by itself. */
static size_t find_culprit(const struct pass *pass)
{
    struct splices splices = pass->editor.splices;
    size_t good = 0;
    size_t bad = splices.count;
    while (good + 1 < bad) {
        CLEANUP(arena_free) struct arena arena = {0};
        struct splices some = {splices.items, (good + bad) / 2};
        struct span text;
        struct error ignored;
        bool parses = splices_apply(&arena, pass->editor.text, some, &text, &ignored) == 0 &&
                      document_parse(&arena, pass->editor.format, text, &ignored);
        *(parses ? &good : &bad) = some.count;
    }
    return text_count_lines((struct span){pass->editor.text.data, splices.items[good].start}) + 1;
}

static int read_back(const struct pass *pass, struct error *error)
{
    struct arena *arena = pass->editor.arena;
    struct wrap_result *result = pass->result;
    if (mcp_config_read(arena, pass->request->config, result->text, &result->after, error) < 0 ||
        result->after.servers.count != pass->expected.count)
        return refuse_form(find_culprit(pass), error);
    for (size_t i = 0; i < pass->expected.count; i++)
        if (!same_words(mcp_entry_words(arena, &result->after.servers.items[i]),
                        pass->expected.items[i]))
            return refuse_form(result->before.servers.items[i].line, error);
    size_t line = find_difference(result->before.root, result->after.root);
    return line > 0 ? refuse_form(line, error) : 0;
}

static void note_hidden_runtime(struct pass *pass, size_t line, struct strings words)
{
    const char *program = words.count > 0 ? path_basename(words.items[0]) : NULL;
    bool hides_runtime = text_equal(program, "env") ||
                         (text_matches(program, "sh bash dash zsh") && words.count > 1 &&
                          text_matches(words.items[1], "-c -[a-z]c"));
    if (hides_runtime)
        APPEND(
            pass->editor.arena, pass->result->notes,
            arena_printf(pass->editor.arena,
                         "line %zu: behind `%s` the sandbox sees no runtime or package to grant; "
                         "name the server's own program, or see `harden doctor CONFIG`",
                         line, program));
}

static int edit_text(struct arena *arena, const struct wrap_request *request, struct span text,
                     struct wrap_result *result, struct error *error)
{
    struct pass pass = {
        request, {arena, document_format_of(request->config, text), text, {0}}, result, {0}};
    *result = (struct wrap_result){.text = text};
    if (mcp_config_read(arena, request->config, text, &result->before, error) < 0)
        return -1;
    result->after = result->before;
    FOR_EACH (entry, result->before.servers) {
        struct strings words = mcp_entry_words(arena, entry);
        if (request->launcher)
            note_hidden_runtime(&pass, entry->line, words);
        if (words.count > 0 && choice_for(&pass, entry).wraps &&
            edit_entry(&pass, entry, &words, error) < 0)
            return -1;
        if (words.count == 0 && !entry->url.value && request->launcher)
            APPEND(arena, result->notes,
                   arena_printf(arena,
                                "line %zu: this server has no command, so it gets no sandbox",
                                entry->line));
        APPEND(arena, pass.expected, words);
    }
    result->splices = pass.editor.splices;
    if (result->splices.count == 0)
        return 0;
    if (splices_apply(arena, text, result->splices, &result->text, error) < 0)
        return -1;
    return read_back(&pass, error);
}

static int check_way_back(struct arena *arena, const char *config, struct span before,
                          struct span after, struct error *error)
{
    const struct wrap_request unwrap = {.config = config};
    struct wrap_result old;
    struct wrap_result new;
    if (edit_text(arena, &unwrap, before, &old, error) < 0 ||
        edit_text(arena, &unwrap, after, &new, error) < 0)
        return -1;
    size_t same = 0;
    while (same < old.text.size &&
           same < new.text.size &&old.text.data[same] == new.text.data[same])
        same++;
    if (same == old.text.size && same == new.text.size)
        return 0;
    return refuse_form(text_count_lines((struct span){old.text.data, same}) + 1, error);
}

int wrap_text(struct arena *arena, const struct wrap_request *request, struct span text,
              struct wrap_result *result, struct error *error)
{
    if (encoding_to_utf8(arena, text).data != text.data + encoding_mark_size(text))
        return error_set(error, "line 1: the file is UTF-16; save it as UTF-8");
    if (edit_text(arena, request, text, result, error) < 0)
        return -1;
    if (!request->launcher || result->changed == 0)
        return 0;
    return check_way_back(arena, request->config, text, result->text, error);
}
