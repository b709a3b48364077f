#include "launcher/egress/loopback.h"

#include "base/file.h"
#include "launcher/egress/call.h"

#include <errno.h>
#include <poll.h>

/* A handshake on loopback is over before connect(2) returns, unless the machine is swamped. */
enum { HANDSHAKE_MS = 1000 };

struct loopback loopback_make(void)
{
    const int type = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC;
    return (struct loopback){{socket(AF_INET, type, 0), socket(AF_INET6, type, 0)},
                             {socket(AF_INET, type, 0), socket(AF_INET6, type, 0)}};
}

static int disconnect(int socket)
{
    return connect(socket, &(struct sockaddr){.sa_family = AF_UNSPEC}, sizeof(struct sockaddr));
}

int loopback_accept(int listener, int caller)
{
    union socket_address address;
    socklen_t size = sizeof address;
    struct pollfd ready = {.fd = listener, .events = POLLIN};
    if (listen(listener, 1) < 0 || getsockname(listener, &address.any, &size) < 0 ||
        (connect(caller, &address.any, size) < 0 && errno != EINPROGRESS) ||
        poll(&ready, 1, HANDSHAKE_MS) < 0)
        return -1;
    return accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

static int accept_and_disconnect(int listener, int caller)
{
    AUTO_CLOSE int accepted = loopback_accept(listener, caller);
    if (accepted < 0 || disconnect(accepted) < 0)
        return -1;

    /* The disconnection is left as its pending error, which this clears. */
    int pending = 0;
    getsockopt(accepted, SOL_SOCKET, SO_ERROR, &pending, &(socklen_t){sizeof pending});
    return take_fd(&accepted);
}

int loopback_socket(const struct loopback *loopback, int family)
{
    int listener = loopback->listeners[family == AF_INET6];
    int caller = loopback->callers[family == AF_INET6];
    int made = accept_and_disconnect(listener, caller);
    int cause = errno;
    disconnect(caller);
    disconnect(listener);
    errno = cause;
    return made;
}

void loopback_close(struct loopback *loopback)
{
    for (size_t i = 0; i < COUNT_OF(loopback->listeners); i++) {
        close_fd(&loopback->listeners[i]);
        close_fd(&loopback->callers[i]);
    }
}
