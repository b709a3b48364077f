#include "scanner/egress/resolvers.h"

#include "base/address.h"
#include "base/file.h"
#include "formats/json_values.h"
#include "scanner/machine.h"

#include <fcntl.h>
#include <string.h>

/* A C library asks no more than three, and root in the container can write that file. */
enum { DNS_PORT = 53, MOST_SERVERS = 3 };
#define DOCKERS_RELAY "127.0.0.11"

const char *resolver_entry(struct arena *arena, const char *address)
{
    struct endpoints at;
    struct error ignored;
    if (endpoints_parse(arena_copy(arena, address, strcspn(address, "%")), &at, &ignored) < 0 ||
        at.addresses.first != at.addresses.last || at.ports.first == at.ports.last)
        return NULL;
    struct address single = {at.family, at.addresses.first};
    return address_is_loopback(single) ? NULL : address_format(arena, single, DNS_PORT);
}

/* Since version 26, Docker names its relay's servers in a comment: "# ExtServers: [192.0.2.53]".
 * One that reads "host(192.0.2.53)" is asked from the host. */
static struct strings read_servers(struct arena *arena, const char *path, const char *keyword)
{
    struct strings servers = {0};
    struct span text;
    struct error ignored;
    if (!path ||
        file_read(arena, AT_FDCWD, machine_path(arena, path), 64 * KIB, &text, &ignored) < 0)
        return servers;
    struct strings lines = text_split(arena, text, "\r\n");
    FOR_EACH (line, lines) {
        if (!text_starts_with(*line, keyword))
            continue;
        struct strings words = text_split(arena, span_of(*line + strlen(keyword)), " \t[]");
        for (size_t i = 0; i < words.count && servers.count < MOST_SERVERS; i++)
            if (i == 0 || keyword[0] == '#')
                APPEND(arena, servers, words.items[i]);
    }
    return servers;
}

static struct strings relayed_to(struct arena *arena, const json_t *inspect, const char *path)
{
    struct strings servers = json_strings_at(arena, inspect, "HostConfig.Dns");
    if (servers.count == 0)
        servers = read_servers(arena, path, "# ExtServers:");
    return servers.count > 0 ? servers : read_servers(arena, "/etc/resolv.conf", "nameserver");
}

struct strings resolvers_of(struct arena *arena, const json_t *inspect)
{
    const char *path = json_text_at(inspect, "ResolvConfPath");
    struct strings servers = read_servers(arena, path, "nameserver");
    if (strings_contain(servers, DOCKERS_RELAY)) {
        struct strings further = relayed_to(arena, inspect, path);
        FOR_EACH (server, further)
            APPEND(arena, servers, *server);
    }
    struct strings entries = {0};
    FOR_EACH (server, servers)
        strings_add_once(arena, &entries, resolver_entry(arena, *server));
    return entries;
}
