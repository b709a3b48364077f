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
      hostPID: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      containers:
        - name: scanner
          image: mcpaudit:0.1.0
          command: [scan-node]
          args: [--all]
          env:
            - name: SCAN_INTERVAL # seconds
              value: "3600"
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          securityContext:
            runAsUser: 0
            runAsGroup: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            appArmorProfile: {type: Unconfined}
            seLinuxOptions: {type: spc_t}
            capabilities:
              drop: [ALL]
              add:
                - SYS_PTRACE
                - DAC_READ_SEARCH
                - SYS_ADMIN
                - NET_ADMIN
                - NET_RAW
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {cpu: "1", memory: 512Mi}
          volumeMounts:
            - {name: reports, mountPath: /var/lib/mcpaudit}
            - {name: metrics, mountPath: /var/lib/node_exporter/textfile_collector}
      volumes:
        - name: reports
          hostPath: {path: /var/lib/mcpaudit, type: DirectoryOrCreate}
        - name: metrics
          hostPath: {path: /var/lib/node_exporter/textfile_collector, type: DirectoryOrCreate}
