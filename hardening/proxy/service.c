#include "hardening/proxy/service.h"

#include "base/child.h"
#include "base/file.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

enum { TICK_MS = 1000 };
enum { SIGNALS, DOOR, LINKS, FIRST_SECRET };

int service_open(struct service *service, struct front *front, const char *log,
                 struct strings environment, struct error *error)
{
    service->log.path = log;
    front->log = &service->log;
    service->links.front = front;
    service->links.trust = tls_trust_new(environment, error);
    if (!service->links.trust || use_log_check(&service->log, error) < 0)
        return -1;
    return links_open(&service->links, error);
}

void service_close(struct service *service)
{
    links_close(&service->links);
    FOR_EACH (secret, service->secrets)
        secret_close(secret);
    arena_free(&service->arena);
}

int service_add_secret(struct service *service, const char *name,
                       const struct secret_source *source, struct strings environment,
                       struct error *error)
{
    struct secret *secret = secret_open(name, source, environment, error);
    if (!secret)
        return -1;
    APPEND(&service->arena, service->secrets, secret);
    return 0;
}

static int catch_signals(struct error *error)
{
    static const int endings[] = {SIGTERM, SIGINT};
    sigset_t set;
    sigemptyset(&set);
    FOR_EACH_IN_TABLE (ending, endings)
        sigaddset(&set, *ending);
    sigprocmask(SIG_BLOCK, &set, NULL);
    int fd = signalfd(-1, &set, SFD_CLOEXEC);
    return fd < 0 ? error_errno(error, "cannot wait for signals") : fd;
}

static void refresh_secrets(struct service *service, const struct pollfd *ready)
{
    struct error failure;
    for (size_t i = 0; i < service->secrets.count; i++)
        if (ready[i].revents && secret_work(service->secrets.items[i], &failure) < 0)
            use_log_trouble(&service->log, service->links.front->name, "%s", failure.message);
}

int service_run(struct service *service, struct door *door, struct error *error)
{
    AUTO_CLOSE int signals = catch_signals(error);
    if (signals < 0)
        return -1;
    size_t count = FIRST_SECRET + service->secrets.count;
    struct pollfd *ready = arena_alloc(&service->arena, count * sizeof *ready);
    for (size_t i = 0; i < count; i++) {
        ready[i].fd = i < FIRST_SECRET ? -1 : secret_fd(service->secrets.items[i - FIRST_SECRET]);
        ready[i].events = POLLIN;
    }
    ready[SIGNALS].fd = door->decides_alone ? -1 : signals;
    ready[LINKS].fd = service->links.events;

    int64_t next_tick = 0;
    for (int going = 1;;) {
        ready[DOOR].fd = door->resting ? -1 : door->fd;
        bool timed = service->links.count > 0 || door->resting;
        if (poll(ready, count, timed ? TICK_MS : -1) < 0 && errno != EINTR)
            return error_errno(error, "cannot wait for connections");
        if (ready[DOOR].revents)
            going = door->answer(door, error);
        if (ready[SIGNALS].revents || going <= 0)
            return going < 0 ? -1 : 0;

        int64_t now = monotonic_ms();
        refresh_secrets(service, ready + FIRST_SECRET);
        if (ready[LINKS].revents)
            links_work(&service->links, now);
        if (now >= next_tick) {
            links_expire(&service->links, now);
            door->resting = false;
            next_tick = now + TICK_MS;
        }
    }
}
