# Rules over the fields of a pod as they are spelled; docs/kubernetes.md says how those are named.
# A container's "securityContext.…" sorts before the pod's "spec.securityContext.…", so min(name)
# picks the row that takes effect. With no such row it gives one of NULLs.

- id: privilege.non-root-not-enforced
  remedy: non-root-user
  severity: low
  title: runAsNonRoot is not set
  for: >-
    (SELECT min(name), value, path, line FROM settings
     WHERE kind = 'field' AND name GLOB '*securityContext.runAsNonRoot')
  fail_if: value IS NOT 'true'
  needs: [pod-fields]
  subject: runAsNonRoot
  message: >-
    runAsNonRoot is {coalesce(value, 'not set')}, so the kubelet would not refuse a root user
  caused_by: [privilege.root]
  why: >-
    With runAsNonRoot the kubelet refuses a container that would run as uid 0, whatever a later
    image or edit says about its user.
  fix: "securityContext.runAsNonRoot: true"
  references: {cwe: 250}

- id: privilege.host-process
  remedy: restricted
  severity: critical
  title: A Windows host process
  for: >-
    (SELECT min(name), value, path, line FROM settings
     WHERE kind = 'field' AND name GLOB '*securityContext.windowsOptions.hostProcess')
  fail_if: value IS 'true'
  needs: [pod-fields]
  subject: hostProcess
  message: The container runs as a process of the Windows node, with no isolation
  why: A host process has the node's files, network and devices, as one of the node's accounts.
  fix: Remove securityContext.windowsOptions.hostProcess
  references: {cwe: 250}

- id: secrets.service-account
  remedy: service-account
  severity: low
  title: A Kubernetes API token is mounted
  # The pod's "spec.…" sorts after "ServiceAccount.…", and overrides it.
  for: >-
    (SELECT 'automounted' AS token, max(name) AS name, value IS NOT 'false' AS mounted, path, line
     FROM settings WHERE kind = 'field' AND name GLOB '*.automountServiceAccountToken'
     UNION ALL
     SELECT value, name, 1, path, line
     FROM settings WHERE kind = 'field' AND name = 'volumeMounts.serviceAccountToken')
  fail_if: mounted
  needs: [pod-fields]
  subject: "{token}"
  message: >-
    The service account's API token is mounted
    {iif(token = 'automounted', iif(name IS NULL, 'by default', 'on request'), 'at ' || token)}, and
    any MCP server in this container can read it
  why: >-
    The token lets whoever reads it use the Kubernetes API with all the rights of the pod's service
    account. Few agents need that.
  fix: >-
    {iif(token = 'automounted', 'Set automountServiceAccountToken: false in the pod''s spec',
    'Remove the mount, or give its token an audience other than the API server')}
  references: {cwe: 522}

- id: seccomp.unset
  remedy: seccomp
  severity: medium
  title: A pod names no seccomp profile
  for: >-
    (SELECT count(*) AS named FROM settings
     WHERE kind = 'field' AND name GLOB '*securityContext.seccompProfile.type')
  fail_if: NOT named
  not_applicable_if: >-
    EXISTS (SELECT 1 FROM settings WHERE kind = 'field' AND name = 'spec.os.name' AND value = 'windows')
  needs: [pod-fields]
  subject: seccompProfile
  message: Neither the container nor its pod names a seccomp profile
  cause: seccomp
  caused_by: [seccomp.disabled]
  why: >-
    Unlike Docker, Kubernetes loads no filter unless the pod asks for one or the kubelet runs with
    seccompDefault.
  fix: "securityContext.seccompProfile.type: RuntimeDefault"
  references: {cwe: 693}

- id: mounts.volume-type
  remedy: restricted
  severity: low
  title: A volume of a type outside the restricted list
  for: settings
  # A hostPath is for mounts.host-path.
  where: kind = 'field' AND name GLOB 'spec.volumes.*' AND name <> 'spec.volumes.hostPath'
  fail_if: >-
    substr(name, 14) NOT IN ('configMap', 'csi', 'downwardAPI', 'emptyDir', 'ephemeral', 'image',
                             'persistentVolumeClaim', 'projected', 'secret')
  needs: [pod-fields]
  subject: "{value}"
  message: The volume {value} is of the type {substr(name, 14)}
  why: >-
    With such a volume the pod's author chooses which server or disk the node attaches. A claim
    leaves that to whoever runs the cluster.
  fix: Use a persistentVolumeClaim for {value}
  references: {cwe: 668}

- id: network.probe-host
  remedy: restricted
  severity: medium
  title: A probe or hook names another host
  for: settings
  where: kind = 'field' AND (name GLOB '*.httpGet.host' OR name GLOB '*.tcpSocket.host')
  fail_if: value <> ''
  needs: [pod-fields]
  subject: "{name}"
  message: "{name} makes the kubelet connect to {value}"
  why: >-
    The kubelet makes the connection from the node, so it reaches what no network policy of the pod
    covers, such as the node's own services or the cloud's metadata.
  fix: Remove {name}; it defaults to the pod's address
  references: {cwe: 918}
