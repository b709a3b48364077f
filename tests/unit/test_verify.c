#include "base/file.h"
#include "hardening/verify/checklist.h"
#include "hardening/verify/events.h"
#include "hardening/verify/mirror.h"
#include "hardening/verify/secrets.h"
#include "hardening/verify/verify.h"

#include "hardening/verify/tools.h"
#include "tests/unit/json.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void events_are_the_same_however_the_bytes_arrive(void **state)
{
    (void)state;
    static const char stream[] = "\ufeffevent: endpoint\r\n: comment\r\ndata: /a\r\n\r\n"
                                 "event: dropped\r\r"
                                 "id: 7\ndata:one\ndata\ndata:  two\ndatum: no\n\n"
                                 "data: unfinished\n";
    for (size_t step = 1; step < sizeof stream; step++) {
        CLEANUP(events_free) struct events events = {0};
        CLEANUP(buffer_free) struct buffer seen = {0};
        struct lines lines = {0};
        for (size_t at = 0; at < strlen(stream); at += step) {
            buffer_append(&lines.text, stream + at, strnlen(stream + at, step));
            while (events_next(&events, &lines))
                buffer_printf(&seen, "<%s|%s|%s>", buffer_text(&events.type), events.data.data,
                              buffer_text(&events.last_id));
        }
        buffer_free(&lines.text);
        assert_string_equal(buffer_text(&seen), "<endpoint|/a|><|one\n\n two|7>");
    }
}

static void marked_arguments_are_mirrored_and_cannot_add_a_header(void **state)
{
    json_auto_t *tools =
        json_of(*state, "{'t': {'inputSchema': {'properties': {"
                        "'a': {'x-mcp-header': 'A'}, 'b': {'x-mcp-header': 'B'},"
                        "'c': {'properties': {'d': {'x-mcp-header': 'D'}}},"
                        "'e': {'x-mcp-header': 'E'}, 'f': {'x-mcp-header': 'F: x\\r\\nG'},"
                        "'g': {'x-mcp-header': 'G'}}}}}");
    json_auto_t *request =
        json_of(*state, "{'method': 'tools/call', 'params': {'name': 't', 'arguments': {"
                        "'a': 'line1\\nline2', 'b': -7, 'c': {'d': true}, 'e': null, 'f': 'x',"
                        "'g': '=?base64?literal?=', 'unmarked': 1}}}");
    struct strings headers = {0};
    mirror_request(*state, request, tools, &headers);
    assert_string_equal(text_join(*state, headers, "|"),
                        "Mcp-Method: tools/call|Mcp-Name: t|"
                        "Mcp-Param-A: =?base64?bGluZTEKbGluZTI=?=|Mcp-Param-B: -7|"
                        "Mcp-Param-D: true|Mcp-Param-G: =?base64?PT9iYXNlNjQ/bGl0ZXJhbD89?=");
}

static void no_part_of_a_secret_survives_overlap_quoting_or_a_cut(void **state)
{
    CLEANUP(detector_free) struct detector *detector = detector_new();
    struct mask mask = {.arena = *state, .detector = detector};
    mask_learn(&mask, "abcdef");
    mask_learn(&mask, "defghi");
    mask_learn(&mask, "say \"so\"");
    mask_learn(&mask, "the first line\nthe second line");
    assert_string_equal(mask_text(&mask, span_of("<abcdefghi>")), "<[hidden]>");
    assert_string_equal(mask_text(&mask, span_of("\"say \\\"so\\\"\"")), "\"[hidden]\"");
    assert_string_equal(mask_text(&mask, span_of("> the second line")), "> [hidden]");
    mask_learn(&mask, "a-long-value-that-gets-cut");
    assert_string_equal(mask_text(&mask, span_of("<a-long-value-that-ge>")), "<[hidden]>");
    assert_string_equal(mask_quote(&mask, span_of("12abcdef"), 5), "12[hi...");
    assert_string_equal(mask_quote(&mask, (struct span){"a\0b\n\033", 5}, 9), "a b \\x1b");
    struct span coloured = span_of("\033[1;91mabc\033[0mdef \033[2J\033[");
    assert_string_equal(mask_last_lines(&mask, coloured).items[0], "[hidden] \\x1b[2J\\x1b[");
}

static void a_key_in_a_url_is_masked_and_plain_settings_are_not(void **state)
{
    CLEANUP(detector_free) struct detector *detector = detector_new();
    struct mask mask = {.arena = *state, .detector = detector};
    const char *key = arena_printf(*state, "k%dx%dq", 48151623, 42108155);
    const char *variables[] = {"MODE=production", "FILE=/var/lib/server-2/data.json"};
    learn_from_url(&mask, arena_printf(*state, "https://mcp.example/s/%s/mcp", key));
    learn_from_settings(&mask, (struct strings){variables, COUNT_OF(variables)}, '=');
    const char *text = arena_printf(*state, "production /var/lib/server-2/data.json /s/%s", key);
    assert_string_equal(mask_text(&mask, span_of(text)),
                        "production /var/lib/server-2/data.json /s/[hidden]");
}

static json_t *report_with(struct arena *arena, const char *status)
{
    return json_of(arena, status ? arena_printf(arena,
                                                "{'checks': [{'name': 'c', 'status': '%s', "
                                                "'message': 'why\\n\\u001b'}]}",
                                                status)
                                 : "{}");
}

static void only_what_worked_before_is_a_regression(void **state)
{
    static const struct {
        const char *before, *after;
        bool is_regression, is_worse;
    } cases[] = {
        {"ok", "ok", false, false},         {"ok", "failed", true, true},
        {"ok", "skipped", true, true},      {"ok", NULL, true, true},
        {"failed", "failed", false, false}, {"failed", "ok", false, false},
        {"skipped", "failed", false, true}, {NULL, "failed", false, true},
        {NULL, "ok", false, false},
    };
    FOR_EACH_IN_TABLE (each, cases) {
        json_auto_t *before = report_with(*state, each->before);
        json_auto_t *after = report_with(*state, each->after);
        struct regressions regressions = verify_compare(*state, before, after);
        assert_int_equal(regressions.count, each->is_regression);
        assert_int_equal(verify_is_worse(before, after), each->is_worse);
        FOR_EACH (regression, regressions) {
            assert_string_equal(regression->name, "the check 'c'");
            assert_string_equal(regression->message, each->after ? "why\n\\x1b" : "it is gone");
        }
    }
}

static void only_a_launcher_that_has_the_secret_does_without_a_removed_variable(void **state)
{
    (void)state;
    static const char config[] = "{'mcpServers': {"
                                 "'bare': {'command': 'server', 'env': {'KEY': '${KEY}'}},"
                                 "'no-secret': {'command': 'harden-run', 'env': {'KEY': '${KEY}'}},"
                                 "'proxied': {'command': 'harden-run', 'env': {'KEY': '${KEY}'}}}}";
    static const char policy[] = "version: 1\n"
                                 "servers:\n"
                                 "  bare: {secrets: {KEY: {hosts: [api.example.com]}}}\n"
                                 "  proxied: {secrets: {KEY: {hosts: [api.example.com]}}}\n";
    CLEANUP(arena_free) struct arena arena = {0};
    struct error error;
    const char *folder = mkdtemp(arena_strdup(&arena, "/tmp/checklist.XXXXXX"));
    assert_non_null(folder);
    const char *removed = "KEY";
    struct verify_options options = {.config = path_join(&arena, folder, ".mcp.json"),
                                     .policy = path_join(&arena, folder, "harden.yaml"),
                                     .removed = {&removed, 1}};
    assert_int_equal(
        file_replace(options.config, span_of(text_replace(&arena, config, "'", "\"")), &error), 0);
    assert_int_equal(file_replace(options.policy, span_of(policy), &error), 0);
    setenv("KEY", "set", 1);
    const struct checklist *checklist = checklist_read(&arena, &options, NULL, &error);
    unlink(options.config);
    unlink(options.policy);
    rmdir(folder);

    assert_non_null(checklist);
    struct strings failing = {0};
    FOR_EACH (server, checklist->servers)
        if (server->launch->problem)
            APPEND(&arena, failing, server->label);
    assert_string_equal(text_join(&arena, failing, " "), "bare no-secret");
}

/* A server of the newest revision, behind HTTP, with one tool. */
struct scripted_channel {
    struct channel channel;
    json_t *tool, *result;
};

static int answer_at_once(struct channel *channel, const json_t *request, struct error *error)
{
    (void)error;
    const struct scripted_channel *server = (struct scripted_channel *)channel;
    bool lists = text_equal(json_text_at(request, "method"), "tools/list");
    json_t *result =
        lists ? json_pack("{s[O]}", "tools", server->tool) : json_incref(server->result);
    return json_array_append_new(
        channel->inbox, json_pack("{sO so}", "id", json_at(request, "id"), "result", result));
}

/* Why listing and calling it fails, or "". */
static const char *try_tool(struct arena *arena, const char *members, const char *answer)
{
    CLEANUP(detector_free) struct detector *detector = detector_new();
    struct verify_job job =
        job_grace(&(struct verify_job){arena, .mask = {arena, detector, {0}}}, 60000);
    json_auto_t *tool = json_of(arena, arena_printf(arena, "{%s, 'name': 't'}", members));
    json_auto_t *result = json_of(arena, answer);
    json_auto_t *outcome = json_of(arena, "{'tools': [], 'definitions': {}}");
    struct scripted_channel server = {
        {.send = answer_at_once, .is_http = true, .revision = FIRST_STATELESS_REVISION},
        tool,
        result};
    channel_init(&server.channel, &job);
    CLEANUP(session_close)
    struct session session = {&server.channel, .capabilities = json_of(arena, "{'tools': {}}")};
    struct error error;
    bool works =
        tools_list(&session, outcome, &error) == 0 &&
        tools_call(&session, &(struct policy_call){.tool = "t", .arguments = "{}"}, &error) == 0;
    return works ? "" : arena_strdup(arena, error.message);
}

#define SCHEMA "'inputSchema': {}"
#define PROPERTIES(members) "'inputSchema': {'properties': {" members "}}"

static void what_clients_would_refuse_does_not_pass(void **state)
{
    static const struct {
        const char *tool, *result, *error;
    } cases[] = {
        {SCHEMA, "{'resultType': 'complete', 'content': [], 'isError': false}", ""},
        {SCHEMA, "{'resultType': 'task'}", "*resultType*"},
        {SCHEMA, "{'content': 'text'}", "*not?a?list"},
        {SCHEMA, "{'content': [], 'isError': 'true'}", "*isError*"},
        {"'title': ''", "{}", "*no?inputSchema*"},
        {SCHEMA ", 'outputSchema': {}", "{'content': []}", "*no?structuredContent"},
        {SCHEMA ", 'outputSchema': {}", "{'isError': true}", "*reported?an?error*"},
        {SCHEMA ", 'outputSchema': {}", "{'structuredContent': {}}", ""},
        {PROPERTIES("'x-mcp-header': {'properties': {'a': {'x-mcp-header': 'A'}}}"), "{}", ""},
        {PROPERTIES("'a': {'x-mcp-header': 'A B'}"), "{}", "*x-mcp-header*"},
        {PROPERTIES("'a': {'x-mcp-header': 'A', 'type': 'number'}"), "{}", "*x-mcp-header*"},
        {PROPERTIES("'a': {'x-mcp-header': 'A'}, 'b': {'x-mcp-header': 'a'}"), "{}",
         "*x-mcp-header*"},
        {PROPERTIES("'a': {'anyOf': [{'x-mcp-header': 'A'}]}"), "{}", "*x-mcp-header*"},
    };
    FOR_EACH_IN_TABLE (one, cases) {
        const char *error = try_tool(*state, one->tool, one->result);
        if (*one->error ? !text_matches(error, one->error) : *error != '\0')
            fail_msg("%s with %s: '%s'", one->tool, one->result, error);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(events_are_the_same_however_the_bytes_arrive),
        TEST(marked_arguments_are_mirrored_and_cannot_add_a_header),
        TEST(no_part_of_a_secret_survives_overlap_quoting_or_a_cut),
        TEST(a_key_in_a_url_is_masked_and_plain_settings_are_not),
        TEST(only_what_worked_before_is_a_regression),
        TEST(only_a_launcher_that_has_the_secret_does_without_a_removed_variable),
        TEST(what_clients_would_refuse_does_not_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
