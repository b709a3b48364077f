/* Random changes to random files. The same changes are made to a copy in jansson, where nothing is
 * shared, and the edited file must read as that copy. */
#include "tests/unit/unit.h"

#include "base/buffer.h"
#include "hardening/edit/yaml_edit.h"

#include <jansson.h>
#include <string.h>

enum { ROUNDS = 3000, DEPTH = 3, MAX_ANCHORS = 64 };

struct author {
    uint64_t seed;
    struct buffer text;
    const char *newline;
    int indent, list_indent;
    unsigned comments, names;
    struct {
        unsigned name;
        bool is_map;
    } anchors[MAX_ANCHORS];
    unsigned anchor_count;
};

#define ONE_IN(count) (random_below(&author->seed, count) == 0)
#define ANY(table) (table)[random_below(&author->seed, COUNT_OF(table))]

static const char *const KEYS[] = {"a", "b", "c", "d", "\xc3\xa9"};
static const char *const SCALARS[] = {"x",  "1",  "'1'",     "true", "\"a # b\"",       "~",
                                      "[]", "{}", "'it''s'", "a#b",  "\xe2\x82\xac uro"};
static const char *const VALUES[] = {"x",           "2",
                                     "'2'",         "null",
                                     "[]",          "{}",
                                     "[p, {q: r}]", "{a: x, k: [1]}",
                                     "!reset []",   "!override [x]",
                                     "\"l\\nm\""};

static void end_line(struct author *author)
{
    if (ONE_IN(5))
        buffer_printf(&author->text, " # note %u.", author->comments++);
    buffer_append_text(&author->text, author->newline);
}

static bool write_alias(struct author *author, const char *before, bool of_map)
{
    unsigned at = author->anchor_count ? random_below(&author->seed, author->anchor_count) : 0;
    if (author->anchor_count == 0 || (of_map && !author->anchors[at].is_map))
        return false;
    buffer_printf(&author->text, "%s*n%u", before, author->anchors[at].name);
    return true;
}

static void write_value(struct author *author, int depth, int column, bool flow, bool in_list);

static void write_entries(struct author *author, int depth, int column, bool flow, bool is_map,
                          bool on_this_line)
{
    unsigned count = 1 + random_below(&author->seed, 3);
    unsigned first_key = random_below(&author->seed, COUNT_OF(KEYS));
    unsigned merge_at = random_below(&author->seed, 5);
    for (unsigned i = 0; i < count; i++) {
        buffer_append_text(&author->text, flow && i > 0 ? ", " : "");
        if (flow && ONE_IN(4)) {
            end_line(author);
            buffer_printf(&author->text, "%*s", column + 1, "");
        } else if (!flow && (i > 0 || !on_this_line)) {
            if (ONE_IN(8))
                end_line(author);
            buffer_printf(&author->text, "%*s", column, "");
        }
        if (is_map && i == merge_at && write_alias(author, "<<: ", true)) {
            if (!flow)
                end_line(author);
            continue;
        }
        if (is_map)
            buffer_printf(&author->text, "%s:", KEYS[(first_key + i) % COUNT_OF(KEYS)]);
        else if (!flow)
            buffer_append_text(&author->text, "-");
        write_value(author, depth + 1, column, flow, !is_map);
    }
}

static void write_scalar(struct author *author, int column, bool flow)
{
    static const char *const headers[] = {"|", ">", "|-", "|+"};
    if (!flow && ONE_IN(8)) {
        buffer_printf(&author->text, " %s", ANY(headers));
        end_line(author);
        buffer_printf(&author->text, "%*s# text%s", column + 3, "", author->newline);
        return;
    }
    if (flow || !ONE_IN(8))
        buffer_printf(&author->text, " %s", ANY(SCALARS));
    if (!flow)
        end_line(author);
}

static void write_value(struct author *author, int depth, int column, bool flow, bool in_list)
{
    if (ONE_IN(5) && write_alias(author, " ", false)) {
        if (!flow)
            end_line(author);
        return;
    }
    unsigned name = ONE_IN(3) && author->names + 1 < MAX_ANCHORS ? ++author->names : 0;
    bool is_scalar = depth > DEPTH || ONE_IN(3);
    bool is_map = !is_scalar && !ONE_IN(3);
    bool tagged = !is_map && ONE_IN(12);
    if (name)
        buffer_printf(&author->text, " &n%u", name);
    buffer_append_text(&author->text, tagged ? " !override" : "");
    if (is_scalar) {
        write_scalar(author, column, flow);
    } else if (flow || ONE_IN(4)) {
        buffer_append_text(&author->text, is_map ? " {" : " [");
        write_entries(author, depth, column, true, is_map, false);
        buffer_printf(&author->text, "%s%s", ONE_IN(6) ? "," : "", is_map ? "}" : "]");
        if (!flow)
            end_line(author);
    } else if (in_list && !name && !tagged) {
        buffer_append_text(&author->text, " ");
        write_entries(author, depth, column + 2, false, is_map, true);
    } else {
        end_line(author);
        column += is_map || in_list ? author->indent : author->list_indent;
        write_entries(author, depth, column, false, is_map, false);
    }
    if (name) {
        author->anchors[author->anchor_count].name = name;
        author->anchors[author->anchor_count++].is_map = is_map;
    }
}

static struct span write_file(struct arena *arena, struct author *author)
{
    author->newline = ONE_IN(4) ? "\r\n" : "\n";
    author->indent = 1 + (int)random_below(&author->seed, 4);
    author->list_indent = ONE_IN(2) ? 0 : author->indent;
    buffer_append_text(&author->text, ONE_IN(8) ? "\xef\xbb\xbf" : "");
    write_entries(author, 0, 0, false, true, false);
    while (ONE_IN(4)) {
        buffer_printf(&author->text, "---%s", author->newline);
        write_entries(author, 0, 0, false, true, false);
    }
    size_t size = author->text.size - (ONE_IN(4) ? strlen(author->newline) : 0);
    struct span text = {arena_copy(arena, author->text.data, size), size};
    buffer_free(&author->text);
    return text;
}

/* Each node is [tag, value], and only "1", "2" and "true" depend on quotes. */
static json_t *model_of(const struct yaml *node)
{
    json_t *value = node->kind == YAML_KIND_MAP    ? json_object()
                    : node->kind == YAML_KIND_LIST ? json_array()
                                                   : json_null();
    if (node->text)
        value = json_sprintf("%s%s", node->plain && text_matches(node->text, "1 2 true") ? "=" : "",
                             node->text);
    FOR_EACH (child, node->children)
        if (child->key)
            json_object_set_new(value, child->key, model_of(child));
        else
            json_array_append_new(value, model_of(child));
    return json_pack("[s?o]", node->tag, value);
}

static json_t *model_of_text(struct arena *arena, const char *text)
{
    struct error error;
    const struct yaml *list = yaml_parse(arena, span_of(arena_printf(arena, "[%s]", text)), &error);
    return model_of(list->children.items);
}

/* Makes it to the model too. An item is removed only by the last, since that moves the others. */
static struct yaml_change make_change(struct arena *arena, struct author *author, json_t *model,
                                      bool is_last)
{
    struct yaml_change change = {.value = ANY(VALUES)};
    for (;;) {
        json_t *inner = json_array_get(model, 1);
        size_t size = json_array_size(inner);
        if (json_is_array(inner) && change.path && (size == 0 || ONE_IN(3))) {
            json_array_append_new(inner, model_of_text(arena, change.value));
            change.verb = YAML_APPEND;
            return change;
        }
        const char *key = json_is_object(inner) ? ANY(KEYS) : NULL;
        size_t index = key ? 0 : random_below(&author->seed, (uint32_t)size);
        bool is_document = !change.path;
        change.path = key ? yaml_path_key(arena, change.path, key)
                          : yaml_path_item(arena, change.path, index);
        model = key ? json_object_get(inner, key) : json_array_get(inner, index);
        const json_t *next = json_array_get(model, 1);
        if (is_document || ((json_is_array(next) || json_is_object(next)) && !ONE_IN(5)))
            continue;
        change.verb = (key || is_last) && ONE_IN(3) ? YAML_REMOVE : YAML_SET;
        if (change.verb == YAML_REMOVE)
            (void)(key ? json_object_del(inner, key) : json_array_remove(inner, index));
        else if (key)
            json_object_set_new(inner, key, model_of_text(arena, change.value));
        else
            json_array_set_new(inner, index, model_of_text(arena, change.value));
        return change;
    }
}

/* What is wrong with the result, or NULL. */
static const char *fault_of(struct arena *arena, const struct author *author, const json_t *model,
                            struct span result)
{
    struct error error;
    const struct yaml *documents = yaml_parse_all(arena, result, &error);
    if (!documents)
        return arena_strdup(arena, error.message);
    json_auto_t *found = model_of(documents);
    for (unsigned i = 0; i < author->comments; i++)
        if (!strstr(result.data, arena_printf(arena, "# note %u.", i)))
            return "a comment is lost";
    return json_equal(found, model) ? NULL : "the values differ";
}

static void an_edit_changes_no_other_value_and_loses_no_comment(void **state)
{
    (void)state;
    unsigned refused = 0;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        CLEANUP(arena_free) struct arena arena = {0};
        struct author author = {.seed = round};
        struct yaml_file file;
        struct error error;
        struct span text = write_file(&arena, &author);
        if (yaml_file_parse(&arena, text, &file, &error) < 0)
            fail_msg("%s\n%s", text.data, error.message);
        json_auto_t *model = model_of(file.documents);
        struct yaml_changes changes = {0};
        for (uint32_t left = 1 + random_below(&author.seed, 5); left > 0; left--)
            APPEND(&arena, changes, make_change(&arena, &author, model, left == 1));

        struct splices splices = {0};
        struct span result = span_of("");
        if (yaml_edit(&arena, &file, changes, &splices, &error) < 0 ||
            splices_apply(&arena, text, splices, &result, &error) < 0) {
            refused++;
            continue;
        }
        const char *fault = fault_of(&arena, &author, model, result);
        bool passes = yaml_edit_check(&arena, &file, changes, result, &error) == 0;
        if (passes && fault)
            fail_msg("%s\nbecame\n%s\n%s", text.data, result.data, fault);
        refused += !passes;
    }
    /* Such as a change that empties a document, or moves a comment into a block of text. */
    assert_in_range(refused, 0, ROUNDS / 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(an_edit_changes_no_other_value_and_loses_no_comment)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
