#include "hardening/verify/session.h"

#include "formats/json_values.h"

#include <errno.h>
#include <string.h>

enum { METHOD_NOT_FOUND = -32601, MAX_PAGES = 1000, MAX_ITEMS = 10000, MAX_ROUND_TRIPS = 100 };
enum { ERROR_WIDTH = 400, REVISION_WIDTH = 100, RETRY_PAUSE_MS = 50 };

/* Newest first. */
static const char *const revisions[] = {"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26",
                                        "2024-11-05"};

/* The newest of `offered`, a list or one name, that we speak and that is of the wanted era. */
static const char *common_revision(const json_t *offered, bool stateless)
{
    FOR_EACH_IN_TABLE (revision, revisions) {
        bool is_offered = text_equal(json_string_value(offered), *revision);
        for (size_t i = 0; i < json_array_size(offered); i++)
            is_offered |= text_equal(json_string_value(json_array_get(offered, i)), *revision);
        if (is_offered && revision_is_stateless(*revision) == stateless)
            return *revision;
    }
    return NULL;
}

static json_t *client_info(void)
{
    return must_have(json_pack("{ss ss}", "name", "harden-verify", "version", MCPAUDIT_VERSION));
}

/* Takes `message`, which lacks only the version of JSON-RPC. */
static int send_message(const struct session *session, json_t *message, struct error *error)
{
    json_auto_t *whole = must_have(json_pack("{ss}", "jsonrpc", "2.0"));
    json_object_update_new(whole, must_have(message));
    return session->channel->send(session->channel, whole, error);
}

static int answer_server(const struct session *session, const json_t *request, struct error *error)
{
    json_t *id = json_object_get(request, "id");
    if (!json_is_string(id) && !json_is_number(id))
        return 0;
    if (text_equal(json_text_at(request, "method"), "ping"))
        return send_message(session, json_pack("{sO s{}}", "id", id, "result"), error);
    return send_message(session,
                        json_pack("{sO s{si ss}}", "id", id, "error", "code", METHOD_NOT_FOUND,
                                  "message", "Method not found"),
                        error);
}

/* An error without an id is about a request that the server could not read: ours. */
static bool answers_last_request(const struct session *session, const json_t *message)
{
    const json_t *id = json_object_get(message, "id");
    if (!id || json_is_null(id))
        return json_object_get(message, "error");
    return json_number_value(id) == (double)session->last_id;
}

static json_t *await_response(const struct session *session, struct error *error)
{
    struct channel *channel = session->channel;
    while (job_time_left(channel->job, error) > 0) {
        json_auto_t *message = json_incref(json_array_get(channel->inbox, 0));
        json_array_remove(channel->inbox, 0);
        if (!message) {
            if (channel->wait(channel, error) < 0)
                break;
        } else if (json_object_get(message, "method")) {
            if (answer_server(session, message, error) < 0)
                break;
        } else if (answers_last_request(session, message)) {
            return json_incref(message);
        }
    }
    return NULL;
}

/* The response, be it a result or an error. */
static json_t *exchange(struct session *session, const char *method, json_t *parameters,
                        struct error *error)
{
    const char *revision = session->channel->revision;
    if (revision_is_stateless(revision))
        json_object_set_new(parameters, "_meta",
                            json_pack("{ss so s{}}", "io.modelcontextprotocol/protocolVersion",
                                      revision, "io.modelcontextprotocol/clientInfo", client_info(),
                                      "io.modelcontextprotocol/clientCapabilities"));
    session->step = method;
    json_t *request =
        json_pack("{sI ss sO}", "id", ++session->last_id, "method", method, "params", parameters);
    return send_message(session, request, error) < 0 ? NULL : await_response(session, error);
}

/* Other types belong to extensions, of which we offer none. */
static bool is_of_known_type(const struct session *session, const json_t *result)
{
    const json_t *type = json_object_get(result, "resultType");
    return !type || !revision_is_stateless(session->channel->revision) ||
           text_matches(json_string_value(type), "complete input_required");
}

/* Borrowed from `response`. The error's code is ENOSYS for an unknown method, and EPROTO for any
 * other refusal. */
static json_t *result_of(const struct session *session, const json_t *response, struct error *error)
{
    json_t *result = json_object_get(response, "result");
    if (!is_of_known_type(session, result)) {
        error_set(error, "its answer has a resultType that clients do not know");
        return NULL;
    }
    if (!response || json_is_object(result))
        return result;
    if (!json_is_object(json_object_get(response, "error"))) {
        error_set(error, "its answer has neither a result nor an error");
        return NULL;
    }
    double code = json_number_value(json_at(response, "error.code"));
    struct span message = span_of(json_text_at(response, "error.message"));
    error_set(error, "it answered with error %.0f: %s", code,
              mask_quote(&session->channel->job->mask, message, ERROR_WIDTH));
    error->code = code == METHOD_NOT_FOUND ? ENOSYS : EPROTO;
    return NULL;
}

static json_t *request(struct session *session, const char *method, json_t *parameters,
                       struct error *error)
{
    json_auto_t *response = exchange(session, method, parameters, error);
    return json_incref(result_of(session, response, error));
}

static int agree(struct session *session, const json_t *result, const char *key, bool stateless,
                 struct error *error)
{
    const json_t *offered = json_object_get(result, key);
    session->channel->revision = common_revision(offered, stateless);
    session->capabilities = json_incref(json_object_get(result, "capabilities"));
    if (session->channel->revision)
        return 0;
    AUTO_FREE char *text = json_dumps(offered, JSON_ENCODE_ANY);
    return error_set(error, "it speaks no protocol revision that harden knows: %s",
                     mask_quote(&session->channel->job->mask, span_of(text ? text : "none named"),
                                REVISION_WIDTH));
}

static json_t *send_initialize(struct session *session, const char *revision, struct error *error)
{
    json_auto_t *parameters = must_have(json_pack("{ss s{} so}", "protocolVersion", revision,
                                                  "capabilities", "clientInfo", client_info()));
    return exchange(session, "initialize", parameters, error);
}

static int initialize(struct session *session, struct error *error)
{
    json_auto_t *response = send_initialize(session, revisions[1], error);
    /* A server should answer with a revision of its own, but some refuse and name theirs. */
    const char *older = common_revision(json_at(response, "error.data.supported"), false);
    if (older) {
        json_decref(response);
        response = send_initialize(session, older, error);
    }
    const json_t *result = result_of(session, response, error);
    if (!result || agree(session, result, "protocolVersion", false, error) < 0)
        return -1;
    return send_message(session, json_pack("{ss}", "method", "notifications/initialized"), error);
}

static int discover(struct session *session, struct error *error)
{
    session->channel->revision = revisions[0];
    json_auto_t *parameters = must_have(json_object());
    json_auto_t *result = request(session, "server/discover", parameters, error);
    return result ? agree(session, result, "supportedVersions", true, error) : -1;
}

/* `initialize` goes first, because some older servers exit on any other first request, while a
 * server that has no handshake refuses it and stays. */
int session_open(struct session *session, struct error *error)
{
    if (initialize(session, error) == 0)
        return 0;
    bool refused = error->code == EPROTO || error->code == ENOSYS || error->code == ENOTSUP;
    if (!refused || session->channel->revision)
        return -1;
    struct error second;
    if (discover(session, &second) == 0)
        return 0;
    session->channel->revision = NULL;
    if (session->capabilities)
        *error = second;
    else
        session->step = "initialize";
    return -1;
}

void session_close(struct session *session)
{
    channel_close(&session->channel);
    json_decref(session->capabilities);
    session->capabilities = NULL;
}

static int add_page(json_t *items, const json_t *page, const char *kind, struct error *error)
{
    if (json_array_extend(items, json_object_get(page, kind)) < 0)
        return error_set(error, "its answer has no list of %s", kind);
    if (json_array_size(items) > MAX_ITEMS)
        return error_set(error, "it lists more than %d %s", MAX_ITEMS, kind);
    return 0;
}

json_t *session_list(struct session *session, const char *kind, struct error *error)
{
    json_auto_t *items = must_have(json_array());
    json_auto_t *parameters = must_have(json_object());
    if (!json_is_object(json_object_get(session->capabilities, kind)))
        return json_incref(items);

    const char *method = arena_printf(session->channel->job->arena, "%s/list", kind);
    for (int pages = 0; pages < MAX_PAGES; pages++) {
        json_auto_t *page = request(session, method, parameters, error);
        /* Many servers declare resources or prompts and have no code for them. */
        if (!page && error->code == ENOSYS && !text_equal(kind, "tools"))
            return json_incref(items);
        if (!page || add_page(items, page, kind, error) < 0)
            return NULL;
        json_t *cursor = json_object_get(page, "nextCursor");
        if (!json_is_string(cursor))
            return json_incref(items);
        json_object_set(parameters, "cursor", cursor);
    }
    error_set(error, "its list has no end after %d pages", MAX_PAGES);
    return NULL;
}

json_t *session_call(struct session *session, const char *tool, json_t *arguments,
                     struct error *error)
{
    json_auto_t *parameters = must_have(json_pack("{ss sO}", "name", tool, "arguments", arguments));
    for (int trips = 0; trips < MAX_ROUND_TRIPS; trips++) {
        json_auto_t *result = request(session, "tools/call", parameters, error);
        if (!text_equal(json_text_at(result, "resultType"), "input_required"))
            return json_incref(result);
        /* With no question in it, this asks only to be called again with that state. */
        json_t *state = json_object_get(result, "requestState");
        if (json_object_size(json_object_get(result, "inputRequests")) > 0 ||
            !json_is_string(state))
            break;
        json_object_set(parameters, "requestState", state);
        job_pause(session->channel->job, RETRY_PAUSE_MS);
    }
    error_set(error, "it asks for input, which a check cannot give");
    return NULL;
}
