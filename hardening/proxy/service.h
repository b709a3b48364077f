/* What both fronts stand on: the secrets, the connections, and the loop that tends them. */
#pragma once

#include "hardening/proxy/links.h"
#include "hardening/proxy/secret.h"

struct service {
    struct arena arena;
    ARRAY_OF(struct secret *) secrets; /* in the order in which they were opened */
    struct use_log log;
    struct links links;
};

#define SERVICE_INIT ((struct service){.links.events = -1})

/* `front` gets the service's log. */
MUST_CHECK int service_open(struct service *service, struct front *front, const char *log,
                            struct strings environment, struct error *error);
void service_close(struct service *service);

MUST_CHECK int service_add_secret(struct service *service, const char *name,
                                  const struct secret_source *source, struct strings environment,
                                  struct error *error);

/* Where new connections come from. `answer` is called when `fd` is readable, and returns 1 to go
 * on, 0 to end the service, or -1. */
struct door {
    int fd;
    int (*answer)(struct door *door, struct error *error);
    void *context;
    bool decides_alone; /* TERM and INT do not end the service */
    bool resting;       /* set by `answer`: it is not called again for up to a second */
};

/* Until the door says so, or TERM or INT comes. */
MUST_CHECK int service_run(struct service *service, struct door *door, struct error *error);
