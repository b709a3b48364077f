#include "formats/yaml.h"

#include "formats/encoding.h"

#include <jansson.h>
#include <string.h>
#include <yaml.h>

/* A long text weighs as much as many nodes, since aliases multiply both. */
enum { BYTES_PER_NODE = 64 };

static const char MERGE_KEY[] = "<<";

struct reader {
    struct arena *arena;
    struct span text;
    size_t mark_size;         /* of the byte order mark before `text` */
    size_t character, offset; /* one place in `text`, counted in both ways */
    yaml_parser_t parser;
    yaml_event_t event;
    json_t *anchors; /* name -> index in `anchored` */
    ARRAY_OF(struct yaml) anchored;
    struct error *error;
};

static void reader_close(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->parser);
    json_decref(reader->anchors);
}

static int fail(const struct reader *reader, const char *cause)
{
    return error_set(reader->error, "line %zu: %s", reader->event.start_mark.line + 1, cause);
}

static bool continues_character(struct span text, size_t offset)
{
    return offset < text.size && (text.data[offset] & 0xc0) == 0x80;
}

/* libyaml counts characters. Each mark lies near the one before, so the count goes on from there.
 */
static size_t offset_of(struct reader *reader, yaml_mark_t mark)
{
    while (reader->character < mark.index && reader->offset < reader->text.size)
        reader->character += !continues_character(reader->text, ++reader->offset);
    while (reader->character > mark.index && reader->offset > 0)
        reader->character -= !continues_character(reader->text, --reader->offset);
    return reader->mark_size + reader->offset;
}

/* "\0" would silently cut the text short. */
static bool holds_nul(const yaml_event_t *event)
{
    return event->type == YAML_SCALAR_EVENT &&
           memchr(event->data.scalar.value, 0, event->data.scalar.length);
}

/* Text from a web page has them, and nobody can see them. One after a key's colon makes the
 * parser stumble on the next line. */
static const char *no_break_space_hint(const struct reader *reader, size_t error_line)
{
    const char *text = reader->text.data;
    size_t line = 1;
    for (size_t i = 0; i + 1 < reader->text.size && line <= error_line; i++) {
        line += text[i] == '\n';
        if (line + 1 >= error_line && memcmp(text + i, "\xc2\xa0", 2) == 0)
            return arena_printf(reader->arena, "; line %zu has a no-break space", line);
    }
    return "";
}

static const char *hint_for(const struct reader *reader, size_t error_line)
{
    const char *at = reader->text.data;
    const char *end = at + reader->text.size;
    for (size_t line = 1; at < end && line < error_line; at++)
        line += *at == '\n';
    while (at < end && *at == ' ')
        at++;
    if (at < end && *at == '\t')
        return "; indent with spaces, not tabs";
    if (at < end && *at == '`')
        return "; remove the Markdown fence";
    return no_break_space_hint(reader, error_line);
}

static int advance(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return holds_nul(&reader->event) ? fail(reader, "a value holds a NUL character") : 0;
    /* For a bad byte libyaml gives only an offset. */
    size_t line = parser->problem_mark.line + 1;
    if (parser->error == YAML_READER_ERROR)
        for (size_t i = 0; i < parser->problem_offset && i < reader->text.size; i++)
            line += reader->text.data[i] == '\n';
    return error_set(reader->error, "line %zu: not valid YAML: %s%s", line,
                     parser->problem ? parser->problem : "out of memory", hint_for(reader, line));
}

static int read_node(struct reader *reader, size_t depth, struct yaml *node);

/* Other parsers would see another key: they decode !!binary, and do not merge a quoted <<. */
static bool is_disguised(const yaml_event_t *key)
{
    return text_ends_with((const char *)key->data.scalar.tag, ":binary") ||
           (key->data.scalar.style != YAML_PLAIN_SCALAR_STYLE &&
            text_equal((const char *)key->data.scalar.value, MERGE_KEY));
}

/* `seen` has the position of each of a map's own keys. */
static int read_key(struct reader *reader, json_t *seen, const char **key)
{
    if (reader->event.type != YAML_SCALAR_EVENT || is_disguised(&reader->event))
        return fail(reader, "a key must be plain text");
    *key = arena_strdup(reader->arena, (const char *)reader->event.data.scalar.value);
    if (json_object_get(seen, *key))
        return fail(reader, arena_printf(reader->arena, "the key '%s' appears twice", *key));
    json_object_set_new_nocheck(seen, *key, json_integer((json_int_t)json_object_size(seen)));
    /* An anchor on a key replaces an earlier one of that name, like any other. */
    struct yaml anchored;
    if (reader->event.data.scalar.anchor && read_node(reader, 0, &anchored) < 0)
        return -1;
    return advance(reader);
}

static int add_child(const struct reader *reader, struct yaml *node, struct yaml child)
{
    node->weight += child.weight;
    if (node->weight > YAML_MAX_NODES)
        return fail(reader, "more than the limit of 200000 values");
    APPEND(reader->arena, node->children, child);
    return 0;
}

/* A map's own keys come first, then those of each map that it merges; the first one stays. */
static int merge(const struct reader *reader, const struct yaml *merged, json_t *seen,
                 struct yaml *map)
{
    bool several = merged->kind == YAML_KIND_LIST;
    json_int_t merged_at = json_integer_value(json_object_get(seen, MERGE_KEY));
    for (size_t i = 0; i < (several ? merged->children.count : 1); i++) {
        const struct yaml *source = several ? &merged->children.items[i] : merged;
        if (source->kind != YAML_KIND_MAP)
            return error_set(reader->error, "line %zu: << takes a map, or a list of maps",
                             merged->line);
        if (text_starts_with(merged->tag, "!") || text_starts_with(source->tag, "!"))
            return error_set(reader->error, "line %zu: a tag on what << merges is not supported",
                             merged->line);
        FOR_EACH (member, source->children) {
            const json_t *position = json_object_get(seen, member->key);
            struct yaml copy = *member;
            copy.shared = copy.merged = true;
            if (!position)
                APPEND(reader->arena, map->children, copy);
            else if (json_is_integer(position) && json_integer_value(position) < merged_at)
                map->children.items[json_integer_value(position)].contested = true;
            json_object_set_new_nocheck(seen, member->key, json_true());
        }
    }
    return 0;
}

static int resolve_merge_key(const struct reader *reader, json_t *seen, struct yaml *map)
{
    const struct yaml *found =
        json_object_get(seen, MERGE_KEY) ? yaml_member(map, MERGE_KEY) : NULL;
    if (!found || !map->children.items)
        return 0;
    map->merge = memcpy(arena_alloc(reader->arena, sizeof *found), found, sizeof *found);
    size_t at = (size_t)(found - map->children.items);
    memmove(&map->children.items[at], found + 1, (--map->children.count - at) * sizeof *found);
    return merge(reader, map->merge, seen, map);
}

static int read_children(struct reader *reader, size_t depth, struct yaml *node)
{
    if (depth == YAML_MAX_DEPTH)
        return fail(reader, "nested deeper than the limit of 64 levels");
    json_auto_t *seen = must_have(json_object());
    while (advance(reader) == 0) {
        yaml_event_type_t type = reader->event.type;
        if (type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT)
            return resolve_merge_key(reader, seen, node);
        size_t line = reader->event.start_mark.line + 1;
        size_t key_start = offset_of(reader, reader->event.start_mark);
        size_t key_end = offset_of(reader, reader->event.end_mark);
        const char *key = NULL;
        struct yaml child = {0};
        if ((node->kind == YAML_KIND_MAP && read_key(reader, seen, &key) < 0) ||
            read_node(reader, depth + 1, &child) < 0)
            return -1;
        child.key = key;
        child.line = line;
        child.key_start = key_start;
        child.key_end = key_end;
        if (add_child(reader, node, child) < 0)
            return -1;
    }
    return -1;
}

static void read_scalar(const struct reader *reader, struct yaml *node)
{
    const char *text = (const char *)reader->event.data.scalar.value;
    bool plain = reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (plain && (!*text || text_matches(text, "~ null Null NULL")))
        return;
    node->kind = YAML_KIND_SCALAR;
    node->plain = plain;
    node->weight += reader->event.data.scalar.length / BYTES_PER_NODE;
    node->text = arena_strdup(reader->arena, text);
}

static int read_alias(struct reader *reader, struct yaml *node)
{
    json_t *index = json_object_get(reader->anchors, (const char *)reader->event.data.alias.anchor);
    if (!index || !reader->anchored.items)
        return fail(reader, "an alias names no earlier anchor");
    *node = reader->anchored.items[json_integer_value(index)];
    node->alias_start = offset_of(reader, reader->event.start_mark);
    node->alias_end = offset_of(reader, reader->event.end_mark);
    return 0;
}

/* Reads the node that the current event starts. */
static int read_node(struct reader *reader, size_t depth, struct yaml *node)
{
    const yaml_event_t *event = &reader->event;
    *node = (struct yaml){.line = event->start_mark.line + 1, .weight = 1};
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, node);

    /* The three other kinds of event all begin with the anchor and the tag. */
    const char *anchor = arena_strdup(reader->arena, (const char *)event->data.scalar.anchor);
    node->tag = arena_strdup(reader->arena, (const char *)event->data.scalar.tag);
    node->anchor = anchor;
    node->shared = anchor != NULL;
    node->start = offset_of(reader, event->start_mark);
    if (event->type == YAML_SCALAR_EVENT) {
        read_scalar(reader, node);
    } else {
        node->kind = event->type == YAML_MAPPING_START_EVENT ? YAML_KIND_MAP : YAML_KIND_LIST;
        node->flow = node->kind == YAML_KIND_MAP
                         ? event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
                         : event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
        if (read_children(reader, depth, node) < 0)
            return -1;
    }
    node->end = offset_of(reader, event->end_mark);
    if (anchor) {
        json_object_set_new(reader->anchors, anchor,
                            json_integer((json_int_t)reader->anchored.count));
        APPEND(reader->arena, reader->anchored, *node);
    }
    return 0;
}

const struct yaml *yaml_parse_all(struct arena *arena, struct span text, struct error *error)
{
    CLEANUP(reader_close)
    struct reader reader = {.arena = arena,
                            .text = encoding_to_utf8(arena, text),
                            .mark_size = encoding_mark_size(text),
                            .anchors = must_have(json_object()),
                            .error = error};
    if (!yaml_parser_initialize(&reader.parser))
        out_of_memory();
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)reader.text.data,
                                 reader.text.size);

    struct yaml *documents = arena_alloc(arena, sizeof *documents);
    *documents = (struct yaml){.kind = YAML_KIND_LIST, .line = 1};
    while (advance(&reader) == 0) {
        if (reader.event.type == YAML_STREAM_END_EVENT)
            return documents;
        if (reader.event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        struct yaml document = {0};
        if (advance(&reader) < 0 || read_node(&reader, 0, &document) < 0 ||
            (document.kind != YAML_KIND_NULL && add_child(&reader, documents, document) < 0))
            break;
    }
    return NULL;
}

const struct yaml *yaml_parse(struct arena *arena, struct span text, struct error *error)
{
    static const struct yaml nothing = {.line = 1};
    const struct yaml *documents = yaml_parse_all(arena, text, error);
    if (!documents)
        return NULL;
    if (documents->children.count > 1) {
        error_set(error, "line %zu: a second document; only one is read",
                  documents->children.items[1].line);
        return NULL;
    }
    return documents->children.count > 0 ? documents->children.items : &nothing;
}

const struct yaml *yaml_member(const struct yaml *map, const char *key)
{
    if (map)
        FOR_EACH (member, map->children)
            if (text_equal(member->key, key))
                return member;
    return NULL;
}

int yaml_refuse(const struct yaml *map, const char *key, const char *cause, struct error *error)
{
    const struct yaml *member = yaml_member(map, key);
    return error_set(error, "line %zu: '%s' %s", (member ? member : map)->line, key, cause);
}

const char *yaml_origin(struct arena *arena, const char *file, const struct yaml *node)
{
    return arena_printf(arena, "%s: line %zu", file, node->line);
}

int yaml_expect_keys(const struct yaml *node, const char *keys, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct strings names = text_split(&arena, span_of(keys), " ");
    if (node->kind != YAML_KIND_MAP && node->kind != YAML_KIND_NULL)
        return error_set(error, "line %zu: expected keys and values (%s)", node->line,
                         text_join(&arena, names, ", "));
    FOR_EACH (member, node->children)
        if (!strings_contain(names, member->key))
            return error_set(error, "line %zu: unknown key '%.64s'; the nearest known key is '%s'",
                             member->line, member->key, text_nearest(member->key, names));
    return 0;
}

int yaml_get_text(const struct yaml *map, const char *key, const char **text, struct error *error)
{
    const struct yaml *member = yaml_member(map, key);
    if (member && member->kind == YAML_KIND_NULL)
        return error_set(error, "line %zu: '%s' has no value", member->line, key);
    if (member && !member->text)
        return error_set(error, "line %zu: '%s' takes one value%s", member->line, key,
                         member->kind == YAML_KIND_MAP ? "; quote text that starts with {" : "");
    if (member)
        *text = member->text;
    return 0;
}

int yaml_get_list(struct arena *arena, const struct yaml *map, const char *key,
                  struct strings *list, struct error *error)
{
    const struct yaml *member = yaml_member(map, key);
    if (!member)
        return 0;
    *list = (struct strings){0};
    if (member->text)
        APPEND(arena, *list, member->text);
    else if (member->kind != YAML_KIND_LIST)
        return error_set(error, "line %zu: '%s' takes a list; [] is an empty one", member->line,
                         key);
    FOR_EACH (item, member->children) {
        if (!item->text)
            return error_set(error, "line %zu: each entry of '%s' must be one value%s", item->line,
                             key, item->kind == YAML_KIND_NULL ? "; a lone ~ needs quotes" : "");
        APPEND(arena, *list, item->text);
    }
    return 0;
}
