#include "tests/unit/unit.h"

#include "base/buffer.h"
#include "hardening/edit/yaml_edit.h"

#include <string.h>

/* A line for each: "= PATH VALUE" sets, "+ PATH VALUE" appends and "- PATH" removes. A path has
 * dots between its steps, and starts with the number of a document; "." is the list of those. */
static struct yaml_changes changes_of(struct arena *arena, const char *script)
{
    struct yaml_changes changes = {0};
    struct strings lines = text_split(arena, span_of(script), "\n");
    FOR_EACH (line, lines) {
        const char *rest = *line + 2;
        struct strings steps = text_split(arena, (struct span){rest, strcspn(rest, " ")}, ".");
        struct yaml_change change = {.verb = **line == '=' ? YAML_SET : YAML_APPEND,
                                     .value = strchr(rest, ' ')};
        change.verb = **line == '-' ? YAML_REMOVE : change.verb;
        uint64_t index = 0;
        FOR_EACH (step, steps)
            change.path = text_to_number(*step, 10, &index)
                              ? yaml_path_item(arena, change.path, index)
                              : yaml_path_key(arena, change.path, *step);
        APPEND(arena, changes, change);
    }
    return changes;
}

/* The result, or else the error. */
static const char *edited(struct arena *arena, const char *text, const char *script)
{
    struct yaml_changes changes = changes_of(arena, script);
    struct yaml_file file;
    struct splices splices = {0};
    struct span result;
    struct error error;
    if (yaml_file_parse(arena, span_of(text), &file, &error) < 0 ||
        yaml_edit(arena, &file, changes, &splices, &error) < 0 ||
        splices_apply(arena, file.text, splices, &result, &error) < 0 ||
        yaml_edit_check(arena, &file, changes, result, &error) < 0)
        return arena_strdup(arena, error.message);
    return result.data;
}

struct example {
    const char *before, *script, *after;
};

static void check_examples(struct arena *arena, const struct example *examples, size_t count)
{
    size_t wrong = 0;
    for (const struct example *example = examples; example < examples + count; example++) {
        const char *found = edited(arena, example->before, example->script);
        if (!text_equal(found, example->after))
            print_error("%s\n%s\nexpected:\n%s\nfound:\n%s\n", example->before, example->script,
                        example->after, found);
        wrong += !text_equal(found, example->after);
    }
    assert_int_equal(wrong, 0);
}

#define CHECK(examples) check_examples(*state, examples, COUNT_OF(examples))

static void new_text_follows_the_habits_of_the_file(void **state)
{
    static const struct example examples[] = {
        {"a:\n    b: 1 # one\n\n# end\n", "= 0.a.c.d x\n+ 0.a.c.e ALL",
         "a:\n    b: 1 # one\n    c:\n        d: x\n        e:\n            - ALL\n\n# end\n"},
        {"a:\n- x\n", "+ 0.a y1\n= 0.b [{k: v, l: [z]}]",
         "a:\n- x\n- y1\nb:\n- k: v\n  l:\n  - z\n"},
        {"\xef\xbb\xbf"
         "a: \xc3\xa9\r\nb: 1\r\n",
         "= 0.b 2\n= 0.c.d 3",
         "\xef\xbb\xbf"
         "a: \xc3\xa9\r\nb: 2\r\nc:\r\n  d: 3\r\n"},
        {"a: 1", "= 0.b 2", "a: 1\nb: 2"},
        {"a: [x]\nb: {k: v}\n", "+ 0.a 'p:q'\n= 0.b.l.m 1",
         "a: [x, \"p:q\"]\nb: {k: v, l: {m: 1}}\n"},
        {"a: [\n  x, # why\n]\n", "+ 0.a z", "a: [\n  x, # why\n  z\n]\n"},
        {"a: 1\n---\nb: 1\n", "= 1.b 2\n+ . {c: [d]}", "a: 1\n---\nb: 2\n---\nc:\n  - d\n"},
        {"", "+ . {c: !override [d], e: !reset null}", "c: !override\n  - d\ne: !reset null\n"},
    };
    CHECK(examples);
}

static void json_stays_json(void **state)
{
    static const struct example examples[] = {
        {"{\n    \"a\": {\n        \"b\": 1\n    },\n    \"z\": 0\n}\n",
         "= 0.a.c [ALL, true]\n- 0.z",
         "{\n    \"a\": {\n        \"b\": 1,\n        \"c\": [\n            \"ALL\",\n"
         "            true\n        ]\n    }\n}\n"},
        {"{\"a\":{},\"b\":1,\"c\":2}", "= 0.a.k 1Gi\n- 0.b", "{\"a\":{\"k\": \"1Gi\"},\"c\":2}"},
    };
    CHECK(examples);
}

static void empty_values_are_filled_and_left_valid(void **state)
{
    static const struct example examples[] = {
        {"a: # note\nb: {}\nc: ~\nd:\n", "= 0.a.k 1\n= 0.b.k 1\n+ 0.c x\n= 0.d 1",
         "a: # note\n  k: 1\nb:\n  k: 1\nc:\n  - x\nd: 1\n"},
        {"a:\n  - x # note\nb:\n  k: v\n", "- 0.a.0\n- 0.b.k\n- 0.c.d", "a: [] # note\nb: {}\n"},
        {"a: 'x'   # so\nb: [1]\n", "= 0.a x\n= 0.b [1]", "a: 'x'   # so\nb: [1]\n"},
    };
    CHECK(examples);
}

static void what_is_removed_leaves_its_comments(void **state)
{
    static const struct example examples[] = {
        {"a: 1\nb: # one\n  # two\n  k: '# no'\nc: 1\n", "- 0.b", "a: 1\n# one\n# two\nc: 1\n"},
        {"- a: 1\n  b: 2\n- c: 1\n", "- 0.0.a\n- 0.1.c\n= 0.1.d 1", "- b: 2\n- d: 1\n"},
        {"a: [p, q, r, s]\n", "- 0.a.0\n- 0.a.1\n- 0.a.3", "a: [r]\n"},
    };
    CHECK(examples);
}

static void a_block_of_text_keeps_its_value(void **state)
{
    static const struct example examples[] = {
        {"a:\n  b: |\n    # text\n\nc: 1\n", "= 0.a.d 1",
         "a:\n  b: |\n    # text\n  d: 1\n\nc: 1\n"},
        {"a: |+\n  text\n\n", "= 0.b 1", "a: |+\n  text\n\nb: 1\n"},
        {"a: |\n  text", "= 0.b 1", "a: |-\n  text\nb: 1"},
        {"a: > # note\n  text\nb: 1\n", "= 0.a x", "a: x # note\nb: 1\n"},
    };
    CHECK(examples);
}

static void other_users_of_an_anchor_keep_their_values(void **state)
{
    static const struct example examples[] = {
        {"x: &x\n  l: [p]\na:\n  <<: *x\nb: *x\n", "+ 0.a.l q\n= 0.b.k 1",
         "x: &x\n  l: [p]\na:\n  <<: *x\n  l:\n    - p\n    - q\nb:\n  <<: *x\n  k: 1\n"},
        {"x: &x {k: 1, l: 2}\na:\n  <<: *x\n  m: 3\n", "- 0.a.k",
         "x: &x {k: 1, l: 2}\na:\n  m: 3\n  l: 2\n"},
        {"a: &x\n  k: 1\nb:\n  <<: *x\n", "= 0.a.k 2", "a: &x\n  k: 2\nb:\n  <<: *x\n  k: 1\n"},
        {"a: &x\n  k: 1\nb:\n  <<: *x\n", "= 0.a.l 2", "a: &x\n  k: 1\n  l: 2\nb:\n  k: 1\n"},
        {"a: &x 1\nb: *x\nc: &y [p]\nd: *y\n", "= 0.a 2\n- 0.c", "a: &x 2\nb: 1\nd:\n  - p\n"},
    };
    CHECK(examples);
}

static void users_that_get_the_same_change_go_on_sharing(void **state)
{
    assert_string_equal(
        edited(*state, "a: &x\n  k: 1\nb:\n  <<: *x\nc: *x\n", "= 0.a.l 2\n= 0.b.l 2\n= 0.c.l 2"),
        "a: &x\n  k: 1\n  l: 2\nb:\n  <<: *x\nc: *x\n");
}

static void what_cannot_be_done_is_refused_with_its_line(void **state)
{
    static const struct example examples[] = {
        {"a: 1\nb: text\n", "= 0.b.k 1", "line 2: expected keys and values"},
        {"a: {k: 1}\n", "+ 0.a x", "line 1: expected a list"},
        {"a: [x]\n", "= 0.a.1 x", "line 1: the list has no item 2"},
        {"a: 1\rb: 2\r", "", "line 1: a line ends in a lone CR; save it with LF or CRLF"},
        {"? a\n: 1\n", "= 0.a 2", "line 1: a value that is written this way cannot be replaced"},
    };
    CHECK(examples);
}

static void the_check_sees_any_other_difference(void **state)
{
    static const struct {
        const char *result, *message;
    } cases[] = {
        {"a: 2 # note\nb: 1\n", "line 2: the edit would change another value here"},
        {"a: 1 # note\nb: '1'\n", "line 1: the edit would change another value here"},
        {"a: 2 # note\nb: '1'\nc: 1\n", "line 1: the edit would change another value here"},
        {"a: 2\nb: '1'\n", "the edit would lose a comment"},
        {"a: [", "the edit would break the file: "},
    };
    struct yaml_file file;
    struct error error;
    assert_int_equal(yaml_file_parse(*state, span_of("a: 1 # note\nb: '1'\n"), &file, &error), 0);
    FOR_EACH_IN_TABLE (each, cases) {
        struct yaml_changes changes = changes_of(*state, "= 0.a 2");
        assert_int_equal(yaml_edit_check(*state, &file, changes, span_of(each->result), &error),
                         -1);
        if (!text_starts_with(error.message, each->message))
            fail_msg("%s: %s", each->result, error.message);
    }
}

static void quoted_text_comes_back_as_the_same_string(void **state)
{
    static const char *const texts[] = {"",     "no",       "1:30",
                                        "0x1f", "a: b",     "a #b",
                                        "*x",   "\"\\\n\t", "\xc2\x85\xe2\x80\xa8\xf0\x9f\x94\x91",
                                        "x ",   "${A}",     "<<"};
    FOR_EACH_IN_TABLE (text, texts) {
        const char *script = arena_printf(*state, "= 0.a %s", yaml_quote(*state, *text));
        struct error error;
        const struct yaml *root =
            yaml_parse(*state, span_of(edited(*state, "a: 1\n", script)), &error);
        assert_string_equal(yaml_member(root, "a")->text, *text);
        assert_true(!yaml_member(root, "a")->plain || text_equal(*text, "${A}"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(new_text_follows_the_habits_of_the_file),
        TEST(json_stays_json),
        TEST(empty_values_are_filled_and_left_valid),
        TEST(what_is_removed_leaves_its_comments),
        TEST(a_block_of_text_keeps_its_value),
        TEST(other_users_of_an_anchor_keep_their_values),
        TEST(users_that_get_the_same_change_go_on_sharing),
        TEST(what_cannot_be_done_is_refused_with_its_line),
        TEST(the_check_sees_any_other_difference),
        TEST(quoted_text_comes_back_as_the_same_string),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
