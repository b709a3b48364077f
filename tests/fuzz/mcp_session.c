/* The target for MCP's JSON-RPC messages. The input is all that a server says, one message or batch
 * on each line, while it is greeted, asked for its lists, and its tool "t" is called. */
#include "tests/fuzz/targets.h"

#include "formats/json_values.h"
#include "hardening/verify/tools.h"

#include <limits.h>
#include <string.h>

#define SECRET "made-up-secret"

struct scripted_channel {
    struct channel channel;
    struct span unread;
};

STAND_IN(job_pause);
void stand_in_job_pause(const struct verify_job *job, int milliseconds)
{
    (void)job;
    (void)milliseconds;
}

static int check_sent(struct channel *channel, const json_t *message, struct error *error)
{
    (void)channel;
    (void)error;
    bool asks = json_object_get(message, "method");
    bool succeeds = json_object_get(message, "result");
    bool fails = json_object_get(message, "error");
    REQUIRE(text_equal(json_text_at(message, "jsonrpc"), "2.0") && asks + succeeds + fails == 1);
    REQUIRE(asks || json_object_get(message, "id"));
    AUTO_FREE char *line = json_dumps(message, JSON_COMPACT);
    REQUIRE(line && !strchr(line, '\n'));
    return 0;
}

static int deliver_line(struct channel *channel, struct error *error)
{
    struct span *unread = &((struct scripted_channel *)channel)->unread;
    if (unread->size == 0)
        return error_set(error, "it ended without an answer");
    channel_deliver(channel, span_of(take_line(channel->job->arena, unread)));
    return 0;
}

static int converse(struct session *session, json_t *outcome, struct error *error)
{
    const struct policy_call call = {.tool = "t", .arguments = "{}", .expect = "fine"};
    if (session_open(session, error) < 0)
        return -1;
    REQUIRE(session->channel->revision);
    if (tools_list(session, outcome, error) < 0)
        return -1;
    json_auto_t *resources = session_list(session, "resources", error);
    return resources ? tools_call(session, &call, error) : -1;
}

/* Whatever is quoted of the server shows no secret, and cannot steer a terminal. */
void fuzz_mcp_session(struct arena *arena, struct span input)
{
    static struct detector *detector;
    if (!detector)
        detector = detector_new();
    struct verify_job job = {.arena = arena, .mask = {.arena = arena, .detector = detector}};
    job = job_grace(&job, INT_MAX);
    mask_learn(&job.mask, SECRET);
    struct scripted_channel scripted = {{.send = check_sent, .wait = deliver_line}, input};
    channel_init(&scripted.channel, &job);
    CLEANUP(session_close) struct session session = {.channel = &scripted.channel};

    json_auto_t *outcome = must_have(json_pack("{s[] s{}}", "tools", "definitions"));
    struct error error = {0};
    if (converse(&session, outcome, &error) < 0)
        REQUIRE(error.message[0] && !strpbrk(error.message, "\033\r\n\b") &&
                !strstr(error.message, SECRET));
    AUTO_FREE char *noted = json_dumps(outcome, JSON_COMPACT);
    REQUIRE(noted && !strstr(noted, SECRET));
}
