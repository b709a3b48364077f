#include "formats/proxy_orders.h"
#include "hardening/proxy/authority.h"
#include "hardening/proxy/placeholders.h"
#include "hardening/proxy/serve.h"
#include "hardening/proxy/service.h"

#include <errno.h>
#include <fcntl.h>

struct sandbox {
    struct service service;
    struct placeholders placeholders;
    SSL_CTX *authority;
};

static void sandbox_close(struct sandbox *sandbox)
{
    service_close(&sandbox->service);
    SSL_CTX_free(sandbox->authority);
}

/* Returns the authority's certificate. */
static const char *prepare(struct sandbox *sandbox, const struct proxy_orders *orders,
                           struct error *error)
{
    struct service *service = &sandbox->service;
    const char *certificate = NULL;
    sandbox->placeholders = placeholders_front(orders->server, orders->secrets);
    if (service_open(service, &sandbox->placeholders.front, orders->log, orders->environment,
                     error) < 0)
        return NULL;
    FOR_EACH (secret, orders->secrets)
        if (service_add_secret(service, secret->name, &secret->source, orders->environment, error) <
            0)
            return NULL;
    FOR_EACH (secret, service->secrets)
        if (secret_check_absent(*secret, orders->server_variables, orders->server_command, error) <
            0)
            return NULL;
    sandbox->placeholders.values = service->secrets.items;
    sandbox->authority = authority_new(&service->arena, orders->secrets, &certificate, error);
    return certificate;
}

static int take_connection(struct door *door, struct error *error)
{
    struct sandbox *sandbox = door->context;
    struct proxy_connection connection;
    if (proxy_connection_receive(door->fd, sandbox->placeholders.secrets, &connection, error) < 0) {
        if (error->code == EPIPE)
            return 0;
        use_log_trouble(&sandbox->service.log, sandbox->placeholders.front.name, "%s",
                        error->message);
        door->resting = true;
        return 1;
    }
    links_add_pair(&sandbox->service.links, connection.client, sandbox->authority, connection.hosts,
                   connection.upstream);
    return 1;
}

int serve_sandbox(int launcher, struct error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(sandbox_close) struct sandbox sandbox = {.service = SERVICE_INIT};
    struct proxy_orders orders;
    struct error failure;
    if (fcntl(launcher, F_SETFD, FD_CLOEXEC) < 0)
        return error_set(error, "%s is for harden-run alone", PROXY_SANDBOX_OPTION);
    if (proxy_greeting_send(launcher, error) < 0 ||
        proxy_orders_receive(&arena, launcher, &orders, error) < 0)
        return -1;
    const char *certificate = prepare(&sandbox, &orders, &failure);
    if (proxy_answer_send(launcher, certificate, certificate ? NULL : &failure, error) < 0)
        return -1;
    if (!certificate)
        return 1;
    /* A TERM for the whole family must leave the server time to end by itself. */
    struct door door = {
        .fd = launcher, .answer = take_connection, .context = &sandbox, .decides_alone = true};
    return service_run(&sandbox.service, &door, error);
}
