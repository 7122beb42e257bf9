# A zero timeout is none. Sessions without a name get one of their own for each rule.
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
metadata: {name: web}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /a}}]
    backendRefs: [{name: web, port: 80}]
    timeouts: {request: 1m30s, backendRequest: 1500ms}
    retry: {attempts: 3, codes: [502, 503], backoff: 100ms}
  - matches: [{path: {value: /b}}]
    backendRefs: [{name: web, port: 80}]
    timeouts: {request: 0s}
    retry: {}
    sessionPersistence: {}
  - matches: [{path: {value: /c}}]
    backendRefs: [{name: web, port: 80}]
    sessionPersistence: {absoluteTimeout: 1h, cookieConfig: {lifetimeType: Permanent}}
  - matches: [{path: {value: /d}}]
    backendRefs: [{name: web, port: 80}]
    sessionPersistence: {type: Header, sessionName: x-session}
