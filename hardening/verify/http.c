#include "hardening/verify/http.h"

#include "hardening/verify/program.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_REDIRECTS = 5 };

int http_open(struct http *http, const struct verify_job *job, struct error *error)
{
    *http = (struct http){.job = job};
    if (libcurl_load(&http->curl, error) < 0)
        return -1;
    http->multi = must_have(http->curl.multi_init());
    return 0;
}

void http_close(struct http *http)
{
    http->curl.multi_cleanup(http->multi);
}

static const char *value_of(const char *line, const char *name)
{
    size_t length = strlen(name);
    if (strncasecmp(line, name, length) != 0 || line[length] != ':')
        return NULL;
    return line + length + 1 + strspn(line + length + 1, " \t");
}

static size_t take_header(char *bytes, size_t size, size_t count, void *context)
{
    struct http_answer *answer = context;
    CLEANUP(arena_free) struct arena scratch = {0};
    char *line = arena_copy(&scratch, bytes, size * count);
    line[strcspn(line, "\r\n")] = '\0';

    const char *type = value_of(line, "Content-Type");
    const char *session_id = value_of(line, "Mcp-Session-Id");
    long status = 0;
    answer->http->curl.getinfo(answer->handle, CURLINFO_RESPONSE_CODE, &status);
    if (type)
        answer->is_event_stream = strcasestr(type, "text/event-stream") == type;
    if (session_id)
        answer->session_id = arena_strdup(answer->http->job->arena, session_id);
    if (!*line && status >= 200)
        answer->status = status;
    return size * count;
}

static size_t take_body(char *bytes, size_t size, size_t count, void *context)
{
    struct http_answer *answer = context;
    answer->http->received += size * count;
    if (answer->http->received > MAX_OUTPUT_SIZE)
        return 0;
    buffer_append(&answer->body.text, bytes, size * count);
    return size * count;
}

static struct http_answer *start(struct http *http, const struct http_request *request)
{
    const struct libcurl *curl = &http->curl;
    struct http_answer *answer = must_have(calloc(1, sizeof *answer));
    CURL *handle = answer->handle = must_have(curl->init());
    answer->http = http;
    answer->headers = must_have(curl->list_append(NULL, "Expect:"));
    FOR_EACH (header, request->headers)
        answer->headers = must_have(curl->list_append(answer->headers, *header));

    curl->setopt(handle, CURLOPT_URL, request->url);
    curl->setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    curl->setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
    curl->setopt(handle, CURLOPT_HTTPHEADER, answer->headers);
    curl->setopt(handle, CURLOPT_USERAGENT, "harden-verify/" MCPAUDIT_VERSION);
    if (request->body)
        curl->setopt(handle, CURLOPT_COPYPOSTFIELDS, request->body);
    curl->setopt(handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl->setopt(handle, CURLOPT_QUICK_EXIT, 1L); /* or a silent DNS server outlasts the deadline */
    curl->setopt(handle, CURLOPT_HEADERFUNCTION, take_header);
    curl->setopt(handle, CURLOPT_HEADERDATA, answer);
    curl->setopt(handle, CURLOPT_WRITEFUNCTION, take_body);
    curl->setopt(handle, CURLOPT_WRITEDATA, answer);
    curl->setopt(handle, CURLOPT_ERRORBUFFER, answer->problem);
    curl->setopt(handle, CURLOPT_PRIVATE, answer);
    curl->multi_add(http->multi, handle);
    return answer;
}

void http_answer_free(struct http_answer **answer)
{
    if (!*answer)
        return;
    const struct http *http = (*answer)->http;
    http->curl.multi_remove(http->multi, (*answer)->handle);
    http->curl.cleanup((*answer)->handle);
    http->curl.list_free((*answer)->headers);
    buffer_free(&(*answer)->body.text);
    free(*answer);
    *answer = NULL;
}

static void advance(const struct http *http)
{
    int count = 0;
    http->curl.multi_perform(http->multi, &count);
    for (const CURLMsg *news; (news = http->curl.multi_info_read(http->multi, &count));) {
        struct http_answer *answer = NULL;
        http->curl.getinfo(news->easy_handle, CURLINFO_PRIVATE, &answer);
        answer->complete = true;
        answer->result = news->data.result;
    }
}

int http_wait(struct http_answer *answer, struct error *error)
{
    const struct http *http = answer->http;
    struct curl_waitfd stop = {.fd = http->job->stop_fd, .events = CURL_WAIT_POLLIN};
    int left = job_time_left(http->job, error);
    if (left < 0)
        return -1;
    http->curl.multi_poll(http->multi, &stop, stop.fd >= 0, left, NULL);
    advance(http);
    if (http->received > MAX_OUTPUT_SIZE)
        return error_set(error, "it flooded the connection with more than %zu MiB",
                         MAX_OUTPUT_SIZE / MIB);
    return 0;
}

static int await_header(struct http_answer *answer, struct error *error)
{
    while (!answer->status && !answer->complete)
        if (http_wait(answer, error) < 0)
            return -1;
    if (answer->status)
        return 0;
    const char *problem =
        *answer->problem ? answer->problem : answer->http->curl.strerror(answer->result);
    return error_set(error, "cannot reach it: %s",
                     mask_quote(&answer->http->job->mask, span_of(problem), CURL_ERROR_SIZE));
}

/* Where a 307 or 308 points: the redirects that keep the method and the body. */
static const char *redirect_of(struct http_answer *answer, struct error *error)
{
    const char *location = NULL;
    if (answer->status != 307 && answer->status != 308)
        return NULL;
    while (!answer->complete && http_wait(answer, error) == 0)
        continue;
    answer->http->curl.getinfo(answer->handle, CURLINFO_REDIRECT_URL, &location);
    return location;
}

struct http_answer *http_send(struct http *http, struct http_request request, struct error *error)
{
    for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
        CLEANUP(http_answer_free) struct http_answer *answer = start(http, &request);
        if (await_header(answer, error) < 0)
            return NULL;
        const char *location = redirect_of(answer, error);
        if (!location) {
            struct http_answer *kept = answer;
            answer = NULL;
            return kept;
        }
        request.url = http_resolve(http, request.url, location, error);
        if (!request.url)
            return NULL;
    }
    error_set(error, "it redirects more than %d times", MAX_REDIRECTS);
    return NULL;
}

static const char *part_of(const struct http *http, CURLU *url, CURLUPart part, unsigned flags)
{
    char *text = NULL;
    http->curl.url_get(url, part, &text, flags);
    const char *copy = arena_strdup(http->job->arena, text ? text : "");
    http->curl.free(text);
    return copy;
}

static const char *origin_of(const struct http *http, CURLU *url)
{
    return arena_printf(http->job->arena, "%s://%s:%s", part_of(http, url, CURLUPART_SCHEME, 0),
                        part_of(http, url, CURLUPART_HOST, 0),
                        part_of(http, url, CURLUPART_PORT, CURLU_DEFAULT_PORT));
}

const char *http_resolve(const struct http *http, const char *base, const char *reference,
                         struct error *error)
{
    CURLU *url = must_have(http->curl.url_init());
    bool valid = http->curl.url_set(url, CURLUPART_URL, base, 0) == CURLUE_OK;
    const char *origin = origin_of(http, url);
    valid = valid && http->curl.url_set(url, CURLUPART_URL, reference, 0) == CURLUE_OK &&
            strcasecmp(origin, origin_of(http, url)) == 0;
    const char *resolved = valid ? part_of(http, url, CURLUPART_URL, 0) : NULL;
    http->curl.url_cleanup(url);
    if (!resolved)
        error_set(error, "it points to another origin, where its credentials must not go");
    return resolved;
}
