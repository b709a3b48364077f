/* The two HTTP transports. In both, each of our messages is a POST. In Streamable HTTP the answer
 * to that POST has the response; in the older HTTP with SSE one lasting GET has them all. */
#include "hardening/verify/channel.h"

#include "hardening/verify/events.h"
#include "hardening/verify/http.h"
#include "hardening/verify/mirror.h"

#include <errno.h>
#include <limits.h>

enum { BODY_WIDTH = 200, GOODBYE_MS = 1000, SHORTEST_RETRY_MS = 20 };

struct http_channel {
    struct channel channel;
    struct http http;
    const char *url; /* where messages go */
    struct strings headers;
    const char *session_id;
    bool has_lasting_stream;
    struct http_answer *source; /* where the awaited response will come */
    struct events events;
};

/* Those of every request: the config's, then the protocol's. */
static struct strings common_headers(struct arena *arena, const struct http_channel *self,
                                     const char *accepted)
{
    struct strings headers = {0};
    FOR_EACH (header, self->headers)
        if (!text_matches(*header, "[Aa]ccept:* [Cc]ontent-[Tt]ype:*"))
            APPEND(arena, headers, *header);
    APPEND(arena, headers, arena_printf(arena, "Accept: %s", accepted));
    if (self->session_id)
        APPEND(arena, headers, arena_printf(arena, "Mcp-Session-Id: %s", self->session_id));
    if (self->channel.revision)
        APPEND(arena, headers,
               arena_printf(arena, "MCP-Protocol-Version: %s", self->channel.revision));
    return headers;
}

static int read_body(struct http_answer *answer, struct span *body, struct error *error)
{
    while (!answer->complete)
        if (http_wait(answer, error) < 0)
            return -1;
    *body = (struct span){buffer_text(&answer->body.text), answer->body.text.size};
    return 0;
}

static int describe_refusal(struct http_answer *answer, struct error *error)
{
    struct span body = span_of("");
    if (!answer->is_event_stream && read_body(answer, &body, error) < 0)
        return -1;
    error_set(error, "it answered HTTP %ld%s%s", answer->status, body.size > 0 ? ": " : "",
              mask_quote(&answer->http->job->mask, body, BODY_WIDTH));
    if (answer->status == 400 || answer->status == 404 || answer->status == 405)
        error->code = ENOTSUP;
    return -1;
}

static void listen_to(struct http_channel *self, struct http_answer **answer)
{
    http_answer_free(&self->source);
    events_restart(&self->events);
    self->source = *answer;
    *answer = NULL;
}

static int open_stream(struct http_channel *self, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct http_request request = {.method = "GET",
                                   .url = self->url,
                                   .headers = common_headers(&arena, self, "text/event-stream")};
    if (self->events.last_id.size > 0)
        APPEND(&arena, request.headers,
               arena_printf(&arena, "Last-Event-ID: %s", self->events.last_id.data));
    CLEANUP(http_answer_free) struct http_answer *answer = http_send(&self->http, request, error);
    if (!answer)
        return -1;
    if (answer->status != 200 || !answer->is_event_stream)
        return describe_refusal(answer, error);
    listen_to(self, &answer);
    return 0;
}

/* A refusal with a JSON-RPC error in its body is a response like any other. */
static int take_refusal(struct http_channel *self, struct http_answer *answer, struct error *error)
{
    struct span body;
    if (answer->status != 400 && answer->status != 404)
        return describe_refusal(answer, error);
    if (read_body(answer, &body, error) < 0)
        return -1;
    return channel_deliver(&self->channel, body) ? 0 : describe_refusal(answer, error);
}

static int post(struct channel *channel, const json_t *message, struct error *error)
{
    struct http_channel *self = (struct http_channel *)channel;
    CLEANUP(arena_free) struct arena arena = {0};
    AUTO_FREE char *body = must_have(json_dumps(message, JSON_COMPACT));
    struct http_request request = {
        "POST", self->url, common_headers(&arena, self, "application/json, text/event-stream"),
        body};
    APPEND(&arena, request.headers, "Content-Type: application/json");
    if (revision_is_stateless(channel->revision))
        mirror_request(&arena, message, channel->tools, &request.headers);

    CLEANUP(http_answer_free) struct http_answer *answer = http_send(&self->http, request, error);
    if (!answer)
        return -1;
    bool is_request = json_object_get(message, "method") && json_object_get(message, "id");
    if (answer->status / 100 != 2)
        return is_request ? take_refusal(self, answer, error) : describe_refusal(answer, error);
    if (is_request && !channel->revision)
        self->session_id = answer->session_id;
    if (is_request && !self->has_lasting_stream) {
        buffer_free(&self->events.last_id);
        listen_to(self, &answer);
    }
    return 0;
}

/* A server may close a stream whose events have ids, and have the client come back for the rest. */
static int resume(struct http_channel *self, struct error *error)
{
    if (self->has_lasting_stream || self->events.last_id.size == 0 ||
        revision_is_stateless(self->channel.revision))
        return error_set(error, "it closed the stream without an answer");
    uint64_t pause = self->events.retry_ms + SHORTEST_RETRY_MS;
    job_pause(self->channel.job, pause > INT_MAX ? INT_MAX : (int)pause);
    return open_stream(self, error);
}

static int wait_for_event(struct http_channel *self, struct error *error)
{
    struct events *events = &self->events;
    while (events_next(events, &self->source->body))
        if ((events->type.size == 0 || text_equal(events->type.data, "message")) &&
            channel_deliver(&self->channel, (struct span){events->data.data, events->data.size}))
            return 0;
    return self->source->complete ? resume(self, error) : http_wait(self->source, error);
}

static int wait_for_message(struct channel *channel, struct error *error)
{
    struct http_channel *self = (struct http_channel *)channel;
    if (!self->source)
        return error_set(error, "it answered another request than ours");
    if (self->source->is_event_stream)
        return wait_for_event(self, error);
    struct span body;
    if (read_body(self->source, &body, error) < 0)
        return -1;
    if (!channel_deliver(channel, body))
        return error_set(error, "it answered HTTP %ld with something other than JSON-RPC: %s",
                         self->source->status, mask_quote(&channel->job->mask, body, BODY_WIDTH));
    http_answer_free(&self->source);
    return 0;
}

static void end_session(struct http_channel *self)
{
    struct verify_job grace = job_grace(self->channel.job, GOODBYE_MS);
    struct http_request request = {
        .method = "DELETE", .url = self->url, .headers = common_headers(grace.arena, self, "*/*")};
    struct error ignored;
    self->http.job = &grace;
    struct http_answer *answer = http_send(&self->http, request, &ignored);
    http_answer_free(&answer);
    self->http.job = self->channel.job;
}

static void close_connections(struct channel *channel)
{
    struct http_channel *self = (struct http_channel *)channel;
    http_answer_free(&self->source);
    if (self->session_id && !self->has_lasting_stream)
        end_session(self);
    events_free(&self->events);
    http_close(&self->http);
}

struct channel *channel_over_http(const struct verify_job *job, const char *url,
                                  struct strings headers, struct error *error)
{
    struct http_channel *self = arena_alloc(job->arena, sizeof *self);
    *self = (struct http_channel){.channel = {.send = post,
                                              .wait = wait_for_message,
                                              .close = close_connections,
                                              .is_http = true},
                                  .url = url,
                                  .headers = headers};
    if (http_open(&self->http, job, error) < 0)
        return NULL;
    channel_init(&self->channel, job);
    return &self->channel;
}

static int learn_endpoint(struct http_channel *self, struct error *error)
{
    for (;;) {
        while (events_next(&self->events, &self->source->body)) {
            if (!text_equal(self->events.type.data, "endpoint"))
                continue;
            self->url = http_resolve(&self->http, self->url, self->events.data.data, error);
            return self->url ? 0 : -1;
        }
        if (self->source->complete)
            return error_set(error, "it closed the stream without naming an endpoint");
        if (http_wait(self->source, error) < 0)
            return -1;
    }
}

struct channel *channel_over_sse(const struct verify_job *job, const char *url,
                                 struct strings headers, struct error *error)
{
    struct channel *channel = channel_over_http(job, url, headers, error);
    if (!channel)
        return NULL;
    struct http_channel *self = (struct http_channel *)channel;
    self->has_lasting_stream = true;
    if (open_stream(self, error) < 0 || learn_endpoint(self, error) < 0)
        channel_close(&channel);
    return channel;
}
