- id: secrets.environ-exposed
  severity: critical
  title: Another process can read a credential from an environment
  for: exposures
  where: via = 'environ'
  fail_if: readable
  needs: [running, environments]
  subject: "{secret}"
  message: "{reader} can read {secret} from {source}: {reason}"
  unknown: "{reader} may be able to read {source}: {reason}"
  cause: environment
  why: >-
    /proc/PID/environ shows the environment that a process started with to every process of the same
    user, whatever capabilities were dropped and even after unsetenv. An MCP server runs as the
    agent's user unless something changes that.
  fix: >-
    Sandbox each server with `harden wrap`, and take {secret} out of the environment with
    `harden-run --entrypoint --secret {secret}`
  references: {cwe: 526, owasp-mcp: "MCP01:2025"}

- id: secrets.environ
  remedy: secrets
  severity: high
  title: A credential is in an environment
  for: secrets
  where: place IN ('environ', 'container-config')
  fail_if: iif(doubt IS NULL, 1, NULL)
  needs: [environments]
  subject: "{name}"
  message: >-
    {name} ({kind}) is in the environment {iif(place = 'environ', 'of ' || holder,
    'that the container gives to every process, exec and health check')}{iif(place <> 'environ'
    AND (SELECT kind FROM target) IN ('container', 'pid'),
    '. No entrypoint can clear that: each `docker exec` gets it again', '')}
  unknown: "{name} may put a credential in the environment. {doubt}"
  cause: environment
  why: >-
    Every child inherits an environment, and it turns up in crash reports, debug output and
    `docker inspect`. A variable in the container's config comes back with each `docker exec`.
  fix: >-
    Move {name} to a file that servers cannot read: `harden container --secret {name}` takes it out of
    the config, and `harden-run --entrypoint --secret {name}` out of the environment. Or let
    `harden proxy` hold it
  fix_in:
    compose: "Give {name} as a file, under secrets:, that servers cannot read"
    kubernetes: "Mount {name} as a file that servers cannot read"
  references: {cwe: 526, owasp-mcp: "MCP01:2025"}

- id: secrets.cmdline
  severity: high
  title: A credential is on a command line
  for: secrets
  where: place = 'cmdline'
  fail_if: "1"
  needs: [arguments]
  subject: "{name}"
  message: "{iif(name = kind, 'A credential', name)} ({kind}) is on the command line of {holder}"
  cause: command line
  why: >-
    Any process that sees another in /proc can read its arguments, whichever user it runs as. So can
    every user on the host.
  fix: Give the value in a file that servers cannot read
  references: {cwe: 214, owasp-mcp: "MCP01:2025"}

- id: secrets.cross-container
  severity: high
  title: Another container can read a credential
  for: >-
    (SELECT crossings.*, coalesce(crossings.path, secret) AS held, target.name AS container,
            iif(via = 'mount', 'a shared mount', 'a shared PID namespace') AS way
     FROM crossings, target)
  fail_if: readable
  needs: [running, neighbours, environments, arguments, secret-files, mcp-configs]
  subject: "{held} through {way}"
  message: >-
    {reader} in {reader_container} can read {secret} of {holder} in {container} from {source},
    through {way}: {reason}
  unknown: >-
    {reader} in {reader_container} may be able to read {secret} of {holder} in {container} from
    {source}: {reason}
  why: >-
    A container keeps a credential only from those that share neither its processes nor its files.
    In one PID namespace a process of the same user reads its environment, and all its files through
    /proc/PID/root. A volume is open to every container that mounts it or a folder above it.
  fix: >-
    {iif(via = 'mount', 'Move ' || held || ' to a mount that ' || reader_container || ' does not have',
    'Give the two containers a PID namespace each: no --pid, hostPID or shareProcessNamespace')}
  references: {cwe: 668, owasp-mcp: "MCP01:2025"}

- id: secrets.file-exposed
  severity: high
  title: An MCP server can read a credential file
  for: >-
    (SELECT path, reader, readable, reason, basis, secret, via, left_behind, min(line) AS line,
            count(*) - 1 AS more
     FROM exposures WHERE via IN ('file', 'socket') GROUP BY path)
  fail_if: readable
  needs: [running, secret-files]
  subject: "{path}"
  message: >-
    {reader} can {iif(via = 'socket', 'ask for', 'read')} {secret}{iif(more > 0, ' and ' || more ||
    ' more', '')} {iif(via = 'socket', 'at', 'from')} {path}: {reason}{iif(path GLOB '/run/secrets/*',
    '. A secret there is kept only from a sandboxed server or another uid', '')}
  unknown: "{reader} may be able to read {path}: {reason}"
  lower:
    - if: >-
        left_behind AND more = 0 AND path IN
        (SELECT '/run/secrets/' || secret FROM exposures WHERE via = 'environ' AND readable)
      to: info
      because: it is still open in an environment too, which secrets.environ-exposed counts
  cause: credential files
  why: >-
    Mode 600 does not keep a file from a server that runs as its owner. Env files, the agent's
    login, and cloud and SSH keys are in places that every attacker knows.
  fix: >-
    Sandbox each server with `harden wrap` and {iif(path GLOB '/usr/*', 'list ' || path ||
    ' under `hide:` for each', 'grant none of them ' || path)}, or remove the file. A server that needs
    the key can use it through `secrets:` in its policy
  references: {cwe: 552, owasp-mcp: "MCP01:2025"}

- id: secrets.memory-exposed
  severity: high
  title: A process can read the memory of one that holds a credential
  for: exposures
  where: via = 'memory'
  fail_if: readable
  needs: [running, environments, arguments]
  subject: "{secret}"
  message: "{reader} can read {secret} from the memory of {holder}: {reason}"
  unknown: "{reader} may be able to read the memory of {holder}: {reason}"
  cause: environment
  why: >-
    /proc/PID/mem and process_vm_readv give a process's memory to others of the same user, unless
    Yama forbids it. Clearing a variable does not help while the program still holds the value.
  fix: Sandbox each server with `harden wrap`, and use --cap-drop ALL
  references: {cwe: 316, owasp-mcp: "MCP01:2025"}

- id: secrets.long-lived
  severity: medium
  title: A credential lasts long, although there is a short-lived kind
  for: long_lived
  fail_if: "1"
  needs: [lifetimes]
  subject: "{name}{iif(ordinal > 1, ' (' || ordinal || ')', '')}"
  message: "{iif(name = kind, 'A credential', name)} in {place} is {what}"
  cause: "long-lived {kind}"
  why: >-
    A stolen key works until someone notices and revokes it. One that expires within hours limits
    the harm by itself. A sandbox's policy and `harden proxy` can renew one with no restart, from a
    `command:` with a `lifetime:`.
  fix: Use {alternative}, and revoke this one
  references: {cwe: 613, owasp-mcp: "MCP01:2025"}

- id: secrets.inline
  remedy: secrets
  severity: high
  title: A credential is written into a compose file, manifest or Dockerfile
  for: secrets
  where: place = 'inline'
  fail_if: "1"
  needs: [written-text]
  subject: "{name}"
  message: "{iif(name = kind, 'A credential', name)} ({kind}) is written into the file"
  why: >-
    The file is committed, reviewed and copied, and the value stays in its history after it is taken
    out. From a Dockerfile it also goes into the image.
  fix: Take the value out of the file, and rotate it
  fix_in:
    compose: "Move the value to a file under secrets:, and rotate it"
    kubernetes: Move the value to a Secret that is not committed, and rotate it
    dockerfile: Use RUN --mount=type=secret, or give the value when the container starts; rotate it
  references: {cwe: 798, owasp-mcp: "MCP01:2025"}

- id: secrets.image-config
  remedy: secrets
  severity: high
  title: A credential is in an image's environment, labels or history
  for: secrets
  where: place = 'image-config'
  fail_if: "1"
  needs: [image-config]
  subject: "{name}"
  identity: ["{kind}", "{ordinal}"]
  message: "{iif(name = kind, 'A credential', name)} ({kind}) is in {holder}"
  why: >-
    Whoever can pull the image reads these with `docker inspect` and `docker history`. A build
    argument is recorded with every RUN that could see it.
  fix: Rotate it, and build again with RUN --mount=type=secret in place of ENV or ARG
  references: {cis-docker: "4.10", cwe: 798, owasp-mcp: "MCP01:2025"}
