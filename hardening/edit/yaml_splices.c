#include "hardening/edit/yaml_splices.h"

#include "formats/encoding.h"
#include "hardening/edit/yaml_write.h"

#include <string.h>

static struct splice *last_splice(const struct yaml_splicer *splicer)
{
    return splicer->splices.count > 0 ? &splicer->splices.items[splicer->splices.count - 1] : NULL;
}

/* Two that touch become one, so that sorting cannot swap two insertions. */
static void add(struct yaml_splicer *splicer, size_t start, size_t end, const char *text)
{
    struct splice *last = last_splice(splicer);
    if (last && last->end == start) {
        last->text = arena_printf(splicer->arena, "%s%s", last->text, text);
        last->end = end;
    } else {
        APPEND(splicer->arena, splicer->splices, {start, end, arena_strdup(splicer->arena, text)});
    }
}

static bool lacks_final_break(struct span text)
{
    return text.size > encoding_mark_size(text) && text.data[text.size - 1] != '\n';
}

/* Makes sure that a line ends at `at`. A block of text at the end of the file would gain that
 * line break, unless its header says to strip it. */
static void end_line(struct yaml_splicer *splicer, const struct yaml *before, size_t at)
{
    struct span text = splicer->file->text;
    const struct splice *last = last_splice(splicer);
    bool touches = last && last->end == at;
    if (at < text.size || !lacks_final_break(text) ||
        (touches && (text_ends_with(last->text, "\n") || !*last->text)))
        return;
    before = before ? layout_last(before) : NULL;
    if (!touches && before && layout_is_block_text(text, before) && before->end == at &&
        !text_ends_with(before->text, "\n")) {
        size_t sign = layout_skip(text, layout_content(text, before) + 1, "0123456789");
        add(splicer, sign, layout_skip(text, sign, "+-"), "-");
    }
    add(splicer, at, at, splicer->file->newline);
}

static struct strings comments_in(const struct yaml_splicer *splicer, struct yaml_entry *first,
                                  size_t count, size_t from, size_t to)
{
    return layout_comments(splicer->arena, splicer->file->text, (struct yaml_entries){first, count},
                           from, to);
}

static bool is_spread(const struct yaml_splicer *splicer, const struct yaml *node)
{
    return takes_lines(node) &&
           layout_starts_line(splicer->file->text, node->children.items[0].key_start);
}

static size_t indent_at(struct span text, size_t at)
{
    size_t line = layout_line_start(text, at);
    return layout_skip(text, line, " \t") - line;
}

static const char *anchor_of(const struct yaml *node)
{
    return node->alias_end ? NULL : node->anchor;
}

static void replace_in_brackets(struct yaml_splicer *splicer, const struct yaml *parent,
                                struct yaml_entry entry, const struct yaml *value)
{
    struct span text = splicer->file->text;
    const struct yaml *node = entry.node;
    CLEANUP(buffer_free) struct buffer new = {0};
    struct yaml_writer writer = {&new, splicer->file, splicer->json,
                                 parent &&is_spread(splicer, parent)};
    size_t start = layout_start(node);
    size_t end = layout_end(text, node);
    if (start == end && node->key) {
        start = node->key_end;
        buffer_append_text(&new, ": ");
    }
    struct strings comments = comments_in(splicer, &entry, 1, start, end);
    FOR_EACH (comment, comments) {
        buffer_printf(&new, " %s", *comment);
        write_break(&writer, layout_column(text, entry.start) + 1);
    }
    if (anchor_of(node))
        buffer_printf(&new, "&%s ", node->anchor);
    write_flow_value(&writer, value, indent_at(text, entry.start));
    add(splicer, start, end, buffer_text(&new));
}

/* `lead` is just past the colon or the dash. */
static void replace_in_block(struct yaml_splicer *splicer, struct yaml_entry entry, size_t lead,
                             const struct yaml *value)
{
    struct span text = splicer->file->text;
    const struct yaml *node = entry.node;
    CLEANUP(buffer_free) struct buffer new = {0};
    struct yaml_writer writer = {.text = &new, .file = splicer->file};
    size_t end = layout_end(text, node);
    bool within_line = !takes_lines(value) && layout_line_start(text, end) <= lead &&
                       !layout_is_block_text(text, layout_last(node));
    if (!within_line)
        end = layout_line_end(text, end);
    write_block_value(&writer, value, anchor_of(node), comments_in(splicer, &entry, 1, lead, end),
                      layout_column(text, entry.start));
    size_t size = new.size - (within_line ? strlen(splicer->file->newline) : 0);
    add(splicer, lead, end, arena_copy(splicer->arena, buffer_text(&new), size));
}

int splice_value(struct yaml_splicer *splicer, const struct yaml *parent, struct yaml_entry entry,
                 const struct yaml *value, struct error *error)
{
    struct span text = splicer->file->text;
    const struct yaml *node = entry.node;
    if (parent ? parent->flow : node->flow) {
        replace_in_brackets(splicer, parent, entry, value);
        return 0;
    }
    size_t sign = node->key ? layout_skip(text, node->key_end, " \t") : entry.start;
    if (!parent || layout_byte(text, sign) != (node->key ? ':' : '-'))
        return error_set(error, "line %zu: a value that is written this way cannot be replaced",
                         node->line);
    replace_in_block(splicer, entry, sign + 1, value);
    return 0;
}

/* The first entry of a list's item shares the line of its dash, so its place is kept for whatever
 * comes next. */
static void splice_lines(struct yaml_splicer *splicer, const struct yaml_gap *gap)
{
    struct span text = splicer->file->text;
    struct yaml_entry *entries = gap->entries.items;
    size_t column = layout_column(text, layout_content(text, gap->parent));
    const struct yaml *last = entries[gap->end - 1].node;
    size_t end = layout_line_end(text, layout_end(text, last));
    size_t start = gap->first < gap->end ? entries[gap->first].start : end;
    bool beside_dash = start < end && !layout_starts_line(text, start);

    CLEANUP(buffer_free) struct buffer new = {0};
    struct yaml_writer writer = {.text = &new, .file = splicer->file};
    struct strings comments =
        comments_in(splicer, entries + gap->first, gap->end - gap->first, start, end);
    FOR_EACH (comment, comments) {
        write_indent(&writer, column);
        buffer_printf(&new, "%s%s", *comment, splicer->file->newline);
    }
    FOR_EACH (entry, gap->added.children) {
        write_indent(&writer, column);
        write_block_entry(&writer, entry, column);
    }

    if (start == end)
        end_line(splicer, last, end);
    if (!beside_dash)
        add(splicer, start < end ? layout_line_start(text, start) : end, end, buffer_text(&new));
    else if (new.size > 0)
        add(splicer, start, end, buffer_text(&new) + column);
    else
        add(splicer, start, layout_skip(text, end, " \r\n"), "");
}

static void splice_before_comma(struct yaml_splicer *splicer, const struct yaml_gap *gap)
{
    struct yaml_entry *first = &gap->entries.items[gap->first];
    size_t end = gap->entries.items[gap->end].start;
    CLEANUP(buffer_free) struct buffer new = {0};
    struct yaml_writer writer = {.text = &new, .file = splicer->file};
    struct strings comments = comments_in(splicer, first, gap->end - gap->first, first->start, end);
    FOR_EACH (comment, comments) {
        buffer_printf(&new, " %s", *comment);
        write_break(&writer, layout_column(splicer->file->text, first->start));
    }
    add(splicer, first->start, end, buffer_text(&new));
}

/* JSON allows no comma after the last entry, so this starts at the end of the one before. */
static void splice_before_bracket(struct yaml_splicer *splicer, const struct yaml_gap *gap)
{
    struct span text = splicer->file->text;
    struct yaml_entry *entries = gap->entries.items;
    bool follows = gap->first > 0;
    size_t start = follows ? layout_end(text, entries[gap->first - 1].node) : entries[0].start;
    size_t end = layout_end(text, entries[gap->end - 1].node);
    size_t column = layout_column(text, entries[0].start);
    size_t after = layout_skip(text, end, " \t,");
    if (takes_lines(&gap->added) && layout_byte(text, after) == '#')
        while (end < text.size && !strchr("\r\n", text.data[end]))
            end++;

    CLEANUP(buffer_free) struct buffer new = {0};
    struct yaml_writer writer = {&new, splicer->file, splicer->json,
                                 layout_starts_line(text, entries[0].start)};
    struct strings comments =
        comments_in(splicer, entries + gap->first, gap->end - gap->first, start, end);
    buffer_append_text(&new, follows && takes_lines(&gap->added) ? "," : "");
    FOR_EACH (comment, comments) {
        buffer_printf(&new, " %s", *comment);
        write_break(&writer, column);
    }
    FOR_EACH (entry, gap->added.children) {
        bool is_first = entry == gap->added.children.items;
        buffer_append_text(&new, is_first ? "" : ",");
        bool is_placed = is_first && (!follows || comments.count > 0);
        if (!is_placed && writer.spread)
            write_break(&writer, column);
        else if (!is_placed)
            buffer_append_text(&new, " ");
        write_flow_entry(&writer, entry, column);
    }
    add(splicer, start, end, buffer_text(&new));
}

void splice_gap(struct yaml_splicer *splicer, const struct yaml_gap *gap)
{
    if (gap->first == gap->end && !takes_lines(&gap->added))
        return;
    if (!gap->parent->flow)
        splice_lines(splicer, gap);
    else if (gap->end < gap->entries.count)
        splice_before_comma(splicer, gap);
    else
        splice_before_bracket(splicer, gap);
}

void splice_document(struct yaml_splicer *splicer, const struct yaml *document)
{
    const struct yaml_file *file = splicer->file;
    size_t count = file->documents->children.count;
    CLEANUP(buffer_free) struct buffer new = {0};
    struct yaml_writer writer = {.text = &new, .file = file};
    if (count > 0 || splicer->splices.count > 0)
        buffer_printf(&new, "---%s", file->newline);
    FOR_EACH (entry, document->children)
        write_block_entry(&writer, entry, 0);
    end_line(splicer, count > 0 ? &file->documents->children.items[count - 1] : NULL,
             file->text.size);
    add(splicer, file->text.size, file->text.size, buffer_text(&new));
}

void splice_finish(struct yaml_splicer *splicer)
{
    const struct yaml_file *file = splicer->file;
    struct splice *last = last_splice(splicer);
    if (last && last->end == file->text.size && lacks_final_break(file->text) &&
        text_ends_with(last->text, file->newline))
        last->text =
            arena_copy(splicer->arena, last->text, strlen(last->text) - strlen(file->newline));
}
