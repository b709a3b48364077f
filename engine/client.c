#include "engine/client.h"

#include "base/buffer.h"
#include "base/file.h"
#include "engine/go_json.h"
#include "engine/local.h"
#include "engine/request.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#define GET_SECONDS 10L
#define CALL_SECONDS 600L

struct exchange {
    struct engine_request request;
    struct buffer answer;
    int download_fd; /* takes a successful answer in place of the buffer, unless it is -1 */
};

static void exchange_close(struct exchange *exchange)
{
    engine_request_close(&exchange->request);
    buffer_free(&exchange->answer);
}

static long status_of(const struct exchange *exchange)
{
    long status = 0;
    exchange->request.curl.getinfo(exchange->request.handle, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t take_answer(char *bytes, size_t size, size_t count, void *context)
{
    struct exchange *exchange = context;
    struct span piece = {bytes, size * count};
    struct error ignored;
    if (exchange->download_fd >= 0 && status_of(exchange) == 200)
        return file_write_fd(exchange->download_fd, piece, &ignored) < 0 ? 0 : piece.size;
    if (piece.size > ENGINE_MAX_ANSWER_SIZE - exchange->answer.size)
        return 0;
    buffer_append(&exchange->answer, piece.data, piece.size);
    return piece.size;
}

static size_t give_upload(char *bytes, size_t size, size_t count, void *context)
{
    ssize_t got = TEMP_FAILURE_RETRY(read(*(const int *)context, bytes, size * count));
    return got < 0 ? CURL_READFUNC_ABORT : (size_t)got;
}

static int describe_refusal(const struct endpoint *endpoint, long status, const struct buffer *body,
                            struct error *error)
{
    json_auto_t *answer = json_loadb(buffer_text(body), body->size, 0, NULL);
    const char *message = json_string_value(json_object_get(answer, "message"));
    error_set(error, "the engine at %s answered %ld: %.400s", endpoint->name, status,
              message ? message : "not the JSON of the Docker API");
    error->code = status == 404 ? ENOENT : status == 409 ? EEXIST : 0;
    return -1;
}

/* `seconds` is 0 for a transfer, which may take as long as it keeps moving. */
static int perform(struct exchange *exchange, long seconds, struct error *error)
{
    const struct libcurl *curl = &exchange->request.curl;
    CURL *handle = exchange->request.handle;
    curl->setopt(handle, CURLOPT_TIMEOUT, seconds);
    curl->setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl->setopt(handle, CURLOPT_LOW_SPEED_TIME, CALL_SECONDS);
    curl->setopt(handle, CURLOPT_WRITEFUNCTION, take_answer);
    curl->setopt(handle, CURLOPT_WRITEDATA, exchange);
    if (engine_request_perform(&exchange->request, error) < 0)
        return -1;
    /* 304 says that a container is already in the state that was asked for. */
    long status = status_of(exchange);
    return status / 100 == 2 || status == 304
               ? 0
               : describe_refusal(exchange->request.endpoint, status, &exchange->answer, error);
}

static json_t *parse_answer(const struct endpoint *endpoint, long status, const struct buffer *body,
                            struct error *error)
{
    json_t *answer =
        status / 100 == 2 ? go_json_parse((struct span){buffer_text(body), body->size}) : NULL;
    if (!answer)
        describe_refusal(endpoint, status, body, error);
    return answer;
}

static json_t *get_from_socket(const struct endpoint *endpoint, const char *path,
                               struct error *error)
{
    CLEANUP(local_answer_free) struct local_answer answer = {.limit = ENGINE_MAX_ANSWER_SIZE};
    if (engine_get_local(endpoint, path, GET_SECONDS * 1000, &answer, error) < 0)
        return NULL;
    return parse_answer(endpoint, answer.status, &answer.body, error);
}

json_t *engine_get(const struct endpoint *endpoint, const char *path, struct error *error)
{
    if (endpoint->socket)
        return get_from_socket(endpoint, path, error);
    CLEANUP(exchange_close) struct exchange exchange = {.download_fd = -1};
    if (engine_request_open(&exchange.request, endpoint, path, error) < 0 ||
        perform(&exchange, GET_SECONDS, error) < 0)
        return NULL;
    return parse_answer(endpoint, status_of(&exchange), &exchange.answer, error);
}

json_t *engine_call(const struct endpoint *endpoint, const char *method, const char *path,
                    const json_t *body, struct error *error)
{
    CLEANUP(exchange_close) struct exchange exchange = {.download_fd = -1};
    struct engine_request *request = &exchange.request;
    if (engine_request_open(request, endpoint, path, error) < 0)
        return NULL;
    AUTO_FREE char *text = body ? must_have(json_dumps(body, JSON_COMPACT)) : NULL;
    engine_request_add_header(request, "Content-Type: application/json");
    engine_request_add_header(request, "Expect:");
    request->curl.setopt(request->handle, CURLOPT_POSTFIELDS, text ? text : "");
    request->curl.setopt(request->handle, CURLOPT_CUSTOMREQUEST, method);
    if (perform(&exchange, CALL_SECONDS, error) < 0)
        return NULL;
    json_t *answer = json_loadb(buffer_text(&exchange.answer), exchange.answer.size, 0, NULL);
    return answer ? answer : must_have(json_object());
}

int engine_download(const struct endpoint *endpoint, const char *path, int fd, struct error *error)
{
    CLEANUP(exchange_close) struct exchange exchange = {.download_fd = fd};
    if (engine_request_open(&exchange.request, endpoint, path, error) < 0)
        return -1;
    return perform(&exchange, 0, error);
}

int engine_upload(const struct endpoint *endpoint, const char *method, const char *path, int fd,
                  struct error *error)
{
    CLEANUP(exchange_close) struct exchange exchange = {.download_fd = -1};
    struct engine_request *request = &exchange.request;
    if (engine_request_open(request, endpoint, path, error) < 0)
        return -1;
    engine_request_add_header(request, "Content-Type: application/x-tar");
    engine_request_add_header(request, "Expect:");
    request->curl.setopt(request->handle, CURLOPT_UPLOAD, 1L);
    request->curl.setopt(request->handle, CURLOPT_CUSTOMREQUEST, method);
    request->curl.setopt(request->handle, CURLOPT_READFUNCTION, give_upload);
    request->curl.setopt(request->handle, CURLOPT_READDATA, &fd);
    if (perform(&exchange, 0, error) < 0)
        return -1;
    /* An import answers 200 at once, and reports a failure in the stream that follows. */
    const char *failure = strstr(buffer_text(&exchange.answer), "{\"errorDetail\"");
    return failure ? error_set(error, "the engine at %s answered %.400s", endpoint->name, failure)
                   : 0;
}

const char *engine_escape(struct arena *arena, const char *text)
{
    CLEANUP(buffer_free) struct buffer escaped = {0};
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        buffer_printf(&escaped, isalnum(*c) || strchr("-._", *c) ? "%c" : "%%%02X", *c);
    return arena_strdup(arena, buffer_text(&escaped));
}
