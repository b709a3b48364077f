-- Where credentials are. Never their values.
CREATE TABLE secrets (
    name   TEXT NOT NULL,
    kind   TEXT NOT NULL, -- "Anthropic API key"
    length INTEGER,
    -- environ, container-config, cmdline, file, mcp-config, inline, image-config or image-file
    place  TEXT NOT NULL,
    holder TEXT,          -- a process, or for mcp-config the server
    path   TEXT,
    line   INTEGER,
    basis  TEXT NOT NULL,
    doubt  TEXT,          -- only the name says that it is one, and this is why the value is unseen
    -- For image-file: its layer, and any later one that hides the file, which deletes or replaces it.
    layer     INTEGER,
    hidden_by INTEGER,
    fate      TEXT,
    ordinal   INTEGER -- in an image: 1 for the first value of this name, kind and path, 2 for the next
) STRICT;

-- The credentials that last long although there is a kind that does not. One row for each value,
-- as judged on the day of the scan.
CREATE TABLE long_lived (
    name        TEXT NOT NULL,
    ordinal     INTEGER NOT NULL, -- 1 for the first value of this name, 2 for the next
    kind        TEXT NOT NULL,
    what        TEXT NOT NULL,    -- "a permanent AWS access key"
    alternative TEXT NOT NULL,    -- "a role's temporary keys (ASIA) from AWS STS"
    place       TEXT NOT NULL,    -- of the first copy, in words
    path        TEXT,
    line        INTEGER,
    basis       TEXT NOT NULL
) STRICT;

-- For each secret and each way to it, the reader with the best chance: a process that does not
-- hold that secret itself, or an MCP server that the agent would start.
CREATE TABLE exposures (
    secret   TEXT NOT NULL,
    via      TEXT NOT NULL, -- environ, memory, cmdline, file or socket
    holder   TEXT,
    reader   TEXT,
    readable INTEGER,
    reason   TEXT,
    path     TEXT,          -- for a file or socket
    line     INTEGER,
    source   TEXT,          -- what the reader would open: "/proc/1/environ"
    basis    TEXT NOT NULL,
    left_behind INTEGER     -- it is in /run/secrets, and still in a variable of that name too
) STRICT;

-- For each secret that another container has in sight, the process there with the best chance.
CREATE TABLE crossings (
    secret           TEXT NOT NULL,
    -- In a shared PID namespace: environ, cmdline, memory, or root for /proc/PID/root.
    -- In a shared volume or bind: mount.
    via              TEXT NOT NULL,
    holder           TEXT NOT NULL, -- a process of this container
    reader           TEXT NOT NULL,
    reader_container TEXT NOT NULL,
    readable         INTEGER,
    reason           TEXT,
    source           TEXT NOT NULL, -- what the reader would open
    path             TEXT,          -- of the file in this container
    line             INTEGER,
    basis            TEXT NOT NULL
) STRICT;

-- The servers in the container's MCP client configs.
CREATE TABLE mcp_servers (
    name       TEXT NOT NULL,
    transport  TEXT NOT NULL, -- stdio, http or sse
    program    TEXT,
    disabled   INTEGER NOT NULL,
    process    TEXT,          -- the process that runs it now, if one does
    sandboxed  INTEGER,
    evidence   TEXT,          -- for `sandboxed`
    inherits   INTEGER,       -- it gets credentials that its entry does not declare
    inherited  TEXT,          -- their names
    path       TEXT,
    line       INTEGER,
    basis      TEXT NOT NULL,
    local_port INTEGER        -- if its URL leads to loopback
) STRICT;
