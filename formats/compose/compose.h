/* Reads a compose file as Compose resolves it, and gives one workload for each service.
 *
 *     compose.c   which files belong together
 *     load.c      include and extends
 *     schema.c    YAML to a tree of long forms, with the variables put in
 *     merge.c     one tree laid over another
 *     service.c   a service's tree to settings */
#pragma once

#include "formats/compose/tree.h"

config_reader compose_read;

/* A "field" setting of a service that another file defines. Its path is the audited file. */
#define COMPOSE_AUDITED_FILE "compose.file"

/* What the workloads were made of. Its paths are absolute. */
struct composition {
    const struct node *tree;
    const char *directory;
    struct strings files; /* that are laid over each other, in order; none that is included */
    bool finds_override;  /* Compose would look for one beside the first file */
};

MUST_CHECK int compose_resolve(struct reading *reading, struct composition *composition,
                               struct error *error);
