#include "scanner/host/fleet.h"

#include "base/file.h"
#include "scanner/egress/network.h"
#include "scanner/host/worker.h"
#include "scanner/machine.h"
#include "scanner/neighbours/neighbourhood.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

enum { MAX_WORKERS = 16, PATIENCE_S = 20, WAKE_MS = 1000 };
#define MAX_ANSWER_SIZE (60 * MIB)

struct slot {
    struct child worker, describer;
    const struct host_container *container; /* NULL while it is free */
    int64_t deadline;
};

struct fleet {
    struct arena arena;
    const struct target *target;
    int socket;
    struct host host;
    struct neighbourhood neighbourhood;
    struct snapshot *empty; /* each worker fills its own copy */
    struct slot slots[MAX_WORKERS];
    size_t width, busy;
    size_t done, total, without_agent;
};

static void fleet_close(struct fleet *fleet)
{
    FOR_EACH_IN_TABLE (slot, fleet->slots) {
        child_dismiss(&slot->worker);
        child_dismiss(&slot->describer);
    }
    snapshot_free(&fleet->empty);
    neighbourhood_close(&fleet->neighbourhood);
    arena_free(&fleet->arena);
}

/* One more than there are cores, since each waits for its engine and its parser now and then. */
static size_t count_workers(void)
{
    cpu_set_t cores;
    size_t count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
    return count < MAX_WORKERS ? count + 1 : MAX_WORKERS;
}

static PRINTF_LIKE(2) void note(const struct fleet *fleet, const char *format, ...)
{
    CLEANUP(arena_free) struct arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    outcome_send_note(fleet->socket, arena_vprintf(&arena, format, arguments));
    va_end(arguments);
}

/* Does not wait: a process that hangs in the kernel would hold up all the others. */
static void let_go(struct child *child)
{
    child_dismiss(child);
    child->pid = 0;
    while (waitpid(-1, NULL, WNOHANG) > 0) {
    }
}

static int start(struct fleet *fleet, const struct host_container *container, struct error *error)
{
    struct slot *slot = fleet->slots;
    while (slot->container)
        slot++;
    struct worker_job job = {fleet->target, &fleet->host, container, fleet->empty,
                             &slot->describer};
    if (roster_update(&fleet->arena, &fleet->host.roster, error) < 0 ||
        (container->endpoint && slot->describer.pid == 0 &&
         child_start(&slot->describer, describe_containers, &job, error) < 0) ||
        child_start(&slot->worker, work_on_container, &job, error) < 0)
        return -1;
    slot->container = container;
    slot->deadline = monotonic_ms() + PATIENCE_S * INT64_C(1000);
    fleet->busy++;
    return 0;
}

static int pass_on(struct fleet *fleet, struct slot *slot, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const struct host_container *container = slot->container;
    struct span answer;
    if (child_receive(&slot->worker, &arena, PATIENCE_S * 1000, MAX_ANSWER_SIZE, &answer, error) <
        0)
        return -1;
    if (*answer.data == WORKER_SNAPSHOT)
        outcome_send_packed(fleet->socket, (struct span){answer.data + 1, answer.size - 1});
    else if (*answer.data == WORKER_ENDED)
        note(fleet, "'%.200s' ended during the scan", container->name);
    fleet->without_agent += *answer.data == WORKER_NO_AGENT;
    return 0;
}

static void finish(struct fleet *fleet, struct slot *slot, bool has_answered)
{
    struct error error;
    if (!has_answered)
        error_set(&error, "the scan took over %d s", PATIENCE_S);
    bool failed = !has_answered || pass_on(fleet, slot, &error) < 0;
    let_go(&slot->worker);
    if (failed) {
        outcome_send_failure(fleet->socket, slot->container->name, &error);
        let_go(&slot->describer); /* it may still owe an answer */
    }
    slot->container = NULL;
    fleet->busy--;
    fleet->done++;
}

static void await_workers(struct fleet *fleet)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct pollfd answers[MAX_WORKERS];
    for (size_t i = 0; i < fleet->width; i++) {
        const struct slot *slot = &fleet->slots[i];
        answers[i] = (struct pollfd){slot->container ? slot->worker.socket : -1, .events = POLLIN};
    }
    /* The time is taken first, so that a slow reader of our own answers makes no worker late. */
    int64_t now = monotonic_ms();
    if (poll(answers, fleet->width, WAKE_MS) < 0)
        return;
    for (size_t i = 0; i < fleet->width; i++) {
        struct slot *slot = &fleet->slots[i];
        if (slot->container && (answers[i].revents != 0 || now > slot->deadline))
            finish(fleet, slot, answers[i].revents != 0);
    }
    outcome_send_progress(fleet->socket,
                          arena_printf(&arena, "%zu of %zu containers", fleet->done, fleet->total));
}

/* One that the filter can neither select nor rule out is audited. */
static bool is_wanted(const struct host_container *container)
{
    return !container->is_pause && container->selected != NO;
}

static void scan_wanted(struct fleet *fleet)
{
    FOR_EACH (container, fleet->host.containers) {
        struct error error;
        if (!is_wanted(container))
            continue;
        while (fleet->busy == fleet->width)
            await_workers(fleet);
        if (container->is_starting)
            note(fleet, "'%.200s' has not started its program yet", container->name);
        else if (start(fleet, container, &error) < 0)
            outcome_send_failure(fleet->socket, container->name, &error);
    }
    while (fleet->busy > 0)
        await_workers(fleet);
}

static void tell_of_survey(struct fleet *fleet)
{
    FOR_EACH (problem, fleet->host.problems) {
        struct error error;
        error_set(&error, "%s", *problem);
        outcome_send_failure(fleet->socket, "some containers", &error);
    }
    size_t in_doubt = 0;
    FOR_EACH (container, fleet->host.containers) {
        fleet->total += is_wanted(container);
        in_doubt += is_wanted(container) && container->selected == UNKNOWN;
    }
    if (in_doubt > 0)
        note(fleet,
             "no engine tells the names or labels of %zu container%s, so the filter lets %s "
             "through",
             in_doubt, in_doubt == 1 ? "" : "s", in_doubt == 1 ? "it" : "them");
}

/* A mistyped filter, or the wrong machine, must not look like a clean one. */
static int check_selection(const struct fleet *fleet, struct error *error)
{
    const struct host_filter *filter = &fleet->target->options.filter;
    FOR_EACH (container, fleet->host.containers)
        if (is_wanted(container) && (container->id || container->selected == YES))
            return 0;
    if (fleet->host.problems.count > 0)
        return 0;
    if (!fleet->host.has_engine && fleet->total == 0)
        return error_set(error, "found no sign of Docker, Podman or containerd; run mcpaudit on "
                                "their host, or set DOCKER_HOST");
    if (filter->names.count + filter->labels.count > 0)
        return error_set(error, "no running container fits --name and --label");
    note(fleet, "no container is running");
    return 0;
}

static void read_what_is_shared(struct fleet *fleet)
{
    AUTO_CLOSE int init_fd = process_open_directory(&fleet->arena, 1);
    struct error ignored; /* each scan will meet it again */
    if (mountinfo_read(&fleet->arena, init_fd, &fleet->host.mounts, &ignored) < 0)
        fleet->host.mounts.count = 0;
    fleet->host.network = network_read_host(&fleet->arena);
}

int scan_fleet(const struct target *target, int socket, struct error *error)
{
    CLEANUP(fleet_close)
    struct fleet fleet = {.target = target, .socket = socket, .width = count_workers()};
    machine_join_cgroup_namespace(); /* mount tables are relative to it too */
    if (host_survey(&fleet.arena, &target->options.filter, &fleet.host, error) < 0)
        return -1;
    tell_of_survey(&fleet);
    if (check_selection(&fleet, error) < 0)
        return -1;
    if (fleet.total == 0)
        return 0;

    read_what_is_shared(&fleet);
    neighbourhood_survey(&fleet.arena, &fleet.host, &fleet.neighbourhood);
    fleet.host.neighbourhood = &fleet.neighbourhood;
    fleet.empty = snapshot_new();
    scan_wanted(&fleet);
    if (fleet.without_agent == fleet.total)
        note(&fleet, "no container runs an agent");
    return 0;
}
