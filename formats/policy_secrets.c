#include "formats/policy_secrets.h"

#include "base/address.h"
#include "formats/placeholder.h"

#include <string.h>

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define SOURCE_KEYS "env file command lifetime field expiry_field"

/* Not any header: hosts echo or store some, such as User-Agent and Origin. */
#define DEFAULT_HEADERS                                                                            \
    "authorization x-api-key api-key x-goog-api-key private-token x-auth-token "                   \
    "x-subscription-token"

/* These say where a request goes and where it ends. */
#define FRAMING_HEADERS                                                                            \
    "host content-length transfer-encoding connection upgrade te trailer expect proxy-*"

enum { LONGEST_NAME = 64, LONGEST_HOST = 253, HTTPS_PORT = 443, DEFAULT_LISTEN_PORT = 8787 };
enum { LONGEST_LIFETIME = 30 * 24 * 3600 };

struct reader {
    struct arena *arena;
    const struct yaml *map;
    struct error *error;
};

static int fail(const struct reader *reader, const char *key, const char *cause)
{
    return yaml_refuse(reader->map, key, cause, reader->error);
}

static bool consists_of(const char *text, const char *characters, size_t longest)
{
    return *text && !text[strspn(text, characters)] && strlen(text) <= longest;
}

bool secret_name_looks_like_value(const char *name)
{
    enum { SHORTEST_KEY = 20 };
    for (; *name; name++) {
        size_t run = strspn(name, LETTERS_AND_DIGITS);
        if (run >= SHORTEST_KEY && strcspn(name, "0123456789") < run)
            return true;
    }
    return false;
}

static bool is_variable_name(const char *text)
{
    return consists_of(text, LETTERS_AND_DIGITS "_", LONGEST_NAME) &&
           !strchr("0123456789", *text) && !secret_name_looks_like_value(text);
}

static int read_list(const struct reader *reader, const char *key, struct strings *list)
{
    if (yaml_get_list(reader->arena, reader->map, key, list, reader->error) < 0)
        return -1;
    if (list->count > POLICY_MAX_SECRET_LIST)
        return fail(reader, key, "has more than the limit of 64 entries");
    return list->count == 0 && yaml_member(reader->map, key) ? fail(reader, key, "is empty") : 0;
}

static bool parse_lifetime(struct arena *arena, const char *text, uint64_t *seconds)
{
    static const struct {
        const char *suffix;
        uint64_t seconds;
    } units[] = {{"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
    size_t digits = strspn(text, "0123456789");
    uint64_t count = 0;
    if (!text_to_number(arena_copy(arena, text, digits), 10, &count))
        return false;
    FOR_EACH_IN_TABLE (unit, units)
        if (text_equal(text + digits, unit->suffix) && count <= LONGEST_LIFETIME / unit->seconds)
            *seconds = count * unit->seconds;
    return *seconds > 0;
}

static int check_command(const struct reader *reader, const char *lifetime,
                         struct secret_source *source)
{
    const char *program = source->command.items[0];
    if (yaml_member(reader->map, "command")->text && strchr(program, ' '))
        return fail(reader, "command", "is run with no shell; write a list, as in [vault, read]");
    if (!*program || (strchr(program, '/') && *program != '/'))
        return fail(reader, "command", "starts with a program's name or its absolute path");
    if (!lifetime || !parse_lifetime(reader->arena, lifetime, &source->lifetime_seconds))
        return fail(reader, "lifetime",
                    "must say how long the command's answer lasts, from 1s to "
                    "30d, as in 15m");
    if (source->expiry_field && !source->field)
        return fail(reader, "expiry_field", "needs a 'field', which names the value");
    return 0;
}

/* `variable` is the default, or NULL. */
static int read_source(const struct reader *reader, const char *variable,
                       struct secret_source *source)
{
    static const char *const COMMAND_KEYS[] = {"lifetime", "field", "expiry_field"};
    const char *lifetime = NULL;
    if (yaml_get_text(reader->map, "env", &source->variable, reader->error) < 0 ||
        yaml_get_text(reader->map, "file", &source->file, reader->error) < 0 ||
        read_list(reader, "command", &source->command) < 0 ||
        yaml_get_text(reader->map, "lifetime", &lifetime, reader->error) < 0 ||
        yaml_get_text(reader->map, "field", &source->field, reader->error) < 0 ||
        yaml_get_text(reader->map, "expiry_field", &source->expiry_field, reader->error) < 0)
        return -1;
    int given = (source->variable != NULL) + (source->file != NULL) + (source->command.count > 0);
    if (given > 1 || (given == 0 && !variable))
        return error_set(reader->error,
                         "line %zu: a secret takes one of 'env', 'file' and 'command'",
                         reader->map->line);
    if (source->command.count > 0)
        return check_command(reader, lifetime, source);

    FOR_EACH_IN_TABLE (key, COMMAND_KEYS)
        if (yaml_member(reader->map, *key))
            return fail(reader, *key, "goes only with 'command'");
    if (source->file && *source->file != '/')
        return fail(reader, "file", "takes an absolute path");
    if (source->variable && !is_variable_name(source->variable))
        return fail(reader, "env", "takes the name of a variable, with no $, and never its value");
    if (given == 0)
        source->variable = variable;
    return 0;
}

static int expect_secret_keys(const struct reader *reader, const char *keys)
{
    const struct yaml *value = reader->map->text ? reader->map : yaml_member(reader->map, "value");
    if (value)
        return error_set(reader->error,
                         "line %zu: a policy never holds a secret's value; say where it is, with "
                         "'env', 'file' or 'command'",
                         value->line);
    return yaml_expect_keys(reader->map, keys, reader->error);
}

static bool parse_address(struct arena *arena, const char *text, struct secret_host *host)
{
    struct endpoints endpoints;
    struct error ignored;
    if (strchr(text, '/') || endpoints_parse(text, &endpoints, &ignored) < 0)
        return false;
    const struct address address = {endpoints.family, endpoints.addresses.first};
    host->name = address_format(arena, address, 0);
    if (endpoints.ports.first == endpoints.ports.last)
        host->port = (uint16_t)endpoints.ports.first;
    return true;
}

static bool parse_name(struct arena *arena, const char *text, struct secret_host *host)
{
    const char *colon = strchrnul(text, ':');
    size_t size = (size_t)(colon - text) - (colon > text && colon[-1] == '.');
    host->name = text_lower(arena, arena_copy(arena, text, size));
    uint64_t port = 0;
    if (*colon && !(consists_of(colon + 1, "0123456789", 5) &&
                    text_to_number(colon + 1, 10, &port) && port > 0 && port <= UINT16_MAX))
        return false;
    host->port = (uint16_t)port;
    return consists_of(host->name, LETTERS_AND_DIGITS "-_.", LONGEST_HOST) &&
           !consists_of(host->name, "0123456789.", LONGEST_HOST) &&
           !text_matches(host->name, ".* *. *..*");
}

/* [SCHEME://]HOST[:PORT][/PATH]. Returns what is wrong with it, or NULL. */
static const char *parse_url(struct arena *arena, const char *text, struct secret_host *host,
                             const char **path)
{
    *host = (struct secret_host){.plain = text_starts_with(text, "http://")};
    if (host->plain || text_starts_with(text, "https://"))
        text = strchr(text, '/') + 2;
    size_t size = strcspn(text, "/");
    const char *authority = arena_copy(arena, text, size);
    char *rest = arena_strdup(arena, text + size);
    for (size_t end = strlen(rest); end > 0 && rest[end - 1] == '/'; end--)
        rest[end - 1] = '\0';
    *path = rest;
    if (strchr(authority, '*'))
        return "takes no wildcard: name each host that may get the secret";
    if (!parse_address(arena, authority, host) && !parse_name(arena, authority, host))
        return "expects a host such as api.example.com, api.example.com:8443 or "
               "http://plain.example:8080";
    if (host->plain && host->port == 0)
        return "needs the port spelled out for plain HTTP, as in http://plain.example:80";
    if (host->port == 0)
        host->port = HTTPS_PORT;
    return NULL;
}

static int read_hosts(const struct reader *reader, struct policy_secret *secret)
{
    struct strings list = {0};
    if (read_list(reader, "hosts", &list) < 0)
        return -1;
    if (list.count == 0)
        return fail(reader, "hosts", "must say where the secret may go, as in [api.example.com]");
    FOR_EACH (text, list) {
        struct secret_host host;
        const char *path;
        const char *fault = parse_url(reader->arena, *text, &host, &path);
        if (fault || *path)
            return fail(reader, "hosts", fault ? fault : "takes no path: all of a host may get it");
        APPEND(reader->arena, secret->hosts, host);
    }
    return 0;
}

static int check_header(const struct reader *reader, const char *key, const char **header)
{
    *header = text_lower(reader->arena, *header);
    if (!consists_of(*header, LETTERS_AND_DIGITS "-_", LONGEST_NAME))
        return fail(reader, key, "expects a header's name, such as X-Api-Key");
    if (text_matches(*header, FRAMING_HEADERS))
        return fail(reader, key,
                    "names a header that steers the request, and cannot hold a secret");
    return 0;
}

static int read_secret(const struct reader *reader, struct policy_secret *secret)
{
    if (!is_variable_name(secret->name))
        return error_set(reader->error,
                         "line %zu: a secret is named as a variable is, such as "
                         "GITHUB_TOKEN",
                         reader->map->line);
    secret->headers = text_split(reader->arena, span_of(DEFAULT_HEADERS), " ");
    if (expect_secret_keys(reader, "hosts headers placeholder_prefix " SOURCE_KEYS) < 0 ||
        read_hosts(reader, secret) < 0 || read_list(reader, "headers", &secret->headers) < 0)
        return -1;
    FOR_EACH (header, secret->headers)
        if (check_header(reader, "headers", header) < 0)
            return -1;
    const char **prefix = &secret->placeholder_prefix;
    if (yaml_get_text(reader->map, "placeholder_prefix", prefix, reader->error) < 0)
        return -1;
    if (*prefix && !consists_of(*prefix, LETTERS_AND_DIGITS "-_.", PLACEHOLDER_LONGEST_PREFIX))
        return fail(reader, "placeholder_prefix",
                    "takes up to 16 letters, digits, '-', '_' and '.'");
    return read_source(reader, secret->name, &secret->source);
}

/* The proxy must know, before the first byte, whether a connection speaks TLS. */
static bool has_other_scheme(struct policy_secrets secrets, const struct secret_host *host)
{
    return secret_host_find(secrets, host->name, host->port)->plain != host->plain;
}

static int expect_named_entries(const struct reader *reader, const char *key, const char *example)
{
    const struct yaml *map = yaml_member(reader->map, key);
    if (!map || map->kind != YAML_KIND_MAP)
        return fail(reader, key, arena_printf(reader->arena, "takes entries such as %s", example));
    if (map->children.count > POLICY_MAX_SECRETS)
        return fail(reader, key, "has more than the limit of 32 entries");
    return 0;
}

static int read_secrets(const struct reader *outer, const char *file,
                        struct policy_secrets *secrets)
{
    if (expect_named_entries(outer, "secrets", "TOKEN: {hosts: [api.example.com]}") < 0)
        return -1;
    FOR_EACH (node, yaml_member(outer->map, "secrets")->children) {
        const struct reader reader = {outer->arena, node, outer->error};
        struct policy_secret secret = {.name = node->key,
                                       .origin = yaml_origin(reader.arena, file, node)};
        if (read_secret(&reader, &secret) < 0)
            return -1;
        APPEND(reader.arena, *secrets, secret);
        FOR_EACH (host, secret.hosts)
            if (has_other_scheme(*secrets, host))
                return fail(&reader, "hosts", "names one port for both HTTPS and plain HTTP");
    }
    return 0;
}

int policy_secrets_read(struct arena *arena, const char *file, const struct policy_server *server,
                        struct policy_secrets *secrets, struct error *error)
{
    *secrets = (struct policy_secrets){0};
    if (!server || !yaml_member(server->node, "secrets"))
        return 0;
    const struct reader reader = {arena, server->node, error};
    return read_secrets(&reader, file, secrets) < 0 ? error_wrap(error, "%s", file) : 0;
}

static int read_route(const struct reader *reader, struct policy_route *route)
{
    const char *url = NULL;
    if (!consists_of(route->name, LETTERS_AND_DIGITS "-_", LONGEST_NAME))
        return error_set(reader->error, "line %zu: a route's name has letters, digits, - and _",
                         reader->map->line);
    if (yaml_expect_keys(reader->map, "url header prefix secret", reader->error) < 0 ||
        yaml_get_text(reader->map, "url", &url, reader->error) < 0 ||
        yaml_get_text(reader->map, "header", &route->header, reader->error) < 0 ||
        yaml_get_text(reader->map, "prefix", &route->prefix, reader->error) < 0)
        return -1;
    if (!url || !text_matches(url, "https://* http://*"))
        return fail(reader, "url", "must say where requests go, as in https://api.example.com");
    const char *fault = parse_url(reader->arena, url, &route->host, &route->path);
    if (fault)
        return fail(reader, "url", fault);
    if (!text_is_printable(route->path) || strpbrk(route->path, " ?#"))
        return fail(reader, "url", "takes a path in ASCII, with no space, query or fragment");
    if (!route->header)
        return fail(reader, "header", "must say which header gets the secret, as in x-api-key");
    if (!text_is_printable(route->prefix))
        return fail(reader, "prefix", "takes printable ASCII, such as \"Bearer \"");

    const struct reader secret = {reader->arena, yaml_member(reader->map, "secret"), reader->error};
    if (!secret.map)
        return fail(reader, "secret", "must say where the value is, as in {env: API_KEY}");
    if (check_header(reader, "header", &route->header) < 0 ||
        expect_secret_keys(&secret, SOURCE_KEYS) < 0)
        return -1;
    return read_source(&secret, NULL, &route->source);
}

static int read_proxy(const struct reader *outer, const char *file, struct policy_proxy *proxy)
{
    const char *listen = NULL;
    if (yaml_expect_keys(outer->map, "listen routes", outer->error) < 0 ||
        yaml_get_text(outer->map, "listen", &listen, outer->error) < 0 ||
        expect_named_entries(outer, "routes", "NAME: {url: ..., header: ..., secret: ...}") < 0)
        return -1;
    if (listen && !parse_address(outer->arena, listen, &proxy->listen))
        return fail(outer, "listen", "takes an address and a port, such as 127.0.0.1:8787");
    FOR_EACH (node, yaml_member(outer->map, "routes")->children) {
        const struct reader reader = {outer->arena, node, outer->error};
        struct policy_route route = {
            .name = node->key, .origin = yaml_origin(reader.arena, file, node), .prefix = ""};
        if (read_route(&reader, &route) < 0)
            return -1;
        APPEND(reader.arena, proxy->routes, route);
    }
    return 0;
}

int policy_proxy_read(struct arena *arena, const char *file, const struct policy *policy,
                      struct policy_proxy *proxy, struct error *error)
{
    *proxy = (struct policy_proxy){.listen = {"127.0.0.1", DEFAULT_LISTEN_PORT, true}};
    const struct reader reader = {arena, policy->proxy, error};
    return reader.map && read_proxy(&reader, file, proxy) < 0 ? error_wrap(error, "%s", file) : 0;
}

const char *secret_host_format(struct arena *arena, const struct secret_host *host)
{
    return arena_printf(arena, strchr(host->name, ':') ? "[%s]:%u" : "%s:%u", host->name,
                        host->port);
}

const char *secret_source_format(struct arena *arena, const struct secret_source *source)
{
    if (source->variable)
        return arena_printf(arena, "the variable %s", source->variable);
    return source->file ? arena_printf(arena, "the file %s", source->file)
                        : arena_printf(arena, "the command %s", source->command.items[0]);
}

const struct secret_host *secret_host_find(struct policy_secrets secrets, const char *name,
                                           uint16_t port)
{
    FOR_EACH (secret, secrets)
        FOR_EACH (host, secret->hosts)
            if (text_equal(host->name, name) && host->port == port)
                return host;
    return NULL;
}

void secret_hosts_add(struct secret_hosts *hosts, const struct secret_host *host)
{
    for (size_t i = 0; i < hosts->count; i++)
        if (hosts->items[i] == host)
            return;
    if (host && hosts->count < COUNT_OF(hosts->items))
        hosts->items[hosts->count++] = host;
}
