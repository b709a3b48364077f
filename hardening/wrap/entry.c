#include "hardening/wrap/entry.h"

#include "base/buffer.h"
#include "formats/encoding.h"
#include "formats/json_values.h"

#include <string.h>

/* What stood in place of a list that we made, by the number of blanks after its bracket. */
enum { NO_MEMBER = 1 };
static const char *const stand_ins[] = {[2] = "null", [3] = "~", [4] = ""};

/* A line's start is not sought further back, or a file of one line would take quadratic time. */
enum { DEEPEST_INDENT = 256 };

static const char *slice(const struct editor *editor, size_t start, size_t end)
{
    return arena_copy(editor->arena, editor->text.data + start, end - start);
}

static const char *as_written(const struct editor *editor, const struct jsonc *value)
{
    return slice(editor, value->start, value->end);
}

static void splice(struct editor *editor, size_t start, size_t end, const char *text)
{
    APPEND(editor->arena, editor->splices, {start, end, text});
}

/* JSON's strings are TOML's and YAML's too. */
const char *word_quoted(struct arena *arena, const char *word)
{
    json_auto_t *string = json_text(word);
    AUTO_FREE char *text = must_have(json_dumps(string, JSON_ENCODE_ANY));
    return arena_strdup(arena, text);
}

/* The line break before `offset` and what follows it, if that is all of `fillers`. Else NULL. */
static const char *line_lead(const struct editor *editor, size_t offset, const char *fillers)
{
    const char *text = editor->text.data;
    size_t start = offset;
    while (start > 0 && offset - start < DEEPEST_INDENT && strchr(fillers, text[start - 1]))
        start--;
    if (start == 0 || !strchr("\r\n", text[start - 1]))
        return NULL;
    start -= start > 1 && text_starts_with(text + start - 2, "\r\n") ? 2 : 1;
    return slice(editor, start, offset);
}

/* What goes between two items of a list that has some. */
static const char *item_separator(const struct editor *editor, const struct jsonc *list)
{
    bool bracketed = editor->text.data[list->start] == '[';
    const char *lead = line_lead(editor, list->children.items[0].start, bracketed ? " \t" : " -");
    if (lead && !bracketed)
        return lead;
    return arena_printf(editor->arena, ",%s", lead ? lead : " ");
}

/* Puts `words` in place of the first `count` items, which are not all. */
static void replace_items(struct editor *editor, const struct jsonc *list, size_t count,
                          struct strings words)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    const char *separator = item_separator(editor, list);
    FOR_EACH (word, words)
        buffer_printf(&text, "%s%s", *word, separator);
    splice(editor, list->children.items[0].start, list->children.items[count].start,
           arena_strdup(editor->arena, buffer_text(&text)));
}

/* The line break and indent that would start another member beside `program`, where members
 * stand on lines of their own with no commas. Else NULL. */
static const char *member_line(const struct editor *editor, const struct mcp_server_entry *entry)
{
    if (editor->format == DOCUMENT_JSON ||
        (editor->format == DOCUMENT_YAML && editor->text.data[entry->holder->start] == '{'))
        return NULL;
    const char *lead = line_lead(editor, entry->program->key_start, " \t-");
    if (entry->program->key_start == encoding_mark_size(editor->text))
        return strstr(editor->text.data, "\r\n") ? "\r\n" : "\n";
    return lead ? text_replace(editor->arena, lead, "-", " ") : NULL;
}

/* `"args": `, spelled as the program's key is, after any dotted keys that lead to it. */
static const char *args_key(const struct editor *editor, const struct jsonc *program)
{
    const char *head = slice(editor, program->key_start, program->start);
    const char *last = NULL;
    for (const char *at = head; (at = strstr(at, program->key)); at++)
        last = at;
    if (!last)
        return head;
    return arena_printf(editor->arena, "%.*sargs%s", (int)(last - head), head,
                        last + strlen(program->key));
}

static void add_args(struct editor *editor, const struct mcp_server_entry *entry, const char *items)
{
    const struct jsonc *program = entry->program;
    const char *lead = member_line(editor, entry);
    size_t at = program->end;
    if (lead) {
        at += strcspn(editor->text.data + at, "\r\n");
    } else {
        lead = line_lead(editor, program->key_start, " \t");
        lead = arena_printf(editor->arena, ",%s", lead ? lead : " ");
    }
    splice(editor, at, at,
           arena_printf(editor->arena, "%s%s[ %s ]", lead, args_key(editor, program), items));
}

/* False unless it still stands where add_args() put it. */
static bool remove_args(struct editor *editor, const struct mcp_server_entry *entry,
                        const struct jsonc *args)
{
    const char *text = editor->text.data;
    size_t start = entry->program->end;
    if (member_line(editor, entry)) {
        const char *lead = line_lead(editor, args->key_start, " \t");
        if (!lead)
            return false;
        start = args->key_start - strlen(lead);
    } else if (start + strspn(text + start, ", \t\r\n") != args->key_start) {
        return false;
    }
    splice(editor, start, args->end, "");
    return true;
}

static void replace_null(struct editor *editor, const struct jsonc *args, const char *items)
{
    const char *written = as_written(editor, args);
    int blanks = COUNT_OF(stand_ins) - 1;
    while (blanks > NO_MEMBER && !text_equal(stand_ins[blanks], written))
        blanks--;
    splice(editor, args->start, args->end,
           arena_printf(editor->arena, "%s[%*s%s ]", *written ? "" : " ", blanks, "", items));
}

static void fill_args(struct editor *editor, const struct mcp_server_entry *entry,
                      const struct jsonc *args, struct strings words)
{
    const char *items = text_join(editor->arena, words, ", ");
    if (!args)
        add_args(editor, entry, items);
    else if (args->type == JSONC_NULL)
        replace_null(editor, args, items);
    else if (args->children.count == 0)
        splice(editor, args->start + 1, args->start + 1, items);
    else
        replace_items(editor, args, 0, words);
}

static void empty_args(struct editor *editor, const struct mcp_server_entry *entry,
                       const struct jsonc *args)
{
    const char *text = editor->text.data;
    size_t first = args->children.items[0].start;
    size_t last = args->children.items[args->children.count - 1].end;
    if (text[args->start] != '[') {
        size_t colon = args->key_start + strcspn(text + args->key_start, ":");
        splice(editor, colon + 1, last, " []");
        return;
    }
    size_t blanks = strspn(text + args->start + 1, " ");
    bool ours = first == args->start + 1 + blanks && blanks < COUNT_OF(stand_ins);
    if (ours && blanks == NO_MEMBER && remove_args(editor, entry, args))
        return;
    if (ours && stand_ins[blanks])
        splice(editor, args->start - !*stand_ins[blanks], args->end, stand_ins[blanks]);
    else if (text[last + strspn(text + last, " \t\r\n")] == ',')
        splice(editor, args->start, args->end, "[]");
    else
        splice(editor, first, last, "");
}

/* The program is a string, and the other words are in "args". */
static void edit_program_and_args(struct editor *editor, const struct mcp_server_entry *entry,
                                  const struct jsonc *args, size_t count, struct strings words)
{
    const struct jsonc *program = entry->program;
    if (words.count == 0) {
        splice(editor, program->start, program->end,
               as_written(editor, &args->children.items[count - 1]));
        if (count == args->children.count)
            empty_args(editor, entry, args);
        else
            replace_items(editor, args, count, words);
        return;
    }
    splice(editor, program->start, program->end, words.items[0]);
    if (count == 0)
        APPEND(editor->arena, words, as_written(editor, program));
    struct strings rest = {words.items + 1, words.count - 1};
    if (count == 0)
        fill_args(editor, entry, args, rest);
    else
        replace_items(editor, args, count - 1, rest);
}

static int check_unshared(const struct jsonc *value, struct error *error)
{
    if (!value || !value->shared)
        return 0;
    return error_set(error,
                     "line %zu: other values may share this one, through a YAML anchor or alias; "
                     "write the server's command and args out",
                     value->line);
}

/* `list` has the words up to the item at `last`. */
static int check_list(const struct mcp_server_entry *entry, const struct jsonc *list, size_t last,
                      struct error *error)
{
    if (check_unshared(list, error) < 0)
        return -1;
    for (size_t i = 0; list && i <= last && i < list->children.count; i++) {
        if (check_unshared(&list->children.items[i], error) < 0)
            return -1;
        if (last > 0 && list->children.items[i].type == JSONC_NULL)
            return error_set(error, "line %zu: take the null out of this list", list->line);
    }
    if (last > 0 && (!list || last >= list->children.count))
        return error_set(error, "line %zu: the command is spread over two lists; make them one",
                         entry->line);
    return 0;
}

int entry_replace_prefix(struct editor *editor, const struct mcp_server_entry *entry, size_t count,
                         struct strings prefix, struct error *error)
{
    bool listed = entry->program->type == JSONC_ARRAY;
    const struct jsonc *list = listed ? entry->program : jsonc_member(entry->holder, "args");
    if (check_unshared(entry->program, error) < 0 ||
        check_list(entry, list, listed || count == 0 ? count : count - 1, error) < 0)
        return -1;
    if (!listed && count == 1 && (!list || list->children.count == 0))
        return error_set(error, "line %zu: the command's arguments are not beside it", entry->line);

    struct strings words = {0};
    FOR_EACH (word, prefix)
        APPEND(editor->arena, words, word_quoted(editor->arena, *word));
    if (listed)
        replace_items(editor, list, count, words);
    else
        edit_program_and_args(editor, entry, list, count, words);
    return 0;
}
