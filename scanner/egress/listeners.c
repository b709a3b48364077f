#include "scanner/egress/listeners.h"

#include "base/file.h"
#include "scanner/egress/modules.h"
#include "scanner/egress/netlink.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>

#include <linux/inet_diag.h>
#include <linux/sock_diag.h>

/* An unconnected UDP socket on a port from here up is taken for a client's. */
enum { FIRST_EPHEMERAL_PORT = 32768, SOCKET_LIMIT = 65536 };

static const struct socket_table {
    const char *path;
    int family, protocol;
    uint64_t listening; /* the state */
} socket_tables[] = {
    {"/proc/thread-self/net/tcp", AF_INET, IPPROTO_TCP, TCP_LISTEN},
    {"/proc/thread-self/net/tcp6", AF_INET6, IPPROTO_TCP, TCP_LISTEN},
    {"/proc/thread-self/net/udp", AF_INET, IPPROTO_UDP, TCP_CLOSE},
    {"/proc/thread-self/net/udp6", AF_INET6, IPPROTO_UDP, TCP_CLOSE},
};

/* An address is printed as 32-bit words, each in the host's byte order. */
static bool parse_address(const char *text, int family, struct address *address)
{
    uint32_t words[4];
    if (strlen(text) != 2 * address_size(family))
        return false;
    for (size_t i = 0; i < address_size(family) / sizeof *words; i++) {
        char digits[9] = {0};
        uint64_t word;
        memcpy(digits, text + 8 * i, 8);
        if (!text_to_number(digits, 16, &word))
            return false;
        words[i] = (uint32_t)word;
    }
    *address = address_unmap(address_from_bytes(family, words));
    return true;
}

bool listener_parse(const char *line, int family, struct listener *listener, uint64_t *state)
{
    enum { ADDRESS = 1, PORT = 2, STATE = 5, INODE = 13 };
    CLEANUP(arena_free) struct arena scratch = {0};
    struct strings words = text_split(&scratch, span_of(line), " :\n");
    uint64_t port;
    if (words.count <= INODE || !parse_address(words.items[ADDRESS], family, &listener->address) ||
        !text_to_number(words.items[PORT], 16, &port) ||
        !text_to_number(words.items[STATE], 16, state) ||
        !text_to_number(words.items[INODE], 10, &listener->inode))
        return false;
    listener->port = (uint16_t)port;
    return true;
}

static void close_file(FILE **file)
{
    if (*file)
        fclose(*file);
}

static int read_table(struct netns *netns, const struct socket_table *table, struct error *error)
{
    CLEANUP(close_file) FILE *file = fopen(table->path, "re");
    if (!file)
        return errno == ENOENT && table->family == AF_INET6 ? 0
                                                            : error_errno(error, "%s", table->path);
    char line[512];
    for (size_t number = 0; fgets(line, sizeof line, file); number++) {
        struct listener listener = {.protocol = table->protocol};
        uint64_t state;
        if (number == 0)
            continue;
        if (number > SOCKET_LIMIT)
            return error_set(error, "more than the limit of %d sockets", SOCKET_LIMIT);
        if (!listener_parse(line, table->family, &listener, &state))
            return error_set(error, "%s is not understood", table->path);
        /* TCP lists its listeners first. */
        if (table->protocol == IPPROTO_TCP && state != table->listening)
            break;
        if (state == table->listening &&
            (table->protocol == IPPROTO_TCP || listener.port < FIRST_EPHEMERAL_PORT))
            APPEND(netns->arena, netns->listeners, listener);
    }
    return ferror(file) ? error_errno(error, "%s", table->path) : 0;
}

/* /proc/net/tcp walks the kernel's whole table of connections, which takes milliseconds even when
 * it is empty. sock_diag can look at the listeners alone. False if it is not to be had. */
static bool ask_sock_diag(struct netns *netns, const struct socket_table *table)
{
    if (table->protocol != IPPROTO_TCP || module_is_unloaded("tcp_diag"))
        return false;
    AUTO_CLOSE int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    const struct inet_diag_req_v2 fixed = {.sdiag_family = (uint8_t)table->family,
                                           .sdiag_protocol = IPPROTO_TCP,
                                           .idiag_states = 1U << TCP_LISTEN};
    struct netlink_request request;
    struct netlink_answer answer;
    struct error ignored;
    if (netlink_ask(netns->arena, fd,
                    netlink_start(&request, SOCK_DIAG_BY_FAMILY, NLM_F_DUMP, &fixed, sizeof fixed),
                    &answer, &ignored) < 0)
        return false;

    FOR_EACH (message, answer) {
        const struct inet_diag_msg *found = mnl_nlmsg_get_payload(*message);
        const struct nlattr *only = netlink_attribute(*message, sizeof *found, INET_DIAG_SKV6ONLY);
        APPEND(netns->arena, netns->listeners,
               {.address = address_unmap(address_from_bytes(table->family, found->id.idiag_src)),
                .inode = found->idiag_inode,
                .protocol = IPPROTO_TCP,
                .port = ntohs(found->id.idiag_sport),
                .ipv6_only = netlink_number(only, 0) != 0});
    }
    return true;
}

static int read_tables(void *netns, struct error *error)
{
    FOR_EACH_IN_TABLE (table, socket_tables)
        if (!ask_sock_diag(netns, table) && read_table(netns, table, error) < 0)
            return -1;
    return 0;
}

bool listeners_load(struct netns *netns)
{
    struct error error;
    if (!netns->listeners_loaded && netns_visit(netns, read_tables, netns, &error) < 0)
        netns->listeners_unreadable = arena_printf(
            netns->arena, "cannot list the services of %s: %s", netns->name, error.message);
    netns->listeners_loaded = true;
    return !netns->listeners_unreadable;
}

bool listener_takes(const struct listener *listener, struct address address)
{
    if (listener->address.value == 0)
        return listener->address.family == address.family ||
               (listener->address.family == AF_INET6 && !listener->ipv6_only);
    return listener->address.family == address.family && listener->address.value == address.value;
}
