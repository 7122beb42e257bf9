# A route adds to its Gateway's baseline, field by field. What it sets itself beats a default and
# gives way to an override. Routes that inherit the same value share a filter.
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
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: base}
spec:
  targetRefs: [{kind: Gateway, name: edge}]
  defaults:
    requestId: {}
    rateLimit: {requests: 100, window: 1m, by: [clientAddress]}
    timeouts: {request: 10s, idle: 1m}
    filters: [{name: small, id: body_limit, config: {maxBytes: 5}}]
  overrides:
    timeouts: {backendRequest: 2s}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: plain}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {matches: [{path: {value: /plain}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: edge}]
  rules:
  - name: cart
    matches: [{path: {value: /cart}}]
    timeouts: {request: 30s, backendRequest: 20s}
    backendRefs: [{name: web, port: 80}]
  - name: health
    matches: [{path: {value: /health}}]
    backendRefs: [{name: web, port: 80}]
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: shop}
spec:
  targetRefs: [{kind: HTTPRoute, name: shop}]
  defaults:
    rateLimit: {requests: 5}
    timeouts: {backendRequest: 9s}
    filters: [{name: own, id: security_headers}]
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: health}
spec:
  targetRefs: [{kind: HTTPRoute, name: shop, sectionName: health}]
  defaults: {disable: [rateLimit, timeouts, filters/small]}
