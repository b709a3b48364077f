/* Those who might read a secret: the running processes, and the servers that the agent would
 * start. Each is judged as it is, and then with what sudo or a setuid program would give it. */
#pragma once

#include "scanner/secrets/access.h"
#include "scanner/secrets/findings.h"

struct reader {
    const char *label;
    struct identity identity;
    const struct process *process; /* whose namespaces and root it has */
    bool imagined;                 /* a server that `process` would start */
    bool is_server;
    enum tristate landlocked;
    const struct confinement *confinement; /* whose grants limit it, where its mounts do not */
    const char *doubt; /* why it may have less access than it seems to, or NULL */
    const char *kind;  /* readers of one kind have the same access */
};

struct readers {
    struct reader *items;
    size_t count;
};

struct judge {
    struct findings *findings;
    struct escalations *escalations;
    struct access_kernel kernel;
};

struct reader reader_of_process(const struct findings *findings, const struct process *process);

/* Running servers first, then those that would be started, then all other processes. Needs each
 * server's `sandboxed`. */
struct readers readers_list(const struct findings *findings);

/* What one server would be, or with NULL any that has no sandbox. None for one in a container of
 * its own. */
struct readers readers_once_started(const struct findings *findings, const struct server *server);

struct access reader_reads_process(const struct judge *judge, const struct reader *reader,
                                   const struct process *holder, enum via via);
struct access reader_reads_file(const struct judge *judge, const struct reader *reader,
                                const char *path);
/* `listener` is the entrypoint's holder, or NULL for a socket of anything else. */
struct access reader_asks_socket(const struct judge *judge, const struct reader *reader,
                                 const char *path, const struct process *listener);
struct access reader_rewrites_file(const struct judge *judge, const struct reader *reader,
                                   const char *path);
