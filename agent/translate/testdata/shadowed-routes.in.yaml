# The route that loses an identical match names the winner.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  ports:
  - {port: 80}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: young, creationTimestamp: "2026-01-02T00:00:00Z"}
spec:
  parentRefs: [{name: edge}]
  hostnames: [a.test, b.test]
  rules:
  - matches: [{path: {value: /a/}}]
    backendRefs: [{name: web, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: old, creationTimestamp: "2026-01-01T00:00:00Z"}
spec:
  parentRefs: [{name: edge}]
  hostnames: [a.test]
  rules:
  - matches: [{path: {value: /a}}]
    backendRefs: [{name: web, port: 80}]
