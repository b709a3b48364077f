/* The file in which `harden-run --record-calls` marks the system calls that a command makes, and
 * which `harden learn --seccomp` reads. Many recorders map it at once, so a mark is a whole byte.
 * It lasts for one run, between two programs of one installation. */
#pragma once

#include <sched.h>
#include <stdint.h>

#define RECORD_OPTION "--record-calls"

/* Among the flags of clone. */
#define NEW_NAMESPACES                                                                             \
    (CLONE_NEWCGROUP | CLONE_NEWIPC | CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWUSER |  \
     CLONE_NEWUTS)

enum { RECORDED_CALLS = 512, RECORDED_FAMILIES = 64 };

struct call_marks {
    uint8_t calls[RECORDED_CALLS];       /* by their native numbers */
    uint8_t families[RECORDED_FAMILIES]; /* of socket */
    uint8_t new_namespaces;              /* by clone */
    uint8_t foreign;                     /* a call through another ABI, such as i386 */
};

struct call_record {
    struct call_marks made, succeeded;
};
