#include "hardening/edit/spelling.h"

#include <string.h>

/* What YAML, Compose, JSON, a Dockerfile or a shell may put into a value that it writes. */
static const char fillers[] = "\\'\"`$ \t\r\n";

/* A shorter rest turns up by chance. */
enum { SHORTEST_BARE = 4 };

/* A text without its fillers. */
struct bare {
    char *data;
    size_t size;
    size_t *places; /* of each byte in the text */
};

static struct bare strip(struct arena *arena, struct span text)
{
    struct bare bare = {arena_alloc(arena, text.size + 1), 0,
                        arena_alloc(arena, (text.size + 1) * sizeof *bare.places)};
    for (size_t i = 0; i < text.size; i++) {
        if (strchr(fillers, text.data[i]))
            continue;
        bare.data[bare.size] = text.data[i];
        bare.places[bare.size++] = i;
    }
    return bare;
}

static void add_lines(struct arena *arena, struct span spelled, struct strings *found)
{
    struct strings lines = text_split(arena, spelled, "\r\n");
    FOR_EACH (line, lines)
        if ((*line)[strspn(*line, fillers)])
            strings_add_once(arena, found, *line + strspn(*line, " \t"));
}

struct strings spellings_find(struct arena *arena, struct span text, struct strings values)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct strings found = {0};
    if (values.count == 0)
        return found;

    struct bare whole = strip(&scratch, text);
    FOR_EACH (value, values) {
        struct bare sought = strip(&scratch, span_of(*value));
        if (sought.size < SHORTEST_BARE)
            continue;
        for (const char *at = whole.data; (at = strstr(at, sought.data)); at += sought.size) {
            const size_t *places = whole.places + (at - whole.data);
            struct span spelled = {text.data + places[0], places[sought.size - 1] + 1 - places[0]};
            if (!memmem(*value, strlen(*value), spelled.data, spelled.size))
                add_lines(arena, spelled, &found);
        }
    }
    return found;
}
