# One scanner on each node. It is not privileged and has no API token, no runtime socket and none of
# the node's network. Still, hostPID with SYS_PTRACE is enough to become root there: see
# docs/cluster.md.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: mcpaudit
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: mcpaudit
  template:
    metadata:
      labels:
        app.kubernetes.io/name: mcpaudit
    spec:
      # Containers are found by their processes. The node's bundles, cgroups and network are read
      # through /proc too, so none of them is mounted. Without it the scan is an error.
      hostPID: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists # a tainted node has containers too
      containers:
        - name: scanner
          image: mcpaudit:0.1.0
          command: [scan-node]
          args: [--all] # any options of mcpaudit, such as --agents
          env:
            - name: SCAN_INTERVAL # seconds
              value: "3600"
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          securityContext:
            # Kubernetes gives capabilities to no other user.
            runAsUser: 0
            runAsGroup: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            # The runtime's AppArmor profile lets a process inspect only those under the same
            # profile, and SELinux keeps each container from every other.
            appArmorProfile: {type: Unconfined}
            seLinuxOptions: {type: spc_t}
            capabilities:
              drop: [ALL]
              add:
                # Opens the root, namespaces and environment of another process. Without it the
                # scan is incomplete: files, secrets, namespaces, limits and egress are unknown.
                - SYS_PTRACE
                # Reads other users' files. Without it the scan of a container that does not run as
                # root is incomplete, and its secrets are unknown.
                - DAC_READ_SEARCH
                # Enters the network namespaces of the pods and the node, and the node's cgroup
                # namespace. Without it egress and listeners are unknown, and limits may be.
                - SYS_ADMIN
                # Lists the firewalls there. Without it, what a pod can reach is unknown.
                - NET_ADMIN
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {cpu: "1", memory: 512Mi}
          volumeMounts:
            - {name: reports, mountPath: /var/lib/mcpaudit}
            - {name: metrics, mountPath: /var/lib/node_exporter/textfile_collector}
      volumes:
        # The last report is the history. In an emptyDir, each new pod would find everything new.
        - name: reports
          hostPath: {path: /var/lib/mcpaudit, type: DirectoryOrCreate}
        # The node exporter's --collector.textfile.directory. An emptyDir here turns metrics off.
        - name: metrics
          hostPath: {path: /var/lib/node_exporter/textfile_collector, type: DirectoryOrCreate}
