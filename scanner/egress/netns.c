#include "scanner/egress/netns.h"

#include "base/file.h"
#include "scanner/egress/iptables.h"
#include "scanner/egress/links.h"
#include "scanner/egress/nftables.h"
#include "scanner/egress/routes.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <sched.h>

int netns_visit(struct netns *netns, int (*work)(void *context, struct error *error), void *context,
                struct error *error)
{
    if (netns->home_fd < 0)
        return work(context, error);
    /* Entering the present namespace first proves that there will be a way back. */
    if (setns(netns->home_fd, CLONE_NEWNET) < 0 || setns(netns->fd, CLONE_NEWNET) < 0)
        return error_errno(error, errno == EPERM ? "entering it takes root" : "cannot enter it");
    int result = work(context, error);
    if (setns(netns->home_fd, CLONE_NEWNET) < 0)
        return error_errno(error, "cannot return from it");
    return result;
}

static int open_route_socket(void *context, struct error *error)
{
    struct netns *netns = context;
    netns->route_socket = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
    return netns->route_socket < 0 ? error_errno(error, "netlink") : 0;
}

bool netns_load(struct netns *netns)
{
    struct error error;
    if (!netns->loaded && (netns_visit(netns, open_route_socket, netns, &error) < 0 ||
                           links_read(netns, &error) < 0 || routes_read(netns, &error) < 0))
        netns->unreadable = arena_printf(netns->arena, "cannot read the network of %s: %s",
                                         netns->name, error.message);
    netns->loaded = true;
    return !netns->unreadable;
}

void netns_copy_reading(struct netns *netns, const struct netns *earlier)
{
    struct netns copy = *earlier;
    struct error ignored; /* netns_load() will meet it again */
    if (netns_visit(netns, open_route_socket, netns, &ignored) < 0)
        return;
    copy.arena = netns->arena;
    copy.is_host = netns->is_host;
    copy.fd = netns->fd;
    copy.home_fd = netns->home_fd;
    copy.route_socket = netns->route_socket;
    *netns = copy;
}

void netns_close(struct netns *netns)
{
    close_fd(&netns->route_socket);
    close_fd(&netns->fd);
}

struct filter_request {
    struct arena *arena;
    int family;
    struct netns_filter *filter;
};

static int read_filter(void *context, struct error *error)
{
    const struct filter_request *request = context;
    const char *path = request->family == AF_INET ? "/proc/sys/net/bridge/bridge-nf-call-iptables"
                                                  : "/proc/sys/net/bridge/bridge-nf-call-ip6tables";
    request->filter->sees_bridged = text_equal(file_read_line(request->arena, AT_FDCWD, path), "1");
    if (nftables_read(request->arena, request->family, &request->filter->firewall, error) < 0)
        return -1;
    return iptables_read(request->arena, request->family, &request->filter->firewall, error);
}

const struct netns_filter *netns_filter(struct netns *netns, int family)
{
    struct netns_filter *filter = &netns->filters[family == AF_INET6];
    struct filter_request request = {netns->arena, family, filter};
    struct error error;
    if (!filter->loaded && netns_visit(netns, read_filter, &request, &error) < 0)
        filter->unreadable = arena_printf(netns->arena, "cannot read the firewall of %s: %s",
                                          netns->name, error.message);
    filter->loaded = true;
    return filter;
}
