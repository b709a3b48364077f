/* Checks that a client's MCP servers, and the commands that a policy names, work. */
#pragma once

#include "engine/container.h"

enum { VERIFY_SCHEMA_VERSION = 1 };

struct verify_options {
    const char *config;  /* NULL to find it; with a container, a path inside */
    const char *policy;  /* on this machine; NULL for the default, which may be absent */
    const char *user;    /* in a container; NULL for the container's own */
    const char *timeout; /* seconds for each server or check; NULL for the default */

    struct strings removed; /* variables that the container will have lost when it is checked */
    struct strings hidden;  /* values to mask, whatever they look like */
};

/* What is to be checked. It is read once, so that every run of it checks the same. */
struct checklist;

/* It lives in `arena`. `container` is NULL for this machine.
 * A container with no config has no servers. */
struct checklist *checklist_read(struct arena *arena, const struct verify_options *options,
                                 const struct container *container, struct error *error);

/* The report of `harden verify -f json`, with secrets masked. NULL only if nothing could be tried,
 * as when the container does not run. Each of its "servers" and "checks" has a "name", a "status"
 * of "ok", "failed" or "skipped", and a "message". A server also has "calls", the number of tool
 * calls that succeeded, and a wrapped one has "containment". */
json_t *verify_run(const struct checklist *checklist, const struct container *container,
                   struct error *error);

/* How many of its servers and checks have that status. */
size_t verify_count(const json_t *report, const char *status);

/* How many of a report's "servers" or "checks" passed. */
size_t count_working(const json_t *report, const char *list);

/* A server or check that worked before, and does not now or has lost a tool. */
struct regression {
    const char *name;    /* "the server 'memory'", "the check 'workspace'" */
    const char *message; /* may have several lines, each escaped */
};

struct regressions {
    struct regression *items;
    size_t count;
};

struct regressions verify_compare(struct arena *arena, const json_t *before, const json_t *after);

/* The report as `harden verify` prints it. */
const char *verify_describe(struct arena *arena, const json_t *report);

/* Whether `after` has a regression, or a failure that `before` knows nothing of. */
bool verify_is_worse(const json_t *before, const json_t *after);

/* What broke, what was already broken, and which tools came, went or changed. */
const char *verify_describe_changes(struct arena *arena, const json_t *before, const json_t *after);

/* The same as an array of {"subject", "change", "message"}. */
json_t *verify_changes(const json_t *before, const json_t *after);

/* A record is a report in a file. */
MUST_CHECK int verify_record_write(const char *path, const json_t *report, struct error *error);
json_t *verify_record_read(const char *path, struct error *error);
