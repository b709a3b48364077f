-- The snapshot schema. Conventions, for every table:
--   NULL     the fact could not be read. A condition on it makes a rule's result unknown.
--   0 and 1  no and yes.
--   basis    observed in the kernel, declared in a config, or inferred from other facts.
--   path and line say where a fact is written, inside the target.
-- Saved snapshots hold these names, so tables and columns are only ever added, and a new
-- column must allow NULL.

-- How far each source of facts was read. Rules name these in `needs`.
CREATE TABLE sources (
    name   TEXT PRIMARY KEY ON CONFLICT REPLACE,
    status TEXT NOT NULL CHECK (status IN ('read', 'partial', 'failed', 'not-applicable')),
    reason TEXT
) STRICT, WITHOUT ROWID;

-- The sources that exist, and the tables that each one fills.
CREATE VIEW known_sources (name, fills) AS VALUES
    ('running', ''), -- not applicable until the container runs
    ('run-options', ''), -- not applicable to an image or Dockerfile, which do not choose them
    ('settings', 'settings'),
    ('pod-fields', 'settings'),
    ('users', 'processes'), -- only who they are
    ('processes', 'processes capabilities'),
    ('escalations', 'escalations'),
    ('environments', 'secrets exposures'),
    ('arguments', 'secrets exposures'),
    ('written-text', 'secrets'),
    ('image-config', 'secrets'),
    ('layer-files', 'secrets layers leftovers'),
    ('accounts', 'accounts'),
    ('passwords', 'accounts'), -- only whether they are empty
    ('secret-files', 'secrets exposures'),
    ('neighbours', 'crossings'), -- not applicable without --all
    ('mcp-configs', 'mcp_servers secrets'),
    ('lifetimes', 'long_lived'),
    ('mcp-entries', 'mcp_traits'),
    ('mcp-controls', 'mcp_controls'),
    ('mcp-processes', 'mcp_processes'),
    ('server-access', 'server_access'),
    ('listeners', 'listeners'),
    ('proxies', 'proxies'),
    ('syscalls', 'syscalls'),
    ('filter', 'syscalls processes capabilities'), -- as far as they bear on seccomp
    ('filter-drift', 'syscalls'), -- only `declared`, which is NULL without --loaded-seccomp
    ('seccomp-profile', 'profile_faults'),
    ('mounts', 'mounts'),
    ('sockets', 'runtime_sockets'),
    ('kernel-files', 'kernel_files'),
    ('devices', 'devices'),
    ('namespaces', 'namespaces'),
    ('limits', 'limits'),
    ('build', 'build_actions'),
    ('image-references', 'image_references'),
    ('egress', 'destinations');

-- What was audited. One row.
CREATE TABLE target (
    -- Running: container, pid or self. Declared: compose, kubernetes, dockerfile, image, inspect,
    -- mcp-config, seccomp or data.
    kind           TEXT NOT NULL,
    name           TEXT NOT NULL,
    id             TEXT,
    image          TEXT,
    definition     TEXT,          -- the compose file that it was started from
    runtime        TEXT,          -- native, gvisor or kata
    user_namespace INTEGER,       -- container root is not host root
    privileged     INTEGER,
    host_lsm       TEXT,          -- apparmor, selinux or none
    incomplete     TEXT,          -- why the processes could not be read in full; NULL if they were
    basis          TEXT NOT NULL,
    path           TEXT,          -- the config file that declares it; all paths are then the user's
    line           INTEGER,
    node           TEXT,          -- the machine that it runs on
    engine         TEXT,          -- docker, podman, containerd or cri-o
    pod            TEXT,
    pod_namespace  TEXT,
    container_name TEXT,          -- within its pod
    workload       TEXT,          -- what its replicas share: a Deployment's name, PROJECT/SERVICE
    command        TEXT           -- of a pid target: its first program, and the files that it is given
) STRICT;
