/* One process as /proc shows it. It is pinned by its directory descriptor, so a pid that is
 * reused in mid-scan can never lend it another process's facts. */
#pragma once

#include "base/error.h"
#include "scanner/identity.h"

#include <time.h>

enum namespace_kind { NS_MOUNT, NS_PID, NS_NETWORK, NS_IPC, NS_UTS, NS_USER, NS_KIND_COUNT };

/* As named in /proc/PID/ns. */
extern const char *const namespace_names[NS_KIND_COUNT];

struct process {
    int fd;                    /* /proc/PID; -1 for a process that is only declared in a config */
    int pid;                   /* in the auditor's PID namespace */
    int parent;                /* likewise */
    ARRAY_OF(int) nested_pids; /* the same process in each deeper PID namespace, `pid` first */
    const char *name;
    struct identity identity; /* with the capabilities of all its threads together */
    int seccomp_mode;         /* 0 off, 1 strict, 2 filter; the weakest thread's; -1 unknown */
    int seccomp_filters;      /* -1 before Linux 5.9 */
    enum tristate dumpable;
    const char *security_label; /* AppArmor's or SELinux's, or NULL */

    /* These take the right to trace the process, and stay empty without it. */
    uint64_t namespaces[NS_KIND_COUNT];
    struct namespace_chain pid_namespace;
    const char *directory; /* its working directory */

    /* Set by the scan. */
    bool member;       /* of the container; otherwise a neighbour in a shared PID namespace */
    const char *label; /* "node (pid 41)", with the pid that the container sees */
    struct strings arguments;   /* the first few */
    struct strings environment; /* NAME=value, of the few variables that name folders or proxies */
};

/* An O_PATH descriptor for /proc/PID, or -1 with errno set. */
int process_open_directory(struct arena *arena, int pid);
int process_open_own_directory(void);

/* Opens /proc/PID and reads its status. An error with code ESRCH means that it has exited. */
MUST_CHECK int process_open(struct arena *arena, int pid, struct process *process,
                            struct error *error);

/* The part of that which takes the file's text. */
MUST_CHECK int process_parse_status(struct arena *arena, struct span status,
                                    struct process *process, struct error *error);

/* Reads all the rest, with the same errors. */
MUST_CHECK int process_read(struct arena *arena, struct process *process, struct error *error);

void process_close(struct process *process);

/* From /proc/PID/stat. */
struct process_stat {
    int parent;
    uint64_t started; /* in clock ticks since boot, rounded down; 0 if that cannot be read */
    uint64_t flags;
    bool is_kernels;
    char name[16];
};
struct process_stat process_stat(int process_fd);

/* Its seccomp filters; -1 before Linux 5.9, and if they cannot be counted. */
int process_count_filters(int process_fd);

/* That of its first thread, even if that has ended. With the pid, it names one process for good. */
uint64_t process_start_time(const struct process *process);

/* Also true of one that is exiting, and of a kernel thread: neither has memory or files. */
bool process_has_exited(const struct process *process);

/* Whether it was started before `moment`, a time such as a file has. */
enum tristate process_predates(const struct process *process, struct timespec moment);

/* Whether it has run no program of its own since it was forked. */
bool process_is_before_exec(const struct process *process);

/* Its pid as `viewer` sees it; the auditor's number for one that `viewer` cannot see. */
int process_pid_for(const struct process *process, const struct process *viewer);

/* Reads /proc/PID/environ or cmdline. */
MUST_CHECK int process_read_strings(struct arena *arena, const struct process *process,
                                    const char *file, struct strings *strings, struct error *error);

/* What its descriptors link to, such as "socket:[123]". False if they cannot be read; one that has
 * exited has none. */
bool process_read_descriptors(struct arena *arena, const struct process *process,
                              struct strings *targets);

/* The value of one of its environment variables, or NULL. */
const char *process_variable(const struct process *process, const char *name);

/* The inode of a namespace of the process at `process_fd`, or 0 if that cannot be read. */
uint64_t process_namespace(int process_fd, enum namespace_kind kind);

/* The namespace at `path` below `directory_fd`, and its ancestors. */
struct namespace_chain namespace_chain_at(struct arena *arena, int directory_fd, const char *path);

/* Every pid in /proc. */
struct pids {
    int *items;
    size_t count;
};
MUST_CHECK int process_list(struct arena *arena, struct pids *pids, struct error *error);
