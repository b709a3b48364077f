- id: privilege.privileged
  remedy: capabilities
  severity: critical
  title: The container is privileged
  for: target
  fail_if: privileged
  needs: [processes]
  subject: container
  message: >-
    The container is privileged: it has every capability and the host's devices, and no seccomp
    filter
  unknown: "Cannot tell without the container's files: {incomplete}"
  lower:
    - if: runtime <> 'native'
      to: high
      because: the sandbox has a kernel of its own
    - if: user_namespace
      to: high
      because: it has the rights of a user on the host, not of root
  why: >-
    Privileged mode turns off nearly all that sets a container apart. Root inside can mount the
    host's disks and load kernel modules.
  fix: Remove --privileged
  fix_in:
    compose: "Remove privileged: true"
    kubernetes: "Remove securityContext.privileged"
  settings: [privileged]
  references: {cis-docker: "5.5", cwe: 250}

- id: privilege.root
  remedy: non-root-user
  severity: medium
  title: A process runs as root
  for: processes
  fail_if: root
  needs: [users]
  subject: uid 0
  message: >-
    {label} runs as root{iif(basis = 'inferred', ', unless its image names another user', '')}
  unknown: The user is only known by its name
  lower:
    - if: (SELECT runtime FROM target) <> 'native'
      to: low
      because: it is root only to the sandbox's own kernel
    - if: (SELECT user_namespace FROM target)
      to: low
      because: a user namespace keeps it from being root on the host
  caused_by: [privilege.exec]
  why: >-
    Root owns the container's programs and config, gets all capabilities of the bounding set, and
    is root to the host's kernel and on mounted folders. A server that root starts is root too.
  fix: --user 1000:1000, or USER in the Dockerfile
  fix_in:
    compose: "user: 1000:1000"
    kubernetes: "securityContext: {{runAsNonRoot: true, runAsUser: 1000}}"
    dockerfile: "End the last stage with USER 1000:1000"
    image: "End the Dockerfile with USER 1000:1000"
  settings: [user]
  references: {cis-docker: "4.1", cwe: 250}

- id: privilege.escalation
  remedy: no-new-privileges
  severity: medium
  title: no_new_privs is off
  for: processes
  fail_if: NOT no_new_privs
  needs: [processes]
  subject: no_new_privs
  message: "{label} has no_new_privs off, so setuid programs and file capabilities take effect"
  unknown: The kernel does not show no_new_privs
  cause: new privileges
  why: >-
    With no_new_privs the kernel never lets a program run with more rights than its caller. That
    closes sudo, su and every setuid program at once.
  fix: &no-new-privileges --security-opt no-new-privileges
  fix_in:
    compose: "security_opt: [no-new-privileges:true]"
    kubernetes: "securityContext.allowPrivilegeEscalation: false"
  settings: [no-new-privileges]
  references: {cis-docker: "5.26", cwe: 269}

- id: privilege.sudo
  remedy: no-sudo
  severity: high
  title: The workload can become root with no password
  for: escalations
  fail_if: open AND to_root IS NOT 0
  needs: [escalations]
  subject: "{name}"
  message: >-
    {iif(kind = 'sudo', name || ' can become root: ' || detail,
    name || ' ' || detail || coalesce(' and trusts ' || trusts || ', which the user can ' ||
    iif(writable = trusts, 'write', 'replace, since ' || writable || ' is writable'),
    ' and does whatever its caller asks'))}
  unknown: >-
    {iif(kind = 'sudo', 'Cannot tell what sudo allows ' || name || ': ' || detail,
    name || ' ' || detail || ', and what it lets its caller do is not known')}
  cause: new privileges
  why: >-
    A server runs as the agent's user, so it can use the same sudo. A non-root user protects nothing
    while root is one command away.
  fix: >-
    --security-opt no-new-privileges, and
    {CASE kind WHEN 'sudo' THEN 'remove the rule from ' || coalesce(path, 'sudoers')
    WHEN 'file-capabilities' THEN 'setcap -r ' || name
    ELSE coalesce('let only root write ' || writable, 'remove ' || name) END}
  fix_in:
    dockerfile: "Remove that, and do what needs root before USER"
    image: >-
      {CASE kind WHEN 'sudo' THEN 'Remove the rule from ' || coalesce(path, 'sudoers')
      WHEN 'file-capabilities' THEN 'RUN setcap -r ' || name
      ELSE coalesce('Let only root own and write ' || writable, 'Remove ' || name) END}
  references: {cwe: 269}

- id: privilege.setuid
  remedy: no-setuid
  severity: low
  title: Setuid or file-capability programs would take effect
  for: escalations
  where: kind <> 'sudo'
  fail_if: effective
  needs: [escalations]
  subject: "{name}"
  message: "{name} {detail}"
  unknown: The kernel does not show no_new_privs
  cause: new privileges
  why: >-
    Each such program runs with more rights than its caller, so a bug in any of them is a way to
    root. Dropping capabilities does not stop the change of uid.
  fix: *no-new-privileges
  fix_in:
    dockerfile: "Remove that, or run with no-new-privileges"
    image: >-
      RUN {iif(kind = 'setuid', 'find / -xdev -type f -perm /6000 -exec chmod ug-s ' ||
      char(123, 125) || ' +', 'setcap -r ' || name)}, or run with no-new-privileges
  references: {cis-docker: "4.8", cwe: 269}

- id: privilege.exec
  severity: high
  title: A process has more rights than the container was given
  for: processes
  fail_if: exceeds
  needs: [running, processes]
  subject: "{name}"
  message: "{label} {excess}"
  unknown: The container's processes cannot be seen from here
  cause: exec
  why: >-
    `docker exec --privileged` and `docker exec -u 0` start a process that the container's config
    knows nothing of. It runs files that a server may have changed.
  fix: End that process, and use docker exec without --privileged or -u 0
  references: {cis-docker: ["5.23", "5.24"], cwe: 250}

- id: privilege.sysctl
  remedy: restricted
  severity: medium
  title: A sysctl outside the safe list is set
  for: settings
  where: kind = 'sysctl'
  fail_if: >-
    name NOT IN ('kernel.shm_rmid_forced', 'net.ipv4.ip_local_port_range',
    'net.ipv4.ip_local_reserved_ports', 'net.ipv4.ip_unprivileged_port_start',
    'net.ipv4.ping_group_range', 'net.ipv4.tcp_fin_timeout', 'net.ipv4.tcp_keepalive_intvl',
    'net.ipv4.tcp_keepalive_probes', 'net.ipv4.tcp_keepalive_time', 'net.ipv4.tcp_notsent_lowat',
    'net.ipv4.tcp_rmem', 'net.ipv4.tcp_slow_start_after_idle', 'net.ipv4.tcp_syncookies',
    'net.ipv4.tcp_wmem')
  needs: [run-options, settings]
  subject: "{name}"
  message: "The sysctl {name} is set, and is not one of those that Kubernetes holds safe"
  unknown: "{doubt}"
  why: >-
    Other sysctls can use up what the whole host shares, or turn the container into a router.
  fix: Remove the sysctl {name}
  references: {cwe: 15}
