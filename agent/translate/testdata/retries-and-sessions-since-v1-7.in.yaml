# Gateway API v1.7's retries and sessions. http-timeouts-retries-sessions has the older spellings.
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
spec: {ports: [{port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /never}}]
    backendRefs: [{name: web, port: 80}]
    retry: {attempts: 0, codes: [503]}
  - matches: [{path: {value: /cookie}}]
    backendRefs: [{name: web, port: 80}]
    sessionPersistence: {absoluteTimeout: 1h, cookie: {name: cart, path: /cookie, lifetimeType: Permanent}}
  - matches: [{path: {value: /header}}]
    backendRefs: [{name: web, port: 80}]
    sessionPersistence: {type: Header, header: {name: x-session}}
  - matches: [{path: {value: /bad-path}}]
    backendRefs: [{name: web, port: 80}]
    sessionPersistence: {cookie: {path: "/; Domain=other.test"}}
