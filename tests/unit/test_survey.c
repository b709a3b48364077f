#include "tests/unit/unit.h"

#include "scanner/host/host.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void a_workload_is_its_pod_without_what_was_added(void **state)
{
    struct arena *arena = *state;
    static const char *const cases[][2] = {
        {"api-7c9d8f6b54-x2k4p", "api"},
        {"log-agent-x2k4p", "log-agent"},
        {"backup-29301120-b7xzq", "backup"},
        {"db-12", "db"},
        {"etcd-node-7", "etcd"},
        {"my-agent", "my-agent"},
        {"web-server-x2k4p", "web-server"},
        {"x2k4p", "x2k4p"},
    };
    FOR_EACH_IN_TABLE (pair, cases)
        assert_string_equal(workload_of_pod(arena, (*pair)[0], "node-7"), (*pair)[1]);
}

static void an_images_labels_make_no_pod(void **state)
{
    struct arena *arena = *state;
    json_auto_t *labels =
        json_pack("{ss ss ss}", "io.kubernetes.pod.name", "db-0", "io.kubernetes.pod.namespace",
                  "team", "io.kubernetes.container.name", "app");
    assert_null(placement_from_labels(arena, "web", labels).pod);
    struct placement placement = placement_from_labels(arena, "k8s_app_db-0_team_1_0", labels);
    assert_string_equal(placement_name(arena, placement, NULL), "team/db-0/app");
}

static void the_next_owner_of_a_pid_is_not_the_container(void **state)
{
    struct arena *arena = *state;
    struct process process;
    struct error error;
    assert_int_equal(process_open(arena, getpid(), &process, &error), 0);
    struct host_container container = {.pid = getpid(), .started = process_start_time(&process)};
    process_close(&process);
    assert_true(container.started > 0);
    assert_int_equal(host_open_first(arena, &container, &process, &error), 0);
    process_close(&process);
    container.started--;
    assert_int_equal(host_open_first(arena, &container, &process, &error), -1);
    assert_int_equal(error.code, ESRCH);
}

static void the_roster_learns_of_a_process_that_starts_later(void **state)
{
    struct arena *arena = *state;
    struct roster roster = {0};
    struct error error;
    assert_int_equal(roster_take(arena, &roster, &error), 0);
    pid_t child = fork();
    if (child == 0)
        _exit(pause());
    bool was_known = roster_find(&roster, child) != NULL;
    int result = roster_update(arena, &roster, &error);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    assert_false(was_known);
    assert_int_equal(result, 0);
    assert_non_null(roster_find(&roster, child));
    assert_int_equal(roster_find(&roster, child)->parent, getpid());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_workload_is_its_pod_without_what_was_added),
        TEST(an_images_labels_make_no_pod),
        TEST(the_next_owner_of_a_pid_is_not_the_container),
        TEST(the_roster_learns_of_a_process_that_starts_later),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
