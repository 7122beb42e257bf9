# What a newer CRD lets through is reported and fails closed. It is never ignored.
apiVersion: test/v1
kind: Setup
newerSchema: true
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  listeners:
  - {name: http, port: 80, protocol: HTTP}
  - {name: odd, port: 81, protocol: HTTP, firewall: strict}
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
  parentRefs: [{name: edge, sectionName: http}]
  rules:
  - matches: [{path: {value: /a}}]
    backendRefs: [{name: web, port: 80}]
    filters: [{type: RateLimit}]
  - matches: [{path: {type: Glob, value: /b*}}]
  - matches: [{path: {value: /c}}]
    backendRefs: [{name: web, port: 80}]
