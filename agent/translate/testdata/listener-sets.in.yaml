# ListenerSets come after their Gateway and then by age, and lose only the listeners that clash.
# Routes attach to the one that they name.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  allowedListeners: {namespaces: {from: Same}}
  listeners:
  - {name: http, port: 80, protocol: HTTP, hostname: a.test}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: old, creationTimestamp: "2026-01-01T00:00:00Z"}
spec:
  parentRef: {name: edge}
  listeners:
  - {name: b, port: 80, protocol: HTTP, hostname: b.test}
  - {name: tcp, port: 80, protocol: TCP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: young, creationTimestamp: "2026-01-02T00:00:00Z"}
spec:
  parentRef: {name: edge}
  listeners:
  - {name: b, port: 80, protocol: HTTP, hostname: b.test}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: outsider, namespace: other}
spec:
  parentRef: {name: edge, namespace: default}
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{kind: ListenerSet, name: old}, {name: edge, sectionName: b}]
