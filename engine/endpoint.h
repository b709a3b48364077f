/* Where a Docker or Podman engine may be listening. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct endpoint {
    const char *name;         /* for messages */
    const char *socket;       /* a Unix socket, or NULL */
    const char *url;          /* what API paths are appended to */
    const char *certificates; /* the folder with ca.pem, cert.pem and key.pem, or NULL */
};

struct engine_endpoints {
    struct endpoint *items;
    size_t count;
    bool chosen; /* by the user, who then means no other */
};

/* DOCKER_HOST and CONTAINER_HOST if either is set; otherwise Docker's current context if it has
 * one; otherwise those of the usual sockets that exist. Finding none is an error (ENOENT). */
MUST_CHECK int endpoints_find(struct arena *arena, struct engine_endpoints *endpoints,
                              struct error *error);
