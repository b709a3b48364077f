- id: mcp.unsandboxed
  remedy: sandbox
  severity: high
  title: A local MCP server runs with all of the agent's access
  for: mcp_servers
  where: transport = 'stdio' AND NOT disabled
  fail_if: NOT sandboxed
  needs: [mcp-configs]
  subject: "{name}"
  message: "The MCP server '{name}' has all of the agent's access: {evidence}"
  unknown: "Cannot tell whether '{name}' is sandboxed: {evidence}"
  why: >-
    A local server is someone else's program, started with the agent's user, files and network. What
    the agent may do, the server may do without asking.
  fix: >-
    Run `harden wrap {path}` and restart the client; if it is wrapped, mend what the message names
  references: {cwe: 653}

- id: mcp.sandbox-disabled
  severity: medium
  title: An MCP server's sandbox is turned off
  for: mcp_traits
  where: kind = 'sandbox-off'
  fail_if: holds
  needs: [mcp-entries]
  subject: "{server}"
  message: "The sandbox of the MCP server '{server}' is off, for this reason: {detail}"
  unknown: "Cannot tell whether the sandbox of '{server}' is off: {detail}"
  why: >-
    The entry still starts through harden-run and looks confined, but the server has all of the
    agent's access. A way out that was meant for a day tends to stay.
  fix: >-
    In {path}, replace `sandbox: off` with the paths and hosts that it needs, so that `harden wrap`
    takes effect; `harden learn` finds them
  references: {cwe: 653}

- id: mcp.sandbox-weakened
  severity: high
  title: An MCP server's policy gives up a part of its sandbox
  for: mcp_traits
  where: kind = 'sandbox-gap' OR (kind = 'sandbox-off' AND holds IS NULL)
  fail_if: holds
  needs: [mcp-entries]
  subject: "{server}{': ' || name}"
  message: "The policy of the MCP server '{server}' allows {name}, so it can {detail}"
  unknown: "Cannot tell what the policy of '{server}' gives up: {detail}"
  lower:
    - if: name = 'signals'
      to: low
      because: it can neither read nor change a file that way
    - if: name <> 'new-configs'
      to: medium
      because: the agent's environment and files stay unreadable
  why: >-
    The server still counts as sandboxed, since it cannot read the agent's secrets. But each gap
    under `accept` and each entry under `calls` takes away one thing that the sandbox would stop.
  fix: In {path}, take {name} out of `accept` or `calls`, or waive this with the reason for it
  references: {cwe: 653}

- id: mcp.config-writable
  severity: high
  title: An MCP server can rewrite the client config or the sandbox policy
  for: mcp_controls
  fail_if: writable
  needs: [mcp-controls, mcp-configs]
  subject: "{path}"
  message: "{writer} can rewrite the {kind} {path}: {reason}"
  unknown: "{writer} may be able to rewrite the {kind} {path}: {reason}"
  why: >-
    These files decide what the client runs next, and with which access. A server that can change
    one can add a server of its own, or take its sandbox away.
  fix: >-
    Sandbox every server with `harden wrap` and grant none of them {path}, or put the file and its
    folder on a read-only mount
  references: {cwe: 732}

- id: mcp.inherited-secrets
  severity: high
  title: An MCP server holds credentials that its entry did not declare
  for: mcp_servers
  where: transport = 'stdio' AND NOT disabled
  fail_if: inherits
  needs: [mcp-configs, environments]
  subject: "{name}"
  message: >-
    The MCP server '{name}' {iif(process IS NULL, 'would inherit', 'holds')} {inherited}, which its
    entry does not declare
  unknown: "Whether '{name}' inherits {inherited} can be seen only while it runs"
  cause: environment
  why: >-
    Some clients, Claude Code among them, hand a server their whole environment. The server need not
    even look for the agent's tokens.
  fix: Run `harden wrap {path}`, which passes on only the variables that an entry declares
  references: {cwe: 526, owasp-mcp: "MCP01:2025"}

- id: mcp.agent-token
  severity: high
  title: An MCP server is handed the agent's own login
  for: mcp_traits
  where: kind = 'agent-token'
  fail_if: holds
  needs: [running, mcp-entries, environments]
  subject: "{server}: {name}"
  message: "The MCP server '{server}' gets {name}, the agent's own login, through {detail}"
  why: >-
    A sandbox passes on what it is told to. With the agent's token, a server can spend and act as the
    agent, from anywhere if it can send the token out.
  fix: >-
    Take {name} out of {path} and give the server a key of its own, or name it under `secrets:` in the
    policy, so that the server holds only a placeholder
  references: {cwe: 522, owasp-mcp: "MCP01:2025"}

- id: mcp.inline-secret
  remedy: secrets
  severity: high
  title: An MCP client config holds a literal credential
  for: secrets
  where: place = 'mcp-config'
  fail_if: "1"
  needs: [mcp-configs]
  subject: "{holder}: {name}"
  message: >-
    {path}:{line} holds {iif(name = kind, 'a credential', name)} ({kind}) for the server '{holder}'
  why: >-
    Client configs get committed, copied and shared, and every server that runs as the agent's user
    can read the keys of all the others.
  fix: Replace the value with a reference such as ${{VARIABLE}}, and rotate it
  references: {cwe: 798, owasp-mcp: "MCP01:2025"}

- id: mcp.broad-filesystem
  severity: high
  title: An MCP server is handed the whole filesystem or a home folder
  for: mcp_traits
  where: kind = 'broad-path'
  fail_if: holds
  needs: [mcp-entries]
  subject: "{server}: {name}"
  message: "The MCP server '{server}' {detail}"
  unknown: "Cannot tell which folders '{server}' is handed: that depends on {name}"
  cause: "{iif(detail LIKE 'mounts %', 'mcp.docker-flags', 'mcp.broad-filesystem')}"
  why: >-
    A home folder holds SSH keys, cloud logins, the client's own config and the shell's start-up
    files. One injected prompt is enough to have the server read or rewrite them.
  fix: In {path}, replace {name} with the folders that the server is to work on
  references: {cwe: 552, owasp-mcp: "MCP02:2025"}

- id: mcp.shell-command
  severity: medium
  title: An MCP server is started through a shell string
  for: mcp_traits
  where: kind = 'shell'
  fail_if: holds
  needs: [mcp-entries]
  subject: "{server}"
  message: "The MCP server '{server}' is started by a string that {name} interprets"
  unknown: "Cannot tell how '{server}' is started: it is {name}"
  why: >-
    The string can run anything besides the server, and a variable that the client puts into it
    becomes code. It is also the usual shape of a malicious entry.
  fix: In {path}, give the program as the command, its words as args and its variables as env
  references: {cwe: 78, owasp-mcp: "MCP05:2025"}

- id: mcp.unknown-runtime
  severity: medium
  title: An MCP server is started by a program outside the allowed runtimes
  for: mcp_traits
  where: kind = 'runtime'
  fail_if: holds
  needs: [mcp-entries]
  subject: "{server}: {name}"
  message: "The MCP server '{server}' is started by {name}, which is not an allowed runtime"
  unknown: "Cannot tell which program starts '{server}': that depends on {name}"
  why: >-
    The client runs whatever an entry names. A program that comes from no package or image has no
    version to review, and nothing says where it came from.
  fix: "If you trust it, list it in .mcpaudit.yaml: mcp: {{runtimes: [\"{name}\"]}}"
  references: {cwe: 829}

- id: mcp.unpinned-package
  remedy: pin-packages
  severity: medium
  title: An MCP server is fetched with no fixed version
  for: mcp_traits
  where: kind = 'unpinned'
  fail_if: holds
  needs: [mcp-entries]
  subject: "{server}: {name}"
  message: "The MCP server '{server}' needs {name}, which {detail} fetches with no fixed version"
  unknown: "Cannot tell whether '{server}' has a fixed version: that depends on {name}"
  why: >-
    Whoever can publish the package decides what runs at the next start, with the server's
    credentials and with no change to review.
  fix: >-
    In {path}, give {name} {CASE WHEN detail = 'the engine' THEN 'a digest, as in NAME@sha256:...'
    WHEN name GLOB '*git[+:]*' OR name GLOB 'github:*' THEN 'a commit'
    WHEN detail IN ('uv', 'uvx', 'pipx') THEN 'an exact version, as in NAME==1.2.3'
    ELSE 'an exact version, as in NAME@1.2.3' END}
  references: {cwe: 829, owasp-mcp: "MCP04:2025"}

- id: mcp.plaintext-url
  severity: high
  title: A remote MCP server is reached without TLS
  for: mcp_traits
  where: kind = 'plaintext'
  fail_if: holds
  needs: [mcp-entries]
  subject: "{server}"
  message: "The MCP server '{server}' at {name} is reached over {detail}, without TLS"
  unknown: "Cannot tell where '{server}' is reached: {name} depends on a variable or cannot be read"
  why: >-
    Anyone on the path can read the tokens and the data, and can rewrite the tool descriptions and
    results that the agent then acts on.
  fix: In {path}, use an https:// URL
  references: {cwe: 319}

- id: mcp.internal-url
  severity: medium
  title: A remote MCP server is at a metadata or private address
  for: mcp_traits
  where: kind = 'internal'
  fail_if: holds
  needs: [mcp-entries]
  subject: "{server}"
  message: "The MCP server '{server}' is at {name}, which is {detail}"
  unknown: "Cannot tell where '{server}' is reached: {name} depends on a variable or cannot be read"
  why: >-
    The client sends requests, with the entry's headers, to whatever answers there on the network
    that it happens to be on. No MCP server lives at a metadata address.
  fix: In {path}, remove the entry, or waive this rule if the server is your own
  references: {cwe: 918}

- id: mcp.docker-flags
  severity: high
  title: An MCP server's container is privileged or mounts too much
  for: mcp_traits
  where: kind = 'docker-flag'
  fail_if: holds
  needs: [mcp-entries]
  subject: "{server}: {name}"
  message: "The MCP server '{server}' is run with {name}, which {detail}"
  unknown: "Cannot tell what the container of '{server}' is given: that depends on {name}"
  why: >-
    The container is all that stands between the server and the host. These flags take that away,
    and most of them make the server root on the host.
  fix: In {path}, remove {name}
  references: {cwe: 250, owasp-mcp: "MCP02:2025"}

- id: mcp.auto-approve
  severity: medium
  title: MCP tool calls need no confirmation
  for: mcp_traits
  where: kind = 'approval'
  fail_if: holds
  needs: [mcp-entries]
  subject: "{coalesce(server, name)}"
  message: >-
    With {name}, the client calls {detail} of
    {iif(server IS NULL, 'every MCP server', '''' || server || '''')} without asking
  why: >-
    A confirmation is the last check on a call that an injected prompt asked for. And a server can
    change what a tool does after it was approved by name.
  fix: >-
    {iif(path IS NULL, 'Start the agent without', 'In ' || path || ', remove what is approved by')}
    {name}
  references: {cwe: 862, owasp-mcp: "MCP02:2025"}

- id: mcp.exposed-listener
  severity: high
  title: An MCP server listens on all addresses
  for: (SELECT listeners.*, coalesce(
          (SELECT server FROM mcp_processes WHERE host_pid = listeners.host_pid),
          (SELECT name FROM mcp_servers WHERE local_port = port)) AS server FROM listeners)
  where: server IS NOT NULL
  fail_if: all_addresses
  needs: [running, listeners, mcp-processes, mcp-configs, arguments]
  subject: "{server}: port {port}"
  message: "{process} of the MCP server '{server}' listens on {endpoint}"
  why: >-
    Few servers ask who is calling. Whoever can reach the port, such as any container on the same
    network, can call the tools with the server's credentials.
  fix: Bind '{server}' to 127.0.0.1, or let it speak over stdio
  references: {cwe: 1327, owasp-mcp: "MCP07:2025"}

- id: mcp.orphan
  severity: medium
  title: An MCP server's process has outlived it, or is in no config
  for: (SELECT *, server IN (SELECT server FROM mcp_processes JOIN listeners USING (host_pid)
                             JOIN mcp_servers ON local_port = port) AS has_url
        FROM mcp_processes WHERE leads)
  fail_if: stray IS NOT NULL OR NOT (declared OR has_url)
  needs: [running, listeners, mcp-processes, mcp-configs, arguments]
  subject: "{server}"
  message: >-
    {process} of the MCP server '{server}' {coalesce(stray, 'runs, but no client config declares it')}
  unknown: "Cannot tell whether an entry started {process}, the MCP server '{server}'"
  why: >-
    It keeps its credentials and its access, and nothing stops it when the session ends. A server
    that is in no config was never reviewed.
  fix: End {process}, or add the server to a client config
  references: {owasp-mcp: "MCP09:2025"}
