#include "scanner/egress/network.h"

#include "base/file.h"
#include "scanner/egress/links.h"
#include "scanner/host/host.h"
#include "scanner/host/shared.h"
#include "scanner/machine.h"

#include <fcntl.h>
#include <linux/nsfs.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

enum { STEP_BUDGET = 30 * 1000 * 1000 };

static uint64_t inode_of(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? status.st_ino : 0;
}

/* Takes `fd`, and gives the namespace that is known already if it is the same one. */
static struct netns *add_namespace(struct network *network, int fd, const char *name)
{
    uint64_t id = inode_of(fd);
    FOR_EACH (known, network->namespaces) {
        if ((*known)->id == id) {
            close_fd(&fd);
            return *known;
        }
    }
    struct netns *netns = arena_alloc(network->arena, sizeof *netns);
    *netns = (struct netns){.arena = network->arena,
                            .name = name,
                            .id = id,
                            .fd = fd,
                            .home_fd = id == inode_of(network->home_fd) ? -1 : network->home_fd,
                            .route_socket = -1};
    APPEND(network->arena, network->namespaces, netns);
    return netns;
}

/* NULL if it cannot be opened. */
static struct netns *open_namespace(struct network *network, int directory_fd, const char *path,
                                    const char *name)
{
    int fd = openat(directory_fd, path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? NULL : add_namespace(network, fd, name);
}

const struct netns *network_read_host(struct arena *arena)
{
    CLEANUP(network_close) struct network network = {.arena = arena};
    network.home_fd = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
    struct netns *host = open_namespace(&network, AT_FDCWD, "/proc/1/ns/net", "the host");
    if (!host || !netns_load(host))
        return NULL;
    netns_filter(host, AF_INET);
    netns_filter(host, AF_INET6);
    return host;
}

static void take_shared_reading(const struct scan *scan, struct netns *netns)
{
    const struct netns *shared = scan_may_share(scan) ? scan->host->network : NULL;
    if (shared && shared->id == netns->id)
        netns_copy_reading(netns, shared);
}

static void open_hosts(const struct scan *scan, struct network *network)
{
    struct netns *first = open_namespace(network, AT_FDCWD, "/proc/1/ns/net", "the host");
    struct netns *own =
        first && machine_is_apart()
            ? first
            : open_namespace(network, AT_FDCWD, "/proc/thread-self/ns/net", "the host");
    network->outermost = first ? first : own;
    if (network->outermost) {
        network->outermost->is_host = true;
        network->outermost->name = "the host";
        take_shared_reading(scan, network->outermost);
    }
    if (own && own != network->container)
        own->is_host = true;
    if (scan->supervisor_fd >= 0)
        open_namespace(network, scan->supervisor_fd, "ns/net", "the engine's namespace");
}

/* Firewall rules number ids as the user namespace that owns their network namespace does. */
static struct sender sender_of(const struct process *process, uint64_t owner, uint64_t auditors)
{
    const struct identity *identity = &process->identity;
    struct sender sender = {identity->uid.filesystem, identity->gid.filesystem, -1, -1, false};
    if (owner != 0 && owner == auditors) {
        sender.rule_uid = sender.uid;
        sender.rule_gid = sender.gid;
    } else if (owner != 0 && owner == process->namespaces[NS_USER]) {
        sender.rule_uid = id_to_inside(identity->uid_map, sender.uid);
        sender.rule_gid = id_to_inside(identity->gid_map, sender.gid);
    }
    return sender;
}

static bool may_change_ids(const struct scan *scan)
{
    return snapshot_value(scan->snapshot, scan->arena,
                          "SELECT 1 FROM capabilities WHERE name IN ('SETUID', 'SETGID') "
                          "AND attainable IS NOT 0 "
                          "UNION SELECT 1 FROM escalations WHERE (effective AND open) IS NOT 0");
}

static bool may_get_net_admin(const struct scan *scan)
{
    return snapshot_value(
        scan->snapshot, scan->arena,
        "SELECT 1 FROM capabilities WHERE name = 'NET_ADMIN' AND attainable IS NOT 0");
}

static void find_senders(const struct scan *scan, struct network *network)
{
    AUTO_CLOSE int owner_fd = ioctl(network->container->fd, NS_GET_USERNS);
    AUTO_CLOSE int own_fd = open("/proc/thread-self/ns/user", O_RDONLY | O_CLOEXEC);
    uint64_t owner = inode_of(owner_fd);
    uint64_t auditors = inode_of(own_fd);

    APPEND(network->arena, network->senders, sender_of(scan->main, owner, auditors));
    FOR_EACH (process, scan->processes) {
        struct sender sender = sender_of(process, owner, auditors);
        bool is_new = process->member;
        FOR_EACH (known, network->senders)
            is_new &= known->uid != sender.uid || known->gid != sender.gid;
        if (is_new)
            APPEND(network->arena, network->senders, sender);
    }
    const struct sender first = network->senders.items[0];
    if (may_change_ids(scan))
        APPEND(network->arena, network->senders, {first.uid, first.gid, -1, -1, true});
}

int network_open(const struct scan *scan, struct network *network, struct error *error)
{
    const char *own_path = "/proc/thread-self/ns/net";
    *network = (struct network){.arena = scan->arena, .budget = STEP_BUDGET};
    network->home_fd = open(own_path, O_RDONLY | O_CLOEXEC);
    if (scan->from_inside) {
        network->container =
            add_namespace(network, open(own_path, O_RDONLY | O_CLOEXEC), "the container");
    } else {
        if (network->home_fd < 0)
            return error_errno(error, "%s", own_path);
        network->container = open_namespace(network, scan->main->fd, "ns/net", "the container");
        if (!network->container)
            return error_errno(error, "opening the container's network namespace takes root");
        open_hosts(scan, network);
        network->programs = socket_programs_find(scan->arena, scan->main->fd);
    }
    if (!netns_load(network->container))
        return error_set(error, "%s", network->container->unreadable);
    find_senders(scan, network);
    network->may_remove_rules = may_get_net_admin(scan);
    return 0;
}

void network_close(struct network *network)
{
    FOR_EACH (netns, network->namespaces)
        netns_close(*netns);
    close_fd(&network->home_fd);
}

struct netns *network_find_peer(const struct network *network, struct netns *netns,
                                struct link *link)
{
    FOR_EACH (other, network->namespaces)
        if (*other != netns && link_has_peer_in(netns, link, *other))
            return *other;
    return NULL;
}

static void drop_listener(struct netns *netns, uint64_t inode)
{
    size_t kept = 0;
    FOR_EACH (listener, netns->listeners)
        if (listener->inode != inode)
            netns->listeners.items[kept++] = *listener;
    netns->listeners.count = kept;
}

void network_drop_own_listeners(const struct scan *scan, struct netns *netns)
{
    FOR_EACH (process, scan->processes) {
        CLEANUP(arena_free) struct arena scratch = {0};
        struct strings targets = {0};
        if (process->member && netns->listeners.count > 0)
            process_read_descriptors(&scratch, process, &targets);
        FOR_EACH (target, targets)
            if (text_starts_with(*target, "socket:["))
                drop_listener(netns, strtoull(*target + sizeof "socket:[" - 1, NULL, 10));
    }
}
