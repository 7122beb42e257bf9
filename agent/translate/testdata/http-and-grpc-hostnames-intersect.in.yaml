# A wildcard conflicts with the other kind's hostnames below it, whichever came first.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: wide, creationTimestamp: "2026-01-01T00:00:00Z"}
spec: {parentRefs: [{name: edge}], hostnames: ["*.a.test"]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: refused-below, creationTimestamp: "2026-01-02T00:00:00Z"}
spec: {parentRefs: [{name: edge}], hostnames: ["x.y.a.test"]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: beside, creationTimestamp: "2026-01-02T00:00:00Z"}
spec: {parentRefs: [{name: edge}], hostnames: ["a.test"]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: narrow, creationTimestamp: "2026-01-01T00:00:00Z"}
spec: {parentRefs: [{name: edge}], hostnames: ["*.x.b.test"]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: refused-above, creationTimestamp: "2026-01-02T00:00:00Z"}
spec: {parentRefs: [{name: edge}], hostnames: ["*.b.test"]}
