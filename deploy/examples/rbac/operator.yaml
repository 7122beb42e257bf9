# What `cuttle operator` needs, and what the agent needs beside it to serve dedicated gateways.
# Apply account.yaml first.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cuttle-operator
  namespace: cuttle-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cuttle-operator
rules:
  - apiGroups: [cuttle.dev]
    resources: [installations]
    verbs: [list, watch]
  - apiGroups: [cuttle.dev]
    resources: [cuttlestatuses]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [cuttle.dev]
    resources: [cuttlestatuses/status]
    verbs: [patch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gatewayclasses]
    verbs: [list, watch]
  # With --watch-namespace, the rest can be a Role in each of those namespaces and in cuttle-system.
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways, listenersets]
    verbs: [get, list, watch]
  - apiGroups: [gateway.octopus.io]
    resources: [octopusgateways]
    verbs: [get, list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways/status]
    verbs: [patch]
  - apiGroups: [gateway.octopus.io]
    resources: [octopusgateways/status]
    verbs: [patch]
  - apiGroups: [cuttle.dev]
    resources: [gatewayparameters]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps, secrets, serviceaccounts, services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cuttle-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cuttle-operator}
subjects:
  - {kind: ServiceAccount, name: cuttle-operator, namespace: cuttle-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cuttle-operator-election
  namespace: cuttle-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [cuttle-operator]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cuttle-operator-election
  namespace: cuttle-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: cuttle-operator-election}
subjects:
  - {kind: ServiceAccount, name: cuttle-operator, namespace: cuttle-system}
---
# The agent asks whose token a proxy presents.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cuttle-dedicated
rules:
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cuttle-dedicated
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cuttle-dedicated}
subjects:
  - {kind: ServiceAccount, name: cuttle, namespace: cuttle-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cuttle-dedicated
  namespace: cuttle-system
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [cuttle-agent-tls]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch]
  - apiGroups: [cuttle.dev]
    resources: [gatewayparameters]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cuttle-dedicated
  namespace: cuttle-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: cuttle-dedicated}
subjects:
  - {kind: ServiceAccount, name: cuttle, namespace: cuttle-system}
