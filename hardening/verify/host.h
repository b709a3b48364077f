/* What root on the engine's machine can do for a container that the engine's API cannot. */
#pragma once

#include "hardening/verify/census.h"
#include "hardening/verify/job.h"

/* The folder in /proc of the container's first process. The error says why this machine's kernel
 * cannot stand in for the container's. */
MUST_CHECK int host_open_container(const struct container *container, struct error *error);

/* Moves the calling process for good into the container's network, with its names and its proxy,
 * and gives up root. After a failure the process must not connect to anything. */
MUST_CHECK int host_enter_network(const struct verify_job *job, struct error *error);

/* The processes that one exec has started. Start with the first two members. */
struct family {
    pid_t leader;       /* on this machine */
    const char *marker; /* NAME=value, in the environment of no other process */
    struct census known;
};

/* Signals those in the container that are in the leader's session, have the marker, or descend
 * from one that does or did. Returns how many there are. Signal 0 only takes note of them. */
size_t host_signal_family(const struct verify_job *job, struct family *family, int signal);
