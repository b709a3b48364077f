apiVersion: v1
kind: Namespace
metadata:
  name: mcpaudit
  labels:
    # hostPID, hostPath and SYS_ADMIN are each beyond `baseline`. Whoever may create a pod here, or
    # exec into one, is root on the nodes, so put nothing else here.
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
---
# The scanner listens on no port and connects to nothing.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: no-traffic
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
