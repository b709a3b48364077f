/* A container's sudoers files as one policy: includes followed, aliases linked, tags carried over.
 * scanner/privilege/sudo_policy.c reads it, scanner/privilege/sudo.c judges it. */
#pragma once

#include "scanner/privilege/sudo.h"

struct sudo_list {
    struct sudo_member *items;
    size_t count;
};

struct sudo_member {
    const char *name;
    const char *arguments; /* of a command; NULL allows any */
    bool negated;
    bool all;
    bool digest;
    const struct sudo_list *alias; /* NULL for a plain name; empty if it is never defined */
};

/* One command of a user specification, with all that applies to it. */
struct sudo_rule {
    struct sudo_list users, hosts, runas_users, runas_groups;
    struct sudo_list command; /* one member */
    bool has_runas;
    enum tristate password, exec; /* the tags; UNKNOWN leaves it to the Defaults */
    bool dated;
    const char *path;
    size_t line;
};

/* Only the settings that bear on a verdict are kept. */
struct sudo_default {
    char scope; /* as after the word Defaults, or NUL */
    struct sudo_list members;
    const char *name;
    const char *value; /* NULL for a flag */
    bool on;
};

struct sudo_policy {
    ARRAY_OF(struct sudo_rule) rules;
    ARRAY_OF(struct sudo_default) defaults;
    const char *problem;      /* the first thing that could not be read, or NULL */
    const char *other_source; /* a file that gives sudo further rules from elsewhere, or NULL */
};

/* program_runs_anything() for a rule's path, which may be a folder or hold wildcards. */
bool sudo_path_runs_anything(const char *pattern);
