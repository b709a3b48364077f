/* JSON-RPC messages to and from one server, over any of MCP's transports. */
#pragma once

#include "hardening/verify/program.h"

/* Revisions are dates, so they compare as text. From this one on there is no handshake. */
#define FIRST_STATELESS_REVISION "2026-07-28"

struct channel {
    int (*send)(struct channel *, const json_t *message, struct error *);
    int (*wait)(struct channel *, struct error *); /* for one step towards more in the inbox */
    void (*close)(struct channel *);               /* may be NULL */
    const struct verify_job *job;
    bool is_http;
    json_t *inbox; /* an array of the messages that have come */

    /* The session keeps these up to date, since HTTP repeats parts of them in headers. */
    const char *revision; /* NULL until one is agreed or tried */
    json_t *tools;        /* by name */
};

/* `stray` collects the first lines of output that are not messages. */
struct channel *channel_over_stdio(const struct verify_job *job, struct program *program,
                                   struct buffer *stray);

/* In errors of these two the code is ENOTSUP if the URL takes no such request, so that another
 * revision or transport may be worth a try. */
struct channel *channel_over_http(const struct verify_job *job, const char *url,
                                  struct strings headers, struct error *error);
struct channel *channel_over_sse(const struct verify_job *job, const char *url,
                                 struct strings headers, struct error *error);

void channel_close(struct channel **channel);

/* For the transports. */

void channel_init(struct channel *channel, const struct verify_job *job);

/* Puts the message or batch in `text` into the inbox. False if it is neither. */
bool channel_deliver(struct channel *channel, struct span text);

bool revision_is_stateless(const char *revision);
