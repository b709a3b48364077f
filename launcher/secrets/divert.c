#include "launcher/secrets/divert.h"

#include "base/file.h"
#include "launcher/egress/hosts.h"
#include "launcher/egress/loopback.h"

#include <errno.h>
#include <string.h>

enum { TCP_SOCKET = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC };

/* The server reads /etc/hosts for itself, so which name it meant shows only in its request. */
struct secret_hosts divert_hosts(const struct secrets *secrets,
                                 const struct destination *destination, struct address reached)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct secret_hosts hosts = {0};
    if (!secrets)
        return hosts;
    const char *called =
        *destination->name ? destination->name : address_format(&arena, destination->address, 0);
    secret_hosts_add(&hosts, secret_host_find(secrets->orders.secrets, called, destination->port));
    if (*destination->name && hosts.count == 0)
        return hosts;
    struct strings names = hosts_names(&arena, reached);
    FOR_EACH (name, names) {
        const struct secret_host *host =
            secret_host_find(secrets->orders.secrets, *name, destination->port);
        if (host && (hosts.count == 0 || host->plain == hosts.items[0]->plain))
            secret_hosts_add(&hosts, host);
    }
    return hosts;
}

/* Any process here can call the listener for the moment that it is open, and would have the use of
 * the secret. So the one that is accepted must be the caller that was meant. */
static bool is_peer_of(int accepted, int caller)
{
    union socket_address peer = {0}, own = {0};
    socklen_t peer_size = sizeof peer, own_size = sizeof own;
    if (getpeername(accepted, &peer.any, &peer_size) < 0 ||
        getsockname(caller, &own.any, &own_size) < 0)
        return false;
    errno = ECONNABORTED;
    return peer_size == own_size && memcmp(&peer, &own, own_size) == 0;
}

/* TCP and not a socketpair(2), since clients set TCP's options and ask for their peer's address. */
static int accept_own_call(int caller, int family)
{
    union socket_address address;
    socklen_t size =
        socket_address_make(family, (struct address){AF_INET, INADDR_LOOPBACK}, 0, &address);
    AUTO_CLOSE int listener = socket(family, TCP_SOCKET, 0);
    if (listener < 0 || bind(listener, &address.any, size) < 0)
        return -1;
    AUTO_CLOSE int accepted = loopback_accept(listener, caller);
    return accepted >= 0 && is_peer_of(accepted, caller) ? take_fd(&accepted) : -1;
}

int divert(const struct secrets *secrets, struct secret_hosts hosts, int upstream, int family,
           struct error *error)
{
    AUTO_CLOSE int servers_end = socket(family, TCP_SOCKET, 0);
    AUTO_CLOSE int proxys_end = servers_end < 0 ? -1 : accept_own_call(servers_end, family);
    if (proxys_end < 0)
        return error_errno(error, "cannot reach " PROXY_PROGRAM " over loopback");
    const struct proxy_connection connection = {hosts, proxys_end, upstream};
    if (proxy_connection_send(secrets->proxy, &connection, error) < 0)
        return error_wrap(error, PROXY_PROGRAM " does not take the connection");
    return take_fd(&servers_end);
}
