#include "launcher/egress/trap.h"

#include "launcher/bpf.h"

#include <errno.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif

// clang-format off
#define TYPE_IS(type) {1, 0xf, BPF_JEQ, type}
// clang-format on

/* The first match counts, and what matches none is allowed. */
static const struct call_rule rules[] = {
    /* A local datagram socket can send to any path, with no connect(2) to judge. Routing sockets
     * are how getaddrinfo(3) and getifaddrs(3) learn of interfaces. */
    RULE(socket, ASK, {IS(0, AF_INET)}),
    RULE(socket, ASK, {IS(0, AF_INET6)}),
    RULE(socket, ALLOW, {IS(0, AF_UNIX), TYPE_IS(SOCK_STREAM)}),
    RULE(socket, ALLOW, {IS(0, AF_UNIX), TYPE_IS(SOCK_SEQPACKET)}),
    RULE(socket, ALLOW, {IS(0, AF_NETLINK), IS(2, NETLINK_ROUTE)}),
    RULE(socket, FAIL(EAFNOSUPPORT)),
    RULE(socketpair, ALLOW, {IS(0, AF_UNIX), TYPE_IS(SOCK_STREAM)}),
    RULE(socketpair, ALLOW, {IS(0, AF_UNIX), TYPE_IS(SOCK_SEQPACKET)}),
    RULE(socketpair, FAIL(EAFNOSUPPORT)),

    RULE(connect, ASK),

    /* TCP Fast Open connects without connect(2). */
    RULE(sendto, FAIL(EOPNOTSUPP), {HAS_ANY(3, MSG_FASTOPEN)}),
    RULE(sendmsg, FAIL(EOPNOTSUPP), {HAS_ANY(2, MSG_FASTOPEN)}),
    RULE(sendmmsg, FAIL(EOPNOTSUPP), {HAS_ANY(3, MSG_FASTOPEN)}),

    /* A source route sends a connection's packets to another host first. */
    RULE(setsockopt, FAIL(EPERM), {IS(1, IPPROTO_IP), IS(2, IP_OPTIONS)}),
    RULE(setsockopt, FAIL(EPERM), {IS(1, IPPROTO_IPV6), IS(2, IPV6_RTHDR)}),
    RULE(setsockopt, FAIL(EPERM), {IS(1, IPPROTO_IPV6), IS(2, IPV6_2292PKTOPTIONS)}),

    /* It seems to succeed. A lingering socket would stop the supervisor, if that closed it last. */
    RULE(setsockopt, FAIL(0), {IS(1, SOL_SOCKET), IS(2, SO_LINGER)}),

    /* A filter cannot see what these do. */
    RULE(socketcall, FAIL(ENOSYS)),
    RULE(io_uring_setup, FAIL(ENOSYS)),

    /* Were the supervisor gone, a listener of the server's own could answer in its place. */
    RULE(seccomp, FAIL(EPERM), {HAS_ANY(1, SECCOMP_FILTER_FLAG_NEW_LISTENER)}),

    /* No refusal rests on the rest, which make stand-in sockets behave like real ones. Plain reads
     * and writes have no address, and those who pass descriptors give recvmsg(2) flags. */
    RULE(bind, ASK),
    RULE(listen, ASK),
    RULE(setsockopt, ASK),
    RULE(getsockname, ASK),
    RULE(sendto, ASK, {IS_ABOVE(5, 0)}),
    RULE(recvfrom, ASK, {IS_ABOVE(4, 0)}),
    RULE(recvmsg, ASK, {IS(2, 0)}),
};

static int load(const struct sock_fprog *program, unsigned long flags)
{
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                        SECCOMP_FILTER_FLAG_NEW_LISTENER | flags, program);
}

/* x32's numbers for these calls are left to the general filter, which refuses them all. */
int trap_load(struct arena *arena, const int *numbers, size_t more, struct error *error)
{
    struct bpf_filter filter = bpf_start(arena);
    FOR_EACH_IN_TABLE (rule, rules)
        bpf_add(&filter, rule);
    for (size_t i = 0; i < more; i++)
        bpf_add(&filter, &(struct call_rule){.number = numbers[i], .action = ASK});
    struct sock_fprog program = bpf_finish(&filter);

    /* Since Linux 5.19, a signal need not interrupt a call that the supervisor has taken up. */
    int listener = load(&program, SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);
    if (listener < 0 && errno == EINVAL)
        listener = load(&program, 0);
    if (listener < 0)
        return error_errno(error, "cannot watch the server's connections, which takes Linux 5.9 "
                                  "and no other seccomp listener around harden-run");
    return listener;
}
