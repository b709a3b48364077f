/* What the files of this folder find, and hand to each other. It holds secrets' values, which
 * serve to compare and to mask and are never stored. */
#pragma once

#include "scanner/sandbox/confinement.h"
#include "scanner/secrets/secrets.h"

enum place {
    PLACE_ENVIRON,
    PLACE_CONTAINER_CONFIG,
    PLACE_CMDLINE,
    PLACE_FILE,
    PLACE_MCP_CONFIG,
    /* Of these only the name is known, and the value is "". */
    PLACE_SOCKET,
    PLACE_MEMORY,
};

struct secret {
    struct credential credential;
    enum place place;
    const struct process *holder; /* for environ, cmdline and memory */
    const char *path;             /* for file, mcp-config and socket; free of links */
    const char *moved_to;         /* its path right in /run/secrets, which may be a link; or NULL */
    const char *server;           /* for mcp-config */
    bool once;                    /* its holder wipes it after the first answer */
};

struct server {
    /* As its config declares it. */
    const char *name, *transport, *path;
    const char *found_at; /* as its client opens `path`: links and all */
    int64_t line;
    bool disabled;
    struct strings command;
    struct strings variables; /* the names that its entry sets or refers to */
    struct strings settings;  /* NAME=OTHER for each that is set from one, and NAME= for all */
    const char *environment_file;
    uint32_t config_owner;
    bool gets_all_variables; /* its client is known to pass on its whole environment */
    bool opaque;             /* its command does not show which program it ends in */
    int64_t local_port;      /* of its URL if that leads to loopback, or 0 */
    bool contained;          /* it is a `docker run` that is closed to the host */
    const char *breach;      /* the flag that surely opens such a container, or NULL */

    struct confinement *confinement; /* if it starts through harden-run */
    const char *sandbox;             /* the program in front of it that may confine it, or NULL */
    ARRAY_OF(const struct process *) processes; /* that run it now, without that program's own */
    enum tristate sandboxed;
    const char *evidence;
};

/* What one of scan->processes is to the agent. */
struct role {
    const struct server *server; /* that it is part of, or NULL */
    bool wrapper;                /* the sandbox program in front of that server */
    bool of_proxy;               /* a wrapper that is its harden-proxy, or was started by that */
    bool agent;
    bool guardian;                   /* harden-proxy, or the holder of the entrypoint's sockets */
    struct confinement *confinement; /* if it is harden-run, or descends from it */
};

struct folder {
    const char *path;
    struct strings names;
};

struct findings {
    struct scan *scan;
    const struct accounts *accounts;
    struct mounts mounts;

    ARRAY_OF(struct secret) secrets;
    ARRAY_OF(struct server) servers;
    ARRAY_OF(struct config_trait) traits;
    struct policies policies;
    struct role *roles; /* beside scan->processes */

    ARRAY_OF(struct folder) folders;
    struct strings named_files; /* credential files that a variable names */
    struct strings moved_names; /* of what lies right in /run/secrets */
    struct strings searched;    /* for credentials so far */
    const char *denied;         /* the first path that the auditor may not read, or NULL */
};

/* findings.c */

/* Copies the credential's text. */
void findings_add(struct findings *findings, struct secret secret);

/* Adds each of a jailed parser's credentials, as `like` but for the credential. */
void findings_add_parsed(struct findings *findings, const json_t *credentials, struct secret like);
json_t *credentials_to_json(struct credentials credentials);

/* Notes that a file or folder could not be read for `source`. An absent one is no loss. */
void findings_miss(struct findings *findings, const char *source, const struct error *error);

/* As a report gives it. */
const char *secret_path(const struct secret *secret);

struct role *role_of(const struct findings *findings, const struct process *process);

/* process_secrets.c */

void find_process_secrets(struct findings *findings);

/* folders.c */

/* The homes, working directories and workspaces, and what is right below them. */
void find_folders(struct findings *findings);
void add_folder(struct findings *findings, const char *path);

/* The paths in `folder` that match the space-separated patterns, one component at a time. */
struct strings folder_match(struct findings *findings, struct folder folder, const char *patterns,
                            const char *source);

/* configs.c and files.c */

void find_mcp_configs(struct findings *findings);
void read_target_config(struct findings *findings);
void find_file_secrets(struct findings *findings);

/* A file or socket that is a secret, whatever it looks like. */
void search_secret_file(struct findings *findings, const char *path);

/* roles.c */

/* Tells which processes are servers, and which are agents. */
void assign_roles(struct findings *findings);

/* Without the harden-run in front of it. */
struct strings server_own_command(const struct server *server);

/* A command line without what launchers add. */
struct strings essential_words(struct arena *arena, struct strings arguments);

const char *home_of(const struct findings *findings, const struct process *process);

bool has_agents_name(const struct process *process);

/* The first process, and whatever it started if it is only an init or a shell. */
bool is_main_command(const struct findings *findings, const struct process *process);
