/* Sockets in the server's own network namespace, for its connections to itself.
 *
 * Even there its connect(2) cannot be left to the kernel: another thread could swap in a socket
 * that was handed in, which belongs to the launcher's network. Nor can the supervisor enter the
 * namespace in a container. But an accepted socket is in its listener's namespace, and is as new
 * once it is disconnected; so two sockets made in there yield as many as are needed. */
#pragma once

#include "base/macros.h"

/* One of the first two for each of IPv4 and IPv6; -1 where the kernel has no such family. */
struct loopback {
    int listeners[2], callers[2];
};

#define NO_LOOPBACK ((struct loopback){{-1, -1}, {-1, -1}})

/* Inside the namespace. */
struct loopback loopback_make(void);

/* An unconnected TCP socket that does not block, or -1 with errno set. */
MUST_CHECK int loopback_socket(const struct loopback *loopback, int family);

void loopback_close(struct loopback *loopback);

/* Has `listener` listen and `caller` connect to it; neither may block. Returns the first connection
 * that came in, which may be a stranger's, or -1 with errno set. */
MUST_CHECK int loopback_accept(int listener, int caller);
