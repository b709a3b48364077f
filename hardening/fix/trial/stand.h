/* A stand is what one kind of file describes, started from the testbed's replica. */
#pragma once

#include "hardening/fix/repair.h"
#include "hardening/fix/trial/testbed.h"

/* A service, a pod's container, an image that runs, or this machine. */
struct unit {
    const char *name;         /* of the target that it stands for; NULL for the whole file */
    const char *id;           /* of its container, once it is started; NULL for this machine */
    const char *dockerfile;   /* the real path of the one that it is built from, or NULL */
    const char *build_target; /* the stage of that which is built, or NULL */
    const char *config;       /* on this machine: the MCP config to check */
    const char *untried;      /* why it is not started, or NULL */
};

struct units {
    struct unit *items;
    size_t count;
};

struct stand {
    struct testbed *testbed;
    const char *path;    /* the real one, of the file */
    struct edits edits;  /* that the replica has */
    const char *program; /* the user's compose program, once it is known */
};

struct stand_kind {
    const char *kind;   /* of target */
    const char *unseen; /* the remedies whose effect no trial shows, with spaces between */
    const char *caveat; /* how a trial differs from the real thing */

    /* After an error, `units` has as many as were known by then. */
    int (*start)(struct stand *stand, struct units *units, struct error *error);
};

extern const struct stand_kind compose_stand, dockerfile_stand, pod_stand, config_stand;

/* Those that reach past a container's walls, as patterns for text_matches(). */
#define HOST_CAPABILITIES                                                                          \
    "ALL *SYS_ADMIN *SYS_MODULE *SYS_RAWIO *SYS_BOOT *SYS_TIME *DAC_READ_SEARCH *BPF *MAC_*"

/* Creates and starts the container that `body` describes. */
MUST_CHECK int stand_run(const struct stand *stand, json_t *body, struct unit *unit,
                         struct error *error);
