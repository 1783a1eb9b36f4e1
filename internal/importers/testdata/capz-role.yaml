# A part of what CAPZ's manager may do.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: manager-role
rules:
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  - {apiGroups: [cluster.x-k8s.io], resources: [clusters, machines], verbs: [get]}
  - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [azuremachines, azuremachines/status], verbs: [get, patch]}
