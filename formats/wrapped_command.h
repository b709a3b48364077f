/* A server's command line that starts through harden-run, read as harden-run would read it. */
#pragma once

#include "formats/launcher_note.h"
#include "formats/mcp_config.h"

struct wrapped_command {
    const char *launcher;
    const char *policy, *server, *backend, *profile; /* NULL unless given */
    struct strings configs, variables, read, write, egress;
    struct strings stored;  /* NAME=FILE */
    struct strings command; /* the server's own; never empty */
};

struct strings mcp_entry_words(struct arena *arena, const struct mcp_server_entry *entry);

/* Whether the program is called harden-run, which says nothing about what it is. */
bool names_launcher(struct strings words);

/* Whether harden-run stands anywhere in it, a shell string included, and not as an entrypoint. */
bool mentions_sandbox(struct strings words);

/* Fails for any use but the sandboxing of a server, such as --entrypoint. An error quotes nothing.
 */
MUST_CHECK int wrapped_command_read(struct arena *arena, struct strings words,
                                    struct wrapped_command *wrapped, struct error *error);

/* All that stands before the server's own command, "--" included. */
struct strings wrapped_command_prefix(struct arena *arena, const struct wrapped_command *wrapped);
