#include "base/buffer.h"
#include "formats/dockerfile/dockerfile.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

/* The settings of one kind as "name=value[options]@line", with ? for one in doubt; or the error. */
static const char *describe_stage(struct arena *arena, const char *text, enum setting_kind kind,
                                  struct build_options options)
{
    struct reading reading = {.arena = arena, .path = "Dockerfile", .text = span_of(text)};
    struct error error = {0};
    if (dockerfile_read_stage(&reading, options, &error) < 0)
        return arena_printf(arena, "%s%s", error.message,
                            error.code == ENOEXEC ? " (ENOEXEC)" : "");
    CLEANUP(buffer_free) struct buffer out = {0};
    FOR_EACH_SETTING (setting, &reading.workloads.items[0], kind) {
        buffer_join(&out, " ", setting->name ? arena_printf(arena, "%s=", setting->name) : "");
        buffer_append_text(&out, setting->value ? setting->value : setting->doubt ? "?" : "");
        if (setting->options)
            buffer_printf(&out, "[%s]", setting->options);
        buffer_printf(&out, "@%zu", setting->line);
    }
    return arena_strdup(arena, buffer_text(&out));
}

static const char *describe(struct arena *arena, const char *text, enum setting_kind kind)
{
    return describe_stage(arena, text, kind, (struct build_options){0});
}

static const struct {
    const char *text;
    enum setting_kind kind;
    const char *expected;
} readings[] = {
    {"  from a\n\tuSeR 1", SETTING_USER, "1@2"},
    {"FROM a\nENV A=1 \\ \n# c\n\n  B=2\\\n3\nENV C d  e", SETTING_VARIABLE,
     "A=1@2 B=23@5 C=d  e@7"},
    {"FROM a\nRUN a \\\\\nUSER 1", SETTING_USER, "1@3"},
    {"# syntax=x\n# Escape = `\nFROM a\nENV A=C:\\ `\n B=`$", SETTING_VARIABLE, "A=C:\\@4 B=$@5"},
    {"# c\n# escape=`\nFROM a\nENV A=`", SETTING_VARIABLE, "A=`@4"},
    {"FROM a\nRUN <<A cat <<-'B'\nUSER 1\nA\nUSER 2\n\tB\nUSER 3", SETTING_USER, "3@7"},
    {"FROM a\nCOPY << A /a\nUSER 1\nA", SETTING_USER, ""},
    {"FROM a\nRUN echo '<<A' <<<b\nUSER 1", SETTING_USER, "1@3"},
    {"FROM a\nMAINTAINER O'Brien\nUSER 1", SETTING_USER, "1@3"},

    {"FROM a AS b\nUSER 1\nFROM c", SETTING_USER, ""},
    {"FROM a as B\nUSER 1\nFROM c AS d\nUSER 2\nFROM b", SETTING_USER, "1@2"},
    {"FROM a AS b\nFROM c\nCOPY --from=0 x y\nCOPY --from=d/e x y\nFROM b", SETTING_IMAGE,
     "c[earlier-stage]@2 d/e[earlier-stage]@4 a@1"},
    {"FROM a AS b\nFROM c\nCOPY --from=B x y\nCOPY --from=d x y", SETTING_IMAGE,
     "a[earlier-stage]@1 ?[earlier-stage]@4 c@2"},
    {"FROM a\nUSER 1\nFROM b\nFROM 0", SETTING_USER, "1@2"},
    {"FROM a AS a\nFROM a", SETTING_IMAGE, "a@1"},
    {"FROM a AS b\nONBUILD USER 1\nFROM b", SETTING_USER, "1@2"},
    {"FROM a\nONBUILD USER 1", SETTING_USER, ""},
    {"FROM a AS b-amd64\nUSER 1\nFROM --platform=$BUILDPLATFORM b-$TARGETARCH", SETTING_USER,
     "1@2"},

    {"ARG A=1\nFROM a:$A", SETTING_IMAGE, "a:1@2"},
    {"ARG A\nFROM a:$A", SETTING_IMAGE, "?@2"},
    {"ARG A=1\nFROM a\nUSER $A", SETTING_USER, "?@3"},
    {"ARG A=1\nFROM a\nARG A\nUSER $A", SETTING_USER, "1@4"},
    {"FROM a\nENV A=0\nARG A=1\nARG A=1\nUSER $A", SETTING_USER, "?@5"},
    {"FROM a\nARG A=0\nENV A=1\nARG A\nUSER $A", SETTING_USER, "1@5"},
    {"FROM a\nARG G\nUSER 1:$G", SETTING_USER, "1@3"},
    {"FROM a\nARG A\nENV B=$A PATH=/b:$PATH", SETTING_VARIABLE, "B=?@3 PATH=/b:${PATH}@3"},
    {"FROM a\nENV A=1\nENV A=2 B=$A", SETTING_VARIABLE, "A=2@3 B=1@3"},
    {"ARG A=1\nFROM a\nENV B=2\nFROM c\nLABEL \"d e\"=3", SETTING_TEXT,
     "A=1[build argument]@1 B=2[variable of another stage]@3 d e=3[label]@5"},

    {"FROM a\nWORKDIR /b\nWORKDIR c", SETTING_DIRECTORY, "/b@2 /b/c@3"},
    {"FROM a\nVOLUME [\"/b c\"]\nVOLUME /d /e", SETTING_MOUNT,
     "/b c=[volume]@2 /d=[volume]@3 /e=[volume]@3"},
    {"FROM a\nHEALTHCHECK --retries=1 CMD b\nHEALTHCHECK none", SETTING_HEALTHCHECK,
     "true@2 false@3"},
    {"FROM a\nCMD [\"b\"]\nENTRYPOINT [c]", SETTING_ARGUMENT, "/bin/sh@3 -c@3 [c]@3 b@2"},
    {"FROM a AS b\nCMD c\nFROM b\nSHELL [\"d\"]\nENTRYPOINT e", SETTING_ARGUMENT, "d@5 e@5"},
    {"FROM a\nARG B='c d' E=f\nRUN g \\\n# h\n $B\nRUN [\"i\", \"j k\"]", SETTING_STEP,
     "FROM=a@1 ARG='B=c d' E=f@2 RUN=B='c d' g \\\n\\\n $B@3 RUN=i 'j k'@6"},
};

static void instructions_are_read_as_buildkit_reads_them(void **state)
{
    FOR_EACH_IN_TABLE (reading, readings)
        assert_string_equal(describe(*state, reading->text, reading->kind), reading->expected);
}

static void line_endings_make_no_difference(void **state)
{
    FOR_EACH_IN_TABLE (reading, readings) {
        CLEANUP(buffer_free) struct buffer text = {0};
        for (const char *at = reading->text; *at; at++)
            buffer_append(&text, *at == '\n' ? "\r\n" : at, *at == '\n' ? 2 : 1);
        assert_string_equal(describe(*state, text.data, reading->kind), reading->expected);
    }
}

static void every_form_of_substitution_is_made(void **state)
{
    static const char *const cases[][2] = {
        {"$A${A}", "a.b.ca.b.c"},
        {"'$A'\\$A\"\\$\\a$E\"", "$A$A$\\a"},
        {"${E:-x}${E-y}${U-z}", "xz"},
        {"${E:+x}${E+y}${U+z}", "y"},
        {"${U:-${E:-$A}}", "a.b.c"},
        {"${A:?x}", "a.b.c"},
        {"${A#*.}/${A##*.}", "b.c/c"},
        {"${A%.*}/${A%%.*}", "a.b/a"},
        {"${A/./-}/${A//./-}", "a-b.c/a-b-c"},
        {"${A/?.b/}${A#\\*}", ".ca.b.c"},
        {"$U$1$", "$"},
    };
    FOR_EACH_IN_TABLE (pair, cases)
        assert_string_equal(
            describe(*state,
                     arena_printf(*state, "FROM scratch\nARG A=a.b.c E=\nENV V=%s", (*pair)[0]),
                     SETTING_VARIABLE),
            arena_printf(*state, "V=%s@3", (*pair)[1]));
}

static void a_users_name_gives_way_to_the_uid_that_the_build_gives_it(void **state)
{
    static const char *const cases[][2] = {
        {"useradd -o -u 0 app", "app=0:g"},
        {"useradd -mou0 -s /bin/sh $NAME", "app=0:g"},
        {"useradd app --uid=1000 && usermod --non-unique --uid 0 app", "app=0:g"},
        {"adduser -D -G g -u 1000 app && adduser app wheel", "app=1000:g"},
        {"adduser --system --ingroup g app", "app=[non-root]"},
        {"useradd -u $ID app", "app=[non-root]"},
        {"useradd -o -u $ID app", "app=?"},
        {"useradd app && sed -i s/1000/0/ /etc/passwd", "app=?"},
        {"useradd app && sed -i s/ash/bash/ /etc/passwd", "app=[non-root]"},
        {"echo app:x:0:0::/:/bin/sh >>/etc/passwd", "app=0:g"},
        {"useradd -o -u 0 -g app other", "app:g"},
    };
    FOR_EACH_IN_TABLE (pair, cases)
        assert_string_equal(
            describe(*state,
                     arena_printf(*state, "FROM a\nARG NAME=app\nRUN %s\nUSER app:g", (*pair)[0]),
                     SETTING_USER),
            arena_printf(*state, "%s@4", (*pair)[1]));
}

static void a_build_chooses_its_stage_and_arguments(void **state)
{
    static const char text[] = "FROM a AS b\nARG U=1\nUSER $U\nFROM b\nUSER 2";
    const char *argument = "U=0";
    struct build_options options = {"B", {&argument, 1}};
    assert_string_equal(describe_stage(*state, text, SETTING_USER, options), "0@3");
    argument = "U";
    assert_string_equal(describe_stage(*state, text, SETTING_USER, options), "?@3");
    options.stage = "c";
    assert_string_equal(describe_stage(*state, text, SETTING_USER, options),
                        "line 1: no stage has the target's name");
}

static void a_mistake_is_named_with_its_line(void **state)
{
    static const char *const cases[][2] = {
        {"# c", "line 1: there is no FROM"},
        {"\nRUN a", "line 2: only ARG may come before the first FROM"},
        {"FROM a\nRUN b\n && c", "line 3: unknown instruction*"},
        {"# c\rFROM a", "line 1: lines must end in LF*"},
        {"FROM a b", "line 1: FROM takes*"},
        {"FROM a\nUSER", "line 2: USER needs an argument"},
        {"FROM a\nENV A", "line 2: ENV takes NAME=value"},
        {"FROM a\nENV A='b", "line 2: a quote is not closed"},
        {"FROM a\nENV A=${B", "line 2: a ${...} is not closed*"},
        {"FROM a\nRUN <<A\nb", "line 2: the here-document has no end"},
        {"FROM a\nCMD [1]", "line 2: the list after CMD may hold only strings"},
        {"FROM a\nONBUILD FROM b", "line 2: FROM cannot follow ONBUILD"},
        {"# escape=x", "line 1: the escape character must*"},
        {"FROM {{ base }}", "line 1: it is an unrendered template*(ENOEXEC)"},
        {"FROM a:%%TAG%%", "line 1: it is an unrendered template*(ENOEXEC)"},
        {"FROM a\n{% if b %}\nUSER c\n{% endif %}",
         "line 2: it is an unrendered template*(ENOEXEC)"},
        {"FROM a\nRUN b '{{.C}}' ${D%%E}", ""},
    };
    FOR_EACH_IN_TABLE (pair, cases) {
        const char *result = describe(*state, (*pair)[0], SETTING_USER);
        if (fnmatch((*pair)[1], result, 0) != 0)
            fail_msg("%s gave %s", (*pair)[0], result);
    }
}

static void a_nul_byte_does_not_hide_the_rest(void **state)
{
    static const char text[] = "FROM a\nUSER 1\0\nUSER 0";
    struct reading reading = {.arena = *state, .text = {text, sizeof text - 1}};
    struct error error;
    assert_int_equal(dockerfile_read(&reading, &error), -1);
    assert_string_equal(error.message, "line 2: a NUL byte");
}

static void size_and_growth_are_bounded(void **state)
{
    static const char *const cases[][3] = {
        {"ENV A=a\n", "ENV A=$A$A\n", "grow too large"},
        {"ENV A=a\n", "ENV A=${A//a/$A$A}\n", "grow too large"},
        {"ENV A=", "${A:-", "nested more than"},
        {"", "FROM b\n", "more than 1000 stages"},
    };
    FOR_EACH_IN_TABLE (parts, cases) {
        CLEANUP(buffer_free) struct buffer text = {0};
        buffer_printf(&text, "FROM a\n%s", (*parts)[0]);
        for (int i = 0; i < 1001; i++)
            buffer_append_text(&text, (*parts)[1]);
        assert_non_null(strstr(describe(*state, text.data, SETTING_USER), (*parts)[2]));
    }
}

static void damaged_text_is_read_or_refused_without_being_quoted(void **state)
{
    static const char bytes[] = "\"'\\`[]{}$=#<-:/% \n";
    uint64_t seed = 1;
    (void)state;
    for (int round = 0; round < 5000; round++) {
        CLEANUP(arena_free) struct arena arena = {0};
        char *text = arena_printf(&arena, "%s\nENV hush=${hush:-hush}\nUSER hush",
                                  readings[random_below(&seed, COUNT_OF(readings))].text);
        for (int i = 0; i < 3; i++)
            text[random_below(&seed, (uint32_t)strlen(text))] =
                bytes[random_below(&seed, sizeof bytes - 1)];
        const char *result = describe(&arena, text, SETTING_PORT);
        assert_true(!*result || text_matches(result, "line?[1-9]*:?*"));
        assert_null(strcasestr(result, "hush"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(instructions_are_read_as_buildkit_reads_them),
        TEST(line_endings_make_no_difference),
        TEST(every_form_of_substitution_is_made),
        TEST(a_users_name_gives_way_to_the_uid_that_the_build_gives_it),
        TEST(a_build_chooses_its_stage_and_arguments),
        TEST(a_mistake_is_named_with_its_line),
        TEST(a_nul_byte_does_not_hide_the_rest),
        TEST(size_and_growth_are_bounded),
        TEST(damaged_text_is_read_or_refused_without_being_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
