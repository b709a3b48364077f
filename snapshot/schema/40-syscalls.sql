-- The dangerous system calls, the worst first, and whether seccomp lets the container's least
-- confined process make each. The kernel may still refuse one for lack of a capability.
CREATE TABLE syscalls (
    name      TEXT NOT NULL,
    -- default    one row, "(unlisted)", for all the calls that the profile does not name
    -- kernel     opens much kernel code to a process with no capability
    -- namespace  creates a user namespace, or enters a namespace
    -- mount      changes mounts
    -- host       acts on the whole machine, given a capability
    -- io-uring, tracing
    category  TEXT NOT NULL,
    allowed   INTEGER,
    arguments TEXT,          -- if allowed: six arguments with which it gets through
    reason    TEXT,          -- why `allowed` is NULL
    basis     TEXT NOT NULL,
    declared  INTEGER        -- with --loaded-seccomp: whether the container's profile allows it
) STRICT;

-- What is wrong with a seccomp profile that has yet to be loaded.
CREATE TABLE profile_faults (
    fault TEXT NOT NULL, -- blocked: every program needs that call; unknown: there is no such call
    name  TEXT NOT NULL,
    basis TEXT NOT NULL
) STRICT;
