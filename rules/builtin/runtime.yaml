- id: lsm.unconfined
  remedy: restricted
  severity: medium
  title: AppArmor or SELinux does not confine the container
  for: (SELECT processes.*, host_lsm FROM processes, target)
  fail_if: NOT confined
  not_applicable_if: host_lsm IS 'none'
  needs: [processes]
  subject: profile
  message: >-
    {iif(host_lsm IS NULL, iif(security_label = 'disabled', 'SELinux', 'AppArmor') ||
    ' is turned off for the container', 'The host has ' || host_lsm || ', but it does not confine '
    || label || ': its label is ' || security_label)}
  unknown: >-
    {iif(host_lsm IS NULL OR security_label IS NULL,
    'The AppArmor or SELinux state of the container cannot be seen from here',
    'It cannot be told from here whether the label ' || security_label || ' confines ' || label)}
  caused_by: [privilege.privileged]
  why: >-
    The engine's AppArmor profile or SELinux type is a second wall, which still denies mounts and
    the host's files when a capability or a mount has been given by mistake.
  fix: >-
    Remove --security-opt {iif(host_lsm = 'selinux', 'label=disable, and keep SELinux enforcing',
    'apparmor=unconfined' || iif(security_label GLOB '*)', ', and keep AppArmor enforcing', ''))}
  fix_in:
    compose: "Remove apparmor=unconfined and label=disable from security_opt"
    kubernetes: "securityContext.appArmorProfile.type: RuntimeDefault, and no seLinuxOptions.type"
  settings: [selinux disable, apparmor, selinux type, privileged true]
  references: {cis-docker: ["5.2", "5.3"], cwe: 693}

- id: runtime.shared-kernel
  remedy: runtime
  severity: info
  title: The container shares the host's kernel
  for: target
  fail_if: runtime = 'native'
  needs: [processes]
  subject: kernel
  message: The container shares the host's kernel, so one kernel bug is a way out
  why: >-
    gVisor and Kata put a kernel of their own between a server and the host. They do not keep a
    server from the agent beside it.
  fix: --runtime runsc
  fix_in:
    compose: "runtime: runsc"
    kubernetes: "runtimeClassName: gvisor, or what the cluster calls it"
  settings: [runtime]
  references: {cwe: 653}

- id: lsm.selinux-custom
  remedy: restricted
  severity: medium
  title: A custom SELinux user, role or type is set
  for: settings
  where: kind = 'selinux' AND name IN ('user', 'role', 'type')
  fail_if: >-
    value <> '' AND NOT (name = 'type' AND value IN
    ('container_t', 'container_init_t', 'container_kvm_t', 'container_engine_t'))
  needs: [run-options, settings]
  subject: "{name}"
  message: "The container runs with the SELinux {name} {value}"
  unknown: "{doubt}"
  caused_by: [lsm.unconfined]
  why: >-
    The policy for containers is written for their own few types. Any other may be allowed the
    host's files and sockets.
  fix: Remove the SELinux {name}
  references: {cwe: 693}

- id: runtime.drift
  severity: medium
  title: The kernel's state is looser than the config declares
  for: >-
    (SELECT 'no-new-privileges' AS promise, label || ' has no_new_privs off' AS truth
       FROM processes, settings WHERE kind = 'no-new-privileges' AND NOT no_new_privs
       GROUP BY kind HAVING min(value) = 'true'
     UNION ALL SELECT 'a seccomp profile', label || ' has no filter' FROM processes, target
       WHERE seccomp_mode = 0 AND runtime = 'native' AND NOT privileged
       AND NOT EXISTS (SELECT 1 FROM settings WHERE kind = 'seccomp' AND value = 'unconfined')
     UNION ALL SELECT 'its seccomp profile',
         'the loaded filters let through ' || group_concat(name, ', ') FROM syscalls
       WHERE NOT declared AND allowed GROUP BY declared
     UNION ALL SELECT 'its seccomp profile', NULL FROM syscalls
       WHERE NOT declared AND allowed IS NULL GROUP BY declared
     UNION ALL SELECT 'a read-only root', 'it is writable' FROM mounts, settings
       WHERE mounts.kind = 'root' AND NOT read_only AND settings.kind = 'read-only' AND value = 'true'
     UNION ALL SELECT 'a limit on ' || resource, 'its cgroup has none' FROM limits, settings
       WHERE NOT limited AND kind = 'limit' AND name = resource AND settings.value <> '0'
       AND resource <> 'cpu')
  fail_if: iif(truth IS NULL, NULL, 1)
  needs: [running, settings, processes, mounts, limits, filter-drift]
  subject: "{promise}"
  message: "The config asks for {promise}, but {truth}"
  unknown: >-
    The loaded filters could not be held against the profile:
    {(SELECT reason FROM syscalls WHERE NOT declared AND allowed IS NULL)}
  why: >-
    An engine drops what the host cannot enforce with no more than a warning, and a process with
    capabilities can undo the rest. A review of the config then shows a protection that is not there.
  fix: Look for warnings in `docker info`, then create the container again
  references: {cwe: 693}

- id: runtime.healthcheck
  severity: info
  title: No health check
  profiles: [cis-docker]
  for: >-
    (SELECT kind AS target_kind,
            (SELECT coalesce(value, 'in doubt') FROM settings WHERE kind = 'healthcheck'
             ORDER BY rowid DESC) AS checked FROM target)
  fail_if: nullif(coalesce(checked, ''), 'in doubt') <> 'true'
  needs: [settings]
  subject: health check
  message: >-
    No health check is declared{iif(checked IS NULL AND target_kind IN ('compose', 'dockerfile'),
    ', unless its image has one', '')}
  why: Without one the engine cannot tell an agent that hangs from one that works.
  fix: Add HEALTHCHECK to the Dockerfile, or --health-cmd
  fix_in: {compose: "Add healthcheck:", kubernetes: Add a livenessProbe}
  settings: [healthcheck]
  references: {cis-docker: ["4.6", "5.27"]}
