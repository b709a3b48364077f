/* Runs a checklist: one worker process for each server and each command, side by side. */
#include "hardening/verify/checks.h"

#include "base/child.h"
#include "formats/json_values.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { MAX_WORKERS = 32, TIDYING_MS = 60000 };
#define MAX_OUTCOME_SIZE (64 * MIB)

struct task {
    const struct checklist *checklist;
    const struct container *container;
    const struct listed_server *server;   /* one of these two */
    const struct policy_command *command; /* is set */
    struct child worker;
    struct error error; /* why there is no worker */
};

/* A worker must outlive harden long enough to end what it has started. So it leaves harden's
 * process group, and takes harden's death and the usual signals as a request to stop. */
static int watch_for_stop(void)
{
    static const int stopping[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t signals;
    sigemptyset(&signals);
    FOR_EACH_IN_TABLE (number, stopping)
        sigaddset(&signals, *number);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    setsid();
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

static void work(int socket, void *context)
{
    const struct task *task = context;
    const struct checklist *checklist = task->checklist;
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(detector_free) struct detector *detector = detector_new();
    struct verify_job job = {.arena = &arena,
                             .container = task->container,
                             .user = checklist->user,
                             .mask = {&arena, detector, checklist->secrets},
                             .timeout_ms = checklist->timeout_ms,
                             .deadline = monotonic_ms() + checklist->timeout_ms,
                             .stop_fd = watch_for_stop(),
                             .onlooker = checklist->onlooker,
                             .prefix = checklist->prefix};
    json_auto_t *outcome = task->server
                               ? check_server(&job, task->server)
                               : check_command(&job, task->command, checklist->environment);
    AUTO_FREE char *answer = must_have(json_dumps(outcome, JSON_COMPACT));
    child_answer(socket, span_of(answer), NULL);
}

static void start(struct task *task)
{
    if (child_start(&task->worker, work, task, &task->error) < 0)
        error_wrap(&task->error, "no worker");
}

static json_t *collect(struct task *task)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct span answer = span_of(NULL);
    if (task->worker.pid > 0 &&
        child_receive(&task->worker, &arena, task->checklist->timeout_ms + TIDYING_MS,
                      MAX_OUTCOME_SIZE, &answer, &task->error) == 0) {
        json_t *outcome = json_loadb(answer.data, answer.size, 0, NULL);
        if (outcome)
            return outcome;
        error_set(&task->error, "the worker's answer is not JSON");
    }
    json_t *outcome =
        task->server ? outcome_of_server(task->server) : outcome_of_command(&arena, task->command);
    error_wrap(&task->error, "harden could not check it");
    outcome_set(outcome, "failed", text_escape(&arena, span_of(task->error.message)));
    return outcome;
}

static void run_tasks(struct task *tasks, size_t count, json_t *report)
{
    for (size_t done = 0, started = 0; done < count; done++) {
        while (started < count && started < done + MAX_WORKERS)
            start(&tasks[started++]);
        json_array_append_new(json_at(report, tasks[done].server ? "servers" : "checks"),
                              collect(&tasks[done]));
        child_stop(&tasks[done].worker);
    }
}

/* The caller's description may be from before the container was started. */
static int inspect_again(struct arena *arena, const struct container *container,
                         struct container *fresh, struct error *error)
{
    fresh->engine = container->engine;
    if (container_inspect(arena, container->id, fresh, error) < 0)
        return -1;
    if (json_is_true(json_at(fresh->inspect, "State.Paused")))
        return error_set(error, "the container '%s' is paused", fresh->name);
    if (json_is_true(json_at(fresh->inspect, "State.Restarting")))
        return error_set(error, "the container '%s' has ended and is restarting; its log says why",
                         fresh->name);
    if (!json_is_true(json_at(fresh->inspect, "State.Running")))
        return error_set(error, "the container '%s' is not running", fresh->name);
    return 0;
}

static json_t *empty_report(struct arena *arena, const struct checklist *checklist)
{
    CLEANUP(detector_free) struct detector *detector = detector_new();
    const struct mask shapes = {.arena = arena, .detector = detector};
    json_t *configs = must_have(json_array());
    FOR_EACH (path, checklist->configs)
        json_array_append_new(configs, json_text(mask_quote(&shapes, span_of(*path), KIB)));
    return must_have(json_pack("{si so s[] s[]}", "schema_version", VERIFY_SCHEMA_VERSION,
                               "configs", configs, "servers", "checks"));
}

json_t *verify_run(const struct checklist *checklist, const struct container *container,
                   struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(container_close) struct container fresh = {0};
    if (container && inspect_again(&arena, container, &fresh, error) < 0)
        return NULL;
    container = container ? &fresh : NULL;

    ARRAY_OF(struct task) tasks = {0};
    FOR_EACH (server, checklist->servers)
        APPEND(&arena, tasks, {.checklist = checklist, .container = container, .server = server});
    FOR_EACH (command, checklist->policy.commands)
        APPEND(&arena, tasks, {.checklist = checklist, .container = container, .command = command});
    json_t *report = empty_report(&arena, checklist);
    run_tasks(tasks.items, tasks.count, report);
    return report;
}
