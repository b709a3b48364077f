#include "hardening/learn/lines.h"

#include "base/buffer.h"

#include <string.h>

static unsigned take_character(const char **text)
{
    unsigned first = (unsigned char)*(*text)++;
    unsigned more = first >= 0xf0 ? 3 : first >= 0xe0 ? 2 : first >= 0xc0;
    unsigned character = more > 0 ? first & (0x3fU >> more) : first;
    for (; more > 0 && (**text & 0xc0) == 0x80; more--)
        character = character << 6 | (*(*text)++ & 0x3f);
    return character;
}

/* YAML takes U+0085, U+2028 and U+2029 for line breaks, and forbids the last two of a plane. */
static bool can_stand_as_it_is(struct arena *arena, const char *text, unsigned character)
{
    return character >= ' ' && character != 0x85 && character != 0x2028 && character != 0x2029 &&
           (character & 0xfffe) != 0xfffe && text_equal(text_escape(arena, span_of(text)), text);
}

const char *policy_quote(struct arena *arena, const char *text)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./~";
    if (!text[strspn(text, plain)] && text_matches(text, "[A-Za-z/]* ~/*") &&
        !text_matches(text_lower(arena, text), "null true false yes no on off y n"))
        return text;
    CLEANUP(buffer_free) struct buffer quoted = {0};
    while (*text) {
        const char *start = text;
        unsigned character = take_character(&text);
        const char *bytes = arena_copy(arena, start, (size_t)(text - start));
        if (character == '"' || character == '\\')
            buffer_printf(&quoted, "\\%s", bytes);
        else if (can_stand_as_it_is(arena, bytes, character))
            buffer_append_text(&quoted, bytes);
        else
            buffer_printf(&quoted, character > UINT16_MAX ? "\\U%08x" : "\\u%04x", character);
    }
    return arena_printf(arena, "\"%s\"", buffer_text(&quoted));
}

static const char *format_line(struct arena *arena, const struct learn_subject *subject,
                               const struct yaml *entry, const char *key, struct strings added)
{
    struct strings items = {0};
    struct error ignored;
    if (yaml_get_list(arena, entry, key, &items, &ignored) < 0)
        items = (struct strings){0};
    FOR_EACH (item, added)
        strings_add_once(arena, &items, subject_spell(arena, subject, *item));
    FOR_EACH (item, items)
        *item = policy_quote(arena, *item);
    return arena_printf(arena, "%s: [%s]", key, text_join(arena, items, ", "));
}

struct policy_lines policy_lines_of(struct arena *arena, const struct lesson *lesson)
{
    const struct learn_subject *subject = &lesson->subject;
    const char *name =
        subject->wrapped.server ? subject->wrapped.server : subject->server->launch->name;
    struct policy policy = {0};
    struct error ignored;
    struct policy_lines lines = {
        .server = policy_quote(arena, name),
        .has_file = subject->policy_path &&
                    policy_read(arena, subject->policy_path, &policy, &ignored) == 0,
    };
    const struct policy_server *server = policy_server(&policy, name);
    const struct yaml *entry = server ? server->node : NULL;
    lines.server_line = server ? server->line : 0;

    const struct {
        const char *key;
        struct strings added;
        enum line_kind kind;
    } keys[] = {
        {"read", lesson->needs.read, LINE_GRANT},     {"write", lesson->needs.write, LINE_GRANT},
        {"egress", lesson->needs.egress, LINE_GRANT}, {"env", lesson->variables, LINE_VARIABLE},
        {"calls", lesson->calls, LINE_WEAKENS},       {"accept", lesson->accepted, LINE_WEAKENS},
    };
    FOR_EACH_IN_TABLE (key, keys) {
        const struct yaml *old = yaml_member(entry, key->key);
        if (key->added.count > 0)
            APPEND(arena, lines,
                   {format_line(arena, subject, entry, key->key, key->added), old ? old->line : 0,
                    key->kind});
    }
    return lines;
}
