#include "engine/exec.h"

#include "base/child.h"

#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

enum { ATTACH_TIMEOUT_MS = 30000, STANDARD_ERROR = 2 };
#define MAX_FRAME_SIZE MIB

/* Without a terminal, each piece of output follows one of these. */
struct frame_header {
    uint8_t stream;
    uint8_t unused[3];
    uint32_t big_endian_size;
};

static json_t *array_of(struct strings strings)
{
    json_t *array = must_have(json_array());
    FOR_EACH (text, strings)
        json_array_append_new(array, json_string_nocheck(*text));
    return array;
}

static int create(struct exec *exec, const struct container *container,
                  const struct exec_spec *spec, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    json_auto_t *body =
        json_pack("{so so ss* ss* sb sb sb sb}", "Cmd", array_of(spec->command), "Env",
                  array_of(spec->variables), "User", spec->user, "WorkingDir", spec->directory,
                  "Tty", spec->terminal, "AttachStdin", spec->takes_input, "AttachStdout", true,
                  "AttachStderr", true);
    AUTO_FREE char *encoded = json_dumps(body, JSON_COMPACT);
    if (!encoded)
        return error_set(error, "the engine takes only commands and variables in UTF-8");
    const char *path = container_path(&arena, container, "exec");
    json_auto_t *answer = engine_call(&container->engine, "POST", path, body, error);
    if (!answer)
        return -1;
    const char *id = json_string_value(json_object_get(answer, "Id"));
    if (!id || !container_name_is_valid(id) || strlen(id) >= sizeof exec->id)
        return error_set(error, "the engine at %s gave no id to the process",
                         container->engine.name);
    snprintf(exec->id, sizeof exec->id, "%s", id);
    return 0;
}

static int connect_to_engine(struct exec *exec, const struct endpoint *engine, struct error *error)
{
    struct engine_request *request = &exec->request;
    if (engine_request_open(request, engine, "/", error) < 0)
        return -1;
    request->curl.setopt(request->handle, CURLOPT_CONNECT_ONLY, 1L);
    request->curl.setopt(request->handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    request->curl.setopt(request->handle, CURLOPT_CONNECTTIMEOUT_MS, (long)ATTACH_TIMEOUT_MS);
    if (engine_request_perform(request, error) < 0)
        return -1;
    request->curl.getinfo(request->handle, CURLINFO_ACTIVESOCKET, &exec->socket);
    return 0;
}

/* Whether there was anything to learn: bytes, or that no more will come. */
static bool fill_pending(struct exec *exec)
{
    char chunk[32 * KIB];
    size_t got = 0;
    CURLcode result = exec->request.curl.recv(exec->request.handle, chunk, sizeof chunk, &got);
    if (result == CURLE_AGAIN)
        return false;
    exec->closed = result != CURLE_OK || got == 0;
    buffer_append(&exec->pending, chunk, got);
    return true;
}

static void drop_pending(struct exec *exec, size_t size)
{
    struct buffer *pending = &exec->pending;
    pending->size -= size;
    if (size > 0)
        memmove(pending->data, pending->data + size, pending->size + 1);
}

static bool wait_for(const struct exec *exec, short event, int64_t deadline)
{
    struct pollfd socket = {.fd = exec->socket, .events = event};
    int64_t left = deadline - monotonic_ms();
    return left > 0 && poll(&socket, 1, (int)left) != 0;
}

static int read_response(struct exec *exec, int64_t deadline, struct error *error)
{
    const char *engine = exec->request.endpoint->name;
    const char *end = NULL;
    while (!(end = strstr(buffer_text(&exec->pending), "\r\n\r\n")))
        if (exec->closed || exec->pending.size > MAX_FRAME_SIZE ||
            (!fill_pending(exec) && !wait_for(exec, POLLIN, deadline)))
            return error_set(error, "the engine at %s did not start the process", engine);

    const char *response = exec->pending.data;
    const char *body = end + strlen("\r\n\r\n");
    if (!text_starts_with(response, "HTTP/1.1 101") && !text_starts_with(response, "HTTP/1.1 200"))
        return error_set(error, "the engine at %s answered %.*s: %.400s", engine,
                         (int)strcspn(response, "\r"), response, body);
    drop_pending(exec, (size_t)(body - response));
    return 0;
}

/* The connection stops being HTTP after the response's header, so we speak that ourselves. */
static int attach(struct exec *exec, const char *path, const char *body, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct span request = span_of(
        arena_printf(&arena,
                     "POST %s HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\n"
                     "Upgrade: tcp\r\nContent-Type: application/json\r\nContent-Length: %zu\r\n"
                     "\r\n%s",
                     path, strlen(body), body));
    int64_t deadline = monotonic_ms() + ATTACH_TIMEOUT_MS;
    while (request.size > 0 && wait_for(exec, POLLOUT, deadline))
        exec_send(exec, &request);
    return read_response(exec, deadline, error);
}

int exec_start(struct exec *exec, const struct container *container, const struct exec_spec *spec,
               struct error *error)
{
    exec->terminal = spec->terminal;
    if (create(exec, container, spec, error) < 0 ||
        connect_to_engine(exec, &container->engine, error) < 0)
        return -1;
    CLEANUP(arena_free) struct arena arena = {0};
    return attach(exec, arena_printf(&arena, "/exec/%s/start", exec->id),
                  exec->terminal ? "{\"Tty\":true}" : "{\"Tty\":false}", error);
}

int exec_attach(struct exec *exec, const struct endpoint *engine, const char *container,
                struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *path =
        arena_printf(&arena, "/containers/%s/attach?stream=1&stdin=1&stdout=1&stderr=1", container);
    return connect_to_engine(exec, engine, error) < 0 ? -1 : attach(exec, path, "", error);
}

void exec_close(struct exec *exec)
{
    engine_request_close(&exec->request);
    buffer_free(&exec->pending);
}

void exec_send(struct exec *exec, struct span *input)
{
    size_t sent = 0;
    CURLcode result =
        exec->request.curl.send(exec->request.handle, input->data, input->size, &sent);
    if (result != CURLE_OK && result != CURLE_AGAIN)
        sent = input->size;
    *input = (struct span){input->data + sent, input->size - sent};
}

void exec_close_input(struct exec *exec)
{
    shutdown(exec->socket, SHUT_WR);
}

/* How many pending bytes were whole frames. */
static size_t take_frames(const struct buffer *pending, struct buffer *output,
                          struct buffer *errors)
{
    struct frame_header header;
    size_t at = 0;
    while (pending->size - at >= sizeof header) {
        memcpy(&header, pending->data + at, sizeof header);
        size_t size = ntohl(header.big_endian_size);
        if (size > pending->size - at - sizeof header)
            break;
        buffer_append(header.stream >= STANDARD_ERROR ? errors : output,
                      pending->data + at + sizeof header, size);
        at += sizeof header + size;
    }
    return at;
}

int exec_receive(struct exec *exec, struct buffer *output, struct buffer *errors,
                 struct error *error)
{
    bool filled = !exec->closed && fill_pending(exec);
    size_t taken = exec->pending.size;
    if (exec->terminal)
        buffer_append(output, buffer_text(&exec->pending), taken);
    else
        taken = take_frames(&exec->pending, output, errors);
    drop_pending(exec, taken);
    if (exec->pending.size > MAX_FRAME_SIZE)
        return error_set(error, "the engine at %s sent something other than a process's output",
                         exec->request.endpoint->name);
    return filled || taken > 0;
}

int exec_inspect(const struct exec *exec, struct exec_state *state, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const char *path = arena_printf(&arena, "/exec/%s/json", exec->id);
    json_auto_t *answer = engine_get(exec->request.endpoint, path, error);
    if (!answer)
        return -1;
    const json_t *status = json_object_get(answer, "ExitCode");
    *state = (struct exec_state){
        .ended = json_is_false(json_object_get(answer, "Running")) && json_is_integer(status),
        .status = (int)json_integer_value(status),
        .pid = (pid_t)json_integer_value(json_object_get(answer, "Pid")),
    };
    return 0;
}
