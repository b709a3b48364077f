/* A server never holds a socket that could reach a host of its own choice:
 *
 *   trap       sends its network calls here
 *   datagrams  gives it UDP sockets that lead only to the supervisor's resolver
 *   streams    gives it TCP sockets that lead nowhere
 *   dial       replaces one of those with a connection that the allowlist permits
 *   local      does the same for Unix sockets
 *
 * Its connect(2) never reaches the kernel, so the address that was judged is the one that is used.
 */
#include "launcher/egress/egress.h"

#include "base/file.h"
#include "launcher/backends/landlock_metadata.h"
#include "launcher/broker/broker.h"
#include "launcher/egress/datagrams.h"
#include "launcher/egress/dial.h"
#include "launcher/egress/events.h"
#include "launcher/egress/handover.h"
#include "launcher/egress/local.h"
#include "launcher/egress/trap.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1UL
#endif

enum { SOCKET_TYPE_MASK = 0xf, EVENTS_AT_ONCE = 32 };

struct egress {
    struct gate gate;
    int handover, listener;
    struct metadata_guard metadata;
    struct broker broker;
    struct local_places places;
    struct dialler dialler;
    struct datagrams datagrams;
    struct streams streams;
};

static int read_settings(struct arena *arena, struct gate *gate, struct error *error)
{
    FOR_EACH (entry, gate->sandbox->egress)
        if (allowlist_add(arena, &gate->allowlist, *entry, error) < 0)
            return error_wrap(error, "cannot allow '%.300s'", *entry);
    if (gate->allowlist.count == 0)
        return 0;
    return upstream_read(arena, gate->sandbox->proxy_setting, &gate->upstream, error);
}

/* In the /proc of another PID namespace, a caller's id would be a stranger's. */
static int check_proc(struct arena *arena, struct error *error)
{
    if (text_equal(file_read_link(arena, AT_FDCWD, "/proc/self"),
                   arena_printf(arena, "%d", getpid())))
        return 0;
    return error_set(error, "cannot watch the server's connections: mount /proc for the PID "
                            "namespace that harden-run is in");
}

static int open_descriptors(struct egress *egress, int *child_socket, struct error *error)
{
    int ends[2];
    egress->gate.events = epoll_create1(EPOLL_CLOEXEC);
    if (egress->gate.events < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(error, "cannot prepare the server's egress");
    egress->handover = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    if (!events_watch(egress->gate.events, egress->handover, EPOLLIN, EVENT_HANDOVER))
        return error_errno(error, "cannot prepare the server's egress");
    *child_socket = take_fd(&theirs);
    return 0;
}

struct egress *egress_open(struct arena *arena, const struct sandbox *sandbox,
                           enum egress_mode mode, int *child_socket, struct error *error)
{
    /* Not from the arena, which would touch the pages of tables that most servers never fill. */
    struct egress *egress = must_have(calloc(1, sizeof *egress));
    egress->gate = (struct gate){.sandbox = sandbox,
                                 .mode = mode,
                                 .log = {.server = sandbox->name, .path = sandbox->log},
                                 .events = -1};
    egress->handover = egress->listener = -1;
    egress->places = local_places_open(arena, sandbox);
    if (mode == EGRESS_SHARED_NETWORK)
        egress->metadata = metadata_guard_of(arena, sandbox);
    egress->broker = broker_open(arena, sandbox);
    egress->dialler = (struct dialler){
        .gate = &egress->gate, .streams = &egress->streams, .loopback = NO_LOOPBACK, .timer = -1};
    if (read_settings(arena, &egress->gate, error) < 0 || check_proc(arena, error) < 0 ||
        open_descriptors(egress, child_socket, error) < 0)
        egress_close(&egress);
    return egress;
}

int egress_confine(enum egress_mode mode, uint64_t duties, int socket, struct error *error)
{
    AUTO_CLOSE int to_supervisor = socket;
    CLEANUP(loopback_close)
    struct loopback loopback = mode == EGRESS_OWN_NETWORK ? loopback_make() : NO_LOOPBACK;

    /* A process can have but one listener, so the calls on files come through this one. */
    CLEANUP(arena_free) struct arena arena = {0};
    struct call_numbers more =
        mode == EGRESS_SHARED_NETWORK ? metadata_calls(&arena) : (struct call_numbers){0};
    broker_add_calls(&arena, duties, &more);
    AUTO_CLOSE int listener = trap_load(&arena, more.items, more.count, error);
    return listener < 0 ? -1 : handover_send(to_supervisor, listener, &loopback, error);
}

int egress_descriptor(const struct egress *egress)
{
    return egress->gate.events;
}

/* On EPROTONOSUPPORT, those who ask for MPTCP fall back to TCP. */
static long create_socket(struct egress *egress, const struct call *call)
{
    int type = (int)call->arguments[1] & SOCKET_TYPE_MASK;
    int protocol = (int)call->arguments[2];
    if (type == SOCK_STREAM && (protocol == 0 || protocol == IPPROTO_TCP))
        return streams_create(&egress->gate, &egress->streams, call);
    if (type == SOCK_DGRAM && (protocol == 0 || protocol == IPPROTO_UDP))
        return datagrams_create(&egress->gate, &egress->datagrams, call);
    if (protocol != IPPROTO_MPTCP)
        refusal_log_add(&egress->gate.log, "a socket", "only TCP is allowed");
    return -EPROTONOSUPPORT;
}

static long connect_socket(struct egress *egress, const struct call *call, ino_t inode)
{
    const struct stream *stream = streams_find(&egress->streams, inode);
    if (stream && stream->kind == STREAM_HANDED_IN)
        return -EISCONN;
    union socket_address address;
    int result = call_read_address(call, 1, &address);
    if (result < 0)
        return result;
    if (address.any.sa_family == AF_UNIX)
        return local_connect(&egress->gate, egress->places, call, &address.local);
    if (address.any.sa_family == AF_INET || address.any.sa_family == AF_INET6)
        return dialler_connect(&egress->dialler, call, &address, stream);
    return -EAFNOSUPPORT;
}

static long handle(struct egress *egress, const struct call *call)
{
    if (call->number == SCMP_SYS(socket))
        return create_socket(egress, call);

    bool connects = call->number == SCMP_SYS(connect);
    ino_t inode = 0;
    int result = call_socket(call, &inode);
    if (connects && (result == -EACCES || result == -EPERM))
        refusal_log_add(&egress->gate.log, "a connection",
                        "the supervisor may not look into the process, which is not dumpable");
    if (result < 0)
        return connects ? result : CALL_CONTINUE;

    struct datagram_socket *datagram = datagrams_find(&egress->datagrams, inode);
    if (datagram)
        return datagram_handle(&egress->gate, datagram, call);
    if (connects)
        return connect_socket(egress, call, inode);
    return streams_handle(&egress->gate, &egress->streams, call, inode);
}

/* With no listener left open, each call that the filter would send here fails. */
static void take_over(struct egress *egress)
{
    egress->listener = handover_receive(egress->handover, &egress->dialler.loopback);
    events_forget(egress->gate.events, egress->handover);
    close_fd(&egress->handover);
    /* Since Linux 6.6, caller and supervisor can take turns on one CPU. */
    if (egress->gate.sandbox->duties)
        ioctl(egress->listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
    if (!events_watch(egress->gate.events, egress->listener, EPOLLIN, EVENT_CALL))
        close_fd(&egress->listener);
}

static bool answer_on_file(const struct egress *egress, const struct call *call)
{
    return (egress->gate.mode == EGRESS_SHARED_NETWORK &&
            metadata_answer(&egress->metadata, call)) ||
           broker_answer(&egress->broker, call);
}

static void take_call(struct egress *egress, uint32_t readiness)
{
    struct call call;
    if (readiness & EPOLLHUP)
        events_forget(egress->gate.events, egress->listener);
    else if (readiness & EPOLLIN && call_receive(egress->listener, &call) &&
             !answer_on_file(egress, &call))
        call_answer(&call, handle(egress, &call));
}

void egress_work(struct egress *egress)
{
    struct epoll_event ready[EVENTS_AT_ONCE];
    bool dials_stirred = false;
    int count = epoll_wait(egress->gate.events, ready, EVENTS_AT_ONCE, 0);
    for (int i = 0; i < count; i++) {
        uint32_t source = ready[i].data.u32;
        if (source == EVENT_HANDOVER)
            take_over(egress);
        else if (source == EVENT_CALL)
            take_call(egress, ready[i].events);
        else if (source == EVENT_DIAL)
            dials_stirred = true;
        else
            datagram_serve(&egress->gate, &egress->datagrams.items[source - EVENT_DATAGRAM]);
    }
    if (dials_stirred)
        dialler_work(&egress->dialler);
}

void egress_close(struct egress **egress)
{
    struct egress *closing = *egress;
    if (!closing)
        return;
    refusal_log_flush(&closing->gate.log);
    dialler_close(&closing->dialler);
    datagrams_close(&closing->datagrams);
    local_places_close(&closing->places);
    stand_ins_free(&closing->gate.stand_ins);
    close_fd(&closing->listener);
    close_fd(&closing->handover);
    close_fd(&closing->gate.events);
    free(closing);
    *egress = NULL;
}
