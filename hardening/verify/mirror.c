#include "hardening/verify/mirror.h"

#include "base/buffer.h"
#include "formats/json_values.h"

#include <string.h>

#define ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

static const char *base64(struct arena *arena, struct span text)
{
    char *encoded = arena_alloc(arena, (text.size + 2) / 3 * 4 + 1);
    for (size_t in = 0, out = 0; in < text.size; in += 3) {
        unsigned char group[3] = {0};
        size_t size = text.size - in < 3 ? text.size - in : 3;
        memcpy(group, text.data + in, size);
        unsigned bits = (unsigned)group[0] << 16 | (unsigned)group[1] << 8 | group[2];
        for (size_t i = 0; i < 4; i++)
            encoded[out++] = (ALPHANUMERIC "+/=")[i <= size ? bits >> (18 - 6 * i) & 63 : 64];
    }
    return encoded;
}

static bool can_go_as_it_is(const char *value)
{
    for (const char *c = value; *c; c++)
        if (*c < ' ' || *c > '~')
            return false;
    return value[0] != ' ' && !text_ends_with(value, " ") &&
           !(text_starts_with(value, "=?base64?") && text_ends_with(value, "?="));
}

static const char *header(struct arena *arena, const char *name, const char *value)
{
    if (!*value)
        return arena_printf(arena, "%s;", name); /* how libcurl is told to send an empty one */
    if (can_go_as_it_is(value))
        return arena_printf(arena, "%s: %s", name, value);
    return arena_printf(arena, "%s: =?base64?%s?=", name, base64(arena, span_of(value)));
}

/* The name is the server's choice, and must not be able to start another header. */
static bool is_token(const char *name)
{
    return name && *name && name[strspn(name, ALPHANUMERIC "!#$%&'*+-.^_`|~")] == '\0';
}

static void mirror_arguments(struct arena *arena, const json_t *schema, json_t *value,
                             struct strings *headers)
{
    const char *name = json_text_at(schema, "x-mcp-header");
    if (is_token(name) &&
        (json_is_string(value) || json_is_integer(value) || json_is_boolean(value))) {
        AUTO_FREE char *literal = must_have(json_dumps(value, JSON_ENCODE_ANY));
        APPEND(arena, *headers,
               header(arena, arena_printf(arena, "Mcp-Param-%s", name),
                      json_is_string(value) ? json_string_value(value) : literal));
    }
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach (value, key, member)
        mirror_arguments(arena, json_object_get(json_at(schema, "properties"), key), member,
                         headers);
}

void mirror_request(struct arena *arena, const json_t *request, const json_t *tools,
                    struct strings *headers)
{
    const char *method = json_text_at(request, "method");
    const char *tool = json_text_at(request, "params.name");
    if (method)
        APPEND(arena, *headers, header(arena, "Mcp-Method", method));
    if (!tool)
        return;
    APPEND(arena, *headers, header(arena, "Mcp-Name", tool));
    mirror_arguments(arena, json_at(json_object_get(tools, tool), "inputSchema"),
                     json_at(request, "params.arguments"), headers);
}

struct marks {
    struct arena arena;
    json_t *names; /* in lower case */
};

static bool accepts_mark(struct marks *marks, const json_t *schema)
{
    const char *name = json_text_at(schema, "x-mcp-header");
    return is_token(name) && !text_matches(json_text_at(schema, "type"), "number object array") &&
           json_set_add(marks->names, text_lower(&marks->arena, name));
}

/* A mark may stand only where `properties` alone lead to it. `schema` may be a list of them. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by jansson's limit on depth
static bool accepts_schema(struct marks *marks, json_t *schema, bool reachable)
{
    static const char maps[] = "properties patternProperties dependentSchemas $defs definitions";
    static const char nested[] = "*[iI]tems contains additionalProperties unevaluatedProperties "
                                 "propertyNames oneOf anyOf allOf not if then else";
    bool accepted = !json_at(schema, "x-mcp-header") || (reachable && accepts_mark(marks, schema));
    for (size_t i = 0; i < json_array_size(schema); i++)
        accepted &= accepts_schema(marks, json_array_get(schema, i), false);
    const char *keyword = NULL;
    json_t *value = NULL;
    json_object_foreach (schema, keyword, value) {
        const char *name = NULL;
        json_t *member = NULL;
        if (text_matches(keyword, nested))
            accepted &= accepts_schema(marks, value, false);
        else if (text_matches(keyword, maps))
            json_object_foreach (value, name, member)
                accepted &=
                    accepts_schema(marks, member, reachable && text_equal(keyword, "properties"));
    }
    return accepted;
}

bool mirror_accepts_tool(const json_t *tool)
{
    json_auto_t *names = must_have(json_object());
    struct marks marks = {.names = names};
    bool accepted = accepts_schema(&marks, json_at(tool, "inputSchema"), true);
    arena_free(&marks.arena);
    return accepted;
}
