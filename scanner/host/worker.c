#include "scanner/host/worker.h"

#include "base/buffer.h"
#include "base/file.h"
#include "engine/container.h"
#include "formats/json_values.h"
#include "scanner/scope.h"
#include "scanner/secrets/findings.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { ANSWER_MS = 12000, ENGINE_LAG_MS = 3000 };

/* A request is the container's address, which a fork leaves valid. */
struct request {
    const struct host_container *container;
};

void describe_containers(int socket, void *context)
{
    (void)context;
    struct request request;
    while (TEMP_FAILURE_RETRY(recv(socket, &request, sizeof request, MSG_WAITALL)) ==
           sizeof request) {
        CLEANUP(arena_free) struct arena arena = {0};
        CLEANUP(container_close)
        struct container container = {.engine = *request.container->endpoint};
        struct error error;
        bool found = container_inspect(&arena, request.container->id, &container, &error) == 0;
        AUTO_FREE char *text =
            found ? must_have(json_dumps(container.inspect, JSON_COMPACT)) : NULL;
        child_answer(socket, span_of(text), found ? NULL : &error);
    }
}

static int ask_for_description(const struct worker_job *job, struct error *error)
{
    struct request request = {job->container};
    return file_write_fd(job->describer->socket,
                         (struct span){(const char *)&request, sizeof request}, error);
}

static json_t *await_description(const struct worker_job *job, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct span text;
    if (child_receive(job->describer, &arena, ANSWER_MS, 2 * ENGINE_MAX_ANSWER_SIZE, &text, error) <
        0)
        return NULL;
    json_auto_t *inspect = json_loadb(text.data, text.size, 0, NULL);
    if (text_equal(json_text_at(inspect, "Id"), job->container->id))
        return json_incref(inspect);
    error_set(error, "the engine described another container");
    return NULL;
}

static int locate(const struct worker_job *job, struct scan *scan, struct error *error)
{
    const struct endpoint *endpoint = job->container->endpoint;
    if (!endpoint)
        return scope_from_listing(scan, error);
    json_auto_t *inspect = await_description(job, error);
    if (!inspect || scope_from_engine(scan, inspect, endpoint->socket, error) < 0)
        return -1;
    scan->name = job->container->name;
    return 0;
}

/* The kernel knows first. An engine on this machine learns of it a moment later. */
static bool has_ended(const struct worker_job *job)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(process_close) struct process first = {.fd = -1};
    struct error error;
    if (job->container->pid > 0)
        return host_open_first(&arena, job->container, &first, &error) < 0 && error.code == ESRCH;
    bool is_local = job->container->endpoint->socket && geteuid() == 0 &&
                    roster_has(&job->host->roster, "dockerd podman");
    for (int64_t deadline = monotonic_ms() + (is_local ? ENGINE_LAG_MS : 0);;) {
        json_auto_t *inspect =
            ask_for_description(job, &error) == 0 ? await_description(job, &error) : NULL;
        if (!inspect)
            return error.code == ENOENT;
        if (!text_matches(json_text_at(inspect, "State.Status"), "running paused"))
            return true;
        if (monotonic_ms() >= deadline)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    }
}

/* Where that cannot be told, it may. */
static bool may_run_an_agent(const struct scan *scan)
{
    FOR_EACH (process, scan->processes)
        if (process->member && has_agents_name(process))
            return true;
    return snapshot_value(scan->snapshot, scan->arena,
                          "SELECT 1 FROM mcp_servers UNION SELECT 1 FROM mcp_processes UNION "
                          "SELECT 1 FROM sources WHERE name IN ('mcp-configs', 'arguments') "
                          "AND status <> 'read'") != NULL;
}

static void answer(int socket, enum worker_answer kind, struct span content)
{
    CLEANUP(buffer_free) struct buffer message = {0};
    buffer_printf(&message, "%c", kind);
    buffer_append(&message, content.data, content.size);
    child_answer(socket, (struct span){message.data, message.size}, NULL);
}

void work_on_container(int socket, void *context)
{
    const struct worker_job *job = context;
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(scan_close) struct scan scan;
    struct error error;
    scan_open(&scan, &arena, job->empty);
    target_prepare_scan(job->target, &scan);
    scan.host = job->host;
    scan.neighbourhood = job->host->neighbourhood;
    scan.listed = job->container;
    scan.jail.may_stay_idle = true; /* most of a host's containers have no file to parse */
    bool failed = (job->container->endpoint && ask_for_description(job, &error) < 0) ||
                  parser_jail_start(&scan.jail, &error) < 0 || locate(job, &scan, &error) < 0 ||
                  scan_run(&scan, &error) < 0;
    if ((failed || scan.main->fd < 0) && has_ended(job))
        answer(socket, WORKER_ENDED, span_of(""));
    else if (failed)
        child_answer(socket, span_of(NULL), &error);
    else if (job->target->options.filter.agents && !may_run_an_agent(&scan))
        answer(socket, WORKER_NO_AGENT, span_of(""));
    else
        answer(socket, WORKER_SNAPSHOT, snapshot_pack(scan.snapshot, &arena));
}
