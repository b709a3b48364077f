-- What each local MCP server of a running container gets to, by its own user, capabilities and
-- sandbox. What is surely closed to it has no row.
CREATE TABLE server_access (
    server TEXT,          -- NULL for the one that is assumed where none is declared
    -- kind                      asset                  source
    -- environ, memory, cmdline  a secret               "/proc/1/environ"
    -- file, socket, config      a secret               the path
    -- inherited                 a secret
    -- ptrace                    the agent's process
    -- engine                    an engine's socket
    -- host-path                 a mount point
    -- control                   a file                 its kind in mcp_controls
    -- network                   a category in destinations, as far as the container reaches it
    kind   TEXT NOT NULL,
    asset  TEXT NOT NULL,
    source TEXT,
    holder TEXT,          -- a process, or for config the server whose entry has the secret
    holds  INTEGER,
    reason TEXT,
    means  TEXT,          -- "sudo", if it first gains privileges
    gains  INTEGER,       -- the means works
    direct INTEGER,       -- it gets there without the means too
    basis  TEXT NOT NULL
) STRICT;
