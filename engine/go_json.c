#include "engine/go_json.h"

#include "base/buffer.h"

#include <inttypes.h>
#include <string.h>

/* The size of the string, the number or the one other byte that `text` starts with. */
static size_t token_size(struct span text)
{
    size_t size = 0;
    if (*text.data == '"') {
        for (size = 1; size < text.size && text.data[size] != '"'; size++)
            size += text.data[size] == '\\';
        return size < text.size ? size + 1 : text.size;
    }
    while (size < text.size && text.data[size] && strchr("0123456789+-.eE", text.data[size]))
        size++;
    return size > 0 ? size : 1;
}

static void append_signed(struct buffer *output, struct span token)
{
    char digits[sizeof "18446744073709551615"] = "";
    uint64_t number = 0;
    if (token.size < sizeof digits)
        memcpy(digits, token.data, token.size);
    if (text_to_number(digits, 10, &number) && number > INT64_MAX)
        buffer_printf(output, "%" PRId64, (int64_t)number);
    else
        buffer_append(output, token.data, token.size);
}

json_t *go_json_parse(struct span text)
{
    json_error_t problem;
    json_t *value = json_loadb(text.data, text.size, JSON_DECODE_ANY, &problem);
    if (value || json_error_code(&problem) != json_error_numeric_overflow)
        return value;

    CLEANUP(buffer_free) struct buffer rewritten = {0};
    while (text.size > 0) {
        size_t size = token_size(text);
        append_signed(&rewritten, (struct span){text.data, size});
        text = (struct span){text.data + size, text.size - size};
    }
    return json_loadb(buffer_text(&rewritten), rewritten.size, JSON_DECODE_ANY, NULL);
}
