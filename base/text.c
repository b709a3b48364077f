#include "base/text.h"

#include "base/buffer.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct span span_of(const char *text)
{
    return (struct span){text ? text : "", text ? strlen(text) : 0};
}

bool span_contains(struct span text, const char *part)
{
    return memmem(text.data ? text.data : "", text.size, part, strlen(part));
}

bool text_equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    return text && strlen(text) >= strlen(suffix) &&
           strcmp(text + strlen(text) - strlen(suffix), suffix) == 0;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

bool text_is_printable(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return !*text;
}

bool text_matches(const char *text, const char *patterns)
{
    while (text && *patterns) {
        char pattern[128] = {0};
        size_t length = strcspn(patterns, " ");
        memcpy(pattern, patterns, smaller(length, sizeof pattern - 1));
        if (fnmatch(pattern, text, 0) == 0)
            return true;
        patterns += length + strspn(patterns + length, " ");
    }
    return false;
}

bool text_to_number(const char *text, int base, uint64_t *number)
{
    if (!text || !isxdigit((unsigned char)text[0]))
        return false;
    char *end = NULL;
    errno = 0;
    *number = strtoull(text, &end, base);
    return errno == 0 && end != text && end[strspn(end, " \t\r\n")] == '\0';
}

struct strings text_split(struct arena *arena, struct span text, const char *separators)
{
    struct strings pieces = {0};
    char *copy = arena_copy(arena, text.data, text.size);
    for (size_t start = 0; start < text.size;) {
        size_t length = strcspn(copy + start, separators);
        copy[start + length] = '\0';
        if (length > 0)
            APPEND(arena, pieces, copy + start);
        start += length + 1;
    }
    return pieces;
}

size_t text_count_lines(struct span text)
{
    /* In blocks of a fixed size, which compilers turn into vector code. */
    enum { BLOCK = 64 };
    size_t count = 0;
    size_t at = 0;
    for (; text.size - at >= BLOCK; at += BLOCK) {
        uint8_t in_block = 0;
        for (size_t i = 0; i < BLOCK; i++)
            in_block = (uint8_t)(in_block + (text.data[at + i] == '\n'));
        count += in_block;
    }
    for (; at < text.size; at++)
        count += text.data[at] == '\n';
    return count;
}

const char *text_replace(struct arena *arena, const char *text, const char *part,
                         const char *replacement)
{
    if (!*part || !strstr(text, part))
        return text;
    CLEANUP(buffer_free) struct buffer replaced = {0};
    for (const char *found; (found = strstr(text, part)); text = found + strlen(part)) {
        buffer_append(&replaced, text, (size_t)(found - text));
        buffer_append_text(&replaced, replacement);
    }
    buffer_append_text(&replaced, text);
    return arena_strdup(arena, replaced.data);
}

const char *text_join(struct arena *arena, struct strings strings, const char *separator)
{
    CLEANUP(buffer_free) struct buffer joined = {0};
    FOR_EACH (text, strings)
        buffer_join(&joined, separator, *text);
    return arena_strdup(arena, buffer_text(&joined));
}

const char *text_lower(struct arena *arena, const char *text)
{
    char *lower = arena_strdup(arena, text);
    for (char *c = lower; c && *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return lower;
}

bool strings_contain(struct strings strings, const char *text)
{
    FOR_EACH (item, strings)
        if (text_equal(*item, text))
            return true;
    return false;
}

bool strings_equal(struct strings a, struct strings b)
{
    for (size_t i = 0; i < a.count && i < b.count; i++)
        if (!text_equal(a.items[i], b.items[i]))
            return false;
    return a.count == b.count;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(struct strings strings)
{
    if (strings.count > 0)
        qsort(strings.items, strings.count, sizeof *strings.items, compare_texts);
}

void strings_add_once(struct arena *arena, struct strings *strings, const char *text)
{
    if (text && !strings_contain(*strings, text))
        APPEND(arena, *strings, text);
}

void strings_add_each_once(struct arena *arena, struct strings *strings, struct strings more)
{
    FOR_EACH (text, more)
        strings_add_once(arena, strings, *text);
}

char **strings_to_vector(struct arena *arena, struct strings strings)
{
    char **vector = arena_alloc(arena, (strings.count + 1) * sizeof *vector);
    for (size_t i = 0; i < strings.count; i++)
        vector[i] = (char *)strings.items[i];
    return vector;
}

/* The length of the well-formed UTF-8 sequence at `bytes`, or 0. */
static size_t decode_utf8(const unsigned char *bytes, size_t size, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *character = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > size)
        return 0;
    *character &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *character = *character << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = *character >= 0xd800 && *character <= 0xdfff;
    return *character < smallest[length] || *character > 0x10ffff || surrogate ? 0 : length;
}

static bool is_visible(uint32_t character)
{
    static const struct {
        uint32_t first, last;
    } hidden[] = {
        {0x00, 0x1f},     {0x7f, 0x9f},     {0x061c, 0x061c}, {0x200b, 0x200f},   {0x2028, 0x202e},
        {0x2060, 0x206f}, {0xfeff, 0xfeff}, {0xfffe, 0xffff}, {0xe0000, 0xe007f},
    };
    FOR_EACH_IN_TABLE (range, hidden)
        if (character >= range->first && character <= range->last)
            return false;
    return true;
}

const char *text_escape(struct arena *arena, struct span text)
{
    CLEANUP(buffer_free) struct buffer escaped = {0};
    const unsigned char *bytes = (const unsigned char *)text.data;
    size_t plain = 0;
    while (plain < text.size && bytes[plain] >= ' ' && bytes[plain] <= '~')
        plain++;
    if (plain == text.size)
        return arena_copy(arena, text.data, text.size);

    for (size_t at = 0; at < text.size;) {
        uint32_t character = 0;
        size_t length = decode_utf8(bytes + at, text.size - at, &character);
        if (length > 0 && is_visible(character)) {
            buffer_append(&escaped, bytes + at, length);
            at += length;
        } else {
            buffer_printf(&escaped, "\\x%02x", bytes[at++]);
        }
    }
    return arena_strdup(arena, buffer_text(&escaped));
}

static size_t edit_distance(const char *a, const char *b)
{
    enum { LONGEST = 64 };
    size_t row[LONGEST + 1];
    size_t width = strnlen(b, LONGEST);
    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (size_t i = 0; i < LONGEST && a[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            size_t replace = diagonal + (tolower((unsigned char)a[i]) != b[j - 1]);
            diagonal = row[j];
            row[j] = smaller(replace, smaller(row[j], row[j - 1]) + 1);
        }
    }
    return row[width];
}

const char *text_nearest(const char *text, struct strings candidates)
{
    const char *nearest = "";
    size_t best = SIZE_MAX;
    FOR_EACH (candidate, candidates) {
        size_t distance = edit_distance(text, *candidate);
        if (distance < best) {
            best = distance;
            nearest = *candidate;
        }
    }
    return nearest;
}

size_t path_depth(const char *path)
{
    size_t depth = 0;
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        depth++;
    return depth;
}

const char *path_basename(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? slash + 1 : path;
}

const char *path_dirname(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : arena_copy(arena, path, (size_t)(slash - path));
}

const char *path_join(struct arena *arena, const char *directory, const char *name)
{
    name += strspn(name, "/");
    bool needs_slash = *name && !text_ends_with(directory, "/");
    return arena_printf(arena, "%s%s%s", directory, needs_slash ? "/" : "", name);
}

const char *path_normalise(struct arena *arena, const char *path)
{
    bool absolute = *path == '/';
    struct strings segments = text_split(arena, span_of(path), "/");
    struct strings kept = {segments.items, 0};
    FOR_EACH (segment, segments) {
        bool climbs = text_equal(*segment, "..");
        const char *last = kept.count > 0 ? kept.items[kept.count - 1] : NULL;
        bool at_home = kept.count == 1 && text_starts_with(path, "~/");
        if (climbs && last && !text_equal(last, "..") && !at_home)
            kept.count--;
        else if (!text_equal(*segment, ".") && !(climbs && absolute))
            kept.items[kept.count++] = *segment;
    }
    if (kept.count == 0)
        return absolute ? "/" : ".";
    return arena_printf(arena, "%s%s", absolute ? "/" : "", text_join(arena, kept, "/"));
}

const char *path_beneath(const char *path, const char *directory)
{
    if (!directory || !text_starts_with(path, directory))
        return NULL;
    const char *rest = path + strlen(directory);
    if (*rest == '/')
        return rest + 1;
    return *rest == '\0' || text_ends_with(directory, "/") ? rest : NULL;
}

bool paths_cover(struct strings folders, const char *path)
{
    FOR_EACH (folder, folders)
        if (path_beneath(path, *folder))
            return true;
    return false;
}
