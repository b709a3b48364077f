/* The profiles that are written, held against the filters that libseccomp makes of them. */
#include "base/file.h"
#include "formats/json_values.h"
#include "hardening/learn/allowlist.h"
#include "hardening/plan/seccomp.h"
#include "scanner/seccomp/bpf.h"
#include "scanner/seccomp/model.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct seccomp_profile unconfined = {.default_action = SCMP_ACT_ALLOW};

static struct seccomp_profile profile_of(struct arena *arena, json_t *document)
{
    struct seccomp_profile profile;
    struct error error;
    assert_int_equal(
        seccomp_profile_read(arena, document, &(struct seccomp_host){0}, &profile, &error), 0);
    return profile;
}

/* With the rules on one call alone. */
static struct bpf_filter filter_of(struct arena *arena, const struct seccomp_profile *profile,
                                   const char *name)
{
    scmp_filter_ctx context = seccomp_init(profile->default_action);
    FOR_EACH (rule, profile->rules)
        if (strings_contain(rule->names, name))
            assert_int_equal(
                seccomp_profile_add_rule(context, rule, seccomp_syscall_resolve_name(name)), 0);
    AUTO_CLOSE int fd = memfd_create("filter", 0);
    assert_int_equal(seccomp_export_bpf(context, fd), 0);
    seccomp_release(context);
    size_t size = (size_t)lseek(fd, 0, SEEK_CUR);
    void *instructions = arena_alloc(arena, size);
    assert_int_equal(pread(fd, instructions, size, 0), size);
    return (struct bpf_filter){instructions, size / sizeof(struct sock_filter)};
}

static bool is_allow(uint32_t action)
{
    return action == SECCOMP_RET_ALLOW;
}

static bool passes(struct bpf_filter filter, const char *name, uint64_t first, uint64_t third)
{
    struct partial_call call = {.value = {seccomp_syscall_resolve_name(name), seccomp_arch_native(),
                                          .args = {first, 0, third}}};
    memset(&call.fixed, 0xff, sizeof call.fixed);
    return bpf_search(filter, is_allow, &call) == YES;
}

static bool allows(struct arena *arena, json_t *document, const char *name, uint64_t first)
{
    struct seccomp_profile profile = profile_of(arena, document);
    return passes(filter_of(arena, &profile, name), name, first, 0);
}

static struct call_record record_of_everything(void)
{
    struct call_record record;
    memset(&record, 1, sizeof record);
    record.made.foreign = 0;
    return record;
}

static void assert_nothing_dangerous(struct arena *arena, json_t *document)
{
    struct seccomp_profile profile = profile_of(arena, document);
    struct call_verdicts verdicts = call_verdicts_new(arena);
    struct error error;
    assert_int_equal(judge_profile(arena, &profile, verdicts, &error), 0);
    FOR_EACH (verdict, verdicts)
        if (verdict->allowed != NO)
            fail_msg("%s is not refused", verdict->call->name);
    assert_true(allows(arena, document, "clone", CLONE_VM | CLONE_THREAD));
    assert_false(allows(arena, document, "clone", CLONE_NEWNET));
    assert_false(allows(arena, document, "socket", AF_VSOCK));
    assert_false(allows(arena, document, "personality", 0x40000));
}

static void the_general_profile_refuses_every_dangerous_call(void **state)
{
    struct arena *arena = *state;
    json_auto_t *document = json_loads(general_seccomp_text(arena), 0, NULL);
    assert_nothing_dangerous(arena, document);
    assert_true(allows(arena, document, "landlock_restrict_self", 0));
    assert_true(allows(arena, document, "seccomp", 0));
}

static void a_workload_gets_nothing_dangerous_by_making_every_call(void **state)
{
    struct arena *arena = *state;
    struct call_record record = record_of_everything();
    CLEANUP(allowlist_close) struct allowlist strict = {0};
    CLEANUP(allowlist_close) struct allowlist wide = {0};
    struct error error;
    assert_int_equal(allowlist_make(arena, &record, &unconfined, false, &strict, &error), 0);
    assert_nothing_dangerous(arena, strict.profile);
    assert_int_equal(allowlist_make(arena, &record, &unconfined, true, &wide, &error), 0);
    assert_true(strings_contain(wide.risky, "mount") && allows(arena, wide.profile, "mount", 0));
    assert_false(allows(arena, wide.profile, "io_uring_setup", 0));
}

static void only_recorded_families_and_alternatives_are_allowed(void **state)
{
    struct arena *arena = *state;
    struct call_record record = {
        .made = {.calls = {[SYS_socket] = 1, [SYS_accept] = 1, [SYS_mount] = 1},
                 .families = {[AF_INET] = 1}}};
    CLEANUP(allowlist_close) struct allowlist list = {0};
    struct error error;
    assert_int_equal(allowlist_make(arena, &record, &unconfined, true, &list, &error), 0);
    assert_true(allows(arena, list.profile, "socket", AF_INET6));
    assert_false(allows(arena, list.profile, "socket", AF_PACKET));
    assert_true(allows(arena, list.profile, "accept4", 0));
    assert_false(allows(arena, list.profile, "bind", 0));
    assert_false(allows(arena, list.profile, "mount", 0)); /* it never succeeded */
    struct seccomp_profile profile = profile_of(arena, list.profile);
    const struct seccomp_rule *last = &profile.rules.items[profile.rules.count - 1];
    assert_true(last->action == SCMP_ACT_ERRNO(ENOSYS) && strings_contain(last->names, "clone3"));
}

static void a_workload_of_another_architecture_is_refused(void **state)
{
    struct arena *arena = *state;
    CLEANUP(allowlist_close) struct allowlist list = {0};
    struct error error;
    const struct call_record record = {.made.foreign = 1};
    assert_int_equal(allowlist_make(arena, &record, &unconfined, false, &list, &error), -1);
}

static const uint64_t values[] = {0, 1, 2, 8, 10, 16, CLONE_NEWUSER};

static struct seccomp_profile random_ceiling(struct arena *arena, uint64_t *seed, const char *name)
{
    static const enum scmp_compare comparisons[] = {SCMP_CMP_EQ, SCMP_CMP_NE, SCMP_CMP_LE,
                                                    SCMP_CMP_MASKED_EQ};
    bool lists_denials = random_below(seed, 3) == 0;
    struct seccomp_profile ceiling = {.default_action =
                                          lists_denials ? SCMP_ACT_ALLOW : SCMP_ACT_ERRNO(EPERM)};
    struct seccomp_rule rule = {.action = lists_denials ? SCMP_ACT_ERRNO(EPERM) : SCMP_ACT_ALLOW};
    APPEND(arena, rule.names, name);
    for (size_t left = random_below(seed, 3); left > 0; left--)
        APPEND(arena, rule.conditions,
               {2 * random_below(seed, 2), comparisons[random_below(seed, COUNT_OF(comparisons))],
                values[random_below(seed, COUNT_OF(values))], 0});
    APPEND(arena, ceiling.rules, rule);
    return ceiling;
}

static void a_profile_allows_nothing_that_its_ceiling_refuses(void **state)
{
    struct arena *arena = *state;
    static const char *const names[] = {"socket", "clone", "personality", "read"};
    const struct call_record record = {
        .made = {.calls = {[SYS_socket] = 1, [SYS_personality] = 1},
                 .families = {[AF_UNIX] = 1, [AF_INET] = 1, [AF_NETLINK] = 1}}};
    uint64_t seed = 1;
    size_t passed = 0;
    for (int round = 0; round < 40; round++) {
        const char *name = names[random_below(&seed, COUNT_OF(names))];
        struct seccomp_profile ceiling = random_ceiling(arena, &seed, name);
        CLEANUP(allowlist_close) struct allowlist list = {0};
        struct error error;
        if (allowlist_make(arena, &record, &ceiling, false, &list, &error) < 0) {
            assert_non_null(strstr(error.message, name));
            continue;
        }
        struct seccomp_profile profile = profile_of(arena, list.profile);
        struct bpf_filter old = filter_of(arena, &ceiling, name);
        struct bpf_filter new = filter_of(arena, &profile, name);
        FOR_EACH_IN_TABLE (first, values)
            FOR_EACH_IN_TABLE (third, values) {
                bool allowed = passes(new, name, *first, *third);
                assert_true(!allowed || passes(old, name, *first, *third));
                passed += allowed;
            }
    }
    assert_true(passed > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_general_profile_refuses_every_dangerous_call),
        TEST(a_workload_gets_nothing_dangerous_by_making_every_call),
        TEST(only_recorded_families_and_alternatives_are_allowed),
        TEST(a_workload_of_another_architecture_is_refused),
        TEST(a_profile_allows_nothing_that_its_ceiling_refuses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
