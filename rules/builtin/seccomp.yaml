- id: seccomp.disabled
  remedy: seccomp
  severity: high
  title: No seccomp filter
  for: processes
  fail_if: seccomp_mode = 0
  needs: [processes, syscalls]
  subject: filter
  message: "{label} has no seccomp filter and can make every system call"
  unknown: "The kernel does not say whether {label} has a seccomp filter"
  lower:
    - if: (SELECT runtime FROM target) = 'kata'
      to: low
      because: the calls reach the guest's kernel, not the host's
  cause: seccomp
  caused_by: [privilege.privileged]
  why: >-
    Most container escapes go through a bug in a kernel interface that no agent needs, such as
    keyrings, BPF or user namespaces. With no filter, a bad MCP server can reach them all.
  fix: "Remove --security-opt seccomp=unconfined; in a pod, set seccompProfile.type: RuntimeDefault"
  fix_in:
    compose: "Remove seccomp=unconfined from security_opt"
    kubernetes: "securityContext.seccompProfile.type: RuntimeDefault"
  settings: [seccomp unconfined, privileged true, seccomp, privileged]
  references: {cis-docker: "5.22", cwe: 693}

- id: seccomp.permissive
  remedy: seccomp
  severity: high
  title: The seccomp filter lets dangerous calls through
  for: >-
    (WITH judged AS (SELECT rowid AS position, * FROM syscalls
                     WHERE category NOT IN ('io-uring', 'tracing')),
          passing AS (SELECT name FROM judged WHERE allowed AND category <> 'default'
                      ORDER BY position)
     SELECT CASE WHEN max(allowed) THEN 1 WHEN count(allowed) = count(*) THEN max(allowed) END
                AS permissive,
            max(allowed AND category = 'default') AS by_default,
            min(allowed IS 0 OR category IN ('mount', 'namespace')) AS only_mounts,
            (SELECT group_concat(name, ', ') FROM (SELECT name FROM passing LIMIT 5)) AS names,
            (SELECT count(*) - 5 FROM passing) AS more,
            (SELECT name FROM judged WHERE allowed IS NULL AND category <> 'default') AS undecided,
            (SELECT reason FROM judged WHERE allowed IS NULL AND category <> 'default') AS reason,
            min(basis) AS basis
     FROM judged)
  fail_if: permissive
  not_applicable_if: EXISTS (SELECT 1 FROM processes WHERE seccomp_mode = 0)
  needs: [filter]
  subject: filter
  message: >-
    The seccomp filter {CASE WHEN by_default THEN 'allows by default' || iif(names IS NULL, '', ' and ')
    ELSE '' END}{coalesce('lets through ' || names, '')}{iif(more > 0, ' and ' || more || ' more', '')}
  unknown: "Cannot tell whether seccomp blocks calls such as {undecided}: {reason}"
  lower:
    - if: (SELECT runtime FROM target) = 'kata'
      to: low
      because: the calls reach the guest's kernel, not the host's
    - if: >-
        only_mounts AND ((SELECT user_namespace FROM target) OR NOT EXISTS
        (SELECT 1 FROM capabilities WHERE name = 'SYS_ADMIN' AND (permitted OR attainable) IS NOT 0))
      to: medium
      because: mounts work only inside a child user namespace
  cause: seccomp
  caused_by: [privilege.privileged]
  why: >-
    These calls open kernel code in which escapes keep being found, or act on the whole machine.
    A profile that allows by default also lets in every call that a later kernel adds. An engine's
    default profile widens with each capability that the container is given.
  fix: Use Docker's default profile without --cap-add, or deny these calls in your own profile
  settings: [seccomp, cap-add]
  identity: ["{by_default} {names} {more}"]
  references: {cis-docker: "5.22", cwe: 693}

- id: seccomp.io-uring
  remedy: seccomp
  severity: medium
  title: The seccomp filter allows io_uring
  profiles: [all]
  for: syscalls
  where: name = 'io_uring_setup'
  fail_if: allowed
  not_applicable_if: EXISTS (SELECT 1 FROM processes WHERE seccomp_mode = 0)
  needs: [filter]
  subject: filter
  message: The seccomp filter lets through io_uring_setup
  unknown: "Cannot tell whether seccomp blocks io_uring_setup: {reason}"
  cause: seccomp
  caused_by: [privilege.privileged]
  why: >-
    io_uring opens files and sockets without the system calls that a filter watches, and it has
    been a rich source of kernel bugs. Docker's default profile allows it before version 25.
  fix: Remove the io_uring_* calls from the profile, or upgrade to Docker 25 or later
  settings: [seccomp]
  references: {cwe: 693}

- id: seccomp.tracing
  severity: low
  title: The seccomp filter allows tracing other processes
  profiles: [all]
  for: syscalls
  where: category = 'tracing'
  fail_if: allowed
  not_applicable_if: EXISTS (SELECT 1 FROM processes WHERE seccomp_mode = 0)
  needs: [filter]
  subject: filter
  message: >-
    The seccomp filter lets through
    {(SELECT group_concat(name, ', ') FROM syscalls WHERE category = 'tracing' AND allowed)}
  unknown: "Cannot tell whether seccomp blocks {name}: {reason}"
  cause: seccomp
  caused_by: [privilege.privileged]
  why: >-
    With these calls a bad MCP server can read and change the memory of other processes of its
    user, the agent included. Docker's default profile allows ptrace.
  fix: Remove ptrace, process_vm_readv, process_vm_writev and pidfd_getfd from the profile
  settings: [seccomp]
  references: {cwe: 693}

- id: seccomp.unusable
  severity: medium
  title: No program can start under the seccomp profile, or it names unknown calls
  for: >-
    (SELECT fault, group_concat(name, ', ') AS names, min(basis) AS basis
     FROM profile_faults GROUP BY fault)
  fail_if: "1"
  needs: [seccomp-profile]
  subject: "{fault} calls"
  message: >-
    {iif(fault = 'blocked', 'No program can start under the seccomp profile: it blocks ',
    'The seccomp profile names calls that the kernel does not have: ')}{names}
  cause: "{fault} calls"
  why: >-
    A profile under which nothing starts gets replaced by "unconfined". Runtimes skip a name that
    they do not know without a word, so a misspelt call in a list of denials stays allowed.
  fix: >-
    {iif(fault = 'blocked', 'Start from Docker''s default profile, and take calls out of it',
    'Correct or remove those names')}
  settings: [seccomp]
  references: {cwe: 693}
