#include "formats/proxy_orders.h"

#include "base/file.h"
#include "formats/json_values.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* A packet must fit in the socket's buffer, which is 208 KiB unless the system says otherwise. */
#define LARGEST_PACKET (192 * KIB)
#define LARGEST_NOTE (4 * KIB)

/* The two programs are installed together; this tells when one of them is left from before. */
enum { PROTOCOL = 1 };

struct descriptors {
    int client, upstream;
};

union rights {
    char bytes[CMSG_SPACE(sizeof(struct descriptors))];
    struct cmsghdr header;
};

/* Takes over `value`. With descriptors it does not wait. */
static int send_packet(int socket, json_t *value, const struct descriptors *descriptors,
                       struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    json_auto_t *owned = must_have(value);
    size_t size = json_dumpb(owned, NULL, 0, JSON_COMPACT);
    if (size > LARGEST_PACKET)
        return error_set(error,
                         "the secrets' settings and the environment are larger than the "
                         "limit of %zu KiB",
                         LARGEST_PACKET / KIB);
    struct iovec text = {arena_alloc(&arena, size), size};
    json_dumpb(owned, text.iov_base, size, JSON_COMPACT);

    union rights rights = {{0}};
    struct msghdr message = {.msg_iov = &text, .msg_iovlen = 1};
    if (descriptors) {
        rights.header.cmsg_len = CMSG_LEN(sizeof *descriptors);
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        memcpy(rights.bytes + CMSG_LEN(0), descriptors, sizeof *descriptors);
        message.msg_control = &rights;
        message.msg_controllen = sizeof rights;
    }
    int flags = MSG_NOSIGNAL | (descriptors ? MSG_DONTWAIT : 0);
    if (TEMP_FAILURE_RETRY(sendmsg(socket, &message, flags)) < 0)
        return error_errno(error, "cannot send a message");
    return 0;
}

/* A descriptor that did not come stays as it was. */
static json_t *receive_packet(int socket, size_t limit, struct descriptors *descriptors,
                              struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    union rights rights = {{0}};
    struct iovec text = {arena_alloc(&arena, limit), limit};
    struct msghdr message = {.msg_iov = &text,
                             .msg_iovlen = 1,
                             .msg_control = descriptors ? &rights : NULL,
                             .msg_controllen = descriptors ? sizeof rights : 0};
    ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
    if (size == 0 || (size < 0 && errno == ECONNRESET)) {
        error_set(error, "it ended without an answer");
        error->code = EPIPE;
        return NULL;
    }
    if (size < 0) {
        error_errno(error, "cannot receive a message");
        return NULL;
    }
    if (descriptors && rights.header.cmsg_type == SCM_RIGHTS)
        memcpy(descriptors, rights.bytes + CMSG_LEN(0), rights.header.cmsg_len - CMSG_LEN(0));
    json_t *value = json_loadb(text.iov_base, (size_t)size, 0, NULL);
    if (!value)
        error_set(error, "a message is malformed");
    return value;
}

int proxy_greeting_send(int socket, struct error *error)
{
    return send_packet(socket, json_pack("{si}", "protocol", PROTOCOL), NULL, error);
}

int proxy_greeting_receive(int socket, struct error *error)
{
    json_auto_t *greeting = receive_packet(socket, LARGEST_NOTE, NULL, error);
    if (!greeting)
        return -1;
    if (json_integer_at(greeting, "protocol") != PROTOCOL)
        return error_set(error, "it is of another version; install the programs together");
    return 0;
}

/* One that is not UTF-8 is unfit for a header, and must stay so: escaped, it would pass. */
static json_t *value_to_json(const char *value)
{
    json_t *text = value ? json_string(value) : json_null();
    return text ? text : json_string("\uFFFD");
}

static json_t *secret_to_json(const struct policy_secret *secret)
{
    const struct secret_source *source = &secret->source;
    json_t *hosts = must_have(json_array());
    FOR_EACH (host, secret->hosts)
        json_array_append_new(hosts, json_pack("{ss si sb}", "name", host->name, "port", host->port,
                                               "plain", host->plain));
    return json_pack("{so so so so so s{so so so so sI so so}}", "name", json_text(secret->name),
                     "origin", json_text(secret->origin), "placeholder",
                     json_text(secret->placeholder), "hosts", hosts, "headers",
                     json_text_array(secret->headers), "source", "variable",
                     json_text(source->variable), "value", value_to_json(source->value), "file",
                     json_text(source->file), "command", json_text_array(source->command),
                     "lifetime", (json_int_t)source->lifetime_seconds, "field",
                     json_text(source->field), "expiry_field", json_text(source->expiry_field));
}

static int secret_from_json(struct arena *arena, const json_t *object, struct policy_secret *secret)
{
    const struct secret_source source = {
        .variable = json_copy_text(arena, object, "source.variable"),
        .value = json_copy_text(arena, object, "source.value"),
        .file = json_copy_text(arena, object, "source.file"),
        .command = json_copy_strings(arena, object, "source.command"),
        .lifetime_seconds = (uint64_t)json_integer_at(object, "source.lifetime"),
        .field = json_copy_text(arena, object, "source.field"),
        .expiry_field = json_copy_text(arena, object, "source.expiry_field"),
    };
    *secret = (struct policy_secret){.name = json_copy_text(arena, object, "name"),
                                     .origin = json_copy_text(arena, object, "origin"),
                                     .placeholder = json_copy_text(arena, object, "placeholder"),
                                     .headers = json_copy_strings(arena, object, "headers"),
                                     .source = source};
    const json_t *hosts = json_at(object, "hosts");
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const json_t *entry = json_array_get(hosts, i);
        const struct secret_host host = {json_copy_text(arena, entry, "name"),
                                         (uint16_t)json_integer_at(entry, "port"),
                                         json_is_true(json_at(entry, "plain"))};
        if (!host.name)
            return -1;
        APPEND(arena, secret->hosts, host);
    }
    bool has_source = source.variable || source.file || source.command.count > 0;
    return secret->name && secret->placeholder && *secret->placeholder && has_source ? 0 : -1;
}

int proxy_orders_send(int socket, const struct proxy_orders *orders, struct error *error)
{
    json_wipe_when_freed();
    json_t *secrets = must_have(json_array());
    FOR_EACH (secret, orders->secrets)
        json_array_append_new(secrets, must_have(secret_to_json(secret)));
    /* A variable that is not UTF-8 is left out: escaped, it would be another value. */
    json_t *environment = must_have(json_array());
    FOR_EACH (variable, orders->environment)
        json_array_append_new(environment, json_string(*variable));
    return send_packet(socket,
                       json_pack("{so so so so so so}", "server_variables",
                                 json_text_array(orders->server_variables), "server_command",
                                 json_text_array(orders->server_command), "server",
                                 json_text(orders->server), "log", json_text(orders->log),
                                 "environment", environment, "secrets", secrets),
                       NULL, error);
}

int proxy_orders_receive(struct arena *arena, int socket, struct proxy_orders *orders,
                         struct error *error)
{
    json_wipe_when_freed();
    json_auto_t *object = receive_packet(socket, LARGEST_PACKET, NULL, error);
    if (!object)
        return -1;
    *orders = (struct proxy_orders){
        .server = json_copy_text(arena, object, "server"),
        .log = json_copy_text(arena, object, "log"),
        .environment = json_copy_strings(arena, object, "environment"),
        .server_variables = json_copy_strings(arena, object, "server_variables"),
        .server_command = json_copy_strings(arena, object, "server_command")};
    const json_t *secrets = json_at(object, "secrets");
    for (size_t i = 0; i < json_array_size(secrets); i++) {
        struct policy_secret secret;
        if (secret_from_json(arena, json_array_get(secrets, i), &secret) < 0)
            return error_set(error, "a secret in the orders is incomplete");
        APPEND(arena, orders->secrets, secret);
    }
    return orders->server ? 0 : error_set(error, "the orders name no server");
}

int proxy_answer_send(int socket, const char *certificate, const struct error *failure,
                      struct error *error)
{
    return send_packet(socket,
                       json_pack("{so}", failure ? "error" : "certificate",
                                 json_text(failure ? failure->message : certificate)),
                       NULL, error);
}

const char *proxy_answer_receive(struct arena *arena, int socket, struct error *error)
{
    json_auto_t *answer = receive_packet(socket, 16 * KIB, NULL, error);
    const char *certificate = json_copy_text(arena, answer, "certificate");
    const char *failure = json_text_at(answer, "error");
    if (answer && !certificate)
        error_set(error, "%s", failure ? failure : "its answer has no certificate");
    return certificate;
}

int proxy_connection_send(int socket, const struct proxy_connection *connection,
                          struct error *error)
{
    const struct secret_hosts *hosts = &connection->hosts;
    json_t *names = must_have(json_array());
    for (size_t i = 0; i < hosts->count; i++)
        json_array_append_new(names, json_text(hosts->items[i]->name));
    return send_packet(socket, json_pack("{so si}", "hosts", names, "port", hosts->items[0]->port),
                       &(struct descriptors){connection->client, connection->upstream}, error);
}

int proxy_connection_receive(int socket, struct policy_secrets secrets,
                             struct proxy_connection *connection, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct descriptors descriptors = {-1, -1};
    json_auto_t *object = receive_packet(socket, LARGEST_NOTE, &descriptors, error);
    AUTO_CLOSE int client = descriptors.client;
    AUTO_CLOSE int upstream = descriptors.upstream;
    if (!object)
        return -1;
    struct secret_hosts hosts = {0};
    struct strings names = json_strings_at(&arena, object, "hosts");
    FOR_EACH (name, names)
        secret_hosts_add(
            &hosts, secret_host_find(secrets, *name, (uint16_t)json_integer_at(object, "port")));
    if (hosts.count == 0 || client < 0 || upstream < 0)
        return error_set(error, "a connection came without its host or its sockets; "
                                "is the limit of open files too low?");
    *connection = (struct proxy_connection){hosts, take_fd(&client), take_fd(&upstream)};
    return 0;
}
