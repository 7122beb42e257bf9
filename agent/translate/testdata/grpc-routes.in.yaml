# GRPCRoute matches, with HTTP/2 to the backend. Of an HTTPRoute and a GRPCRoute that list one
# hostname, the older is accepted.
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
kind: GRPCRoute
metadata: {name: rpc, creationTimestamp: "2026-01-01T00:00:00Z"}
spec:
  parentRefs: [{name: edge}]
  hostnames: [rpc.test]
  rules:
  - name: cart
    matches:
    - method: {service: .shop.v1.Cart, method: Get}
    - method: {type: RegularExpression, service: "shop\\..*"}
      headers: [{name: Tenant, value: a}]
    filters:
    - type: RequestHeaderModifier
      requestHeaderModifier: {set: [{name: x-via, value: edge}]}
    backendRefs: [{name: web, port: 80}]
  - backendRefs: [{name: web, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: clash, creationTimestamp: "2026-01-02T00:00:00Z"}
spec:
  parentRefs: [{name: edge}]
  hostnames: [rpc.test, www.test]
  rules:
  - backendRefs: [{name: web, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: after, creationTimestamp: "2026-01-03T00:00:00Z"}
spec:
  parentRefs: [{name: edge}]
  hostnames: [www.test]
  rules:
  - backendRefs: [{name: web, port: 80}]
