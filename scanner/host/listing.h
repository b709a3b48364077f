/* What one source knows of the host's containers, and its way out of the child that read it. */
#pragma once

#include "base/child.h"
#include "scanner/host/host.h"

struct listing {
    struct arena *arena;
    const struct host_filter *filter;
    const struct roster *roster;
    const struct endpoint *endpoint; /* for list_engine() */

    struct host_containers containers;
    struct strings problems;
    bool has_engine;
};

/* The running containers of a Docker or Podman API. They have no pid yet. */
void list_engine(struct listing *listing);

/* Those in containerd's state folders, and those that a conmon watches over. */
void list_runtimes(struct listing *listing);

/* Adds those that the host does not have yet: processes in a world of their own. */
void add_strays(struct arena *arena, const struct host_filter *filter, struct host *host);

/* Whether a container's name and labels are those that cri-dockerd gives to a pause container. */
bool is_dockers_pause(const char *name, const json_t *labels);

/* Whether it is one small process with no socket, and no capability, mount or device beyond the
 * usual, as a real pause container is. */
bool looks_like_pause(const struct roster *roster, const struct host_container *container);

void listing_send(int socket, const struct listing *listing);

/* Fills in the findings. A child that fails becomes a problem, which starts with `source`. */
void listing_receive(struct child *child, const char *source, struct listing *listing);
