#include "engine/local.h"

#include "base/child.h"
#include "base/file.h"
#include "engine/failures.h"

#include <ctype.h>
#include <errno.h>
#include <llhttp.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

void local_answer_free(struct local_answer *answer)
{
    buffer_free(&answer->body);
}

static int take_body(llhttp_t *parser, const char *bytes, size_t size)
{
    struct local_answer *answer = parser->data;
    buffer_append(&answer->body, bytes, size);
    return HPE_OK;
}

/* A status below 200 only announces the answer. */
static int take_end(llhttp_t *parser)
{
    struct local_answer *answer = parser->data;
    answer->status = parser->status_code < 200 ? 0 : parser->status_code;
    return answer->status > 0 ? HPE_PAUSED : HPE_OK;
}

static bool fits_a_request_line(const char *path)
{
    while (isgraph((unsigned char)*path))
        path++;
    return *path == '\0';
}

/* The time limit on sending also holds while the socket's backlog is full. */
static int send_request(int fd, const char *socket_path, const char *path, int timeout_ms)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct timeval patience = {.tv_sec = timeout_ms / 1000, .tv_usec = timeout_ms % 1000 * 1000L};
    if (strlen(socket_path) >= sizeof address.sun_path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    memcpy(address.sun_path, socket_path, strlen(socket_path));
    if (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) < 0 ||
        TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, sizeof address)) < 0)
        return -1;

    CLEANUP(buffer_free) struct buffer request = {0};
    buffer_printf(&request, "GET %s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n",
                  path);
    for (size_t done = 0; done < request.size;) {
        ssize_t sent =
            TEMP_FAILURE_RETRY(send(fd, request.data + done, request.size - done, MSG_NOSIGNAL));
        if (sent < 0)
            return -1;
        done += (size_t)sent;
    }
    return 0;
}

/* As read(2), with EAGAIN once the deadline has passed. */
static ssize_t read_before(int64_t deadline, int fd, char *bytes, size_t size)
{
    for (int64_t left; (left = deadline - monotonic_ms()) > 0;)
        if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, (int)left) > 0)
            return TEMP_FAILURE_RETRY(read(fd, bytes, size));
    errno = EAGAIN;
    return -1;
}

static int describe_errno(const struct endpoint *endpoint, struct error *error)
{
    return errno == EAGAIN ? engine_was_late(endpoint, error)
                           : engine_was_not_reached(endpoint, strerror(errno), error);
}

int engine_get_local(const struct endpoint *endpoint, const char *path, int timeout_ms,
                     struct local_answer *answer, struct error *error)
{
    static const llhttp_settings_t callbacks = {.on_body = take_body,
                                                .on_message_complete = take_end};
    if (!fits_a_request_line(path))
        return error_set(error,
                         "cannot ask an engine for a name with a space or control character");
    int64_t deadline = monotonic_ms() + timeout_ms;
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || send_request(fd, endpoint->socket, path, timeout_ms) < 0)
        return describe_errno(endpoint, error);

    llhttp_t parser;
    llhttp_init(&parser, HTTP_RESPONSE, &callbacks);
    parser.data = answer;
    CLEANUP(buffer_free) struct buffer piece = {0}; /* wiped: it holds containers' environments */
    buffer_extend(&piece, 16 * KIB);
    for (size_t received = 0; answer->status == 0;) {
        ssize_t got = read_before(deadline, fd, piece.data, piece.size);
        if (got < 0)
            return describe_errno(endpoint, error);
        if ((received += (size_t)got) > answer->limit)
            return engine_sent_too_much(endpoint, error);
        llhttp_errno_t result =
            got > 0 ? llhttp_execute(&parser, piece.data, (size_t)got) : llhttp_finish(&parser);
        if (answer->status == 0 && (got == 0 || result != HPE_OK))
            return engine_was_not_reached(
                endpoint, got == 0 ? "it hung up before its answer was whole" : "that is not HTTP",
                error);
    }
    return 0;
}
