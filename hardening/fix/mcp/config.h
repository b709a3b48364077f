/* What the parts of the fixer for MCP configs share. */
#pragma once

#include "formats/mcp_config.h"
#include "hardening/fix/repair.h"

/* Where a config is read by its client. */
struct destiny {
    /* The Dockerfile that copies it, or the compose file that mounts it into `service`. NULL if it
     * is used on this machine. */
    const char *carrier, *service;
    struct span recipe; /* the text of that image's Dockerfile, if there is one */
    const char *launcher, *config, *policy; /* as the client sees them; `policy` may be NULL */
};

struct config_file {
    struct arena *arena;
    const struct patient *patient;
    const char *path; /* absolute, on this machine */
    struct mcp_config config;
    struct destiny destiny;
};

/* A string in the config that gets another text. */
struct rewrite {
    size_t server; /* its index */
    const struct jsonc *string;
    const char *text;

    /* For a secret. */
    const char *name, *value, *file, *content;
    const char *stored; /* NAME=FILE, if harden-run is to hand it over; else NULL */
    const char *member; /* `"key": value` that the entry gets too, or NULL */
};

struct rewrites {
    struct rewrite *items;
    size_t count;
    struct strings left; /* what stays as it is, and why */
};

/* destiny.c */
MUST_CHECK int destiny_find(struct config_file *file, struct error *error);

/* A repository's config is mostly for its developers' own machines, though `COPY . .` or a mount
 * of the whole folder takes it along. So those count only where this holds. */
bool mentions_an_agent(struct arena *arena, const char *text);

/* mounted.c: sets the destiny if the compose file in `folder` mounts the config. */
bool destiny_find_mount(struct config_file *file, const char *folder, const char *policy);

/* secrets.c */
struct rewrites secrets_plan(const struct config_file *file);

/* pins.c */
struct rewrites pins_plan(const struct config_file *file);

/* installed.c: the version of a package that is there, or NULL. No network is used. */
const char *installed_npm_version(const struct config_file *file, const char *name);
const char *installed_python_version(const struct config_file *file, const char *name);

/* strings.c */

struct config_strings {
    const struct jsonc **items;
    size_t count;
};

/* The program and its arguments. */
struct config_strings entry_word_strings(struct arena *arena, const struct mcp_server_entry *entry);

/* The values in an entry's maps whose keys match `patterns`, at any depth. */
struct config_strings entry_map_strings(struct arena *arena, const struct mcp_server_entry *entry,
                                        const char *patterns);
