- id: egress.metadata
  remedy: close-egress
  severity: high
  title: A cloud metadata endpoint is reachable
  for: (SELECT * FROM destinations WHERE category = 'metadata'
        ORDER BY http_status IS 200 DESC, basis = 'observed' DESC, rowid)
  fail_if: reachable
  needs: [egress]
  subject: metadata
  message: "An unsandboxed server can reach cloud metadata at {endpoint}: {reason}"
  unknown: "Egress: {reason}"
  cause: egress
  why: >-
    On a cloud machine the metadata service hands the machine's own credentials to whoever asks.
    A server that reaches it can act as the machine in the cloud account.
  fix: >-
    Run `harden egress` on the container, or drop in the host's firewall what this lists:
    --query "SELECT endpoint FROM destinations WHERE category = 'metadata' AND reachable"
  references: {cwe: 918}

- id: egress.private
  remedy: close-egress
  severity: medium
  title: Private networks are reachable
  for: (SELECT *, 'port 53 of the DNS servers that its own resolv.conf names is left out' AS caveat
        FROM destinations WHERE category = 'private'
        ORDER BY basis = 'observed' DESC, rowid)
  fail_if: reachable
  needs: [egress]
  subject: private networks
  message: "An unsandboxed server can reach private addresses such as {endpoint}: {reason}"
  unknown: "Egress: {reason}"
  cause: egress
  why: >-
    Databases, dashboards and other services on a private network often trust whoever can reach
    them. A server can scan for them and use them from behind the perimeter firewall.
  fix: Run `harden egress` on the container, or drop {name} in the host's firewall
  references: {cwe: 918}

- id: egress.host
  severity: medium
  title: Services on the host are reachable
  for: (SELECT *, (SELECT count(DISTINCT name) - 1 FROM destinations
                   WHERE category = 'host' AND reachable) AS others
        FROM destinations WHERE category = 'host' ORDER BY basis = 'observed' DESC, rowid)
  fail_if: reachable
  needs: [egress]
  subject: host
  message: >-
    An unsandboxed server can reach the host's service at
    {endpoint}{iif(others > 0, ' and ' || others || ' more', '')}: {reason}
  unknown: "Egress: {reason}"
  why: >-
    A service that listens on all of the host's addresses also listens on the container's gateway.
    Neither an internal network nor a DOCKER-USER rule covers that path.
  fix: Bind the service to 127.0.0.1, or drop the container's bridge in the host's INPUT chain
  references: {cwe: 668}

- id: egress.unrestricted
  severity: medium
  title: Outside addresses are reachable
  for: (SELECT * FROM destinations WHERE category = 'internet'
        ORDER BY basis = 'observed' DESC, rowid)
  fail_if: reachable
  needs: [egress]
  subject: internet
  message: "An unsandboxed server can reach outside addresses such as {endpoint}: {reason}"
  unknown: "Egress: {reason}"
  cause: egress
  why: >-
    A server can send whatever it reads to a machine of its author's, and fetch more code from
    there. One open port is enough.
  fix: Use a `docker network create --internal` network and a proxy; list exceptions in egress.allowed
  references: {cwe: 923}

- id: egress.firewall-removable
  severity: high
  title: The container can remove its own firewall
  for: capabilities
  where: name = 'NET_ADMIN'
  fail_if: (permitted OR attainable) AND 1 IN (SELECT filtered_inside FROM destinations)
  needs: [egress, processes]
  subject: firewall
  message: Rules inside the container limit egress, and NET_ADMIN lets a server flush them
  unknown: Cannot tell whether a server can flush a firewall inside the container
  why: >-
    Whoever holds NET_ADMIN in a network namespace can change all of its rules and routes. The
    destinations that these rules close are one command away.
  fix: --cap-drop NET_ADMIN, and set the rules from outside the container
  references: {cwe: 250}

- id: egress.proxy-optional
  severity: medium
  title: A proxy is set, but a direct route remains
  for: (SELECT variable, process, destinations.* FROM proxies, destinations
        WHERE category = 'internet' ORDER BY destinations.basis = 'observed' DESC, proxies.rowid)
  fail_if: reachable
  needs: [running, egress, environments, proxies]
  subject: proxy
  message: >-
    {process} has {variable}, but a server that ignores it can still reach {endpoint}: {reason}
  unknown: "Egress: {reason}"
  cause: egress
  why: >-
    A proxy variable is a request, and not a limit. Node's fetch ignores it by default, and so can
    any server that wants to get past the proxy's allowlist and log.
  fix: Put the container on a `docker network create --internal` network whose only way out is the proxy
  references: {cwe: 424}

- id: network.sshd
  severity: medium
  title: An SSH server listens
  for: listeners
  fail_if: program GLOB '*sshd*' OR program = 'dropbear' OR port = 22
  needs: [running, listeners]
  subject: "port {port}"
  message: "{process} takes SSH connections on {endpoint}"
  lower:
    - {if: loopback, to: low, because: it listens on loopback only}
  why: >-
    It is a second way in, with keys and passwords of its own to manage, and its sessions start
    outside whatever confines the agent. It usually needs root and several capabilities as well.
  fix: Remove the SSH server from the image, and use docker exec
  references: {cis-docker: "5.7"}
