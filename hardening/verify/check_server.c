/* One server: connect, list, make the policy's calls, and stop it. */
#include "hardening/verify/checks.h"

#include "formats/json_values.h"
#include "formats/wrapped_command.h"
#include "hardening/verify/containment.h"
#include "hardening/verify/host.h"
#include "hardening/verify/tools.h"

#include <errno.h>

/* How long a server has to leave once its input is closed, before it gets TERM. One that was
 * called may have something to save. Through an engine, the news alone takes a while. */
enum { LISTED_PATIENCE_MS = 5, CALLED_PATIENCE_MS = 250, ENGINE_PATIENCE_MS = 100 };

struct visit {
    const struct verify_job *job;
    const struct listed_server *server;
    struct program program;
    struct buffer stray;
    struct session session;
    struct failure failure;
    json_t *outcome;
};

static void visit_close(struct visit *visit)
{
    program_free(&visit->program);
    buffer_free(&visit->stray);
}

static int open_session(struct visit *visit, struct channel *channel, struct error *error)
{
    visit->session = (struct session){.channel = channel, .step = "connect"};
    return channel ? session_open(&visit->session, error) : -1;
}

static int start_command(struct visit *visit, struct error *error)
{
    const struct launch *launch = visit->server->launch;
    struct exec_spec spec = {.command = launch->command,
                             .variables = launch->variables,
                             .directory = launch->directory,
                             .takes_input = true};
    visit->session.step = "start";
    if (program_start(&visit->program, visit->job, &spec, error) < 0)
        return -1;
    return open_session(visit, channel_over_stdio(visit->job, &visit->program, &visit->stray),
                        error);
}

static int connect_by(struct visit *visit, const char *transport, struct error *error)
{
    const struct launch *launch = visit->server->launch;
    session_close(&visit->session);
    struct channel *channel = (text_equal(transport, "sse") ? channel_over_sse : channel_over_http)(
        visit->job, launch->url, launch->headers, error);
    if (open_session(visit, channel, error) < 0)
        return -1;
    json_object_set_new(visit->outcome, "transport", json_text(transport));
    return 0;
}

/* Many configs give only a URL, and leave it to the client to find the transport. */
static int connect_to_url(struct visit *visit, struct error *error)
{
    bool sse_first = text_equal(visit->server->launch->transport, "sse");
    if (connect_by(visit, sse_first ? "sse" : "http", error) == 0)
        return 0;
    if (error->code != ENOTSUP)
        return -1;
    const char *step = visit->session.step;
    struct error second;
    if (connect_by(visit, sse_first ? "http" : "sse", &second) == 0)
        return 0;
    if (second.code == ENOTSUP)
        visit->session.step = step;
    else
        *error = second;
    return -1;
}

static int count_items(struct visit *visit, const char *kind, struct error *error)
{
    json_auto_t *items = session_list(&visit->session, kind, error);
    json_object_set_new(visit->outcome, kind, json_integer((json_int_t)json_array_size(items)));
    return items ? 0 : -1;
}

static int exercise(struct visit *visit, struct error *error)
{
    struct session *session = &visit->session;
    if ((visit->server->launch->url ? connect_to_url : start_command)(visit, error) < 0)
        return -1;
    json_object_set_new(visit->outcome, "protocol", json_text(session->channel->revision));
    if (tools_list(session, visit->outcome, error) < 0 ||
        count_items(visit, "resources", error) < 0 || count_items(visit, "prompts", error) < 0)
        return -1;

    json_t *calls = json_at(visit->outcome, "calls");
    FOR_EACH (call, visit->server->policy->calls) {
        if (tools_call(session, call, error) < 0) {
            session->step = arena_printf(visit->job->arena, "tools/call %s", call->tool);
            return -1;
        }
        json_integer_set(calls, json_integer_value(calls) + 1);
    }
    return 0;
}

static const char *counted(struct arena *arena, size_t count, const char *noun)
{
    return arena_printf(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

static const char *describe_success(struct arena *arena, const json_t *outcome)
{
    size_t calls = (size_t)json_integer_at(outcome, "calls");
    return arena_printf(arena, "%s, %s, %s; %s",
                        counted(arena, json_array_size(json_at(outcome, "tools")), "tool"),
                        counted(arena, (size_t)json_integer_at(outcome, "resources"), "resource"),
                        counted(arena, (size_t)json_integer_at(outcome, "prompts"), "prompt"),
                        calls > 0 ? arena_printf(arena, "%s worked", counted(arena, calls, "call"))
                                  : "only listed, which proves little");
}

static int patience_ms(const struct visit *visit)
{
    if (visit->server->policy->calls.count > 0)
        return CALLED_PATIENCE_MS;
    return visit->job->container ? ENGINE_PATIENCE_MS : LISTED_PATIENCE_MS;
}

static void visit_server(const struct verify_job *job, const struct listed_server *server,
                         json_t *outcome)
{
    CLEANUP(visit_close) struct visit visit = {.job = job, .server = server, .outcome = outcome};
    struct failure *failure = &visit.failure;
    bool works = exercise(&visit, &failure->error) == 0;
    failure->step = visit.session.step;
    failure->ended = visit.program.ended;
    failure->status = visit.program.status;
    session_close(&visit.session);
    bool stopped = program_stop(&visit.program, job, patience_ms(&visit));

    failure->output = (struct span){buffer_text(&visit.stray), visit.stray.size};
    failure->errors = (struct span){buffer_text(&visit.program.errors), visit.program.errors.size};
    failure->unset = server->launch->unset;
    failure->wrapped = names_launcher(server->launch->command);
    if (job->onlooker)
        job->onlooker->after_end(job->onlooker->context, failure->errors);
    if (works)
        outcome_set(outcome, "ok", describe_success(job->arena, outcome));
    else
        outcome_fail(outcome, job, failure);
    if (!stopped)
        outcome_note_survivor(outcome);
}

static void follow_up_sandbox(const struct verify_job *job, const struct launch *launch,
                              json_t *outcome)
{
    bool has_failed = text_equal(json_text_at(outcome, "status"), "failed");
    containment_check(job, launch, outcome);
    if (!has_failed ||
        text_matches(json_text_at(outcome, "containment.status"), "off engine unproven"))
        return;
    outcome_add_line(
        outcome, arena_printf(job->arena,
                              "its sandbox may be the cause; to find out, run%s: harden doctor %s",
                              job->container ? " in the container" : "",
                              mask_quote(&job->mask, span_of(launch->config), KIB)));
}

json_t *check_server(const struct verify_job *job, const struct listed_server *server)
{
    const struct launch *launch = server->launch;
    json_t *outcome = outcome_of_server(server);
    struct failure failure = {.step = "config"};
    if (launch->disabled) {
        outcome_set(outcome, "skipped", "disabled in its config");
    } else if (launch->problem) {
        error_set(&failure.error, "%s", launch->problem);
        outcome_fail(outcome, job, &failure);
    } else if (launch->url && job->container && host_enter_network(job, &failure.error) < 0) {
        error_wrap(&failure.error, "its URL must be tried from the container's network");
        outcome_set(outcome, "skipped", failure.error.message);
    } else {
        visit_server(job, server, outcome);
        if (!job->onlooker && names_launcher(launch->command))
            follow_up_sandbox(job, launch, outcome);
        if (!job->onlooker)
            containment_check_secrets(job, server->policy, outcome);
    }
    return outcome;
}
