/* Walks the file and the wanted tree side by side, in the order of the text. An anchor comes before
 * its users, so each user knows what the anchor has become, and makes up for the difference. */
#include "hardening/edit/yaml_edit.h"

#include "hardening/edit/yaml_splices.h"
#include "hardening/edit/yaml_values.h"
#include "hardening/edit/yaml_write.h"

struct changed_anchor {
    size_t start;             /* which its aliases have too */
    const struct yaml *value; /* NULL if the anchor is gone */
};

struct editor {
    struct arena *arena;
    struct span text;
    struct yaml_splicer splicer;
    ARRAY_OF(struct changed_anchor) anchors;
    struct error *error;
};

/* What becomes of the entries of a map or list. */
struct fate {
    const struct yaml **values; /* for each entry; NULL if it goes */
    size_t kept;
    struct yaml added;
};

static int edit_node(struct editor *editor, const struct yaml *parent, struct yaml_entry entry,
                     const struct yaml *wanted);

/* What `node` reads as if its own text stays; NULL for an alias whose anchor is gone. */
static const struct yaml *current_value(const struct editor *editor, const struct yaml *node)
{
    if (node->alias_end)
        FOR_EACH (anchor, editor->anchors)
            if (anchor->start == node->start)
                return anchor->value;
    return node;
}

static void retire_anchors(struct editor *editor, const struct yaml *node, bool itself)
{
    if (itself && node->anchor && !node->alias_end)
        APPEND(editor->arena, editor->anchors, {node->start, NULL});
    struct yaml_entries entries = layout_entries(editor->arena, editor->text, node);
    FOR_EACH (entry, entries)
        retire_anchors(editor, entry->node, true);
}

static int replace(struct editor *editor, const struct yaml *parent, struct yaml_entry entry,
                   const struct yaml *wanted)
{
    retire_anchors(editor, entry.node, false);
    return splice_value(&editor->splicer, parent, entry, wanted, editor->error);
}

/* `wanted` as a << of `alias` and the members that differ, if it can be said that way. */
static struct yaml as_override(const struct editor *editor, const struct yaml *alias,
                               const struct yaml *wanted)
{
    const struct yaml *base = current_value(editor, alias);
    if (!base || base->kind != YAML_KIND_MAP || base->tag || wanted->kind != YAML_KIND_MAP)
        return *wanted;
    FOR_EACH (member, base->children)
        if (!yaml_member(wanted, member->key))
            return *wanted;
    struct yaml override = {.kind = YAML_KIND_MAP, .key = wanted->key, .tag = wanted->tag};
    APPEND(editor->arena, override.children, {.key = YAML_MERGE_KEY, .anchor = alias->anchor});
    FOR_EACH (member, wanted->children)
        if (!yaml_values_equal(member, yaml_member(base, member->key)))
            APPEND(editor->arena, override.children, *member);
    return override.children.count <= wanted->children.count ? override : *wanted;
}

/* Gathers what a << brings in from now on. False if that has a key that `wanted` must not have. */
static bool can_inherit(const struct editor *editor, const struct yaml *map,
                        const struct yaml *source, const struct yaml *wanted,
                        struct yaml *inherited)
{
    const struct yaml *value = current_value(editor, source);
    if (!value || value->kind != source->kind || text_starts_with(value->tag, "!"))
        return false;
    /* The walk has yet to reach an anchor that is in the map itself. */
    if (source->alias_end && source->start > map->start)
        return false;
    if (source->kind == YAML_KIND_LIST) {
        /* An alias of a list is not followed, and is written out once any anchor has changed. */
        bool can = !source->alias_end || editor->anchors.count == 0;
        FOR_EACH (item, source->children)
            can = can && can_inherit(editor, map, item, wanted, inherited);
        return can;
    }
    FOR_EACH (member, value->children) {
        if (!yaml_member(wanted, member->key))
            return false;
        if (!yaml_member(inherited, member->key))
            APPEND(editor->arena, inherited->children, *member);
    }
    return true;
}

static void match_members(const struct editor *editor, const struct yaml *map,
                          struct yaml_entries entries, const struct yaml *wanted, struct fate *fate)
{
    struct yaml inherited = {0};
    bool merges = map->merge && can_inherit(editor, map, map->merge, wanted, &inherited);
    bool *is_written = arena_alloc(editor->arena, wanted->children.count + 1);
    for (size_t i = 0; i < entries.count; i++) {
        const struct yaml *node = entries.items[i].node;
        const struct yaml *value = i < wanted->children.count ? &wanted->children.items[i] : NULL;
        if (!value || !text_equal(value->key, node->key))
            value = yaml_member(wanted, node->key);
        if (value)
            is_written[value - wanted->children.items] = true;
        fate->values[i] = node == map->merge && merges ? node : value;
    }
    FOR_EACH (member, wanted->children)
        if (!is_written[member - wanted->children.items] &&
            !(merges && yaml_values_equal(member, yaml_member(&inherited, member->key))))
            APPEND(editor->arena, fate->added.children, *member);
}

static void match_items(const struct editor *editor, struct yaml_entries entries,
                        const struct yaml *wanted, struct fate *fate)
{
    size_t next = 0;
    for (size_t i = 0; i < entries.count && next < wanted->children.count; i++) {
        const struct yaml *node = entries.items[i].node;
        const struct yaml *value = &wanted->children.items[next];
        if (value->key_start ? value->key_start == node->key_start : yaml_values_equal(value, node))
            fate->values[i] = &wanted->children.items[next++];
    }
    for (; next < wanted->children.count; next++)
        APPEND(editor->arena, fate->added.children, wanted->children.items[next]);
}

/* A << that stays has been made up for already; only maps that are written in it may need work. */
static int edit_merge(struct editor *editor, const struct yaml *parent, struct yaml_entry entry)
{
    if (entry.node->alias_end)
        return 0;
    if (entry.node->kind == YAML_KIND_MAP)
        return edit_node(editor, parent, entry, entry.node);
    struct yaml_entries sources = layout_entries(editor->arena, editor->text, entry.node);
    FOR_EACH (source, sources)
        if (edit_merge(editor, entry.node, *source) < 0)
            return -1;
    return 0;
}

static int edit_entries(struct editor *editor, const struct yaml *node, struct yaml_entries entries,
                        const struct fate *fate)
{
    struct yaml_gap gap = {.parent = node, .entries = entries};
    for (; gap.end < entries.count; gap.end++) {
        struct yaml_entry entry = entries.items[gap.end];
        const struct yaml *value = fate->values[gap.end];
        if (!value) {
            retire_anchors(editor, entry.node, true);
            continue;
        }
        splice_gap(&editor->splicer, &gap);
        gap.first = gap.end + 1;
        if ((entry.node == node->merge ? edit_merge(editor, node, entry)
                                       : edit_node(editor, node, entry, value)) < 0)
            return -1;
    }
    gap.added = fate->added;
    splice_gap(&editor->splicer, &gap);
    return 0;
}

/* As in [a: b], where nothing can be added to the map. */
static bool lacks_brackets(const struct editor *editor, const struct yaml *node)
{
    return node->flow && node->kind == YAML_KIND_MAP &&
           layout_byte(editor->text, layout_content(editor->text, node)) != '{';
}

static int edit_collection(struct editor *editor, const struct yaml *parent,
                           struct yaml_entry entry, const struct yaml *wanted)
{
    const struct yaml *node = entry.node;
    struct yaml_entries entries = layout_entries(editor->arena, editor->text, node);
    if (entries.count == 0 || lacks_brackets(editor, node))
        return takes_lines(node) || takes_lines(wanted) ? replace(editor, parent, entry, wanted)
                                                        : 0;
    struct fate fate = {.values = arena_alloc(editor->arena, entries.count * sizeof(void *))};
    if (node->kind == YAML_KIND_MAP)
        match_members(editor, node, entries, wanted, &fate);
    else
        match_items(editor, entries, wanted, &fate);
    for (size_t i = 0; i < entries.count; i++)
        fate.kept += fate.values[i] != NULL;
    if (fate.kept == 0 && !takes_lines(&fate.added))
        return replace(editor, parent, entry, wanted);
    return edit_entries(editor, node, entries, &fate);
}

static int edit_node(struct editor *editor, const struct yaml *parent, struct yaml_entry entry,
                     const struct yaml *wanted)
{
    const struct yaml *node = entry.node;
    bool same = yaml_values_equal(current_value(editor, node), wanted);
    if (same && (node->alias_end || editor->anchors.count == 0 || node->kind < YAML_KIND_LIST))
        return 0;
    if (node->alias_end) {
        struct yaml override = as_override(editor, node, wanted);
        return replace(editor, parent, entry, &override);
    }
    if (!same && node->anchor)
        APPEND(editor->arena, editor->anchors, {node->start, wanted});
    bool same_tag = node->tag == wanted->tag || text_equal(node->tag, wanted->tag);
    if (node->kind < YAML_KIND_LIST || node->kind != wanted->kind || !same_tag)
        return replace(editor, parent, entry, wanted);
    return edit_collection(editor, parent, entry, wanted);
}

int yaml_edit(struct arena *arena, const struct yaml_file *file, struct yaml_changes changes,
              struct splices *splices, struct error *error)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct editor editor = {.arena = &scratch,
                            .text = file->text,
                            .splicer = {.arena = &scratch, .file = file},
                            .error = error};
    struct yaml wanted;
    if (yaml_values_change(&scratch, file->documents, changes, &wanted, error) < 0)
        return -1;
    const struct yaml *document = wanted.children.items;
    FOR_EACH (old, file->documents->children) {
        editor.splicer.json = old->flow;
        if (edit_node(&editor, NULL, (struct yaml_entry){old, old->start}, document++) < 0)
            return -1;
    }
    for (size_t i = file->documents->children.count; i < wanted.children.count; i++)
        splice_document(&editor.splicer, &wanted.children.items[i]);
    splice_finish(&editor.splicer);
    FOR_EACH (splice, editor.splicer.splices)
        APPEND(arena, *splices, {splice->start, splice->end, arena_strdup(arena, splice->text)});
    return 0;
}

/* The line, in the file as it was, of the innermost value that differs. */
static size_t line_of_difference(const struct yaml *wanted, const struct yaml *found)
{
    for (size_t i = 0; i < wanted->children.count && i < found->children.count; i++) {
        const struct yaml *child = &wanted->children.items[i];
        const struct yaml *other =
            child->key ? yaml_member(found, child->key) : &found->children.items[i];
        if (other && !yaml_values_equal(child, other))
            return line_of_difference(child, other);
    }
    return wanted->line;
}

static const char *all_comments(struct arena *arena, struct span text, const struct yaml *documents)
{
    struct yaml_entries entries = {0};
    FOR_EACH (document, documents->children)
        APPEND(arena, entries, {document, document->start});
    return text_join(arena, layout_comments(arena, text, entries, 0, text.size), "\n");
}

int yaml_edit_check(struct arena *arena, const struct yaml_file *file, struct yaml_changes changes,
                    struct span result, struct error *error)
{
    struct yaml wanted;
    if (yaml_values_change(arena, file->documents, changes, &wanted, error) < 0)
        return -1;
    const struct yaml *found = yaml_parse_all(arena, result, error);
    if (!found)
        return error_wrap(error, "the edit would break the file");
    if (!yaml_values_equal(&wanted, found))
        return error_set(error, "line %zu: the edit would change another value here",
                         line_of_difference(&wanted, found));
    if (!text_equal(all_comments(arena, file->text, file->documents),
                    all_comments(arena, result, found)))
        return error_set(error, "the edit would lose a comment");
    return 0;
}
