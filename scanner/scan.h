/* The scan of one container: the state that its sources of facts share. scanner/sources.c gives
 * their order. */
#pragma once

#include "formats/credentials.h"
#include "formats/workload.h"
#include "scanner/egress/settings.h"
#include "scanner/hidden_values.h"
#include "scanner/parser_jail.h"
#include "scanner/process.h"
#include "snapshot/snapshot.h"

enum { MAX_HIDDEN_VALUES = 1000 };

enum runtime { RUNTIME_NATIVE, RUNTIME_GVISOR, RUNTIME_KATA };

/* A process that stands for another container on this machine. */
struct outsider {
    int pid;
    uint64_t namespaces[NS_KIND_COUNT];
};

/* The seccomp profile that was parsed last, which the services of a project often share. */
struct parsed_profile {
    char *text;
    json_t *document;
};

struct scan {
    struct arena *arena;
    struct snapshot *snapshot;
    struct parser_jail jail;
    struct detector *detector;
    const struct egress_settings *egress;
    const struct neighbourhood *neighbourhood; /* under --all, or NULL */
    bool loaded_seccomp;                       /* threads may be stopped to read their filters */
    const struct host *host;             /* scanner/host/host.h; NULL unless all are scanned */
    const struct host_container *listed; /* this one among the host's, or NULL */

    const char *kind, *name;
    const char *id;            /* the engine's, or NULL */
    const char *engine_socket; /* where the engine answered, or NULL */
    bool from_inside; /* the target is `self`: no view of the host, and maybe no privileges */
    json_t *inspect;  /* the engine's description of the container, or NULL */
    json_t *bundle;   /* the OCI config.json that it was started from, or NULL */
    struct workload workload;  /* as its config declares it; with no `kind` if none is known */
    const struct image *image; /* that is the target, or NULL */
    struct parsed_profile *last_profile; /* outlives the scan; or NULL */
    bool running;
    int file_fd; /* the content of an MCP config that is the target, or -1 */
    enum runtime runtime;
    const char *incomplete; /* why its processes cannot be read in full, or NULL */

    ARRAY_OF(struct process) processes; /* by pid */
    ARRAY_OF(struct outsider) outsiders;
    const struct process *first; /* the container's first process */
    const struct process *main;  /* the same; from inside the auditor's, if the first one hides */
    struct process auditor;      /* from inside only */
    struct root root;            /* main's root directory, or -1 without the right to it */
    const char *files_doubt;     /* why root is missing or may not show every file, or NULL */

    /* /proc/PID of main's parent outside the container (the engine's shim), or -1. A rootless
     * engine's "host" namespaces are this process's, not the auditor's. */
    int supervisor_fd;
    int cgroup_fd; /* /proc/PID of a process in the container's cgroup, or -1 */

    struct hidden_values secret_values; /* hidden wherever they turn up in the snapshot */
    json_t *found_in_files; /* a set of each credential with its file, and with its server too */
    struct {
        json_t *values, *count_by_name; /* of those that have their row */
        bool truncated;
    } long_lived;
};

/* Takes over `empty` if that is not NULL. */
void scan_open(struct scan *scan, struct arena *arena, struct snapshot *empty);
void scan_close(struct scan *scan);

/* Fills the snapshot, once scanner/scope.h has found the container. */
MUST_CHECK int scan_run(struct scan *scan, struct error *error);

/* Fills the snapshot of what does not run. For an image, see scanner/image/facts.h. */
MUST_CHECK int scan_declared(struct scan *scan, struct workload workload, struct error *error);

/* From now on the snapshot hides this value. False if it hides too many already. */
bool scan_hide_value(struct scan *scan, const char *value);

/* "observed", or "declared" if all that is known of the processes is the engine's config. */
const char *scan_basis(const struct scan *scan);

const struct process *scan_find_process(const struct scan *scan, int pid);

/* NULL if the parent is no member of the container. */
const struct process *scan_parent(const struct scan *scan, const struct process *process);

/* Records that `source` misses something. */
void scan_doubt(struct scan *scan, const char *source, const char *format, ...) PRINTF_LIKE(3);

/* Starts a source that reads the container's files. False if there are none to read. */
bool scan_begin_files(struct scan *scan, const char *source);
