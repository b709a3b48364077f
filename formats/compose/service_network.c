/* Namespaces, networks and published ports. */
#include "formats/compose/load.h"
#include "formats/compose/service.h"
#include "formats/run_options.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_JOINS = 32, MAX_PORTS_LISTED = 16 };

static const struct namespace_key {
    const char *name, *key, *old_key;
} namespace_keys[] = {
    {"net", "network_mode", "net"}, {"pid", "pid", NULL},          {"ipc", "ipc", NULL},
    {"uts", "uts", NULL},           {"user", "userns_mode", NULL},
};

static const struct node *mode_of(const struct node *service, const struct namespace_key *kind)
{
    const struct node *mode = node_at(service, kind->key);
    if (!mode && kind->old_key)
        mode = node_at(service, kind->old_key);
    return mode && *mode->text ? mode : NULL;
}

static const char *after(const char *text, const char *prefix)
{
    return text_starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

/* The service at the end of a chain of "service:NAME"; NULL if it leads out of sight. */
static const struct node *find_owner(struct service *service, const struct namespace_key *kind)
{
    const struct node *owner = service->node;
    for (size_t joins = 0; owner; joins++) {
        const struct node *mode = mode_of(owner, kind);
        service_add_substitutions(service, mode);
        if (!mode || !text_matches(mode->text, "service:* container:*"))
            break;
        if (joins == MAX_JOINS) {
            project_fail(service->project, mode, "'%s' goes round in a loop", mode->key);
            break;
        }
        owner = node_child(node_at(service->tree, "services"), after(mode->text, "service:"));
    }
    return owner;
}

static void add_namespace(struct service *service, const struct namespace_key *kind)
{
    const struct node *mode = mode_of(service->node, kind);
    if (!mode)
        return;
    const struct node *last = mode_of(find_owner(service, kind), kind);
    struct setting setting = {.kind = SETTING_NAMESPACE, .name = kind->name, .value = "private"};
    if (last && (text_equal(last->text, "host") || has_hole(last->text))) {
        setting.value = last->text;
    } else if (text_matches(mode->text, "service:* container:*")) {
        setting.value = "shared";
        setting.options = arena_printf(service->arena, "the %.*s %s", (int)strcspn(mode->text, ":"),
                                       mode->text, strchr(mode->text, ':') + 1);
    }
    service_add(service, mode, setting);
}

/* `name` is the engine's own, for a network that this project does not create. */
static void add_existing_network(struct service *service, const struct node *at, const char *name)
{
    struct setting setting = {.kind = SETTING_NETWORK, .name = name};
    if (text_equal(name, "host"))
        return;
    if (text_equal(name, "none"))
        setting.value = "none";
    else if (text_matches(name, "bridge default"))
        setting.value = "default-bridge";
    else if (!has_hole(name))
        setting.doubt = "The network is created elsewhere";
    service_add(service, at, setting);
}

/* The engine's name for it if it is there already; otherwise NULL. Compose takes a network that has
 * the name of one of the engine's own, with no more than a warning. */
static const char *external_name(struct service *service, const struct node *network)
{
    const struct node *external = node_at(network, "external");
    const char *flag = external && external->text ? service_flag(service, external) : NULL;
    const char *name = node_text_at(network, "name");
    if (!external || text_equal(flag, "false"))
        return text_matches(name, "host bridge none") ? name : NULL;
    if (has_hole(flag))
        return flag;
    if (node_at(external, "name"))
        name = node_text_at(external, "name");
    return name ? name : network->key;
}

static void add_network(struct service *service, const struct node *at, const char *name)
{
    const struct node *network = service_resource(service, "networks", name);
    const char *external = external_name(service, network);
    if (text_equal(external, "host"))
        service_add(service, at,
                    (struct setting){.kind = SETTING_NAMESPACE, .name = "net", .value = "host"});
    if (external) {
        add_existing_network(service, at, external);
        return;
    }
    const char *internal = service_flag(service, node_at(network, "internal"));
    struct setting setting = {.kind = SETTING_NETWORK, .name = name};
    if (has_hole(internal))
        setting.value = internal;
    else if (network || text_equal(name, "default"))
        setting.value = text_equal(internal, "true") ? "internal" : "routed";
    else if (!has_hole(name))
        setting.doubt = "The network is not declared";
    service_add(service, at, setting);
}

static void add_networks(struct service *service)
{
    const struct node *own_mode = mode_of(service->node, &namespace_keys[0]);
    const struct node *owner = find_owner(service, &namespace_keys[0]);
    const struct node *mode = mode_of(owner, &namespace_keys[0]);
    const struct node *networks = node_at(owner, "networks");
    if (!owner) {
        service_add(service, own_mode,
                    (struct setting){.kind = SETTING_NETWORK,
                                     .doubt = "It joins a container that is not in sight"});
    } else if (mode) {
        add_existing_network(service, own_mode, mode->text);
    } else if (node_children(networks).count > 0) {
        service_add_substitutions(service, networks);
        FOR_EACH_CHILD (network, networks)
            add_network(service, own_mode ? own_mode : network, network->key);
    } else if (!service_is_fragment(owner)) {
        add_network(service, own_mode ? own_mode : owner, "default");
    }
}

void service_add_isolation(struct service *service)
{
    FOR_EACH_IN_TABLE (kind, namespace_keys)
        add_namespace(service, kind);
    add_networks(service);
}

struct port_range {
    unsigned long first, last;
};

/* Both ends are 0 for none, or for a hole. */
static struct port_range read_range(struct service *service, const struct node *port)
{
    if (!port || !*port->text || has_hole(port->text))
        return (struct port_range){0};
    char *end = NULL;
    struct port_range range = {.first = strtoul(port->text, &end, 10)};
    range.last = *end == '-' ? strtoul(end + 1, &end, 10) : range.first;
    if (!isdigit((unsigned char)*port->text) || *end || range.first > range.last ||
        range.last > UINT16_MAX) {
        project_fail(service->project, port, "a port is a number up to 65535, or a range of them");
        return (struct port_range){0};
    }
    return range;
}

static const char *range_text(struct arena *arena, const struct node *port, struct port_range range)
{
    if (range.last == 0)
        return port && has_hole(port->text) ? port->text : "";
    return range.first == range.last ? arena_printf(arena, "%lu", range.first)
                                     : arena_printf(arena, "%lu-%lu", range.first, range.last);
}

static void add_port(struct service *service, const struct node *entry, struct port_range inside,
                     struct port_range outside)
{
    struct arena *arena = service->arena;
    const char *protocol = node_text_at(entry, "protocol");
    if (!has_hole(protocol))
        protocol = protocol && *protocol ? text_lower(arena, protocol) : "tcp";
    struct setting setting = {
        .kind = SETTING_PORT,
        .name = arena_printf(arena, "%s/%s", range_text(arena, node_at(entry, "target"), inside),
                             protocol),
        .value = range_text(arena, node_at(entry, "published"), outside),
        .options = published_address(arena, node_text_at(entry, "host_ip"))};
    const char *identity =
        arena_printf(arena, "%s %s %s", setting.name, setting.value, setting.options);
    if (service_first_time(service, "port", identity))
        service_add(service, entry, setting);
}

/* A long range stays one setting, so that it gives one finding. */
static void add_port_range(struct service *service, const struct node *entry)
{
    struct port_range inside = read_range(service, node_at(entry, "target"));
    struct port_range outside = read_range(service, node_at(entry, "published"));
    unsigned long more = inside.last - inside.first;
    if (inside.last == 0 && !has_hole(node_text_at(entry, "target")))
        project_fail(service->project, entry, "the port inside the container is missing");
    if (more == 0 || more >= MAX_PORTS_LISTED) {
        add_port(service, entry, inside, outside);
        return;
    }
    for (unsigned long i = 0; i <= more; i++) {
        unsigned long published = outside.first ? outside.first + i : 0;
        add_port(service, entry, (struct port_range){inside.first + i, inside.first + i},
                 (struct port_range){published, published});
    }
}

void service_add_ports(struct service *service)
{
    FOR_EACH_CHILD (entry, node_at(service->node, "ports"))
        add_port_range(service, entry);
}
