# Of two policies with one target, the older wins each field that both set.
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
  ports: [{port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {matches: [{path: {value: /web}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: z-older, creationTimestamp: "2026-01-01T00:00:01Z"}
spec:
  targetRefs: [{kind: HTTPRoute, name: web}]
  defaults: {rateLimit: {requests: 1, window: 1s}}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: a-newer, creationTimestamp: "2026-01-01T00:00:02Z"}
spec:
  targetRefs: [{kind: HTTPRoute, name: web}]
  defaults: {rateLimit: {requests: 2, window: 1s, burst: 3}}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: lost}
spec:
  targetRefs: [{kind: HTTPRoute, name: gone}, {kind: HTTPRoute, name: web, sectionName: nope}]
  defaults: {requestId: {}}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: misplaced}
spec:
  targetRefs: [{kind: HTTPRoute, name: web}]
  defaults: {clients: {trustedProxies: [10.0.0.0/8]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: theirs}
spec:
  gatewayClassName: other
  listeners: [{name: http, port: 81, protocol: HTTP}]
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: not-ours}
spec:
  targetRefs: [{kind: Gateway, name: theirs}]
  defaults: {requestId: {}}
