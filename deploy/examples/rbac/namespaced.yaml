# What the account in account.yaml needs to serve one namespace. Apply it in each of
# kubernetes.watch_namespaces:
#
#   kubectl apply --namespace shop --filename namespaced.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cuttle
rules:
  - apiGroups: [gateway.networking.k8s.io]
    resources:
      - backendtlspolicies
      - gateways
      - grpcroutes
      - httproutes
      - listenersets
      - referencegrants
      - tcproutes
      - tlsroutes
      - udproutes
    verbs: [get, list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources:
      - backendtlspolicies/status
      - gateways/status
      - grpcroutes/status
      - httproutes/status
      - listenersets/status
      - tcproutes/status
      - tlsroutes/status
      - udproutes/status
    verbs: [patch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch]
  # Leave this out unless kubernetes.terminate_tls is on.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cuttle
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: cuttle}
subjects:
  - {kind: ServiceAccount, name: cuttle, namespace: cuttle-system}
