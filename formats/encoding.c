#include "formats/encoding.h"

#include <string.h>

void encoding_append_character(struct buffer *utf8, uint32_t character)
{
    static const unsigned char lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = character >= 0x10000 ? 4 : character >= 0x800 ? 3 : 2;
    if (character > 0 && character < 0x80)
        length = 1;
    unsigned char bytes[4];
    for (size_t i = length - 1; i > 0; i--, character >>= 6)
        bytes[i] = (unsigned char)(0x80 | (character & 0x3f));
    bytes[0] = (unsigned char)(lead[length] | character);
    buffer_append(utf8, bytes, length);
}

size_t encoding_append_utf16(struct buffer *utf8, uint32_t unit, uint32_t next)
{
    if ((unit & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
        encoding_append_character(utf8, 0x10000 + ((unit & 0x3ff) << 10 | (next & 0x3ff)));
        return 2;
    }
    encoding_append_character(utf8, unit);
    return 1;
}

static uint32_t unit_at(struct span text, size_t index, bool big_endian)
{
    if (index >= text.size / 2)
        return 0;
    const unsigned char *bytes = (const unsigned char *)text.data + 2 * index;
    return (uint32_t)bytes[!big_endian] << 8 | bytes[big_endian];
}

size_t encoding_mark_size(struct span text)
{
    return text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

struct span encoding_to_utf8(struct arena *arena, struct span text)
{
    enum { BYTE_ORDER_MARK = 0xfeff };
    size_t mark = encoding_mark_size(text);
    if (mark > 0)
        return (struct span){text.data + mark, text.size - mark};
    bool big_endian = unit_at(text, 0, true) == BYTE_ORDER_MARK;
    if (unit_at(text, 0, big_endian) != BYTE_ORDER_MARK)
        return text;

    CLEANUP(buffer_free) struct buffer utf8 = {0};
    for (size_t i = 1; i < text.size / 2;)
        i += encoding_append_utf16(&utf8, unit_at(text, i, big_endian),
                                   unit_at(text, i + 1, big_endian));
    return (struct span){arena_copy(arena, utf8.data, utf8.size), utf8.size};
}

struct span encoding_decode_base64(struct arena *arena, const char *text, const char *digits)
{
    size_t length = strspn(text, digits);
    char *bytes = arena_alloc(arena, length + 1);
    size_t size = 0;
    uint32_t bits = 0;
    for (size_t i = 0; i < length; i++) {
        bits = (bits & 0xff) << 6 | (uint32_t)(strchr(digits, text[i]) - digits);
        if (i % 4 > 0)
            bytes[size++] = (char)(bits >> (6 - 2 * (i % 4)));
    }
    return (struct span){bytes, size};
}
