/* HTTP requests to one origin, several at a time, whose answers can be read while they arrive. */
#pragma once

#include "engine/libcurl.h"
#include "hardening/verify/job.h"
#include "hardening/verify/lines.h"

struct http {
    const struct verify_job *job;
    struct libcurl curl;
    CURLM *multi;
    size_t received;
};

struct http_request {
    const char *method, *url;
    struct strings headers; /* "Name: value" */
    const char *body;       /* or NULL */
};

struct http_answer {
    struct http *http;
    CURL *handle;
    struct curl_slist *headers;
    long status;
    bool is_event_stream;
    const char *session_id; /* Mcp-Session-Id, or NULL */
    struct lines body;
    bool complete;
    CURLcode result;
    char problem[CURL_ERROR_SIZE];
};

MUST_CHECK int http_open(struct http *http, const struct verify_job *job, struct error *error);
void http_close(struct http *http);

/* Returns once the answer's header is there. Redirects are followed only within the origin, since
 * the headers hold credentials. No error quotes the URL, which may hold one too. */
struct http_answer *http_send(struct http *http, struct http_request request, struct error *error);

/* Waits for more of the body, or for its end. */
MUST_CHECK int http_wait(struct http_answer *answer, struct error *error);

void http_answer_free(struct http_answer **answer);

/* `reference` as seen from `base`; an error if that leads to another origin. */
const char *http_resolve(const struct http *http, const char *base, const char *reference,
                         struct error *error);
