# Routes that tune a Service alike share a cluster. A stream goes without the Gateway's HTTP filters,
# but is refused where it should have been guarded.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  listeners:
  - {name: http, port: 80, protocol: HTTP}
  - {name: db, port: 81, protocol: TCP}
  - {name: guarded, port: 82, protocol: TCP}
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
    timeouts: {idle: 1h}
    backendConnection: {timeout: 1s, proxyProtocol: v2}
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
metadata: {name: web}
spec:
  targetRefs: [{kind: HTTPRoute, name: web}]
  defaults:
    balancing: {hashKey: {from: cookie, name: cart}}
    healthCheck: {path: /up, interval: 2s}
    ejection: {consecutiveFailures: 2}
    circuitBreaker: {maxRequests: 10, failurePercent: 25}
    retry: {codes: [503]}
    cors: {allowOrigins: ["https://a.test"]}
    rewrite: {pattern: "^/web/(\\d+)", substitution: '/items/\1'}
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: db}
spec:
  parentRefs: [{name: edge, sectionName: db}]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: guarded}
spec:
  parentRefs: [{name: edge, sectionName: guarded}]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: guarded}
spec:
  targetRefs: [{kind: TCPRoute, name: guarded}]
  defaults: {ipRules: {allow: [10.0.0.0/8]}}
