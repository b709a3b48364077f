# The Pod Security Standards, v1.37. They judge spelling, not effect: a pod's field counts even where
# each container overrides it. The restricted profile has all of the baseline's rules, and its own
# find only what those let through.

- &baseline
  id: pss.privileged
  remedy: capabilities
  severity: high
  profiles: [pss-baseline, pss-restricted]
  title: "Baseline: no privileged containers"
  for: settings
  where: kind = 'field' AND name = 'securityContext.privileged'
  fail_if: value = 'true'
  needs: [pod-fields]
  subject: "{name}"
  message: "{name} is {value}"
  why: A namespace that enforces the baseline or the restricted standard rejects such a pod.
  fix: Remove {name}

- <<: *baseline
  id: pss.host-process
  remedy: restricted
  title: "Baseline: no Windows host processes"
  where: kind = 'field' AND name GLOB '*securityContext.windowsOptions.hostProcess'

- <<: *baseline
  id: pss.host-namespaces
  remedy: restricted
  title: "Baseline: no namespaces of the host"
  where: kind = 'field' AND name IN ('spec.hostNetwork', 'spec.hostPID', 'spec.hostIPC')

- <<: *baseline
  id: pss.capabilities
  remedy: capabilities
  title: "Baseline: no added capabilities beyond the defaults, nor NET_RAW"
  where: kind = 'field' AND name = 'securityContext.capabilities.add'
  fail_if: >-
    value NOT IN ('AUDIT_WRITE', 'CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID', 'KILL', 'MKNOD',
                  'NET_BIND_SERVICE', 'SETFCAP', 'SETGID', 'SETPCAP', 'SETUID', 'SYS_CHROOT')
  subject: "{value}"
  message: "{name} has {value}"
  fix: Remove {value} from {name}

- <<: *baseline
  id: pss.host-path
  remedy: restricted
  title: "Baseline: no hostPath volumes"
  where: kind = 'field' AND name = 'spec.volumes.hostPath'
  fail_if: 1
  subject: "{value}"
  message: The volume {value} is a hostPath
  fix: Use an emptyDir or a persistentVolumeClaim for {value}

- <<: *baseline
  id: pss.host-ports
  remedy: restricted
  title: "Baseline: no host ports"
  where: kind = 'field' AND name = 'ports.hostPort'
  fail_if: value <> '0'
  subject: "{value}"
  fix: Remove the hostPort {value}, and use a Service

- <<: *baseline
  id: pss.probe-host
  remedy: restricted
  title: "Baseline: no host in a probe or lifecycle hook"
  where: kind = 'field' AND (name GLOB '*.httpGet.host' OR name GLOB '*.tcpSocket.host')
  fail_if: value <> ''

- <<: *baseline
  id: pss.apparmor
  remedy: restricted
  title: "Baseline: AppArmor is not turned off"
  where: >-
    kind = 'field' AND (name GLOB '*securityContext.appArmorProfile.type'
                        OR name GLOB 'metadata.annotations.container.apparmor.*')
  fail_if: >-
    iif(name GLOB 'metadata.*', value NOT IN ('', 'runtime/default') AND value NOT GLOB 'localhost/*',
        value = 'Unconfined')
  fix: Set {name} to {iif(name GLOB 'metadata.*', 'runtime/default', 'RuntimeDefault')}

- <<: *baseline
  id: pss.selinux
  remedy: restricted
  title: "Baseline: no SELinux user or role, and only a container's type"
  where: kind = 'field' AND name GLOB '*securityContext.seLinuxOptions.*' AND name NOT GLOB '*.level'
  fail_if: >-
    value <> '' AND NOT (name GLOB '*.type' AND value IN ('container_t', 'container_init_t',
                                                          'container_kvm_t', 'container_engine_t'))

- <<: *baseline
  id: pss.proc-mount
  remedy: restricted
  title: "Baseline: /proc is masked, unless the pod has a user namespace"
  where: kind = 'field' AND name = 'securityContext.procMount'
  fail_if: >-
    value <> 'Default' AND NOT EXISTS
    (SELECT 1 FROM settings WHERE kind = 'field' AND name = 'spec.hostUsers' AND value = 'false')

- <<: *baseline
  id: pss.seccomp
  remedy: seccomp
  title: "Baseline: seccomp is not turned off"
  where: kind = 'field' AND name GLOB '*securityContext.seccompProfile.type'
  fail_if: value = 'Unconfined'
  fix: Set {name} to RuntimeDefault

- <<: *baseline
  id: pss.sysctls
  remedy: restricted
  title: "Baseline: only safe sysctls"
  where: kind = 'field' AND name = 'spec.securityContext.sysctls.name'
  fail_if: >-
    value NOT IN ('kernel.shm_rmid_forced', 'net.ipv4.ip_local_port_range',
      'net.ipv4.ip_local_reserved_ports', 'net.ipv4.ip_unprivileged_port_start',
      'net.ipv4.ping_group_range', 'net.ipv4.tcp_fin_timeout', 'net.ipv4.tcp_keepalive_intvl',
      'net.ipv4.tcp_keepalive_probes', 'net.ipv4.tcp_keepalive_time', 'net.ipv4.tcp_notsent_lowat',
      'net.ipv4.tcp_rmem', 'net.ipv4.tcp_slow_start_after_idle', 'net.ipv4.tcp_syncookies',
      'net.ipv4.tcp_wmem')
  subject: "{value}"
  message: The pod sets the sysctl {value}
  fix: Remove {value} from securityContext.sysctls

- &restricted
  <<: *baseline
  id: pss.volume-types
  remedy: restricted
  severity: medium
  profiles: [pss-restricted]
  title: "Restricted: only the listed types of volume"
  where: kind = 'field' AND name GLOB 'spec.volumes.*' AND name <> 'spec.volumes.hostPath'
  fail_if: >-
    substr(name, 14) NOT IN ('configMap', 'csi', 'downwardAPI', 'emptyDir', 'ephemeral', 'image',
                             'persistentVolumeClaim', 'projected', 'secret')
  subject: "{value}"
  message: The volume {value} is of the type {substr(name, 14)}
  why: A namespace that enforces the restricted standard rejects such a pod.
  fix: Use a persistentVolumeClaim for {value}

- <<: *restricted
  id: pss.privilege-escalation
  remedy: no-new-privileges
  title: "Restricted: allowPrivilegeEscalation is false"
  # With no such row, an aggregate still gives one, of NULLs.
  for: >-
    (SELECT max(value) AS value, path, line FROM settings
     WHERE kind = 'field' AND name = 'securityContext.allowPrivilegeEscalation')
  where: 1
  fail_if: value IS NOT 'false'
  not_applicable_if: &on-windows >-
    EXISTS (SELECT 1 FROM settings WHERE kind = 'field' AND name = 'spec.os.name' AND value = 'windows')
  subject: allowPrivilegeEscalation
  message: securityContext.allowPrivilegeEscalation is {coalesce(value, 'not set')}
  fix: "securityContext.allowPrivilegeEscalation: false"

- <<: *restricted
  id: pss.run-as-non-root
  remedy: non-root-user
  title: "Restricted: runAsNonRoot is true, unless the pod has a user namespace"
  # One false outweighs a true, and sorts before it.
  for: >-
    (SELECT name, min(value) AS value, path, line FROM settings
     WHERE kind = 'field' AND name GLOB '*securityContext.runAsNonRoot')
  where: 1
  fail_if: value IS NOT 'true'
  not_applicable_if: &in-user-namespace >-
    EXISTS (SELECT 1 FROM settings WHERE kind = 'field' AND name = 'spec.hostUsers' AND value = 'false')
  subject: runAsNonRoot
  message: "{coalesce(name || ' is false', 'Neither the container nor its pod sets runAsNonRoot')}"
  fix: Set {coalesce(name, 'securityContext.runAsNonRoot')} to true

- <<: *restricted
  id: pss.run-as-user
  remedy: non-root-user
  title: "Restricted: runAsUser is not 0, unless the pod has a user namespace"
  where: kind = 'field' AND name GLOB '*securityContext.runAsUser'
  fail_if: value = '0'
  not_applicable_if: *in-user-namespace
  subject: "{name}"
  message: "{name} is 0"
  fix: Set {name} to 1000

- <<: *restricted
  id: pss.seccomp-required
  remedy: seccomp
  title: "Restricted: a seccomp profile is named"
  for: >-
    (SELECT count(*) AS named FROM settings
     WHERE kind = 'field' AND name GLOB '*securityContext.seccompProfile.type')
  where: 1
  fail_if: NOT named
  not_applicable_if: *on-windows
  subject: seccompProfile
  message: Neither the container nor its pod names a seccomp profile
  fix: "securityContext.seccompProfile.type: RuntimeDefault"

- <<: *restricted
  id: pss.capabilities-dropped
  remedy: capabilities
  title: "Restricted: ALL capabilities are dropped"
  for: >-
    (SELECT max(value = 'ALL') AS drops_all, path, line FROM settings
     WHERE kind = 'field' AND name = 'securityContext.capabilities.drop')
  where: 1
  fail_if: drops_all IS NOT 1
  not_applicable_if: *on-windows
  subject: ALL
  message: securityContext.capabilities.drop does not have ALL, in capitals
  fix: "securityContext.capabilities.drop: [ALL]"

- <<: *restricted
  id: pss.capabilities-added
  remedy: capabilities
  title: "Restricted: no added capability but NET_BIND_SERVICE"
  where: kind = 'field' AND name = 'securityContext.capabilities.add'
  fail_if: >-
    value IN ('AUDIT_WRITE', 'CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID', 'KILL', 'MKNOD', 'SETFCAP',
              'SETGID', 'SETPCAP', 'SETUID', 'SYS_CHROOT')
  message: "{name} has {value}"
  fix: Remove {value} from {name}

- <<: *restricted
  id: pss.proc-mount-restricted
  remedy: restricted
  title: "Restricted: /proc is masked in a user namespace too"
  where: kind = 'field' AND name = 'securityContext.procMount'
  fail_if: >-
    value <> 'Default' AND EXISTS
    (SELECT 1 FROM settings WHERE kind = 'field' AND name = 'spec.hostUsers' AND value = 'false')
  subject: "{name}"
  message: "{name} is {value}"
  fix: Remove {name}
