#include "formats/compose/schema.h"

#include "formats/compose/variables.h"

#include <string.h>

/* A piece of YAML on its way to becoming a node. */
struct source {
    const struct yaml *yaml;
    const struct origin *origin;
    const char *name; /* the nearest key, for errors */
    size_t depth;
    bool overrides; /* it is in a value tagged !override, where Compose heeds no other tag */
};

static const struct field anything = {.shape = SHAPE_ANY};

static struct source source_of(struct source parent, const struct yaml *child)
{
    return (struct source){child, parent.origin, child->key ? child->key : parent.name,
                           parent.depth + 1,
                           parent.overrides || text_equal(child->tag, "!override")};
}

static struct node *empty_node(struct project *project, struct source source, enum node_kind kind)
{
    const struct node at = {.origin = source.origin, .line = source.yaml->line};
    return node_new(project, &at, kind, source.yaml->key);
}

static struct node *refuse(struct project *project, struct source source, const char *wanted)
{
    struct node *node = empty_node(project, source, NODE_NULL);
    project_fail(project, node, "'%.64s' takes %s", source.name, wanted);
    return node;
}

static struct node *convert_scalar(struct project *project, struct source source)
{
    const struct node at = {
        .key = source.yaml->key, .origin = source.origin, .line = source.yaml->line};
    if (source.yaml->kind == YAML_KIND_NULL)
        return empty_node(project, source, NODE_NULL);
    if (!source.yaml->text)
        return refuse(project, source, "one value");
    /* Compose would decode it, and so see another value than a reader does. */
    if (text_ends_with(source.yaml->tag, ":binary"))
        return refuse(project, source, "plain text, not !!binary");
    project_spend(project, &at, strlen(source.yaml->text));
    return compose_interpolate(project, &at, source.origin->scope, source.yaml->text);
}

/* Notes the member's tag in `parent`. False if nothing is left of the member. */
static bool apply_tag(struct project *project, struct source source, struct node *parent,
                      const struct yaml *member)
{
    if (source.overrides)
        return !project->failed;
    if (member->key && text_matches(member->tag, "!reset !override"))
        APPEND(project->arena, parent->erased, member->key);
    return !text_equal(member->tag, "!reset") && !project->failed;
}

static struct node *convert_one(struct project *project, struct source source,
                                const struct field *field);
static struct node *convert(struct project *project, struct source source,
                            const struct field *field);

static struct node *convert_entry(struct project *project, struct source source,
                                  const struct field *field)
{
    struct node *entry = convert_one(project, source, field);
    if (entry->kind == NODE_NULL && field->shape != SHAPE_ANY)
        project_fail(project, entry, "an entry of '%.64s' is empty", source.name);
    entry->key = field->identify && !project->failed ? field->identify(project, entry) : NULL;
    return entry;
}

/* A list or map whose children are all of one kind. */
static struct node *convert_children(struct project *project, struct source source,
                                     const struct field *field)
{
    bool is_map = source.yaml->kind == YAML_KIND_MAP;
    struct node *parent = empty_node(project, source, is_map ? NODE_MAP : NODE_LIST);
    if (source.depth > YAML_MAX_DEPTH)
        project_fail(project, parent, "nested deeper than the limit of %d levels", YAML_MAX_DEPTH);
    FOR_EACH (child, source.yaml->children)
        if (apply_tag(project, source, parent, child))
            node_put(
                project, parent,
                (is_map ? convert_one : convert_entry)(project, source_of(source, child), field));
    return parent;
}

static struct node *split_pair(struct project *project, const struct node *pair)
{
    size_t size = strcspn(pair->text, "=");
    struct node *member = node_piece(project, pair, arena_copy(project->arena, pair->text, size),
                                     pair->text[size] ? pair->text + size + 1 : NULL);
    if (strncmp(pair->written, pair->text, size + 1) == 0)
        member->written = member->text ? pair->written + size + 1 : NULL;
    return member;
}

static struct node *convert_pairs(struct project *project, struct source source)
{
    static const struct field scalar = {.shape = SHAPE_SCALAR};
    if (source.yaml->text)
        return refuse(project, source, "a map, or a list of NAME=value");
    const struct node *written = convert_children(project, source, &scalar);
    struct node *pairs = node_new(project, written, written->kind, written->key);
    pairs->pairs = true;
    pairs->erased = written->erased;
    FOR_EACH_CHILD (child, written) {
        struct node *member = arena_alloc(project->arena, sizeof *member);
        *member = child->key ? *child : *split_pair(project, child);
        member->whole = true;
        node_put(project, pairs, member);
    }
    return pairs;
}

static const struct field *find_field(struct project *project, struct source member,
                                      const struct field *fields)
{
    static const struct field extension = {.shape = SHAPE_UNREAD};
    if (text_starts_with(member.name, "x-"))
        return &extension;
    for (const struct field *field = fields; field->keys; field++)
        if (text_matches(member.name, field->keys))
            return field;

    struct strings names = {0};
    for (const struct field *field = fields; field->keys; field++) {
        struct strings keys = text_split(project->arena, span_of(field->keys), " ");
        FOR_EACH (key, keys)
            APPEND(project->arena, names, *key);
    }
    project_fail(project, empty_node(project, member, NODE_NULL),
                 "unknown key '%.64s', which Compose refuses; the nearest known key is '%s'",
                 member.name, text_nearest(member.name, names));
    return &extension;
}

static struct node *convert_short_form(struct project *project, struct source source,
                                       const struct field *field)
{
    struct node *record = empty_node(project, source, NODE_MAP);
    struct node *text = convert_scalar(project, source);
    text->key = field->short_key;
    if (field->expand)
        field->expand(project, text, record);
    else
        node_put(project, record, text);
    return record;
}

static struct node *convert_record(struct project *project, struct source source,
                                   const struct field *field)
{
    if (source.yaml->text && (field->short_key || field->expand))
        return convert_short_form(project, source, field);
    if (source.yaml->kind != YAML_KIND_MAP)
        return refuse(project, source, "keys and values");
    struct node *record = empty_node(project, source, NODE_MAP);
    FOR_EACH (child, source.yaml->children) {
        struct source member = source_of(source, child);
        if (!apply_tag(project, source, record, child))
            continue;
        const struct field *wanted = find_field(project, member, field->fields);
        if (wanted->shape != SHAPE_UNREAD)
            node_put(project, record, convert(project, member, wanted));
    }
    return record;
}

static struct node *convert_command(struct project *project, struct source source)
{
    static const struct field words = {.shape = SHAPE_SCALAR, .plurality = LIST};
    struct node *command =
        source.yaml->text ? convert_scalar(project, source) : convert(project, source, &words);
    command->whole = true;
    return command;
}

static struct node *convert_one(struct project *project, struct source source,
                                const struct field *field)
{
    if (field->shape == SHAPE_COMMAND)
        return convert_command(project, source);
    if (field->shape == SHAPE_SCALAR || source.yaml->kind == YAML_KIND_NULL)
        return convert_scalar(project, source);
    if (field->shape == SHAPE_RECORD)
        return convert_record(project, source, field);
    if (field->shape == SHAPE_PAIRS)
        return convert_pairs(project, source);
    return source.yaml->text ? convert_scalar(project, source)
                             : convert_children(project, source, &anything);
}

static struct node *convert_names(struct project *project, struct source source)
{
    static const struct field scalar = {.shape = SHAPE_SCALAR};
    const struct node *names = convert_children(project, source, &scalar);
    struct node *map = node_new(project, names, NODE_MAP, names->key);
    FOR_EACH_CHILD (name, names)
        node_put(project, map, node_piece(project, name, name->text, NULL));
    return map;
}

static struct node *convert(struct project *project, struct source source,
                            const struct field *field)
{
    enum yaml_kind kind = source.yaml->kind;
    bool by_name = field->plurality == BY_NAME || field->plurality == BY_NAME_OR_LIST;
    if (field->plurality == ONE || kind == YAML_KIND_NULL)
        return convert_one(project, source, field);
    if (kind == (by_name ? YAML_KIND_MAP : YAML_KIND_LIST))
        return convert_children(project, source, field);
    if (kind == YAML_KIND_LIST && field->plurality == BY_NAME_OR_LIST)
        return convert_names(project, source);
    if (kind != YAML_KIND_SCALAR || field->plurality != ONE_OR_LIST)
        return refuse(project, source, by_name ? "a map of names" : "a list");
    struct node *list = empty_node(project, source, NODE_LIST);
    node_put(project, list, convert_entry(project, source, field));
    return list;
}

const struct node *compose_convert(struct project *project, const struct origin *origin,
                                   const struct field *root, const struct yaml *document)
{
    struct source source = {.yaml = document,
                            .origin = origin,
                            .name = "services",
                            .overrides = text_equal(document->tag, "!override")};
    struct node *tree = empty_node(project, source, NODE_MAP);
    if (document->kind != YAML_KIND_MAP) {
        project_fail(project, tree, "expected keys and values, such as 'services:'");
        return tree;
    }
    struct node *converted = convert(project, source, root);
    if (root != &compose_version_1)
        return converted;
    converted->key = "services";
    node_put(project, tree, converted);
    return tree;
}
