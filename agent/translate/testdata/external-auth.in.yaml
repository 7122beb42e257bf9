# The service is reached as a backend is. If it is missing, the rule answers 500.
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
apiVersion: v1
kind: Service
metadata: {name: authz}
spec:
  ports: [{port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /http}}]
    filters:
    - type: ExternalAuth
      externalAuth: {backendRef: {name: authz, port: 80}, protocol: HTTP, http: {path: /check, allowedHeaders: [cookie]}}
    backendRefs: [{name: web, port: 80}]
  - matches: [{path: {value: /grpc}}]
    filters:
    - type: ExternalAuth
      externalAuth: {backendRef: {name: authz, port: 80}, protocol: GRPC, grpc: {}, forwardBody: {maxSize: 10}}
    backendRefs: [{name: web, port: 80}]
  - matches: [{path: {value: /missing}}]
    filters:
    - type: ExternalAuth
      externalAuth: {backendRef: {name: gone, port: 80}, protocol: HTTP, http: {}}
    backendRefs: [{name: web, port: 80}]
