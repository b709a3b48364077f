- id: network.all-interfaces
  remedy: loopback-ports
  severity: medium
  title: A port is published on every address of the host
  for: settings
  where: kind = 'port'
  fail_if: options IN ('', '0.0.0.0', '::', '[::]')
  needs: &run-options [run-options, settings]
  subject: "{name}"
  message: "Port {name} is published on every address of the host"
  unknown: "{doubt}"
  why: >-
    Anyone who reaches the host then reaches the port, and the engine's rules come before those of
    ufw and the like. Many MCP servers ask for no authentication.
  fix: "Put 127.0.0.1: in front of the published port"
  fix_in: {kubernetes: "Use a Service in place of hostPort, or set hostIP: 127.0.0.1"}
  references: {cis-docker: "5.14", cwe: 1327}

- id: network.privileged-port
  severity: info
  title: A port below 1024 of the host is taken
  profiles: [cis-docker]
  for: settings
  where: kind = 'port'
  fail_if: CAST(value AS INTEGER) BETWEEN 1 AND 1023
  needs: *run-options
  subject: "{name}"
  message: "Port {name} is published as port {value} of the host"
  unknown: "{doubt}"
  why: Clients take a port below 1024 for a service that the host's administrator runs.
  fix: Publish {name} on a port above 1023
  references: {cis-docker: "5.8"}

- id: network.published-port
  severity: info
  title: A port is published
  profiles: [cis-docker]
  for: settings
  where: kind = 'port'
  fail_if: name <> ''
  needs: *run-options
  subject: "{name}"
  message: "Port {coalesce(name, 'of unknown number')} is published on the host"
  why: Each published port is a way in. Only a person can say whether it is needed.
  fix: Stop publishing {name}, or waive this finding with the reason that it is needed
  references: {cis-docker: "5.9"}

- id: network.default-bridge
  severity: info
  title: The container is on the engine's default bridge
  profiles: [cis-docker]
  for: settings
  where: kind = 'network'
  fail_if: value = 'default-bridge'
  needs: *run-options
  subject: bridge
  message: The container is on the default bridge, with every other that names no network
  unknown: "{doubt}"
  why: Containers on one bridge reach each other's ports, and can answer ARP for each other.
  fix: Put it on a network of its own
  references: {cis-docker: "5.30", cwe: 653}
