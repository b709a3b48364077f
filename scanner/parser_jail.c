#include "scanner/parser_jail.h"

#include "base/confine.h"
#include "base/file.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

enum { PARSE_TIMEOUT_MS = 5000 };
#define MAX_FILE_SIZE (8 * MIB)
#define MAX_ANSWER_SIZE (4 * MIB)

/* A request is one descriptor and the parser's address, which a fork leaves valid. */
struct request {
    file_parser parser;
    struct iovec data;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message;
};

static void request_init(struct request *request, file_parser parser)
{
    *request = (struct request){.parser = parser};
    request->data = (struct iovec){&request->parser, sizeof request->parser};
    request->message = (struct msghdr){.msg_iov = &request->data,
                                       .msg_iovlen = 1,
                                       .msg_control = request->control,
                                       .msg_controllen = sizeof request->control};
}

static int send_request(int socket, file_parser parser, int fd, struct error *error)
{
    struct request request;
    request_init(&request, parser);
    struct cmsghdr *header = (struct cmsghdr *)request.control;
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &fd, sizeof fd);
    if (sendmsg(socket, &request.message, MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
        return error_errno(error, "cannot reach the parser process");
    return 0;
}

/* The descriptor, or -1 once the parent has gone. */
static int receive_request(int socket, file_parser *parser)
{
    struct request request;
    request_init(&request, NULL);
    if (recvmsg(socket, &request.message, 0) != sizeof request.parser ||
        !CMSG_FIRSTHDR(&request.message))
        return -1;
    int fd = -1;
    memcpy(&fd, CMSG_DATA((struct cmsghdr *)request.control), sizeof fd);
    *parser = request.parser;
    return fd;
}

static void answer_request(int socket, file_parser parser, int fd)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct error error = {0};
    struct span text;
    json_auto_t *result = NULL;
    if (file_read_fd(&arena, fd, MAX_FILE_SIZE, &text, &error) == 0)
        result = parser(&arena, text, &error);
    AUTO_FREE char *answer = result ? must_have(json_dumps(result, JSON_COMPACT)) : NULL;
    child_answer(socket, span_of(answer), result ? NULL : &error);
}

static void serve(int socket, void *context)
{
    const struct parser_jail *jail = context;
    if (jail->may_stay_idle)
        poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, -1);
    struct error error;
    json_object_seed(0); /* reads /dev/urandom, while it still can */
    bool confined = confine_self(socket, &error) == 0;
    if (!confined)
        error_wrap(&error, "not parsed, because the parser could not be confined");
    for (;;) {
        file_parser parser = NULL;
        AUTO_CLOSE int fd = receive_request(socket, &parser);
        if (fd < 0)
            return;
        if (confined)
            answer_request(socket, parser, fd);
        else
            child_answer(socket, span_of(NULL), &error);
    }
}

int parser_jail_start(struct parser_jail *jail, struct error *error)
{
    return jail->child.pid > 0 ? 0 : child_start(&jail->child, serve, jail, error);
}

void parser_jail_stop(struct parser_jail *jail)
{
    child_stop(&jail->child);
}

json_t *parser_jail_parse_fd(struct parser_jail *jail, int fd, const char *path, file_parser parser,
                             struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct span answer;
    if (parser_jail_start(jail, error) < 0 ||
        send_request(jail->child.socket, parser, fd, error) < 0 ||
        child_receive(&jail->child, &arena, PARSE_TIMEOUT_MS, MAX_ANSWER_SIZE, &answer, error) <
            0) {
        /* That says nothing of the file, which must not pass as one that cannot be parsed. */
        if (error->code == ENOMEM)
            out_of_memory();
        error_wrap(error, "%s", path);
        error->code = 0; /* the child must not be able to claim that the file is absent */
        return NULL;
    }
    json_t *result = json_loadb(answer.data, answer.size, 0, NULL);
    if (!result)
        error_set(error, "%s: the parser's answer is not JSON", path);
    return result;
}

json_t *parser_jail_parse(struct parser_jail *jail, const struct root_path *file,
                          file_parser parser, struct error *error)
{
    AUTO_CLOSE int fd = root_open_regular(file, error);
    return fd < 0 ? NULL : parser_jail_parse_fd(jail, fd, file->path, parser, error);
}

json_t *parser_jail_parse_path(struct parser_jail *jail, struct root root, const char *path,
                               file_parser parser, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(root_path_close) struct root_path file = ROOT_PATH_INIT;
    if (root_resolve(&arena, root, path, &file, error) < 0)
        return NULL;
    return parser_jail_parse(jail, &file, parser, error);
}
