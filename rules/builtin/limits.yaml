- id: limits.memory
  remedy: limits
  severity: low
  title: No memory limit
  for: limits
  where: resource = 'memory'
  fail_if: NOT limited
  needs: [limits]
  subject: "{resource}"
  message: Nothing limits the container's memory
  unknown: "{reason}"
  cause: limits
  why: One server that leaks or floods can make the host kill other workloads.
  fix: &set-limits --memory 2g --cpus 2 --pids-limit 512, or what the workload is measured to need
  fix_in: &set-limits-in
    compose: "mem_limit: 2g, cpus: 2 and pids_limit: 512, or what the workload is measured to need"
    kubernetes: "resources.limits: {{memory: 2Gi, cpu: 2}}, or what the workload is measured to need"
  settings: &limit ["limit {resource}"]
  references: {cis-docker: "5.11", cwe: 770}

- id: limits.cpu
  remedy: limits
  severity: low
  title: No CPU limit
  for: limits
  where: resource = 'cpu'
  fail_if: NOT limited
  needs: [limits]
  subject: "{resource}"
  message: Nothing limits the container's CPU time
  unknown: "{reason}"
  cause: limits
  why: A server that spins or mines can use every core of the host.
  fix: *set-limits
  fix_in: *set-limits-in
  settings: *limit
  references: {cis-docker: "5.12", cwe: 770}

- id: limits.pids
  remedy: limits
  severity: low
  title: No limit on processes
  for: limits
  where: resource = 'pids'
  fail_if: NOT limited
  needs: [limits]
  subject: "{resource}"
  message: Nothing limits the number of the container's processes
  unknown: "{reason}"
  cause: limits
  why: >-
    A server that keeps forking uses up the host's process table. Threads count too: three servers
    started by npx need about 70.
  fix: *set-limits
  fix_in: *set-limits-in
  settings: *limit
  references: {cis-docker: "5.29", cwe: 770}

- id: limits.ulimit
  severity: info
  title: The engine's default ulimits are overridden
  profiles: [cis-docker]
  for: settings
  where: kind = 'ulimit'
  fail_if: name <> ''
  needs: [run-options, settings]
  subject: "{name}"
  message: "The ulimit {name} is set for this container{coalesce(', to ' || value, '')}"
  why: A limit that is set for the whole engine protects the host only while no container lifts it.
  fix: Remove the ulimit {name}, unless the workload is measured to need it
  references: {cis-docker: "5.19", cwe: 770}

- id: limits.restart
  severity: info
  title: The container is restarted without end
  profiles: [cis-docker]
  for: settings
  where: kind = 'restart'
  fail_if: value <> 'no' AND value NOT GLOB 'on-failure:[1-5]'
  needs: [run-options, settings]
  subject: restart policy
  message: "The restart policy is {value}"
  unknown: "{doubt}"
  why: A container that always comes back hides its crashes, and gives an exploit any number of tries.
  fix: --restart on-failure:5
  fix_in: {compose: "restart: on-failure:5"}
  references: {cis-docker: "5.15", cwe: 770}

- id: limits.cgroup-parent
  severity: info
  title: The container is put under a cgroup of the user's choice
  profiles: [cis-docker]
  for: settings
  where: kind = 'cgroup-parent'
  fail_if: value <> ''
  needs: [run-options, settings]
  subject: cgroup parent
  message: "The container's cgroup is put under {coalesce(value, 'another')}"
  why: There it escapes the limits that are set for all of the engine's containers.
  fix: Remove the cgroup parent
  references: {cis-docker: "5.25", cwe: 770}
