/* Finds the strings of an entry in the text. */
#include "hardening/fix/mcp/config.h"

static void add_strings(struct arena *arena, const struct jsonc *value,
                        struct config_strings *strings)
{
    if (!value)
        return;
    if (value->text)
        APPEND(arena, *strings, value);
    FOR_EACH (child, value->children)
        if (child->text)
            APPEND(arena, *strings, child);
}

struct config_strings entry_word_strings(struct arena *arena, const struct mcp_server_entry *entry)
{
    struct config_strings strings = {0};
    add_strings(arena, entry->program, &strings);
    add_strings(arena, jsonc_member(entry->holder, "args"), &strings);
    return strings;
}

static void add_maps(struct arena *arena, const struct jsonc *value, const char *patterns,
                     struct config_strings *strings)
{
    FOR_EACH (child, value->children) {
        if (child->type == JSONC_OBJECT && text_matches(child->key, patterns))
            add_strings(arena, child, strings);
        else
            add_maps(arena, child, patterns, strings);
    }
}

struct config_strings entry_map_strings(struct arena *arena, const struct mcp_server_entry *entry,
                                        const char *patterns)
{
    struct config_strings strings = {0};
    add_maps(arena, entry->node, patterns, &strings);
    return strings;
}
