/* The kernel's rules for reading another process: __ptrace_may_access() and mm_access(), the
 * modes of the files in /proc/PID, hidepid, Yama and Landlock. It reads nothing itself.
 *
 * A reader is taken to do all that it may: raise its permitted capabilities, and switch ids. */
#pragma once

#include "scanner/process.h"

/* VIA_ROOT is the link /proc/PID/root, and says nothing of the files behind it. */
enum via { VIA_ENVIRON, VIA_MEMORY, VIA_CMDLINE, VIA_ROOT };

/* As the tables have it, and as /proc/PID does: "memory" and "mem". */
const char *via_name(enum via via);
const char *via_file(enum via via);

struct access_kernel {
    bool perfmon_reads;            /* PERFMON or SYS_ADMIN opens environ: Linux 6.15 and later */
    int yama_scope;                /* 0 where there is no Yama */
    enum tristate tracing_allowed; /* seccomp lets process_vm_readv or ptrace through */
};

struct access_request {
    const struct identity *reader;
    const struct process *holder;
    enum tristate in_proc;    /* a /proc within the reader's reach lists the holder */
    bool hidepid;             /* but only to those who may trace it */
    enum tristate by_pid;     /* the holder has a pid in the reader's PID namespace */
    enum tristate landlocked; /* the reader is, and the holder is outside its domain */
    bool descendant;          /* the holder is the reader's */
};

struct access {
    enum tristate readable;
    const char *reason; /* a clause, in which "it" is the reader */
};

struct access access_judge(struct arena *arena, const struct access_kernel *kernel,
                           const struct access_request *request, enum via via);

/* Whether a security module's policy, which is not read, may keep `reader` from what it could read.
 */
bool labels_may_separate(const struct process *reader, const struct process *holder, enum via via);
#define OTHER_LABELS "the two have different AppArmor or SELinux labels"

/* Asks the running kernel. */
struct access_kernel access_kernel_read(enum tristate tracing_allowed);
