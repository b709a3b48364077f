/* The HTTP headers in which the stateless revisions repeat parts of a request for gateways. */
#pragma once

#include "base/text.h"

#include <jansson.h>

/* Appends Mcp-Method and, for a call to one of `tools` (by name), Mcp-Name and Mcp-Param-*. */
void mirror_request(struct arena *arena, const json_t *request, const json_t *tools,
                    struct strings *headers);

/* Whether each x-mcp-header of a tool is as the protocol demands. Over HTTP, a client must leave
 * out any other tool. */
bool mirror_accepts_tool(const json_t *tool);
