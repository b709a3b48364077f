/* The command line of harden-run. Options end at "--", or at the first word that is none. */
#pragma once

#include "launcher/handout/handout.h"
#include "launcher/privileges.h"

struct launcher_options {
    bool help, version, entrypoint, explain;
    char **command; /* ends in NULL */

    /* For a server's sandbox. */
    const char *policy_path, *server, *backend, *profile;
    struct strings configs, variables, read, write, egress;
    struct strings stored, stored_files; /* NAME=FILE, and each FILE once it has been read */

    /* For --canary. */
    bool canary;
    const char *canary_config;

    /* For --entrypoint. */
    struct privileges privileges;
    const char *seccomp_path;
    struct handouts secrets;

    /* For --print-secret. */
    const char *printed_secret, *header, *prefix;
};

extern const char launcher_usage[];

/* `arguments` ends in NULL. */
MUST_CHECK int launcher_options_parse(struct arena *arena, char **arguments,
                                      struct launcher_options *options, struct error *error);
