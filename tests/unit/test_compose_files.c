#include "tests/unit/composing.h"

#define OVERRIDE(members) "== compose.override.yml\nservices:\n  a:\n    " members "\n"

static void an_override_is_merged_by_composes_rules(void **state)
{
    static const struct example examples[] = {
        {SERVICE("cap_add: [KILL]") OVERRIDE("cap_add: [BPF]"), "cap-add",
         "cap-add KILL @compose.yaml:4; cap-add BPF @compose.override.yml:3"},
        {SERVICE("cap_add: [KILL]") OVERRIDE("cap_add: !override [BPF]"), "cap-add",
         "cap-add BPF @compose.override.yml:3"},
        {SERVICE("read_only: true") OVERRIDE("read_only: !reset true"), "read-only", ""},
        {"== c.yml\nservices: {a: !override {image: i, privileged: !reset true}}", "privileged",
         "privileged=true @c.yml:1"},
        {SERVICE("<<: !reset {read_only: true}"), "",
         "line 4: a tag on what << merges is not supported"},
        {SERVICE("user: 1") OVERRIDE("user:"), "user", "user=1 @compose.yaml:4"},
        {SERVICE("command: [a]") OVERRIDE("command: [b]"), "argument",
         "argument=b @compose.override.yml:3"},
        {SERVICE("volumes: ['/a:/d:ro']")
             OVERRIDE("volumes: [{type: bind, source: /b, target: /d}]"),
         "mount", "mount /d=/b (bind) @compose.override.yml:3"},
        {SERVICE("environment: [A=1, B=1]") OVERRIDE("environment: {B: 2}"), "variable",
         "variable A=1 @compose.yaml:4; variable B=2 @compose.override.yml:3"},
        {SERVICE("environment: {A: 1}") OVERRIDE("environment: {A: !reset }"), "variable", ""},
        {SERVICE("environment: [A=1]") OVERRIDE("environment: {A: !reset }"), "variable",
         "variable A=1 @compose.yaml:4"},
        {SERVICE("user: 1") "---\nservices: {a: {user: 2}}", "user", "user=2 @compose.yaml:6"},
        {SERVICE("env_file:\n    - e") "== e\n\n\nA=1", "variable", "variable A=1 @compose.yaml:5"},
    };
    CHECK_PLACES(examples);
}

static void what_is_extended_or_included_keeps_its_own_paths_and_lines(void **state)
{
    static const struct example examples[] = {
        {SERVICE("extends: b") "  b: {extends: c}\n  c: {pid: host}", "namespace",
         "namespace pid=host @compose.yaml:6"},
        {SERVICE("extends: {file: x/b.yml, service: b}") //
         "== x/b.yml\nservices: {b: {extends: {file: ../c.yml, service: c}, volumes: ['./d:/d']}}\n"
         "== c.yml\nservices: {c: {volumes: ['./e:/e']}}",
         "mount", "mount /e=/p/e (bind) @c.yml:1; mount /d=/p/x/d (bind) @x/b.yml:1"},
        {SERVICE("pid: host") OVERRIDE("extends: b") "  b: {image: i, pid: !reset }", "namespace",
         "namespace pid=host @compose.yaml:4"},
        {"== compose.yaml\ninclude: [x/b.yml]\n== .env\nU=outer\n== x/.env\nU=no\nD=inner\n"
         "== x/b.yml\nservices: {a: {image: i, user: $U, volumes: ['./$D:/d']}}",
         "user mount", "user=outer @x/b.yml:1; mount /d=/p/x/inner (bind) @x/b.yml:1"},
        {"== s/compose.yaml\ninclude: [{path: [../b.yml, c.yml], project_directory: y, env_file: "
         "e}]\n"
         "== s/e\nD=d\n== b.yml\nservices: {a: {image: i, user: 1}}\n"
         "== s/c.yml\nservices: {a: {volumes: ['./$D:/d']}}",
         "user mount", "user=1 @b.yml:1; mount /d=/p/s/y/d (bind) @s/c.yml:1"},
        {"== c.yml\ninclude: [x/b.yml]\n== x/b.yml\nservices: {a: {build: {target: t}}}",
         "dockerfile", "dockerfile t=x/Dockerfile @x/b.yml:1"},
        {"== old.yml\na:\n  image: i\n  net: host", "namespace", "namespace net=host @old.yml:3"},
    };
    CHECK_PLACES(examples);
}

static void an_overlay_is_laid_over_the_default_file_or_else_doubted(void **state)
{
    static const struct example examples[] = {
        {"== extra.yml\nservices: {a: {pid: host}}\n" SERVICE("user: 1"), "user namespace",
         "user=1; namespace pid=host"},
        {OVERRIDE("image: j") SERVICE("user: 1"), "image user", "image=j; user=1"},
        {"== other.yml\nservices: {a: {image: j}}\n" SERVICE("user: 1"), "image user", "image=j"},
        {"== extra.yml\nservices: {a: {privileged: true, cap_add: [BPF]}}",
         "user privileged cap-add", "privileged=true; cap-add BPF; cap-add ?"},
        {"== extra.yml\nservices: {a: {pid: host}}", "user read-only", "user ?; read-only ?"},
        {SERVICE("user: 1") OVERRIDE("user: 2") "== b.yml\nservices: {a: {pid: host}}\n"
                                                "== .env\nCOMPOSE_FILE=compose.yaml:b.yml",
         "user namespace", "user=1; namespace pid=host"},
    };
    CHECK(examples);
}

static void files_that_mean_nothing_alone_are_listed_as_parts(void **state)
{
    struct reading reading;
    struct error error;
    const char *project = SERVICE("extends: {file: whole.yml, service: w}") //
        "  b: {image: i, extends: {file: fragments.yml, service: f}}\ninclude: [included.yml]\n"
        "== whole.yml\nservices: {w: {image: i}}\n== fragments.yml\nservices: {f: {user: 1}}\n"
        "== included.yml\nservices: {c: {image: i, profiles: [p]}}\n" OVERRIDE("user: 1");
    assert_int_equal(read_project(*state, project, &reading, &error), 0);
    assert_string_equal(text_join(*state, reading.parts, " "),
                        "included.yml fragments.yml compose.override.yml");
    assert_int_equal(reading.workloads.count, 3);
    assert_string_equal(reading.workloads.items[0].path, "included.yml");
    assert_int_equal(reading.workloads.items[1].line, 2);
}

static void a_missing_file_or_a_loop_is_an_error(void **state)
{
    static const struct example examples[] = {
        {"== c.yml\ninclude: [$SET.yml]", "", "line 1: cannot read $SET.yml: it does not exist"},
        {"== c.yml\ninclude: ['oci://r/p']", "",
         "line 1: cannot read the address: remote files are not fetched"},
        {"== c.yml\ninclude: [d.yml]\n== d.yml\n\ninclude: [./c.yml]", "",
         "d.yml: line 2: 'include' goes round in a loop"},
        {SERVICE("extends: b") "  b: {extends: a}", "", "line 4: 'extends' goes round in a loop"},
        {SERVICE("extends: {file: compose.yaml, service: a}"), "",
         "line 4: 'extends' goes round in a loop"},
        {SERVICE("extends: b"), "", "line 4: 'extends' names no service of this file"},
        {SERVICE("extends: {file: b.yml, service: b}"), "",
         "line 4: cannot read b.yml: it does not exist"},
        {SERVICE("user: 1") OVERRIDE("pid: [host]"), "",
         "compose.override.yml: line 3: 'pid' takes one value"},
    };
    CHECK(examples);
}

static void what_doubles_at_each_step_is_refused(void **state)
{
    static const struct {
        const char *start, *step, *end;
    } bombs[] = {
        {SERVICE("user: $V30") "== .env\nV0=x\n", "V@=$V#$V#\n", ""},
        {SERVICE("volumes_from: [s30]"), "  s@: {image: i, volumes_from: [s#, s#]}\n", "  s0:"},
        {"== c\ninclude: [f30]\n", "== f@\ninclude: [f#, f#]\n", "== f0\n"},
    };
    FOR_EACH_IN_TABLE (bomb, bombs) {
        CLEANUP(buffer_free) struct buffer project = {0};
        buffer_append_text(&project, bomb->start);
        for (int step = 1; step <= 30; step++)
            for (const char *c = bomb->step; *c; c++)
                if (strchr("@#", *c))
                    buffer_printf(&project, "%d", step - (*c == '#'));
                else
                    buffer_append(&project, c, 1);
        buffer_append_text(&project, bomb->end);
        assert_non_null(strstr(settings_of(*state, project.data, "", false), "than the limit of"));
    }
}

/* Any key with any value: the result is an error with a line, or settings that hold no hole. */
static void no_shape_of_a_service_breaks_the_reader(void **state)
{
    struct strings keys = text_split(
        *state,
        span_of(
            "image user build command environment env_file volumes volumes_from tmpfs ports "
            "devices secrets configs networks network_mode pid ulimits sysctls security_opt "
            "cap_add extends healthcheck deploy logging labels gpus post_start mem_limit cpuset "
            "restart privileged use_api_socket group_add"),
        " ");
    struct strings values = text_split(
        *state,
        span_of("~|''|a|$NO|a:$NO|:|/|1-2|=|[]|{}|[%]|[%, %]|[%]|{a: %}|{source: %, target: %}|"
                "{type: %, target: t}|{path: %}|{test: %}|{service: %, file: %}|{context: %}|"
                "{target: %, published: %}|{external: %}|{driver_opts: %}|{device: %, o: %}|"
                "{file: %}|{name: %}|!reset a|!override [%]"),
        "|");
    uint64_t seed = 4;
    for (int round = 0; round < 2000; round++) {
        CLEANUP(arena_free) struct arena arena = {0};
        const char *key = keys.items[random_below(&seed, (uint32_t)keys.count)];
        const char *project = arena_printf(
            &arena,
            "== compose.yaml\nservices: {a: {%s: %%}}\n%s: {a: %%}\n== %s\nservices: {a: {%s: %%}}",
            key, text_matches(key, "volumes networks secrets configs") ? key : "x-a",
            round % 2 ? "compose.override.yml" : "unused", key);
        for (const char *mark = NULL; (mark = strchr(project, '%'));)
            project = arena_printf(&arena, "%.*s%s%s", (int)(mark - project), project,
                                   strlen(project) < 300
                                       ? values.items[random_below(&seed, (uint32_t)values.count)]
                                       : "a",
                                   mark + 1);
        const char *found = settings_of(&arena, project, "*", false);
        if (strpbrk(found, "\xfe\xff") ||
            !text_matches(found, "*line?[1-9]* *network* *namespace*"))
            fail_msg("%s\ngave: %s", project, found);
    }
}

static void the_environment_chooses_the_env_files(void **state)
{
    static const char project[] =
        SERVICE("user: ${U:-none}") "== .env\nU=beside\n== a\nU=a\n== b\nU=b";
    static const char *cases[][2] = {
        {"COMPOSE_ENV_FILES=", "beside"},
        {"COMPOSE_ENV_FILES=a,b", "b"},
        {"COMPOSE_DISABLE_ENV_FILE=true", "none"},
        {"COMPOSE_ENV_FILES=missing", NULL},
    };
    FOR_EACH_IN_TABLE (one, cases) {
        struct reading reading;
        struct error error;
        assert_int_equal(read_project(*state, project, &reading, &error), 0);
        reading.workloads.count = 0;
        reading.environment = (struct strings){*one, 1};
        assert_int_equal(compose_read(&reading, &error), (*one)[1] ? 0 : -1);
        if ((*one)[1])
            assert_string_equal(workload_value(reading.workloads.items, SETTING_USER, NULL),
                                (*one)[1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_override_is_merged_by_composes_rules),
        TEST(what_is_extended_or_included_keeps_its_own_paths_and_lines),
        TEST(an_overlay_is_laid_over_the_default_file_or_else_doubted),
        TEST(files_that_mean_nothing_alone_are_listed_as_parts),
        TEST(a_missing_file_or_a_loop_is_an_error),
        TEST(what_doubles_at_each_step_is_refused),
        TEST(no_shape_of_a_service_breaks_the_reader),
        TEST(the_environment_chooses_the_env_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
