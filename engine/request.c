#include "engine/request.h"

#include "engine/failures.h"

#include <unistd.h>

static void use_certificates(struct arena *arena, const struct engine_request *request)
{
    static const struct {
        CURLoption option;
        const char *name;
    } files[] = {
        {CURLOPT_CAINFO, "ca.pem"}, {CURLOPT_SSLCERT, "cert.pem"}, {CURLOPT_SSLKEY, "key.pem"}};
    FOR_EACH_IN_TABLE (file, files) {
        const char *path = path_join(arena, request->endpoint->certificates, file->name);
        if (access(path, F_OK) == 0)
            request->curl.setopt(request->handle, file->option, path);
    }
}

int engine_request_open(struct engine_request *request, const struct endpoint *endpoint,
                        const char *path, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    if (libcurl_load(&request->curl, error) < 0)
        return -1;
    const struct libcurl *curl = &request->curl;
    CURL *handle = request->handle = must_have(curl->init());
    request->endpoint = endpoint;
    curl->setopt(handle, CURLOPT_URL, arena_printf(&arena, "%s%s", endpoint->url, path));
    curl->setopt(handle, CURLOPT_UNIX_SOCKET_PATH, endpoint->socket);
    /* Requests and answers hold containers' environments, so no proxy may see them. */
    curl->setopt(handle, CURLOPT_PROXY, "");
    if (endpoint->certificates)
        use_certificates(&arena, request);
    return 0;
}

void engine_request_close(struct engine_request *request)
{
    if (!request->handle)
        return;
    request->curl.cleanup(request->handle);
    request->curl.list_free(request->headers);
    *request = (struct engine_request){0};
}

void engine_request_add_header(struct engine_request *request, const char *header)
{
    request->headers = must_have(request->curl.list_append(request->headers, header));
    request->curl.setopt(request->handle, CURLOPT_HTTPHEADER, request->headers);
}

int engine_request_perform(const struct engine_request *request, struct error *error)
{
    const struct endpoint *endpoint = request->endpoint;
    CURLcode result = request->curl.perform(request->handle);
    if (result == CURLE_OK)
        return 0;
    if (result == CURLE_WRITE_ERROR)
        return engine_sent_too_much(endpoint, error);
    if (result == CURLE_OPERATION_TIMEDOUT)
        return engine_was_late(endpoint, error);
    return engine_was_not_reached(endpoint, request->curl.strerror(result), error);
}
