#include "formats/wrapped_command.h"

#include "base/arguments.h"

#include <string.h>

static struct option_table options_of(struct arena *arena, struct wrapped_command *wrapped)
{
    const struct option_spec specs[] = {
        {"--policy", .value = &wrapped->policy},   {"--server", .value = &wrapped->server},
        {"--config", .list = &wrapped->configs},   {"--env", .list = &wrapped->variables},
        {"--backend", .value = &wrapped->backend}, {"--profile", .value = &wrapped->profile},
        {"--read", .list = &wrapped->read},        {"--write", .list = &wrapped->write},
        {"--egress", .list = &wrapped->egress},    {"--env-from", .list = &wrapped->stored},
    };
    return (struct option_table){memcpy(arena_alloc(arena, sizeof specs), specs, sizeof specs),
                                 COUNT_OF(specs)};
}

struct strings mcp_entry_words(struct arena *arena, const struct mcp_server_entry *entry)
{
    struct strings words = {0};
    FOR_EACH (word, entry->command)
        APPEND(arena, words, word->value);
    return words;
}

bool names_launcher(struct strings words)
{
    return words.count > 0 && text_equal(path_basename(words.items[0]), LAUNCHER_NAME);
}

bool mentions_sandbox(struct strings words)
{
    bool mentions = false;
    FOR_EACH (word, words) {
        if (strstr(*word, "--entrypoint"))
            return false;
        mentions |=
            text_equal(path_basename(*word), LAUNCHER_NAME) || strstr(*word, LAUNCHER_NAME " ");
    }
    return mentions;
}

int wrapped_command_read(struct arena *arena, struct strings words, struct wrapped_command *wrapped,
                         struct error *error)
{
    *wrapped = (struct wrapped_command){0};
    if (!names_launcher(words))
        return error_set(error, "its program is not " LAUNCHER_NAME);
    char **arguments = arena_alloc(arena, words.count * sizeof *arguments);
    for (size_t i = 1; i < words.count; i++)
        arguments[i - 1] = arena_strdup(arena, words.items[i]);
    char **command =
        arguments_parse_before_command(arena, options_of(arena, wrapped), arguments, error);
    if (!command)
        return error_set(error, "the options of its " LAUNCHER_NAME " are not those of a sandbox");
    if (!*command)
        return error_set(error, "its " LAUNCHER_NAME " is given no command");
    size_t first = (size_t)(command - arguments) + 1;
    wrapped->launcher = words.items[0];
    wrapped->command = (struct strings){words.items + first, words.count - first};
    return 0;
}

struct strings wrapped_command_prefix(struct arena *arena, const struct wrapped_command *wrapped)
{
    struct wrapped_command copy = *wrapped;
    struct option_table options = options_of(arena, &copy);
    struct strings words = {0};
    APPEND(arena, words, wrapped->launcher);
    FOR_EACH (option, options) {
        struct strings values =
            option->list ? *option->list : (struct strings){option->value, *option->value != NULL};
        FOR_EACH (value, values) {
            APPEND(arena, words, option->name);
            APPEND(arena, words, *value);
        }
    }
    APPEND(arena, words, "--");
    return words;
}
