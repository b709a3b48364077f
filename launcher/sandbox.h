/* All that one server is given. launcher/plan/ makes it of the options, the policy and a profile;
 * a back end carries it out, and decides nothing. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Patterns for what can never be granted. */
#define KERNEL_FILES "/ /proc /proc/* /dev /dev/* /sys /sys/*"

/* A file, or a folder with all below it. What can be read can be executed. */
struct grant {
    const char *path; /* absolute, and it exists; there may be links on the way */
    bool writable;
};

/* 0 for none. */
struct resource_limits {
    uint64_t memory, processes, open_files, cpu_seconds;
};

struct sandbox {
    const char *name;           /* of the server, for messages and logs */
    const char *program;        /* absolute */
    char **command;             /* ends in NULL */
    struct strings environment; /* all of it, as NAME=value */
    const char *directory;      /* to start in; it need not be granted */

    /* Never /proc, /dev or /sys: what is safe of those is for the back end to give. */
    ARRAY_OF(struct grant) grants;

    /* These hold beneath a grant too, and for a path that does not exist yet. They are absolute,
     * free of links and sorted, and only those beneath a grant (a writable one, if frozen) are
     * listed. A grant that is itself beneath a hidden folder stays: the server's home is among the
     * others. */
    struct strings hidden; /* can be neither read nor changed: .env, the client's config */
    struct strings frozen; /* cannot be changed, replaced or created: the policy */
    const char *user_home; /* free of links, or NULL; its dot files are hidden, new ones too */

    /* Its own, and among the grants. The temporary one is removed when the server has ended. */
    const char *home, *temporary;

    struct strings egress;        /* HOST[:PORT], *.HOST[:PORT] or ADDRESS[:PORT] */
    struct strings proxy_setting; /* the launcher's own HTTPS_PROXY, NO_PROXY, ... as NAME=value */
    struct strings extra_calls;   /* that its runtime needs, of those that the filter refuses */
    struct resource_limits limits;
    struct secrets *secrets; /* of launcher/secrets/; NULL if the policy names none */

    const char *backend;     /* auto, bwrap or landlock */
    struct strings accepted; /* the names of the gaps that the policy accepts */
    struct strings needed;   /* those that its runtime cannot work without, where they apply */
    const char *log;         /* a file for refusals besides standard error, or NULL */

    uint64_t duties; /* of launcher/broker/; the supervisor sets them once it knows the back end */
};
