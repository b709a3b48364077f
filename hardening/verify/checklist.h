/* The inside of a checklist, for the files that carry it out. */
#pragma once

#include "formats/policy.h"
#include "hardening/verify/launches.h"
#include "hardening/verify/verify.h"

struct listed_server {
    const char *label; /* unique, and fit to show */
    const struct launch *launch;
    const struct policy_server *policy; /* never NULL */
};

struct checklist {
    struct strings configs; /* the paths of those that were read */
    ARRAY_OF(struct listed_server) servers;
    struct policy policy;
    struct strings environment; /* for the policy's commands; empty in a container */
    struct strings secrets;
    const char *user;
    int timeout_ms;
    const struct onlooker *onlooker; /* or NULL */
    struct strings prefix;           /* goes in front of every command */
};
