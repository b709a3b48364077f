/* A client's config with each local server behind harden-run, or taken out again. It makes the new
 * text and writes nothing. */
#pragma once

#include "formats/mcp_launch.h"
#include "hardening/edit/splice.h"

/* What is asked for one entry. */
struct wrap_choice {
    bool wraps;
    struct strings stored; /* NAME=FILE, for --env-from */
};

/* Its paths are absolute. */
struct wrap_request {
    const char *launcher; /* NULL to unwrap */
    const char *config;   /* or NULL, for text that has no place yet */
    const char *policy;   /* or NULL */
    bool keeps_policy;    /* an entry that names one already keeps it */
    bool is_elsewhere;    /* the files that the config names are not this machine's */
    struct mcp_surroundings surroundings;
    const struct wrap_choice
        *choices; /* one for each server; NULL to wrap all, and renew old wrappings */
};

struct wrap_result {
    struct span text;
    struct splices splices;
    struct mcp_config before, after;
    size_t local, changed; /* servers */
    bool uses_policy;      /* an entry names that of the request */
    struct strings notes;  /* "line N: ..." for what was left alone */
};

/* `text` ends in a NUL. The result has been read back, and one that wraps has been unwrapped again.
 * An error starts with "line N: " and quotes no value. */
MUST_CHECK int wrap_text(struct arena *arena, const struct wrap_request *request, struct span text,
                         struct wrap_result *result, struct error *error);
