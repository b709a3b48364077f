/* scan_syscalls() on made-up processes and configurations. */
#include "base/file.h"
#include "formats/inspect.h"
#include "scanner/seccomp/syscalls.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <seccomp.h>
#include <string.h>
#include <unistd.h>

#define DENYING(rules) "{'defaultAction': 'SCMP_ACT_ERRNO', 'syscalls': [" rules "]}"
#define ALLOWING(rules) "{'defaultAction': 'SCMP_ACT_ALLOW', 'syscalls': [" rules "]}"
#define RULE(name, action, rest) "{'names': ['" name "'], 'action': 'SCMP_ACT_" action "'" rest "}"
#define ALLOW(name) RULE(name, "ALLOW", "")
#define ARGS(list) ", 'args': [" list "]"
#define FIRST(op, value) "{'index': 0, 'op': 'SCMP_CMP_" op "', 'value': " value "}"

struct outcome {
    const char *allowed, *unknown; /* names */
    const char *reason, *basis;
    enum tristate tracing;
};

static char *with_quotes(struct arena *arena, const char *text)
{
    char *copy = arena_strdup(arena, text);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

static struct process *add_process(struct scan *scan, int mode, int filters)
{
    APPEND(scan->arena, scan->processes,
           (struct process){.member = true, .seccomp_mode = mode, .seccomp_filters = filters});
    scan->main = scan->processes.items;
    return &scan->processes.items[scan->processes.count - 1];
}

static struct scan container(struct arena *arena)
{
    struct scan scan = {.arena = arena, .running = true, .root = {.fd = -1}, .supervisor_fd = -1};
    add_process(&scan, 2, 1);
    return scan;
}

static struct scan with_bundle(struct arena *arena, const char *profile)
{
    struct scan scan = container(arena);
    scan.bundle = json_pack("{s{so}}", "linux", "seccomp",
                            json_loads(with_quotes(arena, profile), JSON_DECODE_ANY, NULL));
    assert_non_null(scan.bundle);
    return scan;
}

static struct scan with_option(struct arena *arena, const char *profile, const char *added)
{
    struct scan scan = container(arena);
    scan.inspect = json_pack("{s{s[s+]s[s]}}", "HostConfig", "SecurityOpt", "seccomp=", profile,
                             "CapAdd", added);
    assert_non_null(scan.inspect);
    scan.workload = inspect_workload(arena, scan.inspect);
    return scan;
}

static const char *select_text(struct scan *scan, const char *what, const char *where)
{
    return snapshot_value(
        scan->snapshot, scan->arena,
        arena_printf(scan->arena, "SELECT coalesce(%s, '') FROM syscalls WHERE %s", what, where));
}

static struct outcome run(struct scan scan)
{
    CLEANUP(snapshot_free) struct snapshot *snapshot = snapshot_new();
    scan.snapshot = snapshot;
    struct outcome outcome = {.tracing = scan_syscalls(&scan)};
    json_decref(scan.bundle);
    json_decref(scan.inspect);

    struct error error;
    const char *reason;
    assert_int_equal(snapshot_check(snapshot, &error), 0);
    assert_int_equal(snapshot_get_source(snapshot, scan.arena, "syscalls", &reason), SOURCE_READ);
    outcome.allowed = select_text(&scan, "group_concat(name, ' ')", "allowed");
    outcome.unknown = select_text(&scan, "group_concat(name, ' ')", "allowed IS NULL");
    outcome.reason = select_text(&scan, "max(reason)", "allowed IS NULL");
    outcome.basis = select_text(&scan, "max(basis)", "1");
    return outcome;
}

static void expect_all_unknown(struct outcome outcome, const char *reason)
{
    assert_string_equal(outcome.allowed, "");
    assert_true(text_starts_with(outcome.unknown, "(unlisted) bpf keyctl"));
    assert_int_equal(outcome.tracing, UNKNOWN);
    if (!strstr(outcome.reason, reason))
        fail_msg("the reason is: %s", outcome.reason);
}

static void only_calls_that_can_be_dangerous_count_as_allowed(void **state)
{
    static const struct {
        const char *profile, *allowed;
    } cases[] = {
        {DENYING(ALLOW("read") "," ALLOW("no_such_call") "," ALLOW("(unlisted)")), ""},
        {DENYING(ALLOW("mount") "," RULE("bpf", "LOG", "")), "bpf mount"},
        {DENYING(RULE("clone", "ALLOW", ARGS(FIRST("MASKED_EQ", "268435456")))), ""},
        {DENYING(RULE("clone", "ALLOW", ARGS(FIRST("MASKED_EQ", "131072")))), "clone"},
        {DENYING(RULE("userfaultfd", "ALLOW", ARGS(FIRST("EQ", "1")))), ""},
        {DENYING(RULE("keyctl", "ALLOW", ARGS(FIRST("EQ", "987654321")))), "keyctl"},
        /* Two conditions on one argument are alternatives. */
        {DENYING(RULE("bpf", "ALLOW", ARGS(FIRST("EQ", "1") "," FIRST("EQ", "2")))), "bpf"},
    };
    FOR_EACH_IN_TABLE (test, cases) {
        struct outcome outcome = run(with_bundle(*state, test->profile));
        assert_string_equal(outcome.allowed, test->allowed);
        assert_string_equal(outcome.unknown, "");
        assert_string_equal(outcome.basis, "declared");
    }
}

static void refusing_one_exact_value_does_not_refuse_the_call(void **state)
{
    struct outcome outcome = run(with_bundle(
        *state, ALLOWING(RULE("unshare", "ERRNO",
                              ARGS(FIRST("EQ", "268435456"))) "," RULE("bpf", "KILL", ""))));
    assert_true(text_starts_with(outcome.allowed, "(unlisted) keyctl"));
    assert_non_null(strstr(outcome.allowed, " unshare "));
}

static void a_call_left_to_an_agent_is_unknown(void **state)
{
    if (seccomp_api_get() < 5)
        skip();
    struct outcome outcome = run(with_bundle(*state, DENYING(RULE("mount", "NOTIFY", ""))));
    assert_string_equal(outcome.allowed, "");
    assert_string_equal(outcome.unknown, "mount");
}

static void a_name_that_libseccomp_lacks_is_not_taken_as_refused(void **state)
{
    struct outcome outcome =
        run(with_bundle(*state, ALLOWING(RULE("open_tree_attr", "ERRNO", ""))));
    bool is_known = seccomp_syscall_resolve_name("open_tree_attr") >= 0;
    assert_string_equal(outcome.unknown, is_known ? "" : "open_tree_attr");
    assert_null(strstr(outcome.allowed, "open_tree_attr"));
}

static void tracing_is_allowed_by_either_call(void **state)
{
    assert_int_equal(run(with_bundle(*state, DENYING(""))).tracing, NO);
    assert_int_equal(run(with_bundle(*state, DENYING(ALLOW("ptrace")))).tracing, YES);
    assert_int_equal(run(with_bundle(*state, DENYING(ALLOW("process_vm_readv")))).tracing, YES);
}

static void one_unfiltered_member_outweighs_the_profile(void **state)
{
    struct scan scan = with_bundle(*state, DENYING(""));
    add_process(&scan, 0, 0);
    struct outcome outcome = run(scan);
    assert_true(text_starts_with(outcome.allowed, "(unlisted) bpf keyctl"));
    assert_string_equal(outcome.basis, "observed");

    scan = with_bundle(*state, DENYING(""));
    add_process(&scan, 0, 0)->member = false;
    assert_string_equal(run(scan).allowed, "");
}

static void a_member_in_an_unknown_mode_leaves_refusals_unknown(void **state)
{
    struct scan scan = with_bundle(*state, DENYING(""));
    add_process(&scan, -1, -1);
    expect_all_unknown(run(scan), "does not say");
}

static struct outcome run_with_filters(struct arena *arena, int engine, int first, int second)
{
    char directory[] = "/tmp/supervisor.XXXXXX";
    assert_non_null(mkdtemp(directory));
    const char *path = path_join(arena, directory, "status");
    const char *status =
        arena_printf(arena, "Name:\tshim\nSeccomp_filters:\t%d\nPid:\t9\n", engine);
    struct error error;
    assert_int_equal(file_replace(path, span_of(status), &error), 0);
    AUTO_CLOSE int supervisor_fd = open(directory, O_PATH | O_CLOEXEC);

    struct scan scan = with_bundle(arena, DENYING(ALLOW("bpf")));
    scan.supervisor_fd = supervisor_fd;
    scan.processes.items[0].seccomp_filters = first;
    add_process(&scan, 2, second);
    struct outcome outcome = run(scan);
    assert_int_equal(unlink(path) | rmdir(directory), 0);
    return outcome;
}

static void further_filters_count_only_if_every_member_has_one(void **state)
{
    assert_string_equal(run_with_filters(*state, 0, 2, 2).unknown, "bpf");
    assert_string_equal(run_with_filters(*state, 0, 2, 1).allowed, "bpf");
    assert_string_equal(run_with_filters(*state, 1, 2, 2).allowed, "bpf");
}

static void a_filter_that_is_only_inherited_is_not_the_profile(void **state)
{
    assert_true(text_starts_with(run_with_filters(*state, 1, 2, 1).unknown, "(unlisted) keyctl"));
}

static void the_engines_copy_is_judged_by_the_capabilities_granted(void **state)
{
    const char *profile =
        with_quotes(*state, DENYING(RULE("bpf", "ALLOW", ", 'includes': {'caps': ['CAP_BPF']}")));
    assert_string_equal(run(with_option(*state, profile, "NET_ADMIN")).allowed, "");
    assert_string_equal(run(with_option(*state, profile, "BPF")).allowed, "bpf");
    assert_string_equal(run(with_option(*state, profile, "ALL")).allowed, "bpf");
}

static void without_a_usable_profile_every_call_is_unknown(void **state)
{
    expect_all_unknown(run(container(*state)), "OCI bundle");
    expect_all_unknown(run(with_option(*state, "/etc/profile.json", "")), "OCI bundle");
    expect_all_unknown(run(with_option(*state, "{", "")), "not valid JSON");
    expect_all_unknown(run(with_bundle(*state, "null")), "does not come from");
    expect_all_unknown(run(with_bundle(*state, "{}")), "defaultAction");

    struct scan scan = with_bundle(*state, DENYING(""));
    json_object_set_new(scan.bundle, "annotations",
                        json_pack("{ss}", "run.oci.seccomp_bpf_data", ""));
    expect_all_unknown(run(scan), "compiled filter");

    struct strings rules = {0};
    for (int i = 0; i < 300; i++)
        APPEND(*state, rules, ALLOW("bpf"));
    const char *huge = arena_printf(*state, DENYING("%s"), text_join(*state, rules, ","));
    expect_all_unknown(run(with_bundle(*state, huge)), "more than 256");
}

static void dockers_current_default_allows_only_tracing(void **state)
{
    struct span profile;
    struct error error;
    const char *path = path_join(*state, path_dirname(*state, __FILE__),
                                 "../../../shared/data/seccomp/moby-default.json");
    if (file_read(*state, AT_FDCWD, path, MIB, &profile, &error) < 0) {
        print_message("%s\n", error.message);
        skip();
    }
    struct outcome outcome = run(with_option(*state, profile.data, "CHOWN"));
    assert_string_equal(outcome.allowed, "ptrace process_vm_readv process_vm_writev");
    assert_string_equal(outcome.unknown, "");
    assert_true(text_starts_with(run(with_option(*state, profile.data, "SYS_ADMIN")).allowed,
                                 "bpf perf_event_open mount unshare clone clone3"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(only_calls_that_can_be_dangerous_count_as_allowed),
        TEST(refusing_one_exact_value_does_not_refuse_the_call),
        TEST(a_call_left_to_an_agent_is_unknown),
        TEST(a_name_that_libseccomp_lacks_is_not_taken_as_refused),
        TEST(tracing_is_allowed_by_either_call),
        TEST(one_unfiltered_member_outweighs_the_profile),
        TEST(a_member_in_an_unknown_mode_leaves_refusals_unknown),
        TEST(further_filters_count_only_if_every_member_has_one),
        TEST(a_filter_that_is_only_inherited_is_not_the_profile),
        TEST(the_engines_copy_is_judged_by_the_capabilities_granted),
        TEST(without_a_usable_profile_every_call_is_unknown),
        TEST(dockers_current_default_allows_only_tracing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
