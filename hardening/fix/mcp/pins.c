/* Gives each package that a runner would fetch afresh the version that is installed. */
#include "hardening/fix/mcp/config.h"

#include "scanner/mcp/review.h"

#include <string.h>

#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-"

static const struct ecosystem {
    const char *runners, *sign, *letters;
    const char *(*installed)(const struct config_file *file, const char *name);
} ecosystems[] = {
    {"npx bunx pnpx npm bun pnpm yarn", "@", NAME_LETTERS "/", installed_npm_version},
    {"uvx uv pipx", "==", NAME_LETTERS "[],", installed_python_version},
};

/* The one word that is the package, alone or after "--option=". */
static const struct jsonc *find_word(struct arena *arena, const struct mcp_server_entry *entry,
                                     const struct trait *trait)
{
    struct config_strings words = entry_word_strings(arena, entry);
    const char *assigned = arena_printf(arena, "=%s", trait->name);
    const struct jsonc *found = NULL;
    for (size_t i = 1; i < words.count; i++) {
        const struct jsonc *word = words.items[i];
        bool is_option = *word->text == '-' && text_ends_with(word->text, assigned);
        /* The server's name is often its package's. */
        if (!found && !text_equal(words.items[i - 1]->text, "--server") &&
            (is_option || text_equal(word->text, trait->name)))
            found = word;
    }
    return found;
}

/* Returns why it cannot be done, or NULL. */
static const char *pin(const struct config_file *file, const struct mcp_server_entry *entry,
                       const struct trait *trait, struct rewrite *rewrite)
{
    struct arena *arena = file->arena;
    const struct ecosystem *ecosystem = NULL;
    FOR_EACH_IN_TABLE (candidate, ecosystems)
        if (text_matches(trait->detail, candidate->runners))
            ecosystem = candidate;
    if (!ecosystem)
        return "only packages of npm and Python can be looked up on this machine";
    size_t size = (*trait->name == '@');
    size += strspn(trait->name + size, ecosystem->letters);
    const char *name = arena_copy(arena, trait->name, size);
    if ((trait->name[size] && !text_equal(trait->name + size, "@latest")) || strstr(name, ".."))
        return "it names a range, a tag or an address, so choose the version yourself";
    rewrite->string = find_word(arena, entry, trait);
    if (!rewrite->string || rewrite->string->shared)
        return "it is not an argument of its own";
    const char *version = ecosystem->installed(file, text_before(arena, name, "["));
    if (!version)
        return file->destiny.carrier
                   ? "neither the Dockerfile nor the project says which version the image has"
                   : "it is not installed here; start the server once, and fix again";
    const char *word = rewrite->string->text;
    rewrite->name = arena_printf(arena, "%s%s%s", name, ecosystem->sign, version);
    rewrite->text = arena_printf(arena, "%.*s%s", (int)(strlen(word) - strlen(trait->name)), word,
                                 rewrite->name);
    return NULL;
}

static bool rewrites_string(struct rewrites rewrites, const struct jsonc *string)
{
    FOR_EACH (rewrite, rewrites)
        if (rewrite->string == string)
            return true;
    return false;
}

struct rewrites pins_plan(const struct config_file *file)
{
    struct rewrites rewrites = {0};
    FOR_EACH (entry, file->config.servers) {
        struct review review = review_entry(file->arena, entry);
        FOR_EACH (trait, review.traits) {
            if (trait->kind != TRAIT_UNPINNED || trait->holds != YES)
                continue;
            struct rewrite rewrite = {.server = (size_t)(entry - file->config.servers.items)};
            const char *reason = pin(file, entry, trait, &rewrite);
            if (reason)
                APPEND(file->arena, rewrites.left,
                       arena_printf(file->arena, "line %zu: %s", trait->line, reason));
            else if (!rewrites_string(rewrites, rewrite.string))
                APPEND(file->arena, rewrites, rewrite);
        }
    }
    return rewrites;
}
