/* What the container's processes may do, and what more they could get: the tables processes,
 * capabilities and escalations. */
#pragma once

#include "scanner/privilege/accounts.h"

/* The sudo policy and the privileged programs of one container. */
struct escalations;

struct escalations *escalations_find(struct scan *scan, const struct accounts *accounts);

/* For a container whose files cannot be seen: anything may be among them. */
struct escalations *escalations_unseen(struct scan *scan);

/* How far one process can get. */
struct reach {
    /* If a privileged program does more than it should, which su and passwd have done before. */
    capability_set attainable;
    const char *route; /* "can use sudo to get" */
    bool uncertain;    /* there may be a route that was not seen */

    /* With nothing but what the programs are meant to do. */
    enum tristate can_escalate;
    struct identity escalated;
    const char *means; /* "sudo" */
};

struct reach escalations_reach(struct escalations *escalations, const struct identity *identity);

/* What a program that this process starts would be. */
struct identity identity_after_exec(const struct identity *identity);

struct security_module {
    const char *name; /* "apparmor", "selinux", "none", or NULL if that is unknown */
    enum tristate enforcing;
    const char *decisions; /* SELinux's file that answers questions about its policy, or NULL */
};

struct security_module security_module_find(const struct scan *scan);
enum tristate security_module_confines(struct security_module module, const char *label);

/* Whether its capabilities count in the container, and not only in a user namespace below it. */
bool in_container_user_namespace(const struct scan *scan, const struct identity *identity);

void record_processes(struct scan *scan, struct security_module module);
void record_capabilities(struct scan *scan, struct escalations *escalations);
void record_escalations(struct scan *scan, struct escalations *escalations);

/* Whether a privileged program with this base name runs what its caller wants. */
enum tristate program_is_open(const char *name);
