/* Text as editors save it, made into plain UTF-8. iconv(3) loads modules from files, which a
 * confined parser cannot do. */
#pragma once

#include "base/buffer.h"
#include "base/text.h"

/* `text` without its byte order mark: the same bytes, or a converted copy of UTF-16. */
struct span encoding_to_utf8(struct arena *arena, struct span text);

/* The size of the UTF-8 byte order mark that `text` starts with, or 0. */
size_t encoding_mark_size(struct span text);

/* U+0000 becomes the bytes C0 80, so that it cannot cut a C string short. */
void encoding_append_character(struct buffer *utf8, uint32_t character);

/* Appends one UTF-16 character: `unit`, or the pair that it forms with `next`. Returns how many
 * units it took. */
size_t encoding_append_utf16(struct buffer *utf8, uint32_t unit, uint32_t next);

#define BASE64_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
#define BASE64URL_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"

/* Up to the first byte that is not among `digits`, which is one of those two. */
struct span encoding_decode_base64(struct arena *arena, const char *text, const char *digits);
