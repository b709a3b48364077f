/* A way to confine a server. */
#pragma once

#include "launcher/egress/egress.h"

#include <sys/types.h>

/* What a back end cannot give on this kernel. */
struct gap {
    const char *name; /* as a policy accepts it */
    const char *what; /* "a server can signal other processes" */
    bool refuses;     /* it leaves secrets, files or the network open, so it must be accepted */
    bool warns;       /* it is not true of every start, so each one says it until it is accepted */
};

struct gaps {
    struct gap *items;
    size_t count;
};

bool gaps_contain(struct gaps gaps, const char *name);

struct backend {
    const char *name;
    enum egress_mode egress_mode;

    /* It is on every start's path, so it must be quick. An error says why the back end cannot be
     * used here at all, and what would make it work. */
    int (*probe)(struct arena *arena, const struct sandbox *sandbox, struct gaps *gaps,
                 struct error *error);

    /* In the supervisor's child, which has a session of its own and no descriptor but the standard
     * three and `egress_socket`. It becomes the server, or a program that leads to it, and returns
     * only with an error. */
    int (*enter)(struct arena *arena, const struct sandbox *sandbox, int egress_socket,
                 struct error *error);

    /* In the supervisor, once that child exists and before any request of it is served. It may be
     * NULL. */
    int (*attend)(struct arena *arena, pid_t child, struct error *error);
};

extern const struct backend bwrap_backend, landlock_backend;

/* The first of `candidates` that the sandbox asks for, that works here, and whose refusing gaps are
 * all accepted. An error gives the reason of each. `candidates` ends in NULL. */
const struct backend *backend_choose(struct arena *arena, const struct backend *const *candidates,
                                     const struct sandbox *sandbox, struct gaps *gaps,
                                     struct error *error);
