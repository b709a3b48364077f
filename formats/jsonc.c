#include "formats/jsonc.h"

#include "formats/encoding.h"
#include "formats/json_values.h"

#include <ctype.h>
#include <jansson.h>
#include <string.h>

enum { END = -1 };

struct reader {
    struct arena *arena;
    struct span text;
    size_t at, line;
    size_t depth, values;
    struct buffer string; /* the one being decoded */
    struct error *error;
};

static int peek(const struct reader *reader, size_t ahead)
{
    size_t at = reader->at + ahead;
    return at < reader->text.size ? (unsigned char)reader->text.data[at] : END;
}

static bool is_one_of(int byte, const char *set)
{
    return byte > 0 && strchr(set, byte);
}

static bool take(struct reader *reader, const char *literal)
{
    size_t length = strlen(literal);
    if (length > reader->text.size - reader->at ||
        memcmp(reader->text.data + reader->at, literal, length) != 0)
        return false;
    reader->at += length;
    return true;
}

static void advance(struct reader *reader)
{
    if (peek(reader, 0) == '\n' || (peek(reader, 0) == '\r' && peek(reader, 1) != '\n'))
        reader->line++;
    reader->at++;
}

static int fail(const struct reader *reader, const char *cause)
{
    return error_set(reader->error, "line %zu: %s", reader->line, cause);
}

static int fail_expecting(const struct reader *reader, const char *expected)
{
    const char *hint = "";
    if (peek(reader, 0) == END)
        hint = ", but the file ends";
    else if (peek(reader, 0) == '\'')
        hint = "; JSON takes double quotes";
    else if (peek(reader, 0) == '`')
        hint = "; remove the Markdown fence";
    else if (peek(reader, 0) == 0)
        hint = ", but found a NUL byte; save the file as UTF-8";
    else if (peek(reader, 0) >= 0x80)
        hint = ", but found a character such as a curly quote or a no-break space";
    return error_set(reader->error, "line %zu: expected %s%s", reader->line, expected, hint);
}

static int skip_block_comment(struct reader *reader)
{
    size_t line = reader->line;
    for (; !take(reader, "*/"); advance(reader))
        if (peek(reader, 0) == END)
            return error_set(reader->error, "line %zu: a comment is never closed", line);
    return 0;
}

static int skip_space(struct reader *reader)
{
    for (;;) {
        while (is_one_of(peek(reader, 0), " \t\r\n"))
            advance(reader);
        if (take(reader, "//")) {
            while (peek(reader, 0) != END && !is_one_of(peek(reader, 0), "\r\n"))
                reader->at++;
        } else if (!take(reader, "/*")) {
            return 0;
        } else if (skip_block_comment(reader) < 0) {
            return -1;
        }
    }
}

/* The UTF-16 unit of a \uXXXX escape that stands `ahead`. */
static bool peek_unit(const struct reader *reader, size_t ahead, uint32_t *unit)
{
    if (peek(reader, ahead) != '\\' || peek(reader, ahead + 1) != 'u')
        return false;
    uint32_t number = 0;
    for (size_t i = 2; i < 6; i++) {
        int digit = peek(reader, ahead + i);
        if (!isxdigit(digit))
            return false;
        number = number * 16 + (uint32_t)(isdigit(digit) ? digit - '0' : tolower(digit) - 'a' + 10);
    }
    *unit = number;
    return true;
}

static int read_escape(struct reader *reader)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    uint32_t unit = 0;
    uint32_t next = 0;
    if (peek_unit(reader, 0, &unit)) {
        peek_unit(reader, 6, &next);
        reader->at += 6 * encoding_append_utf16(&reader->string, unit, next);
        return 0;
    }
    if (!is_one_of(peek(reader, 1), letters))
        return fail(reader, "a string has an unknown escape; write a backslash as \\\\");
    buffer_append(&reader->string, meanings + (strchr(letters, peek(reader, 1)) - letters), 1);
    reader->at += 2;
    return 0;
}

/* Starts after the opening quote. */
static int read_string(struct reader *reader, const char **text)
{
    reader->string.size = 0;
    for (;;) {
        size_t start = reader->at;
        while (peek(reader, 0) > 0 && !is_one_of(peek(reader, 0), "\"\\\r\n"))
            reader->at++;
        buffer_append(&reader->string, reader->text.data + start, reader->at - start);
        if (take(reader, "\""))
            break;
        if (peek(reader, 0) == 0)
            return fail(reader, "a string holds a NUL byte");
        if (peek(reader, 0) != '\\')
            return fail(reader, "a string is not closed");
        if (read_escape(reader) < 0)
            return -1;
    }
    *text = arena_copy(reader->arena, reader->string.data, reader->string.size);
    return 0;
}

static bool take_digits(struct reader *reader)
{
    size_t start = reader->at;
    while (isdigit(peek(reader, 0)))
        reader->at++;
    return reader->at > start;
}

static bool take_number(struct reader *reader)
{
    take(reader, "-");
    if (!take_digits(reader) || (take(reader, ".") && !take_digits(reader)))
        return false;
    if (!take(reader, "e") && !take(reader, "E"))
        return true;
    if (!take(reader, "+"))
        take(reader, "-");
    return take_digits(reader);
}

static int read_scalar(struct reader *reader, struct jsonc *value)
{
    if (take(reader, "\"")) {
        value->type = JSONC_STRING;
        return read_string(reader, &value->text);
    }
    if (take(reader, "null"))
        value->type = JSONC_NULL;
    else if (take(reader, "true") || take(reader, "false"))
        value->type = JSONC_BOOLEAN;
    else if (take_number(reader))
        value->type = JSONC_NUMBER;
    else
        return fail_expecting(reader, "a value");
    value->text =
        arena_copy(reader->arena, reader->text.data + value->start, reader->at - value->start);
    return 0;
}

static int read_key(struct reader *reader, struct jsonc *member)
{
    member->key_start = reader->at;
    if (!take(reader, "\""))
        return fail_expecting(reader, "a quoted key or '}'");
    if (read_string(reader, &member->key) < 0 || skip_space(reader) < 0)
        return -1;
    return take(reader, ":") ? skip_space(reader) : fail_expecting(reader, "':' after a key");
}

static void keep_last_of_each_key(struct jsonc *object)
{
    if (object->children.count < 2)
        return;
    json_auto_t *places = must_have(json_object());
    size_t kept = 0;
    FOR_EACH (member, object->children) {
        const json_t *place = json_object_get(places, member->key);
        if (!place &&
            json_object_set_new_nocheck(places, member->key, json_integer((json_int_t)kept)) < 0)
            out_of_memory();
        object->children.items[place ? (size_t)json_integer_value(place) : kept++] = *member;
    }
    object->children.count = kept;
}

static int read_value(struct reader *reader, struct jsonc *value);

/* Starts after the opening bracket. */
static int read_children(struct reader *reader, struct jsonc *parent, enum jsonc_type type)
{
    bool object = type == JSONC_OBJECT;
    parent->type = type;
    if (++reader->depth > JSONC_MAX_DEPTH)
        return error_set(reader->error, "line %zu: nested more than %d levels deep", reader->line,
                         JSONC_MAX_DEPTH);
    for (bool separated = true;; separated = take(reader, ",")) {
        if (skip_space(reader) < 0)
            return -1;
        if (take(reader, object ? "}" : "]"))
            break;
        if (!separated)
            return fail_expecting(reader, object ? "',' or '}'" : "',' or ']'");
        struct jsonc child = {.line = reader->line};
        if ((object && read_key(reader, &child) < 0) || read_value(reader, &child) < 0 ||
            skip_space(reader) < 0)
            return -1;
        APPEND(reader->arena, parent->children, child);
    }
    reader->depth--;
    if (object)
        keep_last_of_each_key(parent);
    return 0;
}

static int read_value(struct reader *reader, struct jsonc *value)
{
    if (++reader->values > JSONC_MAX_VALUES)
        return error_set(reader->error, "line %zu: more than %d values", reader->line,
                         JSONC_MAX_VALUES);
    value->start = reader->at;
    int result = 0;
    if (take(reader, "{"))
        result = read_children(reader, value, JSONC_OBJECT);
    else if (take(reader, "["))
        result = read_children(reader, value, JSONC_ARRAY);
    else
        result = read_scalar(reader, value);
    value->end = reader->at;
    return result;
}

static int read_document(struct reader *reader, struct jsonc *root)
{
    if (skip_space(reader) < 0)
        return -1;
    root->line = reader->line;
    if (peek(reader, 0) == END)
        return 0;
    if (read_value(reader, root) < 0 || skip_space(reader) < 0)
        return -1;
    return peek(reader, 0) == END ? 0 : fail_expecting(reader, "nothing after the first value");
}

const struct jsonc *jsonc_parse(struct arena *arena, struct span text, struct error *error)
{
    struct span utf8 = encoding_to_utf8(arena, text);
    bool converted = utf8.data + utf8.size != text.data + text.size;
    struct reader reader = {.arena = arena, .line = 1, .error = error};
    reader.text = converted ? utf8 : text;
    reader.at = reader.text.size - utf8.size;

    struct jsonc *root = arena_alloc(arena, sizeof *root);
    int result = read_document(&reader, root);
    buffer_free(&reader.string);
    return result < 0 ? NULL : root;
}

const struct jsonc *jsonc_member(const struct jsonc *object, const char *key)
{
    if (jsonc_is(object, JSONC_OBJECT))
        FOR_EACH (member, object->children)
            if (text_equal(member->key, key))
                return member;
    return NULL;
}

const char *jsonc_member_text(const struct jsonc *object, const char *key)
{
    const struct jsonc *member = jsonc_member(object, key);
    return member ? member->text : NULL;
}

bool jsonc_is(const struct jsonc *value, enum jsonc_type type)
{
    return value && value->type == type;
}

const char *jsonc_type_name(enum jsonc_type type)
{
    static const char *const names[] = {
        [JSONC_NULL] = "null",       [JSONC_BOOLEAN] = "true or false",
        [JSONC_NUMBER] = "a number", [JSONC_STRING] = "a string",
        [JSONC_ARRAY] = "an array",  [JSONC_OBJECT] = "an object",
    };
    return names[type];
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by JSONC_MAX_DEPTH
json_t *json_from_jsonc(const struct jsonc *value)
{
    if (value->type != JSONC_ARRAY && value->type != JSONC_OBJECT) {
        json_t *scalar =
            value->type == JSONC_STRING ? NULL : json_loads(value->text, JSON_DECODE_ANY, NULL);
        return scalar ? scalar : json_text(value->text);
    }
    json_t *container = must_have(value->type == JSONC_ARRAY ? json_array() : json_object());
    FOR_EACH (child, value->children) {
        if (child->key)
            json_object_set_new_nocheck(container, child->key, json_from_jsonc(child));
        else
            json_array_append_new(container, json_from_jsonc(child));
    }
    return container;
}
