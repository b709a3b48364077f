/* Hosts unlike the one that runs the tests, from recorded state: cgroup v2, Yama, older kernels,
 * AppArmor and SELinux. */
#include "base/file.h"
#include "scanner/cgroup.h"
#include "scanner/limits.h"
#include "scanner/privilege/privilege.h"
#include "scanner/secrets/access.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <string.h>

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define SCOPE "/system.slice/docker-" ID ".scope"
#define POD "/kubepods.slice/kubepods-pod1.slice"

static const char *new_tree(struct arena *arena)
{
    const char *top = mkdtemp(arena_printf(arena, "%s/tree.XXXXXX", getenv("HOME")));
    assert_non_null(top);
    return top;
}

static void put(struct arena *arena, const char *top, const char *file, const char *text)
{
    char *path = arena_printf(arena, "%s%s", top, file);
    for (char *slash = path + strlen(top); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    struct error error;
    assert_int_equal(file_replace(path, span_of(text), &error), 0);
}

/* A /proc/PID whose process is in that cgroup of the unified hierarchy. */
static int process_in(struct arena *arena, const char *cgroup)
{
    const char *top = new_tree(arena);
    put(arena, top, "/cgroup", arena_printf(arena, "0::%s\n", cgroup));
    return open(top, O_PATH | O_DIRECTORY);
}

static struct limit limit_in(struct arena *arena, const char *top, const char *cgroup,
                             enum resource resource)
{
    struct mount_table mounts;
    struct error error;
    const char *line = arena_printf(arena, "30 24 0:26 / %s rw shared:4 - cgroup2 none rw\n", top);
    assert_int_equal(mountinfo_parse(arena, span_of(line), &mounts, &error), 0);
    AUTO_CLOSE int inside = process_in(arena, cgroup);
    AUTO_CLOSE int auditor = process_in(arena, "/user.slice/session-1.scope");
    return limit_read(mounts, inside, auditor, resource);
}

static void cgroup_v2_limits_are_read_in_each_form(void **state)
{
    static const struct {
        const char *cgroup, *file, *text;
        enum resource resource;
        int64_t value; /* 0 for none */
    } cases[] = {
        {SCOPE, SCOPE "/memory.max", "67108864\n", RESOURCE_MEMORY, 67108864},
        {SCOPE, SCOPE "/memory.max", "max\n", RESOURCE_MEMORY, 0},
        {SCOPE, SCOPE "/memory.high", "67108864\n", RESOURCE_MEMORY, 0},
        {SCOPE, SCOPE "/cpu.max", "50000 100000\n", RESOURCE_CPU, 500},
        {SCOPE, SCOPE "/cpu.max", "max 100000\n", RESOURCE_CPU, 0},
        {SCOPE, SCOPE "/cpu.weight", "10\n", RESOURCE_CPU, 0},
        {SCOPE, SCOPE "/pids.max", "100\n", RESOURCE_PIDS, 100},
        {SCOPE, SCOPE "/pids.max", "max\n", RESOURCE_PIDS, 0},
        {SCOPE "/container", SCOPE "/pids.max", "2048\n", RESOURCE_PIDS, 2048},
        {POD "/cri-" ID, POD "/pids.max", "1024\n", RESOURCE_PIDS, 1024},
        {POD "/cri-" ID, "/kubepods.slice/memory.max", "8000000000\n", RESOURCE_MEMORY, 0},
    };
    FOR_EACH_IN_TABLE (entry, cases) {
        const char *top = new_tree(*state);
        put(*state, top, path_join(*state, entry->cgroup, "cgroup.procs"), "");
        put(*state, top, entry->file, entry->text);
        struct limit limit = limit_in(*state, top, entry->cgroup, entry->resource);
        if (limit.limited != known(entry->value > 0) ||
            (entry->value > 0 && limit.value != entry->value))
            fail_msg("%s holding %s gave %lld", entry->file, entry->text, (long long)limit.value);
    }
}

static void a_cgroup_out_of_view_is_unknown(void **state)
{
    assert_int_equal(limit_in(*state, new_tree(*state), SCOPE, RESOURCE_PIDS).limited, UNKNOWN);
}

static void a_containers_id_is_found_under_each_driver(void **state)
{
    static const char *const cgroups[] = {
        "/docker/" ID, SCOPE, "/machine.slice/libpod-" ID ".scope/container",
        "/user.slice/user-1000.slice/user@1000.service/user.slice/docker-" ID ".scope",
        POD "/cri-containerd-" ID ".scope"};
    FOR_EACH_IN_TABLE (cgroup, cgroups) {
        AUTO_CLOSE int fd = process_in(*state, *cgroup);
        assert_true(cgroup_of_container(*state, fd, ID));
        assert_string_equal(cgroup_container_id(*state, fd), ID);
    }
    AUTO_CLOSE int monitor = process_in(*state, "/machine.slice/libpod-conmon-" ID ".scope");
    assert_false(cgroup_of_container(*state, monitor, ID));
}

static enum tristate reads(struct arena *arena, struct access_kernel kernel, uint32_t uid,
                           capability_set capabilities, enum via via)
{
    struct ids agent = {1000, 1000, 1000, 1000};
    struct ids own = {uid, uid, uid, uid};
    struct process holder = {.identity = {.uid = agent, .gid = agent}, .dumpable = YES};
    struct identity reader = {.uid = own, .gid = own, .capabilities.permitted = capabilities};
    struct access_request request = {&reader, &holder, .in_proc = YES, .by_pid = YES,
                                     .landlocked = NO};
    kernel.tracing_allowed = YES;
    return access_judge(arena, &kernel, &request, via).readable;
}

static void yama_guards_memory_but_not_the_environment(void **state)
{
    for (int scope = 0; scope <= 3; scope++) {
        struct access_kernel kernel = {.yama_scope = scope};
        assert_int_equal(reads(*state, kernel, 1000, 0, VIA_ENVIRON), YES);
        assert_int_equal(reads(*state, kernel, 1000, 0, VIA_MEMORY), known(scope == 0));
        assert_int_equal(reads(*state, kernel, 0, CAPABILITY_BIT(CAP_SYS_PTRACE), VIA_MEMORY),
                         known(scope < 3));
    }
}

static void perfmon_opens_an_environment_only_on_newer_kernels(void **state)
{
    capability_set set = CAPABILITY_BIT(CAP_PERFMON) | CAPABILITY_BIT(CAP_DAC_OVERRIDE);
    for (int newer = 0; newer <= 1; newer++)
        assert_int_equal(
            reads(*state, (struct access_kernel){.perfmon_reads = newer}, 0, set, VIA_ENVIRON),
            known(newer));
}

/* Labels of other distributions' policies. Those that a kernel showed are in tests/vm/labels.tsv.
 */
static void only_an_enforced_label_confines(void **state)
{
    static const struct {
        const char *module, *label;
        enum tristate confined;
    } cases[] = {
        {"apparmor", "cri-containerd.apparmor.d (enforce)", YES},
        {"apparmor", "containers-default-0.57.4//&crun (mixed)", UNKNOWN},
        {"apparmor", "runc (unconfined)", NO},
        {"apparmor", NULL, UNKNOWN},
        {"selinux", "unconfined_u:system_r:container_init_t:s0:c1,c2", YES},
        {"selinux", "system_u:system_r:svirt_lxc_net_t:s0:c1,c2", YES},
        {"selinux", "unconfined_u:system_r:container_runtime_t:s0", NO},
        {"selinux", "unconfined_u:unconfined_r:unconfined_t:s0-s0:c0.c1023", NO},
        {"selinux", "system_u:system_r:dockerd_t:s0", NO},
        {"selinux", "system_u:system_r:super_t:s0", UNKNOWN},
    };
    (void)state;
    FOR_EACH_IN_TABLE (entry, cases) {
        struct security_module module = {entry->module, .enforcing = YES};
        if (security_module_confines(module, entry->label) != entry->confined)
            fail_msg("wrong for %s", entry->label);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(cgroup_v2_limits_are_read_in_each_form),
        TEST(a_cgroup_out_of_view_is_unknown),
        TEST(a_containers_id_is_found_under_each_driver),
        TEST(yama_guards_memory_but_not_the_environment),
        TEST(perfmon_opens_an_environment_only_on_newer_kernels),
        TEST(only_an_enforced_label_confines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
