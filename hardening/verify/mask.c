#include "hardening/verify/mask.h"

#include "base/buffer.h"

#include <jansson.h>
#include <string.h>

enum {
    SHORTEST_SECRET = 4,
    SHORTEST_PART = 12,
    SHORTEST_HEAD = 16,
    LINES_SHOWN = 12,
    LINE_WIDTH = 240
};
#define TAIL_SIZE (32 * KIB)

void mask_learn(struct mask *mask, const char *value)
{
    struct arena *arena = mask->arena;
    struct strings *secrets = &mask->secrets;
    if (strlen(value) < SHORTEST_SECRET)
        return;
    strings_add_once(arena, secrets, arena_strdup(arena, value));

    struct strings lines = text_split(arena, span_of(value), "\r\n");
    FOR_EACH (line, lines)
        if (strlen(*line) >= SHORTEST_PART)
            strings_add_once(arena, secrets, *line);

    json_auto_t *string = json_string(value);
    AUTO_FREE char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    if (quoted)
        strings_add_once(arena, secrets, arena_copy(arena, quoted + 1, strlen(quoted) - 2));
}

void mask_learn_all(struct mask *mask, struct credentials credentials)
{
    FOR_EACH (credential, credentials)
        mask_learn(mask, credential->value);
}

/* All are marked before any is replaced, because two secrets may overlap. */
static void mark_secrets(struct strings secrets, struct span text, bool *hidden)
{
    const char *end = text.data + text.size;
    FOR_EACH (secret, secrets) {
        size_t size = strlen(*secret);
        /* Programs often print a token cut short. */
        size_t head = size < SHORTEST_HEAD ? size : SHORTEST_HEAD;
        for (const char *at = text.data; (at = memmem(at, (size_t)(end - at), *secret, head)); at++)
            for (size_t i = 0; i < size && at + i < end && at[i] == (*secret)[i]; i++)
                hidden[at + i - text.data] = true;
    }
}

const char *mask_text(const struct mask *mask, struct span text)
{
    AUTO_FREE bool *hidden = must_have(calloc(text.size + 1, sizeof *hidden));
    mark_secrets(mask->secrets, text, hidden);

    CLEANUP(buffer_free) struct buffer masked = {0};
    for (size_t i = 0; i < text.size; i++) {
        if (!hidden[i])
            buffer_append(&masked, text.data[i] ? &text.data[i] : " ", 1);
        else if (!hidden[i + 1])
            buffer_append_text(&masked, "[hidden]");
    }
    return detector_mask(mask->detector, mask->arena,
                         arena_strdup(mask->arena, buffer_text(&masked)));
}

static const char *cut_and_escape(struct arena *arena, const char *text, size_t limit)
{
    size_t size = strnlen(text, limit);
    while (size > 0 && (text[size] & 0xc0) == 0x80) /* inside a UTF-8 sequence */
        size--;
    return arena_printf(arena, "%s%s", text_escape(arena, (struct span){text, size}),
                        text[size] ? "..." : "");
}

const char *mask_quote(const struct mask *mask, struct span text, size_t limit)
{
    struct strings lines = text_split(mask->arena, span_of(mask_text(mask, text)), "\r\n\t");
    return cut_and_escape(mask->arena, text_join(mask->arena, lines, " "), limit);
}

/* A log line such as "password=..." gives away a secret that no config or variable told us of. */
static struct mask with_secrets_of(const struct mask *mask, struct span text)
{
    struct mask wider = {mask->arena, mask->detector, {0}};
    struct credentials found = {0};
    FOR_EACH (secret, mask->secrets)
        APPEND(mask->arena, wider.secrets, *secret);
    detect_in_file(mask->detector, mask->arena, text, &found);
    mask_learn_all(&wider, found);
    return wider;
}

/* Only the sequences that set a colour. Any other is left, to be shown escaped. */
static struct span without_colours(struct arena *arena, struct span text)
{
    char *plain = arena_copy(arena, text.data, text.size);
    size_t size = 0;
    for (size_t at = 0; at < text.size;) {
        size_t end = plain[at] == '\033' && plain[at + 1] == '['
                         ? at + 2 + strspn(plain + at + 2, "0123456789;")
                         : 0;
        if (end > 0 && plain[end] == 'm')
            at = end + 1;
        else
            plain[size++] = plain[at++];
    }
    plain[size] = '\0';
    return (struct span){plain, size};
}

struct strings mask_last_lines(const struct mask *mask, struct span output)
{
    if (output.size == 0)
        return (struct strings){0};
    bool is_cut = output.size > TAIL_SIZE;
    if (is_cut)
        output = (struct span){output.data + output.size - TAIL_SIZE, TAIL_SIZE};
    output = without_colours(mask->arena, output);
    struct mask wider = with_secrets_of(mask, output);
    struct strings lines = text_split(mask->arena, span_of(mask_text(&wider, output)), "\r\n");

    struct strings shown = {0};
    for (size_t i = lines.count > LINES_SHOWN ? lines.count - LINES_SHOWN : 0; i < lines.count;
         i++) {
        /* The cut may have gone through a secret, whose rest nothing would recognize. */
        const char *line = is_cut && i == 0 ? "..." : lines.items[i];
        APPEND(mask->arena, shown, cut_and_escape(mask->arena, line, LINE_WIDTH));
    }
    return shown;
}
