#include "hardening/edit/yaml_layout.h"

#include "formats/encoding.h"

#include <string.h>

enum { USUAL_INDENT = 2 };

char layout_byte(struct span text, size_t at)
{
    return (char)(at < text.size ? text.data[at] : 0);
}

size_t layout_skip(struct span text, size_t at, const char *bytes)
{
    while (at < text.size && strchr(bytes, text.data[at]))
        at++;
    return at;
}

static size_t skip_until(struct span text, size_t at, const char *bytes)
{
    while (at < text.size && !strchr(bytes, text.data[at]))
        at++;
    return at;
}

size_t layout_line_start(struct span text, size_t at)
{
    size_t first = encoding_mark_size(text);
    while (at > first && text.data[at - 1] != '\n')
        at--;
    return at;
}

size_t layout_column(struct span text, size_t at)
{
    return at - layout_line_start(text, at);
}

bool layout_starts_line(struct span text, size_t at)
{
    return layout_skip(text, layout_line_start(text, at), " \t") >= at;
}

size_t layout_line_end(struct span text, size_t at)
{
    while (at < text.size && (at == 0 || text.data[at - 1] != '\n'))
        at++;
    return at;
}

static size_t next_token(struct span text, size_t at)
{
    at = layout_skip(text, at, " \t\r\n");
    while (layout_byte(text, at) == '#')
        at = layout_skip(text, skip_until(text, at, "\n"), " \t\r\n");
    return at;
}

size_t layout_content(struct span text, const struct yaml *node)
{
    size_t at = node->start;
    for (int left = !!node->anchor + !!node->tag; left > 0; left--)
        at = next_token(text, skip_until(text, at, " \t\r\n"));
    return at < node->end ? at : node->end;
}

bool layout_is_block_text(struct span text, const struct yaml *node)
{
    return node->text && !node->plain && !node->alias_end &&
           strchr("|>", layout_byte(text, layout_content(text, node)));
}

size_t layout_start(const struct yaml *node)
{
    return node->alias_end ? node->alias_start : node->start;
}

const struct yaml *layout_last(const struct yaml *node)
{
    if (node->alias_end || node->flow)
        return node;
    size_t own = node->children.count;
    while (own > 0 && node->children.items[own - 1].merged)
        own--;
    const struct yaml *last = own > 0 ? &node->children.items[own - 1] : NULL;
    if (node->merge && (!last || node->merge->key_start > last->key_start))
        last = node->merge;
    return last ? layout_last(last) : node;
}

size_t layout_end(struct span text, const struct yaml *node)
{
    node = layout_last(node);
    if (node->alias_end)
        return node->alias_end;
    /* The parser counts the empty lines after a block of text, but only |+ has them in its value.
     */
    size_t end = node->end;
    if (!layout_is_block_text(text, node) || text_ends_with(node->text, "\n\n") ||
        text_equal(node->text, "\n"))
        return end;
    for (;;) {
        size_t line = layout_line_start(text, end - 1);
        if (layout_skip(text, line, "\r\n") < end)
            return end;
        end = line;
    }
}

struct yaml_entries layout_entries(struct arena *arena, struct span text, const struct yaml *node)
{
    struct yaml_entries entries = {0};
    if (node->alias_end)
        return entries;
    bool has_dashes = node->kind == YAML_KIND_LIST && !node->flow;
    size_t dash = layout_content(text, node);
    const struct yaml *merge = node->merge;
    FOR_EACH (child, node->children) {
        if (child->merged)
            break;
        if (merge && merge->key_start < child->key_start) {
            APPEND(arena, entries, {merge, merge->key_start});
            merge = NULL;
        }
        APPEND(arena, entries, {child, has_dashes ? dash : child->key_start});
        if (has_dashes)
            dash = next_token(text, layout_end(text, child));
    }
    if (merge)
        APPEND(arena, entries, {merge, merge->key_start});
    return entries;
}

struct comment_search {
    struct arena *arena;
    struct span text;
    size_t at;
    struct strings found;
};

/* Outside keys and scalars, every # starts a comment. */
static void search_until(struct comment_search *search, size_t end)
{
    for (; search->at < end; search->at++) {
        size_t start = search->at;
        if (search->text.data[start] != '#')
            continue;
        search->at = skip_until(search->text, start, "\r\n");
        APPEND(search->arena, search->found,
               arena_copy(search->arena, search->text.data + start, search->at - start));
    }
}

static void search_around(struct comment_search *search, size_t start, size_t end)
{
    search_until(search, start);
    if (search->at < end)
        search->at = end;
}

static void search_entries(struct comment_search *search, struct yaml_entries entries)
{
    struct span text = search->text;
    FOR_EACH (entry, entries) {
        const struct yaml *node = entry->node;
        if (node->key)
            search_around(search, node->key_start, node->key_end);
        if (layout_is_block_text(text, node))
            search_around(search, skip_until(text, layout_content(text, node), "\n"), node->end);
        else if (node->text && !node->alias_end)
            search_around(search, layout_content(text, node), node->end);
        else
            search_entries(search, layout_entries(search->arena, text, node));
    }
}

struct strings layout_comments(struct arena *arena, struct span text, struct yaml_entries entries,
                               size_t from, size_t to)
{
    struct comment_search search = {.arena = arena, .text = text, .at = from};
    search_entries(&search, entries);
    search_until(&search, to);
    return search.found;
}

/* The first map and the first list that stand beneath a key set the habits. */
static void learn_indents(struct span text, const struct yaml *node, size_t *map, size_t *list)
{
    if (node->alias_end)
        return;
    FOR_EACH (child, node->children) {
        if (child->merged || (*map != SIZE_MAX && *list != SIZE_MAX))
            return;
        size_t *habit = child->kind == YAML_KIND_MAP || child->flow ? map : list;
        if (*habit == SIZE_MAX && child->key && !child->alias_end && child->children.count > 0) {
            size_t first = layout_content(text, child);
            first = child->flow ? next_token(text, first + 1) : first;
            size_t above = layout_column(text, child->key_start);
            if (layout_starts_line(text, first) && layout_column(text, first) >= above)
                *habit = layout_column(text, first) - above;
        }
        learn_indents(text, child, map, list);
    }
}

static int check_bytes(struct span text, struct error *error)
{
    if (text.size > 0 && memchr(text.data, 0, text.size))
        return error_set(error, "line 1: only UTF-8 can be edited; save the file as that");
    for (size_t at = 0; at < text.size; at++)
        if (text.data[at] == '\r' && layout_byte(text, at + 1) != '\n')
            return error_set(error, "line %zu: a line ends in a lone CR; save it with LF or CRLF",
                             text_count_lines((struct span){text.data, at}) + 1);
    return 0;
}

int yaml_file_parse(struct arena *arena, struct span text, struct yaml_file *file,
                    struct error *error)
{
    if (check_bytes(text, error) < 0)
        return -1;
    const struct yaml *documents = yaml_parse_all(arena, text, error);
    if (!documents)
        return -1;
    size_t map = SIZE_MAX;
    size_t list = SIZE_MAX;
    learn_indents(text, documents, &map, &list);
    if (map == SIZE_MAX || map == 0)
        map = USUAL_INDENT;
    bool crlf = layout_byte(text, skip_until(text, 0, "\r\n")) == '\r';
    *file = (struct yaml_file){.text = text,
                               .documents = documents,
                               .newline = crlf ? "\r\n" : "\n",
                               .indent = map,
                               .list_indent = list == SIZE_MAX ? map : list};
    return 0;
}
