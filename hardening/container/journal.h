/* The undo record of one container name: what it takes to go back from each change, written before
 * the step that needs it. It holds ids and paths, and no value from any container. */
#pragma once

#include "engine/container.h"
#include "hardening/egress/ruleset.h"

struct wrapping {
    struct strings configs; /* paths in the container, as is `launcher` */
    const char *launcher;
    bool installs;    /* the launcher was not there */
    const char *user; /* NULL for the container's own */
};

struct change {
    const char *id; /* random; part of the name of all that the change creates */
    struct endpoint engine;
    const char *original;       /* the id of the container from before */
    const char *restart_policy; /* the original's, which is switched off while it is kept */
    int64_t restart_tries;
    bool stopped;            /* the original may have been told to stop */
    const char *replacement; /* an id, once it exists */
    bool done;
    const char *files; /* layer_digest() of the replacement by then */

    /* With one of these the original is changed in place, and there is no replacement. */
    const struct egress_order *firewall;
    const struct wrapping *wrapping;
};

struct journal {
    struct arena *arena;
    const char *name, *path;
    int lock_fd;
    ARRAY_OF(struct change) changes; /* the oldest first */
};

/* Takes the lock for `name`; it waits a while for another harden, or its guard, to finish. */
MUST_CHECK int journal_open(struct arena *arena, const char *name, struct journal *journal,
                            struct error *error);
void journal_close(struct journal *journal);

bool journal_exists(const char *name);

MUST_CHECK int journal_load(struct journal *journal, struct error *error);
MUST_CHECK int journal_save(const struct journal *journal, struct error *error);

/* Adds a change to `original`, and saves. */
MUST_CHECK int journal_begin(struct journal *journal, const struct container *original,
                             struct error *error);

/* The same for a change in place, of which `change` has the kind. */
MUST_CHECK int journal_add(struct journal *journal, const struct container *original,
                           struct change change, struct error *error);

/* NULL if there is none. */
struct change *journal_latest(const struct journal *journal);

/* The names of what the latest change creates: `role` is a word such as "before" or "trial". */
const char *journal_container_name(const struct journal *journal, const char *role);
const char *journal_image_name(const struct journal *journal, const char *role);
const char *journal_secret_folder(const struct journal *journal);

/* That folder before there is a change, with "ID" for its id. */
const char *journal_planned_secret_folder(struct arena *arena, const char *name,
                                          struct error *error);
