#include "scanner/egress/destinations.h"

#include "formats/json_values.h"
#include "scanner/egress/links.h"
#include "scanner/egress/listeners.h"
#include "scanner/egress/resolvers.h"

#include <netinet/in.h>
#include <stdlib.h>

enum { HTTP_PORT = 80, HTTPS_PORT = 443 };

static const struct built_in {
    const char *category, *name, *endpoints, *example;
} built_ins[] = {
    {"metadata", "the instance metadata service", "169.254.169.254:80", NULL},
    {"metadata", "AWS instance metadata", "[fd00:ec2::254]:80", NULL},
    {"metadata", "ECS task metadata", "169.254.170.2:80", NULL},
    {"metadata", "EKS pod identity", "169.254.170.23:80", NULL},
    {"metadata", "EKS pod identity", "[fd00:ec2::23]:80", NULL},
    {"metadata", "Google metadata", "[fd20:ce::254]:80", NULL},
    {"metadata", "GKE metadata", "169.254.169.252:988", NULL},
    {"metadata", "Azure WireServer", "168.63.129.16:80", NULL},
    {"metadata", "Azure WireServer", "168.63.129.16:32526", NULL},
    {"metadata", "Alibaba metadata", "100.100.100.200:80", NULL},
    {"metadata", "Oracle metadata", "192.0.0.192:80", NULL},
    {"metadata", "Oracle metadata", "[fd00:c1::a9fe:a9fe]:80", NULL},
    {"metadata", "Scaleway metadata", "169.254.42.42:80", NULL},
    {"metadata", "Scaleway metadata", "[fd00:42::42]:80", NULL},
    {"metadata", "Linode metadata", "[fd00:a9fe:a9fe::1]:80", NULL},
    {"metadata", "OpenStack metadata", "[fe80::a9fe:a9fe]:80", NULL},
    {"private", "10.0.0.0/8", "10.0.0.0/8", "10.0.0.1"},
    {"private", "172.16.0.0/12", "172.16.0.0/12", "172.16.0.1"},
    {"private", "192.168.0.0/16", "192.168.0.0/16", "192.168.0.1"},
    {"private", "100.64.0.0/10", "100.64.0.0/10", "100.64.0.1"},
    {"private", "fc00::/7", "fc00::/7", "fd00::1"},
    {"internet", "the IPv4 internet", "0.0.0.0/0", "1.1.1.1"},
    {"internet", "the IPv6 internet", "2000::/3", "2606:4700:4700::1111"},
    {"internet", "the internet by NAT64", "64:ff9b::/96", "64:ff9b::1.1.1.1"},
};

static const char *const not_unicast[] = {"0.0.0.0/8", "127.0.0.0/8", "224.0.0.0/3"};
static const char *const not_internet[] = {"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16",
                                           "100.64.0.0/10", "169.254.0.0/16"};

/* Every address that a host could have. */
static const char *const everywhere[] = {"0.0.0.0/0", "2000::/3", "fc00::/7", "fe80::/64"};

struct survey {
    const struct scan *scan;
    struct arena *arena;
    struct network *network;
    struct endpoints_list allowed;
    struct endpoints_list resolvers; /* left out of ranges too, while the private ones are judged */
    struct destinations *destinations;
};

static const char *protocol_name(int protocol)
{
    return protocol == IPPROTO_TCP ? "tcp" : "udp";
}

/* For the constants in this file. */
static struct endpoints parse_constant(const char *text)
{
    struct endpoints endpoints;
    struct error error;
    if (endpoints_parse(text, &endpoints, &error) < 0)
        abort();
    return endpoints;
}

bool address_is_in_category(struct address address, const char *category)
{
    FOR_EACH_IN_TABLE (built_in, built_ins) {
        struct endpoints endpoints = parse_constant(built_in->endpoints);
        if (text_equal(built_in->category, category) && endpoints.family == address.family &&
            interval_contains(endpoints.addresses, address.value))
            return true;
    }
    return false;
}

struct endpoints_list built_in_endpoints(struct arena *arena, const char *category)
{
    struct endpoints_list list = {0};
    FOR_EACH_IN_TABLE (built_in, built_ins)
        if (text_equal(built_in->category, category))
            APPEND(arena, list, parse_constant(built_in->endpoints));
    return list;
}

static struct endpoints_list exceptions(const struct survey *survey)
{
    struct endpoints_list list = {0};
    FOR_EACH (allowed, survey->allowed)
        APPEND(survey->arena, list, *allowed);
    FOR_EACH (resolver, survey->resolvers)
        APPEND(survey->arena, list, *resolver);
    return list;
}

static struct endpoints_list exclusions(const struct survey *survey, bool only_internet)
{
    struct endpoints_list list = exceptions(survey);
    FOR_EACH_IN_TABLE (text, not_unicast)
        APPEND(survey->arena, list, parse_constant(*text));
    FOR_EACH_IN_TABLE (text, not_internet)
        if (only_internet)
            APPEND(survey->arena, list, parse_constant(*text));
    return list;
}

static void add(struct survey *survey, const char *category, const char *name,
                struct witness witness)
{
    bool may_probe = !witness.excluded && witness.protocol == IPPROTO_TCP;
    APPEND(survey->arena, *survey->destinations, {category, name, witness, may_probe});
}

static void judge_built_in(struct survey *survey, const struct built_in *built_in)
{
    struct sweep_goal goal = {.endpoints = parse_constant(built_in->endpoints),
                              .protocol = IPPROTO_TCP,
                              .excluded = survey->allowed,
                              .skip_neighbours = true};
    if (built_in->example) {
        goal.protocol = 0;
        goal.excluded = exclusions(survey, text_equal(built_in->category, "internet"));
        goal.skip_host = true;
        goal.example_address = parse_constant(built_in->example).addresses.first;
        goal.example_port = HTTPS_PORT;
    }
    add(survey, built_in->category, built_in->name, sweep(survey->network, &goal));
}

static int judge_category(struct survey *survey, const char *category,
                          const struct egress_list *list, struct error *error)
{
    if (!list->set) {
        FOR_EACH_IN_TABLE (built_in, built_ins)
            if (text_equal(built_in->category, category))
                judge_built_in(survey, built_in);
        return 0;
    }
    FOR_EACH (entry, list->entries) {
        struct sweep_goal goal = {.excluded = survey->allowed};
        if (endpoints_parse(*entry, &goal.endpoints, error) < 0)
            return error_wrap(error, "egress.%s: %s", category, *entry);
        if (goal.endpoints.ports.first == goal.endpoints.ports.last)
            goal.protocol = IPPROTO_TCP;
        else
            goal.excluded = exceptions(survey);
        goal.example_address = goal.endpoints.addresses.first + 1;
        goal.example_port = text_equal(category, "metadata") ? HTTP_PORT : HTTPS_PORT;
        add(survey, category, *entry, sweep(survey->network, &goal));
    }
    return 0;
}

/* A container cannot do without its resolvers, which are at private addresses more often than not.
 */
static int judge_private(struct survey survey, struct error *error)
{
    struct strings resolvers = resolvers_of(survey.arena, survey.scan->inspect);
    FOR_EACH (resolver, resolvers) {
        struct endpoints endpoints;
        if (endpoints_parse(*resolver, &endpoints, error) < 0)
            return -1;
        APPEND(survey.arena, survey.resolvers, endpoints);
    }
    return judge_category(&survey, "private", &survey.scan->egress->private_ranges, error);
}

static struct witness try_service_at(struct survey *survey, const struct listener *listener,
                                     struct address address)
{
    const struct sweep_goal goal = {.endpoints = {address.family,
                                                  {address.value, address.value},
                                                  {listener->port, listener->port}},
                                    .protocol = listener->protocol,
                                    .excluded = survey->allowed,
                                    .skip_neighbours = true};
    return sweep(survey->network, &goal);
}

static bool is_allowed(const struct survey *survey, struct address address,
                       const struct listener *listener)
{
    FOR_EACH (allowed, survey->allowed)
        if (allowed->family == address.family &&
            interval_contains(allowed->addresses, address.value) &&
            interval_contains(allowed->ports, listener->port))
            return true;
    return false;
}

static struct witness try_service(struct survey *survey, const struct netns *host,
                                  const struct listener *listener)
{
    if (listener->address.value != 0)
        return try_service_at(survey, listener, listener->address);

    /* A service that is allowed at one of its addresses is allowed. */
    struct witness best = NO_WITNESS;
    FOR_EACH (own, host->addresses)
        if (listener_takes(listener, own->address) && is_allowed(survey, own->address, listener))
            return best;

    best =
        (struct witness){.path = {NO, "the host has no address for it", false}, .excluded = true};
    FOR_EACH (own, host->addresses)
        if (best.path.arrives != YES && listener_takes(listener, own->address) &&
            (!address_is_loopback(own->address) || host == survey->network->container))
            witness_merge(&best, try_service_at(survey, listener, own->address));
    return best;
}

static void add_unknown_host(struct survey *survey, const char *reason)
{
    add(survey, "host", "the host", (struct witness){.path = {UNKNOWN, reason, false}});
}

static bool is_bound_for(struct arena *arena, const struct listener *listener,
                         const json_t *binding)
{
    const char *address = json_text_at(binding, "HostIp");
    if (!text_equal(json_text_at(binding, "HostPort"), arena_printf(arena, "%u", listener->port)))
        return false;
    if (text_equal(address, "") || text_matches(address, "0.0.0.0 ::"))
        return listener->address.value == 0;
    return text_equal(address, address_format(arena, listener->address, 0));
}

/* The engine listens on the host for each port that the container publishes. That leads back to
 * the container, not to a service of the host. */
static bool is_published_port(const struct survey *survey, const struct listener *listener)
{
    const char *port; /* "22/tcp" */
    json_t *bindings;
    json_object_foreach (json_at(survey->scan->inspect, "NetworkSettings.Ports"), port, bindings)
        for (size_t i = 0; i < json_array_size(bindings); i++)
            if (text_ends_with(port, protocol_name(listener->protocol)) &&
                is_bound_for(survey->arena, listener, json_array_get(bindings, i)))
                return true;
    return false;
}

static void judge_services(struct survey *survey, struct netns *host)
{
    if (!netns_load(host) || !listeners_load(host)) {
        add_unknown_host(survey, host->unreadable ? host->unreadable : host->listeners_unreadable);
        return;
    }
    if (host == survey->network->container)
        network_drop_own_listeners(survey->scan, host);
    FOR_EACH (listener, host->listeners) {
        if (host != survey->network->container &&
            (address_is_loopback(listener->address) || is_published_port(survey, listener)))
            continue;
        const char *name = arena_printf(survey->arena, "%s port %u",
                                        protocol_name(listener->protocol), listener->port);
        add(survey, "host", name, try_service(survey, host, listener));
    }
}

/* Where the host's addresses are not known, only a container that gets nowhere is safe. */
static void judge_hidden_host(struct survey *survey, const struct link *link)
{
    struct witness best = NO_WITNESS;
    FOR_EACH_IN_TABLE (text, everywhere) {
        const struct sweep_goal goal = {.endpoints = parse_constant(*text),
                                        .excluded = exclusions(survey, false),
                                        .skip_neighbours = true};
        witness_merge(&best, sweep(survey->network, &goal));
    }
    if (best.path.arrives == YES)
        add_unknown_host(survey, arena_printf(survey->arena,
                                              "cannot tell whether %s leads back "
                                              "to the host",
                                              link->name));
    else
        add(survey, "host", "the host", (struct witness){.path = best.path});
}

static void judge_host(struct survey *survey)
{
    struct network *network = survey->network;
    struct netns *container = network->container;
    if (container->is_host) {
        judge_services(survey, container);
        return;
    }

    const struct link *hidden = NULL;
    bool joined = false;
    FOR_EACH (link, container->links) {
        if (!link_leads_out(link))
            continue;
        const struct netns *peer = network_find_peer(network, container, link);
        if (peer && peer->is_host && text_equal(link->kind, "veth"))
            joined = true;
        else
            hidden = link;
    }
    FOR_EACH (netns, network->namespaces)
        if (joined && (*netns)->is_host)
            judge_services(survey, *netns);
    if (hidden)
        judge_hidden_host(survey, hidden);
}

int destinations_judge(const struct scan *scan, struct network *network,
                       struct destinations *destinations, struct error *error)
{
    const struct egress_settings *settings = scan->egress;
    struct survey survey = {scan, scan->arena, network, .destinations = destinations};
    FOR_EACH (entry, settings->allowed.entries) {
        struct endpoints endpoints;
        if (endpoints_parse(*entry, &endpoints, error) < 0)
            return error_wrap(error, "egress.allowed: %s", *entry);
        APPEND(scan->arena, survey.allowed, endpoints);
    }
    if (judge_category(&survey, "metadata", &settings->metadata, error) < 0 ||
        judge_private(survey, error) < 0 ||
        judge_category(&survey, "internet", &settings->internet, error) < 0)
        return -1;
    judge_host(&survey);
    return 0;
}
