-- What the MCP client configs ask for that is worth a look. A disabled server has no rows.
CREATE TABLE mcp_traits (
    server TEXT,          -- NULL for a setting of the whole client
    -- kind         name                   detail
    -- broad-path   the path               "is handed a home folder (~)"
    -- shell        the shell
    -- runtime      a program that is not among the allowed runtimes
    -- unpinned     a package or image     what fetches it
    -- plaintext    the host               the scheme
    -- internal     the host               what is there
    -- docker-flag  the flag               what it does
    -- approval     the setting            which tools it is for
    -- sandbox-off                         the policy's reason, or why that cannot be told
    -- agent-token  the agent's variable   what hands it to the server
    -- sandbox-gap  a gap or a call        what the server can do with it
    kind   TEXT NOT NULL,
    name   TEXT,
    detail TEXT,
    holds  INTEGER,       -- NULL where a variable decides; 0 for a runtime that the settings allow
    path   TEXT,
    line   INTEGER,
    basis  TEXT NOT NULL
) STRICT;

-- The running processes of MCP servers, also of those that only their names give away.
CREATE TABLE mcp_processes (
    server   TEXT NOT NULL,    -- its name in a config, or else its program's
    process  TEXT NOT NULL,
    host_pid INTEGER NOT NULL,
    leads    INTEGER NOT NULL, -- its parent is not of the same server
    declared INTEGER,          -- an entry starts it, or it is the container's own command
    stray    TEXT,             -- what it has outlived; NULL if nothing
    basis    TEXT NOT NULL
) STRICT;

-- The files that decide how servers start, each with the server that is likeliest to rewrite it.
CREATE TABLE mcp_controls (
    path     TEXT NOT NULL,
    kind     TEXT NOT NULL, -- client config, sandbox policy or launcher
    writer   TEXT,
    writable INTEGER,
    reason   TEXT,
    basis    TEXT NOT NULL
) STRICT;
