# The exposure paths, and the graph of access. docs/paths.md describes each key.
with: |
  container_reach AS (
    SELECT category, endpoint, removable AND found IS NULL AS by_removal,
           CASE WHEN reachable THEN 1 WHEN found IS NULL AND is_read AND NOT removable THEN 0 END AS holds,
           coalesce(reason, iif(removable, 'NET_ADMIN can remove the rules that close it', doubt)) AS reason
    FROM (SELECT column1 AS category, d.rowid AS found, endpoint, reachable, d.reason,
                 s.status IN ('read', 'not-applicable') AS is_read, s.reason AS doubt,
                 EXISTS (SELECT 1 FROM destinations, capabilities c
                         WHERE category = column1 AND filtered_inside AND c.name = 'NET_ADMIN'
                           AND attainable IS NOT 0) AS removable
          FROM (VALUES ('internet'), ('metadata'), ('private'), ('host'))
          LEFT JOIN sources s ON s.name = 'egress'
          LEFT JOIN destinations d ON d.rowid = (
            SELECT rowid FROM destinations WHERE category = column1 AND reachable IS NOT 0
            ORDER BY reachable DESC, http_status IS 200 DESC, basis = 'observed' DESC, rowid))),
  access AS (
    SELECT a.*, a.rowid AS position, coalesce('''' || server || '''', 'A server') AS who,
           iif(holds, 'can', 'may be able to') AS can,
           means IS NOT NULL AND direct IS 0 AS needs_means, sandboxed,
           CASE WHEN server IS NULL THEN 'Start each server through `harden wrap`'
                WHEN sandboxed IS 0 AND evidence NOT GLOB 'its policy *'
                 AND evidence NOT GLOB 'its sandbox *' AND evidence NOT GLOB '* its sandbox off'
                THEN 'Run `harden wrap ' || path || '` and restart the client'
                ELSE 'Start ''' || server || ''' through `harden wrap ' || path ||
                     '`, with a policy that keeps its sandbox on and does not grant this' END AS sandbox
    FROM server_access a LEFT JOIN mcp_servers m ON m.rowid = (
      SELECT rowid FROM mcp_servers WHERE name = server AND transport = 'stdio' AND NOT disabled)),
  reach AS MATERIALIZED (
    SELECT a.server AS sender, category, endpoint, by_removal, a.holds AND c.holds AS reaches,
           iif(a.holds, c.reason, a.reason) AS route
    FROM server_access a JOIN container_reach c ON category = asset
    WHERE kind = 'network' AND c.holds IS NOT 0),
  secret_ways (kind, rank, rule) AS (
    VALUES ('environ', 1, 'secrets.environ-exposed'), ('inherited', 2, 'mcp.inherited-secrets'),
           ('cmdline', 3, 'secrets.cmdline'), ('file', 4, 'secrets.file-exposed'),
           ('socket', 5, 'secrets.file-exposed'), ('config', 6, 'mcp.inline-secret'),
           ('memory', 7, 'secrets.memory-exposed'))

paths:
  - id: secret-to-outside
    severity: critical
    goal: send ASSETS to the outside
    from: [secrets.environ-exposed, mcp.inherited-secrets, secrets.cmdline, secrets.file-exposed,
           mcp.inline-secret, secrets.memory-exposed]
    for: >-
      SELECT * FROM access JOIN secret_ways USING (kind)
      JOIN reach ON sender IS server AND category = 'internet'
      ORDER BY means IS NOT NULL, rank, position
    way: "{kind}"
    steps:
      - &escalate
        when: means IS NOT NULL
        holds: gains
        text: "{who} {iif(gains, 'can', 'may')} gain privileges through {means}"
        rule: privilege.sudo
        subject: "{iif(means GLOB '/*', means, '')}"
      - holds: holds
        text: >-
          {who} {iif(kind = 'inherited', iif(holds, 'inherits ', 'may inherit ') || asset,
          can || ' read ' || asset || ' from ' || source)}: {reason}
        rule: "{rule}"
        subject: >-
          {CASE WHEN kind IN ('file', 'socket') THEN source WHEN kind = 'inherited' THEN server
          WHEN kind = 'config' THEN holder || ': ' || asset ELSE asset END}
      - holds: reaches
        text: >-
          It {iif(reaches, 'can', 'may')} reach outside addresses{' such as ' || endpoint}: {route}
        rule: "{iif(by_removal, 'egress.firewall-removable', 'egress.unrestricted')}"
    fix: &least "{iif(needs_means, '--security-opt no-new-privileges', sandbox)}"

  - id: engine-to-host
    severity: critical
    goal: take over the host through ASSETS
    from: [mounts.runtime-socket]
    for: SELECT * FROM access WHERE kind = 'engine'
    steps:
      - *escalate
      - holds: holds
        text: "{who} {can} connect to the engine's socket {asset}: {reason}"
        rule: mounts.runtime-socket
        subject: "{asset}"
      - text: The engine starts a container with the host's files in it for whoever asks
    fix: >-
      {CASE WHEN needs_means THEN '--security-opt no-new-privileges'
      WHEN sandboxed IS 0 THEN sandbox ELSE 'Remove the mount that brings in ' || asset END}

  - id: ptrace-to-agent
    severity: high
    goal: read the memory of the agent, ASSETS
    from: [caps.sys-ptrace]
    for: SELECT * FROM access WHERE kind = 'ptrace'
    steps:
      - *escalate
      - holds: means IS NULL OR gains
        text: "{iif(means IS NULL, who || ' holds', 'That gives it')} SYS_PTRACE"
        rule: caps.sys-ptrace
      - holds: holds
        text: "It {can} read the memory of {asset}, with every token in it: {reason}"
        rule: secrets.memory-exposed
    fix: *least

  - id: container-to-secret
    severity: high
    actor: container
    goal: read this one's ASSETS
    from: [secrets.cross-container]
    for: >-
      SELECT *, reader_container AS server, secret AS asset, coalesce(path, secret) AS held,
             iif(via = 'mount', 'a shared mount', 'a shared PID namespace') AS way
      FROM crossings
    way: "{way}"
    steps:
      - text: "{reader} in {server} has {way} with this container"
      - holds: readable
        text: "It {iif(readable, 'can', 'may be able to')} read {secret} from {source}: {reason}"
        rule: secrets.cross-container
        subject: "{held} through {way}"
    fix: >-
      {iif(via = 'mount', 'Move ' || held || ' to a mount that ' || server || ' does not have',
      'Give the two containers a PID namespace each')}

  - id: cloud-metadata
    severity: high
    goal: ask cloud metadata for the machine's credentials
    from: [egress.metadata, egress.firewall-removable]
    for: >-
      SELECT * FROM access JOIN reach ON sender IS server AND category = asset
      WHERE kind = 'network' AND asset = 'metadata'
    steps:
      - holds: reaches
        text: "{who} {iif(reaches, 'can', 'may')} reach cloud metadata{' at ' || endpoint}: {route}"
        rule: "{iif(by_removal, 'egress.firewall-removable', 'egress.metadata')}"
      - text: On a cloud machine, that service hands out the machine's credentials
    fix: >-
      {CASE WHEN by_removal THEN '--cap-drop NET_ADMIN'
      WHEN 1 IN (SELECT host FROM namespaces WHERE kind = 'net') THEN sandbox
      WHEN (SELECT kind = 'container' AND pod IS NULL FROM target)
      THEN 'Run `harden egress` on the container, and keep its rules with `--unit`'
      ELSE 'Drop in the host''s firewall (Docker: DOCKER-USER) what this lists: ' ||
      '--query "SELECT endpoint FROM destinations WHERE category = ''metadata''"' END}

  - id: config-to-agent
    severity: high
    goal: choose what the client runs next, through ASSETS
    from: [mcp.config-writable]
    for: SELECT * FROM access WHERE kind = 'control'
    steps:
      - *escalate
      - holds: holds
        text: "{who} {can} rewrite the {source} {asset}: {reason}"
        rule: mcp.config-writable
        subject: "{asset}"
      - text: At its next start the client runs what the file says, with all of the agent's access
    fix: >-
      {CASE WHEN needs_means THEN '--security-opt no-new-privileges'
      WHEN sandboxed IS 0 THEN sandbox ELSE 'Mount ' || asset || ' and its folder read-only' END}

  - &host-files
    id: write-to-host-system
    severity: high
    goal: change the host's system or home files in ASSETS
    from: [mounts.host-system, mounts.host-credentials]
    for: >-
      SELECT access.*, host_path, part_of,
             iif(host_system, 'mounts.host-system', 'mounts.host-credentials') AS rule
      FROM access JOIN mounts ON mount_point = asset AND mounts.kind = 'bind'
      WHERE access.kind = 'host-path' AND (host_system OR host_credentials)
    steps:
      - *escalate
      - holds: holds
        text: "{who} {can} write in {asset}: {reason}"
      - text: "That is {coalesce('the host''s ' || host_path, 'a path of the host')}, mounted writable"
        rule: "{rule}"
        subject: "{part_of}"
    fix: "Mount {asset} read-only"

  - <<: *host-files
    id: write-to-host
    severity: low
    goal: leave files on the host, in ASSETS
    from: [mounts.host-path]
    for: >-
      SELECT access.*, host_path, part_of, 'mounts.host-path' AS rule
      FROM access JOIN mounts ON mount_point = asset AND mounts.kind = 'bind'
      WHERE access.kind = 'host-path' AND (host_system OR host_credentials) IS NOT 1

# Reader, secret or network, way, and whether it holds. A row with one end alone only names that.
graph: |
  SELECT coalesce(server, 'any MCP server'), asset, iif(kind = 'config', 'file', kind), holds
  FROM server_access JOIN secret_ways USING (kind)
  UNION ALL SELECT 'container ' || reader_container, secret, 'container', readable FROM crossings
            WHERE readable IS NOT 0
  UNION ALL SELECT coalesce(sender, 'any MCP server'), category, 'network', reaches FROM reach
  UNION ALL SELECT DISTINCT coalesce(server, 'any MCP server'), NULL, NULL, NULL FROM server_access
  UNION ALL SELECT name, NULL, NULL, NULL FROM mcp_servers WHERE transport = 'stdio' AND NOT disabled
  UNION ALL SELECT DISTINCT NULL, name, NULL, NULL FROM secrets
  UNION ALL SELECT NULL, category, 'network', NULL FROM container_reach
