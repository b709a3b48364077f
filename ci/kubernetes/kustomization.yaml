# A base: name your own copy of the image in an overlay. See docs/cluster.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: mcpaudit
resources:
  - namespace.yaml
  - daemonset.yaml
