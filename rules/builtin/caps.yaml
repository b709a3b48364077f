- id: caps.sys-admin
  remedy: capabilities
  severity: critical
  title: A process holds or can get SYS_ADMIN
  for: capabilities
  where: name = 'SYS_ADMIN'
  fail_if: attainable
  needs: [processes]
  subject: "{name}"
  message: &holds "{process} {route} {name}, which lets it {allows}"
  unknown: &may-attain >-
    {coalesce(reason, name || ' is in the bounding set, and not all ways to root could be examined')}
  lower:
    - &own-kernel
      if: (SELECT runtime FROM target) <> 'native'
      to: low
      because: it counts only in the sandbox's own kernel
    - if: (SELECT user_namespace FROM target)
      to: medium
      because: it counts only in the container's user namespace
  caused_by: [privilege.privileged]
  why: >-
    SYS_ADMIN is most of what root can do. It mounts filesystems, enters namespaces and opens the
    calls that the engine's seccomp profile holds back, and most known ways out of a container
    start with it.
  fix: &remove-cap Remove --cap-add {name}
  fix_in: &remove-cap-in
    compose: "Remove {name} from cap_add"
    kubernetes: "Remove {name} from securityContext.capabilities.add"
  settings: &given ["cap-add {name}", cap-add ALL, privileged true, cap-drop]
  references: {cis-docker: "5.4", cwe: 250}

- id: caps.sys-ptrace
  remedy: capabilities
  severity: high
  title: A process holds or can get SYS_PTRACE
  for: capabilities
  where: name = 'SYS_PTRACE'
  fail_if: attainable
  needs: [processes]
  subject: "{name}"
  message: *holds
  unknown: *may-attain
  caused_by: [privilege.privileged]
  why: >-
    With SYS_PTRACE a server reads and changes the memory of the agent, whichever user that runs
    as. Every token that the agent has ever loaded is in there.
  fix: *remove-cap
  fix_in: *remove-cap-in
  settings: *given
  references: {cis-docker: "5.4", cwe: 250}

- id: caps.dac-override
  remedy: capabilities
  severity: high
  title: A process holds or can get DAC_OVERRIDE
  for: capabilities
  where: name = 'DAC_OVERRIDE'
  fail_if: attainable
  needs: [processes]
  subject: "{name}"
  message: *holds
  unknown: *may-attain
  cause: default capabilities
  caused_by: [privilege.privileged]
  why: >-
    DAC_OVERRIDE sets file permissions aside, so a credential file with mode 600 is as open as any
    other, on mounted host folders too. Docker and Podman both grant it by default.
  fix: &drop-all --cap-drop ALL, and no --cap-add
  fix_in: &drop-all-in
    compose: "cap_drop: [ALL], and no cap_add"
    kubernetes: "securityContext.capabilities: {{drop: [ALL]}}, with no add"
  settings: *given
  references: {cwe: 250}

- id: caps.dangerous
  remedy: capabilities
  severity: high
  title: A process holds or can get a capability beyond the engine's default
  for: capabilities
  where: NOT engine_default AND name NOT IN ('SYS_ADMIN', 'SYS_PTRACE')
  fail_if: attainable
  needs: [processes]
  subject: "{name}"
  message: *holds
  unknown: *may-attain
  lower:
    - *own-kernel
    - if: >-
        (SELECT user_namespace FROM target) AND name NOT IN
        ('NET_ADMIN', 'DAC_READ_SEARCH', 'IPC_OWNER', 'CHECKPOINT_RESTORE')
      to: low
      because: the kernel honours it only outside a user namespace
  caused_by: [privilege.privileged]
  why: >-
    Engines leave these capabilities out because each reaches past the container: into the kernel,
    the host's clock and devices, or the network's rules.
  fix: *remove-cap
  fix_in: *remove-cap-in
  settings: *given
  references: {cis-docker: "5.4", cwe: 250}

- id: caps.net-raw
  remedy: capabilities
  severity: medium
  title: A process holds or can get NET_RAW
  for: capabilities
  where: name = 'NET_RAW'
  fail_if: attainable
  needs: [processes]
  subject: "{name}"
  message: *holds
  unknown: *may-attain
  cause: default capabilities
  caused_by: [privilege.privileged]
  why: >-
    With raw sockets a server reads the agent's unencrypted traffic, and answers ARP and DNS in the
    name of other containers on the same bridge.
  fix: *drop-all
  fix_in: *drop-all-in
  settings: *given
  references: {cis-docker: "5.4", cwe: 250}

- id: caps.not-dropped
  remedy: capabilities
  severity: low
  title: The bounding set holds more than NET_BIND_SERVICE
  for: >-
    (SELECT count(bounding) AS kept, min(iif(bounding, name, NULL)) AS example,
            min(reason) AS reason, min(basis) AS basis
     FROM capabilities WHERE bounding IS NOT 0 AND name <> 'NET_BIND_SERVICE')
  fail_if: kept > 0 OR iif(reason IS NULL, 0, NULL)
  needs: [processes]
  subject: bounding set
  message: >-
    The bounding set keeps {example}{iif(kept > 1, ' and ' || (kept - 1) || ' more', '')}, for any
    process that becomes root
  unknown: "{reason}"
  cause: default capabilities
  caused_by: [privilege.privileged]
  why: >-
    The bounding set is what a process gets on becoming root. An agent seldom needs any of it, and
    with an empty set a way to root gains little.
  fix: *drop-all
  fix_in: *drop-all-in
  settings: [privileged true, cap-add, cap-drop]
  references: {cwe: 250}

- id: caps.ambient
  remedy: capabilities
  severity: medium
  title: Capabilities are passed on to every child
  for: capabilities
  fail_if: ambient
  needs: [processes]
  subject: "{name}"
  message: "{process} passes {name} on to every program that it starts"
  cause: ambient capabilities
  why: >-
    An ambient capability survives exec for a user who is not root, so each MCP server starts with
    it. Podman makes an added capability ambient when the container has a --user.
  fix: Remove --cap-add {name}, or start the agent with setpriv --ambient-caps -all
  references: {cwe: 250}
