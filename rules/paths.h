/* Exposure paths: findings joined into the chains that an attacker would follow, and who can read
 * which secret and reach which network. docs/paths.md describes both. All text is escaped. */
#pragma once

#include "rules/result.h"

struct path_step {
    const char *text;
    const struct result *evidence; /* among the target's results; NULL if no rule speaks of it */
    bool certain;
};

struct exposure_path {
    const char *id; /* of its entry in rules/paths.yaml */
    const char *title;
    enum severity severity;
    bool certain;                   /* every step is; otherwise the path is only possible */
    bool waived;                    /* the evidence of every step is */
    struct strings servers, assets; /* who can follow it, and what to: secrets, sockets or paths */
    ARRAY_OF(struct path_step) steps;
    const char *fix; /* the least disruptive one that breaks it */
};

struct exposure_paths {
    struct exposure_path *items; /* the worst first */
    size_t count;
    size_t left_out;   /* past the limit */
    const char *doubt; /* why some may be missing, or NULL */
};

/* `from` is a reader, and `to` a secret or a network. */
struct access_edge {
    const char *from, *to;
    const char *via; /* environ, memory, cmdline, file, socket, inherited, container or network */
    bool certain;
};

/* Secrets and networks that nobody gets to are listed too, and have no edge. */
struct access_graph {
    struct strings readers, secrets, networks;
    ARRAY_OF(struct access_edge) edges;
    size_t left_out; /* edges */
};
