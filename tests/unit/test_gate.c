/* Waivers, baselines, fingerprints and the standards' profiles. */
#include "tests/unit/judging.h"

#include "base/file.h"
#include "rules/baseline.h"
#include "rules/waiver.h"

#include <sys/mman.h>
#include <unistd.h>

#define HIGH_GATE ((struct gate){SEVERITY_HIGH, false})
#define TWO_ROOTS PROCESSES("('a',1,0), ('b',1,0)")
#define TARGET(kind, name, path)                                                                   \
    "UPDATE target SET kind = '" kind "', name = '" name "', line = 3, path = " path ";"
#define SERVICE TARGET("compose", "web", "'./app/compose.yaml'")
#define COMMENT(rule, path, covers)                                                                \
    "INSERT INTO waivers (rule, reason, path, line, covers) "                                      \
    "VALUES ('" rule "', 'x', '" path "', 2, " #covers ");"

static int open_ledger(struct arena *arena, const char *yaml, struct ledger *ledger,
                       struct error *error)
{
    struct rules rules = rules_of(arena, ROOT_RULE RULE("t.other", "low") OVER_PROCESSES
                                  "  fail_if: root\n  message: m\n");
    *ledger = (struct ledger){.known = rules, .selected = {rules.items, 1}, .today = "2027-06-30"};
    const struct yaml *list = yaml_parse(arena, span_of(yaml), error);
    if (!list || waivers_read(arena, "s.yaml", list, &ledger->settings, error) < 0)
        return -1;
    return ledger_open(ledger, error);
}

/* The status of each result, and after a slash the state of each idle waiver. */
static const char *outcome(struct arena *arena, const char *yaml, const char *sql)
{
    struct ledger ledger;
    struct error error;
    if (open_ledger(arena, yaml, &ledger, &error) < 0)
        return arena_strdup(arena, error.message);
    CLEANUP(snapshot_free) struct snapshot *snapshot = facts(sql);
    struct results results = results_of(arena, ledger.selected, snapshot);
    double score = results_score(results);
    assert_int_equal(ledger_waive(arena, &ledger, snapshot, results, &error), 0);
    assert_true(results_score(results) == score);
    assert_int_equal(gate_holds(HIGH_GATE, results), results_count(results, STATUS_FAIL) == 0);

    struct strings words = {0};
    FOR_EACH (result, results)
        APPEND(arena, words, status_name(result->status));
    struct waivers idle = ledger_idle_waivers(arena, &ledger);
    FOR_EACH (waiver, idle)
        APPEND(arena, words, arena_printf(arena, "/%s", waiver_state_name(waiver->state)));
    return text_join(arena, words, " ");
}

static void a_waiver_covers_only_what_fits_all_of_its_keys(void **state)
{
    static const char *const cases[][2] = {
        {"rule: t.root", "waived waived"},
        {"rule: 't.*', target: 'w*'", "waived waived"},
        {"rule: t.root, target: we", "fail fail /unused"},
        {"rule: t.root, subject: b", "fail waived"},
        {"rule: t.root, path: 'app/*'", "waived waived"},
        {"rule: t.root, path: ./app/compose.yaml", "waived waived"},
        {"rule: t.root, path: compose.yaml", "fail fail /unused"},
        {"rule: t.root, expires: 2027-06-30", "waived waived"},
        {"rule: t.root, expires: 2027-06-29", "fail fail /expired"},
        {"rule: t.other", "fail fail"},
    };
    FOR_EACH_IN_TABLE (entry, cases)
        assert_string_equal(outcome(*state, arena_printf(*state, "- {%s, reason: x}", (*entry)[0]),
                                    SERVICE TWO_ROOTS),
                            (*entry)[1]);
    assert_string_equal(outcome(*state, "- {rule: t.root, reason: x}", ""), "pass /unused");
    assert_string_equal(outcome(*state, "- {rule: t.root, path: '*', reason: x}", TWO_ROOTS),
                        "fail fail /unused");
}

static void a_bad_waiver_in_the_settings_is_an_error_with_its_line(void **state)
{
    static const char *const cases[][2] = {
        {"\n- {rule: t.rot, reason: x}",
         "s.yaml: line 2: no rule 't.rot'; the nearest is 't.root'"},
        {"- {rule: 'u.*', reason: x}", "line 1: no rule 'u.*'"},
        {"- {rule: t.root}", "line 1: a waiver needs a reason"},
        {"- {reason: x}", "line 1: a waiver needs a rule"},
        {"- {rule: t.root, reason: x, expires: 30.6.2027}", "line 1: 'expires' must be a date"},
        {"- {rule: t.root, reason: x, target: }", "line 1: 'target' has no value"},
        {"- {rule: t.root, reason: x, targets: a}", "the nearest known key is 'target'"},
        {"rule: t.root", "line 1: 'waivers' takes a list"},
    };
    FOR_EACH_IN_TABLE (entry, cases)
        assert_contains(outcome(*state, (*entry)[0], ""), (*entry)[1]);
}

static void a_comment_covers_one_line_of_one_of_the_users_files(void **state)
{
    static const char *const cases[][2] = {
        {SERVICE COMMENT("t.root", "app/compose.yaml", 3), "waived waived"},
        {SERVICE COMMENT("t.root", "app/compose.yaml", 4), "fail fail /unused"},
        {SERVICE COMMENT("t.root", "compose.yaml", 3), "fail fail /unused"},
        {SERVICE COMMENT("t.rot", "app/compose.yaml", 3), "fail fail /malformed"},
        {TARGET("image", "base", "'a.tar'") COMMENT("t.root", "a.tar", 3), "fail fail"},
        {TARGET("container", "web", "'a'") COMMENT("t.root", "a", 3), "fail fail"},
    };
    FOR_EACH_IN_TABLE (entry, cases)
        assert_string_equal(outcome(*state, "", arena_printf(*state, TWO_ROOTS "%s", (*entry)[0])),
                            (*entry)[1]);
}

static const char *fingerprint(struct arena *arena, const char *sql)
{
    CLEANUP(snapshot_free)
    struct snapshot *snapshot = facts(arena_printf(arena, TWO_ROOTS "%s", sql));
    return results_of(arena, rules_of(arena, ROOT_RULE), snapshot).items[0].fingerprint;
}

/* Never change this value: users' baselines and GitHub's alerts hold such hashes. */
static void the_fingerprint_of_a_running_container_stays(void **state)
{
    assert_string_equal(fingerprint(*state, ""), "be03ccd22b2404f8cdab72033629a12f");
}

static void a_fingerprint_follows_the_target_not_its_spelling(void **state)
{
    static const struct {
        const char *one, *other;
        bool same;
    } cases[] = {
        {SERVICE, TARGET("compose", "web", "'app//b/../compose.yaml'"), true},
        {SERVICE, SERVICE "UPDATE target SET line = 9", true},
        {SERVICE, TARGET("compose", "web", "'compose.yaml'"), false},
        {SERVICE, TARGET("compose", "db", "'app/compose.yaml'"), false},
        {TARGET("seccomp", "./a", "'./a'"), TARGET("seccomp", "a", "'a'"), true},
        {TARGET("image", "r:5/a:1", "NULL"), TARGET("image", "r:5/a:2@sha256:00", "'b.tar'"), true},
        {TARGET("image", "r:5/a", "NULL"), TARGET("image", "r:5/b", "NULL"), false},
        {TARGET("image", "a:1 (linux/arm)", "NULL"), TARGET("image", "a:2 (linux/arm)", "NULL"),
         true},
        {TARGET("image", "a:1 (linux/arm)", "NULL"), TARGET("image", "a:1 (linux/386)", "NULL"),
         false},
        {TARGET("container", "a:1 (started)", "NULL"), TARGET("container", "a:2 (started)", "NULL"),
         true},
        {TARGET("image", "agent", "NULL"), "", false},
    };
    FOR_EACH_IN_TABLE (entry, cases)
        assert_int_equal(
            text_equal(fingerprint(*state, entry->one), fingerprint(*state, entry->other)),
            entry->same);
    AUTO_FREE char *directory = getcwd(NULL, 0);
    const char *absolute =
        arena_printf(*state, TARGET("compose", "web", "'%s/app/compose.yaml'"), directory);
    assert_string_equal(fingerprint(*state, absolute), fingerprint(*state, SERVICE));
}

static int load_text(struct arena *arena, const char *text, struct baseline *baseline,
                     struct error *error)
{
    AUTO_CLOSE int fd = memfd_create("baseline", MFD_CLOEXEC);
    assert_int_equal(file_write_fd(fd, span_of(text), error), 0);
    return baseline_load(arena, arena_printf(arena, "/proc/self/fd/%d", fd), baseline, error);
}

static bool is_known(struct arena *arena, const char *status, const char *severity)
{
    struct baseline baseline;
    struct error error;
    const char *text =
        arena_printf(arena,
                     "\xef\xbb\xbf{\"schema_version\": 1, \"targets\": [{\"results\": "
                     "[{\"status\": \"%s\", \"severity\": \"%s\", \"fingerprint\": "
                     "\"f\"}]}]}\r\n",
                     status, severity);
    assert_int_equal(load_text(arena, text, &baseline, &error), 0);
    struct result results[] = {{.severity = SEVERITY_HIGH, .fingerprint = "f"},
                               {.severity = SEVERITY_HIGH, .fingerprint = "g"}};
    baseline_mark(&baseline, (struct results){results, 2});
    assert_true(gate_stops(HIGH_GATE, &results[1]));
    return !gate_stops(HIGH_GATE, &results[0]);
}

static void a_baseline_knows_the_worst_that_any_replica_had_unwaived(void **state)
{
    struct baseline baseline;
    struct error error;
    const char *text =
        text_replace(*state,
                     "{'schema_version': 1, 'targets': [{'results': ["
                     "{'status': 'fail', 'severity': 'low', 'fingerprint': 'f'},"
                     "{'status': 'fail', 'severity': 'critical', 'fingerprint': 'g'},"
                     "{'status': 'fail', 'severity': 'high', 'fingerprint': 'f'},"
                     "{'status': 'waived', 'severity': 'critical', 'fingerprint': 'f'}]}]}",
                     "'", "\"");
    assert_int_equal(load_text(*state, text, &baseline, &error), 0);
    struct result results[] = {{.severity = SEVERITY_HIGH, .fingerprint = "f"},
                               {.severity = SEVERITY_CRITICAL, .fingerprint = "f"}};
    baseline_mark(&baseline, (struct results){results, 2});
    assert_true(results[0].known);
    assert_false(results[1].known);
}

static void a_baseline_knows_only_open_findings_that_got_no_worse(void **state)
{
    assert_true(is_known(*state, "fail", "high"));
    assert_true(is_known(*state, "fail", "critical"));
    assert_false(is_known(*state, "fail", "medium"));
    assert_false(is_known(*state, "pass", "high"));
    assert_false(is_known(*state, "waived", "high"));
}

static void what_is_no_report_is_no_baseline(void **state)
{
    static const char *const cases[][2] = {
        {"", "line 1: not valid JSON"},
        {"{\n\"targets\": [", "line 2: not valid JSON"},
        {"{\"runs\": []}", "not a JSON report"},
        {"{\"format\": \"mcpaudit-snapshot\", \"targets\": []}", "not a JSON report"},
        {"{\"schema_version\": 2, \"targets\": []}", "schema_version 1 only"},
        {"{\"schema_version\": 1, \"targets\": [1]}", "target 1: it has no results"},
        {"{\"schema_version\": 1, \"targets\": [{\"results\": [{}]}]}", "target 1: result 1: "},
    };
    FOR_EACH_IN_TABLE (entry, cases) {
        struct baseline baseline;
        struct error error;
        assert_int_equal(load_text(*state, (*entry)[0], &baseline, &error), -1);
        assert_contains(error.message, (*entry)[1]);
    }
}

static void a_reference_puts_a_rule_into_cis_docker(void **state)
{
    struct rules rules = rules_of(*state, ROOT_RULE "  references: {cis-docker: '4.1'}\n");
    assert_string_equal(text_join(*state, rules.items[0].profiles, " "), "agent cis-docker");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_waiver_covers_only_what_fits_all_of_its_keys),
        TEST(a_bad_waiver_in_the_settings_is_an_error_with_its_line),
        TEST(a_comment_covers_one_line_of_one_of_the_users_files),
        TEST(the_fingerprint_of_a_running_container_stays),
        TEST(a_fingerprint_follows_the_target_not_its_spelling),
        TEST(a_baseline_knows_the_worst_that_any_replica_had_unwaived),
        TEST(a_baseline_knows_only_open_findings_that_got_no_worse),
        TEST(what_is_no_report_is_no_baseline),
        TEST(a_reference_puts_a_rule_into_cis_docker),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
