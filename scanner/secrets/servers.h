/* How well each MCP server is kept from the agent: the table mcp_servers, and with it
 * mcp_traits and mcp_processes. */
#pragma once

#include "scanner/secrets/readers.h"

/* Also sets each server's `sandboxed` and `evidence`. */
void record_servers(const struct judge *judge);

/* Two entries may run one command, and only one of them in a sandbox. */
bool is_anothers_sandbox(const struct findings *findings, const struct server *server,
                         const struct process *process);

/* The secrets that it holds if it runs, or else that the agent has to pass on; and whether it gets
 * those. */
struct strings undeclared_names(const struct findings *findings, const struct server *server);
enum tristate server_inherits(struct arena *arena, const struct server *server,
                              struct strings names);
