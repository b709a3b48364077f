/* A system call of the server that waits for the supervisor's answer: seccomp_unotify(2). */
#pragma once

#include "launcher/egress/allowlist.h"

#include <linux/seccomp.h>
#include <netinet/in.h>
#include <sys/un.h>

struct call {
    int listener;
    uint64_t id;
    pid_t thread;
    int number;
    uint64_t arguments[6];
};

/* An answer is the call's result, a negated errno value, or one of these. */
enum {
    /* The kernel runs it after all. Another thread may by then have changed what its descriptor
     * and its pointers lead to, so this is only for calls that are harmless whatever those are. */
    CALL_CONTINUE = -10000,
    CALL_HELD, /* it is answered later */
};

union socket_address {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
    struct sockaddr_un local;
    struct sockaddr_storage storage; /* longer than any other, so that a path ends in a NUL */
};

/* The address is unmapped. It has no family if `address` is not an Internet one. */
struct destination socket_address_destination(const union socket_address *address);

/* IPv4 is mapped if `family` is AF_INET6. Returns the size. */
socklen_t socket_address_make(int family, struct address address, uint16_t port,
                              union socket_address *made);

/* Only when the listener is readable, or it blocks. */
MUST_CHECK bool call_receive(int listener, struct call *call);
void call_answer(const struct call *call, long answer);

/* False once its thread was killed or interrupted. */
bool call_is_waiting(const struct call *call);

/* The rest return a negated errno value when they fail. */

MUST_CHECK int call_read(const struct call *call, uint64_t pointer, void *bytes, size_t size);
MUST_CHECK int call_write(const struct call *call, uint64_t pointer, const void *bytes,
                          size_t size);

/* From the pointer in that argument and the size in the next. */
MUST_CHECK int call_read_address(const struct call *call, size_t argument,
                                 union socket_address *address);

/* The inode of the socket in the first argument. */
MUST_CHECK int call_socket(const struct call *call, ino_t *inode);

/* For socket(2): gives the caller `socket` with the flags it asked for, and returns its number. */
MUST_CHECK int call_give_socket(const struct call *call, int socket);

/* Puts `socket` in the place of the one in the first argument, with the same flags. */
MUST_CHECK int call_replace_socket(const struct call *call, int socket);
