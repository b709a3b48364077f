/* Joins what the engines, the runtimes and /proc say into one list of containers. */
#include "scanner/host/host.h"

#include "engine/endpoint.h"
#include "scanner/host/listing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { SHORTEST_ID = 12 };

static void list_in_child(int socket, void *context)
{
    struct listing *listing = context;
    (listing->endpoint ? list_engine : list_runtimes)(listing);
    listing_send(socket, listing);
}

static struct host_container *with_id(struct host_containers containers, const char *id)
{
    FOR_EACH (container, containers)
        if (text_equal(container->id, id))
            return container;
    return NULL;
}

static void take_remarks(struct host *host, const struct listing *listing)
{
    host->has_engine |= listing->has_engine;
    FOR_EACH (problem, listing->problems)
        APPEND(listing->arena, host->problems, *problem);
}

/* The runtime knows the process; the engine knows the name and the labels best. */
static void take_from_engine(struct host *host, const struct listing *listing)
{
    take_remarks(host, listing);
    FOR_EACH (container, listing->containers) {
        struct host_container *same = with_id(host->containers, container->id);
        if (!same) {
            APPEND(listing->arena, host->containers, *container);
        } else if (!same->endpoint) {
            same->name = container->name;
            same->endpoint = container->endpoint;
            same->selected = container->selected;
            same->is_pause |= container->is_pause;
        }
    }
}

static int read_runtimes(struct arena *arena, const struct host_filter *filter, struct host *host,
                         struct error *error)
{
    CLEANUP(child_stop) struct child child = {0};
    struct listing listing = {arena, filter, .roster = &host->roster};
    if (roster_take(arena, &host->roster, error) < 0 ||
        child_start(&child, list_in_child, &listing, error) < 0)
        return -1;
    listing_receive(&child, "cannot read the runtimes' state", &listing);
    take_remarks(host, &listing);
    host->containers = listing.containers;
    return 0;
}

static int compare_names(const void *a, const void *b)
{
    const struct host_container *first = a;
    const struct host_container *second = b;
    int order = strcmp(first->name, second->name);
    return order != 0 ? order : first->pid - second->pid;
}

int host_survey(struct arena *arena, const struct host_filter *filter, struct host *host,
                struct error *error)
{
    struct engine_endpoints endpoints;
    if (endpoints_find(arena, &endpoints, error) < 0 && error->code != ENOENT)
        APPEND(arena, host->problems, arena_strdup(arena, error->message));

    /* The engines answer while /proc is read. */
    struct child *children = arena_alloc(arena, endpoints.count * sizeof *children);
    struct listing *listings = arena_alloc(arena, endpoints.count * sizeof *listings);
    for (size_t i = 0; i < endpoints.count; i++) {
        listings[i] = (struct listing){arena, filter, .endpoint = &endpoints.items[i]};
        if (child_start(&children[i], list_in_child, &listings[i], error) < 0)
            return -1;
    }
    if (read_runtimes(arena, filter, host, error) < 0)
        return -1;
    for (size_t i = 0; i < endpoints.count; i++) {
        listing_receive(&children[i], endpoints.items[i].name, &listings[i]);
        child_stop(&children[i]);
        take_from_engine(host, &listings[i]);
    }
    FOR_EACH (container, host->containers)
        container->is_pause = container->is_pause && looks_like_pause(&host->roster, container);
    add_strays(arena, filter, host);
    struct host_container *helper =
        filter->helper ? with_id(host->containers, filter->helper) : NULL;
    if (helper)
        *helper = host->containers.items[--host->containers.count];
    if (host->containers.count > 0)
        qsort(host->containers.items, host->containers.count, sizeof *host->containers.items,
              compare_names);
    return 0;
}

int host_find(struct arena *arena, const char *name, struct host_container *container,
              struct error *error)
{
    struct host host = {0};
    if (read_runtimes(arena, &(struct host_filter){0}, &host, error) < 0)
        return -1;
    struct strings matches = {0};
    FOR_EACH (candidate, host.containers) {
        if (text_equal(candidate->name, name) || text_equal(candidate->id, name) ||
            (strlen(name) >= SHORTEST_ID && text_starts_with(candidate->id, name))) {
            *container = *candidate;
            APPEND(arena, matches, candidate->name);
        }
        if (text_equal(candidate->name, name) && !strchr(name, '/') &&
            text_equal(candidate->engine, "containerd"))
            return 0; /* in the default namespace, which has no longer spelling */
    }
    if (matches.count > 1)
        return error_set(error, "that fits several containers: %s; write container:NAME, or an id",
                         text_join(arena, matches, ", "));
    if (matches.count == 1)
        return 0;
    error_set(error, "no runtime has such a container");
    error->code = ENOENT;
    return -1;
}
