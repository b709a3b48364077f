#include "launcher/egress/dial.h"

#include "base/child.h"
#include "base/file.h"
#include "launcher/egress/events.h"
#include "launcher/egress/lookup.h"
#include "launcher/secrets/divert.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    TICK_MS = 100,
    WHOLE_DIAL_MS = 10000,
    ADDRESS_MS = 2000,        /* while there is another to try */
    PROXIED_LOOKUP_MS = 1000, /* behind a proxy, there may be no name server that answers */
};

/* A step returns one of these, or the call's answer. */
enum { WAIT = CALL_HELD, GO_ON };

struct dial;
typedef long step(struct dialler *dialler, struct dial *dial);

struct dial {
    struct call call;
    struct destination to;
    int family; /* that the server used */
    struct stream_options options;

    /* The route: one of these, or neither for a direct connection. */
    bool own_loopback;
    const struct proxy *proxy;

    step *next;
    int64_t deadline, step_deadline;
    struct lookup lookup;
    size_t tried;
    int socket, failure;
    struct proxy_reply reply;
};

static step try_next_address;

static long go_on(struct dial *dial, step *next)
{
    dial->next = next;
    return GO_ON;
}

static long refuse(struct dialler *dialler, const struct dial *dial, const char *reason, int code)
{
    gate_refuse(dialler->gate, &dial->to, reason);
    return -code;
}

static long hand_in(struct dialler *dialler, struct dial *dial)
{
    /* An epoll set goes on watching a socket for as long as anyone has it open. */
    events_forget(dialler->gate->events, dial->socket);
    const struct secrets *secrets = dialler->gate->sandbox->secrets;
    struct address reached =
        dial->proxy ? dial->to.address : dial->lookup.found.items[dial->tried - 1];
    /* On its own loopback it is the server that answers, whatever /etc/hosts calls the address. */
    struct secret_hosts hosts =
        divert_hosts(dial->own_loopback ? NULL : secrets, &dial->to, reached);
    if (hosts.count == 0)
        return streams_hand_in(dialler->streams, &dial->call, dial->socket);

    struct error error;
    AUTO_CLOSE int diverted = divert(secrets, hosts, dial->socket, dial->family, &error);
    if (diverted < 0)
        return refuse(dialler, dial, error.message, ECONNREFUSED);
    stream_options_apply(&dial->options, diverted);
    return streams_hand_in(dialler->streams, &dial->call, diverted);
}

static long await_tunnel(struct dialler *dialler, struct dial *dial)
{
    int status = 0;
    while (status == 0) {
        char byte = 0;
        ssize_t size = recv(dial->socket, &byte, 1, MSG_DONTWAIT);
        if (size < 0 && errno == EAGAIN)
            return WAIT;
        status = size == 1 ? proxy_reply_add(&dial->reply, byte) : -1;
    }
    if (status / 100 == 2)
        return go_on(dial, hand_in);
    CLEANUP(arena_free) struct arena arena = {0};
    const char *reason = status < 0 ? "the upstream proxy gave no HTTP reply"
                                    : arena_printf(&arena, "the upstream proxy said %d", status);
    return refuse(dialler, dial, reason, ECONNREFUSED);
}

static long ask_for_tunnel(struct dialler *dialler, struct dial *dial)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct span request = span_of(proxy_request(&arena, dial->proxy, &dial->to));
    if (send(dial->socket, request.data, request.size, MSG_NOSIGNAL) != (ssize_t)request.size ||
        !events_watch(dialler->gate->events, dial->socket, EPOLLIN, EVENT_DIAL))
        return refuse(dialler, dial, "the upstream proxy hung up", ECONNREFUSED);
    return go_on(dial, await_tunnel);
}

static long await_connection(struct dialler *dialler, struct dial *dial)
{
    (void)dialler;
    struct pollfd ready = {.fd = dial->socket, .events = POLLOUT};
    socklen_t size = sizeof dial->failure;
    dial->failure = ETIMEDOUT;
    if (poll(&ready, 1, 0) == 1)
        getsockopt(dial->socket, SOL_SOCKET, SO_ERROR, &dial->failure, &size);
    else if (dial->tried == dial->lookup.found.count || monotonic_ms() < dial->step_deadline)
        return WAIT;
    if (dial->failure)
        return go_on(dial, try_next_address);
    return go_on(dial, dial->proxy ? ask_for_tunnel : hand_in);
}

static long give_up(struct dialler *dialler, const struct dial *dial)
{
    if (dial->proxy)
        return refuse(dialler, dial, "the upstream proxy cannot be reached", dial->failure);
    if (dial->own_loopback)
        return refuse(dialler, dial, NOT_LISTED ", and the server does not listen there itself",
                      dial->failure);
    return -dial->failure;
}

static long try_next_address(struct dialler *dialler, struct dial *dial)
{
    close_fd(&dial->socket);
    if (dial->tried == dial->lookup.found.count)
        return give_up(dialler, dial);

    union socket_address address;
    socklen_t size =
        socket_address_make(dial->family, dial->lookup.found.items[dial->tried++],
                            dial->proxy ? dial->proxy->at.port : dial->to.port, &address);
    int family = address.any.sa_family;
    dial->socket = dial->own_loopback
                       ? loopback_socket(&dialler->loopback, family)
                       : socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (dial->socket >= 0)
        stream_options_apply(&dial->options, dial->socket);
    if (dial->socket < 0 ||
        (connect(dial->socket, &address.any, size) < 0 && errno != EINPROGRESS) ||
        !events_watch(dialler->gate->events, dial->socket, EPOLLOUT, EVENT_DIAL)) {
        /* That this host has no IPv6 says less than why IPv4 failed. */
        if (dial->tried == 1)
            dial->failure = errno;
        return GO_ON;
    }
    dial->step_deadline = monotonic_ms() + ADDRESS_MS;
    return go_on(dial, await_connection);
}

static long await_proxy_address(struct dialler *dialler, struct dial *dial)
{
    (void)dialler;
    if (!lookup_advance(&dial->lookup))
        return WAIT;
    lookup_stop(&dial->lookup);
    return go_on(dial, try_next_address);
}

static long await_addresses(struct dialler *dialler, struct dial *dial)
{
    if (!lookup_advance(&dial->lookup) && !(dial->proxy && monotonic_ms() > dial->step_deadline))
        return WAIT;
    lookup_stop(&dial->lookup);

    CLEANUP(arena_free) struct arena arena = {0};
    const char *objection = NULL;
    if (*dial->to.name)
        objection =
            allowlist_sift(&arena, dialler->gate->allowlist, &dial->lookup.found, dial->to.port);
    if (objection)
        return refuse(dialler, dial, objection, EACCES);
    if (dial->proxy) {
        lookup_start(&dial->lookup, dialler->gate->events, &dial->proxy->at);
        return go_on(dial, await_proxy_address);
    }
    if (dial->lookup.found.count == 0)
        return refuse(dialler, dial, "it is allowed, but no address was found for it",
                      EHOSTUNREACH);
    return go_on(dial, try_next_address);
}

/* The one place that says where a connection goes. False if it goes nowhere. */
static bool choose_route(const struct gate *gate, struct dial *dial)
{
    if (gate_allows(gate, &dial->to)) {
        dial->proxy = upstream_choose(&gate->upstream, &dial->to);
        return true;
    }
    dial->own_loopback = gate->mode == EGRESS_OWN_NETWORK && !*dial->to.name &&
                         (address_is_loopback(dial->to.address) || dial->to.address.value == 0);
    return dial->own_loopback;
}

static long decide(struct dialler *dialler, struct dial *dial)
{
    gate_recall_name(dialler->gate, &dial->to);
    if (!choose_route(dialler->gate, dial))
        return refuse(dialler, dial, NOT_LISTED, EACCES);
    lookup_start(&dial->lookup, dialler->gate->events, &dial->to);
    dial->step_deadline = monotonic_ms() + PROXIED_LOOKUP_MS;
    return go_on(dial, await_addresses);
}

static void end_dial(struct dial **dial)
{
    if (!*dial)
        return;
    lookup_stop(&(*dial)->lookup);
    close_fd(&(*dial)->socket);
    free(*dial);
    *dial = NULL;
}

static void advance(struct dialler *dialler, struct dial **place)
{
    struct dial *dial = *place;
    long answer = call_is_waiting(&dial->call) ? GO_ON : -EINTR;
    while (answer == GO_ON)
        answer = dial->next(dialler, dial);
    if (answer == WAIT && monotonic_ms() < dial->deadline)
        return;
    call_answer(&dial->call, answer == WAIT ? -ETIMEDOUT : answer);
    end_dial(place);
}

static bool start_timer(struct dialler *dialler)
{
    const struct timespec tick = {.tv_nsec = TICK_MS * 1000000L};
    if (dialler->timer >= 0)
        return true;
    AUTO_CLOSE int timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    if (timer < 0 || timerfd_settime(timer, 0, &(struct itimerspec){tick, tick}, NULL) < 0 ||
        !events_watch(dialler->gate->events, timer, EPOLLIN, EVENT_DIAL))
        return false;
    dialler->timer = take_fd(&timer);
    return true;
}

long dialler_connect(struct dialler *dialler, const struct call *call,
                     const union socket_address *address, const struct stream *stream)
{
    struct dial dial = {
        .call = *call,
        .to = socket_address_destination(address),
        .family = address->any.sa_family,
        .next = decide,
        .deadline = monotonic_ms() + WHOLE_DIAL_MS,
        .socket = -1,
        .failure = EHOSTUNREACH,
    };
    if (stream)
        dial.options = stream->options;
    if (!start_timer(dialler))
        return -errno;
    FOR_EACH_IN_TABLE (place, dialler->dials)
        if (!*place) {
            *place = must_have(malloc(sizeof dial));
            **place = dial;
            advance(dialler, place);
            return CALL_HELD;
        }
    gate_recall_name(dialler->gate, &dial.to);
    return refuse(dialler, &dial, "too many connections are being made at once", ENOBUFS);
}

void dialler_work(struct dialler *dialler)
{
    uint64_t ticks = 0;
    bool ticked = read(dialler->timer, &ticks, sizeof ticks) > 0;
    bool busy = false;
    FOR_EACH_IN_TABLE (place, dialler->dials) {
        if (*place)
            advance(dialler, place);
        busy = busy || *place;
    }
    if (ticked && !busy)
        close_fd(&dialler->timer);
}

void dialler_close(struct dialler *dialler)
{
    FOR_EACH_IN_TABLE (place, dialler->dials)
        end_dial(place);
    close_fd(&dialler->timer);
    loopback_close(&dialler->loopback);
}
