/* Fixes an MCP client's config: servers wrapped, secrets moved to files, packages pinned. */
#pragma once

#include "hardening/fix/repair.h"

extern const struct fixer mcp_fixer;
