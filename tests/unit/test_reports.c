#include "tests/unit/judging.h"

#include "reports/layout.h"

#define HIGH_GATE ((struct gate){SEVERITY_HIGH, false})

static const char *render(struct arena *arena, report_writer *write, struct gate gate,
                          const char *yaml, const char *sql)
{
    CLEANUP(snapshot_free) struct snapshot *snapshot = facts(sql);
    struct report report = {.rules = rules_of(arena, yaml), .gate = gate};
    struct audit audit = audit_of(arena, snapshot);
    audit.results = results_of(arena, report.rules, snapshot);
    APPEND(arena, report.audits, audit);
    CLEANUP(buffer_free) struct buffer output = {0};
    struct error error;
    assert_int_equal(write(&report, &output, &error), 0);
    return arena_strdup(arena, buffer_text(&output));
}

static json_t *sarif_run(struct arena *arena, struct gate gate, const char *yaml, const char *sql)
{
    json_auto_t *document = json_loads(render(arena, write_sarif, gate, yaml, sql), 0, NULL);
    return json_incref(json_array_get(json_object_get(document, "runs"), 0));
}

static void a_finding_leads_with_its_cause_at_the_worst_severity(void **state)
{
    const char *rules = RULE("t.effect", "critical") OVER_PROCESSES
        "  fail_if: root\n  message: Effect\n  fix: No use\n  caused_by: [t.root]\n" ROOT_RULE
        "  fix: Use --user\n";
    assert_contains(render(*state, write_text, HIGH_GATE, rules, PROCESSES("('a',1,0), ('b',1,0)")),
                    "\n\nCRITICAL a is root. Also: b [t.root, t.effect]\n"
                    "         Fix: Use --user\n\n");
}

static void text_opens_with_the_verdict_and_says_what_was_not_checked(void **state)
{
    assert_string_equal(render(*state, write_text, HIGH_GATE, ROOT_RULE "  unknown: No access\n",
                               PROCESSES("('a',NULL,0), ('b',NULL,0)")),
                        "agent: PASS, score at most 100/100 (gate: high)\n"
                        "no findings; 2 unknown, 0 passed\n\n"
                        "Could not be checked:\n  - No access [t.root]\n");
}

static void lines_break_by_columns_not_bytes(void **state)
{
    struct text_style style = {.colour = true, .width = 11};
    CLEANUP(buffer_free) struct buffer output = {0};
    append_paragraph(&output, style, styled(*state, style, BOLD, "A"), 2, "éééé éééé x");
    assert_string_equal(output.data, "\033[1mA\033[0m éééé éééé\n  x\n");
}

static void a_name_makes_no_link_tag_or_placeholder_in_sarif(void **state)
{
    json_auto_t *run =
        sarif_run(*state, HIGH_GATE, ROOT_RULE,
                  PROCESSES("('[a](b) <i> {0} \\',1,0)") "UPDATE target SET name = '../a b:%'");
    const char *text = "";
    const char *uri = "";
    assert_int_equal(json_unpack(run, "{s[{s{ss} s[{s{s{ss}}}]}]}", "results", "message", "text",
                                 &text, "locations", "physicalLocation", "artifactLocation", "uri",
                                 &uri),
                     0);
    assert_contains(text, "\\[a\\](b) \\<i> {{0}} \\\\ is root");
    assert_string_equal(uri, "containers/a%20b%3A%25");
}

static void sarif_descriptions_and_tags_stay_within_githubs_limits(void **state)
{
    CLEANUP(buffer_free) struct buffer rule = {0};
    buffer_append_text(&rule, ROOT_RULE "  references: {cwe: [250, 250]}\n  why: ");
    for (int i = 0; i < 600; i++)
        buffer_append_text(&rule, "é[");
    json_auto_t *run = sarif_run(*state, HIGH_GATE, rule.data, "");
    const char *text = "";
    json_t *tags = NULL;
    assert_int_equal(json_unpack(run, "{s{s{s[{s{ss} s{so}}]}}}", "tool", "driver", "rules",
                                 "fullDescription", "text", &text, "properties", "tags", &tags),
                     0);
    assert_in_range(strlen(text), 1000, 1024);
    assert_int_equal(json_array_size(tags), 2);
}

static void an_unknown_is_a_sarif_result_only_if_it_stops_the_gate(void **state)
{
    for (int strict = 0; strict <= 1; strict++) {
        json_auto_t *run = sarif_run(*state, (struct gate){SEVERITY_HIGH, strict}, ROOT_RULE,
                                     PROCESSES("('a',NULL,0)"));
        assert_int_equal(json_array_size(json_object_get(run, "results")), strict);
    }
}

static void a_name_stays_text_in_markdown(void **state)
{
    assert_contains(render(*state, write_markdown, HIGH_GATE, ROOT_RULE,
                           PROCESSES("('[a](b) <i>|`c\\| @me www.d.test *e* :x: #1 &lt;',1,0)")),
                    "| high | agent | t.root | `[a](b)` `<i>`&#124;&#96;`c\\`&#124; `@me` "
                    "`www.d.test` `*e*` `:x:` `#1` `&lt;` is root |");
}

static void markdown_stays_within_githubs_limit_and_says_what_it_left_out(void **state)
{
    const char *text = render(
        *state, write_markdown, HIGH_GATE, ROOT_RULE "  cause: '{label}'\n",
        ADD_PROCESSES "(WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r LIMIT "
                      "500) SELECT n || printf('%.900c', '|'), 1, 0 FROM r)");
    assert_in_range(strlen(text), 1, MIB / 8);
    assert_contains(text, "### Failing the gate (500)");
    assert_contains(text, " more, which the JSON report has.");
}

static void a_junit_case_fails_only_if_it_fails_the_gate(void **state)
{
    const char *sql = PROCESSES("('<&\"' || char(65535),1,0), ('b',NULL,0)");
    const char *text = render(*state, write_junit, HIGH_GATE, ROOT_RULE, sql);
    assert_contains(text, "tests=\"2\" failures=\"1\" errors=\"0\" skipped=\"1\"");
    assert_contains(text, "name=\"t.root: &lt;&amp;&quot;\\xef\\xbf\\xbf\">\n      <failure");
    assert_contains(render(*state, write_junit, (struct gate){SEVERITY_HIGH, true}, ROOT_RULE, sql),
                    "failures=\"2\"");
    text = render(*state, write_junit, (struct gate){SEVERITY_CRITICAL, true}, ROOT_RULE, sql);
    assert_contains(text, "failures=\"0\"");
    assert_contains(text, "<skipped message=\"Below the gate: ");
}

static void sarif_puts_an_images_finding_at_its_archive_or_under_images(void **state)
{
    static const char *const cases[][2] = {{"NULL", "\"uri\": \"images/base%3A1\""},
                                           {"'./out/base.tar'", "\"uri\": \"out/base.tar\""}};
    FOR_EACH_IN_TABLE (entry, cases) {
        const char *sql = arena_printf(
            *state,
            PROCESSES("('a',1,0)") "UPDATE target SET kind = 'image', name = 'base:1', path = %s",
            (*entry)[0]);
        assert_contains(render(*state, write_sarif, HIGH_GATE, ROOT_RULE, sql), (*entry)[1]);
    }
}

static void a_file_name_gives_the_format(void **state)
{
    (void)state;
    struct error error;
    assert_string_equal(report_format_for_file("a.sarif/OUT.JSON", &error)->name, "json");
    assert_string_equal(report_format_for_file("a.sarif.json", &error)->name, "sarif");
    assert_string_equal(report_format_for_file("a.snapshot.json", &error)->name, "snapshot");
    assert_null(report_format_for_file("report", &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_finding_leads_with_its_cause_at_the_worst_severity),
        TEST(text_opens_with_the_verdict_and_says_what_was_not_checked),
        TEST(lines_break_by_columns_not_bytes),
        TEST(a_name_makes_no_link_tag_or_placeholder_in_sarif),
        TEST(sarif_descriptions_and_tags_stay_within_githubs_limits),
        TEST(an_unknown_is_a_sarif_result_only_if_it_stops_the_gate),
        TEST(a_name_stays_text_in_markdown),
        TEST(markdown_stays_within_githubs_limit_and_says_what_it_left_out),
        TEST(a_junit_case_fails_only_if_it_fails_the_gate),
        TEST(sarif_puts_an_images_finding_at_its_archive_or_under_images),
        TEST(a_file_name_gives_the_format),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
