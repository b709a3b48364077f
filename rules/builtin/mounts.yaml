- id: mounts.runtime-socket
  severity: critical
  title: A container engine's socket is reachable
  for: runtime_sockets
  fail_if: reachable
  needs: [mounts, sockets]
  subject: "{socket}"
  message: >-
    {socket} is a container engine's socket{coalesce(' (' || host_path || ' on the host)', '')}
  unknown: "{reason}"
  why: >-
    Whoever can talk to the engine can start a privileged container with the host's root in it. A
    read-only mount does not stop a connection.
  fix: Remove the -v that brings in {socket}
  fix_in:
    compose: "Remove the volume that brings in {socket}"
    kubernetes: "Remove the hostPath volume that brings in {socket}"
  settings: ["mount {socket}", "mount {(SELECT mount_point FROM mounts WHERE kind = 'bind' AND instr(socket, mount_point) = 1)}"]
  references: {cis-docker: "5.32", cwe: 668}

- id: mounts.host-system
  severity: high
  title: A system folder of the host is mounted
  for: mounts
  fail_if: host_system
  needs: [mounts]
  subject: "{part_of}"
  message: &from-host >-
    The host's {host_path} is mounted at {mount_point},
    {iif(read_only, 'read-only', 'writable')}
  unknown: &origin-unknown >-
    Where {mount_point} comes from cannot be seen{coalesce('. ' || reason, ' from inside this sandbox')}
  cause: "mount {part_of}"
  why: >-
    The host's system folders hold its accounts, keys and sockets, and programs and jobs that it
    runs as root. To write there is to run code on the host.
  fix: &remove-mount Remove -v {host_path}:{mount_point}, or mount only the files that are needed
  fix_in: &remove-mount-in
    compose: "Remove the volume at {mount_point}, or mount only the files that are needed"
    kubernetes: "Remove the hostPath volume at {mount_point}"
  settings: &mount ["mount {part_of}"]
  identity: &source ["{host_path}", "{read_only}"]
  references: {cis-docker: "5.6", cwe: 668}

- id: mounts.host-credentials
  severity: high
  title: A home or credential folder of the host is mounted
  for: mounts
  fail_if: host_credentials
  needs: [mounts]
  subject: "{part_of}"
  message: *from-host
  unknown: *origin-unknown
  cause: "mount {part_of}"
  why: >-
    A home folder holds SSH and cloud keys, and start-up files that run at the next login. They open
    far more than the container does.
  fix: *remove-mount
  fix_in: *remove-mount-in
  identity: *source
  settings: *mount
  references: {cwe: 522}

- id: mounts.writable-root
  remedy: read-only-root
  severity: medium
  title: The root filesystem is writable
  for: mounts
  where: kind = 'root'
  fail_if: NOT read_only
  needs: [mounts]
  subject: /
  message: The root filesystem is writable, so what a server plants there survives a restart
  unknown: "{reason}"
  cause: writable files
  why: >-
    A server can replace the programs and start-up files that its user owns, and so come back after
    it is removed from the config.
  fix: --read-only --tmpfs /tmp
  fix_in:
    compose: "read_only: true, and tmpfs: [/tmp]"
    kubernetes: "securityContext.readOnlyRootFilesystem: true, and an emptyDir at /tmp"
  settings: [read-only]
  references: {cis-docker: "5.13", cwe: 732}

- id: mounts.writable-exec
  remedy: noexec-scratch
  severity: low
  title: Scratch space lacks noexec, nosuid or nodev
  for: mounts
  where: kind <> 'root' AND NOT (noexec AND nosuid AND nodev)
  fail_if: workload_writable
  needs: [mounts]
  subject: "{part_of}"
  message: >-
    {mount_point} is writable and lacks {substr(iif(noexec, '', ', noexec') ||
    iif(nosuid, '', ', nosuid') || iif(nodev, '', ', nodev'), 3)}
  unknown: Who can write to the container's mounts cannot be seen from here
  cause: writable files
  why: >-
    A server can download a program there and run it. noexec does not stop scripts, and npx and uvx
    need a cache from which they can execute.
  fix: >-
    {iif(mount_point = '/dev', 'Run as a user other than root',
    'Mount ' || mount_point || ' read-only, or as --tmpfs ' || mount_point ||
    ':noexec,nosuid,nodev')}
  fix_in:
    compose: "Add :ro to {mount_point}, or list it under tmpfs:"
    kubernetes: "Mount {mount_point} with readOnly: true if nothing has to write there"
  settings: *mount
  references: {cwe: 732}

- id: mounts.proc-unmasked
  remedy: restricted
  severity: high
  title: Kernel files in /proc or /sys are writable or unmasked
  for: kernel_files
  fail_if: writable OR unmasked
  needs: [kernel-files]
  subject: kernel files
  message: >-
    {name} is {iif(writable, 'writable', 'not masked')}{(SELECT iif(count(*) > 1, ', and ' ||
    (count(*) - 1) || ' more kernel files are exposed', '') FROM kernel_files
    WHERE writable OR unmasked)}
  lower:
    - if: NOT writable
      to: medium
      because: the files can only be read
    - if: (SELECT user_namespace FROM target)
      to: medium
      because: the container's root does not own them
  caused_by: [privilege.privileged]
  why: >-
    Through /proc/sys/kernel/core_pattern or a cgroup's release agent, root in a container names a
    program for the host to run. The masked files show the kernel's memory, keys and timers.
  fix: Remove --security-opt systempaths=unconfined or unmask, and any mount over /proc or /sys
  fix_in:
    compose: "Remove systempaths=unconfined from security_opt"
    kubernetes: "Remove securityContext.procMount"
  settings: [unmasked true, privileged]
  references: {cwe: 668}

- id: mounts.device
  severity: medium
  title: A device of the host is available
  for: devices
  fail_if: "1"
  needs: [devices]
  subject: "{name}"
  message: "The container has {name}{coalesce(', a ' || type || ' device of the host', '')}"
  caused_by: [privilege.privileged]
  why: >-
    A device is a direct way into its driver in the host's kernel, and a disk gives every file on
    it, past all permissions.
  fix: Remove the --device or --device-cgroup-rule that gives {name}
  fix_in:
    compose: "Remove {name} from devices or device_cgroup_rules"
  settings: ["device {name}", privileged true, device]
  references: {cis-docker: "5.18", cwe: 668}

- id: mounts.propagation
  severity: high
  title: A mount is shared with the host
  for: mounts
  fail_if: shared
  needs: [mounts]
  subject: "{part_of}"
  message: Mounts that the container makes below {mount_point} appear on the host
  why: >-
    With shared propagation, a process that can mount lays its own files over the host's.
  fix: Use rprivate or rslave, not shared or rshared, for {mount_point}
  fix_in:
    kubernetes: "Use mountPropagation: None or HostToContainer for {mount_point}"
  settings: *mount
  references: {cis-docker: "5.20", cwe: 668}

- id: mounts.host-path
  severity: low
  title: A path of the host is mounted
  for: mounts
  where: kind = 'bind' AND NOT (read_only AND mount_point LIKE '/run/secrets/%')
  fail_if: reason IS NULL OR host_path <> ''
  needs: [mounts]
  subject: "{part_of}"
  message: >-
    {coalesce('The host''s ' || host_path, 'A path of the host')} is mounted at {mount_point},
    {iif(read_only, 'read-only', 'writable')}
  cause: >-
    {iif(host_system OR host_credentials, 'mount ' || part_of, 'host paths')}
  why: >-
    What a server writes there is on the host, where a Git hook or a build script may run it. What
    is put there later is the server's to read.
  fix: Use a named volume for {mount_point}, or mount no more than is needed, read-only
  fix_in: {kubernetes: "Use an emptyDir or a claim for {mount_point}"}
  settings: *mount
  references: {cwe: 668}
