# Cuttle's ServiceAccount and its Lease. Apply cluster-wide.yaml or namespaced.yaml beside it.
apiVersion: v1
kind: Namespace
metadata:
  name: cuttle-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cuttle
  namespace: cuttle-system
---
# Leave out this Role and its binding if kubernetes.leader_election is off.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cuttle-election
  namespace: cuttle-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    # "cuttle-", then kubernetes.gateway_class.
    resourceNames: [cuttle-octopus]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cuttle-election
  namespace: cuttle-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: cuttle-election}
subjects:
  - {kind: ServiceAccount, name: cuttle, namespace: cuttle-system}
