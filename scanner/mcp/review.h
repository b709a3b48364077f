/* Reads a client config for what its entries would do: what they start, fetch, reach and approve.
 * It runs in the confined parser, on text alone: no file is opened and no name is resolved. */
#pragma once

#include "base/tristate.h"
#include "formats/mcp_config.h"

enum trait_kind {
    TRAIT_BROAD_PATH,
    TRAIT_SHELL,
    TRAIT_RUNTIME,
    TRAIT_UNPINNED,
    TRAIT_PLAINTEXT,
    TRAIT_INTERNAL,
    TRAIT_DOCKER_FLAG,
    TRAIT_APPROVAL,
    TRAIT_SANDBOX_OFF,
    TRAIT_AGENT_TOKEN,
    TRAIT_SANDBOX_GAP,
    TRAIT_KIND_COUNT
};

/* A row of mcp_traits. Its texts quote no shell string, and of a URL no user info or query. */
struct trait {
    enum trait_kind kind;
    enum tristate holds; /* YES, or UNKNOWN where a variable decides */
    const char *name, *detail;
    size_t line;
    const char *server; /* NULL for a setting of the whole client */
};

struct review {
    struct arena *arena;
    const char *server;
    ARRAY_OF(struct trait) traits;
    size_t counts[TRAIT_KIND_COUNT][YES + 1];

    size_t programs;     /* how many the entry starts, not counting wrappers */
    size_t containers;   /* how many of those are a `docker run` */
    struct trait breach; /* the flag that opens such a container; `name` is NULL if none does */
    bool opaque;         /* the command does not show which server it ends in */
    uint16_t local_port; /* of a URL that leads to this machine, or 0 */
};

/* review.c */

const char *trait_kind_name(enum trait_kind kind);

struct review review_entry(struct arena *arena, const struct mcp_server_entry *entry);

struct review review_approvals(struct arena *arena, const struct mcp_config *config);

/* Whether the entry starts a container that is closed to its host, and nothing else. */
bool review_is_contained(const struct review *review);

/* Past a few dozen of one kind, more say nothing new and are left out. */
void review_note(struct review *review, struct trait trait);

/* words.c */

struct mcp_settings words_from(struct mcp_settings words, size_t first);

/* Takes `text` up to the first of `signs`. */
const char *text_before(struct arena *arena, const char *text, const char *signs);

/* "npx" for "C:\nodejs\NPX.cmd". */
const char *program_name(struct arena *arena, const char *path);

/* Whether a variable or a prompt stands in it, in any client's spelling. */
bool has_reference(const char *text);

/* ${NAME:-default} becomes the default. */
struct mcp_setting with_defaults(struct arena *arena, struct mcp_setting word);

/* Takes an option off the front of `words`, with its value if it has one: "--name=value", or
 * "--name value" for the patterns in `with_value`. False, taking nothing, at an operand. */
bool take_option(struct arena *arena, struct mcp_settings *words, const char *with_value,
                 struct mcp_setting *option);

struct commands {
    struct mcp_settings *items;
    size_t count;
};

/* The simple commands of a shell string. What a substitution runs is not among them. */
struct commands split_script(struct arena *arena, struct mcp_setting script, bool windows);

/* command.c */

void review_command(struct review *review, struct mcp_settings command);

/* packages.c */

/* Returns the server's own arguments: all of them, unless `program` is a package runner. */
struct mcp_settings review_packages(struct review *review, const char *program,
                                    struct mcp_settings arguments);
void review_image(struct review *review, struct mcp_setting image);

/* docker.c */

/* Returns what is run inside the container. */
struct mcp_settings review_docker(struct review *review, struct mcp_settings arguments);

/* paths.c */

/* The path as Linux would spell it, with a home folder as "/home/~". NULL unless it is absolute. */
const char *plain_path(struct arena *arena, const char *written);

/* "a home folder" and the like, for a plain path. NULL for a narrower one. */
const char *breadth_of(const char *path);

/* Whether it is nothing but a variable, and not one that names the project's folder. */
bool is_unseen_path(const char *written);

/* `setting.name` is the option or variable that has the path, or NULL. */
void review_path(struct review *review, struct mcp_setting setting, const char *verb);
void review_paths_in_arguments(struct review *review, struct mcp_settings arguments);

/* urls.c */

void review_url(struct review *review, struct mcp_setting setting);

/* The URLs that a bridge such as mcp-remote is given, if the command names one. */
void review_bridge(struct review *review, struct mcp_settings command);

/* Without the user info and the query, if it is a URL. */
const char *url_quotable(struct arena *arena, const char *text);
